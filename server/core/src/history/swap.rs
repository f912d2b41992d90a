//! Replaces one file, only if it holds what we expect, beside writers who take no lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::error::{IoContext, Result};
use crate::base::{digest, disk};
use crate::notes::FileChange;

pub(super) struct Swap<'a> {
    /// The file itself, where the change's path is a link to it.
    pub path: PathBuf,
    pub operation: &'a str,
    pub change: &'a FileChange,
    /// Where bytes go that would otherwise be lost.
    pub displaced: PathBuf,
}

impl Swap<'_> {
    /// Makes the change. `false` where the file does not hold its before image.
    pub(super) fn forward(&self) -> Result<bool> {
        self.replace(self.before(), self.change.after.as_deref(), self.change.modified, self.change.mode)
    }

    /// Takes the change back. `false` where the file does not hold its after image.
    pub(super) fn backward(&self) -> Result<bool> {
        let before = self.change.before.as_ref();
        let modified = before.map(|before| before.modified);
        let mode = before.and_then(|before| before.mode);
        self.replace(self.change.after.as_deref(), self.before(), modified, mode)
    }

    /// After a kill: puts back a save that crossed ours and was swapped out a moment before.
    pub(super) fn put_back_crossing_edit(&self) -> Result<()> {
        let spare = self.spare();
        if disk::read_if_present(&spare)?.is_none_or(|bytes| self.is_ours(&bytes)) {
            return Ok(());
        }
        match disk::read_if_present(&self.path)? {
            None => create(&spare, &self.path).map(drop).at("write", &self.path),
            // Where files cannot be exchanged, none was.
            Some(now) if self.is_image(&now) => exchange(&spare, &self.path).or(Ok(())),
            Some(_) => Ok(()),
        }
    }

    /// Removes the working file, keeping its bytes unless they are ours.
    pub(super) fn clear_leftover(&self) -> Result<()> {
        let spare = self.spare();
        let Some(bytes) = disk::read_if_present(&spare)? else { return Ok(()) };
        if !self.is_ours(&bytes) {
            let kept = self.keep(&bytes)?;
            tracing::warn!("an edit to {} crossed ours, and is kept in {}", self.change.path, kept.display());
        }
        fs::remove_file(&spare).at("remove", &spare)
    }

    pub(super) fn keep(&self, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.displaced.join(digest::revision(bytes)).join(&self.change.path);
        disk::write_private(&path, bytes).map(|()| path)
    }

    fn replace(
        &self,
        expected: Option<&[u8]>,
        new: Option<&[u8]>,
        modified: Option<SystemTime>,
        mode: Option<u32>,
    ) -> Result<bool> {
        let path = &self.path;
        let spare = self.spare();
        let parent = path.parent().unwrap_or(path);
        let attempt = || {
            if let Some(bytes) = new {
                disk::create_private_dir(parent)?;
                stage(&spare, bytes, path, modified, mode).at("write", path)?;
            }
            if disk::read_if_present(path)?.as_deref() != expected {
                return Ok(false);
            }
            take_place(path, &spare, expected, new.is_some()).at("write", path)
        };
        let outcome = attempt();
        self.clear_leftover()?;
        // A rename is durable only once its folder is. Some systems cannot sync a folder.
        let _ = File::open(parent).and_then(|folder| folder.sync_all());
        outcome
    }

    fn images(&self) -> impl Iterator<Item = &[u8]> {
        self.before().into_iter().chain(self.change.after.as_deref())
    }

    fn is_image(&self, bytes: &[u8]) -> bool {
        self.images().any(|image| image == bytes)
    }

    /// A kill can leave the start of an image.
    fn is_ours(&self, bytes: &[u8]) -> bool {
        self.images().any(|image| image.starts_with(bytes))
    }

    fn before(&self) -> Option<&[u8]> {
        self.change.before.as_ref().map(|before| before.bytes.as_slice())
    }

    fn spare(&self) -> PathBuf {
        self.path.with_file_name(format!(
            ".dreamkeep-{}-{}.tmp",
            self.operation,
            digest::revision(self.change.path.as_bytes())
        ))
    }
}

fn stage(
    spare: &Path,
    bytes: &[u8],
    original: &Path,
    modified: Option<SystemTime>,
    mode: Option<u32>,
) -> io::Result<()> {
    let mut file = File::create(spare)?;
    disk::inherit(&file, original, mode)?;
    file.write_all(bytes)?;
    if let Some(time) = modified {
        file.set_modified(time)?;
    }
    file.sync_all()
}

/// Puts `spare` at `path`, or removes `path`. What stood there lands in `spare`, where a save
/// that came after our last look can still be noticed and put back.
fn take_place(path: &Path, spare: &Path, expected: Option<&[u8]>, has_new: bool) -> io::Result<bool> {
    let Some(expected) = expected else { return if has_new { create(spare, path) } else { Ok(true) } };
    if !has_new {
        match fs::rename(path, spare) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
            moved => moved?,
        }
        return if fs::read(spare)? == expected { Ok(true) } else { create(spare, path).map(|_| false) };
    }
    match exchange(spare, path) {
        Ok(()) => {}
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
        // This file system cannot exchange files. A plain rename is still atomic.
        Err(_) => return fs::rename(spare, path).map(|()| true),
    }
    if fs::read(spare)? == expected { Ok(true) } else { exchange(spare, path).map(|()| false) }
}

/// Renames, unless something has appeared at `to`.
fn create(from: &Path, to: &Path) -> io::Result<bool> {
    match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from).map(|()| true),
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        // Some file systems have no hard links.
        Err(_) => fs::rename(from, to).map(|()| true),
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
