//! Indexes again whenever a source changes.

use std::time::{Duration, Instant};

use dreamkeep_core::memory::Status;
use dreamkeep_core::{Memory, Progress, Result};

use crate::file_events::Watches;
use crate::process_tuning;

/// An editor's save, or an agent's turn, is a burst of events.
const SETTLE: Duration = Duration::from_millis(300);
/// Changes are also looked for this often: events get lost, and folders that did not exist appear.
const RECHECK: Duration = Duration::from_secs(60);
/// The same, where some folder cannot be watched.
const POLL: Duration = Duration::from_secs(3);
/// How soon a cancelled wait gives back its thread and its watches, of which a user has few.
const CANCEL_POLL: Duration = Duration::from_secs(1);

/// Tells the status and any new notices after each round that follows a change or ends a backlog,
/// until it is cancelled.
pub fn run(memory: &Memory, progress: &dyn Progress, tell: impl Fn(&Status, &[String]) -> Result<()>) -> Result<()> {
    process_tuning::lower_priority();
    let mut watches = Watches::default();
    let mut told = Vec::new();
    let mut is_changed = true;
    let mut was_behind = false;
    loop {
        progress.check()?;
        let is_covered = watches.cover(memory.watched_folders()?);
        // A failing round, such as one against an endpoint that is down, is told of and tried again.
        let (mut notices, has_more) =
            memory.index_a_while(progress).unwrap_or_else(|error| (vec![error.to_string()], false));
        notices.extend(
            (!is_covered)
                .then(|| "some folders cannot be watched, so changes are looked for every few seconds".to_owned()),
        );
        notices.retain(|notice| !told.contains(notice));
        if is_changed || (was_behind && !has_more) || !notices.is_empty() {
            tell(&memory.status(progress)?, &notices)?;
        }
        told.extend(notices);
        process_tuning::return_memory();
        let until = Instant::now() + if is_covered { RECHECK } else { POLL };
        (was_behind, is_changed) = (has_more, watches.wait(Duration::ZERO, SETTLE));
        while !is_changed && !has_more && Instant::now() < until {
            progress.check()?;
            is_changed = watches.wait(CANCEL_POLL, SETTLE);
        }
    }
}
