//! A server's background work.

use std::time::Duration;

use super::{Memory, Visit};
use crate::base::config::AutoDream;
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::daemon::presence;
use crate::dream::Status;

const IDLE: Duration = Duration::from_secs(600);
/// For a dream that is due, but waits for the folder to be left alone.
const SOON: Duration = Duration::from_secs(5);

/// What one round of background work found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BackgroundRound {
    pub notices: Vec<String>,
    /// When the next round is worth doing.
    pub again_in: Duration,
}

impl Memory {
    /// One round of a server's background work: catches up on the backlog, then dreams if that is due.
    pub(crate) fn upkeep(&self, progress: &dyn Progress) -> Result<BackgroundRound> {
        // A broken embedding endpoint must not keep dreams from running.
        let (mut notices, has_more) =
            self.index_a_while(progress).unwrap_or_else(|error| (vec![error.to_string()], false));
        match self.sync_team_if_due(progress) {
            Ok(leaks) => notices.extend(leaks.iter().map(|leak| format!("kept from Milvus: {leak}"))),
            Err(error) => notices.push(error.to_string()),
        }
        let (visit, now) = (Visit::reading(self)?, self.clock.now());
        // A daemon knows nothing of a folder that was chosen by a flag, nor of another Claude Code profile's.
        let daemons_places = self.places.pinned_by(&crate::daemon::folder(&self.places).join(Places::PIN_FILE));
        let stands_down = visit.settings.daemon.enabled
            && self.memory_dir.is_none()
            && daemons_places.ok().is_none_or(|places| places.claude == self.places.claude)
            && presence::is_alive(&self.places);
        let may_dream = self.access.writes
            && !stands_down
            && visit.settings.dream.auto != AutoDream::Off
            && now >= visit.dreams.not_before(now)?;
        let is_due = may_dream && self.dream_status(progress)?.gates.due;
        let is_waiting = is_due && self.dream_in_background(progress)?.status == Status::NotDue;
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
}
