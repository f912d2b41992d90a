//! Finds a project's notes by their labels, to record what they cite and to check it.

use std::cell::LazyCell;

use chrono::TimeDelta;

use super::record::{Sighting, Writer};
use super::{Checker, Drift, Timeout};
use crate::base::error::Result;
use crate::base::places::Places;
use crate::index::Store;
use crate::notes::{Document, FileKind, MemoryDir, MemoryDirs, Note};
use crate::project::{Project, Worktree};
use crate::sessions::Archive;

/// A conversation that was silent for longer before a note was saved did not save it.
const SAME_SITTING: TimeDelta = TimeDelta::minutes(30);

/// The notes that can drift: the project's own and the team's.
#[derive(Clone, Copy)]
pub(crate) struct ProjectNotes<'a> {
    pub places: &'a Places,
    pub project: &'a Project,
    pub memory_dirs: &'a MemoryDirs,
    pub team: &'a MemoryDir,
}

impl<'a> ProjectNotes<'a> {
    pub(crate) fn checker(self, timeout: Timeout) -> Result<Checker> {
        Checker::open(self.places, self.project, &Store::folder(self.places, &self.project.id), timeout)
    }

    /// A checker that has a record of every note in the main folder.
    pub(crate) fn thorough_checker(self) -> Result<Checker> {
        let labels = Vec::from_iter(self.memory_dirs.main.list(&mut Vec::new()).into_iter().map(|file| file.path));
        self.record_seen(&labels, Timeout::Background)?;
        self.checker(Timeout::Background)
    }

    /// Any other file has no drift.
    pub(crate) fn check(self, checker: &Checker, label: &str) -> Result<Drift> {
        self.read(label).map_or(Ok(Drift::default()), |note| checker.check(note.memory_dir, &note.path, &note.document))
    }

    /// Records the note that the caller has just saved.
    pub(crate) fn record_written(self, label: &str) -> Result<()> {
        let Some(note) = self.read(label) else { return Ok(()) };
        self.checker(Timeout::Brief)?.record(&[Sighting { writer: Writer::Caller, ..note }])
    }

    /// Records those of the files `labels` that are notes, and are new or changed.
    pub(crate) fn record_seen(self, labels: &[String], timeout: Timeout) -> Result<()> {
        let mut notes: Vec<Sighting> = labels.iter().filter_map(|label| self.read(label)).collect();
        let archive = LazyCell::new(|| Archive::open(self.places));
        for seen in &mut notes {
            let note = Note::parse(&seen.path, &seen.document);
            if let Some(native_id) = &note.origin_session
                && let Ok(archive) = &*archive
                && let Ok(Some(session)) = archive.session_by_native_id(native_id)
                && note.date - session.updated < SAME_SITTING
                && let Some(theirs) = Worktree::around(session.directory.as_ref())
                && let Some(ours) = Worktree::around(&self.project.checkout)
                && ours.all().iter().any(|ours| ours.folder == theirs.folder)
            {
                seen.writer = Writer::AgentIn(theirs.folder);
            }
        }
        if notes.is_empty() { Ok(()) } else { self.checker(timeout)?.record(&notes) }
    }

    /// Finishes the records that were cut short.
    pub(crate) fn finish_records(self) -> Result<()> {
        let checker = self.checker(Timeout::Background)?;
        let mut labels = Vec::new();
        for memory_dir in self.memory_dirs.iter() {
            labels.extend(checker.unfinished(memory_dir)?.iter().map(|path| memory_dir.label(path)));
        }
        self.record_seen(&labels, Timeout::Background)
    }

    fn read(self, label: &str) -> Option<Sighting<'a>> {
        let (memory_dir, path) = match label.strip_prefix(&self.team.prefix) {
            Some(name) => (self.team, name.to_owned()),
            None => self.memory_dirs.locate(label).ok()?,
        };
        if memory_dir.is_global() || FileKind::of(&path) != FileKind::Note {
            return None;
        }
        let document = Document::read(&memory_dir.dir.join(&path)).ok()??;
        Some(Sighting { memory_dir, path, document, writer: Writer::Unknown })
    }
}
