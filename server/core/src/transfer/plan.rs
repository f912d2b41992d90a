//! What an import does to one memory folder: the merge, with both machines' purges held against it.

use std::collections::HashSet;

use super::lineage::{Files, Lineage, read_files};
use super::merge::{Fate, Folder, Merged, merge};
use super::past::{Content, Past};
use crate::base::error::Result;
use crate::notes::{Changeset, FileKind, MemoryDir};
use crate::project::Project;
use crate::purge::without_purged;
use crate::store::tombstones::{Mark, Marks};

/// The memory folder that a part of the export goes into.
pub(super) struct Target<'a> {
    pub project: &'a Project,
    pub memory_dir: &'a MemoryDir,
    /// The project's id in the export.
    pub their_id: &'a str,
    /// What the project's other memory folders hold.
    pub elsewhere: &'a HashSet<Content>,
}

/// The marks of each machine's purges.
pub(super) struct Purges<'a> {
    pub ours: &'a Marks,
    pub theirs: &'a Marks,
    /// Those of theirs that are not ours.
    pub new: &'a Marks,
}

pub(super) struct Plan {
    pub merged: Merged,
    /// Each path, and whether it has a file afterwards.
    pub edited: Vec<(String, bool)>,
    /// How many of their notes are left out as purged.
    pub purged: usize,
}

impl Target<'_> {
    pub(super) fn plan(
        &self,
        changes: &mut Changeset,
        mut lineage: Lineage,
        (mut their_files, their_lineage): (Files, &Lineage),
        purges: &Purges,
        operation: &str,
    ) -> Result<Plan> {
        let mut warnings = Vec::new();
        let (our_files, is_whole) = read_files(self.memory_dir, |path| Ok(changes.read(path)?.cloned()), &mut warnings);
        lineage.see(&our_files, is_whole);
        let own_scope = self.memory_dir.scope(&self.project.id);
        lineage.scopes.insert(own_scope.to_owned());
        let known_scopes = lineage.scopes.clone();
        lineage.scopes.extend(their_lineage.scopes.iter().cloned().chain([self.their_id.to_owned()]));
        let scopes = &lineage.scopes;

        let is_saved_anew = |path: &&String| {
            let was_purged = |scope: &String| purges.theirs.contains(&Mark::path(scope, path));
            their_lineage.get(path).is_some_and(Past::was_ever_gone) && scopes.iter().any(was_purged)
        };
        let saved_anew = Vec::from_iter(their_files.keys().filter(is_saved_anew).cloned());
        let purged = scopes.iter().map(|scope| self.apply(&mut their_files, scope, purges.ours, &saved_anew)).sum();

        let mut their_lineage = their_lineage.clone();
        their_lineage.see(&their_files, false);
        let ours = Folder { files: &our_files, lineage: &lineage };
        let theirs = Folder { files: &their_files, lineage: &their_lineage };
        let mut merged = merge(changes, ours, theirs, self.elsewhere, operation)?;
        merged.warnings.extend(warnings);

        // What they purged may be here under another name, or amid entries that they never had.
        let mut unsifted = Files::new();
        for path in our_files.keys() {
            unsifted.extend(changes.read(path)?.map(|document| (path.clone(), document.clone())));
        }
        let mut left = unsifted.clone();
        let still_theirs = Vec::from_iter(their_files.into_keys());
        for scope in scopes {
            let marks = if known_scopes.contains(scope) { purges.new } else { purges.theirs };
            self.apply(&mut left, scope, marks, &still_theirs);
        }
        for (path, before) in &unsifted {
            let after = left.remove(path).map(|after| after.bytes);
            if after.is_none() && FileKind::of(path) == FileKind::Note {
                merged.fates.insert(path.clone(), Fate::Removed);
            }
            if after.as_ref() != Some(&before.bytes) {
                changes.put(path, after, None)?;
            }
        }

        let mut edited = Vec::new();
        for path in Vec::from_iter(changes.paths().into_iter().filter(|path| changes.is_edited(path))) {
            let document = changes.read(&path)?;
            merged.lineage.of(&path).see(document, Some(operation));
            edited.push((path, document.is_some()));
        }
        Ok(Plan { merged, edited, purged })
    }

    /// Takes out of `files` what `marks` names under the project id `scope`, and counts the notes that go.
    /// The notes at `spared` were saved again on purpose.
    fn apply(&self, files: &mut Files, scope: &str, marks: &Marks, spared: &[String]) -> usize {
        let mut marks = marks.clone();
        let mut kept = Files::new();
        for path in spared.iter().filter(|path| FileKind::of(path) == FileKind::Note) {
            marks.remove(&Mark::path(scope, path));
            kept.extend(files.remove_entry(path));
        }
        let (left, count) = without_purged(&Vec::from_iter(std::mem::take(files)), self.memory_dir, scope, &marks);
        files.extend(left.into_iter().chain(kept));
        count
    }
}
