//! Parses a value that is a date or a time and nothing else: a frontmatter field, `--since` or `--until`.

mod short_year;
#[cfg(test)]
mod tests;

use std::ops::Range;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::calendar::Unit;
use super::cursor::{Cursor, Folded};
use super::hint;
use super::vocabulary::VOCABULARIES;
use super::written::{self, Written};
use crate::base::clock::{Time, day_of, local_moment};
use crate::base::error::{Error, Result};

const LONGEST_VALUE: usize = 100;

/// A date or a time in any usual spelling. With no zone it is local, and a date alone is that day's start.
pub fn parse_moment(text: &str) -> Result<Time> {
    match stamp(text)? {
        Some(Stamp::Instant(time)) => Ok(time),
        Some(Stamp::Day(day)) => Ok(local_moment(day, NaiveTime::MIN)),
        None => Err(unreadable(text).hint("write it as 2026-12-21 or 2026-12-21T09:00:00Z")),
    }
}

/// The stretch that `text` names: `--since` takes its start, and `--until` its end, which is excluded.
///
/// A time or an age such as `7d` is an instant, so both ends are the same.
pub fn parse_span(text: &str, now: Time) -> Result<Range<Time>> {
    let whole_days = |first: NaiveDate, last: NaiveDate| {
        Some(local_moment(first, NaiveTime::MIN)..local_moment(last.succ_opt()?, NaiveTime::MIN))
    };
    let span = match stamp(text)? {
        Some(Stamp::Instant(time)) => Some(time..time),
        Some(Stamp::Day(day)) => whole_days(day, day),
        None => whole(text, |cursor| age(cursor, now)).map(|time| time..time).or_else(|| {
            let days = whole(text, |cursor| hint::named_days(cursor, day_of(now)))?;
            whole_days(*days.start(), *days.end())
        }),
    };
    span.ok_or_else(|| unreadable(text).hint("write it as 2026-12-21, 2026-12, yesterday, \"last week\" or 7d"))
}

fn unreadable(text: &str) -> Error {
    Error::invalid(format!("`{}` is not a date or a time", &text[..text.floor_char_boundary(LONGEST_VALUE)]))
}

fn bare(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'']).trim()
}

/// What `read` gives, if it reads all of `text`.
fn whole<T>(text: &str, read: impl FnOnce(&mut Cursor) -> Option<T>) -> Option<T> {
    let folded = Folded::new(Some(bare(text)).filter(|text| text.len() <= LONGEST_VALUE)?);
    let mut cursor = folded.cursor(0);
    read(&mut cursor).filter(|_| cursor.is_done())
}

enum Stamp {
    Day(NaiveDate),
    Instant(Time),
}

fn stamp(text: &str) -> Result<Option<Stamp>> {
    if let Some(stamp) = machine_stamp(bare(text)) {
        return Ok(Some(stamp));
    }
    // Word processors turn hyphens into dashes.
    let plain = bare(text).replace(['‐', '‑', '–', '−'], "-");
    let mut read = whole(&plain, fields).filter(|(date, ..)| !matches!(date, Written::Day { year: None, .. }));
    if read.is_none() && plain.len() <= LONGEST_VALUE {
        read = short_year::widened(&plain)?.and_then(|wide| whole(&wide, fields));
    }
    let Some((date, time, zone)) = read else { return Ok(None) };
    let day = match date {
        Written::Day { year: Some(year), month, day } => NaiveDate::from_ymd_opt(year, month, day)
            .ok_or_else(|| Error::invalid(format!("`{}` names a day that the calendar does not have", bare(text))))?,
        Written::Ambiguous { year, first, second } => {
            let why = format!("`{}` is ambiguous: either the day or the month may come first", bare(text));
            let choice = format!("write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}");
            return Err(Error::invalid(why).hint(choice));
        }
        _ => return Ok(None),
    };
    Ok(match (time, zone) {
        (None, _) => Some(Stamp::Day(day)),
        (Some(time), None) => Some(Stamp::Instant(local_moment(day, time))),
        (Some(time), Some(zone)) => {
            day.and_time(time).and_local_timezone(zone).single().map(|time| Stamp::Instant(time.to_utc()))
        }
    })
}

/// RFC 3339, ISO 8601 without separators, and Unix time.
fn machine_stamp(text: &str) -> Option<Stamp> {
    let (figures, fraction) =
        text.trim_start_matches('@').split_once('.').unwrap_or((text.trim_start_matches('@'), ""));
    if !figures.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        let time = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_str(text, "%Y%m%dT%H%M%S%#z"));
        return time.ok().map(|time| Stamp::Instant(time.to_utc()));
    }
    match figures.len() {
        8 => NaiveDate::parse_from_str(text, "%Y%m%d").ok().map(Stamp::Day),
        10 => DateTime::from_timestamp(figures.parse().ok()?, 0).map(Stamp::Instant),
        13 => DateTime::from_timestamp_millis(text.parse().ok()?).map(Stamp::Instant),
        14 => NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M%S")
            .ok()
            .map(|wall| Stamp::Instant(local_moment(wall.date(), wall.time()))),
        _ => None,
    }
}

