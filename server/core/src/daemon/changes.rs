//! Cheap ways to tell whether a project has changed since the last tick.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::base::{digest, disk};
use crate::memory::{Memory, OpenMemory};
use crate::notes::MemoryDir;
use crate::project::Registry;
use crate::sessions::{self, Archive, Placement};

/// The state of one project's conversations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Conversations {
    stamp: u64,
    /// When the last turn was.
    pub latest: Option<Time>,
}

/// Imports for at most `budget`, and gives each project's conversations by its id, and whether transcripts are left.
pub(super) fn import_everywhere(
    places: &Places,
    budget: Duration,
    progress: &dyn Progress,
) -> Result<(HashMap<String, Conversations>, bool)> {
    let mut archive = Archive::open(places)?;
    let registry = Registry::open(places)?;
    let report = sessions::import_new(&mut archive, places, &registry, &places.home, Some(budget), progress)?;
    report.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let owners = Placement { places, registry: &registry, archive: &archive }.owners()?.into_iter();
    let owners: HashMap<_, _> = owners.filter_map(|(directory, project)| Some((directory.path, project?))).collect();
    let mut by_project = HashMap::<String, Conversations>::new();
    for session in archive.sessions(&Vec::from_iter(owners.keys().cloned()))? {
        let state = by_project.entry(owners[&session.directory].clone()).or_default();
        state.stamp ^= digest::hash64(&[&session.generation.to_le_bytes(), &session.next_number.to_le_bytes()]);
        state.latest = state.latest.max(Some(session.updated));
    }
    Ok((by_project, report.pending > 0))
}

/// The Markdown that a project searches, in a form that can be looked at without opening a database.
#[derive(Default)]
pub(super) struct WatchedFiles {
    memory_dirs: Vec<MemoryDir>,
    others: Vec<PathBuf>,
    /// Each with whether its subfolders matter too.
    pub folders: Vec<(PathBuf, bool)>,
}

impl WatchedFiles {
    pub(super) fn of(memory: &Memory) -> Result<Self> {
        let opened = OpenMemory::reading(memory)?;
        let memory_dirs: Vec<MemoryDir> = opened.context.memory_dirs.iter().cloned().collect();
        let files = opened.markdown_files()?.into_iter().map(|file| file.location);
        let mut others: Vec<_> = files.filter(|file| !memory_dirs.iter().any(|it| file.starts_with(&it.dir))).collect();
        // A folder's own time moves when a file is added to it.
        others.extend(opened.sources().added()?);
        others.push(opened.team.memory_dir.dir.clone());
        Ok(Self { memory_dirs, others, folders: memory.watched_folders()? })
    }

    pub(super) fn stamp(&self) -> u64 {
        let mut warnings = Vec::new();
        let files = self.memory_dirs.iter().flat_map(|memory_dir| memory_dir.list(&mut warnings));
        let stamp = files.fold(disk::stamp(&self.others), |stamp, file| {
            disk::restamp(stamp ^ digest::hash64(&[file.path.as_bytes()]), Some(&file.metadata))
        });
        // A new warning counts as a change, so that indexing runs and reports it.
        stamp ^ digest::hash64(&[warnings.concat().as_bytes()])
    }
}
