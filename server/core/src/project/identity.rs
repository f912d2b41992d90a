//! Tells a repository that was moved, copied or cloned again from a new one that only looks like it.
//!
//! Shared commits prove nothing, since all that is made from one template has them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::git::{Repository, is_same_remote};
use crate::base::{digest, disk};

/// How much of each end of the reflog is read.
const REFLOG_BYTES: u64 = 16 << 10;

/// What is recorded of a project's folder, to know it again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Identity {
    pub remote: Option<String>,
    /// What a folder keeps when it is renamed: its inode, and since those are reused, the time of its creation.
    /// It is stored in the column `birthmark`.
    pub folder_id: Option<String>,
    /// The hash of the reflog's first entry. A copy has the same, and a clone has its own.
    pub reflog_start: Option<String>,
    /// The newest commit that was made in this very repository.
    pub own_commit: Option<String>,
    /// All that data format 1 recorded of a repository without a remote.
    pub first_commit: Option<String>,
}

/// A project's folder as it is now.
pub(super) struct Observed<'a> {
    pub identity: Identity,
    pub repository: Option<&'a Repository>,
    first_entry: Option<ReflogEntry>,
}

struct ReflogEntry {
    line: String,
    commit: String,
    action: String,
}

impl<'a> Observed<'a> {
    pub(super) fn at(root: &Path, repository: Option<&'a Repository>) -> Self {
        let reflog = repository.map(|repository| repository.common_dir.join("logs/HEAD"));
        let first_entry = reflog.as_deref().and_then(first_entry);
        let identity = Identity {
            remote: repository.and_then(Repository::remote),
            folder_id: folder_id(root),
            reflog_start: first_entry.as_ref().map(|entry| digest::short_id(&[entry.line.as_bytes()], 12)),
            own_commit: reflog.as_deref().and_then(newest_own_commit),
            first_commit: None,
        };
        Self { identity, repository, first_entry }
    }

    /// Whether another repository has taken the path at which `known` was recorded. In doubt, none has.
    pub(super) fn replaces(&self, known: &Identity) -> bool {
        let Some(repository) = self.repository else { return false };
        let has_other_reflog = known.reflog_start.is_some() && known.reflog_start != self.identity.reflog_start;
        let is_other_folder =
            known.folder_id.as_ref().zip(self.identity.folder_id.as_ref()).is_some_and(|(then, now)| then != now);
        let is_new_clone = has_other_reflog && self.began_with("clone").is_some();
        if self.shares_remote_with(known) || !(is_other_folder || is_new_clone) {
            return false;
        }
        match &known.own_commit {
            Some(commit) => repository.has_commit(commit) == Some(false),
            None => has_other_reflog,
        }
    }

    /// Whether this is what was recorded as `known` at another path.
    pub(super) fn continues(&self, known: &Identity) -> bool {
        self.is_folder_of(known) || self.shares_remote_with(known) || self.is_copy_of(known)
    }

    pub(super) fn is_folder_of(&self, known: &Identity) -> bool {
        known.folder_id.is_some() && known.folder_id == self.identity.folder_id && !self.replaces(known)
    }

    pub(super) fn shares_remote_with(&self, known: &Identity) -> bool {
        known.remote.as_ref().zip(self.identity.remote.as_ref()).is_some_and(|(then, now)| is_same_remote(then, now))
    }

    /// A move to another disk makes a copy.
    fn is_copy_of(&self, known: &Identity) -> bool {
        let Some(repository) = self.repository else { return false };
        if known.remote.is_some() {
            return false;
        }
        if let Some(first_commit) = &known.first_commit {
            return self.began_with("commit") == Some(first_commit);
        }
        known.reflog_start == self.identity.reflog_start
            && known.own_commit.as_ref().is_some_and(|commit| repository.has_commit(commit) == Some(true))
    }

    /// What to record in place of `known`.
    pub(super) fn updating(&self, known: &Identity) -> Identity {
        // An empty folder may be waiting for its clone.
        if self.repository.is_none() && (known.remote.is_some() || known.reflog_start.is_some()) {
            return known.clone();
        }
        let is_same_reflog = known.reflog_start == self.identity.reflog_start;
        let earlier_commit = known.own_commit.clone().filter(|_| is_same_reflog);
        Identity { own_commit: self.identity.own_commit.clone().or(earlier_commit), ..self.identity.clone() }
    }

    /// The commit of the reflog's first entry, if `action` made that entry.
    fn began_with(&self, action: &str) -> Option<&String> {
        self.first_entry.as_ref().filter(|entry| entry.action == action).map(|entry| &entry.commit)
    }
}

impl ReflogEntry {
    /// `OLD NEW WHO WHEN\tACTION (DETAIL): MESSAGE`
    fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line).into_owned();
        let (head, message) = line.split_once('\t')?;
        let commit = head.split(' ').nth(1).filter(|id| id.len() >= 40 && id.bytes().all(|b| b.is_ascii_hexdigit()))?;
        Some(Self { commit: commit.to_owned(), action: message.split([' ', ':']).next()?.to_owned(), line })
    }
}

fn first_entry(reflog: &Path) -> Option<ReflogEntry> {
    let lines = BufReader::new(File::open(reflog).ok()?.take(REFLOG_BYTES)).split(b'\n');
    lines.map_while(Result::ok).find_map(|line| ReflogEntry::parse(&line))
}

fn newest_own_commit(reflog: &Path) -> Option<String> {
    let mut file = File::open(reflog).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(REFLOG_BYTES))).ok()?;
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    let commits = lines.filter_map(|line| ReflogEntry::parse(&line)).filter(|entry| entry.action == "commit");
    commits.last().map(|entry| entry.commit)
}

fn folder_id(root: &Path) -> Option<String> {
    let metadata = root.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode}:{}", disk::nanoseconds(metadata.created().ok()?)))
}
