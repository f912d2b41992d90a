//! Merges another machine's export into this memory, as one operation.

use std::path::Path;

use serde::Serialize;

use super::refresh::exclusion;
use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::history::{Intent, OperationKind};
use crate::notes::MemoryDir;
use crate::project::{Project, Repository};
use crate::purge::without_purged;
use crate::sessions::{Archive, Transcript};
use crate::store::tombstones::Tombstones;
use crate::transfer::export::{Export, ExportedProject, GLOBAL, Tally, UNPLACED};
use crate::transfer::merge::{Conflict, Merged, merge};
use crate::transfer::receipt::{Part, Receipt};

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// What `undo` takes. Absent where the memory had all of it.
    pub operation: Option<String>,
    /// The notes that were added, and the logs and sessions that were added or grew.
    #[serde(flatten)]
    pub tally: Tally,
    pub conflicts: Vec<Conflict>,
    /// The ids of the export's projects that this machine does not have.
    pub skipped: Vec<String>,
    pub notices: Vec<String>,
}

struct Import<'a> {
    visit: &'a Visit<'a>,
    export: &'a Export,
    archive: Archive,
    id: String,
    receipt: Receipt,
    progress: &'a dyn Progress,
    operations: usize,
    report: Imported,
}

impl Memory {
    /// Merges the export in `folder`. With `only`, it takes just the project of that id, and gives it to this one.
    pub fn import(&self, folder: &Path, only: Option<&str>, progress: &dyn Progress) -> Result<Imported> {
        let (export, visit) = (Export::open(folder)?, Visit::writing(self)?);
        let wanted: Vec<_> = export.projects().iter().filter(|it| only.is_none_or(|id| it.id == id)).collect();
        if let Some(id) = only.filter(|_| wanted.is_empty()) {
            let ids: Vec<&str> = export.projects().iter().map(|project| project.id.as_str()).collect();
            return Err(Error::not_found(format!("the export has no project `{id}`"))
                .hint(format!("its projects are {}", ids.join(", "))));
        }
        // Transcripts go first: they also make their projects known.
        let (archive, _) = visit.import(None, progress)?;
        let (neighbours, _alone) = (visit.neighbours(&archive)?, visit.lock_imports()?);
        let id = Intent::new(OperationKind::Import).id;
        let (receipt, report) = (Receipt::of(&self.places, &id), Imported::default());
        receipt.begin()?;
        let mut import =
            Import { visit: &visit, export: &export, archive, id, receipt, progress, operations: 0, report };

        for project in wanted {
            let memories = [self].into_iter().chain(&neighbours);
            let target = if only.is_some() { Some(self) } else { visit.counterpart(project, memories)? };
            let Some(target) = target else {
                let name = project.remote.as_ref().unwrap_or(&project.root);
                visit.notify([format!(
                    "{name} is not on this machine, and was skipped. Run the import again inside a clone of it, or with `--only {}` inside any project.",
                    project.id
                )]);
                import.report.skipped.push(project.id.clone());
                continue;
            };
            let target = Self { access: self.access, ..target.clone() };
            let target = Visit::writing(&target)?;
            for place in 0..project.memory_folders {
                import.notes(&target, &target.memory_dirs.main, &project.memory_part(place))?;
            }
            import.sessions(&project.sessions_part(), Some((project, target.project)))?;
        }
        if only.is_none() {
            import.notes(&visit, &visit.memory_dirs.global, GLOBAL)?;
            import.sessions(UNPLACED, None)?;
        }
        import.finish()
    }
}

