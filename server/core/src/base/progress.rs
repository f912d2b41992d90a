//! How long work reports its progress and learns that it was cancelled.

use crate::base::error::{Error, ErrorKind, Result};

/// Watches one piece of long work. The default methods ignore progress and never cancel.
pub trait Progress: Sync {
    /// `done` of `total` units of `stage` are finished.
    fn report(&self, _stage: &str, _done: u64, _total: u64) {}

    fn is_cancelled(&self) -> bool {
        false
    }

    /// Fails when the caller has cancelled. Call it only where stopping leaves nothing half done.
    fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }
}

/// For work that nobody watches.
pub struct Unwatched;

impl Progress for Unwatched {}
