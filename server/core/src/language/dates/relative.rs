//! Reads phrases that name a time by its distance from today.

use chrono::{NaiveDate, Weekday};

use super::calendar::{self, Days};
use super::cursor::Cursor;
use crate::language::vocabulary::{Around, Unit, VOCABULARIES, Vocabulary};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Relative {
    /// "yesterday", "this morning"
    Day(i32),
    /// "last week"
    Adjacent(Unit, i32),
    /// "3 days ago", "in two weeks"
    Counted(Unit, i32),
    /// "last Friday": -1 for last, 0 for this and 1 for next
    Weekday(Weekday, i32),
    /// "Friday last week", with the week's distance
    WeekdayOfWeek(Weekday, i32),
    /// "a few days ago"
    Vague(Unit),
    /// "the past 3 days"
    Recent(Unit, i32),
}

const FEW: i32 = 7;

impl Relative {
    /// The longest phrase at `cursor`, in any language.
    pub fn read(cursor: &mut Cursor) -> Option<(Self, &'static Vocabulary)> {
        let mut best = None;
        let start = *cursor;
        for words in VOCABULARIES {
            for read in [day, adjacent, weekday, counted, recent] {
                let mut ahead = start;
                if let Some(phrase) = read(&mut ahead, words).filter(|_| ahead.at > cursor.at) {
                    best = Some((phrase, words));
                    *cursor = ahead;
                }
            }
        }
        best
    }

    /// The days meant, by the likeliest reading.
    pub fn days(self, today: NaiveDate) -> Option<Days> {
        let day = match self {
            Self::Day(distance) => Unit::Day.shift(today, distance)?,
            Self::Adjacent(unit, count) | Self::Counted(unit, count) => return unit.period(today, count),
            Self::Weekday(weekday, ..0) => calendar::latest_weekday(today.pred_opt()?, weekday)?,
            Self::Weekday(weekday, 0) => calendar::in_week(today, weekday)?,
            Self::Weekday(weekday, _) => calendar::latest_weekday(Unit::Week.shift(today, 1)?, weekday)?,
            Self::WeekdayOfWeek(weekday, weeks) => calendar::in_week(Unit::Week.shift(today, weeks)?, weekday)?,
            Self::Vague(unit) => return Some(unit.shift(today, -FEW)?..=unit.shift(today, -1)?),
            Self::Recent(unit, count) => return Some(unit.shift(today, -count)?..=today),
        };
        Some(day..=day)
    }
}

/// What `noun` reads, with a marker on one side of it.
fn marked<T>(cursor: &mut Cursor, (before, after): Around, noun: impl Fn(&mut Cursor) -> Option<T>) -> Option<T> {
    cursor.attempt(|cursor| {
        let is_marked = cursor.eat(before);
        if !is_marked && after.is_empty() {
            return None;
        }
        noun(cursor).filter(|_| is_marked || cursor.eat(after))
    })
}

/// What `noun` reads, marked as the last (-1), this (0) or the next (1).
pub(super) fn ordered<T>(
    cursor: &mut Cursor,
    words: &Vocabulary,
    noun: impl Fn(&mut Cursor) -> Option<T>,
) -> Option<(T, i32)> {
    cursor.attempt(|cursor| {
        cursor.eat(words.article);
        [(words.last, -1), (words.this, 0), (words.next, 1)]
            .into_iter()
            .find_map(|(marker, order)| Some((marked(cursor, marker, &noun)?, order)))
    })
}

fn day(cursor: &mut Cursor, words: &Vocabulary) -> Option<Relative> {
    cursor.pick(words.days).or_else(|| cursor.pick(&[(words.today, 0)])).map(Relative::Day)
}

fn adjacent(cursor: &mut Cursor, words: &Vocabulary) -> Option<Relative> {
    if cursor.eat("the week before last") {
        return Some(Relative::Counted(Unit::Week, -2));
    }
    let (unit, order) = ordered(cursor, words, |cursor| cursor.pick(words.units))?;
    let is_plural = cursor.follows("weeks|months|quarters|years");
    if is_plural || matches!(unit, Unit::Minute | Unit::Hour | Unit::Day) {
        return None;
    }
    let day = cursor.attempt(|cursor| {
        cursor.eat("on");
        cursor.weekday(words).filter(|_| unit == Unit::Week)
    });
    Some(day.map_or(Relative::Adjacent(unit, order), |day| Relative::WeekdayOfWeek(day, order)))
}

fn weekday(cursor: &mut Cursor, words: &Vocabulary) -> Option<Relative> {
    let of_week = cursor.attempt(|cursor| {
        cursor.eat(words.article);
        let day = cursor.weekday(words)?;
        cursor.eat("of|de");
        let (unit, order) = ordered(cursor, words, |cursor| cursor.pick(words.units))?;
        (unit == Unit::Week).then_some(Relative::WeekdayOfWeek(day, order))
    });
    of_week.or_else(|| {
        ordered(cursor, words, |cursor| cursor.weekday(words)).map(|(day, order)| Relative::Weekday(day, order))
    })
}

/// A count and its unit. A vague count is `None`.
fn amount(cursor: &mut Cursor, words: &Vocabulary) -> Option<(Option<i32>, Unit)> {
    if let Some((count, unit)) = cursor.pick(words.counted_units) {
        return Some((Some(count), unit));
    }
    let count = if cursor.eat(words.few) { None } else { Some(cursor.count(words)?) };
    Some((count, cursor.pick(words.units)?))
}

fn counted(cursor: &mut Cursor, words: &Vocabulary) -> Option<Relative> {
    if let Some((count, unit)) = marked(cursor, words.ago, |cursor| amount(cursor, words)) {
        return Some(count.map_or(Relative::Vague(unit), |count| Relative::Counted(unit, -count)));
    }
    if cursor.eat("the other day") {
        return Some(Relative::Vague(Unit::Day));
    }
    let (count, unit) = marked(cursor, words.ahead, |cursor| amount(cursor, words))?;
    Some(Relative::Counted(unit, count?))
}

fn recent(cursor: &mut Cursor, words: &Vocabulary) -> Option<Relative> {
    cursor.eat(words.article);
    // French counts first: "les 3 derniers jours".
    let leading = cursor.attempt(|cursor| cursor.count(words).filter(|_| cursor.sees("derniers|dernieres")));
    let is_bare_last = cursor.sees("last");
    let (count, unit) = marked(cursor, words.recent, |cursor| {
        cursor.attempt(|cursor| amount(cursor, words)).or_else(|| {
            let unit = cursor.pick(words.units).filter(|_| !is_bare_last)?;
            Some((leading.or((!cursor.before().ends_with('s')).then_some(1)), unit))
        })
    })?;
    // "The last week of June" is no period up to today.
    (!cursor.sees("of|de|del|du")).then_some(Relative::Recent(unit, count.unwrap_or(FEW)))
}
