//! Recognises notes in other text: the call that saved one, a copy of its file, a quotation, its name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::known::Version;
use super::{KnownNote, Names};
use crate::base::error::Result;
use crate::base::text::head;
use crate::sessions::{Turn, TurnKind};

/// A line is known by its start, since logs and indexes cut long ones.
const QUOTE_CHARS: usize = 60;

/// How much of a note a text has, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trace {
    /// Its title, which is a common word.
    Hint,
    Name,
    Quote,
    /// The place of its file, or its line in the index. A tool that has either was at work on the memory itself.
    Copy,
    /// The call that saved it.
    Save,
}

pub(super) struct Traces<'a> {
    names: Names,
    /// For each of `names`, its note's place in `notes` and what finding it shows.
    meanings: Vec<(usize, Trace)>,
    notes: &'a [KnownNote],
}

impl<'a> Traces<'a> {
    /// Of those `notes` whose places are `chosen`.
    pub(super) fn of(notes: &'a [KnownNote], chosen: impl Iterator<Item = usize>, home: &Path) -> Result<Self> {
        let mut patterns = Vec::<(String, (usize, Trace))>::new();
        for place in chosen {
            let note = &notes[place];
            let mut own = Vec::new();
            let file = note.memory_dir.dir.join(&note.path);
            own.extend(file.strip_prefix(home).map(|inside| (format!("~/{}", inside.display()), Trace::Copy)));
            own.extend([(file.display().to_string(), Trace::Copy), (note.path.clone(), Trace::Name)]);
            own.extend(note.pointers.iter().map(|line| (line.clone(), Trace::Copy)));
            for version in &note.versions {
                own.push((version.note.title.trim_end_matches('…').to_owned(), Trace::Hint));
                own.extend(version.telling_title().map(|title| (title.to_owned(), Trace::Name)));
                own.extend(version.telling_lines().map(|line| (start_of(line).to_owned(), Trace::Quote)));
                // Too short to be erased wherever it stands, but worth telling of.
                if version.telling_lines().next().is_none() {
                    own.push((start_of(version.body()).to_owned(), Trace::Name));
                }
            }
            own.sort();
            own.dedup();
            patterns.extend(own.into_iter().filter(|it| !it.0.is_empty()).map(|(text, trace)| (text, (place, trace))));
        }
        let (names, meanings): (Vec<_>, _) = patterns.into_iter().unzip();
        Ok(Self { names: Names::new(names)?, meanings, notes })
    }

    /// The clearest trace of each note in `text`.
    pub(super) fn in_text(&self, text: &str) -> BTreeMap<usize, Trace> {
        let mut found = BTreeMap::new();
        for (note, trace) in self.names.found_in(text).map(|name| self.meanings[name]) {
            found.entry(note).and_modify(|best: &mut Trace| *best = trace.max(*best)).or_insert(trace);
        }
        found
    }

    /// The same for a turn. `is_opened` tells the notes whose files a call of this exchange has named.
    pub(super) fn in_turn(&self, turn: &Turn, is_opened: impl Fn(usize) -> bool) -> BTreeMap<usize, Trace> {
        let mut found = self.in_text(&turn.text);
        for (&note, trace) in &mut found {
            let is_said = || self.notes[note].versions.iter().any(|version| says(&turn.text, version));
            *trace = match (turn.kind, *trace) {
                (TurnKind::Message, trace) => trace.min(Trace::Quote),
                (TurnKind::NoteWrite, _) if self.is_saved_by(&turn.text, &self.notes[note]) => Trace::Save,
                (TurnKind::ToolCall, Trace::Copy) if is_said() => Trace::Save,
                (TurnKind::ToolOutput, _) if is_opened(note) && is_said() => Trace::Copy,
                (_, trace) => trace,
            };
        }
        found
    }

    fn is_saved_by(&self, call: &str, note: &KnownNote) -> bool {
        let squeezed = squeeze(call);
        let is_named = |version: &Version, note: &KnownNote| {
            [&version.note.title, &note.path].iter().any(|it| squeezed.contains(&squeeze(it)))
        };
        let saves = |version: &Version, note| is_named(version, note) && says(call, version);
        // "Use pnpm" also stands in the call that saved "Use pnpm workspaces".
        let saves_a_longer_one = |own: &Version| {
            let others = self.notes.iter().filter(|other| !std::ptr::eq(*other, note));
            let mut versions = others.flat_map(|other| other.versions.iter().map(move |version| (version, other)));
            versions.any(|(it, other)| it.body().len() > own.body().len() && says(it.body(), own) && saves(it, other))
        };
        note.versions.iter().any(|version| saves(version, note) && !saves_a_longer_one(version))
    }
}

/// Whether `text` has all of the version's body, however it is quoted.
pub(super) fn says(text: &str, version: &Version) -> bool {
    static DATE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d").expect("a valid pattern"));
    let text = squeeze(text);
    let has = |line: &str| {
        // Saving made a relative date absolute, and reworded what stood around it.
        let words: Vec<String> = DATE.split(line).flat_map(str::split_whitespace).map(squeeze).collect();
        let has_most = || 3 * words.iter().filter(|word| text.contains(*word)).count() >= 2 * words.len();
        text.contains(&squeeze(line)) || (DATE.is_match(line) && has_most())
    };
    version.body().contains(char::is_alphanumeric) && version.body().lines().all(has)
}

/// Only the letters and digits, which shell quoting and line numbers leave alone.
fn squeeze(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whole words, without a last full stop.
pub(super) fn start_of(line: &str) -> &str {
    let start = head(line, QUOTE_CHARS);
    let words = start.rsplit_once(' ').filter(|(words, _)| start.len() < line.len() && 2 * words.len() > start.len());
    words.map_or(start, |(words, _)| words).trim_end_matches('.')
}
