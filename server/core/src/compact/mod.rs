//! Keeps months of history in order: digests of old logs, and retention.

pub(crate) mod digests;
mod retention;

pub use retention::Pruned;
pub(crate) use retention::Retention;
