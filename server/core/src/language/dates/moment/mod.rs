//! Parses a value that is a date or a time and nothing else: a frontmatter field, `--since` or `--until`.

#[cfg(test)]
mod tests;

use std::ops::Range;

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta};

use super::cursor::{Cursor, Folded};
use super::hint;
use crate::base::clock::{Time, day_of, local_moment};
use crate::base::error::{Error, Result};
use crate::language::vocabulary::{Unit, VOCABULARIES};

/// The ways to write a day, as chrono reads them. With dots, the day comes first wherever it can.
const DAYS: [&str; 20] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%Y年%m月%d日",
    "%Y-%B-%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%y/%m/%d",
    "%d-%m-%y",
    "%m-%d-%y",
    "%y-%m-%d",
    "%m.%d.%Y",
    "%m.%d.%y",
];
const NAMED_DAYS: [&str; 6] = ["%d %B %Y", "%d %B %y", "%B %d %Y", "%B %d %y", "%d-%B-%Y", "%d-%B-%y"];
/// The ways to write a time of day, the longest first.
const TIMES: [&str; 7] = ["%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M", "t%H%M%S", "%H%M%S"];
/// `date` and `git log` put the year after the time.
const YEAR_LAST: [&str; 2] = ["%B %d %H:%M:%S %Y", "%B %d %H:%M:%S %#z %Y"];
/// CST, IST and BST each name several zones, and are left out.
const ZONES: &[(&str, i32)] = &[
    ("utc|gmt|ut", 0),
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
const LONGEST_VALUE: usize = 100;

/// A date or a time in any usual spelling. With no zone it is local, and a date alone is that day's start.
pub fn parse_moment(text: &str) -> Result<Time> {
    match stamp(text)? {
        Some(Stamp::Instant(time)) => Ok(time),
        Some(Stamp::Day(day)) => Ok(local_moment(day, NaiveTime::MIN)),
        None => Err(unreadable(text).hint("write it as 2026-12-21 or 2026-12-21T09:00:00Z")),
    }
}

/// The period that `text` names: `--since` takes its start, and `--until` its end, which is excluded.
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

#[derive(PartialEq)]
enum Stamp {
    Day(NaiveDate),
    Instant(Time),
}

fn stamp(text: &str) -> Result<Option<Stamp>> {
    let text = bare(text);
    // Headings are tried too, and most have no figures.
    if text.len() > LONGEST_VALUE || text.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return Ok(None);
    }
    if let Some(time) = DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc()).or_else(|| unix_time(text)) {
        return Ok(Some(Stamp::Instant(time)));
    }
    let plain = plain(text);
    let mut readings = Vec::new();
    let mut is_impossible = false;
    for format in DAYS.iter().chain(&NAMED_DAYS).chain(&YEAR_LAST) {
        let is_second_choice = format.starts_with("%m.") && !readings.is_empty();
        let is_short = format.starts_with("%y") && plain.get(..2).is_none_or(|year| year.parse::<u8>().is_err());
        if let Some(fields) = fields(&plain, format).filter(|_| !is_second_choice && !is_short) {
            is_impossible |= fields.to_naive_date().is_err();
            readings.extend(reading(fields).filter(|reading| !readings.contains(reading)));
        }
    }
    if readings.len() > 1 {
        let days = readings.iter().map(|reading| match reading {
            Stamp::Day(day) => day.to_string(),
            Stamp::Instant(time) => crate::base::clock::format_local(*time),
        });
        return Err(Error::invalid(format!("`{text}` is ambiguous: its figures can be read in several orders"))
            .hint(format!("write {}", days.collect::<Vec<_>>().join(" or "))));
    }
    if readings.is_empty() && is_impossible {
        return Err(Error::invalid(format!("`{text}` names a day that the calendar does not have")));
    }
    Ok(readings.pop())
}

