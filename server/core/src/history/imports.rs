//! What an import needs of the history.

use std::collections::HashSet;

use super::{History, Intent, Operation, State};
use crate::base::error::Result;
use crate::notes::MemoryDir;
use crate::store;

impl History {
    /// The hashes of the texts in `memory_dir` that were edited or removed, other than by an undo.
    pub(crate) fn outdated(&self, memory_dir: &MemoryDir) -> Result<HashSet<[u8; 32]>> {
        let sql = "SELECT before FROM changes JOIN operations ON id = operation
                   WHERE folder = ? AND state = 'applied' AND kind != 'undo' AND length(before) = 32";
        Ok(store::rows(&self.journal.db, sql, [&memory_dir.key], |row| row.get(0))?.into_iter().collect())
    }

    /// Lists an operation that changed no file of `memory_dir`, but something else.
    pub(crate) fn list(&self, memory_dir: &MemoryDir, intent: &Intent) -> Result<Option<Operation>> {
        self.journal.begin(memory_dir, intent, self.clock.now(), &[])?;
        self.journal.set_state(&intent.id, State::Applied)?;
        self.journal.operation(memory_dir, &intent.id)
    }
}
