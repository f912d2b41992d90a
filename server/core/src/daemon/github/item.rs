//! The few fields that matter of a user, a pull request, a review, a comment or a check.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::text::clip;
use crate::redact::redact;

const TEXT_CHARS: usize = 1_500;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    /// For a pull request, its number.
    pub id: u64,
    pub author: String,
    /// A pull request's title, a check's name, or the file that a comment is on.
    pub name: String,
    pub text: String,
    /// In lower case. A check that has not ended has none, or `pending`.
    pub state: String,
    pub url: String,
    /// The commit that a pull request is at.
    pub commit: String,
    /// Times in UTC, which sort as text.
    pub updated: String,
    pub closed: String,
    pub is_merged: bool,
}

impl Item {
    /// A reply is a list, a list under a key, or one thing.
    pub(super) fn all_in(body: &Value) -> Vec<Self> {
        let list = [body, &body["check_runs"], &body["statuses"]].into_iter().find_map(Value::as_array);
        list.map_or(std::slice::from_ref(body), Vec::as_slice).iter().map(Self::of).collect()
    }

    fn of(value: &Value) -> Self {
        let text = |pointers: &[&str]| {
            let found = pointers.iter().find_map(|pointer| value.pointer(pointer)?.as_str());
            clip(&redact(found.unwrap_or_default()), TEXT_CHARS)
        };
        let is_pull_request = value["head"].is_object();
        Self {
            id: value[if is_pull_request { "number" } else { "id" }].as_u64().unwrap_or_default(),
            author: text(&["/user/login", "/login"]),
            name: text(&["/title", "/context", "/path", "/name"]),
            text: if is_pull_request { String::new() } else { text(&["/body"]) },
            state: text(&["/conclusion", "/state"]).to_lowercase(),
            url: text(&["/html_url"]),
            commit: text(&["/head/sha"]).replace(|c: char| !c.is_ascii_hexdigit(), ""),
            updated: text(&["/updated_at"]),
            closed: text(&["/closed_at"]),
            is_merged: value["merged_at"].is_string(),
        }
    }
}
