//! Builds the `dreamkeep` binary and drives it from outside, as people and MCP clients do.
//!
//! Nothing here links to the product, so a test can rely only on what a user can see. Failures panic.

mod binary;
mod cases;
mod client;
pub mod files;
mod hooks;
mod milvus;
mod process;
mod remains;
pub mod service;
mod transcripts;
mod world;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use binary::path as binary_path;
pub use cases::Case;
pub use client::{Client, Handshake, HttpServer, TOKEN, ToolResult, http};
pub use hooks::Hooks;
pub use milvus::Milvus;
pub use process::{Outcome, Process};
pub use transcripts::Conversation;
pub use world::{NOW, World};

/// Turns a hang into a failure. Long, because no test may depend on the machine's speed.
const DEADLINE: Duration = Duration::from_secs(120);

/// Polls until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(200)));
    }
}

/// Reads JSON that must have a certain shape.
pub trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];

    /// The string `key` of each item.
    #[track_caller]
    fn each(&self, key: &str) -> Vec<&str> {
        self.items().iter().map(|item| item[key].text()).collect()
    }
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Some(text) = self.as_str() else { panic!("{self} is not a string") };
        text
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Some(items) = self.as_array() else { panic!("{self} is not an array") };
        items
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text:.4000}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} should not be in:\n{text:.4000}");
}
