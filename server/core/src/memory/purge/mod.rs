//! Purging: what a request names, and the plan for it. Only a person purges, so no tool offers this.

mod erase;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Memory, Visit};
use crate::base::digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::progress::Progress;
use crate::history::{Intent, OperationKind};
use crate::notes::FileKind;
use crate::notes::is_entry_id;
use crate::purge::{KnownNote, Period, PurgePlan, Survey};
use crate::sessions::{self, Archive, Session};
use crate::store::tombstones::{Mark, Tombstones};
use crate::team::{self, Author};

/// What to purge. With nothing set, it names the purge that is not finished.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purge {
    /// A note's path or id, a log's path, a log entry's id, a session's or turn's id, or a project's id.
    pub id: Option<String>,
    /// All of this project.
    pub whole_project: bool,
    /// What the project has from this time on, or up to and including this time.
    pub since: Option<String>,
    pub until: Option<String>,
    /// A person's word that pinned notes may go.
    pub force: bool,
}

enum Target {
    /// A note or a log, or an entry of one, by its path or id.
    Markdown(String),
    Session(Box<Session>),
    Period(Period),
    /// An earlier purge took it.
    Gone,
}

enum Markdown {
    /// By its place among the known notes.
    Note(usize),
    /// These two by the log's label.
    Log(String),
    Entry(String),
    Gone,
}

impl Memory {
    /// Finds all that `request` would erase, and erases nothing. Where that purge was cut short, this is its plan.
    pub fn plan_purge(&self, request: &Purge, progress: &dyn Progress) -> Result<PurgePlan> {
        self.check_person()?;
        let visit = Visit::reading(self)?;
        let Purge { id, whole_project, since, until, force } = request;
        let asked = format!("{} {id:?} {whole_project} {since:?} {until:?}", visit.project.id);
        let (asked, is_bare) =
            (digest::revision(asked.as_bytes()), *request == Purge { force: *force, ..Purge::default() });
        match PurgePlan::unfinished(&self.places)? {
            Some(plan) if is_bare || plan.request == asked => return Ok(plan),
            Some(_) => return Err(unfinished()),
            None if is_bare => {
                return Err(Error::invalid("nothing is named to purge, and no purge is unfinished")
                    .hint("give a note, a session's id, --since or --until, or --whole-project"));
            }
            None => {}
        }
        // All of it, since a turn that is not archived yet would come in afterwards.
        let (archive, _) = visit.import(None, progress)?;
        let (owner, target) = visit.target(request, &archive)?;
        let owner = owner.map_or_else(|| Ok(self.clone()), |id| self.switch_to(&id))?;
        let mut plan = Visit::reading(&owner)?.survey(&target, *force, &archive, progress)?;
        plan.request = asked;
        visit.notify(crate::store::purge_notice(&self.places));
        plan.summary.notices.extend(visit.take_notices());
        Ok(plan)
    }

    fn check_person(&self) -> Result<()> {
        let is_owner = self.access.writes && self.access.other_projects && self.guest.is_none();
        if is_owner { Ok(()) } else { Err(Error::refused("only the memory's owner may purge it")) }
    }
}

fn unfinished() -> Error {
    Error::conflict("an earlier purge is not finished")
        .hint("finish it with `dreamkeep forget --purge`, then try again")
}

