//! What forgotten notes rested on. It is never injected and never evidence, until the forgetting is undone.

use std::collections::HashSet;

use super::State;
use crate::base::error::Result;
use crate::history::History;
use crate::notes::{MemoryDir, TurnSpan};
use crate::store;

/// Turns, and the ids of log entries.
#[derive(Debug, Default)]
pub(crate) struct Retracted {
    pub turns: Vec<TurnSpan>,
    pub entries: HashSet<String>,
}

impl Retracted {
    /// `id` is a turn's or a log entry's.
    pub(super) fn has(&self, id: &str) -> bool {
        match crate::sessions::parse_id(id) {
            Some((session, Some(number))) => self.touches(&TurnSpan::single(session, number)),
            _ => self.entries.contains(id),
        }
    }

    pub(crate) fn touches(&self, turns: &TurnSpan) -> bool {
        self.turns.iter().any(|retracted| retracted.overlaps(turns))
    }
}

impl State {
    /// Call it before `operation`, so that no kill can come between the two. It counts once that is in the history.
    pub(crate) fn retract(&self, memory_dir: &MemoryDir, operation: &str, sources: &Retracted) -> Result<()> {
        let ids: Vec<String> = sources.turns.iter().map(TurnSpan::to_string).chain(sources.entries.clone()).collect();
        if !ids.is_empty() {
            self.db
                .execute("INSERT INTO retractions VALUES (?, ?, ?, 0)", [&memory_dir.key, operation, &ids.join(" ")])?;
        }
        Ok(())
    }

    /// From now on the retraction also counts where a purge takes `operation` out of the history.
    pub(crate) fn settle_retraction(&self, operation: &str) -> Result<()> {
        self.db.execute("UPDATE retractions SET settled = 1 WHERE operation = ?", [operation])?;
        Ok(())
    }

    pub(crate) fn retracted<'a>(
        &self,
        history: &History,
        memory_dirs: impl IntoIterator<Item = &'a MemoryDir>,
    ) -> Result<Retracted> {
        let mut retracted = Retracted::default();
        for memory_dir in memory_dirs {
            let sql = "SELECT operation, ids, settled FROM retractions WHERE folder = ?";
            let rows: Vec<(String, String, bool)> =
                store::rows(&self.db, sql, [&memory_dir.key], |row| row.try_into())?;
            for (operation, ids, is_settled) in rows {
                if history.operation(memory_dir, &operation)?.map_or(is_settled, |operation| !operation.undone) {
                    for id in ids.split(' ') {
                        match TurnSpan::parse(id) {
                            Some(turns) => retracted.turns.push(turns),
                            None => drop(retracted.entries.insert(id.to_owned())),
                        }
                    }
                }
            }
        }
        Ok(retracted)
    }
}