fn fields(cursor: &mut Cursor) -> Option<(Written, Option<NaiveTime>, Option<FixedOffset>)> {
    let mut time = cursor.attempt(time_of_day);
    let mut offset = time.and_then(|_| cursor.attempt(zone));
    cursor.eat("on|,");
    if cursor.eat("mon|tue|tues|wed|thu|thur|thurs|fri|sat|sun")
        || VOCABULARIES.iter().any(|words| words.weekday(cursor).is_some())
    {
        cursor.eat(",");
    }
    let mut date = Written::read(cursor)?;
    if time.is_none() {
        time = cursor.attempt(|cursor| {
            _ = cursor.sign('t').is_some() || cursor.eat(",|at|, at|a|a las|pukul|-|_");
            time_of_day(cursor)
        });
        offset = time.and_then(|_| cursor.attempt(zone));
    }
    // `date` and `git log` put the year after the time.
    if let Written::Day { year: year @ None, .. } = &mut date {
        *year = written::year(cursor);
        offset = offset.or_else(|| cursor.attempt(zone));
    }
    // JavaScript and mail name the zone again in brackets.
    if offset.is_some() && cursor.sees("(") && cursor.rest().ends_with(')') {
        cursor.at += cursor.rest().len();
    }
    Some((date, time, offset))
}

fn time_of_day(cursor: &mut Cursor) -> Option<NaiveTime> {
    let sixtieths = |cursor: &mut Cursor| cursor.sign(':').and_then(|()| cursor.digits(2, 2));
    let hour = cursor.digits(1, 2)?;
    let minute = cursor.attempt(sixtieths);
    let second = cursor.attempt(sixtieths);
    let fraction = cursor.attempt(|cursor| {
        second.and(cursor.sign('.').or_else(|| cursor.sign(',')))?;
        let start = cursor.at;
        let figures = cursor.digits(1, 9)?;
        Some(figures * 10_u32.pow(9_u32.checked_sub(u32::try_from(cursor.at - start).ok()?)?))
    });
    let hour = match cursor.pick(&[("am|a.m.", 0), ("pm|p.m.", 12)]) {
        Some(half) => (1..=12).contains(&hour).then_some(hour % 12 + half)?,
        None => minute.and(Some(hour))?,
    };
    NaiveTime::from_hms_nano_opt(hour, minute.unwrap_or(0), second.unwrap_or(0), fraction.unwrap_or(0))
}

fn zone(cursor: &mut Cursor) -> Option<FixedOffset> {
    // CST, IST and BST each name several zones, and are left out.
    const HOURS: &[(&str, i32)] = &[
        ("z|utc|gmt|ut", 0),
        ("cet", 1),
        ("cest", 2),
        ("wib", 7),
        ("jst|kst", 9),
        ("edt", -4),
        ("est", -5),
        ("mdt", -6),
        ("mst|pdt", -7),
        ("pst", -8),
    ];
    let named = cursor.pick(HOURS);
    let Some(sign) = cursor.pick(&[("+", 1), ("-", -1)]) else { return FixedOffset::east_opt(named? * 3600) };
    let (hours, minutes) = match cursor.digits(4, 4) {
        Some(both) => (both / 100, both % 100),
        None => (cursor.digits(1, 2)?, cursor.sign(':').map_or(Some(0), |()| cursor.digits(2, 2))?),
    };
    FixedOffset::east_opt(sign * (hours * 3600 + minutes * 60).cast_signed()).filter(|_| minutes < 60)
}

/// The instant `7d` or `90 minutes ago`. "3 days ago" is a whole day, and is not read here.
fn age(cursor: &mut Cursor, now: Time) -> Option<Time> {
    const LETTERS: &[(&str, Unit)] = &[
        ("m", Unit::Minute),
        ("h", Unit::Hour),
        ("d", Unit::Day),
        ("w", Unit::Week),
        ("mo", Unit::Month),
        ("y", Unit::Year),
    ];
    if cursor.eat("now") {
        return Some(now);
    }
    let english = &VOCABULARIES[0];
    let count = cursor.digits(1, 7).map(u32::cast_signed).or_else(|| english.count(cursor))?;
    let letter = cursor.pick(LETTERS);
    let unit = letter.or_else(|| cursor.pick(english.units))?;
    let distance = match unit {
        Unit::Minute => TimeDelta::try_minutes(count.into())?,
        Unit::Hour => TimeDelta::try_hours(count.into())?,
        _ => now.date_naive() - unit.shift(now.date_naive(), -count)?,
    };
    if letter.is_some() || matches!(unit, Unit::Minute | Unit::Hour) {
        cursor.eat("ago");
    }
    now.checked_sub_signed(distance)
}
