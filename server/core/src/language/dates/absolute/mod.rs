//! Adds to a relative date in prose the date that it means: `yesterday (2026-05-19)`. No word is taken away.

mod plain;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use chrono::{Datelike, NaiveDate, Weekday};
use regex::Regex;

use super::calendar::Days;
use super::cursor::{Cursor, Folded, mentions};
use super::prose;
use super::relative::Relative;
use super::written::Written;
use crate::base::limits;
use crate::language::vocabulary::{Unit, VOCABULARIES, Vocabulary};

/// A longer paragraph is pasted data, and the bound keeps it cheap.
const LONGEST_BLOCK: usize = 8 * 1024;
/// How far before its anchor a phrase can begin.
const LONGEST_LEAD: usize = 32;

/// `markdown` with a date in brackets after each phrase that names one, and every other byte as it was.
///
/// `day_of_line` gets the line that holds a phrase, and gives the day on which that line was written.
/// A phrase that may be anything but one fixed date gets none.
pub fn make_absolute<'a>(markdown: &'a str, day_of_line: &dyn Fn(&str) -> NaiveDate) -> Cow<'a, str> {
    with_dates(markdown, phrases(markdown), day_of_line)
}

/// As [`make_absolute`], for where nobody judges the result: only a plain report of one event gets its date.
pub(crate) fn date_events<'a>(markdown: &'a str, day_of_line: &dyn Fn(&str) -> NaiveDate) -> Cow<'a, str> {
    with_dates(markdown, phrases(markdown).into_iter().filter(|phrase| phrase.is_plain).collect(), day_of_line)
}

fn with_dates<'a>(markdown: &'a str, phrases: Vec<Phrase>, day_of_line: &dyn Fn(&str) -> NaiveDate) -> Cow<'a, str> {
    let mut text = String::new();
    let mut copied = 0;
    for phrase in phrases {
        if let Some(date) = phrase.date(day_of_line(line_around(markdown, phrase.end))) {
            text.extend([&markdown[copied..phrase.end], " (", &date, ")"]);
            copied = phrase.end;
        }
    }
    if copied == 0 { markdown.into() } else { (text + &markdown[copied..]).into() }
}

/// The lines to which [`make_absolute`] may add a date.
pub(crate) fn datable_lines(markdown: &str) -> Vec<&str> {
    phrases(markdown).iter().map(|phrase| line_around(markdown, phrase.end)).collect()
}

/// `text` without dates in the form that [`make_absolute`] adds.
pub(crate) fn without_added_dates(text: &str) -> Cow<'_, str> {
    static ADDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" \(~?[0-9]{4}[-.0-9]*\)").expect("a valid pattern"));
    ADDED.replace_all(text, "")
}

/// The dates that the prose of `markdown` names, but for those that were added to it.
pub(crate) fn days_named(markdown: &str, today: NaiveDate) -> Vec<Days> {
    let markdown = without_added_dates(crate::base::text::head(markdown, limits::PARSED_BYTES));
    let blocks = prose::blocks(&markdown).into_iter().filter(|block| block.range.len() <= LONGEST_BLOCK);
    let dates = blocks.flat_map(|block| dates_in(&Folded::new(&block.masked(&markdown))));
    dates.filter_map(|date| date.days(today)).collect()
}

fn dates_in(text: &Folded) -> Vec<Written> {
    let words = text.words().filter(|word| !word.before().ends_with('-'));
    words.filter_map(|mut word| Written::read(&mut word)).collect()
}

struct Phrase {
    meaning: Relative,
    is_plain: bool,
    end: usize,
    /// The dates that stand in its paragraph or above it, from which it may be counted.
    dates_nearby: Vec<Written>,
}

