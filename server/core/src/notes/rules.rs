//! Finds the rule files that agents load, in all their scopes and with their imports. They are never written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Document, Fences};
use crate::base::places::Places;
use crate::project::Project;

const NAMES: [&str; 6] =
    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"];
/// Claude Code follows imports this deep.
const IMPORT_DEPTH: usize = 5;

/// The real paths of the rule files. `nested` are folders of the checkout that are known to hold some.
pub(crate) fn rule_files(places: &Places, project: &Project, nested: &[PathBuf]) -> Vec<PathBuf> {
    let mut own =
        vec![places.codex.join("AGENTS.md"), places.opencode_config.join("AGENTS.md"), places.gemini.join("GEMINI.md")];
    for folder in [&places.claude_managed, &places.claude] {
        own.push(folder.join("CLAUDE.md"));
        own.extend(markdown_under(&folder.join("rules")));
    }
    // A worktree inside the main checkout must not see the same rules twice.
    let above = project.checkout.ancestors().skip(1).filter(|folder| !folder.starts_with(&project.root));
    own.extend(above.flat_map(|folder| NAMES.map(|name| folder.join(name))));

    let inside = project
        .working_dir
        .ancestors()
        .filter(|folder| folder.starts_with(&project.checkout))
        .chain(nested.iter().map(PathBuf::as_path));
    let cloned = inside.flat_map(|folder| {
        NAMES.map(|name| folder.join(name)).into_iter().chain(markdown_under(&folder.join(".claude/rules")))
    });

    let mut finder = Finder { places, seen: HashSet::new(), found: Vec::new() };
    // A cloned repository must not be able to pull the user's other files into the memory.
    cloned.for_each(|path| finder.visit(&path, Some(&project.checkout), 0));
    own.iter().for_each(|path| finder.visit(path, None, 0));
    finder.found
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
    super::is_markdown(&name) || name.ends_with(".txt") || name.ends_with(".mdc") || !name.contains('.')
}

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
