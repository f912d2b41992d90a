//! The team's notes as a reader meets them: each once, marked, and with its author.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::PathBuf;

use super::{Team, TeamNote, author_of, is_copy_of, stem_of};
use crate::base::error::Result;
use crate::base::text::counted;
use crate::index::{MarkdownFile, Source};
use crate::notes::{Document, FileKind, IndexEntry, ListedFile, Note, Pointer, TEAM_CAUTION, TEAM_PREFIX};
use crate::search::Hit;
use crate::store::tombstones::{Mark, Tombstones};

pub(crate) struct TeamFile {
    pub note: TeamNote,
    pub file: MarkdownFile,
    /// The label of the user's own note that it only repeats.
    pub copy_of: Option<String>,
}

impl Team<'_> {
    /// The team's notes, but for those that the user has as their own.
    pub(crate) fn files(self) -> Vec<MarkdownFile> {
        self.all_files().into_iter().filter(|it| it.copy_of.is_none()).map(|it| it.file).collect()
    }

    pub(crate) fn all_files(self) -> Vec<TeamFile> {
        let notices = &self.context.notices;
        let in_folder = self.in_folder().into_iter();
        let mut files: Vec<_> = in_folder
            .map(|(file, note)| {
                self.file(&note.name.clone(), self.folder.memory_dir.dir.join(file.path), file.metadata, note)
            })
            .collect();
        if self.has_milvus() {
            let cached = self.cache().notes().into_iter();
            files.extend(
                cached.map(|(location, file, note)| self.file(&note.versioned_name(), location, file.metadata, note)),
            );
        }
        if !files.is_empty()
            && let Err(error) = self.drop_withdrawn(&mut files)
        {
            notices.add([format!("Team notes are hidden, since it is not known which were withdrawn: {error}")]);
            files.clear();
        }
        if !files.is_empty() {
            self.mark_own_copies(&mut files);
        }
        files
    }

    /// Tells of the notes that have several versions, where one of them `is_shown`.
    pub(crate) fn report_conflicting_edits(self, is_shown: impl Fn(&str) -> bool) {
        let mut files = if self.has_milvus() { self.all_files() } else { Vec::new() };
        files.sort_by(|a, b| a.note.name.cmp(&b.note.name));
        for versions in files.chunk_by(|a, b| a.note.name == b.note.name).filter(|versions| versions.len() > 1) {
            let labels: Vec<&str> = versions.iter().map(|it| it.file.label.as_str()).collect();
            self.context.notices.add(labels.iter().any(|label| is_shown(label)).then(|| {
                format!("One team note was edited separately, and each version is kept: {}. `dreamkeep share --remove` withdraws one.", labels.join(", "))
            }));
        }
    }

    /// The team's notes with their text, by their labels.
    pub(crate) fn documents(self) -> Vec<(String, Document)> {
        let read = |file: MarkdownFile| {
            let document = Document::read(&file.location).map_err(|error| self.context.notices.add([error.message]));
            Some((file.label, document.ok()??))
        };
        let is_note = |file: &MarkdownFile| FileKind::of(file.label.trim_start_matches(TEAM_PREFIX)) == FileKind::Note;
        self.files().into_iter().filter(is_note).filter_map(read).collect()
    }

    /// An index line for each team note, newest first. They are made here, since a file of them would conflict.
    pub(crate) fn index(self) -> Vec<(String, IndexEntry)> {
        let line = |(path, document): (String, Document)| {
            let shown = document.redacted();
            let note = Note::parse(&path, &shown);
            let summary = note.summary(&shown);
            let author = author_of(&shown.text);
            let by = author.as_ref().map(|author| format!(" (by {author})")).unwrap_or_default();
            let line = Pointer::line(&note.title, &path, &summary) + &by;
            (note.date, line, IndexEntry { title: note.title, path, hook: summary, author })
        };
        let mut lines: Vec<_> = self.documents().into_iter().map(line).collect();
        lines.sort_by_key(|(date, ..)| std::cmp::Reverse(*date));
        lines.into_iter().map(|(_, line, entry)| (line, entry)).collect()
    }

    /// The same as a section of at most about `room` bytes, for the start of a conversation.
    pub(crate) fn index_section(self, mut room: usize) -> String {
        let mut lines: Vec<String> = self.index().into_iter().map(|(line, _)| line + "\n").collect();
        let all = lines.len();
        lines.retain(|line| room.checked_sub(line.len()).map(|left| room = left).is_some());
        let rest = match all - lines.len() {
            0 => String::new(),
            count => format!("({} left out: memory_read_index lists them)", counted(count, "team note")),
        };
        if lines.is_empty() { rest } else { format!("## Team notes ({TEAM_CAUTION})\n{}{rest}", lines.concat()) }
    }

    pub(super) fn in_folder(self) -> Vec<(ListedFile, TeamNote)> {
        let mut warnings = Vec::new();
        let notes = self.folder.notes(&mut warnings);
        self.context.notices.add(warnings);
        notes
    }

    fn file(self, name: &str, location: PathBuf, metadata: Metadata, note: TeamNote) -> TeamFile {
        let label = self.folder.memory_dir.label(name);
        let file = MarkdownFile { label, location, source: Source::Team, metadata, summary: String::new() };
        TeamFile { note, file, copy_of: None }
    }

    fn drop_withdrawn(self, files: &mut Vec<TeamFile>) -> Result<()> {
        if self.has_milvus() {
            // This also drops the cache's copy of a version that is in the folder.
            let mut seen = self.ledger()?.retired()?;
            files.retain(|file| seen.insert(file.note.version()));
        }
        // Git can bring back the file of a purged note.
        let purged = Tombstones::open(self.context.places)?.all()?;
        files.retain(|file| !purged.contains(&Mark::shared(&file.note.version())));
        Ok(())
    }

    fn mark_own_copies(self, files: &mut [TeamFile]) {
        let shares = self.ledger().and_then(|ledger| ledger.shares());
        let shares = shares.map_err(|error| self.context.notices.add([error.message])).unwrap_or_default();
        let own_notes = self.own_notes_by_stem();
        let guard = self.guard();
        // Indexing reports an own note that cannot be read. Here it only means that the team's copy is shown.
        let text_of = |label: &str| {
            let (memory_dir, path) = self.context.memory_dirs.locate(label).ok()?;
            Some(memory_dir.read(&path).ok()??.text)
        };
        for TeamFile { note, copy_of, .. } in files {
            let origin = shares.iter().find(|share| share.note == *note).and_then(|share| share.origin.as_ref());
            // It may have been shared from the user's other machine.
            let same_name = || own_notes.get(note.name.rsplit_once('-')?.0);
            let is_same = |label: &&String| text_of(label).is_some_and(|own| is_copy_of(&note.text, &own, &guard));
            *copy_of = origin.filter(|label| text_of(label).is_some()).or_else(|| same_name().filter(is_same)).cloned();
        }
    }

    fn own_notes_by_stem(self) -> HashMap<String, String> {
        let labels = self.context.memory_dirs.iter().flat_map(|memory_dir| {
            let notes = self.context.list(memory_dir).into_iter().filter(|file| file.kind == FileKind::Note);
            notes.map(|file| memory_dir.label(&file.path))
        });
        labels.map(|label| (stem_of(&label), label)).collect()
    }
}

/// Names the author of `hit`, which is in one of `files`, where its note does.
pub(crate) fn add_author(hit: &mut Hit, files: &[MarkdownFile]) {
    if matches!(hit.source, Source::Team | Source::Note)
        && let Some(file) = files.iter().find(|file| file.label == hit.path)
        && let Ok(Some(document)) = Document::read(&file.location)
    {
        hit.author = author_of(&document.text);
    }
}
