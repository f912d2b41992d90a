//! Marks the turns that a forgotten note came from.

use super::Visit;
use super::refresh::BRIEFLY;
use crate::base::error::Result;
use crate::base::progress::Unwatched;
use crate::dream::Retracted;
use crate::notes::{self, MemoryDir, Note};
use crate::sessions::{self, anchored, exchange};

impl Visit<'_> {
    /// The sources of the notes that were forgotten and not restored. It only reads, so a hook may ask.
    pub(super) fn retracted(&self) -> Result<Retracted> {
        self.dreams.retracted(&self.history, self.memory_dirs.iter())
    }

    /// Records the sources of `note`, which `operation` will forget: each whole exchange, since the prompt states the fact.
    pub(super) fn retract(&self, memory_dir: &MemoryDir, operation: &str, note: &Note, text: &str) -> Result<()> {
        let (archive, _) = self.import(BRIEFLY, &Unwatched)?;
        let mut origins =
            Vec::from_iter(sessions::origin(&archive, &self.directories(&archive)?, note, text, &Unwatched)?);
        for entry in notes::entries(text, note.body_start) {
            origins.extend(anchored(&archive, &text[entry.span])?);
        }
        for (id, turn) in note.sources.iter().filter_map(|source| sessions::parse_id(source)) {
            origins.extend(archive.session(id)?.map(|session| (session, turn)));
        }
        let entries = note.sources.iter().filter(|id| notes::is_entry_id(id)).cloned().collect();
        let mut sources = Retracted { turns: Vec::new(), entries };
        for (session, turn) in origins {
            sources.turns.extend(turn.map(|turn| exchange(&archive, &session, turn)).transpose()?);
        }
        self.dreams.retract(memory_dir, operation, &sources)
    }
}
