//! Past conversations: a reader for each agent's transcripts, the archive of their turns, and grep.

mod activity;
mod archive;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod grep;
mod import;
mod readers;
mod survey;
#[cfg(test)]
mod tests;
mod turn;

pub(crate) use activity::{Activity, PATH_KEYS, is_patcher, patched_paths};
pub(crate) use archive::{Addition, Archive, Erasure, Transcript};
pub use archive::{Coverage, Directory};
pub(crate) use archive::{SCHEMA, inspect, mend};
pub(crate) use grep::GrepQuery;
pub use grep::{GrepMatch, GrepPage};
pub(crate) use import::ImportOptions;
pub use import::ImportReport;
pub(crate) use readers::folders as watched_folders;
pub(crate) use readers::gemini_compacted_at;
#[cfg(test)]
pub(crate) use readers::own_tools::TOOLS as RECOGNISED_TOOLS;
pub(crate) use readers::wrappers::strip as strip_wrappers;
pub(crate) use survey::survey;
pub(crate) use turn::session_id;
pub use turn::{Agent, Session, Speaker, Turn, TurnKind, parse_id};

/// A number that changes when an agent writes a transcript. It opens nothing.
pub(crate) fn transcripts_stamp(places: &crate::Places) -> u64 {
    let found = readers::discover(places);
    let state = |source: &readers::Source| {
        crate::digest::hash64(&[source.location.as_bytes(), source.stamp.as_bytes(), &[source.is_settled.into()]])
    };
    found.files.iter().chain(&found.databases).map(state).fold(0, u64::wrapping_add)
}
