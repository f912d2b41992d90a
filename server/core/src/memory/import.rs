//! Merges another machine's export into this memory, as one operation.

use std::path::Path;

use super::{Memory, Visit};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::project::Project;
use crate::transfer::Machine;
pub use crate::transfer::import::Imported;
use crate::transfer::import::{Destination, Source};

impl Memory {
    /// Merges the export in `folder`. With `only`, it takes just the project of that id, and gives it to this one.
    pub fn import(&self, folder: &Path, only: Option<&str>, progress: &dyn Progress) -> Result<Imported> {
        let source = Source::open(folder, only)?;
        let visit = Visit::writing(self)?;
        // Transcripts go first: they also make their projects known.
        let (archive, _) = visit.import(None, progress)?;
        let neighbours = visit.neighbours(&archive)?;
        let projects = [self].into_iter().chain(&neighbours).map(|memory| memory.project().cloned());
        let memory_dirs = |project: &Project| Ok(Visit::writing(&self.switch_to(&project.id)?)?.context.memory_dirs);
        let exclusion = visit.exclusion()?;
        let destination = Destination {
            archive: &archive,
            projects: &projects.collect::<Result<Vec<_>>>()?,
            memory_dirs: &memory_dirs,
            is_excluded: &|directory| exclusion.covers(directory, None),
        };
        let mut imported = visit.machine().import(&source, &destination, progress)?;
        visit.notify(std::mem::take(&mut imported.notices));
        Ok(Imported { notices: visit.take_notices(), ..imported })
    }
}

impl Visit<'_> {
    pub(super) fn machine(&self) -> Machine<'_> {
        let Self { memory, registry, history, dreams, .. } = self;
        let crate::context::Context { project, memory_dirs, .. } = &self.context;
        Machine { places: &memory.places, clock: memory.clock, registry, history, dreams, project, memory_dirs }
    }
}
