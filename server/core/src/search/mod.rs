//! Ranks the passages of the indexes against a query.

mod echo;
mod freshness;
mod keyword;
mod preview;
mod query;
mod rank;
mod request;
mod scoring;
mod searcher;

pub(crate) use freshness::tells_of_change;
pub(crate) use preview::preview;
pub(crate) use query::{Filter, Query};
pub(crate) use rank::{Aids, Ranked, rank};
pub use request::{Hit, Hits, Scope, Search};
pub(crate) use searcher::{QueryVector, Searcher};
