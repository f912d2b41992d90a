//! Locks between processes. `base::locks` names them, and gives their order.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{FairMutex, Mutex};

use super::open_private;
use crate::base::error::{Error, Result};

/// A lock that the system frees when it is dropped, or when its holder dies.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    /// Locks the file `path`, creating it. `None` when another holder kept it for all of `timeout`.
    pub(in crate::base) fn on_file(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        Self::acquire(open_private(path)?, path, timeout)
    }

    /// The same beside any number of others who share it.
    pub(in crate::base) fn shared(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        Self::wait(open_private(path)?, File::try_lock_shared, path, timeout)
    }

    /// Locks an open file or folder. The threads of one process get it in the order in which they asked.
    pub(crate) fn acquire(file: File, path: &Path, timeout: Duration) -> Result<Option<Self>> {
        // A caller that does not wait skips the queue, or a thread that only waits there would pass for a holder.
        if timeout.is_zero() {
            return Self::wait(file, File::try_lock, path, timeout);
        }
        // Only the first in line polls. Else many threads burn the processor, and a newcomer may pass them for ever.
        let line = line_for(path);
        let started = Instant::now();
        let Some(_first_in_line) = line.try_lock_for(timeout) else { return Ok(None) };
        Self::wait(file, File::try_lock, path, timeout.saturating_sub(started.elapsed()))
    }

    /// Whether anyone has sole use of `path`. It writes nothing, and shares the lock for a moment.
    pub(in crate::base) fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(Self::wait(file, File::try_lock_shared, path, Duration::ZERO), Ok(None)))
    }

    fn wait(
        file: File,
        try_lock: fn(&File) -> std::result::Result<(), TryLockError>,
        path: &Path,
        timeout: Duration,
    ) -> Result<Option<Self>> {
        let started = Instant::now();
        loop {
            match try_lock(&file) {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, &cause)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that another thread is spawning shares the descriptor for a moment, so closing is not enough.
        let _ = self.0.unlock();
    }
}

/// Where this process's threads wait for sole use of `path`.
fn line_for(path: &Path) -> Arc<FairMutex<()>> {
    static LINES: Mutex<BTreeMap<PathBuf, Arc<FairMutex<()>>>> = Mutex::new(BTreeMap::new());
    let mut lines = LINES.lock();
    lines.retain(|_, line| Arc::strong_count(line) > 1);
    Arc::clone(lines.entry(path.to_owned()).or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    fn until_somebody_waits(path: &Path) {
        let started = Instant::now();
        while !line_for(path).is_locked() {
            assert!(started.elapsed() < LONG, "nobody got in line");
            std::thread::yield_now();
        }
    }

    #[test]
    fn a_holder_who_asks_again_comes_after_one_who_waited() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let order = Mutex::new(Vec::new());
        let take = |name| {
            let _lock = Lock::on_file(&path, LONG).unwrap().unwrap();
            order.lock().push(name);
        };
        let held = Lock::on_file(&path, LONG).unwrap().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| take("waiter"));
            until_somebody_waits(&path);
            drop(held);
            take("holder");
        });
        assert_eq!(*order.lock(), ["waiter", "holder"]);
    }

    #[test]
    fn a_waiter_holds_up_neither_those_who_share_nor_those_who_give_up_sooner() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let shared = Lock::shared(&path, LONG).unwrap().unwrap();
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| Lock::on_file(&path, LONG).unwrap());
            until_somebody_waits(&path);
            assert!(Lock::shared(&path, LONG).unwrap().is_some());
            assert!(Lock::on_file(&path, Duration::from_millis(5)).unwrap().is_none());
            drop(shared);
            assert!(waiter.join().unwrap().is_some());
        });
    }
}
