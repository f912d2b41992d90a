//! The settings of hooks and of the daily log.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// Which hooks do anything.
#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookSettings {
    #[default = true]
    pub start: bool,
    #[default = true]
    pub prompt: bool,
    #[default = true]
    pub tool: bool,
    /// The background process that imports, logs and indexes.
    #[default = true]
    pub background: bool,
}

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CaptureSettings {
    /// Whether conversations are logged, by any process.
    #[default = true]
    pub enabled: bool,
    /// The model that words the entries, named as in `dream.model`.
    pub model: String,
}
