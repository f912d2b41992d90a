//! What an agent is told about the state of its memory folders when it reads the index.

use crate::base::error::Result;
use crate::base::text::{clip, counted};
use crate::context::Context;
use crate::history::History;
use crate::notes::{Catalog, Changeset};

const NAMED_NOTES: usize = 8;

/// Adds the history's notices, and names the notes that no index points to.
pub(crate) fn add_upkeep_notices(context: &Context, history: &History) -> Result<()> {
    let mut unlisted = Vec::new();
    for memory_dir in context.memory_dirs.iter() {
        context.notices.add(history.notices(memory_dir, context.caller.writes)?);
        match Catalog::unlisted(&mut Changeset::new(memory_dir)) {
            Ok(paths) => unlisted.extend(paths.iter().map(|path| memory_dir.label(path))),
            Err(error) => context.notices.add([error.message]),
        }
    }
    if !unlisted.is_empty() {
        let count = counted(unlisted.len(), "note");
        unlisted.truncate(NAMED_NOTES);
        context
            .notices
            .add([format!("Searchable, but not in the index: {count} ({}).", clip(&unlisted.join(", "), 200))]);
    }
    Ok(())
}