impl Phrase {
    fn date(&self, written: NaiveDate) -> Option<String> {
        let (first, last) = self.meaning.days(written)?.into_inner();
        let is_elsewhen = |date: &Written| date.days(written).is_none_or(|days| !days.contains(&written));
        if self.dates_nearby.iter().any(is_elsewhen) {
            return None;
        }
        // People disagree on which week a Sunday is in, and on "last Monday" within the same week.
        let is_week_clear = written.weekday() != Weekday::Sun && first.iso_week() != written.iso_week();
        match self.meaning {
            Relative::Day(_) => Some(first.to_string()),
            // Long and round counts are mostly limits, as in "files changed 30 days ago".
            Relative::Counted(Unit::Day, count @ -29..0) if count % 7 != 0 => Some(first.to_string()),
            Relative::Counted(Unit::Week, count @ -8..0) => Some(format!("~{}", Unit::Week.shift(written, count)?)),
            Relative::Adjacent(_, 0) | Relative::Weekday(_, 0) => None,
            Relative::Weekday(..) | Relative::WeekdayOfWeek(..) => is_week_clear.then(|| first.to_string()),
            Relative::Adjacent(Unit::Week, _) => is_week_clear.then(|| format!("{first}..{last}")),
            Relative::Adjacent(Unit::Month, _) => Some(first.format("%Y-%m").to_string()),
            Relative::Adjacent(Unit::Year, _) => Some(first.year().to_string()),
            _ => None,
        }
    }
}

fn phrases(markdown: &str) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    if markdown.len() > limits::PARSED_BYTES || !has_anchor(markdown) {
        return phrases;
    }
    // A diary dates its entries by a heading, or by a line that starts with the date.
    let mut date_above = None;
    for block in prose::blocks(markdown).iter().filter(|block| block.range.len() <= LONGEST_BLOCK) {
        let source = &markdown[block.range.clone()];
        let opening = Folded::new(crate::base::text::head(source, if block.is_heading { 200 } else { 40 }));
        let mut first_words = opening.words().take(if block.is_heading { usize::MAX } else { 2 });
        let date = first_words.find_map(|mut word| Written::read(&mut word));
        if date.is_some() && date_above.is_none() {
            // What stands above the first dated entry may be of any earlier day.
            phrases.iter_mut().for_each(|phrase: &mut Phrase| phrase.is_plain = false);
        }
        date_above = date.or(date_above);
        if !has_anchor(source) {
            continue;
        }
        let text = block.masked(markdown);
        let folded = Folded::new(&text);
        let found = mentions_in(&text, &folded);
        if found.is_empty() {
            continue;
        }
        let dates: Vec<Written> = dates_in(&folded).into_iter().chain(date_above).collect();
        for (index, mention) in found.iter().enumerate() {
            let range = folded.source(mention.start.at..mention.end.at);
            let neighbours = &found[index.saturating_sub(1)..found.len().min(index + 2)];
            if !is_list(neighbours, &folded) && !is_label(&text, range.clone()) && mention.tells_of_an_event(&folded) {
                let end = block.range.start + range.end;
                let is_plain = plain::is_plain(mention, &folded);
                phrases.push(Phrase { meaning: mention.meaning, is_plain, end, dates_nearby: dates.clone() });
            }
        }
    }
    phrases
}

fn has_anchor(text: &str) -> bool {
    anchors(text).next().is_some()
}

fn anchors(text: &str) -> impl Iterator<Item = usize> {
    static ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let anchors = VOCABULARIES.iter().flat_map(|words| words.anchors.split(' '));
        AhoCorasick::builder().ascii_case_insensitive(true).build(anchors).expect("a few short words fit an automaton")
    });
    ANCHORS.find_iter(text).map(|found| found.start())
}

/// Words that can be a relative date.
struct Mention<'a> {
    meaning: Relative,
    words: &'static Vocabulary,
    start: Cursor<'a>,
    end: Cursor<'a>,
}

