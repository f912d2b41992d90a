//! What forgotten notes rested on. It is never injected and never evidence, until the forgetting is undone.

use std::collections::{BTreeSet, HashSet};

use super::State;
use super::state::RETRACTIONS;
use crate::base::error::Result;
use crate::history::{History, Operation, OperationKind};
use crate::notes::{MemoryDir, TurnSpan};
use crate::store::{self, Sql};

/// Turns, and the ids of log entries.
#[derive(Debug, Default)]
pub(crate) struct Retracted {
    pub turns: Vec<TurnSpan>,
    pub entries: HashSet<String>,
}

impl<'a> FromIterator<&'a str> for Retracted {
    fn from_iter<I: IntoIterator<Item = &'a str>>(ids: I) -> Self {
        let mut retracted = Self::default();
        for id in ids {
            match TurnSpan::parse(id) {
                Some(turns) => retracted.turns.push(turns),
                None => drop(retracted.entries.insert(id.to_owned())),
            }
        }
        retracted
    }
}

impl Retracted {
    pub(crate) fn is_empty(&self) -> bool {
        self.turns.is_empty() && self.entries.is_empty()
    }

    pub(crate) fn ids(&self) -> BTreeSet<String> {
        self.turns.iter().map(TurnSpan::to_string).chain(self.entries.iter().cloned()).collect()
    }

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
        if sources.is_empty() {
            return Ok(());
        }
        let ids = Vec::from_iter(sources.ids()).join(" ");
        self.change_retractions("INSERT INTO retractions VALUES (?, ?, ?, 0)", [&memory_dir.key, operation, &ids])
    }

    /// From now on the retraction also counts where a purge takes `operation` out of the history.
    pub(crate) fn settle_retraction(&self, operation: &str) -> Result<()> {
        self.change_retractions("UPDATE retractions SET settled = 1 WHERE operation = ?", [operation])
    }

    fn change_retractions(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        RETRACTIONS.check(&self.db)?;
        if self.db.execute(sql, values)? > 0 {
            let _writing = store::begin_write(&self.db)?;
            RETRACTIONS.write(&self.db)?;
        }
        Ok(())
    }

    pub(crate) fn retracted<'a>(
        &self,
        history: &History,
        memory_dirs: impl IntoIterator<Item = &'a MemoryDir>,
    ) -> Result<Retracted> {
        let lists = self.retractions(history, memory_dirs, |operation| !operation.undone)?;
        Ok(lists.iter().flat_map(|ids| ids.split(' ')).collect())
    }

    /// Those of another machine's `ids` that are news here. What a person has brought back here is none.
    pub(crate) fn not_yet_retracted<'a>(
        &self,
        history: &History,
        memory_dir: &MemoryDir,
        ids: impl Iterator<Item = &'a String>,
    ) -> Result<Retracted> {
        let lists = self.retractions(history, [memory_dir], |it| !it.undone || it.kind != OperationKind::Import)?;
        let known: HashSet<&str> = lists.iter().flat_map(|ids| ids.split(' ')).collect();
        Ok(ids.map(String::as_str).filter(|id| !known.contains(id)).collect())
    }

    /// The lists of ids whose operation `counts`.
    fn retractions<'a>(
        &self,
        history: &History,
        memory_dirs: impl IntoIterator<Item = &'a MemoryDir>,
        counts: impl Fn(Operation) -> bool,
    ) -> Result<Vec<String>> {
        RETRACTIONS.check(&self.db)?;
        let mut lists = Vec::new();
        for memory_dir in memory_dirs {
            let sql = "SELECT operation, ids, settled FROM retractions WHERE folder = ?";
            let rows: Vec<(String, String, bool)> = self.db.all(sql, [&memory_dir.key])?;
            for (operation, ids, is_settled) in rows {
                if history.operation(memory_dir, &operation)?.map_or(is_settled, &counts) {
                    lists.push(ids);
                }
            }
        }
        Ok(lists)
    }
}
