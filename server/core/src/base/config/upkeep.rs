//! The settings of `compact`.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CompactSettings {
    /// The age at which a daily log goes into its month's digest.
    #[default = 30]
    pub after_days: u32,
}

/// For how many days things are kept. 0 keeps them for ever.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RetentionSettings {
    pub archive_days: u32,
    pub history_days: u32,
}
