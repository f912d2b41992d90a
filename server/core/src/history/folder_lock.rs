//! The write lock. It belongs to the memory folder itself, so every process finds the same one,
//! whatever its environment, and the folder still holds nothing but Markdown.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use crate::base::error::Result;

#[cfg(unix)]
pub(super) struct FolderLock {
    _held: crate::base::disk::Lock,
}

#[cfg(unix)]
impl FolderLock {
    pub(super) fn take(folder: &Path, timeout: Duration) -> Result<Option<Self>> {
        let handle = crate::base::error::IoContext::at(File::open(folder), "open", folder)?;
        Ok(crate::base::disk::Lock::acquire(handle, folder, timeout)?.map(|_held| Self { _held }))
    }
}

/// Windows cannot lock a folder. A file that is shared with nobody and deleted on close does the same.
#[cfg(windows)]
pub(super) struct FolderLock {
    _held: File,
}

#[cfg(windows)]
impl FolderLock {
    pub(super) fn take(folder: &Path, timeout: Duration) -> Result<Option<Self>> {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
        const ERROR_ACCESS_DENIED: i32 = 5;
        const ERROR_SHARING_VIOLATION: i32 = 32;

        let path = folder.join(".dreamkeep.lock");
        let started = std::time::Instant::now();
        loop {
            let mut options = File::options();
            options.write(true).create(true).truncate(false).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
            match options.open(&path) {
                Ok(_held) => return Ok(Some(Self { _held })),
                // Access is also denied for the moment in which the last holder's file is being deleted.
                Err(cause) if matches!(cause.raw_os_error(), Some(ERROR_SHARING_VIOLATION | ERROR_ACCESS_DENIED)) => {
                    if started.elapsed() >= timeout {
                        return Ok(None);
                    }
                    std::thread::sleep(Duration::from_millis(2));
                }
                Err(cause) => return Err(crate::Error::io("lock", &path, &cause)),
            }
        }
    }
}
