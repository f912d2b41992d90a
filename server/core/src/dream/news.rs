//! What the next conversation is told about dreams.

use super::{State, Status};
use crate::base::error::Result;
use crate::base::text::counted;

impl State {
    pub(crate) fn held_notice(&self) -> Result<Option<String>> {
        Ok(self.held()?.map(|held| {
            let changes = counted(held.changes.len(), "change");
            format!("A dream with {changes} is held. Tell the user: `dreamkeep dream show` shows it, and `dreamkeep dream apply` or `discard` decides.")
        }))
    }

    /// The latest dream's id, and what it did. With `is_told`, it is not given again.
    pub(crate) fn news(&self, is_told: bool) -> Result<Option<(String, String)>> {
        Ok(self.untold(is_told)?.map(|dream| {
            let id = dream.id.unwrap_or_default();
            let text = match dream.status {
                Status::Failed => {
                    format!("The last dream failed, and will be tried again: {}", dream.reason.unwrap_or_default())
                }
                _ => format!(
                    "Dream {id} made {}. `dreamkeep dream show` shows them, and `dreamkeep undo {id}` reverses them.",
                    counted(dream.changes.len(), "change")
                ),
            };
            (id, text)
        }))
    }
}
