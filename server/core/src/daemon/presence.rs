//! Whether a daemon lives. It holds a lock, which the system frees however it dies.

use std::time::Duration;

use crate::base::disk::Lock;
use crate::base::error::Result;
use crate::base::locks;
use crate::base::places::Places;

/// Outlasts the moment for which [`is_alive`] shares the lock.
const TIMEOUT: Duration = Duration::from_millis(300);

/// `None` where another daemon lives.
pub(crate) fn claim(places: &Places) -> Result<Option<Lock>> {
    locks::daemon(places).take(TIMEOUT)
}

pub fn is_alive(places: &Places) -> bool {
    locks::daemon(places).is_held()
}
