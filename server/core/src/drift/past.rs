//! Asks git what this line of history has of a change, a symbol or a branch.

use std::collections::HashSet;

use super::answers::{Answer, Answers};
use super::listing::Listings;
use super::record::Place;
use crate::base::git::Git;
use crate::project::Worktree;

/// How far back a squashed or rebased copy of a branch is looked for.
const MOST_COMMITS: &str = "--max-count=2000";

pub(super) struct GitHistory<'a> {
    pub worktree: &'a Worktree,
    pub head: &'a str,
    pub answers: &'a Answers,
    pub listings: &'a Listings,
}

impl GitHistory<'_> {
    /// Whether this line of history has a change to `path` that `commit` lacks.
    pub(super) fn has_touched(&self, commit: &str, path: &str) -> Answer<bool> {
        let since = format!("{commit}..{}", self.head);
        self.answers
            .get(&["touched", &since, path], || Ok(!self.git(&["rev-list", "-1", &since, "--", path])?.is_empty()))
    }

    /// Whether `name` ever stood in the file `home`, in this line of history.
    pub(super) fn ever_named(&self, name: &str, home: &str) -> Answer<bool> {
        self.answers.get(&["named", self.head, name, home], || {
            let name = format!("-S{name}");
            Ok(!self.git(&["log", "-1", "--format=%H", &name, self.head, "--", home])?.is_empty())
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
        let own = versions(&own);
        let their_files = versions(&theirs);
        let subject = self.git(&["log", "-1", "--format=%s", tip])?;
        let is_quoted = |line: &str| {
            let line = line.trim_start_matches(['*', ' ']);
            line.strip_prefix(subject.trim()).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
        };
        Ok(2 * own.intersection(&their_files).count() > own.len() || theirs.lines().any(is_quoted))
    }

    fn reaches(&self, commit: &str, target: &str) -> Answer<bool> {
        self.holds(&["merge-base", "--is-ancestor", commit, target])
    }

    pub(super) fn holds(&self, arguments: &[&str]) -> Answer<bool> {
        Ok(self.runner().holds(arguments)?)
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Answer<String> {
        Ok(self.runner().text(arguments)?)
    }

    pub(super) fn runner(&self) -> Git<'_> {
        self.worktree.git().timeout(self.answers.timeout.for_git())
    }
}

/// The new content and the path of each file in a raw diff.
fn versions(diff: &str) -> HashSet<(&str, &str)> {
    let files = diff.lines().filter_map(|line| line.strip_prefix(':')?.split_once('\t'));
    files.filter_map(|(facts, path)| Some((facts.split(' ').nth(3)?, path))).collect()
}
