//! The clients that `setup` knows: where each keeps its settings, and what it needs there.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod openclaw;
mod opencode;

use std::path::{Path, PathBuf};

use dreamkeep_core::Places;
use dreamkeep_core::sessions::Agent;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use claude::{claude_has_hooks, claude_has_plugin, claude_has_server};

use super::config_edit::ConfigEdit;
use super::document::{lookup, read_settings};
use super::{Launch, Shell};

/// Claude Code's names for the events, which Codex shares.
const EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"];
/// A hook gives up by itself far sooner. This bounds a start that hangs, as on a sleeping disk.
const HOOK_SECONDS: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeCode,
    Codex,
    Opencode,
    Gemini,
    Openclaw,
    Cursor,
}

/// What the clients' entries are made from.
pub(super) struct Context<'a> {
    pub places: &'a Places,
    pub launch: &'a Launch,
    pub allows_reads: bool,
}

/// A file, and our part of it.
pub(super) struct Target {
    pub path: PathBuf,
    pub content: Content,
    /// False for a part that an earlier run may have added, and that should now go.
    pub is_wanted: bool,
}

pub(super) enum Content {
    Entries(Vec<ConfigEdit>),
    Whole { what: &'static str, text: String },
}

/// Something of the user's or the client's that keeps correct entries from working.
#[derive(Debug, Clone, Serialize)]
pub struct Obstacle {
    pub detail: String,
    pub fix: String,
}

impl Client {
    pub const ALL: [Self; 6] =
        [Self::ClaudeCode, Self::Codex, Self::Opencode, Self::Gemini, Self::Openclaw, Self::Cursor];

    /// Its name on the command line, and for people.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeCode => (Agent::ClaudeCode.as_str(), "Claude Code"),
            Self::Codex => (Agent::Codex.as_str(), "Codex"),
            Self::Opencode => (Agent::OpenCode.as_str(), "OpenCode"),
            Self::Gemini => (Agent::Gemini.as_str(), "Gemini CLI"),
            Self::Openclaw => (Agent::OpenClaw.as_str(), "OpenClaw"),
            Self::Cursor => ("cursor", "Cursor"),
        }
    }

    pub fn id(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// Its configuration folder, by which it is found.
    pub fn folder(self, places: &Places) -> PathBuf {
        match self {
            Self::ClaudeCode => places.claude.clone(),
            Self::Codex => places.codex.clone(),
            Self::Opencode => places.opencode_config.clone(),
            Self::Gemini => places.gemini.clone(),
            Self::Openclaw => places.openclaw.clone(),
            Self::Cursor => places.home.join(".cursor"),
        }
    }

    pub fn found(places: &Places) -> Vec<Self> {
        Self::ALL.into_iter().filter(|client| client.folder(places).is_dir()).collect()
    }

    /// The value of `dream.model` that lets this client's own login dream.
    pub fn dream_model(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some("claude"),
            Self::Codex | Self::Opencode => Some(self.id()),
            _ => None,
        }
    }

    /// Whether it asks before it calls even a read-only tool, and has rules against that which we can write.
    pub fn takes_allow_rules(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Gemini)
    }

    pub(super) fn targets(self, context: &Context) -> Vec<Target> {
        match self {
            Self::ClaudeCode => claude::targets(context),
            Self::Codex => codex::targets(context),
            Self::Opencode => opencode::targets(context),
            Self::Gemini => gemini::targets(context),
            Self::Openclaw => openclaw::targets(context),
            Self::Cursor => cursor::targets(context),
        }
    }

    pub fn obstacles(self, places: &Places) -> Vec<Obstacle> {
        match self {
            Self::ClaudeCode => claude::obstacles(places),
            Self::Codex => codex::obstacles(places),
            Self::Opencode => opencode::obstacles(places),
            Self::Gemini => gemini::obstacles(places),
            Self::Openclaw => openclaw::obstacles(places),
            Self::Cursor => Vec::new(),
        }
    }
}

impl Context<'_> {
    /// A server entry with `command` and `args`, after the fields of `entry`.
    fn server(&self, at: &str, mut entry: Value, arguments: &[&str]) -> ConfigEdit {
        let words = self.launch.words(&[&["serve"], arguments].concat());
        (entry["command"], entry["args"]) = (json!(words[0]), json!(words[1..]));
        ConfigEdit::Server { at: at.into(), entry }
    }

    /// A hook's handler as one command line. Clients differ in the unit of `timeout`.
    fn handler(&self, agent: Agent, timeout: u32) -> Value {
        json!({ "type": "command", "command": Shell::NATIVE.line(&self.launch.hook(agent)), "timeout": timeout })
    }
}

impl Target {
    fn entries(path: PathBuf, edits: impl IntoIterator<Item = ConfigEdit>) -> Self {
        Self { path, content: Content::Entries(edits.into_iter().collect()), is_wanted: true }
    }

    fn whole(path: PathBuf, what: &'static str, text: String) -> Self {
        Self { path, content: Content::Whole { what, text }, is_wanted: true }
    }

    fn only_if(self, is_wanted: bool) -> Self {
        Self { is_wanted, ..self }
    }
}

fn hooks(events: [&str; 4], handler: &Value) -> [ConfigEdit; 4] {
    events.map(|event| ConfigEdit::Hook { event: event.into(), handler: handler.clone() })
}

/// An obstacle for each switch (its key, its harmful value, what that stops) that is thrown in `file`.
fn switches(file: &Path, switches: &[(&str, bool, &str)]) -> Vec<Obstacle> {
    let settings = read_settings(file);
    let is_thrown = |key: &str, harmful: bool| *lookup(&settings, &key.split('.').collect::<Vec<_>>()) == harmful;
    let thrown = switches.iter().filter(|(key, harmful, _)| is_thrown(key, *harmful));
    thrown
        .map(|(key, harmful, stopped)| Obstacle {
            detail: format!("`{key}` is {harmful}, which switches off {stopped}"),
            fix: format!("remove `{key}` from {}", file.display()),
        })
        .collect()
}
