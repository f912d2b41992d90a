//! Asks git what became of a file, a symbol or a branch.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::answers::{Answer, Answers, Unsure};
use super::record::Place;
use super::scan;
use crate::base::disk;
use crate::project::Worktree;

/// How many renames of one file are followed.
const MOST_MOVES: usize = 8;
/// How many files of a folder are looked for, to tell where it went.
const MOST_SAMPLES: usize = 4;
/// How far back a squashed or rebased copy of a branch is looked for.
const MOST_COMMITS: &str = "--max-count=2000";

/// What git knows of a path that is not in the working tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Fate {
    /// This line of history never had it.
    Unknown,
    /// A sparse checkout leaves it out.
    Hidden,
    /// It is still staged, so git does not know yet.
    Unstaged,
    Deleted,
    MovedTo(String),
}

pub(super) struct Past<'a> {
    pub worktree: &'a Worktree,
    pub head: &'a str,
    pub answers: &'a Answers,
}

impl Past<'_> {
    pub(super) fn fate(&self, path: &str) -> Answer<Fate> {
        let staged = disk::stamp([self.worktree.index_file()]).to_string();
        self.answers.get(&["fate", self.head, &staged, path], || {
            let listed = self.git(&["ls-files", "-t", "--", path])?;
            if !listed.is_empty() {
                return Ok(if listed.starts_with("S ") { Fate::Hidden } else { Fate::Unstaged });
            }
            let staged = self.git(&["diff-index", "--cached", "-M", "--name-status", "-z", self.head])?;
            let mut now = path.to_owned();
            for moves in 0..MOST_MOVES {
                let last = self.last_change(self.head, &now)?;
                let next = match moved_to(&staged, &now) {
                    Some(next) => Some(next),
                    None if last.is_empty() => return Ok(if moves == 0 { Fate::Unknown } else { Fate::Deleted }),
                    None => moved_to(
                        &self.git(&["diff-tree", "-r", "-m", "-M", "--name-status", "-z", "--no-commit-id", &last])?,
                        &now,
                    ),
                };
                match next {
                    Some(next) if self.worktree.folder.join(&next).exists() => return Ok(Fate::MovedTo(next)),
                    Some(next) => now = next,
                    None => break,
                }
            }
            Ok(Fate::Deleted)
        })
    }

    /// Where the file or folder `path` has been moved without git: to an untracked file with most of the same lines.
    pub(super) fn unstaged_fate(&self, path: &str) -> Answer<Fate> {
        let root = &self.worktree.folder;
        // The move has changed the time of the folder that it left.
        let left = root.join(path).ancestors().find(|folder| folder.exists()).map(Path::to_owned);
        let state = disk::stamp(left.into_iter().chain([self.worktree.index_file()])).to_string();
        self.answers.get(&["unstaged", &state, path], || {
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
                    return Ok(Fate::MovedTo(new[..new.len() - inner.len()].to_owned()));
                }
            }
            Ok(Fate::Deleted)
        })
    }

    /// Whether `path` existed at or before `commit`.
    pub(super) fn ever_had(&self, commit: &str, path: &str) -> Answer<bool> {
        self.answers.get(&["had", commit, path], || Ok(!self.last_change(commit, path)?.is_empty()))
    }

    /// Whether this line of history has a change to `path` that `commit` lacks.
    pub(super) fn has_touched(&self, commit: &str, path: &str) -> Answer<bool> {
        self.ever_had(&format!("{commit}..{}", self.head), path)
    }

    /// Whether `name` ever stood in the file `home`, in this line of history.
    pub(super) fn ever_named(&self, name: &str, home: &str) -> Answer<bool> {
        self.answers.get(&["named", self.head, name, home], || {
            let name = format!("-S{name}");
            Ok(!self.git(&["log", "-1", "--format=%H", &name, self.head, "--", home])?.is_empty())
        })
    }

    pub(super) fn is_ignored(&self, path: &str) -> Answer<bool> {
        self.answers.get(&["ignored", self.head, path], || {
            self.holds(&["--no-literal-pathspecs", "check-ignore", "--quiet", "--", path])
        })
    }

    /// Whether the work on `branch` that a note from `origin` saw has reached neither this checkout nor the trunk.
    pub(super) fn is_unmerged(&self, branch: &str, origin: &Place) -> Answer<bool> {
        let (Some(trunk), Some(commit)) = (self.worktree.trunk(), origin.commit.as_deref()) else { return Ok(false) };
        // A branch that is gone was given up, or squashed and deleted: there is no telling which.
        let Some(tip) = self.worktree.tips(branch).next().filter(|_| branch != trunk) else { return Ok(false) };
        let mut targets: Vec<String> = self.worktree.tips(&trunk).chain([self.head.to_owned()]).collect();
        targets.dedup();
        let is_merged = self.answers.get(&["merged", commit, &tip, &targets.join(" ")], || {
            let is_shared = origin.trunk_commit.as_deref().map_or(Ok(false), |trunk| self.reaches(commit, trunk))?;
            // A branch with no commit of its own yet had its work in the working tree, and next in its first commit.
            let later = if is_shared {
                self.git(&["rev-list", "--first-parent", &format!("{commit}..{tip}")])?
            } else {
                commit.into()
            };
            let Some(work) = later.lines().last() else { return Ok(None) };
            for target in &targets {
                if self.reaches(work, target)? || self.reaches(&tip, target)? || self.has_copy(&tip, target)? {
                    return Ok(Some(true));
                }
            }
            Ok(Some(false))
        })?;
        let is_in_progress = || self.worktree.all().iter().any(|other| other.branch().as_deref() == Some(branch));
        Ok(is_merged.map_or_else(is_in_progress, |is_merged| !is_merged))
    }

    /// Whether `target` has the work of `tip` squashed or rebased: most of its files, or its last subject.
    fn has_copy(&self, tip: &str, target: &str) -> Answer<bool> {
        let base = self.git(&["merge-base", tip, target])?;
        let own = self.git(&["diff-tree", "-r", "--no-renames", base.trim(), tip])?;
        let since = format!("{}..{target}", base.trim());
        let theirs = self.git(&["log", MOST_COMMITS, "--raw", "--no-abbrev", "--no-renames", "--format=%B", &since])?;
        let (own, their_files) = (versions(&own), versions(&theirs));
        let subject = self.git(&["log", "-1", "--format=%s", tip])?;
        let is_quoted = |line: &str| {
            let line = line.trim_start_matches(['*', ' ']);
            line.strip_prefix(subject.trim()).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
        };
        Ok(2 * own.intersection(&their_files).count() > own.len() || theirs.lines().any(is_quoted))
    }

    fn last_change(&self, commit: &str, path: &str) -> Answer<String> {
        Ok(self.git(&["rev-list", "-1", commit, "--", path])?.trim().to_owned())
    }

    fn reaches(&self, commit: &str, target: &str) -> Answer<bool> {
        self.holds(&["merge-base", "--is-ancestor", commit, target])
    }

    /// For a command that says yes or no by its exit code.
    fn holds(&self, arguments: &[&str]) -> Answer<bool> {
        self.worktree.git().timeout(self.answers.timeout.for_git()).holds(arguments).map_err(unsure)
    }

    fn git(&self, arguments: &[&str]) -> Answer<String> {
        self.worktree.git().timeout(self.answers.timeout.for_git()).text(arguments).map_err(unsure)
    }
}

