//! Asks git whether it ever had a path, and where that is now.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::answers::{Answer, NoAnswer};
use super::listing::Listing;
use super::moves::Moves;
use super::past::GitHistory;
use super::scan;
use crate::base::disk;

/// How far back removals are looked for.
const MOST_COMMITS: &str = "--max-count=5000";
/// How many renames of one file are followed.
const MOST_MOVES: usize = 16;
/// An ending that more former paths share names none of them.
const MOST_NAMESAKES: usize = 8;
/// How many files of a folder are looked for, to tell where it went.
const MOST_SAMPLES: usize = 4;
const SUBMODULE_MODE: &str = " 160000 ";

/// What git's history and stage say of a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Fate {
    /// This line of history never had it, or it could be one of several.
    Unknown,
    /// It is ignored, in a submodule, or left out by a sparse checkout.
    OutOfSight,
    /// Git has it at this path. The working tree may not.
    At(String),
    Deleted,
}

impl GitHistory<'_> {
    /// The fate of the file or folder that was at exactly `path`.
    pub(super) fn fate(&self, path: &str) -> Answer<Fate> {
        self.answers.get(&["fate of path", self.head, &self.stage_stamp(), path], || self.follow(path))
    }

    /// The fate of what a note calls `cited`, which may be the end of a path, or no path of this project at all.
    pub(super) fn fate_of_cited(&self, cited: &str) -> Answer<Fate> {
        let fate = || {
            self.answers.get(&["fate of cited", self.head, &self.stage_stamp(), cited], || {
                let paths = self.paths_meant_by(cited)?;
                let mut fates = paths.iter().map(|path| self.follow(path)).collect::<Answer<Vec<_>>>()?;
                fates.dedup();
                Ok(fates.pop().filter(|_| fates.is_empty()).unwrap_or(Fate::Unknown))
            })
        };
        // Most are examples, which need no new look whenever something is staged.
        let depth = &self.listings.depth_stamp;
        let is_known = self.answers.get(&["known", self.head, depth, cited], || Ok(fate()? != Fate::Unknown))?;
        if is_known { fate() } else { Ok(Fate::Unknown) }
    }

    /// The present path that ends with `cited`, else the former ones.
    fn paths_meant_by(&self, cited: &str) -> Answer<BTreeSet<String>> {
        // A name alone could be any tool's file or folder, unless it is source code.
        let may_be_ending = cited.contains('/') || super::path::is_code(cited);
        let paths = |listing: &Listing| BTreeSet::from_iter(listing.ending_with(cited).map(|it| it.path.to_owned()));
        let mut found = paths(self.tracked()?);
        if found.len() > 1 {
            found.retain(|path| path == cited);
        } else if found.is_empty() {
            found = paths(self.removed()?);
            found.extend(paths(&Listing(self.staged()?.files_that_left().flat_map(|it| ["\t", it, "\0"]).collect())));
        }
        if found.contains(cited) || !may_be_ending || found.len() > MOST_NAMESAKES {
            found.retain(|path| path == cited);
        }
        Ok(found)
    }

    fn follow(&self, path: &str) -> Answer<Fate> {
        let tracked = self.tracked()?;
        let mut now = path.to_owned();
        for _ in 0..MOST_MOVES {
            let is_submodule = |path: &str| {
                tracked.at(path).next().is_some_and(|it| !it.is_folder && it.facts.contains(SUBMODULE_MODE))
            };
            if is_submodule(&now) || now.match_indices('/').any(|(at, _)| is_submodule(&now[..at])) {
                return Ok(Fate::OutOfSight);
            }
            let is_sparse = tracked.at(&now).next().map(|found| found.facts.starts_with('S'));
            if let Some(is_sparse) = is_sparse {
                return Ok(if is_sparse { Fate::OutOfSight } else { Fate::At(now) });
            }
            let staged = self.staged()?;
            let next = if staged.files_that_left().any(|file| Path::new(file).starts_with(&now)) {
                step(staged, &now)
            } else if let Some(removal) = self.removed()?.at(&now).next() {
                self.step_in(removal.facts, &now)?
            } else {
                Fate::Unknown
            };
            match next {
                Fate::At(next) => now = next,
                Fate::Deleted if self.is_ignored(&now)? => return Ok(Fate::OutOfSight),
                fate => return Ok(fate),
            }
        }
        Ok(Fate::Unknown)
    }

    /// Where the tracked file or folder `path` has been moved without git: to an untracked file with most of its lines.
    pub(super) fn unstaged_place(&self, path: &str) -> Answer<Option<String>> {
        let root = &self.worktree.folder;
        // The move has changed the time of the folder that it left.
        let left = root.join(path).ancestors().find(|folder| folder.exists()).map(Path::to_owned);
        let state = disk::stamp(left.into_iter().chain([self.worktree.index_file()])).to_string();
        self.answers.get(&["unstaged place", &state, path], || {
            let untracked = self.git(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            let tracked = self.git(&["ls-files", "-z", "--", path])?;
            for old in tracked.split_terminator('\0').take(MOST_SAMPLES) {
                let inner = old.strip_prefix(path).unwrap_or(old);
                let is_candidate =
                    |new: &&str| new.ends_with(inner) && Path::new(new).extension() == Path::new(old).extension();
                let candidates: Vec<&str> = untracked.split_terminator('\0').filter(is_candidate).collect();
                if candidates.is_empty() || candidates.len() > scan::SMALL_TREE {
                    continue;
                }
                let text = self.git(&["cat-file", "blob", &format!(":0:{old}")])?;
                let is_same = |new: &&str| {
                    scan::read(&root.join(new)).is_some_and(|new| is_similar(&text, &String::from_utf8_lossy(&new)))
                };
                if let [new] = candidates.into_iter().filter(is_same).collect::<Vec<_>>()[..] {
                    return Ok(Some(new[..new.len() - inner.len()].to_owned()));
                }
            }
            Ok(None)
        })
    }

    fn is_ignored(&self, path: &str) -> Answer<bool> {
        // Git cannot tell that something missing was a folder, but it can tell whether a file in it would be ignored.
        let probe = if super::path::is_file(path) { format!("./{path}") } else { format!("./{path}/file") };
        self.holds(&["--no-literal-pathspecs", "check-ignore", "--quiet", "--", &probe])
    }

    fn step_in(&self, commit: &str, path: &str) -> Answer<Fate> {
        let mut known = self.listings.moves.borrow_mut();
        let moves = known
            .entry(commit.to_owned())
            .or_insert_with(|| self.moves(&["diff-tree", "-r", "-m", "--no-commit-id", commit]));
        Ok(step(moves.as_ref().map_err(|unsure| *unsure)?, path))
    }

    fn moves(&self, diff: &[&str]) -> Answer<Moves> {
        let with = |likeness: &str| self.git(&[diff, &[likeness, "-l5000", "--name-status", "-z", "--"]].concat());
        match with("-M") {
            // A partial clone lacks old contents, and can pair only files that are the same.
            Err(NoAnswer::Failed) => Ok(Moves::parse(&with("-M100%")?, true)),
            listed => Ok(Moves::parse(&listed?, false)),
        }
    }

    fn staged(&self) -> Answer<&Moves> {
        once(&self.listings.staged, || self.moves(&["diff-index", "--cached", self.head]))
    }

    /// The facts of an entry are git's tag and the mode, with more after them.
    fn tracked(&self) -> Answer<&Listing> {
        once(&self.listings.tracked, || self.git(&["ls-files", "-z", "-t", "--stage"]).map(Listing))
    }

    /// Every file that a commit removed, with that commit, newest first. Only new commits are read.
    fn removed(&self) -> Answer<&Listing> {
        once(&self.listings.removed, || {
            let depth = &self.listings.depth_stamp;
            let kept = std::fs::read_to_string(&self.listings.file).unwrap_or_default();
            let kept = kept.strip_prefix(&format!("{depth} ")).and_then(|rest| rest.split_once('\n'));
            let brought_up_to_date = match kept {
                Some((head, entries)) if head == self.head => return Ok(Listing(entries.to_owned())),
                Some((head, entries)) => self.removals_since(head, entries).ok(),
                None => None,
            };
            let entries = brought_up_to_date.map_or_else(|| self.removals_in(self.head), Ok)?;
            self.answers.keep(&self.listings.file, &format!("{depth} {}\n{entries}", self.head));
            Ok(Listing(entries))
        })
    }

    /// `entries` were listed at the commit `then`, which may be on another branch.
    fn removals_since(&self, then: &str, entries: &str) -> Answer<String> {
        let undone = self.git(&["rev-list", &format!("{}..{then}", self.head), "--"])?;
        let undone: HashSet<&str> = undone.lines().collect();
        let stands = |entry: &&str| entry.split_once('\t').is_some_and(|(commit, _)| !undone.contains(commit));
        let mut all = self.removals_in(&format!("{then}..{}", self.head))?;
        all.extend(entries.split_inclusive('\0').filter(stands));
        Ok(all)
    }

    fn removals_in(&self, range: &str) -> Answer<String> {
        let commits = self.git(&["rev-list", MOST_COMMITS, range, "--"])?;
        let arguments = ["diff-tree", "--stdin", "-r", "-c", "-z", "--no-renames", "--diff-filter=D", "--name-only"];
        let listed = self.runner().input(&commits).text(&arguments)?;
        let commits: HashSet<&str> = commits.lines().collect();
        let mut commit = "";
        let mut entries = String::new();
        for field in listed.split_terminator('\0') {
            if commits.contains(field) {
                commit = field;
            } else {
                entries.extend([commit, "\t", field, "\0"]);
            }
        }
        Ok(entries)
    }

    fn stage_stamp(&self) -> String {
        format!("{} {}", disk::stamp([self.worktree.index_file()]), self.listings.depth_stamp)
    }
}

fn step(moves: &Moves, path: &str) -> Fate {
    match moves.new_place(path) {
        Some(place) => Fate::At(place),
        None if moves.may_hide_rename(path) => Fate::Unknown,
        None => Fate::Deleted,
    }
}

fn once<T>(cell: &OnceCell<Answer<T>>, ask: impl FnOnce() -> Answer<T>) -> Answer<&T> {
    cell.get_or_init(ask).as_ref().map_err(|unsure| *unsure)
}

/// Whether more than half of the longer text is lines that both have, which is about git's own measure.
fn is_similar(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
    let size = |lines: &HashSet<&str>| lines.iter().map(|line| line.len()).sum::<usize>();
    2 * size(&(&old & &new)) > size(&old).max(size(&new))
}
