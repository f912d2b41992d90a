//! Follows the user's pull requests in a project's repository on GitHub.

mod api;
mod item;
mod news;

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use dreamkeep_embed::http::{self, Url};
use serde::{Deserialize, Serialize};

use super::notices::{self, Kind};
use super::{Event, Shared, WatchedProject};
use crate::base::child;
use crate::base::config::GithubSettings;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::daemon::records::GITHUB_PAGES;
use crate::notes::log;
use crate::project::Worktree;
use api::{Api, Pages};
use item::Item;
use news::News;

const GH_TIMEOUT: Duration = Duration::from_secs(10);

/// How far one repository has been followed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Following {
    /// By GitHub's clock, the latest change to a closed pull request. There is none before the first whole poll.
    closed_until: Option<String>,
    told: BTreeSet<String>,
}

/// Polls once, where that is asked for. Gives the pause that GitHub wants before the next poll.
pub(super) fn follow(watched: &mut WatchedProject, shared: &Shared, progress: &dyn Progress) -> Result<Duration> {
    let settings = &watched.settings.github;
    if !settings.follow {
        return Ok(Duration::ZERO);
    }
    let base = http::parse_url(&settings.api_url).ok_or_else(|| {
        Error::invalid("the setting `github.api_url` is not an HTTP address").hint("mend it, or unset it")
    })?;
    let repository = repository(watched, &base)?;
    let token = token(settings, &base)?;
    let id = watched.project.id.clone();
    let mark = format!("github {repository}");
    let mut following: Following = shared.store.get(&id, &mark)?.unwrap_or_default();
    let known: Pages = shared.store.get(&id, GITHUB_PAGES)?.unwrap_or_default();
    let mut api = Api::new(base, token, &known, shared, progress)?;
    let outcome = poll(watched, shared, &mut api, &repository, &mut following);
    // After a poll that broke off, the pages that it did not reach are still of use.
    let unread = known.iter().filter(|_| outcome.is_err()).map(|(address, page)| (address.clone(), page.clone()));
    shared.store.set(&id, GITHUB_PAGES, &unread.chain(api.read).collect::<Pages>())?;
    shared.store.set(&id, &mark, &following)?;
    outcome.map(|()| api.pause)
}

fn poll(
    watched: &mut WatchedProject,
    shared: &Shared,
    api: &mut Api,
    repository: &str,
    following: &mut Following,
) -> Result<()> {
    let user = api.list("user")?.pop().map(|user| user.author).filter(|user| !user.is_empty());
    let user =
        user.ok_or_else(|| Error::failed("GitHub does not say whose the token is").hint("use a personal token"))?;
    let since = following.closed_until.clone();
    let open = api.list(&format!("repos/{repository}/pulls?state=open&per_page=100"))?;
    let closed = api.list_while(
        &format!("repos/{repository}/pulls?state=closed&sort=updated&direction=desc&per_page=30"),
        |pull| since.as_ref().is_some_and(|since| pull.updated >= *since),
    )?;
    let until = closed.iter().map(|pull| &pull.updated).chain(&since).max().cloned().unwrap_or_default();
    let ended = closed.iter().filter(|pull| pull.closed >= *since.as_ref().unwrap_or(&until));
    for pull in open.iter().chain(ended).filter(|pull| pull.author == user) {
        let key = |news: &str| format!("{repository}#{} {news}", pull.id);
        if pull.closed.is_empty() && !following.told.contains(&key("followed")) {
            watched
                .record(shared, &event(key("followed"), format!("Following pull request #{}", pull.id), pull, ""))?;
            following.told.insert(key("followed"));
        }
        let mut fresh = news::of(api, repository, pull, &user)?;
        fresh.retain(|news| !following.told.contains(&key(&news.key)));
        // What happened before the first poll is not news.
        if let Some(last) = fresh.last().filter(|_| since.is_some()) {
            let title = |news: &News| format!("Pull request #{} {}", pull.id, news.what);
            for news in &fresh {
                watched.record(shared, &event(key(&news.key), title(news), pull, &news.quotation))?;
            }
            // One review can bring dozens of comments, and they are one notice.
            let lead = if last.key.starts_with("comment") { &fresh[0] } else { last };
            let more = if fresh.len() > 1 {
                format!(" (and {})", counted(fresh.len() - 1, "other change"))
            } else {
                String::new()
            };
            let body = [pull.name.as_str(), &lead.quotation].join(if lead.quotation.is_empty() { "" } else { " — " });
            notices::queue(
                watched,
                shared,
                Kind::PullRequest,
                &key(&lead.key),
                &(title(lead) + &more),
                &body,
                Some(&pull.url),
            )?;
        }
        following.told.extend(fresh.iter().map(|news| key(&news.key)));
    }
    following.closed_until = Some(until);
    Ok(())
}

fn event(key: String, title: String, pull: &Item, quotation: &str) -> Event {
    let quoted = log::quoted(&format!("{} ({})\n{quotation}", pull.name, pull.url));
    Event { key, title, body: format!("{}\nQuoted from GitHub:\n{quoted}", log::OUTSIDE) }
}

/// The host of the web pages and of git, for the API at `base`.
fn host_of(base: &Url) -> &str {
    let host = base.host_str().unwrap_or_default();
    host.strip_prefix("api.").unwrap_or(host)
}

fn repository(watched: &WatchedProject, base: &Url) -> Result<String> {
    let remote = || {
        Some(
            Worktree::around(&watched.project.root)?
                .remote()?
                .strip_prefix(host_of(base))?
                .strip_prefix('/')?
                .to_owned(),
        )
    };
    let is_name = |name: &str| {
        !name.trim_matches('.').is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    Some(watched.settings.github.repository.clone())
        .filter(|repository| !repository.is_empty())
        .or_else(remote)
        .filter(|repository| repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)))
        .ok_or_else(|| {
            Error::invalid(format!("no repository on {} is known for this project", host_of(base)))
                .hint("run `dreamkeep config set --local github.repository OWNER/NAME` in it")
        })
}

/// From the environment, or else from GitHub's own command line, which a service can reach too.
fn token(settings: &GithubSettings, base: &Url) -> Result<String> {
    let from_gh = || {
        let ended = child::run(Command::new("gh").args(["auth", "token", "--hostname", host_of(base)]), "", GH_TIMEOUT);
        ended.ok().filter(|ended| ended.code == Some(0)).map(|ended| ended.output)
    };
    let usable = |token: String| Some(token.trim().to_owned()).filter(|token| !token.is_empty());
    std::env::var(&settings.token_env).ok().and_then(usable).or_else(|| usable(from_gh()?)).ok_or_else(|| {
        Error::failed("there is no token for GitHub")
            .hint(format!("run `gh auth login`, or set {} where the daemon runs", settings.token_env))
    })
}
