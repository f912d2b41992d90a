//! Ranks the passages of the indexes against a query.

mod echo;
mod embedding;
mod freshness;
mod keyword;
mod language;
mod models;
mod preview;
mod query;
mod rank;
mod scoring;
mod similarity;

pub(crate) use embedding::{Backlog, Effort};
pub(crate) use freshness::tells_of_change;
pub(crate) use language::is_mostly_english;
pub(crate) use models::{Asking, Model, Models};
pub(crate) use preview::preview;
pub(crate) use query::{Filter, Query};
pub(crate) use rank::{Aids, Corpus, Ranked, rank};
pub(crate) use scoring::QueryEmbedding;
pub(crate) use similarity::Similarities;
