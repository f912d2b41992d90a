//! Records what notes cite, and holds it against the code. A failure here never fails a search or a write.

use super::{Hit, Visit};
use crate::base::error::Result;
use crate::drift::{Checker, Drift, ProjectNotes, Timeout};
use crate::index::Source;
use crate::notes::MemoryDir;

impl Visit<'_> {
    pub(super) fn record_written(&self, memory_dir: &MemoryDir, path: &str) {
        self.tolerate(self.project_notes().record_written(&memory_dir.label(path)));
    }

    pub(super) fn record_seen(&self, labels: &[String]) {
        self.tolerate(self.project_notes().record_seen(labels, Timeout::Brief));
    }

    pub(super) fn finish_records(&self) {
        self.tolerate(self.project_notes().finish_records());
    }

    pub(super) fn thorough_checker(&self) -> Result<Checker> {
        self.project_notes().thorough_checker()
    }

    /// Gives a check of files by their labels.
    pub(super) fn drift_test(&self, timeout: Timeout) -> impl Fn(&str) -> Drift {
        let notes = self.project_notes();
        let checker = std::cell::LazyCell::new(move || self.tolerate(notes.checker(timeout)));
        move |label| checker.as_ref().and_then(|checker| self.tolerate(notes.check(checker, label))).unwrap_or_default()
    }

    /// Marks those of `hits` that come from this project's notes.
    pub(super) fn mark_drift(&self, hits: &mut [Hit]) {
        let drift_of = self.drift_test(Timeout::Brief);
        let root = self.project.root.to_string_lossy();
        for hit in
            hits.iter_mut().filter(|hit| matches!(hit.source, Source::Note | Source::Team) && hit.project == root)
        {
            hit.drift = drift_of(&hit.path).within(&hit.text);
        }
    }

    fn project_notes(&self) -> ProjectNotes<'_> {
        ProjectNotes {
            places: &self.memory.places,
            project: self.project,
            memory_dirs: &self.memory_dirs,
            team: &self.team.memory_dir,
        }
    }

    fn tolerate<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.notify([format!("notes are not checked against the code: {error}")])).ok()
    }
}
