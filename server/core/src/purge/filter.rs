//! What is left of a Markdown file after a purge: of the file itself, of its old versions, and of an export's copy.

use std::collections::BTreeSet;

use super::known::Version;
use super::plan::{Folder, PurgePlan};
use crate::base::digest;
use crate::base::error::Result;
use crate::compact::digests;
use crate::history::TextFilter;
use crate::notes::{self, Anchor, Changeset, Document, FileKind, GLOBAL_PREFIX, LinkKind, MemoryDir, Page, log};
use crate::store::tombstones::{Mark, Marks};

pub(crate) struct PurgeFilter<'a> {
    scope: &'a str,
    marks: &'a Marks,
    memory_dir: &'a MemoryDir,
    /// `None` for another machine's files.
    folder: Option<&'a Folder>,
    /// Whether a path, or a global note's label, is that of a purged file.
    is_gone: Box<dyn Fn(&str) -> bool + 'a>,
}

impl PurgePlan {
    pub(crate) fn filter<'a>(&'a self, folder: &'a Folder) -> PurgeFilter<'a> {
        let is_global = |label: &str| label.starts_with(GLOBAL_PREFIX) && self.global_notes().any(|it| it == label);
        PurgeFilter {
            scope: folder.memory_dir.scope(&self.project),
            marks: &self.marks,
            memory_dir: &folder.memory_dir,
            folder: Some(folder),
            is_gone: Box::new(move |path| folder.files.contains(path) || is_global(path)),
        }
    }

    /// Edits the files as they are now, and gives the notes that it spares: nobody has agreed to lose what was
    /// written since the plan was made. A file that cannot be read is passed over.
    pub(crate) fn filter_folder(&self, folder: &Folder, changes: &mut Changeset) -> Result<Vec<String>> {
        let mut paths: Vec<String> = folder.memory_dir.files().into_iter().map(|file| file.path).collect();
        paths.retain(|path| changes.text(path).is_ok());
        let mut agreed = folder.clone();
        let mut spared = Vec::new();
        for path in paths.iter().filter(|path| folder.files.contains(*path)) {
            if folder.revisions.get(path) != Some(&digest::revision(changes.text(path)?.as_bytes())) {
                agreed.files.remove(path);
                spared.extend((FileKind::of(path) == FileKind::Note).then(|| folder.memory_dir.label(path)));
            }
        }
        let filter = self.filter(&agreed);
        for path in &paths {
            let text = changes.text(path)?;
            match filter.apply(path, &text) {
                Some(left) if left == text || (filter.is_index(path) && notes::has_conflict_markers(&text)) => {}
                Some(left) => changes.tidy(path, &left)?,
                None => changes.remove(path)?,
            }
        }
        Ok(spared)
    }
}

impl TextFilter for PurgeFilter<'_> {
    fn takes(&self, path: &str) -> bool {
        (self.is_gone)(path)
    }

    fn apply(&self, path: &str, text: &str) -> Option<String> {
        let is_marked = |line: &str| self.marks.contains(&Mark::line(self.scope, line));
        match FileKind::of(path) {
            _ if self.takes(path) => None,
            _ if self.is_index(path) => Some(self.filter_index(path, text).0),
            FileKind::Note if self.folder.is_some_and(|folder| folder.quoting.contains(path)) => {
                Some(text.split_inclusive('\n').filter(|line| !is_marked(line)).collect())
            }
            FileKind::Note | FileKind::Index => Some(text.to_owned()),
            FileKind::Log if log::is_digest(path) => {
                digests::without(text, |id| self.marks.contains(&Mark::entry_id(self.scope, id)))
            }
            FileKind::Log => {
                log::without(path, text, |_, entry| self.has_entry(path, entry)).map(|left| self.without_names(&left))
            }
        }
    }
}

