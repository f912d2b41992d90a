//! The clock, and the ways in which a moment is written.

use chrono::{DateTime, Local, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};

use crate::base::error::{Error, Result};

/// A moment.
pub type Time = DateTime<Utc>;

/// The source of "now". The default is the system's clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    fixed: Option<Time>,
}

impl Clock {
    /// The system's clock, unless `DREAMKEEP_NOW` fixes it.
    pub fn from_env() -> Result<Self> {
        let Some(text) = std::env::var("DREAMKEEP_NOW").ok().filter(|text| !text.is_empty()) else {
            return Ok(Self::default());
        };
        DateTime::parse_from_rfc3339(text.trim()).map(|time| Self::fixed(time.to_utc())).map_err(|_| {
            Error::invalid(format!("DREAMKEEP_NOW is `{text}`, which is not an RFC 3339 time"))
                .hint("write it as 2026-12-21T09:00:00Z, or unset it")
        })
    }

    pub fn fixed(time: Time) -> Self {
        Self { fixed: Some(time) }
    }

    pub fn now(self) -> Time {
        self.fixed.unwrap_or_else(Utc::now)
    }

    pub fn today(self) -> NaiveDate {
        day_of(self.now())
    }
}

/// The user's calendar day at `time`.
pub fn day_of(time: Time) -> NaiveDate {
    time.with_timezone(&Local).date_naive()
}

/// The moment when the user's wall clock showed `time` on `day`.
pub fn local_moment(day: NaiveDate, time: NaiveTime) -> Time {
    let wall = day.and_time(time);
    // A change to summer time skips an hour of wall time.
    [Some(wall), wall.checked_add_signed(TimeDelta::hours(1))]
        .into_iter()
        .find_map(|wall| wall?.and_local_timezone(Local).earliest())
        .map_or_else(|| wall.and_utc(), |local| local.to_utc())
}

/// `time` as RFC 3339, to the second.
pub fn format(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// The moment `millis` after 1970 began; that beginning itself when out of range.
pub fn from_millis(millis: i64) -> Time {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}

/// `time` on the user's wall clock, to the minute.
pub fn format_local(time: Time) -> String {
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

/// Writes a time in JSON as [`format`] does.
pub(crate) fn serialize<S: serde::Serializer>(time: &Time, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(&format(*time))
}
