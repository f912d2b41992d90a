//! Reverses an operation: byte for byte where its files are untouched, and never over a later edit.

use std::collections::HashSet;

use super::{History, Intent, Operation, OperationKind};
use crate::base::error::{Error, Result};
use crate::notes::{Catalog, Changeset, FileChange, FileKind, Line, MemoryDir, Page, log};

impl History {
    /// Undoes operation `id`, or only its change to the note `only`.
    pub(crate) fn undo(&self, memory_dir: &MemoryDir, id: &str, only: Option<&str>) -> Result<Operation> {
        let intent = Intent { undoes: Some(id), ..Intent::new(OperationKind::Undo) };
        let ((), operation) = self.transact(memory_dir, &intent, |changeset| self.plan_undo(changeset, id, only))?;
        operation.ok_or_else(|| {
            Error::conflict(format!("the files of operation {id} are already as they were before it"))
                .hint("there is nothing to undo")
        })
    }

    /// Refuses as [`Self::undo`] would, and changes nothing.
    pub(crate) fn check_undo(&self, memory_dir: &MemoryDir, id: &str) -> Result<()> {
        self.plan_undo(&mut Changeset::new(memory_dir), id, None)
    }

    fn plan_undo(&self, changeset: &mut Changeset, id: &str, only: Option<&str>) -> Result<()> {
        let changes = self.changes(id)?;
        let paths: Vec<String> = changes.iter().map(|change| change.path.clone()).collect();
        let mut wanted = remaining(&paths, &self.undone_paths(id)?);
        if let Some(only) = only {
            if !paths.iter().any(|path| path == only) {
                return Err(Error::not_found(format!("operation {id} did not change `{only}`"))
                    .hint("`dreamkeep log` lists the paths of each operation"));
            }
            wanted.retain(|path| *path == only);
        }
        if wanted.is_empty() {
            return Err(Error::conflict(format!("operation {id} is already undone"))
                .hint("to bring it back, undo the undo that `dreamkeep log` lists"));
        }
        // Where the operation changed one note, all that it did to the index was for that note.
        let is_sole_note = |only: &str| changes.iter().all(|it| is_list(it) != (it.path == only));
        let only = only.filter(|only| !is_sole_note(only));
        let only_note = only.filter(|only| !is_index(only));
        let chosen = changes.iter().filter(|change| {
            wanted.contains(&change.path.as_str()) || (only.is_none() || only_note.is_some()) && is_list(change)
        });
        reverse(changeset, id, &chosen.collect::<Vec<_>>(), only_note)
    }
}

/// The paths that are left to undo. Index files follow the notes, so they count only where there are none.
pub(super) fn remaining<'a>(paths: &'a [String], undone: &[String]) -> Vec<&'a str> {
    let is_left = |path: &&String| !undone.contains(path);
    let notes_left = paths.iter().filter(|path| !is_index(path)).any(|path| is_left(&path));
    let index_left = notes_left || undone.is_empty();
    paths.iter().filter(|path| if is_index(path) { index_left } else { is_left(path) }).map(String::as_str).collect()
}

fn reverse(changeset: &mut Changeset, id: &str, changes: &[&FileChange], only_note: Option<&str>) -> Result<()> {
    let unlisted = unlisted_since(changeset, changes)?;
    let mut is_exact = true;
    for change in changes {
        let now = changeset.read(&change.path)?.map(|document| document.bytes.clone());
        let before = change.before.as_ref();
        if is_list(change) && (only_note.is_some_and(|note| note != change.path) || now != change.after) {
            is_exact = false;
            reverse_lines(changeset, change, only_note)?;
        } else if now == change.after {
            changeset.restore(&change.path, before)?;
        } else if now.as_ref() != before.map(|before| &before.bytes) && !reverse_append(changeset, change)? {
            let label = changeset.memory_dir.label(&change.path);
            return Err(Error::conflict(format!("cannot undo {id}: `{label}` was changed afterwards, and that change would be lost"))
                .hint(format!("undo the later operation first (see `dreamkeep log`), or undo the other notes one by one with `dreamkeep undo {id} --path NOTE`")));
        }
    }

    // Later operations may have moved a pointer between index files, or filled the index.
    let mut catalog = Catalog::load(changeset)?;
    for created in changes.iter().filter(|change| change.before.is_none() && !is_index(&change.path)) {
        let was_listed = changes
            .iter()
            .filter_map(|change| change.before.as_ref())
            .any(|before| before.text.contains(&created.path));
        if !was_listed && !changeset.exists(&created.path) {
            catalog.remove(&created.path, changeset);
        }
    }
    // A pointer that the operation only moved must not come back for a note that was forgotten since.
    for path in &unlisted {
        if !changeset.exists(path) {
            catalog.remove(path, changeset);
        }
    }
    if !is_exact {
        catalog.link_sub_indexes(changeset);
        if !changes
            .iter()
            .filter_map(|change| change.before.as_ref().filter(|_| is_index(&change.path)))
            .any(|before| !crate::notes::is_within_caps(&Page::parse("", &before.text)))
        {
            catalog.meet_caps(changeset);
        }
    }
    catalog.save(changeset)
}

