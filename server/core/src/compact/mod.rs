//! Keeps months of history in order: digests of old logs, and retention.

pub(crate) mod digests;
mod retention;
mod writing;

use schemars::JsonSchema;
use serde::Serialize;

pub use retention::Pruned;
pub(crate) use retention::apply_retention;
pub(crate) use writing::write_digests;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Compact {
    /// In place of the setting `compact.after_days`.
    pub older_than_days: Option<u32>,
    /// Leaves the summaries to code, even where `dream.model` is set.
    pub without_model: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Digest {
    pub path: String,
    pub entries: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Compaction {
    /// What `undo` takes to remove the digests. Absent where none was written.
    pub operation: Option<String>,
    pub digests: Vec<Digest>,
    #[serde(flatten)]
    pub pruned: Pruned,
    pub dry_run: bool,
    pub notices: Vec<String>,
}
