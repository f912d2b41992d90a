//! Applies the retention settings, which are the only way in which the archive and the history ever shrink by age.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::context::Context;
use crate::history::History;
use crate::sessions::{Placement, Session};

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

/// Applies them to one project. Other projects have settings of their own.
pub(crate) fn apply_retention(
    context: &Context,
    history: &History,
    placement: Placement,
    dry_run: bool,
) -> Result<Pruned> {
    let settings = &context.settings.retention;
    let cutoff = |days: u32| context.clock.now().checked_sub_signed(TimeDelta::days(days.into())).filter(|_| days > 0);
    let mut pruned = Pruned::default();
    if let Some(cutoff) = cutoff(settings.archive_days) {
        // Sessions that an exclusion hides expire too.
        let directories: Vec<_> = placement.own_directories(context.project)?.into_iter().map(|it| it.path).collect();
        let sessions = placement.archive.sessions(&directories)?;
        // A sub-agent is part of its parent's conversation, and stays as long as that does.
        let is_recent =
            |native_id: &String| sessions.iter().any(|it| it.native_id == *native_id && it.updated >= cutoff);
        let old = sessions.iter().filter(|it| it.updated < cutoff && !it.parent.as_ref().is_some_and(is_recent));
        let old: Vec<&Session> = old.collect();
        pruned.sessions = old.iter().filter(|session| session.parent.is_none()).count();
        pruned.bytes_saved += placement.archive.expire(&old, dry_run)?;
    }
    if let Some(cutoff) = cutoff(settings.history_days) {
        let (operations, bytes) = history.expire(context.memory_dirs.iter(), cutoff, dry_run)?;
        pruned.operations = operations;
        pruned.bytes_saved += bytes;
    }
    Ok(pruned)
}
