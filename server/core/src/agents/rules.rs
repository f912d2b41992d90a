//! Finds the rule files that agents load, in all their scopes and with their imports. They are never written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::adapters;
use crate::base::places::Places;
use crate::notes::{Document, Fences, is_markdown, markdown_under};
use crate::project::Project;

/// The rule files that any agent loads from a folder, each once.
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut seen = HashSet::new();
    adapters().flat_map(|adapter| adapter.rule_files()).copied().filter(|name| seen.insert(*name)).collect()
});
/// Claude Code follows imports this deep.
const IMPORT_DEPTH: usize = 5;

/// The real paths of the rule files. `nested` are folders of the checkout that are known to hold some.
pub(crate) fn rule_files(places: &Places, project: &Project, nested: &[PathBuf]) -> Vec<PathBuf> {
    let mut own: Vec<_> = adapters().flat_map(|adapter| adapter.global_rule_files(places)).collect();
    // A worktree inside the main checkout must not see the same rules twice.
    let above = project.checkout.ancestors().skip(1).filter(|folder| !folder.starts_with(&project.root));
    own.extend(above.flat_map(named_in));

    let inside = project
        .working_dir
        .ancestors()
        .filter(|folder| folder.starts_with(&project.checkout))
        .chain(nested.iter().map(PathBuf::as_path));
    let cloned = inside.flat_map(|folder| {
        let rule_folders = adapters().flat_map(|adapter| adapter.rule_folders());
        named_in(folder).chain(rule_folders.flat_map(|name| markdown_under(&folder.join(name))))
    });

    let mut finder = Finder { places, seen: HashSet::new(), found: Vec::new() };
    // A cloned repository must not be able to pull the user's other files into the memory.
    cloned.for_each(|path| finder.visit(&path, Some(&project.checkout), 0));
    own.iter().for_each(|path| finder.visit(path, None, 0));
    finder.found
}

fn named_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    NAMES.iter().map(|name| folder.join(name))
}

/// Such a rule file is the user's own, even where the checkout is the home folder.
pub(crate) fn is_in_agents_folder(places: &Places, rule_file: &Path) -> bool {
    adapters().filter_map(|adapter| adapter.global_rules_folder(places)).any(|folder| rule_file.starts_with(folder))
}

/// Case does not count, as on some file systems.
pub(crate) fn is_rule_file_name(name: &str) -> bool {
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The folders below the checkout's root that hold rule files. It walks the whole checkout.
pub(crate) fn nested_rule_folders(checkout: &Path) -> Vec<PathBuf> {
    const MOST_ENTRIES: usize = 300_000;
    let entries = ignore::WalkBuilder::new(checkout).require_git(false).build().flatten().take(MOST_ENTRIES);
    let files = entries.filter(|entry| entry.depth() > 1 && NAMES.iter().any(|name| entry.file_name() == *name));
    let mut folders: Vec<PathBuf> = files.filter_map(|entry| Some(entry.path().parent()?.to_owned())).collect();
    folders.sort();
    folders.dedup();
    folders
}

struct Finder<'a> {
    places: &'a Places,
    seen: HashSet<PathBuf>,
    found: Vec<PathBuf>,
}

impl Finder<'_> {
    fn visit(&mut self, path: &Path, within: Option<&Path>, depth: usize) {
        let Some(real) = path.is_file().then(|| dunce::canonicalize(path).ok()).flatten() else { return };
        let is_allowed = |path: &Path| {
            within.is_none_or(|folder| path.starts_with(folder)) && !path.iter().any(|part| part == ".git")
        };
        if !is_allowed(&real) || !self.seen.insert(real.clone()) {
            return;
        }
        self.found.push(real.clone());
        let Some(document) = (depth < IMPORT_DEPTH).then(|| Document::read(&real).ok()).flatten().flatten() else {
            return;
        };
        for import in imports(&document.text).into_iter().flat_map(crate::base::text::spellings) {
            let target = real.with_file_name("").join(self.places.expand_home(&import));
            if is_prose(&target) {
                self.visit(&target, within, depth + 1);
            }
        }
    }
}

/// The `@path` words outside code.
fn imports(text: &str) -> Vec<&str> {
    let mut fences = Fences::default();
    let prose = text.lines().filter(move |line| !fences.is_code(line)).flat_map(|line| line.split('`').step_by(2));
    let words = prose.flat_map(str::split_whitespace).filter_map(|word| word.trim_start_matches('(').strip_prefix('@'));
    words
        .map(|word| word.trim_end_matches(['.', ',', ';', ':', ')', '!', '?']))
        .filter(|word| !word.is_empty())
        .collect()
}

/// Imports also name code and settings, which are not memory.
fn is_prose(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_markdown(&name) || name.ends_with(".txt") || name.ends_with(".mdc") || !name.contains('.')
}