fn unsure(cause: std::io::Error) -> Unsure {
    if cause.kind() == std::io::ErrorKind::TimedOut { Unsure::TooSlow } else { Unsure::Failed }
}

/// Whether more than half of the longer text is lines that both have, which is about git's own measure.
fn is_similar(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
    let size = |lines: &HashSet<&str>| lines.iter().map(|line| line.len()).sum::<usize>();
    2 * size(&(&old & &new)) > size(&old).max(size(&new))
}

/// The new content and the path of each file in a raw diff.
fn versions(diff: &str) -> HashSet<(&str, &str)> {
    let files = diff.lines().filter_map(|line| line.strip_prefix(':')?.split_once('\t'));
    files.filter_map(|(facts, path)| Some((facts.split(' ').nth(3)?, path))).collect()
}

/// Where a `--name-status -z` listing moves the file `path`, or all that it moves out of the folder `path`.
fn moved_to(listing: &str, path: &str) -> Option<String> {
    let (mut fields, mut places) = (listing.split('\0'), HashSet::new());
    while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
        if status.starts_with(['R', 'C']) {
            let new = fields.next()?;
            let inner = old.strip_prefix(path).filter(|inner| inner.is_empty() || inner.starts_with('/'));
            places.extend(inner.map(|inner| new.strip_suffix(inner)));
        }
    }
    places.iter().next().filter(|_| places.len() == 1).copied().flatten().map(str::to_owned)
}