impl PurgeFilter<'_> {
    pub(super) fn is_index(&self, path: &str) -> bool {
        FileKind::of(path) == FileKind::Index
            || self.folder.map_or(notes::is_named_like_index(path), |folder| folder.sub_indexes.contains(path))
    }

    /// What is left of an index, and the lines of that which may still speak of a purged note.
    pub(super) fn filter_index(&self, path: &str, text: &str) -> (String, Vec<String>) {
        let mut page = Page::parse(path, text);
        let is_note = |path: &str| self.folder.is_none() || self.memory_dir.dir.join(path).exists();
        page.resolve_by_spelling(|link| {
            let known = self.folder?.link_targets.get(&notes::wiki_name(&link.target))?;
            let is_spelt_out = link.kind != LinkKind::Wiki && !link.target.contains('/');
            (!is_spelt_out).then(|| known.clone())
        });
        let left = page.unlink(&|path| self.takes(path), &is_note);
        page.lines.retain(|line| line.path().is_some() || !self.marks.contains(&Mark::line(self.scope, line.text())));
        (page.text(), left)
    }

    pub(super) fn has_entry(&self, path: &str, entry: &str) -> bool {
        let anchor = Anchor::find(entry);
        let told_of = match anchor.and_then(Anchor::turns) {
            Some(turns) => {
                let ends = [turns.numbers.start(), turns.numbers.end()].map(|end| Mark::turn(&turns.session, *end));
                [&ends[..], &[Mark::session(&turns.session)]].concat()
            }
            None => Vec::from_iter(anchor.and_then(Anchor::session).map(Mark::native_session)),
        };
        told_of.iter().chain([&Mark::entry(self.scope, path, entry)]).any(|mark| self.marks.contains(mark))
    }

    /// A file's name says what it was about. The log lists those that a dream or an agent changed, or that drifted.
    pub(super) fn without_names(&self, log: &str) -> String {
        let is_gone = |item: &str| {
            let item = item.trim_matches('`');
            self.takes(item) || item.rsplit_once("/memory/").is_some_and(|(_, path)| self.takes(path))
        };
        let clean = |line: &str| {
            let (text, end) = line.split_at(line.trim_end().len());
            match text.strip_prefix("- ").and_then(|fact| fact.split_once(": ")) {
                Some((path, _)) if self.takes(path) => String::new(),
                Some((name @ (log::CHANGES | log::CHANGED), list)) => {
                    // A bare name among an agent's changes is a file of the checkout.
                    let stays = |item: &&str| (name == log::CHANGED && !item.contains("/memory/")) || !is_gone(item);
                    let left: Vec<&str> = list.split(", ").filter(stays).collect();
                    if left.is_empty() { String::new() } else { format!("- {name}: {}{end}", left.join(", ")) }
                }
                _ => line.to_owned(),
            }
        };
        log.split_inclusive('\n').map(clean).collect()
    }
}

/// Another machine's `files` for `memory_dir`, without all that was purged here, and how many notes that leaves out.
///
/// A note is known by its text, or by its path for as long as no new note here has that.
pub(crate) fn without_purged(
    files: &[(String, Document)],
    memory_dir: &MemoryDir,
    project: &str,
    marks: &Marks,
) -> (Vec<(String, Document)>, usize) {
    if marks.is_empty() {
        return (files.to_vec(), 0);
    }
    let scope = memory_dir.scope(project);
    let was_at = |path: &str| marks.contains(&Mark::path(scope, path)) && !memory_dir.dir.join(path).exists();
    let is_purged = |(path, document): &&(String, Document)| {
        FileKind::of(path) == FileKind::Note
            && (was_at(path) || marks.contains(&Mark::body(scope, Version::of(path, document).body())))
    };
    let purged: BTreeSet<&str> = files.iter().filter(is_purged).map(|(path, _)| path.as_str()).collect();
    let filter = PurgeFilter {
        scope,
        marks,
        memory_dir,
        folder: None,
        is_gone: Box::new(|path| purged.contains(path) || was_at(path)),
    };
    let filter_file = |(path, document): &(String, Document)| match filter.apply(path, &document.text)? {
        left if left == document.text => Some((path.clone(), document.clone())),
        left if left.trim().is_empty() => None,
        left => Some((path.clone(), Document::new(document.encode(&left), document.modified))),
    };
    (files.iter().filter_map(filter_file).collect(), purged.len())
}
