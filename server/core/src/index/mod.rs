//! Brings what is on disk into the indexes. All of it is a cache that can be rebuilt.
//!
//! A project has two indexes, one of Markdown and one of sessions, so that a fresh note never
//! waits behind a large import. Scores are computed over both together.

mod chunk;
mod glance;
mod markdown;
pub(crate) mod passage;
pub(crate) mod store;
pub(crate) mod transcripts;
pub(crate) mod vectors;

pub(crate) use glance::passages_of;
pub(crate) use markdown::{MarkdownFile, update_markdown};
pub(crate) use passage::Passage;
pub use passage::Source;
pub(crate) use store::{Snapshot, Store};
pub(crate) use transcripts::update_sessions;
pub(crate) use vectors::{Probe, Vectors};
