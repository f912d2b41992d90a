//! Takes an import out again: when that is asked for, and when the import was interrupted.

use super::{Operations, Visit};
use crate::base::error::Result;

impl Visit<'_> {
    /// Undoes the import that the operation `id` is a part of. `None` where it is no import's.
    pub(super) fn undo_import(&self, id: &str) -> Result<Option<Operations>> {
        let mut notices = Vec::new();
        let undone = self.machine().undo_import(id, &mut notices)?;
        self.notify(notices);
        Ok(undone.map(|operations| Operations { operations, notices: self.take_notices() }))
    }

    pub(super) fn reverse_interrupted_imports(&self) {
        let mut notices = Vec::new();
        self.machine().reverse_interrupted_imports(&mut notices);
        self.notify(notices);
    }
}