impl Import<'_> {
    fn notes(&mut self, target: &Visit, memory_dir: &MemoryDir, part: &str) -> Result<()> {
        let mut warnings = Vec::new();
        let files = self.export.files(&target.memory.places, part, &mut warnings);
        self.visit.notify(warnings);
        if files.is_empty() {
            return Ok(());
        }
        // An operation has one folder. The first in the caller's own bears the import's id.
        let is_first = memory_dir.key == self.visit.memory_dirs.main.key && !self.is_listed()?;
        let id = if is_first { self.id.clone() } else { format!("{}-{}", self.id, self.operations + 1) };
        let (outdated, intent) =
            (target.history.outdated(memory_dir)?, Intent { id, ..Intent::new(OperationKind::Import) });
        let (mut is_noted, mut purged) = (false, 0);
        let ((Merged { conflicts, left_out }, edited), operation) =
            target.history.transact(memory_dir, &intent, |changes| {
                let marks = Tombstones::open(&target.memory.places)?.all()?;
                let (wanted, count) = without_purged(&files, memory_dir, &target.project.id, &marks);
                purged = count;
                let merged = merge(changes, &wanted, &outdated)?;
                let edited: Vec<String> = changes.paths().into_iter().filter(|path| changes.is_edited(path)).collect();
                if !edited.is_empty() && !std::mem::replace(&mut is_noted, true) {
                    self.receipt.add(&Part::Notes {
                        project: target.project.id.clone(),
                        folder: memory_dir.key.clone(),
                        operation: intent.id.clone(),
                    })?;
                }
                Ok((merged, edited))
            })?;
        self.operations += usize::from(operation.is_some());
        edited.iter().for_each(|path| self.report.tally.count(path));
        self.report.conflicts.extend(conflicts);
        let note = || format!("Left out, as purged on this machine: {} from {part}.", counted(purged, "note"));
        self.visit.notify((purged > 0).then(note));
        self.visit.notify((!left_out.is_empty()).then(|| {
            format!(
                "Left out, as changed or forgotten on this machine: {}. To have one back, copy it from {part} in the export.",
                left_out.join(", ")
            )
        }));
        Ok(())
    }

    fn sessions(&mut self, part: &str, projects: Option<(&ExportedProject, &Project)>) -> Result<()> {
        let is_excluded = exclusion(&self.visit.memory.places, &self.visit.settings)?;
        let files = self.export.session_files(part);
        for (done, path) in (0..).zip(&files) {
            self.progress.check()?;
            self.progress.report("importing sessions", done, files.len() as u64);
            let read = Transcript::read(path);
            let warn = |error: Error| self.visit.notify([format!("skipped {}: {}", path.display(), error.message)]);
            let Ok(mut transcript) = read.map_err(warn) else { continue };
            let directory = transcript.directory();
            if let Some((from, to)) = projects {
                *directory = relocated(directory, &from.root, &to.root);
            }
            if !is_excluded(directory) {
                let added = self
                    .archive
                    .take_in(&self.visit.memory.places, transcript, |turns| self.receipt.add(&Part::Turns(turns)))?;
                self.report.tally.sessions += usize::from(added > 0);
            }
        }
        Ok(())
    }

    fn is_listed(&self) -> Result<bool> {
        Ok(self.visit.history.operation(&self.visit.memory_dirs.main, &self.id)?.is_some())
    }

    fn finish(self) -> Result<Imported> {
        let has_changed = self.operations + self.report.tally.sessions > 0;
        if has_changed && !self.is_listed()? {
            self.receipt.add(&Part::Notes {
                project: self.visit.project.id.clone(),
                folder: self.visit.memory_dirs.main.key.clone(),
                operation: self.id.clone(),
            })?;
            let intent = Intent { id: self.id.clone(), ..Intent::new(OperationKind::Import) };
            self.visit.history.list(&self.visit.memory_dirs.main, &intent)?;
        }
        self.receipt.finish()?;
        Ok(Imported { operation: has_changed.then_some(self.id), notices: self.visit.take_notices(), ..self.report })
    }
}

/// The same folder of the project on this machine, or else its root.
fn relocated(directory: &str, old_root: &str, root: &Path) -> String {
    let inside = directory.strip_prefix(old_root).filter(|rest| rest.starts_with(['/', '\\'])).unwrap_or_default();
    let mut folder = root.to_owned();
    folder.extend(inside.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "..") && !part.contains(':')));
    let is_ours = Repository::around(&folder).is_some_and(|repository| repository.root == root);
    if is_ours { &folder } else { root }.to_string_lossy().into_owned()
}

impl Visit<'_> {
    /// The first of `memories` with the remote of `exported`. Without one, its first commit or its path decides.
    fn counterpart<'m>(
        &self,
        exported: &ExportedProject,
        memories: impl Iterator<Item = &'m Memory>,
    ) -> Result<Option<&'m Memory>> {
        for memory in memories {
            let project = memory.project()?;
            let is_same = match (&exported.remote, self.registry.remote(project)?) {
                _ if !project.root.is_dir() => false,
                (Some(theirs), Some(ours)) => *theirs == ours,
                _ if exported.first_commit.is_some() => {
                    Repository::around(&project.root).and_then(|it| it.first_commit()) == exported.first_commit
                }
                _ => project.root == Path::new(&exported.root),
            };
            if is_same {
                return Ok(Some(memory));
            }
        }
        Ok(None)
    }
}
