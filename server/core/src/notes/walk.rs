//! Lists the Markdown files under a folder.

use std::path::{Path, PathBuf};

/// The Markdown files at or under `path`, in order, leaving out hidden and ignored ones.
pub(crate) fn markdown_under(path: &Path) -> Vec<PathBuf> {
    let walk = |parents: bool| {
        let entries =
            ignore::WalkBuilder::new(path).require_git(false).parents(parents).sort_by_file_name(Ord::cmp).build();
        let files = entries
            .flatten()
            .filter(|entry| super::is_markdown(&entry.file_name().to_string_lossy()) && !entry.path().is_dir());
        files.map(ignore::DirEntry::into_path).collect::<Vec<_>>()
    };
    // The folder was asked for by name, so rules from above that hide all of it do not count.
    match path.exists().then(|| walk(true)) {
        Some(files) if files.is_empty() => walk(false),
        files => files.unwrap_or_default(),
    }
}
