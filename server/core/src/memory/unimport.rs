//! Takes an import out again: when that is asked for, and when the import was interrupted.

use std::time::Duration;

use super::{Operations, Visit};
use crate::base::disk::Lock;
use crate::base::error::{Error, ErrorKind, Result};
use crate::history::{History, Intent, Operation, OperationKind};
use crate::notes::MemoryDir;
use crate::sessions::Archive;
use crate::transfer::receipt::{Part, Receipt};

const TIMEOUT: Duration = Duration::from_secs(60);

/// An import's operation on one folder.
struct Done {
    history: History,
    memory_dir: MemoryDir,
    operation: Operation,
}

impl Visit<'_> {
    /// Undoes the import that the operation `id` is a part of. `None` where it is no import's.
    pub(super) fn undo_import(&self, id: &str) -> Result<Option<Operations>> {
        let receipt = Receipt::of(&self.memory.places, id);
        if receipt.parts()?.is_empty() {
            return Ok(None);
        }
        let _alone = self.lock_imports()?;
        let done = self.undoable_parts(&receipt)?;
        receipt.begin()?;
        Ok(Some(Operations { operations: self.take_out(&receipt, done)?, notices: self.take_notices() }))
    }

    /// The right to import, once all that was interrupted is taken out.
    pub(super) fn lock_imports(&self) -> Result<Lock> {
        let busy = || Error::new(ErrorKind::Busy, "another import is running").hint("try again when it has ended");
        let lock = Receipt::lock(&self.memory.places, TIMEOUT)?.ok_or_else(busy)?;
        self.take_out_unfinished().map(|()| lock)
    }

    /// An import that is running is not waited for.
    pub(super) fn reverse_interrupted_imports(&self) {
        let places = &self.memory.places;
        if !Receipt::unfinished(places).is_empty()
            && let Ok(Some(_alone)) = Receipt::lock(places, Duration::ZERO)
            && let Err(error) = self.take_out_unfinished()
        {
            self.notify([format!("An import was interrupted, and is not reversed yet: {}", error.message)]);
        }
    }

    fn take_out_unfinished(&self) -> Result<()> {
        for receipt in Receipt::unfinished(&self.memory.places) {
            let outcome = match self.undoable_parts(&receipt).and_then(|done| self.take_out(&receipt, done)) {
                Ok(_) => "is reversed".to_owned(),
                // A later edit is in the way, or the history no longer has the copies.
                Err(error) if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound) => {
                    receipt.finish()?;
                    format!("stays in part; run it again for the rest ({})", error.message)
                }
                Err(error) => return Err(error),
            };
            self.notify([format!("An import was interrupted, and {outcome}.")]);
        }
        Ok(())
    }

    /// A later edit can refuse the undo, so every folder is tried before any is changed.
    fn undoable_parts(&self, receipt: &Receipt) -> Result<Vec<Done>> {
        let (places, mut done) = (&*self.memory.places, Vec::new());
        for part in receipt.parts()?.iter().rev() {
            let Part::Notes { project, folder, operation: id } = part else { continue };
            let own = self.memory_dirs.iter().find(|memory_dir| memory_dir.key == *folder).cloned();
            let memory_dir = own.unwrap_or_else(|| MemoryDir::new(places, &places.data.join(folder), ""));
            let history = History::open(places, self.memory.clock, project)?;
            history.recover(&memory_dir, TIMEOUT)?;
            let Some(operation) = history.operation(&memory_dir, id)?.filter(|it| !it.undone) else { continue };
            if !history.changes(id)?.is_empty() {
                history.check_undo(&memory_dir, id)?;
            }
            done.push(Done { history, memory_dir, operation });
        }
        Ok(done)
    }

    fn take_out(&self, receipt: &Receipt, done: Vec<Done>) -> Result<Vec<Operation>> {
        let mut operations = Vec::new();
        for Done { history, memory_dir, operation: Operation { id, paths, .. } } in &done {
            if paths.is_empty() {
                operations.extend(
                    history.list(memory_dir, &Intent { undoes: Some(id), ..Intent::new(OperationKind::Undo) })?,
                );
            } else {
                operations.push(history.undo(memory_dir, id, None)?);
            }
        }
        let archive = Archive::open(&self.memory.places)?;
        for part in receipt.parts()? {
            if let Part::Turns(addition) = part {
                archive.take_out(&addition)?;
            }
        }
        receipt.discard()?;
        receipt.finish().map(|()| operations)
    }
}
