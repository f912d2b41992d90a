//! The team's notes as a reader meets them: each once, marked, and with its author.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::PathBuf;

use super::{Hit, IndexEntry, Visit};
use crate::base::error::Result;
use crate::base::text::counted;
use crate::index::{MarkdownFile, Source};
use crate::notes::{Document, FileKind, Note, Pointer, TEAM_CAUTION, TEAM_PREFIX};
use crate::store::tombstones::{Mark, Tombstones};
use crate::team::{self, TeamNote};

pub(super) struct TeamFile {
    pub note: TeamNote,
    pub file: MarkdownFile,
    /// The user's own note that it only repeats.
    pub echoes: Option<String>,
}

impl Visit<'_> {
    /// The team's notes, but for those that the user has as their own.
    pub(super) fn team_files(&self) -> Vec<MarkdownFile> {
        self.all_team_files().into_iter().filter(|it| it.echoes.is_none()).map(|it| it.file).collect()
    }

    pub(super) fn all_team_files(&self) -> Vec<TeamFile> {
        let mut warnings = Vec::new();
        let (memory_dir, in_folder) = (&self.team.memory_dir, self.team.notes(&mut warnings).into_iter());
        self.notify(warnings);
        let mut notes: Vec<_> = in_folder
            .map(|(file, note)| (note.name.clone(), memory_dir.dir.join(&file.path), file.metadata, note))
            .collect();
        if self.has_milvus() {
            let cached = self.team_cache().notes().into_iter();
            notes.extend(cached.map(|(place, file, note)| (note.versioned_name(), place, file.metadata, note)));
        }
        if let Err(error) = self.drop_withdrawn(&mut notes) {
            self.notify([format!("Team notes are hidden, since it is not known which were withdrawn: {error}")]);
            notes.clear();
        }
        if notes.is_empty() {
            return Vec::new();
        }
        let shares = self.ledger().and_then(|ledger| ledger.shares());
        let shares = shares.map_err(|error| self.notify([error.message])).unwrap_or_default();
        let (own, guard) = (self.own_notes_by_stem(), self.guard());
        let text_of = |label: &str| {
            let (memory_dir, path) = self.memory_dirs.locate(label).ok()?;
            Some(memory_dir.read(&path).ok()??.text)
        };
        let echoed = |note: &TeamNote| {
            let origin = shares.iter().find(|share| share.note == *note).and_then(|share| share.origin.as_ref());
            // It may have been shared from the user's other machine.
            let namesake = || own.get(note.name.rsplit_once('-')?.0);
            let is_same =
                |label: &&String| text_of(label).is_some_and(|own| team::is_copy_of(&note.text, &own, &guard));
            origin.filter(|label| text_of(label).is_some()).or_else(|| namesake().filter(is_same)).cloned()
        };
        let files = notes.into_iter().map(|(name, location, metadata, note)| TeamFile {
            echoes: echoed(&note),
            file: MarkdownFile {
                label: memory_dir.label(&name),
                location,
                source: Source::Team,
                metadata,
                summary: String::new(),
            },
            note,
        });
        files.collect()
    }

    fn drop_withdrawn(&self, notes: &mut Vec<(String, PathBuf, Metadata, TeamNote)>) -> Result<()> {
        if notes.is_empty() {
            return Ok(());
        }
        if self.has_milvus() {
            let mut passed = self.ledger()?.retired()?;
            notes.retain(|(.., note)| passed.insert(note.version()));
        }
        // Git can bring back the file of a purged note.
        let purged = Tombstones::open(&self.memory.places)?.all()?;
        notes.retain(|(.., note)| !purged.contains(&Mark::shared(&note.version())));
        Ok(())
    }

    /// Tells of the notes that have several versions, where one of them `is_shown`.
    pub(super) fn note_rival_edits(&self, is_shown: impl Fn(&str) -> bool) {
        let mut files = if self.has_milvus() { self.all_team_files() } else { Vec::new() };
        files.sort_by(|a, b| a.note.name.cmp(&b.note.name));
        for versions in files.chunk_by(|a, b| a.note.name == b.note.name).filter(|versions| versions.len() > 1) {
            let labels: Vec<&str> = versions.iter().map(|it| it.file.label.as_str()).collect();
            self.notify(labels.iter().any(|label| is_shown(label)).then(|| {
                format!("One team note was edited separately, and each version is kept: {}. `dreamkeep share --remove` withdraws one.", labels.join(", "))
            }));
        }
    }

    /// The team's notes with their text, by their labels.
    pub(super) fn team_documents(&self) -> Vec<(String, Document)> {
        let read = |file: MarkdownFile| Some((file.label, Document::read(&file.location).ok()??));
        let is_note = |file: &MarkdownFile| FileKind::of(file.label.trim_start_matches(TEAM_PREFIX)) == FileKind::Note;
        self.team_files().into_iter().filter(is_note).filter_map(read).collect()
    }

    /// An index line for each team note, newest first. They are made here, since a file of them would conflict.
    pub(super) fn team_index(&self) -> Vec<(String, IndexEntry)> {
        let line = |(path, document): (String, Document)| {
            let shown = document.redacted();
            let note = Note::parse(&path, &shown);
            let (summary, author) = (note.summary(&shown), team::author_of(&shown.text));
            let by = author.as_ref().map(|author| format!(" (by {author})")).unwrap_or_default();
            let line = Pointer::line(&note.title, &path, &summary) + &by;
            (note.date, line, IndexEntry { title: note.title, path, hook: summary, author })
        };
        let mut lines: Vec<_> = self.team_documents().into_iter().map(line).collect();
        lines.sort_by_key(|(date, ..)| std::cmp::Reverse(*date));
        lines.into_iter().map(|(_, line, entry)| (line, entry)).collect()
    }

    /// The same as a section of at most about `room` bytes, for the start of a conversation.
    pub(super) fn team_section(&self, mut room: usize) -> String {
        let mut lines: Vec<String> = self.team_index().into_iter().map(|(line, _)| line + "\n").collect();
        let all = lines.len();
        lines.retain(|line| room.checked_sub(line.len()).map(|left| room = left).is_some());
        let rest = match all - lines.len() {
            0 => String::new(),
            count => format!("({} left out: memory_read_index lists them)", counted(count, "team note")),
        };
        if lines.is_empty() { rest } else { format!("## Team notes ({TEAM_CAUTION})\n{}{rest}", lines.concat()) }
    }

    fn own_notes_by_stem(&self) -> HashMap<String, String> {
        let labels = self.memory_dirs.iter().flat_map(|memory_dir| {
            let notes = memory_dir.list(&mut Vec::new()).into_iter().filter(|file| file.kind == FileKind::Note);
            notes.map(|file| memory_dir.label(&file.path))
        });
        labels.map(|label| (team::stem_of(&label), label)).collect()
    }
}

/// Names the author of `hit`, which is in one of `files`, where its note does.
pub(super) fn credit(hit: &mut Hit, files: &[MarkdownFile]) {
    if matches!(hit.source, Source::Team | Source::Note)
        && let Some(file) = files.iter().find(|file| file.label == hit.path)
        && let Ok(Some(document)) = Document::read(&file.location)
    {
        hit.author = team::author_of(&document.text);
    }
}
