//! The copies of purged notes that were shared with the team.

use std::collections::BTreeSet;

use super::{PurgePlan, Purger};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::context::Context;
use crate::store::tombstones::Mark;
use crate::team::{self, Folder};

impl Purger<'_> {
    /// Adds the team notes that were made from the notes `labels`.
    pub(super) fn add_team_copies(self, labels: &BTreeSet<String>, plan: &mut PurgePlan) -> Result<()> {
        let shares = self.team.ledger()?.shares()?;
        let files = self.team.all_files();
        if shares.is_empty() && files.is_empty() {
            return Ok(());
        }
        let author = self.team.author();
        // The ledger knows no origin for a file that was edited since, or that came from the user's other machine.
        let mut names: BTreeSet<String> = labels.iter().map(|it| author.file_name(&team::stem_of(it), it)).collect();
        let is_purged =
            |label: &Option<String>| label.as_ref().is_some_and(|it| plan.is_whole() || labels.contains(it));
        names.extend(shares.iter().filter(|share| is_purged(&share.origin)).map(|share| share.note.name.clone()));
        let is_users = |text: &str| team::author_of(text).as_ref() == Some(&author.name);
        names.extend(
            files.iter().filter(|it| is_purged(&it.copy_of) && is_users(&it.note.text)).map(|it| it.note.name.clone()),
        );

        let versions = shares.iter().map(|share| &share.note).chain(files.iter().map(|file| &file.note));
        for note in versions.filter(|note| names.contains(&note.name)) {
            plan.shared.entry(note.name.clone()).or_default().insert(note.version());
            plan.marks.insert(Mark::shared(&note.version()));
            plan.names.extend([note.name.clone(), note.versioned_name()]);
        }
        plan.summary.shared = plan.shared.keys().map(|name| self.team.folder.memory_dir.label(name)).collect();
        Ok(())
    }

    pub(super) fn erase_team_copies(self, plan: &PurgePlan, progress: &dyn Progress) -> Result<()> {
        let Context { places, project, memory_dirs, .. } = self.context;
        let ledger = self.team.ledger()?;
        let at_root = Folder::of(places, &project.root);
        for (name, versions) in &plan.shared {
            ledger.withdraw(name)?;
            ledger.retire(versions)?;
            for folder in [self.team.folder, &at_root].into_iter().filter(|it| it.memory_dir.dir.join(name).exists()) {
                folder.remove(name)?;
            }
        }
        self.team.cache().retain(|version| plan.shared.values().all(|versions| !versions.contains(version)))?;
        if !plan.shared.is_empty() || ledger.has_sent_logs()? {
            self.team.send_purge(&|| self.dreams.retracted(self.history, memory_dirs.iter()), progress);
        }
        Ok(())
    }
}
