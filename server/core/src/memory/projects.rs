//! The known projects, and the sessions that belong to none.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::refresh::BRIEFLY;
use super::{Activity, Memory, OpenMemory, ProjectList, TranscriptGroup, UnplacedDirectory};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::sessions::groups::transcript_groups;

impl Memory {
    pub fn projects(&self, progress: &dyn Progress) -> Result<ProjectList> {
        self.read_with_fallback(|memory| {
            let opened = OpenMemory::reading(memory)?;
            let (archive, pending) = opened.import(BRIEFLY, progress)?;
            let (projects, unplaced) = opened.placement(&archive).summarise(opened.context.project)?;
            Ok(ProjectList { projects, unplaced, pending, notices: opened.context.notices.take() })
        })
    }

    pub fn activity(&self, progress: &dyn Progress) -> Result<Activity> {
        let opened = OpenMemory::reading(self)?;
        let (archive, _) = opened.import(BRIEFLY, progress)?;
        Activity::of(&archive, opened.sessions(&archive)?, self.clock.today())
    }

    /// The memory of the known project `id`, with the rights of this one.
    pub fn switch_to(&self, id: &str) -> Result<Self> {
        let opened = OpenMemory::reading(self)?;
        if opened.context.project.id == id {
            return Ok(self.clone());
        }
        opened.context.caller.check_other_projects()?;
        let project = opened.registry.projects()?.into_iter().find(|project| project.id == id).ok_or_else(|| {
            Error::not_found(format!("there is no project `{id}`")).hint("`dreamkeep project list` lists the projects")
        })?;
        Ok(self.of_other_project(project).with_access(self.access))
    }

    /// Gives this project the directories that match `glob` and are unplaced or of a project that is gone.
    /// An existing folder, such as the one above the repository, shares its sessions instead.
    /// Returns the directories that the project has gained.
    pub fn link(&self, glob: &str, progress: &dyn Progress) -> Result<Vec<UnplacedDirectory>> {
        let opened = OpenMemory::reading(self)?;
        let (archive, _) = opened.import(None, progress)?;
        opened.placement(&archive).link(glob, opened.context.project)
    }

    /// The projects that an import would archive, largest first, were `exclude` added to the setting. It writes nothing.
    pub fn survey(&self, exclude: &[String], progress: &dyn Progress) -> Result<Vec<TranscriptGroup>> {
        transcript_groups(&self.places, exclude, progress)
    }

    /// The memory folders that exist, of all known projects.
    pub fn memory_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let read_only = self.read_only();
        let mut folders = BTreeSet::new();
        for project in OpenMemory::reading(&read_only)?.registry.projects()? {
            let memory = read_only.of_other_project(project);
            folders.extend(
                OpenMemory::reading(&memory)?.context.memory_dirs.iter().map(|memory_dir| memory_dir.dir.clone()),
            );
        }
        folders.retain(|folder| folder.is_dir());
        Ok(folders)
    }
}
