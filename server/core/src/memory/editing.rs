//! Changing notes, and the history of those changes.

use super::refresh::BRIEFLY;
use super::{Compact, Compaction, Memory, NewNote, OperationDiff, Operations, Saved, Visit};
use crate::base::error::Result;
use crate::base::progress::{Progress, Unwatched};
use crate::compact;

impl Memory {
    pub fn write(&self, request: &NewNote) -> Result<Saved> {
        request.check()?;
        let visit = Visit::writing(self)?;
        visit.editor().save(request, &|id| visit.find(id, &Unwatched), &visit.project_notes())
    }

    /// Retires the note that `id` names or is part of. `force` is a person's word that a pinned one may go.
    pub fn forget(&self, id: &str, force: bool) -> Result<Saved> {
        let visit = Visit::writing(self)?;
        let open_archive = || Ok(visit.import(BRIEFLY, &Unwatched)?.0);
        visit.editor().forget(id, force, &|id| visit.find(id, &Unwatched), &visit.registry, open_archive)
    }

    /// Pins or unpins the note at `label`. This is a person's decision, and no tool offers it.
    pub fn pin(&self, label: &str, is_pinned: bool) -> Result<Saved> {
        Visit::writing(self)?.editor().pin(label, is_pinned)
    }

    /// The latest `limit` operations, or all of them.
    pub fn log(&self, limit: Option<usize>) -> Result<Operations> {
        self.despite_faults(|memory| Visit::reading(memory)?.editor().log(limit.unwrap_or(usize::MAX)))
    }

    pub fn show_operation(&self, id: &str) -> Result<OperationDiff> {
        Visit::reading(self)?.editor().show(id)
    }

    /// Reverses operation `id`, or only its change to `note`. Without an id, each call goes one
    /// operation further back, passing over entries that were added to the daily log.
    pub fn undo(&self, id: Option<&str>, note: Option<&str>) -> Result<Operations> {
        let visit = Visit::writing(self)?;
        visit.editor().undo(id, note, |id| visit.machine().undo_import(id))
    }

    /// Undoes the dream `id`, or else the latest that changed something.
    pub fn undo_dream(&self, id: Option<&str>) -> Result<Operations> {
        Visit::writing(self)?.editor().undo_dream(id)
    }

    /// Writes digests of old logs, and applies the retention settings.
    pub fn compact(&self, request: &Compact, progress: &dyn Progress) -> Result<Compaction> {
        let visit = Visit::reading(self)?;
        let Visit { context, history, .. } = &visit;
        let settle_memory_dir = || Ok(Visit::writing(self)?.context.memory_dirs.main);
        let (operation, digests) = compact::write_digests(context, history, request, settle_memory_dir, progress)?;
        let (archive, _) = visit.import(None, progress)?;
        let pruned = compact::apply_retention(context, history, visit.placement(&archive), request.dry_run)?;
        if pruned.sessions > 0 && !request.dry_run {
            // Hooks take the index as it is, so it must not wait for the next search.
            visit.refresh(&archive, BRIEFLY, progress, |_, _| Ok(()))?;
        }
        Ok(Compaction { operation, digests, pruned, dry_run: request.dry_run, notices: context.notices.take() })
    }
}
