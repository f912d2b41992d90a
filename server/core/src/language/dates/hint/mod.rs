//! Finds the time that a search query speaks of.

mod cjk;
mod period;
#[cfg(test)]
mod tests;

use std::ops::{Range, RangeInclusive};

use chrono::{DateTime, NaiveDate};

use super::calendar::Days;
use super::cursor::{Cursor, Folded};
use super::relative::Relative;
use crate::language::vocabulary::Unit;

/// No query is longer, and the bound keeps a pasted file cheap.
const MOST_WORDS: usize = 4096;

/// The time that a query speaks of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimeHint {
    /// "Before June" begins with 1970, and "since June" ends today.
    pub days: RangeInclusive<NaiveDate>,
    /// The query without the words that name the time.
    pub rest: String,
}

/// The first time that `query` names, if any.
pub fn time_hint(query: &str, today: NaiveDate) -> Option<TimeHint> {
    let folded = Folded::new(query);
    let mut read_to = 0;
    folded.words().take(MOST_WORDS).find_map(|start| {
        if start.at < read_to {
            return None;
        }
        let mut end = start;
        let days = if let Some(days) = end.attempt(|cursor| cjk::read(cursor, today)) {
            days
        } else {
            let days = end.attempt(|cursor| bounded_period(cursor, today))?;
            read_to = end.at;
            end.eat("'s");
            (!start.is_inside_token(end) && !is_quoted(start, end)).then_some(days)?
        };
        Some(TimeHint { days, rest: without(query, folded.source(start.at..end.at)) })
    })
}

/// The days named at `cursor`, where the text is known to be a time.
pub(super) fn named_days(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    cursor.attempt(|cursor| cjk::read(cursor, today)).or_else(|| period::read(cursor, today, true))
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Within,
    /// "from", "of": as often as not, no time follows.
    Loose,
    Between,
    Since,
    After,
    Before,
    Until,
}

/// In the order of a vocabulary's `bounds`.
const BOUNDS: [Bound; 7] =
    [Bound::Within, Bound::Loose, Bound::Between, Bound::Since, Bound::After, Bound::Before, Bound::Until];

/// A period with the preposition that bounds it.
fn bounded_period(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    // Some periods begin with a preposition: "antes de ayer".
    if let Some(days) = cursor.attempt(|cursor| period::read(cursor, today, false)) {
        return Some(days);
    }
    if let Some(days) = cursor.attempt(|cursor| neighbour(cursor, today)) {
        return Some(days);
    }
    let bound = cursor.pick_in_any_language(|words| words.bounds.into_iter().zip(BOUNDS))?;
    let mut first = *cursor;
    let days = period::read(cursor, today, true)?;
    let joint = match bound {
        Bound::Between => "and|y|et|dan",
        Bound::Loose | Bound::Since => "to|until|through|a|al|hasta|au|sampai|hingga",
        _ => "",
    };
    match cursor.attempt(|cursor| cursor.need(joint).and_then(|()| period::read(cursor, today, true))) {
        Some(last) => {
            // In "from May to July 2023" the end tells which May is meant.
            let is_relative = Relative::read(&mut { first }).is_some();
            let start = *if is_relative { days } else { period::read(&mut first, *last.end(), true)? }.start();
            Some(start..=*last.end()).filter(|days| !days.is_empty())
        }
        None => bounded(bound, days, today),
    }
}

/// "the week before 9 June"
fn neighbour(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    cursor.need("the|a")?;
    let unit = cursor.pick(&[("day|night", Unit::Day), ("week|weekend", Unit::Week), ("month", Unit::Month)])?;
    let is_before = cursor.pick(&[("before", true), ("after", false)])?;
    let (start, end) = period::read(cursor, today, true)?.into_inner();
    Some(if is_before { unit.shift(start, -1)?..=start.pred_opt()? } else { end.succ_opt()?..=unit.shift(end, 1)? })
}

fn bounded(bound: Bound, days: Days, today: NaiveDate) -> Option<Days> {
    let beginning = DateTime::UNIX_EPOCH.date_naive();
    let (start, end) = match bound {
        Bound::Within | Bound::Loose | Bound::Between => return Some(days),
        Bound::Since => (*days.start(), today),
        Bound::After => (days.end().succ_opt()?, today),
        Bound::Before => (beginning, days.start().pred_opt()?),
        Bound::Until => (beginning, *days.end()),
    };
    Some(start..=end).filter(|days| !days.is_empty())
}

/// A quoted word, or a flag's value, is what the query looks for.
fn is_quoted(start: Cursor, end: Cursor) -> bool {
    let before = start.before();
    let is_open = |mark: char| before.matches(mark).count() % 2 == 1 && end.rest().contains(mark);
    is_open('"')
        || is_open('`')
        || (before.ends_with(['\'', '“']) && end.rest().starts_with(['\'', '”']))
        || before.split_whitespace().next_back().is_some_and(|word| word.starts_with('-') && word.len() > 1)
}

fn without(query: &str, words: Range<usize>) -> String {
    let before = query[..words.start].trim_end_matches([' ', ',']);
    let after = query[words.end..].trim_start_matches([' ', ',', '，', '、']);
    let is_tight = after.starts_with(['?', '.', '!', '？']) || before.ends_with('¿');
    format!("{before}{}{after}", if is_tight { "" } else { " " }).trim().to_owned()
}
