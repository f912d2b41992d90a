//! The history of changes, and undoing them.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::dream::operations_of;
use crate::history::{Operation, OperationKind};
use crate::notes::MemoryDir;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Operations {
    /// Newest first.
    pub operations: Vec<Operation>,
    pub notices: Vec<String>,
}

impl Memory {
    /// The latest `limit` operations, or all of them.
    pub fn log(&self, limit: Option<usize>) -> Result<Operations> {
        self.despite_faults(|memory| memory.try_log(limit))
    }

    fn try_log(&self, limit: Option<usize>) -> Result<Operations> {
        let visit = Visit::reading(self)?;
        let operations =
            visit.history.log(&visit.memory_dirs.iter().collect::<Vec<_>>(), limit.unwrap_or(usize::MAX))?;
        for memory_dir in visit.memory_dirs.iter() {
            visit.notify(visit.history.notices(memory_dir, false)?);
        }
        Ok(Operations { operations, notices: visit.take_notices() })
    }

    /// Reverses operation `id`, or only its change to `note`. Without an id, each call goes one
    /// operation further back, passing over entries that were added to the daily log.
    pub fn undo(&self, id: Option<&str>, note: Option<&str>) -> Result<Operations> {
        let visit = Visit::writing(self)?;
        let note = note.map(|label| visit.memory_dirs.locate(label)).transpose()?;
        let id = match id {
            Some(id) => id.trim().to_owned(),
            None => visit.latest_undoable(note.as_ref(), |kind| note.is_some() || kind != OperationKind::Capture)?,
        };
        if note.is_none()
            && let Some(undone) = visit.undo_import(&id)?
        {
            return Ok(undone);
        }
        visit.undo(&id, note.as_ref())
    }
}

impl Visit<'_> {
    /// A dream's changes to global notes are undone with the rest of it.
    pub(super) fn undo(&self, id: &str, note: Option<&(&MemoryDir, String)>) -> Result<Operations> {
        let mut parts = Vec::new();
        for id in operations_of(id) {
            for memory_dir in self.memory_dirs.iter() {
                parts.extend(self.history.operation(memory_dir, &id)?.map(|operation| (memory_dir, operation)));
            }
        }
        let is_wanted = |(memory_dir, operation): &(&MemoryDir, Operation)| {
            note.map_or(!operation.undone, |(own, _)| own.key == memory_dir.key)
        };
        if parts.iter().any(is_wanted) {
            parts.retain(is_wanted);
        }
        if parts.iter().any(|(_, operation)| operation.kind == OperationKind::Purge) {
            return Err(Error::refused(format!("operation {id} is a purge, which cannot be undone"))
                .hint("to undo an earlier operation, give its id from `dreamkeep log`"));
        }
        let path = note.map(|(_, path)| path.as_str());
        let undone = parts.iter().map(|(memory_dir, operation)| self.history.undo(memory_dir, &operation.id, path));
        let operations = undone.collect::<Result<Vec<_>>>()?;
        if operations.is_empty() {
            return Err(Error::not_found(format!("there is no operation `{id}` in this project's memory"))
                .hint("`dreamkeep log` lists the operations; a dream that changed nothing has none"));
        }
        Ok(Operations { operations, notices: self.take_notices() })
    }

    pub(super) fn latest_undoable(
        &self,
        note: Option<&(&MemoryDir, String)>,
        is_wanted: impl Fn(OperationKind) -> bool,
    ) -> Result<String> {
        for operation in self.history.log(&self.memory_dirs.iter().collect::<Vec<_>>(), usize::MAX)? {
            let has_note = match note {
                Some((memory_dir, path)) => {
                    operation.paths.contains(&memory_dir.label(path))
                        && !self.history.undone_paths(&operation.id)?.contains(path)
                }
                None => true,
            };
            if has_note && !operation.undone && operation.kind != OperationKind::Undo && is_wanted(operation.kind) {
                return Ok(operation.id);
            }
        }
        Err(Error::not_found("there is nothing to undo").hint("`dreamkeep log` lists the operations"))
    }
}
