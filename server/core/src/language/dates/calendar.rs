//! Arithmetic on days, weeks and months. Whatever leaves the four-digit years is `None`.

use std::ops::RangeInclusive;

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};

use crate::language::vocabulary::Unit;

pub(super) type Days = RangeInclusive<NaiveDate>;

impl Unit {
    /// The day `count` units from `day`. Hours count in whole days.
    pub fn shift(self, day: NaiveDate, count: i32) -> Option<NaiveDate> {
        let count = i64::from(count);
        let days = |days| day.checked_add_signed(TimeDelta::try_days(days)?);
        let months = |months: i64| {
            let distance = Months::new(u32::try_from(months.abs()).ok()?);
            if months < 0 { day.checked_sub_months(distance) } else { day.checked_add_months(distance) }
        };
        let shifted = match self {
            Self::Minute => days(count / (24 * 60)),
            Self::Hour => days(count / 24),
            Self::Day => days(count),
            Self::Weekend | Self::Week => days(count * 7),
            Self::Month => months(count),
            Self::Quarter => months(count * 3),
            Self::Year => months(count * 12),
        };
        shifted.filter(|day| (1000..=9999).contains(&day.year()))
    }

    /// The whole unit that lies `count` units from the one that holds `day`.
    pub fn period(self, day: NaiveDate, count: i32) -> Option<Days> {
        let day = self.shift(day, count)?;
        match self {
            Self::Minute | Self::Hour | Self::Day => Some(day..=day),
            Self::Weekend => Some(in_week(day, Weekday::Sat)?..=in_week(day, Weekday::Sun)?),
            Self::Week => Some(in_week(day, Weekday::Mon)?..=in_week(day, Weekday::Sun)?),
            Self::Month => months(day.year(), day.month(), 1),
            Self::Quarter => months(day.year(), day.month0() / 3 * 3 + 1, 3),
            Self::Year => months(day.year(), 1, 12),
        }
    }
}

/// `count` whole months.
pub(super) fn months(year: i32, first: u32, count: u32) -> Option<Days> {
    let start = NaiveDate::from_ymd_opt(year, first, 1)?;
    Some(start..=start.checked_add_months(Months::new(count))?.pred_opt()?)
}

/// The `weekday` of the week, Monday to Sunday, that holds `day`.
pub(super) fn in_week(day: NaiveDate, weekday: Weekday) -> Option<NaiveDate> {
    let place = |weekday: Weekday| weekday.num_days_from_monday().cast_signed();
    Unit::Day.shift(day, place(weekday) - place(day.weekday()))
}

/// The latest `weekday` that is not after `day`.
pub(super) fn latest_weekday(day: NaiveDate, weekday: Weekday) -> Option<NaiveDate> {
    Unit::Day.shift(day, -day.weekday().days_since(weekday).cast_signed())
}

/// The latest of a yearly period that has begun by `today`.
pub(super) fn latest_yearly(today: NaiveDate, in_year: impl Fn(i32) -> Option<Days>) -> Option<Days> {
    // Leap days can be eight years apart.
    (0..=8).filter_map(|back| in_year(today.year() - back)).find(|days| *days.start() <= today)
}
