//! Looks through a working tree for files by their endings, and for names in its code.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use aho_corasick::AhoCorasick;
use ignore::WalkBuilder;

use super::{path, symbol};

/// A larger file is data or a bundle.
const FILE_BYTES: u64 = 2 << 20;
/// A tree of this many files takes milliseconds, so it is read to its end whatever the time.
pub(super) const SMALL_TREE: usize = 300;

/// The files that are not ignored, with forward slashes. `None` where the time ran out.
pub(super) fn files(root: &Path, deadline: Instant) -> Option<Vec<String>> {
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).parents(false).git_global(false).require_git(false);
    // A folder with its own `.git` is another project, or another worktree of this one.
    walk.filter_entry(|entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_foreign = is_folder && entry.path().join(".git").exists();
        !is_foreign && ![".git", "node_modules", ".venv"].iter().any(|name| entry.file_name() == *name)
    });
    let mut files = Vec::new();
    for (count, entry) in walk.build().flatten().enumerate() {
        if count > 2 * SMALL_TREE && Instant::now() > deadline {
            return None;
        }
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.push(entry.path().strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/"));
        }
    }
    files.sort();
    Some(files)
}

/// Whether `path` exists, or leads where we cannot look: through a link or a closed folder.
pub(super) fn may_exist(root: &Path, path: &str) -> bool {
    let mut place = root.to_owned();
    for name in path.split('/') {
        place.push(name);
        match place.symlink_metadata() {
            Ok(found) if found.is_symlink() => break,
            Ok(_) => {}
            Err(cause) => return cause.kind() == std::io::ErrorKind::PermissionDenied,
        }
    }
    true
}

/// The bytes of a plain file of usual size.
pub(super) fn read(file: &Path) -> Option<Vec<u8>> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= FILE_BYTES)?;
    std::fs::read(file).ok()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Definition,
    Mention,
}

/// For each of `names`, the first of `files` that has it. `None` where the time ran out.
pub(super) fn locate(
    root: &Path,
    files: &[String],
    names: &[&str],
    wanted: Wanted,
    deadline: Instant,
) -> Option<HashMap<String, String>> {
    let matcher = AhoCorasick::new(names).ok()?;
    let mut homes = HashMap::new();
    let is_read = |file: &&String| match wanted {
        Wanted::Definition => path::is_code(file) && !path::is_volatile(file),
        Wanted::Mention => path::is_code(file),
    };
    for (count, file) in files.iter().filter(is_read).enumerate() {
        if homes.len() == names.len() {
            break;
        }
        if count > SMALL_TREE && Instant::now() > deadline {
            return None;
        }
        let code = read(&root.join(file)).unwrap_or_default();
        for found in matcher.find_overlapping_iter(&code) {
            let name = names[found.pattern()];
            let range = found.range();
            if !homes.contains_key(name)
                && symbol::is_whole(&code, &range)
                && (wanted == Wanted::Mention || symbol::is_definition(&code, &range))
            {
                homes.insert(name.to_owned(), file.clone());
            }
        }
    }
    Some(homes)
}
