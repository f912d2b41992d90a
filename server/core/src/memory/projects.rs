//! The known projects, and the sessions that belong to none.

use std::collections::HashMap;

use serde::Serialize;

use super::refresh::BRIEFLY;
use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::sessions::Archive;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectSummary {
    pub id: String,
    pub project: String,
    /// Whether its folder is still there.
    pub exists: bool,
    pub current: bool,
    pub sessions: u64,
}

/// A working directory that is gone, and that nothing ties to a project.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnplacedDirectory {
    pub directory: String,
    pub sessions: u64,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectList {
    pub projects: Vec<ProjectSummary>,
    pub unplaced: Vec<UnplacedDirectory>,
    pub pending: u64,
    pub notices: Vec<String>,
}

impl Memory {
    pub fn projects(&self, progress: &dyn Progress) -> Result<ProjectList> {
        self.despite_faults(|memory| memory.try_projects(progress))
    }

    fn try_projects(&self, progress: &dyn Progress) -> Result<ProjectList> {
        let visit = Visit::reading(self)?;
        let (archive, pending) = visit.import(BRIEFLY, progress)?;
        let (sessions, unplaced) = visit.place_all(&archive)?;
        let projects = visit.registry.projects()?.into_iter().map(|project| ProjectSummary {
            project: project.root.to_string_lossy().into_owned(),
            exists: project.root.is_dir(),
            current: project.id == visit.project.id,
            sessions: sessions.get(&project.id).copied().unwrap_or_default(),
            id: project.id,
        });
        Ok(ProjectList { projects: projects.collect(), unplaced, pending, notices: visit.take_notices() })
    }

    /// The memory of the known project `id`, with the rights of this one.
    pub fn switch_to(&self, id: &str) -> Result<Self> {
        let visit = Visit::reading(self)?;
        if visit.project.id == id {
            return Ok(self.clone());
        }
        visit.check_other_projects()?;
        let project = visit.registry.projects()?.into_iter().find(|project| project.id == id).ok_or_else(|| {
            Error::not_found(format!("there is no project `{id}`")).hint("`dreamkeep project list` lists the projects")
        })?;
        Ok(self.neighbour(project).with_access(self.access))
    }

    /// Gives this project the unplaced directories that match `glob`, now and later. Returns those it took now.
    pub fn link(&self, glob: &str, progress: &dyn Progress) -> Result<Vec<UnplacedDirectory>> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(None, progress)?;
        let (_, mut linked) = visit.place_all(&archive)?;
        visit.registry.link(&self.places.expand_home(glob).to_string_lossy(), visit.project)?;
        let own = visit.directories(&archive)?;
        linked.retain(|unplaced| own.contains(&unplaced.directory));
        Ok(linked)
    }
}

impl Visit<'_> {
    /// The memories of all the other projects.
    pub(super) fn neighbours(&self, archive: &Archive) -> Result<Vec<Memory>> {
        self.check_other_projects()?;
        self.place_all(archive)?;
        let others = self.registry.projects()?.into_iter().filter(|project| project.id != self.project.id);
        Ok(others.map(|project| self.memory.neighbour(project)).collect())
    }

    /// The number of sessions of each project, by its id, and the directories that have no project.
    fn place_all(&self, archive: &Archive) -> Result<(HashMap<String, u64>, Vec<UnplacedDirectory>)> {
        let (mut sessions, mut unplaced) = (HashMap::new(), Vec::new());
        for directory in archive.directories()? {
            match self.registry.place(&directory.path, directory.remote.as_deref())? {
                Some(project) => *sessions.entry(project).or_default() += directory.sessions,
                None => unplaced.push(UnplacedDirectory { directory: directory.path, sessions: directory.sessions }),
            }
        }
        Ok((sessions, unplaced))
    }
}
