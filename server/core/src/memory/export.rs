//! Writes the memory out as plain files, for another machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Memory, Visit};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::capture::Cause;
use crate::notes::MemoryDir;
use crate::project::Repository;
use crate::transfer::export::{Export, ExportedProject, GLOBAL, Tally, UNPLACED};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exported {
    pub folder: PathBuf,
    pub projects: usize,
    #[serde(flatten)]
    pub tally: Tally,
    pub notices: Vec<String>,
}

impl Memory {
    /// Writes every project's notes, logs and sessions, and the global notes, to the new or empty `folder`.
    /// With `this_project`, it writes nothing but that project's.
    pub fn export(&self, folder: &Path, this_project: bool, progress: &dyn Progress) -> Result<Exported> {
        self.despite_faults(|memory| {
            let export = Export::create(folder)?;
            // The folder was empty, and a second try needs it so.
            let clear = |_: &_| disk::children(folder).iter().for_each(|made| drop(disk::remove_if_present(made)));
            memory.fill(export, folder, this_project, progress).inspect_err(clear)
        })
    }

    fn fill(&self, mut export: Export, folder: &Path, this_project: bool, progress: &dyn Progress) -> Result<Exported> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(None, progress)?;
        visit.capture(&archive, Cause::Asked, progress)?;
        let mut directories = HashMap::<Option<String>, Vec<String>>::new();
        for directory in archive.directories()? {
            let project = visit.registry.place(&directory.path, directory.remote.as_deref())?;
            directories.entry(project).or_default().push(directory.path);
        }
        let mut sessions_of = |project| archive.sessions(&directories.remove(&project).unwrap_or_default());
        let neighbours = if this_project { Vec::new() } else { visit.neighbours(&archive)? };

        let (mut tally, mut warnings, mut sessions) = (Tally::default(), Vec::new(), Vec::new());
        for memory in [self].into_iter().chain(&neighbours) {
            let Visit { project, memory_dirs, .. } = Visit::reading(memory)?;
            let is_filled =
                |memory_dir: &&MemoryDir| !memory_dir.is_global() && !memory_dir.list(&mut Vec::new()).is_empty();
            let (memory_dirs, own): (Vec<_>, _) =
                (memory_dirs.iter().filter(is_filled).collect(), sessions_of(Some(project.id.clone()))?);
            if memory_dirs.is_empty() && own.is_empty() {
                continue;
            }
            let exported = ExportedProject {
                id: project.id.clone(),
                root: project.root.to_string_lossy().into_owned(),
                remote: visit.registry.remote(project)?,
                first_commit: Repository::around(&project.root)
                    .filter(|repository| repository.root == project.root)
                    .and_then(|repository| repository.first_commit()),
                memory_folders: u8::try_from(memory_dirs.len()).unwrap_or(u8::MAX),
            };
            for (place, memory_dir) in (0..exported.memory_folders).zip(memory_dirs) {
                export.add_memory_dir(&exported.memory_part(place), memory_dir, &mut tally, &mut warnings)?;
            }
            sessions.extend(own.into_iter().map(|session| (exported.sessions_part(), session)));
            export.add_project(exported);
        }
        if !this_project {
            export.add_memory_dir(GLOBAL, &visit.memory_dirs.global, &mut tally, &mut warnings)?;
            sessions.extend(sessions_of(None)?.into_iter().map(|session| (UNPLACED.to_owned(), session)));
        }
        for (done, (part, session)) in (0..).zip(&sessions) {
            progress.check()?;
            progress.report("exporting sessions", done, sessions.len() as u64);
            export.add_session(part, &archive, session)?;
        }
        tally.sessions = sessions.len();
        let projects = export.projects().len();
        export.finish()?;
        visit.notify(warnings);
        Ok(Exported { folder: folder.to_owned(), projects, tally, notices: visit.take_notices() })
    }
}
