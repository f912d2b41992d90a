//! Rewrites the relative dates of a note as ISO dates.

mod clause;
mod doubt;
mod prose;
#[cfg(test)]
mod tests;
mod wording;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use chrono::NaiveDate;

use super::cursor::{Cursor, Folded};
use super::relative::Relative;
use super::vocabulary::Language;

/// Every phrase that is rewritten holds one of these, with its accents or without.
const ANCHORS: &str = "day tomorrow night morning afternoon evening week month year \
    ayer antier hoy noche ñana Ñana manana tarde día dÍa dia semana mes año aÑo ano \u{303} \u{301} \
    lunes martes rcoles jueves viernes bado domingo \
    hier jour demain matin midi soir semaine mois dernier prochain passé année annee _an \
    lundi mardi mercredi jeudi vendredi samedi dimanche \
    kemarin malam hari pagi siang sore besok lusa minggu pekan bulan tahun senin selasa rabu kamis jumat jum' sabtu";

/// The anchors that common words hold, which count only as words of their own.
const SHORT_ANCHORS: [&str; 4] = ["dia", "mes", "ano", "_an"];

/// How far before its anchor a phrase can begin.
const LONGEST_LEAD: usize = 32;

/// `markdown` with its relative dates made absolute, and every other byte as it was.
///
/// `day_of_line` gets the line that holds a phrase, and gives the day on which that line was written.
/// A phrase that may be anything but one fixed date stays.
pub fn make_absolute<'a>(markdown: &'a str, day_of_line: &dyn Fn(&str) -> NaiveDate) -> Cow<'a, str> {
    if markdown.len() > crate::base::limits::PARSED_BYTES || anchors(markdown).next().is_none() {
        return Cow::Borrowed(markdown);
    }
    let mut edits = edits(markdown, day_of_line);
    if edits.is_empty() {
        return Cow::Borrowed(markdown);
    }
    // Our own words must not tip the judgement of another phrase, as the Spanish "la" would that of "hier".
    let further = self::edits(&edited(markdown, &edits), day_of_line);
    let tipped: HashSet<usize> = further.iter().map(|edit| edit.block).collect();
    edits.retain(|edit| !tipped.contains(&edit.block));
    Cow::Owned(edited(markdown, &edits))
}

struct Edit {
    /// The number of its block of prose.
    block: usize,
    range: Range<usize>,
    words: String,
}

fn edited(markdown: &str, edits: &[Edit]) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for edit in edits {
        text.extend([&markdown[copied..edit.range.start], &edit.words]);
        copied = edit.range.end;
    }
    text + &markdown[copied..]
}

fn edits(markdown: &str, day_of_line: &dyn Fn(&str) -> NaiveDate) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let mut line: Option<(Range<usize>, NaiveDate)> = None;
    for (number, block) in prose::blocks(markdown).into_iter().enumerate() {
        if anchors(&markdown[block.range.clone()]).next().is_none() {
            continue;
        }
        let text = block.masked(markdown);
        let folded = Folded::new(&text);
        let phrases = phrases(&text, &folded);
        let mut clauses = clause::split(&text, &folded).peekable();
        for (index, phrase) in phrases.iter().enumerate() {
            while clauses.next_if(|clause| clause.range.end <= phrase.start.at).is_some() {}
            let Some(clause) = clauses.peek() else { break };
            if touches_another(&phrases, index) || doubt::is_doubtful(phrase, clause) {
                continue;
            }
            let at = block.range.start + phrase.source().start;
            let today = match &line {
                Some((range, day)) if range.contains(&at) => *day,
                _ => {
                    let range = line_around(markdown, at);
                    line.insert((range.clone(), day_of_line(&markdown[range]))).1
                }
            };
            let Some((range, words)) = wording::replacement(phrase, clause, today) else { continue };
            let range = block.range.start + range.start..block.range.start + range.end;
            let overlaps = edits.last().is_some_and(|last| range.start < last.range.end);
            if !overlaps && !markdown[range.clone()].contains(['\n', '\r']) {
                edits.push(Edit { block: number, range, words });
            }
        }
    }
    edits
}

/// A relative date in a block of prose.
struct Phrase<'a> {
    meaning: Relative,
    language: Language,
    start: Cursor<'a>,
    end: Cursor<'a>,
    text: &'a str,
    folded: &'a Folded,
}

impl Phrase<'_> {
    fn source(&self) -> Range<usize> {
        self.folded.source(self.start.at..self.end.at)
    }

    fn as_written(&self) -> &str {
        &self.text[self.source()]
    }

    fn is_possessive(&self) -> bool {
        self.language == Language::English && self.end.rest().starts_with('\'') && self.end.sees("'s")
    }

    /// Whether a capital is due here.
    fn opens_sentence(&self) -> bool {
        let before = self.text[..self.source().start].trim_end_matches([' ', '\t', '*', '(', '¿', '¡']);
        !before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ',' | '/' | '>' | '→' | '\''))
    }
}

fn anchors(text: &str) -> impl Iterator<Item = usize> {
    static FINDER: LazyLock<(AhoCorasick, Vec<bool>)> = LazyLock::new(|| {
        let words = ANCHORS.split(' ');
        let finder =
            AhoCorasick::builder().ascii_case_insensitive(true).build(words.clone().map(|word| word.replace('_', " ")));
        (finder.expect("a few short words fit an automaton"), words.map(|word| SHORT_ANCHORS.contains(&word)).collect())
    });
    let (finder, is_short) = &*FINDER;
    finder
        .find_overlapping_iter(text)
        .filter(move |hit| !is_short[hit.pattern()] || is_short_noun(text, hit.range()))
        .map(|hit| hit.start())
}

/// Whether `word` is "día", "mes" or "año", or the French "an" after its count or article.
fn is_short_noun(text: &str, word: Range<usize>) -> bool {
    let (before, after) = (&text[..word.start], &text[word.end..]);
    let plural = after.strip_prefix("es").or_else(|| after.strip_prefix('s'));
    let ends = !plural.unwrap_or(after).starts_with(char::is_alphabetic);
    ends && if text[word].starts_with(' ') { plural.is_some() || before.ends_with("un") } else { before.ends_with(' ') }
}

fn phrases<'a>(text: &'a str, folded: &'a Folded) -> Vec<Phrase<'a>> {
    let mut anchors: Vec<_> = anchors(&folded.text).collect();
    anchors.sort_unstable();
    let mut anchors = anchors.into_iter().peekable();
    let mut found: Vec<Phrase> = Vec::new();
    for start in folded.words() {
        // An anchor may stand inside the word, never before it.
        while anchors.next_if(|anchor| *anchor < start.at).is_some() {}
        let Some(anchor) = anchors.peek() else { break };
        if anchor - start.at > LONGEST_LEAD || found.last().is_some_and(|last| start.at < last.end.at) {
            continue;
        }
        let mut end = start;
        if let Some((meaning, language)) = Relative::read(&mut end) {
            found.push(Phrase { meaning, language, start, end, text, folded });
        }
    }
    found
}

/// Two phrases side by side make one date: "a year ago today".
fn touches_another(phrases: &[Phrase], index: usize) -> bool {
    let nearby = &phrases[index.saturating_sub(1)..phrases.len().min(index + 2)];
    nearby
        .windows(2)
        .any(|pair| &pair[0].folded.text[pair[0].end.at..pair[1].start.at] == " " && !pair[1].opens_sentence())
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    start..start + line.len()
}
