//! Chunks, indexes and ranks the memory. All of it is a cache that can be rebuilt.
//!
//! A project has two indexes, one of Markdown and one of sessions, so that a fresh note never
//! waits behind a large import. Scores are computed over both together.

mod chunk;
mod currency;
mod echo;
mod embedding;
mod glance;
mod keyword;
mod language;
mod markdown;
mod models;
mod passage;
mod preview;
mod query;
mod rank;
mod scoring;
mod similarity;
mod stems;
mod store;
mod terms;
pub(crate) mod topic;
mod transcripts;
mod vectors;

pub(crate) use currency::tells_of_change;
pub(crate) use embedding::{Backlog, Effort};
pub(crate) use glance::passages_of;
pub(crate) use language::is_mostly_english;
pub(crate) use markdown::{MarkdownFile, update_markdown};
pub(crate) use models::{Asking, Model, Models};
pub(crate) use passage::Passage;
pub use passage::Source;
pub(crate) use preview::preview;
pub(crate) use query::{Filter, Query};
pub(crate) use rank::{Aids, Corpus, Ranked, rank};
pub(crate) use scoring::Meaning;
pub(crate) use similarity::Similarities;
pub(crate) use store::{Snapshot, Store};
pub(crate) use terms::{Analyzer, Shape, content_words, each_content_words, overlap, overlap_of};
pub(crate) use transcripts::update_sessions;
pub(crate) use vectors::{Probe, Vectors};
