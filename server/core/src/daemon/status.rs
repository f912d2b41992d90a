//! `data/daemon/status.json`: what the daemon last did in each project, and why it is quiet.

use serde::{Deserialize, Serialize};

use super::{Notice, is_alive};
use crate::base::clock::Time;
use crate::base::disk;
use crate::base::error::Result;
use crate::base::places::Places;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DaemonStatus {
    pub running: bool,
    pub pid: Option<u32>,
    pub version: Option<String>,
    pub started: Option<Time>,
    pub watching: Watching,
    pub projects: Vec<ProjectStatus>,
    /// The latest, newest first.
    pub notifications: Vec<Notice>,
    /// Those that concern no single project.
    pub problems: Vec<String>,
}

/// Whether changes to files bring ticks forward.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Watching {
    All,
    /// The system gives no more watches.
    Partly,
    #[default]
    Off,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ProjectStatus {
    pub project: String,
    /// Why ticks do nothing here at present.
    pub reason: String,
    pub last_action: Option<Action>,
    /// The steps that failed, and will be tried again.
    pub problems: Vec<String>,
    /// What indexing had to say, such as that a file was skipped.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Action {
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub what: String,
}

impl DaemonStatus {
    /// The status of the running daemon, or what the last one left.
    pub fn read(places: &Places) -> Self {
        let bytes = std::fs::read(places.daemon_status()).unwrap_or_default();
        let status = serde_json::from_slice::<Self>(&bytes).unwrap_or_default();
        let running = is_alive(places);
        Self { running, pid: status.pid.filter(|_| running), ..status }
    }

    /// Every problem, with the project that it concerns.
    pub fn all_problems(&self) -> impl Iterator<Item = String> {
        let own =
            self.projects.iter().flat_map(|it| it.problems.iter().map(|problem| format!("{}: {problem}", it.project)));
        self.problems.iter().cloned().chain(own)
    }

    pub(super) fn save(&self, places: &Places) -> Result<()> {
        disk::write_private(&places.daemon_status(), serde_json::json!(self).to_string().as_bytes())
    }
}
