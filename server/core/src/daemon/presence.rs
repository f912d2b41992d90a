//! Whether a daemon lives. It holds a lock, which the system frees however it dies.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::disk::Lock;
use crate::base::error::Result;
use crate::base::locks;
use crate::base::places::Places;

/// Outlasts the moment for which [`is_alive`] shares the lock.
const TIMEOUT: Duration = Duration::from_millis(300);

/// The folder of the daemon's files.
pub fn folder(places: &Places) -> PathBuf {
    places.data.join("daemon")
}

pub(crate) fn status_file(places: &Places) -> PathBuf {
    folder(places).join("status.json")
}

/// Where a daemon that has no terminal and no journal writes its warnings.
pub fn log_file(places: &Places) -> PathBuf {
    folder(places).join("daemon.log")
}

/// `None` where another daemon lives.
pub(crate) fn claim(places: &Places) -> Result<Option<Lock>> {
    locks::daemon(places).take(TIMEOUT)
}

pub fn is_alive(places: &Places) -> bool {
    locks::daemon(places).is_held()
}
