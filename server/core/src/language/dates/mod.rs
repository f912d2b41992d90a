//! Dates as people write them.

mod absolute;
mod calendar;
mod cursor;
mod hint;
mod moment;
mod prose;
mod relative;
mod written;

pub use absolute::make_absolute;
pub(crate) use absolute::{datable_lines, date_events, days_named, without_added_dates};
pub use hint::{TimeHint, time_hint};
pub use moment::{parse_moment, parse_span};
pub(crate) use written::days_written;
