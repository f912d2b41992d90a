//! The settings of sharing with a team.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TeamSettings {
    /// The name on what is shared, where it is not git's `user.name`.
    pub author: String,
    /// What must never leave the machine, matched without case.
    pub private_terms: Vec<String>,
    pub milvus: MilvusSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MilvusSettings {
    pub uri: String,
    /// The environment variable that holds the token.
    pub token_env: String,
    /// Lets the token go unencrypted to another machine.
    pub allow_plain_http: bool,
    /// Whether the daily log is published too.
    pub logs: bool,
    /// How long a search waits for it.
    pub timeout_ms: u32,
}

impl Default for MilvusSettings {
    fn default() -> Self {
        Self {
            uri: String::new(),
            token_env: "MILVUS_TOKEN".into(),
            allow_plain_http: false,
            logs: false,
            timeout_ms: 700,
        }
    }
}
