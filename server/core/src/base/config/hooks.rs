//! The settings of hooks and of the daily log.

use serde::{Deserialize, Serialize};

/// Which hooks do anything.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookSettings {
    pub start: bool,
    pub prompt: bool,
    pub tool: bool,
    /// The background process that imports, logs and indexes.
    pub background: bool,
}

impl Default for HookSettings {
    fn default() -> Self {
        Self { start: true, prompt: true, tool: true, background: true }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CaptureSettings {
    /// Whether conversations are logged, by any process.
    pub enabled: bool,
    /// The model that words the entries, named as in `dream.model`.
    pub model: String,
}

impl Default for CaptureSettings {
    fn default() -> Self {
        Self { enabled: true, model: String::new() }
    }
}
