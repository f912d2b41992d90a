//! Sharing notes with a team.

use std::path::Path;

use super::{Leak, Memory, OpenMemory, Shared, Synced, TeamCheck, TeamExport};
use crate::base::error::{Error, Result};
use crate::base::progress::{Progress, Unwatched};

impl Memory {
    /// Writes the note that `id` names to the checkout's team folder, if the leak guard lets it pass.
    /// `force` is a person's word that somebody's later edit of that file may be replaced.
    pub fn share(&self, id: &str, force: bool) -> Result<Shared> {
        let opened = OpenMemory::writing(self)?;
        let (memory_dir, path) = opened.find(id.trim(), &Unwatched)?.as_note(&opened.context.memory_dirs)?;
        opened.team().share(memory_dir, &path, force)
    }

    /// Takes back a shared note. `id` names the user's own note, which stays, or the team's.
    pub fn unshare(&self, id: &str) -> Result<Shared> {
        self.withdraw(id)?.ok_or_else(|| {
            Error::not_found(format!("`{id}` is not shared"))
                .hint("name a teammate's note as `dreamkeep read-index` lists it, with `team:`")
        })
    }

    /// Withdraws a note from everywhere that it was shared to: the team folder, the outbox, and Milvus
    /// now or at the next sync. `None` where it was not shared.
    /// The path of the user's own note never names a teammate's file. By that path, it also works for a note that has been forgotten since.
    pub fn withdraw(&self, id: &str) -> Result<Option<Shared>> {
        let opened = OpenMemory::writing(self)?;
        let label = opened.find(id.trim(), &Unwatched).map_or_else(|_| id.trim().to_owned(), |target| target.label);
        opened.team().withdraw(&label)
    }

    /// Runs the leak guard over the checkout's team folder.
    pub fn check_team(&self) -> Result<TeamCheck> {
        OpenMemory::reading(self)?.team().check()
    }

    /// Publishes the team folder, the user's shares and, where they opted in, their logs; and fetches the team's notes.
    pub fn sync_team(&self, progress: &dyn Progress) -> Result<Synced> {
        let opened = OpenMemory::writing(self)?;
        opened.team().sync(&|| opened.retracted(), progress)
    }

    /// The same for the background, where there is a Milvus and the last round is a while ago.
    pub(crate) fn sync_team_if_due(&self, progress: &dyn Progress) -> Result<Vec<Leak>> {
        let opened = OpenMemory::reading(self)?;
        let leaks = opened.team().sync_if_due(&|| opened.retracted(), progress);
        opened.context.notices.log();
        leaks
    }

    /// Writes all that the collection holds to the new or empty `folder`, one file for each version.
    pub fn export_team(&self, folder: &Path) -> Result<TeamExport> {
        OpenMemory::reading(self)?.team().export(folder)
    }
}
