//! Lists of paths from git, in which a file or folder is found by its whole path or by its ending.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use memchr::{memchr, memmem, memrchr};

use super::answers::Answer;
use super::moves::Moves;
use crate::base::disk;
use crate::project::{Repository, Worktree};

/// What git has listed so far. It is asked only for answers that are not remembered.
#[derive(Default)]
pub(super) struct Listings {
    /// Where the removals are kept between runs.
    pub file: PathBuf,
    /// Changes when a shallow clone is deepened.
    pub depth_stamp: String,
    pub tracked: OnceCell<Answer<Listing>>,
    pub staged: OnceCell<Answer<Moves>>,
    pub removed: OnceCell<Answer<Listing>>,
    pub moves: RefCell<HashMap<String, Answer<Moves>>>,
}

impl Listings {
    pub(super) fn new(file: PathBuf, worktree: Option<&Worktree>) -> Self {
        let repository = worktree.and_then(|worktree| Repository::around(&worktree.folder));
        let depth_stamp = disk::stamp(repository.map(|it| it.common_dir.join("shallow"))).to_string();
        Self { file, depth_stamp, ..Self::default() }
    }
}

/// Entries of the form `FACTS\tPATH\0`. It is searched as it is, which is faster than splitting it.
pub(super) struct Listing(pub String);

pub(super) struct Found<'a> {
    pub facts: &'a str,
    /// The entry's path, or the folder in it that was looked for.
    pub path: &'a str,
    pub is_folder: bool,
}

impl Listing {
    /// The entries at or below a path that is `ending`, or ends with those names.
    pub(super) fn ending_with<'a>(&'a self, ending: &'a str) -> impl Iterator<Item = Found<'a>> {
        let bytes = self.0.as_bytes();
        memmem::find_iter(bytes, ending.as_bytes()).filter_map(move |start| {
            let end = start + ending.len();
            let entry = memrchr(0, &bytes[..start]).map_or(0, |at| at + 1);
            let tab = entry + memchr(b'\t', &bytes[entry..start])?;
            let is_whole = matches!(bytes[start - 1], b'\t' | b'/') && matches!(bytes.get(end), Some(0 | b'/'));
            is_whole.then(|| Found {
                facts: &self.0[entry..tab],
                path: &self.0[tab + 1..end],
                is_folder: bytes[end] != 0,
            })
        })
    }

    /// The entries at or below `path`.
    pub(super) fn at<'a>(&'a self, path: &'a str) -> impl Iterator<Item = Found<'a>> {
        self.ending_with(path).filter(move |found| found.path == path)
    }
}
