//! Erases notes, conversations and log entries for good.
//!
//! A survey makes a plan, which a person sees. The plan is saved before anything is erased, and each step can be done
//! twice, so a purge that was cut short is finished by following its plan again.

mod daemon_records;
mod filter;
mod known;
mod leftovers;
mod names;
mod plan;
mod secrets;
mod survey;
mod traces;

pub(crate) use daemon_records::clean_daemon;
pub(crate) use filter::without_purged;
pub(crate) use known::KnownNote;
pub(crate) use leftovers::{clean_briefs, clean_displaced};
pub(crate) use names::Names;
pub(crate) use plan::Period;
pub use plan::{PurgePlan, Purged, PurgedSession, Unreached};
pub(crate) use secrets::remove_missed_secrets;
pub(crate) use survey::Survey;
