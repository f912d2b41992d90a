//! Reads calendar dates as people write them, in figures or with the month's name.

use chrono::{Months, NaiveDate, Weekday};

use super::calendar::{self, Days};
use super::cursor::{Cursor, Folded};
use crate::language::vocabulary::Unit;

/// A date as written, which need not exist.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Written {
    Day {
        year: Option<i32>,
        month: u32,
        day: u32,
    },
    Week {
        year: i32,
        week: u32,
    },
    Month {
        year: i32,
        month: u32,
    },
    /// Figures that are a date with the day first and another with the month first.
    Ambiguous {
        year: i32,
        first: u32,
        second: u32,
    },
}

impl Written {
    pub fn read(cursor: &mut Cursor) -> Option<Self> {
        [year_first, year_last, day_then_name, name_first].into_iter().find_map(|read| cursor.attempt(read))
    }

    /// Without a year, the latest such day that is not after `today`.
    pub fn days(self, today: NaiveDate) -> Option<Days> {
        match self {
            Self::Day { year, month, day } => {
                let in_year = |year| NaiveDate::from_ymd_opt(year, month, day).map(|day| day..=day);
                year.map_or_else(|| calendar::latest_yearly(today, in_year), in_year)
            }
            Self::Week { year, week } => Unit::Week.period(NaiveDate::from_isoywd_opt(year, week, Weekday::Mon)?, 0),
            Self::Month { year, month } => calendar::months(year, month, 1),
            Self::Ambiguous { .. } => None,
        }
    }
}

/// The days that `text` spells out, as YYYY-MM-DD. One without a year is given on both sides of `today`.
pub(crate) fn days_written(text: &str, today: NaiveDate) -> Vec<String> {
    let folded = Folded::new(text);
    let written = folded.words().filter_map(|mut cursor| Written::read(&mut cursor));
    let days =
        written.flat_map(|date| [Some(today), today.checked_add_months(Months::new(12))].map(|end| date.days(end?)));
    days.flatten().filter(|days| days.start() == days.end()).map(|days| days.start().to_string()).collect()
}

pub(super) fn year(cursor: &mut Cursor) -> Option<i32> {
    cursor.attempt(|cursor| cursor.digits(4, 4).filter(|year| *year >= 1000)).map(u32::cast_signed)
}

/// A year that follows a month or a day, where a number may as well be a port or an amount.
pub(super) fn trailing_year(cursor: &mut Cursor) -> Option<i32> {
    cursor.attempt(|cursor| {
        cursor.eat(",|de|del|of|-|/");
        year(cursor).filter(|year| (1900..2200).contains(year))
    })
}

fn separator(cursor: &mut Cursor) -> Option<char> {
    ['-', '/', '.'].into_iter().find(|&sign| cursor.sign(sign).is_some())
}

fn year_first(cursor: &mut Cursor) -> Option<Written> {
    let year = year(cursor)?;
    if cursor.sign('年').is_some() {
        let month = cursor.digits(1, 2)?;
        cursor.sign('月')?;
        let day = cursor.attempt(|cursor| cursor.digits(1, 2).filter(|_| cursor.eat("日|号")));
        return Some(day.map_or(Written::Month { year, month }, |day| Written::Day { year: Some(year), month, day }));
    }
    let sign = separator(cursor)?;
    if cursor.sign('w').is_some() {
        return Some(Written::Week { year, week: cursor.digits(1, 2)? });
    }
    let month = cursor.digits(1, 2).or_else(|| cursor.month()).or_else(|| cursor.short_month())?;
    match cursor.attempt(|cursor| cursor.sign(sign).and_then(|()| cursor.digits(1, 2))) {
        Some(day) => Some(Written::Day { year: Some(year), month, day }),
        None => (sign != '.').then_some(Written::Month { year, month }),
    }
}

fn year_last(cursor: &mut Cursor) -> Option<Written> {
    let first = cursor.digits(1, 2)?;
    let sign = separator(cursor)?;
    let second = cursor.digits(1, 2)?;
    cursor.sign(sign)?;
    let year = year(cursor)?;
    // Whoever writes dots puts the day first.
    Some(if (sign == '.' && second <= 12) || first > 12 || first == second {
        Written::Day { year: Some(year), month: second, day: first }
    } else if second > 12 {
        Written::Day { year: Some(year), month: first, day: second }
    } else {
        Written::Ambiguous { year, first, second }
    })
}

fn day_of_month(cursor: &mut Cursor) -> Option<u32> {
    let day = cursor.digits(1, 2)?;
    cursor.eat("st|nd|rd|th|er");
    Some(day)
}

fn month(cursor: &mut Cursor) -> Option<u32> {
    cursor.month().or_else(|| cursor.short_month().inspect(|_| _ = cursor.sign('.')))
}

fn day_then_name(cursor: &mut Cursor) -> Option<Written> {
    let day = day_of_month(cursor)?;
    cursor.eat("of|de|-|/|.");
    let month = month(cursor)?;
    Some(Written::Day { year: trailing_year(cursor), month, day })
}

fn name_first(cursor: &mut Cursor) -> Option<Written> {
    let month = month(cursor)?;
    if let Some(year) = trailing_year(cursor) {
        return Some(Written::Month { year, month });
    }
    cursor.eat("the");
    let day = day_of_month(cursor)?;
    Some(Written::Day { year: trailing_year(cursor), month, day })
}
