//! Dates as people write them.

mod calendar;
mod cursor;
mod hint;
mod moment;
mod relative;
mod rewrite;
mod vocabulary;
mod written;

pub use hint::{TimeHint, time_hint};
pub use moment::{parse_moment, parse_span};
pub use rewrite::make_absolute;
pub(crate) use written::days_written;