fn unix_time(text: &str) -> Option<Time> {
    let figures = text.trim_start_matches('@');
    match figures.split('.').next()?.len() {
        10 => DateTime::parse_from_str(figures, "%s%.f").ok().map(|time| time.to_utc()),
        13 => DateTime::from_timestamp_millis(figures.parse().ok()?),
        _ => None,
    }
}

/// `text` in the words that chrono knows: English months, zones in figures, and no weekday or joining word.
fn plain(text: &str) -> String {
    // Word processors turn hyphens into dashes. JavaScript and mail name the zone again in brackets.
    let text = text.split(" (").next().filter(|_| text.ends_with(')') && text.contains(':')).unwrap_or(text);
    let folded = Folded::new(&text.replace(['‐', '‑', '–', '−'], "-").replace([',', '_'], " "));
    let word = |word: &str| {
        let bare_word = word.trim_end_matches('.');
        let is_weekday = |cursor: &mut Cursor| VOCABULARIES.iter().find_map(|words| cursor.weekday(words));
        let joining = "on|at|of|the|de|del|a|las|pukul|-|mon|tue|tues|wed|thu|thur|thurs|fri|sat|sun";
        if whole(bare_word, is_weekday).is_some() || joining.split('|').any(|joining| joining == bare_word) {
            return None;
        }
        let month = whole(bare_word, |cursor| cursor.month().or_else(|| cursor.short_month()));
        let month = month.and_then(|month| NaiveDate::from_ymd_opt(2000, month, 1));
        let day = whole(word, |cursor| cursor.digits(1, 2).filter(|_| cursor.eat("st|nd|rd|th|er|.")));
        let zone = whole(word, |cursor| cursor.pick(ZONES)).map(|hours| format!("{hours:+03}00"));
        let known = month.map(|month| month.format("%b").to_string()).or(day.map(|day| day.to_string())).or(zone);
        Some(known.unwrap_or_else(|| word.trim_start_matches("gmt").trim_start_matches("utc").replace(".m.", "m")))
    };
    folded.text.split_whitespace().filter_map(word).collect::<Vec<_>>().join(" ")
}

/// The fields of `text`, if it is a day in `format`, perhaps with a time and a zone before or after it.
fn fields(text: &str, format: &str) -> Option<Parsed> {
    let mut fields = Parsed::new();
    let mut rest = text;
    let mut read = |formats: &[&str], rest: &mut &str| {
        formats.iter().any(|format| {
            let mut more = fields.clone();
            let Ok(after) = parse_and_remainder(&mut more, rest, StrftimeItems::new(format)) else { return false };
            // A number is not cut in two, unless the format has no separators at all.
            let is_whole =
                !after.starts_with(|c: char| c.is_ascii_digit()) || (*format == "%Y%m%d" && after.len() == 6);
            if is_whole {
                fields = more;
                *rest = after.trim_start();
            }
            is_whole
        })
    };
    if read(&TIMES[..5], &mut rest) {
        read(&["%#z"], &mut rest);
    }
    read(&[format], &mut rest).then_some(())?;
    if rest.contains(':') {
        rest = rest.trim_start_matches('t');
    }
    if read(&TIMES, &mut rest) || format.contains("%H") {
        read(&["%#z"], &mut rest);
    }
    (rest.is_empty() && fields.year().is_none_or(|year| (1900..=9999).contains(&year))).then_some(fields)
}

fn reading(mut fields: Parsed) -> Option<Stamp> {
    let day = fields.to_naive_date().ok().filter(|day| day.year() >= 1900)?;
    if fields.hour_mod_12().is_none() {
        return Some(Stamp::Day(day));
    }
    fields.set_minute(fields.minute().unwrap_or(0).into()).ok()?;
    Some(Stamp::Instant(match fields.offset() {
        Some(_) => fields.to_datetime().ok()?.to_utc(),
        None => local_moment(day, fields.to_naive_time().ok()?),
    }))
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
    let count = cursor.digits(1, 7).map(u32::cast_signed).or_else(|| cursor.count(english))?;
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
