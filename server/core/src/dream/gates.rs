//! Whether a dream that nobody asked for is due.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;

use super::State;
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::sessions::Session;

const REST: TimeDelta = TimeDelta::hours(24);
const SESSIONS: usize = 5;
/// The wait after a first failure. It doubles with each further one, up to a day.
const FIRST_BACK_OFF: TimeDelta = TimeDelta::minutes(15);

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Gates {
    pub due: bool,
    /// Why it is not due.
    pub reason: Option<String>,
    /// The last dream, or else the first use.
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub since: Time,
    /// The earliest time for the next dream.
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub not_before: Time,
    /// The sessions with turns since then, and how many it takes.
    pub sessions: usize,
    pub sessions_needed: usize,
}

impl State {
    /// The time gate alone: the cheapest, so asked first.
    pub(crate) fn not_before(&self, now: Time) -> Result<Time> {
        let failures = self.failures()?;
        let retry =
            failures.first().map(|&latest| latest.min(now) + REST.min(FIRST_BACK_OFF * (1 << (failures.len() - 1))));
        Ok((self.since()? + REST).max(retry.unwrap_or_default()))
    }

    pub(super) fn since(&self) -> Result<Time> {
        Ok(self.last_dream()?.unwrap_or(self.first_use))
    }

    pub(crate) fn gates(&self, sessions: &[Session], now: Time) -> Result<Gates> {
        let since = self.since()?;
        let not_before = self.not_before(now)?;
        // A sub-agent is part of its parent's conversation.
        let sessions = sessions.iter().filter(|session| session.parent.is_none() && session.updated > since).count();
        let reason = if now < not_before {
            Some(format!("the next dream is not before {}", clock::format(not_before)))
        } else {
            (sessions < SESSIONS).then(|| format!("{sessions} of {SESSIONS} sessions since {}", clock::format(since)))
        };
        Ok(Gates { due: reason.is_none(), reason, since, not_before, sessions, sessions_needed: SESSIONS })
    }
}
