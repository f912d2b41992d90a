//! Reads GitHub's REST API as its documentation asks: one request at a time, conditionally, by its own links to
//! further pages, and not at all while a rate limit holds.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::TimeDelta;
use dreamkeep_embed::http::{self, Client, Url};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::item::Item;
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::{clip, one_line};
use crate::daemon::records::EVERY_PROJECT;
use crate::daemon::{Shared, is_waiting};

const VERSION: &str = "2022-11-28";
const TIMEOUT: Duration = Duration::from_secs(15);
const REPLY_BYTES: u64 = 32 << 20;
const MOST_PAGES: usize = 50;
/// GitHub's advice for a limit that names no time: a minute, and longer each time that it is met again.
const FIRST_WAIT_SECONDS: i64 = 60;
const LONGEST_WAIT_SECONDS: i64 = 24 * 3600;

/// What is kept of a reply, to stand in for it when GitHub says that nothing has changed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Page {
    etag: Option<String>,
    next: Option<String>,
    items: Vec<Item>,
}

pub(super) type Pages = BTreeMap<String, Page>;

/// A rate limit. It is the user's, so it holds for all projects.
#[derive(Default, Serialize, Deserialize)]
struct Limit {
    since: Time,
    seconds: i64,
    strikes: u32,
}

pub(super) struct Api<'a> {
    client: Client,
    base: Url,
    token: String,
    shared: &'a Shared,
    progress: &'a dyn Progress,
    known: &'a Pages,
    /// The pages that this poll has read.
    pub read: Pages,
    /// The longest pause between polls that a reply asked for.
    pub pause: Duration,
}

impl<'a> Api<'a> {
    pub(super) fn new(
        base: Url,
        token: String,
        known: &'a Pages,
        shared: &'a Shared,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let client = Client::new(&base).map_err(Error::failed)?;
        Ok(Self { client, base, token, shared, progress, known, read: Pages::new(), pause: Duration::ZERO })
    }

    pub(super) fn list(&mut self, route: &str) -> Result<Vec<Item>> {
        self.list_while(route, |_| true)
    }

    /// Reads pages for as long as the last item of each `is_wanted`.
    pub(super) fn list_while(&mut self, route: &str, is_wanted: impl Fn(&Item) -> bool) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        let mut next = Some(format!("{}/{route}", self.base.as_str().trim_end_matches('/')));
        for _ in 0..MOST_PAGES {
            let Some(address) = next else { break };
            let page = self.page(&address)?;
            next = page.next.clone().filter(|_| page.items.last().is_some_and(&is_wanted));
            items.extend(page.items.iter().cloned());
            self.read.insert(address, page);
        }
        Ok(items)
    }

    fn page(&mut self, address: &str) -> Result<Page> {
        self.progress.check()?;
        let origin = http::origin(&self.base);
        let url = http::parse_url(address).filter(|url| http::origin(url) == origin);
        let url = url
            .ok_or_else(|| Error::failed(format!("{origin} links to a page elsewhere, where the token is not sent")))?;
        let store = &self.shared.store;
        let now = self.shared.clock.now();
        let mark = format!("limit {origin}");
        let limit: Limit = store.get(EVERY_PROJECT, &mark)?.unwrap_or_default();
        if is_waiting(limit.since, TimeDelta::seconds(limit.seconds), now) {
            return Err(limit.error());
        }

        let known = self.known.get(address).filter(|page| page.etag.is_some());
        let mut request = self.client.get(url).timeout(TIMEOUT).bearer_auth(&self.token);
        request = request.header("accept", "application/vnd.github+json").header("x-github-api-version", VERSION);
        if let Some(etag) = known.and_then(|page| page.etag.as_ref()) {
            request = request.header("if-none-match", etag);
        }
        let reply = http::send(request, REPLY_BYTES)
            .map_err(|why| Error::failed(format!("{origin} cannot be reached: {}", why.cause())))?;
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let number = |name: &str| reply.header(name)?.parse::<i64>().ok();
        let asked = number("x-poll-interval").unwrap_or(0).clamp(0, LONGEST_WAIT_SECONDS);
        self.pause = self.pause.max(Duration::from_secs(asked.unsigned_abs()));

        let status = reply.status.as_u16();
        let message = body["message"].as_str().unwrap_or_default();
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let named =
            number("retry-after").or(reset.map(|reset| reset.saturating_sub(now.timestamp()).max(FIRST_WAIT_SECONDS)));
        let is_limited = status == 429 || (status == 403 && (named.is_some() || message.contains("rate limit")));
        if is_limited || named.is_some() {
            let seconds = named.unwrap_or(FIRST_WAIT_SECONDS << limit.strikes.min(10)).clamp(1, LONGEST_WAIT_SECONDS);
            let limit = Limit { since: now, seconds, strikes: limit.strikes + u32::from(is_limited) };
            store.set(EVERY_PROJECT, &mark, &limit)?;
            if is_limited {
                return Err(limit.error());
            }
        } else if limit.strikes > 0 {
            store.set(EVERY_PROJECT, &mark, &Limit::default())?;
        }

        let said =
            format!("{origin} answered {status}: {}", clip(&one_line(&message.replace(&self.token, "[token]")), 200));
        match (status, known) {
            (304, Some(known)) => Ok(known.clone()),
            (200, _) if !body.is_null() => Ok(Page {
                etag: reply.header("etag").map(str::to_owned),
                next: reply.header("link").and_then(next_page),
                items: Item::all_in(&body),
            }),
            (401, _) => Err(Error::failed(said).hint("renew the token")),
            (403 | 404, _) => Err(Error::refused(said).hint("check `github.repository`, and what the token may read")),
            _ => Err(Error::failed(said)),
        }
    }
}

impl Limit {
    fn error(&self) -> Error {
        let end = clock::format(self.since + TimeDelta::seconds(self.seconds));
        Error::busy(format!("GitHub's rate limit holds until {end}"))
    }
}

fn next_page(links: &str) -> Option<String> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, relation)| relation.contains("rel=\"next\"")).map(|(address, _)| address.to_owned())
}
