//! Reads one period of a query: relative, written out, or named as a weekday, month, season or year.

use chrono::{Datelike, NaiveDate};

use crate::language::dates::calendar::{self, Days};
use crate::language::dates::cursor::Cursor;
use crate::language::dates::relative::{self, Relative};
use crate::language::dates::written::{self, Written};
use crate::language::vocabulary::{Unit, VOCABULARIES};

/// Months that are also verbs, names or things.
const DOUBTFUL_MONTHS: &str = "may|march|mars|mai|mei|mayo|april|abril|avril|june|julio|juli|juni|august";

/// `is_expected` tells that a preposition came before, so that a doubtful word may be taken for a time.
pub(super) fn read(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    if cursor.follows("every|each|cada|chaque|setiap|tiap|black|cyber") {
        return None;
    }
    cursor.attempt(|cursor| whole(cursor, today, is_expected)).or_else(|| {
        cursor.eat("the|la|le");
        let third = cursor.pick_in_any_language(|words| words.thirds.into_iter().zip(0..))?;
        let days = whole(cursor, today, true)?;
        let length = i32::try_from((*days.end() - *days.start()).num_days()).ok()? + 1;
        let day = |offset| Unit::Day.shift(*days.start(), offset);
        let part = day(length * third / 3)?..=day((length * (third + 1) / 3 - 1).max(length * third / 3))?;
        Some(part)
    })
}

fn whole(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    let readers = [date, distance, yearly, weekday, week_of, year];
    readers.into_iter().find_map(|read| cursor.attempt(|cursor| read(cursor, today, is_expected)))
}

fn date(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    let is_expected = cursor.eat("the|el|le|tanggal|bulan") || is_expected;
    if VOCABULARIES.iter().any(|words| cursor.weekday(words).is_some()) {
        cursor.eat(",");
    }
    let start = *cursor;
    let date = Written::read(cursor)?;
    let text = &start.rest()[..cursor.at - start.at];
    let is_figures = !text.contains(char::is_alphabetic);
    let is_doubtful = match date {
        // "2 may fail"
        Written::Day { year: None, .. } => text.ends_with("may") && !is_expected && !text.contains("of"),
        _ => {
            is_figures
                && (start.follows("version|v|release|port|ports|build|cve")
                    || (text.find('.') == Some(4) && !is_expected))
        }
    };
    // The time of a timestamp
    if cursor.rest().starts_with('t') && is_figures {
        cursor.at +=
            cursor.rest().find(|c: char| !c.is_ascii_digit() && !"tz:.+-".contains(c)).unwrap_or(cursor.rest().len());
    }
    date.days(today).filter(|days| !is_doubtful && (1900..2200).contains(&days.start().year()))
}

fn distance(cursor: &mut Cursor, today: NaiveDate, _: bool) -> Option<Days> {
    let start = *cursor;
    let (phrase, _) = Relative::read(cursor)?;
    let is_no_time = match phrase {
        // "in 3 days" is mostly a duration, and memory holds nothing from the future.
        Relative::Counted(_, count) => count > 0,
        Relative::Day(..) => {
            (start.sees("manana") && start.follows("la|una"))
                || (start.sees("hoy") && cursor.sees("en dia|dia"))
                || (start.sees("hier") && is_german(start))
        }
        Relative::Adjacent(..) | Relative::Weekday(..) => start.sees("last|next") && cursor.sees("of"),
        _ => false,
    };
    cursor.eat(
        "morning|afternoon|evening|night|por la manana|por la tarde|por la noche|matin|soir|pagi|siang|sore|malam",
    );
    match phrase {
        _ if is_no_time => None,
        // A query looks back.
        Relative::Weekday(weekday, 0) => calendar::latest_weekday(today, weekday).map(|day| day..=day),
        _ => phrase.days(today),
    }
}

fn is_german(cursor: Cursor) -> bool {
    let nearby = cursor.before().rsplit(' ').take(8).chain(cursor.rest().split(' ').take(8));
    nearby.into_iter().any(|word| {
        "der die das und ist nicht wird wir ich wie warum wo ein eine het een".split(' ').any(|known| known == word)
    })
}

/// A month, a season or a quarter, as its first month and its length.
fn months(cursor: &mut Cursor) -> Option<(u32, u32)> {
    let quarter = |cursor: &mut Cursor| cursor.pick(&[("q1", 1), ("q2", 4), ("q3", 7), ("q4", 10)]);
    let month = cursor.month().or_else(|| cursor.short_month());
    // By first month, in the northern hemisphere.
    let season =
        |cursor: &mut Cursor| cursor.pick_in_any_language(|words| words.seasons.into_iter().zip([3, 6, 9, 12]));
    month.map(|month| (month, 1)).or_else(|| Some((season(cursor).or_else(|| quarter(cursor))?, 3)))
}

