//! Writes the memory out as plain files, for another machine.

use std::path::Path;

use super::{Memory, Visit};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::capture::Cause;
pub use crate::transfer::export::Exported;
use crate::transfer::export::into_empty;

impl Memory {
    /// Writes every project's notes, logs and sessions, and the global notes, to the new or empty `folder`.
    /// With `this_project`, it writes nothing but that project's.
    pub fn export(&self, folder: &Path, this_project: bool, progress: &dyn Progress) -> Result<Exported> {
        self.despite_faults(|memory| into_empty(folder, || memory.try_export(folder, this_project, progress)))
    }

    fn try_export(&self, folder: &Path, this_project: bool, progress: &dyn Progress) -> Result<Exported> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(None, progress)?;
        visit.capture(&archive, Cause::Asked, progress)?;
        let neighbours = if this_project { Vec::new() } else { visit.neighbours(&archive)? };
        let folders_of =
            |memory| Visit::reading(memory).map(|visit| (visit.project.clone(), visit.context.memory_dirs));
        let projects = [self].into_iter().chain(&neighbours).map(folders_of).collect::<Result<Vec<_>>>()?;
        let mut exported = visit.machine().export(folder, &archive, &projects, !this_project, progress)?;
        visit.notify(std::mem::take(&mut exported.notices));
        Ok(Exported { notices: visit.take_notices(), ..exported })
    }
}
