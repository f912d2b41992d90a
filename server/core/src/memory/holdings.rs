//! The machine's memory as a whole: what would be archived, and where notes lie.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Memory, Visit};
use crate::base::config::{Settings, SettingsFile};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::project::{Exclusion, Registry, Repository, literal_glob};
use crate::sessions::{self, Agent};

/// The transcripts of one project that lie on disk.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct TranscriptGroup {
    pub project: String,
    pub transcripts: usize,
    /// Their size in the agents' folders. The archive is smaller.
    pub bytes: u64,
    pub agents: BTreeSet<Agent>,
    pub excluded: bool,
    /// The globs for `sessions.exclude` that cover the project, with its worktrees elsewhere.
    pub globs: BTreeSet<String>,
}

impl Memory {
    /// The settings that no project's table has changed. Unlike [`Self::settings`], it records nothing.
    pub fn user_settings(&self) -> Result<Settings> {
        SettingsFile::read(&self.places, Path::new(""))?.settings()
    }

    /// The projects that an import would archive, largest first, were `exclude` added to the setting. It writes nothing.
    pub fn survey(&self, exclude: &[String], progress: &dyn Progress) -> Result<Vec<TranscriptGroup>> {
        let registry = Registry::open(&self.places.read_only())?;
        let exclusion = Exclusion::with(&self.places, &registry, exclude)?;
        let (mut roots, mut groups) = (HashMap::new(), BTreeMap::new());
        for sighting in sessions::survey(&self.places, progress)? {
            let directory = Path::new(&sighting.directory);
            let root: &PathBuf = roots.entry(directory.to_owned()).or_insert_with(|| {
                let repository = directory.is_absolute().then(|| Repository::around(directory)).flatten();
                repository.map_or_else(|| directory.to_owned(), |repository| repository.root)
            });
            let group = groups.entry(root.clone()).or_insert_with(|| TranscriptGroup {
                project: root.to_string_lossy().into_owned(),
                excluded: true,
                ..TranscriptGroup::default()
            });
            group.transcripts += 1;
            group.bytes += sighting.bytes;
            group.agents.insert(sighting.agent);
            group.excluded &= exclusion.covers(&sighting.directory, None);
            group.globs.insert(literal_glob(root));
            group.globs.extend((!directory.starts_with(root)).then(|| literal_glob(directory)));
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.bytes));
        Ok(groups)
    }

    /// The memory folders that exist, of all known projects.
    pub fn memory_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let (read_only, mut folders) = (self.read_only(), BTreeSet::new());
        for project in Visit::reading(&read_only)?.registry.projects()? {
            let memory = read_only.neighbour(project);
            folders.extend(Visit::reading(&memory)?.memory_dirs.iter().map(|memory_dir| memory_dir.dir.clone()));
        }
        folders.retain(|folder| folder.is_dir());
        Ok(folders)
    }
}
