//! Sharing a note with the team, withdrawing it, and checking what is shared.

use schemars::JsonSchema;
use serde::Serialize;

use super::compose::missing;
use super::team::TeamFile;
use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Unwatched;
use crate::notes::TEAM_PREFIX;
use crate::team::{self, Author, FOLDER, Guard, Leak, Ledger, Share, TeamNote};

/// A note that was shared or withdrawn.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Shared {
    /// Its path as teammates' replies show it.
    pub path: String,
    /// Its file, from the checkout's root.
    pub file: String,
    /// False where the team had exactly this already.
    pub changed: bool,
    pub withdrawn: bool,
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TeamCheck {
    pub notes: usize,
    pub leaks: Vec<Leak>,
    /// A misspelt setting is among them, and may be why nothing was found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

impl Memory {
    /// Writes the note that `id` names to the checkout's team folder, if the leak guard lets it pass.
    /// `force` is a person's word that somebody's later edit of that file may be replaced.
    pub fn share(&self, id: &str, force: bool) -> Result<Shared> {
        let visit = Visit::writing(self)?;
        let (memory_dir, path) = visit.note_named(id.trim())?;
        let (label, document) =
            (memory_dir.label(&path), memory_dir.read(&path)?.ok_or_else(|| missing(memory_dir, &path))?);
        let (ledger, author) = (visit.ledger()?, Author::of(visit.project, &visit.settings.team));
        let earlier = ledger.shares()?.into_iter().find(|share| share.origin.as_ref() == Some(&label));
        let earlier = earlier.map(|share| share.note);
        let name =
            earlier.as_ref().map_or_else(|| author.file_name(&team::stem_of(&label), &label), |it| it.name.clone());
        let note = TeamNote::from_own(&name, &label, &document, &author, &visit.guard()).map_err(|leaks| {
            let lines: String = leaks.iter().map(|leak| format!("\n  {leak}")).collect();
            Error::refused(format!("`{label}` was not shared:{lines}")).hint("edit the note, then share it again")
        })?;

        let retired = ledger.retired()?;
        let note = note.avoiding(&retired);
        let present = visit.team.read(&name)?;
        let is_retired = visit.has_milvus() && present.as_ref().is_some_and(|it| retired.contains(&it.version()));
        let changed = present.as_ref() != Some(&note);
        if changed && present.is_some() && present != earlier && !is_retired && !force {
            return Err(Error::conflict(format!("{FOLDER}/{name} differs from what you last shared"))
                .hint("take its changes into your note, then share with --force; or edit that file itself"));
        }
        if changed {
            visit.team.write(&note)?;
        }
        ledger.put(&Share { note, origin: Some(label) })?;
        Ok(visit.shared(&name, changed, false))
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
        let visit = Visit::writing(self)?;
        let ledger = visit.ledger()?;
        let label = visit.find(id.trim(), &Unwatched).map_or_else(|_| id.trim().to_owned(), |target| target.label);
        let named = [TEAM_PREFIX, &format!("{FOLDER}/")].iter().find_map(|start| label.strip_prefix(start));
        // The ledger knows no origin for a file that was edited since, or that came from the user's other machine.
        let author = Author::of(visit.project, &visit.settings.team);
        let own_name = author.file_name(&team::stem_of(&label), &label);
        let wanted = named.unwrap_or(&own_name);
        let is_meant = |share: &Share| share.origin.as_ref() == Some(&label) || share.note.name == wanted;
        let files = visit.all_team_files();
        let is_listed = |TeamFile { note, echoes, .. }: &&TeamFile| {
            let is_users = || team::author_of(&note.text).as_ref() == Some(&author.name);
            note.name == wanted || ((echoes.as_ref() == Some(&label) || note.name == label) && is_users())
        };
        let name = ledger.shares()?.into_iter().find(is_meant).map(|share| share.note.name);
        let name = name.or_else(|| files.iter().find(is_listed).map(|file| file.note.name.clone()));
        let chosen = files.iter().find(|file| file.file.label == label);
        let Some(name) = name.or(chosen.map(|file| file.note.name.clone())) else { return Ok(None) };
        let mut versions: Vec<&TeamNote> =
            files.iter().map(|file| &file.note).filter(|note| note.name == name).collect();
        // Naming one of several edits settles their conflict, and leaves the others.
        match chosen.filter(|_| versions.len() > 1) {
            Some(chosen) => versions = vec![&chosen.note],
            None => ledger.withdraw(&name)?,
        }
        if chosen.is_none() || visit.team.read(&name)?.is_some_and(|present| versions.contains(&&present)) {
            visit.team.remove(&name)?;
        }
        let versions: Vec<String> = versions.into_iter().map(TeamNote::version).collect();
        ledger.retire(&versions)?;
        visit.team_cache().retain(|version| !versions.contains(version))?;
        Ok(Some(visit.shared(&name, true, true)))
    }

    /// Runs the leak guard over the checkout's team folder.
    pub fn check_team(&self) -> Result<TeamCheck> {
        let visit = Visit::reading(self)?;
        let (notes, leaks) = visit.team.check(&visit.guard())?;
        Ok(TeamCheck { notes, leaks, notices: visit.take_notices() })
    }
}

impl Visit<'_> {
    pub(super) fn ledger(&self) -> Result<Ledger> {
        Ledger::open(&self.memory.places, &self.project.id)
    }

    pub(super) fn guard(&self) -> Guard {
        let folders = [&*self.project.checkout, &*self.project.root];
        Guard::new(&self.settings.team.private_terms, &self.memory.places.home, &folders)
    }

    fn shared(&self, name: &str, changed: bool, withdrawn: bool) -> Shared {
        self.send_outbox();
        let (path, file) = (self.team.memory_dir.label(name), format!("{FOLDER}/{name}"));
        Shared { path, file, changed, withdrawn, notices: self.take_notices() }
    }
}
