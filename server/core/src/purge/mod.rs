//! Erases notes, conversations and log entries for good.
//!
//! A survey makes a plan, which a person sees. The plan is saved before anything is erased, and each step can be done
//! twice, so a purge that was cut short is finished by following its plan again.

mod filter;
mod known;
mod leftovers;
mod names;
mod plan;
mod records;
mod secrets;
mod survey;
mod traces;

pub(crate) use filter::without_purged;
pub(crate) use known::KnownNote;
pub(crate) use leftovers::{clean_briefs, clean_displaced};
pub(crate) use names::Names;
pub(crate) use plan::Period;
pub use plan::{PurgePlan, Purged, PurgedSession, Unreached};
pub(crate) use records::clean_records;
pub(crate) use secrets::remove_missed_secrets;
pub(crate) use survey::Survey;
