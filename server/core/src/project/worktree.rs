//! One git worktree: where its branches stand, read from files, and git itself for all else.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::git::{Repository, first_line, git_dir};
use crate::base::git::Git;

/// The usual names of the branch that others are merged into.
const TRUNKS: [&str; 3] = ["main", "master", "trunk"];
const REFTABLE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub(crate) struct Worktree {
    pub folder: PathBuf,
    git_dir: PathBuf,
    repository: Repository,
}

impl Worktree {
    pub(crate) fn around(folder: &Path) -> Option<Self> {
        let repository = Repository::around(folder)?;
        Some(Self { folder: repository.checkout.clone(), git_dir: git_dir(&repository.checkout)?, repository })
    }

    /// The worktrees of its repository that still exist, this one included.
    pub(crate) fn all(&self) -> Vec<Self> {
        let folders = [self.repository.root.clone()].into_iter().chain(self.repository.worktrees());
        let found = folders.filter(|folder| folder.join(".git").exists()).filter_map(|folder| Self::around(&folder));
        found.filter(|other| other.repository.root == self.repository.root).collect()
    }

    /// The address of the repository's remote, as `host/owner/name`.
    pub(crate) fn remote(&self) -> Option<String> {
        self.repository.remote()
    }

    pub(crate) fn branch(&self) -> Option<String> {
        Some(self.target("HEAD")?.strip_prefix("refs/heads/")?.to_owned())
    }

    /// The commit that is checked out. A new repository has none.
    pub(crate) fn head(&self) -> Option<String> {
        match self.target("HEAD") {
            Some(reference) => self.commit_of(&reference),
            None => self.commit_of("HEAD"),
        }
    }

    /// Where `branch` stands here, and then where it stands on `origin`.
    pub(crate) fn tips(&self, branch: &str) -> impl Iterator<Item = String> {
        let references = ["refs/heads/", "refs/remotes/origin/"].map(|kind| format!("{kind}{branch}"));
        references.into_iter().filter_map(|reference| self.commit_of(&reference))
    }

    /// The branch that others are merged into.
    pub(crate) fn trunk(&self) -> Option<String> {
        let declared = self.target("refs/remotes/origin/HEAD");
        let declared = declared.as_deref().and_then(|target| target.strip_prefix("refs/remotes/origin/"));
        declared.into_iter().chain(TRUNKS).find(|name| self.tips(name).next().is_some()).map(str::to_owned)
    }

    /// When it last changed branches.
    pub(crate) fn switched(&self) -> Option<SystemTime> {
        self.git_dir.join("HEAD").metadata().ok()?.modified().ok().filter(|_| !self.has_reftable())
    }

    /// The file that changes when something is staged.
    pub(crate) fn index_file(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// The files that change when its `HEAD` moves.
    pub(crate) fn head_files(&self) -> [PathBuf; 3] {
        ["HEAD", "logs/HEAD", "reftable/tables.list"].map(|name| self.git_dir.join(name))
    }

    pub(crate) fn git(&self) -> Git<'_> {
        Git::at(&self.folder)
    }

    fn target(&self, reference: &str) -> Option<String> {
        if self.has_reftable() {
            return self.line_from_git(&["symbolic-ref", "--quiet", reference]);
        }
        Some(first_line(&self.file_of(reference))?.strip_prefix("ref: ")?.to_owned())
    }

    fn commit_of(&self, reference: &str) -> Option<String> {
        let packed = || {
            let packed = std::fs::read_to_string(self.repository.common_dir.join("packed-refs")).ok()?;
            packed.lines().find_map(|line| Some(line.strip_suffix(reference)?.strip_suffix(' ')?.to_owned()))
        };
        let commit = match self.has_reftable() {
            true => self.line_from_git(&["rev-parse", "--quiet", "--verify", reference]),
            false => first_line(&self.file_of(reference)).or_else(packed),
        };
        commit.filter(|commit| commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    fn file_of(&self, reference: &str) -> PathBuf {
        if reference == "HEAD" { &self.git_dir } else { &self.repository.common_dir }.join(reference)
    }

    /// Such a repository keeps its references in a binary table.
    fn has_reftable(&self) -> bool {
        self.repository.common_dir.join("reftable").is_dir()
    }

    fn line_from_git(&self, arguments: &[&str]) -> Option<String> {
        self.git().timeout(REFTABLE_TIMEOUT).line(arguments)
    }
}
