//! The settings of the daemon, its notices and its following of pull requests.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DaemonSettings {
    /// Whether the daemon looks after the project.
    #[default = true]
    pub enabled: bool,
    /// The longest time between two ticks.
    #[default = 30]
    pub tick_seconds: u32,
    /// Whether a change to a file brings the next tick forward.
    #[default = true]
    pub watch: bool,
    /// The model that judges what is worth telling the user, named as in `dream.model`.
    pub model: String,
    /// The folder for the daily brief, and the hour from which it is written.
    pub brief_dir: String,
    #[default = 8]
    pub brief_hour: u8,
}

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NotifySettings {
    #[default = true]
    pub desktop: bool,
    pub webhook: String,
    /// A program and its arguments. No shell reads them.
    pub command: Vec<String>,
}

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GithubSettings {
    pub follow: bool,
    /// `OWNER/NAME`, where it is not the project's remote.
    pub repository: String,
    #[default = "https://api.github.com"]
    pub api_url: String,
    /// The environment variable that holds the token.
    #[default = "GITHUB_TOKEN"]
    pub token_env: String,
    #[default = 300]
    pub poll_seconds: u32,
}
