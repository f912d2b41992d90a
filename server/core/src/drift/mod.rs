//! What a note cites, held against the code.
//!
//! A false alarm costs more than a miss, so a thing is gone only when it was seen to exist, by us or by git, and
//! nothing else explains its absence.

mod answers;
mod check;
mod checkout;
mod citation;
mod excuse;
mod finding;
mod past;
mod path;
mod record;
mod recorder;
mod scan;
mod symbol;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub(crate) use answers::Timeout;
pub(crate) use check::Checker;
use checkout::Checkout;
pub use finding::{Drift, Renamed};
pub(crate) use record::SCHEMA;
pub(crate) use record::{Sighting, Writer, purge_citations};

/// The project-relative files and folders that `markdown` cites, each once, in order.
///
/// Paths use `/` and have no leading `./`, trailing `/` or line suffix.
pub fn cited_paths(markdown: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let paths = citation::find(markdown).into_iter().map(|citation| citation.path);
    paths.filter(|path| seen.insert(path.clone())).collect()
}