impl Visit<'_> {
    /// What `request` names, and the id of its project where that may be another.
    fn target(&self, request: &Purge, archive: &Archive) -> Result<(Option<String>, Target)> {
        let (since, until) = self.period(request.since.as_deref(), request.until.as_deref())?;
        let period = Period { since, until };
        let Some(id) = request.id.as_deref().map(str::trim) else { return Ok((None, Target::Period(period))) };
        if self.registry.projects()?.iter().any(|project| project.id == id) {
            return Ok((Some(id.to_owned()), Target::Period(period)));
        }
        if request.whole_project || !period.is_whole() {
            return Err(Error::invalid(format!("`{id}` is no project, and only a project is purged whole or by date"))
                .hint("give either the id, or --since, --until or --whole-project"));
        }
        let own_id = sessions::parse_id(crate::notes::split_part(id).0).map(|(session, _)| session);
        let session = match own_id {
            Some(id) => archive.session(id)?,
            None => archive.session_by_native_id(id)?,
        };
        let Some(session) = session else {
            let marks = own_id.map(Mark::session).into_iter().chain([Mark::native_session(id)]);
            return match own_id {
                _ if Tombstones::open(&self.memory.places)?.has_any(marks)? => Ok((None, Target::Gone)),
                Some(_) => Err(Error::unknown_id(id)),
                None => Ok((None, Target::Markdown(id.to_owned()))),
            };
        };
        let remote = archive.every_session()?.into_iter().find(|(it, _)| it.id == session.id).and_then(|it| it.1);
        Ok((self.registry.place(&session.directory, remote.as_deref())?, Target::Session(session.into())))
    }

    fn survey(&self, target: &Target, force: bool, archive: &Archive, progress: &dyn Progress) -> Result<PurgePlan> {
        let mut notes = Vec::new();
        for memory_dir in self.memory_dirs.iter() {
            notes.extend(KnownNote::all_on(memory_dir, &self.history)?);
        }
        let mut plan = PurgePlan {
            id: Intent::new(OperationKind::Purge).id,
            project: self.project.id.clone(),
            checkout: self.project.checkout.clone(),
            memory_dir: self.memory.memory_dir.is_some().then(|| self.memory_dirs.main.dir.clone()),
            ..PurgePlan::default()
        };
        plan.summary.project = self.project.root.to_string_lossy().into_owned();
        let (home, chosen, touched) = (&self.memory.places.home, BTreeSet::new(), BTreeMap::new());
        let mut survey =
            Survey { plan, history: &self.history, archive, home, progress, notes: &notes, chosen, touched };
        self.memory_dirs.iter().for_each(|memory_dir| survey.add_folder(memory_dir));

        let (all, own) = self.sessions_to_survey(archive)?;
        let mut whole_log = None;
        match target {
            Target::Markdown(id) => match self.markdown_named(id, &notes)? {
                Markdown::Note(place) => survey.take_notes(vec![place], &self.dreams.merges()?),
                Markdown::Log(label) => whole_log = Some(label),
                Markdown::Entry(label) => {
                    let (memory_dir, path) = self.memory_dirs.locate(&label)?;
                    survey.take_entry(memory_dir, &path, crate::notes::split_part(id).0)?;
                }
                Markdown::Gone => {}
            },
            Target::Session(session) => family(session, &all).into_iter().for_each(|it| survey.take_session(it)),
            Target::Period(period) => survey.take_period(*period, &own)?,
            Target::Gone => {}
        }
        let chosen = || survey.chosen.iter().map(|&place| &notes[place]);
        if let Some(pinned) = chosen().find(|note| note.is_pinned() && !force) {
            return Err(Error::refused(format!("`{}` is pinned", pinned.label())).hint("add --force to purge it too"));
        }
        let (labels, has_global) =
            (chosen().map(KnownNote::label).collect(), chosen().any(|it| it.memory_dir.is_global()));
        survey.follow_notes(if has_global { &all } else { &own })?;
        survey.follow_into_logs(whole_log.as_deref())?;
        if let Some(log) = whole_log.filter(|_| survey.plan.summary.log_entries == 0) {
            return Err(Error::unknown_id(&log));
        }
        self.follow_to_team(&labels, &mut survey.plan)?;

        let mut files = self.markdown_files()?;
        files.retain(|file| !survey.plan.summary.shared.contains(&file.label));
        let mut plan = survey.finish(&files)?;
        plan.summary.unreached.elsewhere = self.elsewhere(&plan);
        plan.summary.notices.extend(self.take_notices());
        Ok(plan)
    }

    /// Every session, and this project's with their sub-agents.
    fn sessions_to_survey(&self, archive: &Archive) -> Result<(Vec<Session>, Vec<Session>)> {
        let (mut is_own, mut all, mut own) = (HashMap::new(), Vec::new(), BTreeMap::new());
        for (session, remote) in archive.every_session()? {
            if !is_own.contains_key(&session.directory) {
                let project = self.registry.place(&session.directory, remote.as_deref())?;
                is_own.insert(session.directory.clone(), project.as_ref() == Some(&self.project.id));
            }
            all.push(session);
        }
        for session in all.iter().filter(|session| is_own[&session.directory]) {
            own.extend(family(session, &all).into_iter().map(|it| (it.id.clone(), it.clone())));
        }
        Ok((all, own.into_values().collect()))
    }

    fn markdown_named(&self, id: &str, notes: &[KnownNote]) -> Result<Markdown> {
        let entry = crate::notes::split_part(id).0;
        let label = match self.find(id, &crate::Unwatched) {
            Ok(target) if target.is_outside => return self.note_named(id).map(|_| Markdown::Gone),
            Ok(target) => target.label,
            Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
            Err(error) if is_entry_id(entry) => {
                return notes
                    .iter()
                    .position(|note| note.entry_ids().any(|it| it == entry))
                    .map(Markdown::Note)
                    .ok_or(error);
            }
            Err(_) => id.to_owned(),
        };
        let (memory_dir, path) = self
            .memory_dirs
            .locate(&label)
            .map_err(|it| if label.contains([':', '.']) { it } else { Error::unknown_id(id) })?;
        if let Some(place) = notes.iter().position(|note| note.memory_dir.key == memory_dir.key && note.path == path) {
            return Ok(Markdown::Note(place));
        }
        let was_purged =
            Tombstones::open(&self.memory.places)?.has_any([Mark::path(memory_dir.scope(&self.project.id), &path)]);
        match FileKind::of(&path) {
            FileKind::Log if crate::notes::log::is_digest(&path) => {
                Err(Error::refused(format!("`{label}` only sums up the logs"))
                    .hint("purge the entries that it links to"))
            }
            FileKind::Log if is_entry_id(entry) => Ok(Markdown::Entry(memory_dir.label(&path))),
            FileKind::Log => Ok(Markdown::Log(memory_dir.label(&path))),
            FileKind::Index => self.note_at(&label).map(|_| Markdown::Gone),
            FileKind::Note if was_purged? => Ok(Markdown::Gone),
            FileKind::Note => Err(match notes.iter().find(|note| note.path == path) {
                Some(namesake) => Error::unknown_id(id).hint(format!("did you mean `{}`?", namesake.label())),
                None => Error::unknown_id(id),
            }),
        }
    }

    /// Adds the team notes that were made from the notes `labels`.
    fn follow_to_team(&self, labels: &BTreeSet<String>, plan: &mut PurgePlan) -> Result<()> {
        let (shares, files) = (self.ledger()?.shares()?, self.all_team_files());
        if shares.is_empty() && files.is_empty() {
            return Ok(());
        }
        let author = Author::of(self.project, &self.settings.team);
        // The ledger knows no origin for a file that was edited since, or that came from the user's other machine.
        let mut names: BTreeSet<String> = labels.iter().map(|it| author.file_name(&team::stem_of(it), it)).collect();
        let is_purged =
            |label: &Option<String>| label.as_ref().is_some_and(|it| plan.is_whole() || labels.contains(it));
        names.extend(shares.iter().filter(|share| is_purged(&share.origin)).map(|share| share.note.name.clone()));
        let is_users = |text: &str| team::author_of(text).as_ref() == Some(&author.name);
        names.extend(
            files.iter().filter(|it| is_purged(&it.echoes) && is_users(&it.note.text)).map(|it| it.note.name.clone()),
        );

        let versions = shares.iter().map(|share| &share.note).chain(files.iter().map(|file| &file.note));
        for note in versions.filter(|note| names.contains(&note.name)) {
            plan.shared.entry(note.name.clone()).or_default().insert(note.version());
            plan.marks.insert(Mark::shared(&note.version()));
            plan.names.extend([note.name.clone(), note.versioned_name()]);
        }
        plan.summary.shared = plan.shared.keys().map(|name| self.team.memory_dir.label(name)).collect();
        Ok(())
    }

    fn elsewhere(&self, plan: &PurgePlan) -> Vec<String> {
        let is_committed =
            plan.folders.iter().any(|it| it.memory_dir.dir.ancestors().any(|dir| dir.join(".git").exists()));
        let git = match plan.shared.is_empty() {
            false => format!("git history, and {} in other branches and clones: commit its removal", team::FOLDER),
            true if is_committed => "git history: a memory folder lies in a repository".to_owned(),
            true => "git history, if it was ever committed".to_owned(),
        };
        let milvus = self.has_milvus().then_some("Milvus's own files until it compacts them, and teammates' copies");
        let others = [
            "exports, and the machines that imported them",
            "files in the memory folder that are not Markdown",
            "backups, and the disk's free space",
        ];
        let damaged = self.memory.places.data.join(crate::store::DAMAGED);
        let copies = (!crate::base::disk::children(&damaged).is_empty())
            .then(|| format!("the copies of databases in {}: delete them", damaged.display()));
        [git].into_iter().chain(copies).chain(milvus.into_iter().chain(others).map(str::to_owned)).collect()
    }
}

/// `session`, its sub-agents, and theirs.
fn family<'s>(session: &'s Session, all: &'s [Session]) -> Vec<&'s Session> {
    let (mut family, mut done) = (vec![session], 0);
    while let Some(&parent) = family.get(done) {
        let is_new_child = |it: &&Session| {
            it.parent.as_ref() == Some(&parent.native_id) && it.agent == parent.agent && it.id != session.id
        };
        family.extend(all.iter().filter(is_new_child));
        done += 1;
    }
    family
}
