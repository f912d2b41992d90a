//! The settings of the daemon, its notices and its following of pull requests.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DaemonSettings {
    /// Whether the daemon looks after the project.
    pub enabled: bool,
    /// The longest time between two ticks.
    pub tick_seconds: u32,
    /// Whether a change to a file brings the next tick forward.
    pub watch: bool,
    /// The model that judges what is worth telling the user, named as in `dream.model`.
    pub model: String,
    /// The folder for the daily brief, and the hour from which it is written.
    pub brief_dir: String,
    pub brief_hour: u8,
}

impl Default for DaemonSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            tick_seconds: 30,
            watch: true,
            model: String::new(),
            brief_dir: String::new(),
            brief_hour: 8,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NotifySettings {
    pub desktop: bool,
    pub webhook: String,
    /// A program and its arguments. No shell reads them.
    pub command: Vec<String>,
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self { desktop: true, webhook: String::new(), command: Vec::new() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GithubSettings {
    pub follow: bool,
    /// `OWNER/NAME`, where it is not the project's remote.
    pub repository: String,
    pub api_url: String,
    /// The environment variable that holds the token.
    pub token_env: String,
    pub poll_seconds: u32,
}

impl Default for GithubSettings {
    fn default() -> Self {
        Self {
            follow: false,
            repository: String::new(),
            api_url: "https://api.github.com".into(),
            token_env: "GITHUB_TOKEN".into(),
            poll_seconds: 300,
        }
    }
}
