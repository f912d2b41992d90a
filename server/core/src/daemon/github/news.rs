//! What there is to tell of one pull request. Titles are ours; all that others wrote is quoted as outside text.

use super::api::Api;
use super::item::Item;
use crate::base::error::{ErrorKind, Result};

const PASSING: [&str; 3] = ["success", "neutral", "skipped"];

pub(super) struct News {
    /// Tells it from all other news of the same pull request.
    pub key: String,
    /// Ends a title that starts with the pull request's number.
    pub what: &'static str,
    pub quotation: String,
}

/// Everything that has happened to `pull` so far, in the order in which it is told. `user` is its author.
pub(super) fn of(api: &mut Api, repository: &str, pull: &Item, user: &str) -> Result<Vec<News>> {
    let news = |key: String, what, quotation| News { key, what, quotation };
    let route = format!("repos/{repository}/pulls/{}", pull.id);
    let mut all = Vec::new();
    for review in api.list(&format!("{route}/reviews?per_page=100"))?.iter().filter(|it| it.author != user) {
        let what = match review.state.as_str() {
            "approved" => "was approved",
            "changes_requested" => "needs changes",
            // One with no words of its own only holds comments on lines.
            "commented" if !review.text.is_empty() => "was reviewed",
            _ => continue,
        };
        all.push(news(format!("review {}", review.id), what, format!("{}: {}", review.author, review.text)));
    }
    for comment in api.list(&format!("{route}/comments?per_page=100"))?.iter().filter(|it| it.author != user) {
        let quotation = format!("{} on {}: {}", comment.author, comment.name, comment.text);
        all.push(news(format!("comment {}", comment.id), "has a review comment", quotation));
    }
    // Bots report on every push there, and the checks say the same.
    let is_from_person = |comment: &&Item| comment.author != user && !comment.author.ends_with("[bot]");
    let conversation = api.list(&format!("repos/{repository}/issues/{}/comments?per_page=100", pull.id))?;
    for comment in conversation.iter().filter(is_from_person) {
        let quotation = format!("{}: {}", comment.author, comment.text);
        all.push(news(format!("comment in conversation {}", comment.id), "has a comment", quotation));
    }
    match (pull.closed.is_empty(), pull.is_merged) {
        (true, _) => all.extend(checks(api, repository, &pull.commit)?),
        (false, true) => all.push(news("merged".into(), "was merged", String::new())),
        (false, false) => {
            all.push(news(format!("closed {}", pull.closed), "was closed without a merge", String::new()))
        }
    }
    Ok(all)
}

/// The verdict on `commit`, once every check has ended.
fn checks(api: &mut Api, repository: &str, commit: &str) -> Result<Option<News>> {
    let mut checks = Vec::new();
    for kind in ["check-runs", "status"] {
        match api.list(&format!("repos/{repository}/commits/{commit}/{kind}?per_page=100")) {
            // A token may be allowed to read pull requests and not checks.
            Err(error) if error.kind == ErrorKind::Refused => return Ok(None),
            listed => checks.extend(listed?),
        }
    }
    if checks.is_empty() || checks.iter().any(|check| matches!(check.state.as_str(), "" | "pending")) {
        return Ok(None);
    }
    let failed = checks.iter().filter(|check| !PASSING.contains(&check.state.as_str()));
    let mut failed: Vec<String> = failed.map(|check| format!("{}: {}", check.name, check.state)).collect();
    failed.sort();
    let what = if failed.is_empty() { "passed its checks" } else { "failed its checks" };
    let quotation = failed.join("\n");
    Ok(Some(News {
        key: format!("checks {commit} {}", crate::base::digest::revision(quotation.as_bytes())),
        what,
        quotation,
    }))
}
