//! What has been going on: conversations by day, past dreams, and what an operation changed.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use schemars::JsonSchema;
use serde::Serialize;

use super::refresh::BRIEFLY;
use super::{Memory, SessionSummary, Visit};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::dream::{self, DreamReport};
use crate::history::Operation;
use crate::sessions::Agent;

const DAYS: usize = 30;
const LATEST_SESSIONS: usize = 6;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ActiveDay {
    /// The user's calendar day.
    pub date: NaiveDate,
    pub turns: BTreeMap<Agent, u32>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Activity {
    /// The last 30 days, oldest first.
    pub days: Vec<ActiveDay>,
    /// The latest conversations, newest first.
    pub sessions: Vec<SessionSummary>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OperationDiff {
    #[serde(flatten)]
    pub operation: Operation,
    /// A unified diff.
    pub diff: String,
    /// The files whose change has been undone.
    pub undone_paths: Vec<String>,
}

impl Memory {
    pub fn activity(&self, progress: &dyn Progress) -> Result<Activity> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(BRIEFLY, progress)?;
        let first = self.clock.today() - Days::new(DAYS as u64 - 1);
        let mut days: Vec<_> =
            first.iter_days().take(DAYS).map(|date| ActiveDay { date, turns: BTreeMap::new() }).collect();
        let sessions = visit.sessions(&archive)?;
        for session in sessions.iter().take_while(|session| clock::day_of(session.updated) >= first) {
            for (time, turns) in archive.turn_counts(session)? {
                let place = usize::try_from((clock::day_of(time) - first).num_days());
                if let Some(day) = place.ok().and_then(|place| days.get_mut(place)) {
                    *day.turns.entry(session.agent).or_default() += turns;
                }
            }
        }
        let latest = sessions.into_iter().filter(|session| session.parent.is_none()).take(LATEST_SESSIONS);
        Ok(Activity { days, sessions: latest.map(SessionSummary::of).collect() })
    }

    /// The latest `limit` dreams, newest first and without their diffs.
    pub fn dreams(&self, limit: usize) -> Result<Vec<DreamReport>> {
        Visit::reading(self)?.dreams.latest(limit)
    }

    /// The dream that waits for a person, if one does.
    pub fn held_dream(&self) -> Result<Option<DreamReport>> {
        Visit::reading(self)?.dreams.held()
    }

    pub fn show_operation(&self, id: &str) -> Result<OperationDiff> {
        let visit = Visit::reading(self)?;
        for memory_dir in visit.memory_dirs.iter() {
            if let Some(operation) = visit.history.operation(memory_dir, id)? {
                let diff = dream::diff(memory_dir, &visit.history.changes(id)?);
                let undone_paths = visit.history.undone_paths(id)?.iter().map(|path| memory_dir.label(path)).collect();
                return Ok(OperationDiff { operation, diff, undone_paths });
            }
        }
        Err(Error::not_found(format!("there is no operation `{id}` in this project's memory"))
            .hint("`dreamkeep log` lists the operations"))
    }
}