fn yearly(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    let start = *cursor;
    if let Some(((first, count), order)) =
        VOCABULARIES.iter().find_map(|words| relative::ordered(cursor, words, months))
    {
        let latest = calendar::latest_yearly(today, |year| calendar::months(year, first, count))?;
        let year = match order {
            ..0 => latest.start().year() - i32::from(latest.contains(&today)),
            0 if latest.contains(&today) => latest.start().year(),
            0 => today.year(),
            _ => latest.start().year() + 1,
        };
        // "this may fail"
        return calendar::months(year, first, count).filter(|_| !start.sees("this may") || ends_phrase(*cursor));
    }
    let has_article = cursor.eat("the|el|l'|bulan|the month of|el mes de|mois de|mois d'");
    let name = *cursor;
    let (first, count) = months(cursor)?;
    let year = written::trailing_year(cursor).or_else(|| {
        cursor.attempt(|cursor| {
            cursor.eat("of|de|del");
            let (phrase @ Relative::Adjacent(Unit::Year, _), _) = Relative::read(cursor)? else { return None };
            Some(phrase.days(today)?.start().year())
        })
    });
    if let Some(year) = year {
        return calendar::months(year, first, count);
    }
    let is_full_name = { name }.month().is_some();
    let is_time = if name.sees("spring|fall|ete") {
        // Spring is also a framework.
        is_expected && (has_article || name.sees("ete")) && ends_phrase(*cursor)
    } else if name.sees("may") {
        (is_expected || has_article) && !cursor.sees("be|not|have|fail|need|cause|break|take")
    } else {
        is_expected || (is_full_name && (has_article || !name.sees(DOUBTFUL_MONTHS)))
    };
    calendar::latest_yearly(today, |year| calendar::months(year, first, count)).filter(|_| is_time)
}

fn ends_phrase(cursor: Cursor) -> bool {
    cursor.is_done() || cursor.sees("?|.|,|!|when|and|about|with|we|i")
}

fn weekday(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    let is_habit = cursor.follows("le|los|les");
    cursor.eat("el");
    let weekday = VOCABULARIES.iter().find_map(|words| cursor.weekday(words))?;
    let may_be_name = cursor.before().ends_with("day");
    let has_part = cursor.eat("morning|afternoon|evening|night");
    // "the Friday rule" names no day.
    let is_day = !may_be_name || is_expected || has_part || cursor.sees("'s") || ends_phrase(*cursor);
    calendar::latest_weekday(today, weekday).map(|day| day..=day).filter(|_| is_day && !is_habit)
}

/// "the week of 8 May", "the first week of July", "over the weekend"
fn week_of(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    cursor.eat("the|la");
    if is_expected && cursor.eat("weekend") {
        return Unit::Weekend.period(calendar::latest_weekday(today, chrono::Weekday::Sat)?, 0);
    }
    let place = cursor.pick(&[("first", 0), ("second", 1), ("third", 2), ("last", -1)]);
    cursor.need("week of|semana del|semaine du")?;
    let days = cursor.attempt(|cursor| date(cursor, today, true)).or_else(|| yearly(cursor, today, true))?;
    let start = match place {
        None => return Unit::Week.period(*days.start(), 0),
        Some(..0) => Unit::Day.shift(*days.end(), -6)?,
        Some(weeks) => Unit::Week.shift(*days.start(), weeks)?,
    };
    Some(start..=Unit::Day.shift(start, 6)?)
}

fn year(cursor: &mut Cursor, today: NaiveDate, is_expected: bool) -> Option<Days> {
    let is_loose = cursor.follows("for|on|of|to|over|around|within");
    let is_expected = cursor.eat("tahun|the year|el ano|l'annee")
        || (is_expected && !is_loose)
        || cursor.follows("end of|start of|beginning of");
    let year = written::year(cursor).filter(|year| (1990..=today.year() + 1).contains(year))?;
    let is_amount = cursor.sees(
        "ms|s|seconds|milliseconds|bytes|kb|mb|rows|lines|files|items|requests|tokens|\
        users|chars|characters|records|steps|iterations|edition|to",
    );
    calendar::months(year, 1, 12).filter(|_| is_expected && (!is_amount || is_span(*cursor)))
}

/// "to 2025", but not "to 4000".
fn is_span(mut cursor: Cursor) -> bool {
    cursor.eat("to") && written::trailing_year(&mut cursor).is_some()
}
