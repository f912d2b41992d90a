//! The known projects, and the sessions that belong to none.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::refresh::BRIEFLY;
use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::project::{Exclusion, Repository};
use crate::sessions::{Archive, Directory};

#[derive(Debug, Clone, Serialize, JsonSchema)]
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
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnplacedDirectory {
    pub directory: String,
    pub sessions: u64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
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

    /// Gives this project the directories that match `glob` and are unplaced or of a project that is gone.
    /// An existing folder, such as the one above the repository, shares its sessions instead.
    /// Returns the directories that the project has gained.
    pub fn link(&self, glob: &str, progress: &dyn Progress) -> Result<Vec<UnplacedDirectory>> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(None, progress)?;
        let before = visit.own_directories(&archive)?;
        let pattern = self.places.expand_home(glob);
        match dunce::canonicalize(visit.project.working_dir.join(&pattern)) {
            Ok(folder) if Repository::around(&folder).is_none_or(|it| it.root != visit.project.root) => {
                visit.registry.share_sessions(&folder, visit.project)?;
            }
            _ => visit.registry.link(&pattern.to_string_lossy(), visit.project)?,
        }
        let gained = visit.own_directories(&archive)?.into_iter().filter(|directory| !before.contains(directory));
        Ok(gained.map(|it| UnplacedDirectory { directory: it.path, sessions: it.sessions }).collect())
    }
}

impl Visit<'_> {
    pub(super) fn exclusion(&self) -> Result<Exclusion<'_>> {
        Exclusion::load(&self.memory.places, &self.registry)
    }

    /// The working directories whose sessions are this project's, also those that were excluded after being archived.
    pub(super) fn own_directories(&self, archive: &Archive) -> Result<Vec<Directory>> {
        let shared = self.registry.shared_directories(self.project)?;
        let mut own = Vec::new();
        for directory in archive.directories()? {
            let project = self.registry.place(&directory.path, directory.remote.as_deref())?;
            if project.as_ref() == Some(&self.project.id) || shared.contains(&directory.path) {
                own.push(directory);
            }
        }
        Ok(own)
    }

    /// The paths of those of `directories` that are not excluded.
    pub(super) fn without_excluded(&self, directories: Vec<Directory>) -> Result<Vec<String>> {
        let exclusion = self.exclusion()?;
        let shown = directories.into_iter().filter(|it| !exclusion.covers(&it.path, it.remote.as_deref()));
        Ok(shown.map(|directory| directory.path).collect())
    }

    /// The number of sessions, in all projects, that were archived before they were excluded.
    pub(super) fn excluded_sessions(&self, archive: &Archive) -> Result<u64> {
        let exclusion = self.exclusion()?;
        let excluded = archive.directories()?.into_iter().filter(|it| exclusion.covers(&it.path, it.remote.as_deref()));
        Ok(excluded.map(|directory| directory.sessions).sum())
    }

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
