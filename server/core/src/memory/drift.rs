//! Records what notes cite, and holds it against the code. A failure here never fails a search or a write.

use chrono::TimeDelta;

use super::{Hit, Visit};
use crate::base::error::Result;
use crate::drift::{Checker, Drift, Sighting, Timeout, Writer};
use crate::index::{Source, Store};
use crate::notes::{Document, FileKind, MemoryDir, Note};
use crate::project::Worktree;
use crate::sessions::Archive;

/// A conversation that was silent for longer before a note was saved did not save it.
const SAME_SITTING: TimeDelta = TimeDelta::minutes(30);

impl Visit<'_> {
    pub(super) fn checker(&self, timeout: Timeout) -> Result<Checker> {
        let places = &self.memory.places;
        Checker::open(places, self.project, &Store::folder(places, &self.project.id), timeout)
    }

    /// Records the note that the caller has just saved.
    pub(super) fn record_written(&self, memory_dir: &MemoryDir, path: &str) {
        let sighting = self.sighting(&memory_dir.label(path)).map(|it| Sighting { writer: Writer::Caller, ..it });
        self.tolerate(self.record(sighting.into_iter().collect(), Timeout::Brief));
    }

    /// Records those of the files `labels` that are notes, and are new or changed.
    pub(super) fn record_seen(&self, labels: &[String]) {
        self.tolerate(self.record(labels.iter().filter_map(|label| self.sighting(label)).collect(), Timeout::Brief));
    }

    /// Finishes the records that were cut short.
    pub(super) fn finish_records(&self) {
        let finish = || {
            let (checker, mut first_seen) = (self.checker(Timeout::Background)?, Vec::new());
            for memory_dir in self.memory_dirs.iter() {
                first_seen.extend(
                    checker.unfinished(memory_dir)?.iter().filter_map(|path| self.sighting(&memory_dir.label(path))),
                );
            }
            self.record(first_seen, Timeout::Background)
        };
        self.tolerate(finish());
    }

    /// A checker that has a record of every note in the main folder.
    pub(super) fn thorough_checker(&self) -> Result<Checker> {
        let files = self.memory_dirs.main.list(&mut Vec::new());
        self.record(files.iter().filter_map(|file| self.sighting(&file.path)).collect(), Timeout::Background)?;
        self.checker(Timeout::Background)
    }

    /// Gives a check of files by their labels. Only the project's notes can drift.
    pub(super) fn drift_test(&self, timeout: Timeout) -> impl Fn(&str) -> Drift {
        let checker = std::cell::LazyCell::new(move || self.tolerate(self.checker(timeout)));
        move |label| {
            let check = || {
                let Sighting { memory_dir, path, document, .. } = self.sighting(label)?;
                self.tolerate(checker.as_ref()?.check(memory_dir, &path, &document))
            };
            check().unwrap_or_default()
        }
    }

    /// Marks those of `hits` that come from this project's notes.
    pub(super) fn mark_drift(&self, hits: &mut [Hit]) {
        let (drift_of, root) = (self.drift_test(Timeout::Brief), self.project.root.to_string_lossy());
        for hit in
            hits.iter_mut().filter(|hit| matches!(hit.source, Source::Note | Source::Team) && hit.project == root)
        {
            hit.drift = drift_of(&hit.path).within(&hit.text);
        }
    }

    fn record(&self, mut first_seen: Vec<Sighting>, timeout: Timeout) -> Result<()> {
        if first_seen.is_empty() {
            return Ok(());
        }
        let archive = std::cell::LazyCell::new(|| Archive::open(&self.memory.places).ok());
        for sighting in first_seen.iter_mut().filter(|sighting| sighting.writer == Writer::Unknown) {
            let note = Note::parse(&sighting.path, &sighting.document);
            let checkout = || {
                let native_id = note.origin_session.as_ref()?;
                let session = archive.as_ref()?.session_by_native_id(native_id).ok()??;
                let theirs = Worktree::around(session.directory.as_ref())?.folder;
                let is_ours = Worktree::around(&self.project.checkout)?.all().iter().any(|ours| ours.folder == theirs);
                (is_ours && note.date - session.updated < SAME_SITTING).then_some(theirs)
            };
            sighting.writer = checkout().map_or(Writer::Unknown, Writer::AgentIn);
        }
        self.checker(timeout)?.record(&first_seen)
    }

    fn sighting(&self, label: &str) -> Option<Sighting<'_>> {
        let (memory_dir, path) = match label.strip_prefix(&self.team.memory_dir.prefix) {
            Some(name) => (&self.team.memory_dir, name.to_owned()),
            None => self.memory_dirs.locate(label).ok()?,
        };
        if memory_dir.is_global() || FileKind::of(&path) != FileKind::Note {
            return None;
        }
        let document = Document::read(&memory_dir.dir.join(&path)).ok()??;
        Some(Sighting { memory_dir, path, document, writer: Writer::Unknown })
    }

    fn tolerate<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.notify([format!("notes are not checked against the code: {error}")])).ok()
    }
}