/// The notes that `changes` left listed in an index, and that are listed nowhere now.
fn unlisted_since(changeset: &mut Changeset, changes: &[&FileChange]) -> Result<Vec<String>> {
    let catalog = Catalog::load(changeset)?;
    let linked = catalog.linked();
    let mut unlisted = Vec::new();
    for change in changes.iter().filter(|change| is_index(&change.path)) {
        let page = Catalog::page_of(changeset, &change.path, &change.text_after());
        let paths = page.lines.iter().filter_map(Line::path);
        unlisted.extend(paths.filter(|path| !is_index(path) && !linked.contains(path)).map(str::to_owned));
    }
    Ok(unlisted)
}

/// Logs keep growing, so an entry is taken out from among later ones. False where `change` is no such thing.
fn reverse_append(changeset: &mut Changeset, change: &FileChange) -> Result<bool> {
    Ok(FileKind::of(&change.path) == FileKind::Log
        && log::take_back(changeset, &change.path, change.text_before(), &change.text_after())?)
}

/// Takes back the lines that `change` added and removed, and leaves every other line as it is now.
fn reverse_lines(changeset: &mut Changeset, change: &FileChange, only_note: Option<&str>) -> Result<()> {
    let [before, after, mut now] =
        [change.text_before(), &change.text_after(), &changeset.text(&change.path)?].map(|text| {
            let mut page = Page::parse(&change.path, text);
            page.resolve_by_spelling(|_| None);
            page
        });
    if now.has_conflict {
        let label = changeset.memory_dir.label(&change.path);
        return Err(
            Error::conflict(format!("`{label}` has the markers of a merge conflict")).hint("resolve it, then undo")
        );
    }
    let old: Vec<&str> = before.lines.iter().map(Line::text).collect();
    let new: Vec<&str> = after.lines.iter().map(Line::text).collect();
    let is_wanted = |line: &Line| only_note.is_none_or(|note| line.points_at(note));
    let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let edits = || steps.iter().filter(|step| step.tag() != similar::DiffTag::Equal);

    // Repeated lines, such as blank ones, are told apart by lining the file up with its after image.
    let current: Vec<&str> = now.lines.iter().map(Line::text).collect();
    let mut place_now = vec![None; new.len()];
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, &new, &current)
        .iter()
        .filter(|step| step.tag() == similar::DiffTag::Equal)
    {
        step.old_range().zip(step.new_range()).for_each(|(then, now)| place_now[then] = Some(now));
    }
    let added = edits().flat_map(|step| step.new_range()).filter(|&at| is_wanted(&after.lines[at]));
    let doomed: HashSet<usize> = added.filter_map(|at| place_now[at]).collect();
    let kept_paths =
        now.lines.iter().enumerate().filter(|(at, _)| !doomed.contains(at)).filter_map(|(_, line)| line.path());
    let edited_since: HashSet<String> = kept_paths.map(str::to_owned).collect();
    let mut restored: Vec<(usize, &str)> = Vec::new();
    for step in edits() {
        let at = place_now[..step.new_range().start].iter().rev().flatten().next().map_or(0, |above| above + 1);
        for line in before.lines[step.old_range()].iter().filter(|line| is_wanted(line)) {
            let stood_twice = |path| before.lines.iter().filter(|other| other.path() == Some(path)).count() > 1;
            if line.path().is_none_or(|path| {
                !edited_since.contains(path) || (stood_twice(path) && !current.contains(&line.text()))
            }) {
                restored.push((at, line.text()));
            }
        }
    }

    for at in (0..=now.lines.len()).rev() {
        if doomed.contains(&at) {
            now.lines.remove(at);
        }
        restored.iter().rev().filter(|(place, _)| *place == at).for_each(|(_, text)| now.insert(at, text));
    }
    match now.text() {
        text if text.trim().is_empty() && change.before.is_none() => changeset.remove(&change.path),
        text => changeset.write(&change.path, &text),
    }
}

/// Whether `change` edits an index, or one of the owner's own sub-indexes, whose lines can be taken back one by one.
fn is_list(change: &FileChange) -> bool {
    let is_mostly_pointers = |text: &str| {
        let mut page = Page::parse(&change.path, text);
        page.resolve_by_spelling(|_| None);
        page.is_mostly_pointers(|_| true)
    };
    match FileKind::of(&change.path) {
        FileKind::Index => true,
        FileKind::Note => change.after.is_some() && is_mostly_pointers(change.text_before()),
        // A digest is mostly links too, but it is made as a whole.
        FileKind::Log => false,
    }
}

fn is_index(path: &str) -> bool {
    FileKind::of(path) == FileKind::Index
}
