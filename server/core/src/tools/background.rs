//! A server's background work, which stands in for the daemon where none runs.

use std::time::Duration;

use crate::base::config::AutoDream;
use crate::base::error::Result;
use crate::base::locks;
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::dream::Status;
use crate::memory::{BackgroundRound, Memory, OpenMemory};

const IDLE: Duration = Duration::from_secs(600);
/// For a dream that is due, but waits for the folder to be left alone.
const SOON: Duration = Duration::from_secs(5);

/// One round of a server's background work: catches up on the backlog, then dreams if that is due.
pub(super) fn background_round(memory: &Memory, progress: &dyn Progress) -> Result<BackgroundRound> {
    // A broken embedding endpoint must not keep dreams from running.
    let (mut notices, has_more) =
        memory.index_a_while(progress).unwrap_or_else(|error| (vec![error.to_string()], false));
    match memory.sync_team_if_due(progress) {
        Ok(leaks) => notices.extend(leaks.iter().map(|leak| format!("kept from Milvus: {leak}"))),
        Err(error) => notices.push(error.to_string()),
    }
    let OpenMemory { context, dreams, .. } = OpenMemory::reading(memory)?;
    let now = context.clock.now();
    // A daemon knows nothing of a folder that was chosen by a flag, nor of another Claude Code profile's.
    let daemons_places = context.places.pinned_by(&context.places.daemon().join(Places::PIN_FILE));
    let stands_down = context.settings.daemon.enabled
        && memory.opened_at().1.is_none()
        && daemons_places.ok().is_none_or(|places| places.claude == context.places.claude)
        && locks::daemon(context.places).is_held();
    let may_dream = context.caller.writes
        && !stands_down
        && context.settings.dream.auto != AutoDream::Off
        && now >= dreams.not_before(now)?;
    let is_due = may_dream && memory.dream_status(progress)?.gates.due;
    let is_waiting = is_due && memory.dream_in_background(progress)?.status == Status::NotDue;
    Ok(BackgroundRound {
        notices,
        again_in: if has_more {
            Duration::ZERO
        } else if is_waiting {
            SOON
        } else {
            IDLE
        },
    })
}
