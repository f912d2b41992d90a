//! Keeps months of history in order: digests of old logs, retention, purges, repairs, and moving to another machine.
//! Also keeps the daemon's records, and tells whether one is at that work.

pub(crate) mod brief_format;
pub(crate) mod daemon_store;
pub(crate) mod digests;
pub(crate) mod export;
pub(crate) mod merge;
pub(crate) mod presence;
pub(crate) mod purge;
pub(crate) mod receipt;
pub(crate) mod repair;
mod retention;

pub use retention::Pruned;
pub(crate) use retention::Retention;
