//! Finds the file of a memory folder that a link means.

use std::collections::HashMap;
use std::path::Path;

use super::links::local_path;
use super::{Changeset, Frontmatter, Link, LinkKind, is_markdown};
use crate::base::text::composed;

/// The folder is listed, and its notes are read, only once a link needs that.
#[derive(Default)]
pub(super) struct LinkTargets {
    by_stem: Option<Names>,
    by_title: Option<Names>,
}

/// `None` for a name that several files have.
type Names = HashMap<String, Option<String>>;

impl LinkTargets {
    /// What `link` leads to, from an index in `folder`. Only an inline link can lead to a file that is missing.
    pub(super) fn find(&mut self, changes: &mut Changeset, folder: &str, link: &Link) -> Option<String> {
        if link.kind != LinkKind::Wiki {
            let written = [link.path.clone(), local_path(folder, &link.target), through_folder(changes, &link.target)];
            return written.into_iter().flatten().find(|path| changes.exists(path)).or(link.path.clone());
        }
        let file = wiki_file(&link.target);
        let written = [local_path(folder, &file), local_path("", &file)];
        if let Some(path) = written.into_iter().flatten().find(|path| changes.exists(path)) {
            return Some(path);
        }
        let name = wiki_name(&link.target);
        let by_stem = self.by_stem.get_or_insert_with(|| names(changes, |_, path| Some(file_name_of(path).to_owned())));
        if let Some(found) = by_stem.get(&name) {
            return found.clone();
        }
        let title = |changes: &mut Changeset, path: &str| {
            let block = Frontmatter::parse(&changes.read(path).ok()??.text);
            block.get("name").or_else(|| block.get("title"))
        };
        self.by_title.get_or_insert_with(|| names(changes, title)).get(&name)?.clone()
    }
}

fn names(changes: &mut Changeset, name_of: impl Fn(&mut Changeset, &str) -> Option<String>) -> Names {
    let mut names = Names::new();
    for file in changes.memory_dir.files() {
        if let Some(name) = name_of(changes, &file.path) {
            names.entry(wiki_name(&name)).and_modify(|path| *path = None).or_insert(Some(file.path));
        }
    }
    names
}

pub(crate) fn file_name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What all spellings of a wiki link to one note have in common.
pub(crate) fn wiki_name(target: &str) -> String {
    let name = composed(target.split('#').next().unwrap_or_default().trim()).to_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}

/// The file that a wiki link names, where it gives a file's name.
pub(super) fn wiki_file(target: &str) -> String {
    let name = target.split('#').next().unwrap_or_default().trim();
    if is_markdown(name) { name.to_owned() } else { format!("{name}.md") }
}

/// The end of a path that spells out the memory folder, as `~/.claude/…/memory/a.md` does.
fn through_folder(changes: &Changeset, target: &str) -> Option<String> {
    let target = target.trim_start_matches("~/").trim_start_matches("./");
    let is_folder = |&slash: &usize| slash > 0 && changes.memory_dir.dir.ends_with(Path::new(&target[..slash]));
    local_path("", &target[target.match_indices('/').map(|(at, _)| at).take(64).find(is_folder)? + 1..])
}
