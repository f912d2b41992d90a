//! Where one commit, or the stage, put the files and folders that it took away.

use std::collections::{HashMap, HashSet};
use std::path::Path;

#[derive(Default)]
pub(super) struct Moves {
    /// Each file that left its place, with its new one if git sees a rename.
    left: HashMap<String, Option<String>>,
    added: HashSet<String>,
    /// Whether git could pair only files that are the same.
    is_exact_only: bool,
}

impl Moves {
    /// Reads a diff in the form `--name-status -z`.
    pub(super) fn parse(diff: &str, is_exact_only: bool) -> Self {
        let mut moves = Self { is_exact_only, ..Self::default() };
        let mut fields = diff.split('\0').map(str::to_owned);
        while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
            match status.chars().next() {
                Some('R') => drop(moves.left.insert(path, fields.next())),
                Some('D') => drop(moves.left.entry(path).or_default()),
                Some('A') => drop(moves.added.insert(path)),
                _ => {}
            }
        }
        moves
    }

    pub(super) fn files_that_left(&self) -> impl Iterator<Item = &str> {
        self.left.keys().map(String::as_str)
    }

    pub(super) fn new_place(&self, path: &str) -> Option<String> {
        let Some(renamed) = self.left.get(path) else { return self.new_folder(path) };
        // Git sees no rename in a file that was rewritten while its folder moved.
        let with_folder = path.rmatch_indices('/').find_map(|(at, _)| {
            let place = format!("{}{}", self.new_folder(&path[..at])?, &path[at..]);
            self.added.contains(&place).then_some(place)
        });
        renamed.clone().or(with_folder)
    }

    /// Whether a new file with the name of `path`, or of its kind in its folder, could not be compared with it.
    pub(super) fn may_hide_rename(&self, path: &str) -> bool {
        let old = Path::new(path);
        let is_alike = |new: &Path| {
            new.file_name() == old.file_name() || (new.parent() == old.parent() && new.extension() == old.extension())
        };
        self.is_exact_only && self.added.iter().map(Path::new).any(is_alike)
    }

    /// Where more than half of the files that left `folder` went together.
    fn new_folder(&self, folder: &str) -> Option<String> {
        let mut counts = HashMap::<Option<&str>, usize>::new();
        for (old, new) in &self.left {
            if let Some(inner) = old.strip_prefix(folder).filter(|inner| inner.starts_with('/')) {
                *counts.entry(new.as_ref().and_then(|new| new.strip_suffix(inner))).or_default() += 1;
            }
        }
        let total: usize = counts.values().sum();
        counts.into_iter().find(|(_, count)| 2 * count > total)?.0.map(str::to_owned)
    }
}