fn mentions_in<'a>(text: &str, folded: &'a Folded) -> Vec<Mention<'a>> {
    let mut anchors = anchors(text).peekable();
    let mut found: Vec<Mention> = Vec::new();
    for start in folded.words() {
        let at = folded.source(start.at..start.at).start;
        while anchors.next_if(|anchor| *anchor < at).is_some() {}
        let mut end = start;
        if anchors.peek().is_some_and(|anchor| anchor - at <= LONGEST_LEAD)
            && found.last().is_none_or(|last| last.end.at <= start.at)
            && let Some((meaning, words)) = Relative::read(&mut end)
        {
            found.push(Mention { meaning, words, start, end });
        }
    }
    found
}

impl Mention<'_> {
    fn sentence(&self, folded: &Folded) -> Range<usize> {
        let is_break =
            |at: &usize| folded.text[*at..].starts_with(' ') && folded.text[..*at].ends_with(['.', '!', '?']);
        let spaces = || folded.text.match_indices(' ').map(|(at, _)| at).filter(is_break);
        let from = spaces().take_while(|at| *at < self.start.at).last().unwrap_or(0);
        from..spaces().find(|at| *at >= self.end.at).unwrap_or(folded.text.len())
    }

    /// Every test here is a reason to leave the words alone.
    fn tells_of_an_event(&self, folded: &Folded) -> bool {
        let Self { words, start, end, .. } = *self;
        let Range { start: from, end: to } = self.sentence(folded);
        let sentence = &folded.text[from..to];
        let said = &folded.text[start.at..end.at];

        let stands_alone = sentence.trim_matches(|c: char| !c.is_alphanumeric()) == said;
        let previous = folded.text[from..start.at].split_whitespace().next_back().unwrap_or_default();
        let is_code = start.is_inside_token(end)
            || (previous.starts_with('-') && previous.len() > 1)
            || start.follows("=|–")
            || end.sees("=|+|<|>|(|** (|* (");
        let is_past = matches!(
            self.meaning,
            Relative::Day(..0) | Relative::Adjacent(_, ..0) | Relative::Counted(_, ..0) | Relative::Weekday(_, ..0)
        );
        let is_today = words.today.split('|').any(|today| today == said);
        let clause = folded.text[from..start.at].rsplit([',', ';', ':', '(', ')', '—']).next().unwrap_or_default();
        let clause = clause.rsplit(" - ").next().unwrap_or_default();
        let is_present = mentions(clause, words.present_words) && !start.follows(words.bounds[3]);
        // "Today" as often means nowadays, so its own clause has to be in the past.
        let has_wrong_tense = match (is_today, is_past) {
            (true, _) => is_present || !shows_past(clause, words),
            (_, true) => is_present || !(words.past_words.is_empty() || shows_past(sentence, words)),
            _ => false,
        };
        !(stands_alone
            || is_code
            || has_wrong_tense
            || mentions(sentence, words.general)
            || start.follows(words.not_after)
            || end.sees(words.not_before))
    }
}

fn shows_past(text: &str, words: &Vocabulary) -> bool {
    let has_ending = |word: &str| words.past_endings.split_terminator('|').any(|ending| word.ends_with(ending));
    let mut long_words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 4);
    mentions(text, words.past_words) || long_words.any(has_ending)
}

/// Phrases with at most a word between them are compared or listed: "today, yesterday and last week".
fn is_list(neighbours: &[Mention], folded: &Folded) -> bool {
    neighbours.windows(2).any(|pair| {
        let gap = &folded.text[pair[0].end.at..pair[1].start.at];
        !gap.contains(". ") && gap.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count() <= 1
    })
}

/// A capital in the middle of a sentence names a button or a column.
fn is_label(text: &str, phrase: Range<usize>) -> bool {
    let before = text[..phrase.start].trim_end_matches([' ', '*']);
    let said = &text[phrase];
    said.starts_with(char::is_uppercase)
        && said.contains(char::is_lowercase)
        && before.ends_with(|c: char| c.is_alphanumeric() || c == ',')
}

fn line_around(text: &str, at: usize) -> &str {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default()
}
