//! Applies the retention settings, which are the only way in which the archive and the history ever shrink by age.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::clock::Time;
use crate::base::config::RetentionSettings;
use crate::base::error::Result;
use crate::history::History;
use crate::notes::MemoryDirs;
use crate::sessions::{Archive, Session};

/// What retention removed, or in a dry run would.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pruned {
    /// The conversations whose turns left the archive.
    pub sessions: usize,
    /// The operations that can no longer be undone.
    pub operations: usize,
    /// By how much the files shrank. For a dry run, the size of the stored text alone.
    pub bytes_saved: u64,
}

pub(crate) struct Retention<'a> {
    pub settings: &'a RetentionSettings,
    pub now: Time,
    pub dry_run: bool,
}

impl Retention<'_> {
    /// `sessions` and `memory_dirs` are one project's. Other projects have settings of their own.
    pub(crate) fn apply(
        &self,
        archive: &Archive,
        sessions: &[Session],
        history: &History,
        memory_dirs: &MemoryDirs,
    ) -> Result<Pruned> {
        let mut pruned = Pruned::default();
        if let Some(cutoff) = self.cutoff(self.settings.archive_days) {
            // A sub-agent is part of its parent's conversation, and stays as long as that does.
            let is_recent =
                |native_id: &String| sessions.iter().any(|it| it.native_id == *native_id && it.updated >= cutoff);
            let old = sessions.iter().filter(|it| it.updated < cutoff && !it.parent.as_ref().is_some_and(is_recent));
            let old: Vec<&Session> = old.collect();
            pruned.sessions = old.iter().filter(|session| session.parent.is_none()).count();
            pruned.bytes_saved += archive.expire(&old, self.dry_run)?;
        }
        if let Some(cutoff) = self.cutoff(self.settings.history_days) {
            let (operations, bytes) = history.expire(memory_dirs.iter(), cutoff, self.dry_run)?;
            pruned.operations = operations;
            pruned.bytes_saved += bytes;
        }
        Ok(pruned)
    }

    fn cutoff(&self, days: u32) -> Option<Time> {
        self.now.checked_sub_signed(TimeDelta::days(days.into())).filter(|_| days > 0)
    }
}
