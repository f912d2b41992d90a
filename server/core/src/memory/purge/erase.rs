//! Follows a purge's plan through every store. Each step can be done again.

use std::sync::Arc;
use std::time::Duration;

use super::unfinished;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locks;
use crate::base::progress::Progress;
use crate::dream::{self, Questions, Retracted};
use crate::index::RULE_FOLDERS;
use crate::index::SESSIONS_INDEX;
use crate::index::{Store, Vectors};
use crate::memory::{Memory, Visit};
use crate::notes::{Changeset, TurnSpan};
use crate::project::{Project, Registry};
use crate::purge::{self, Names, PurgePlan, Purged};
use crate::recall::Ledger;
use crate::sessions::Archive;
use crate::store::tombstones::Tombstones;
use crate::team::Folder;

/// Outlasts a model that words the log.
const CAPTURE_TIMEOUT: Duration = Duration::from_secs(130);

impl Memory {
    /// Erases for good all that `plan` names. After a failure or a kill, the same plan finishes the work.
    pub fn purge(&self, plan: &PurgePlan, progress: &dyn Progress) -> Result<Purged> {
        self.check_person()?;
        if plan.summary.is_empty() {
            return Ok(plan.summary.clone());
        }
        let busy = |what: &str| Error::new(ErrorKind::Busy, format!("another process is {what}")).hint("try again");
        let lock = locks::purge(&self.places).take(Duration::ZERO)?;
        let _purging = lock.ok_or_else(|| busy("purging"))?;
        if PurgePlan::unfinished(&self.places)?.is_some_and(|other| other.id != plan.id) {
            return Err(unfinished());
        }
        let owner = self.owner_of(plan)?;
        let visit = Visit::reading(&owner)?;
        let _dreams = dream::hold_off(&self.places, &visit.memory_dirs.main)?;
        let _logging = locks::daily_log(&self.places, &visit.project.id)
            .take(CAPTURE_TIMEOUT)?
            .ok_or_else(|| busy("writing the log"))?;

        plan.save(&self.places)?;
        visit.erase(plan, progress).map_err(|error| {
            let first = error.hint.as_ref().map(|hint| format!("{hint}; ")).unwrap_or_default();
            error.hint(format!("{first}the purge is not finished until `dreamkeep forget --purge` has run"))
        })?;
        PurgePlan::discard(&self.places)?;

        let mut purged = Purged { erased: true, excerpts: Vec::new(), ..plan.summary.clone() };
        // A repair may have kept a copy since the plan was made.
        purged.unreached.elsewhere = visit.elsewhere(plan);
        purged.sessions.iter_mut().for_each(|session| session.title = None);
        visit.notify(std::mem::take(&mut purged.notices));
        Ok(Purged { notices: visit.take_notices(), ..purged })
    }

    /// The memory that `plan` was made in, wherever it is followed.
    fn owner_of(&self, plan: &PurgePlan) -> Result<Self> {
        let project = Registry::open(&self.places)?.projects()?.into_iter().find(|it| it.id == plan.project);
        let project = project.ok_or_else(|| Error::not_found("the project of this purge is no longer known"))?;
        let checkout = if plan.checkout.is_dir() { plan.checkout.clone() } else { project.root.clone() };
        let project = Project { working_dir: checkout.clone(), checkout, ..project };
        Ok(Self { memory_dir: plan.memory_dir.clone(), project: Arc::new(project.into()), ..self.clone() })
    }
}

impl Visit<'_> {
    fn erase(&self, plan: &PurgePlan, progress: &dyn Progress) -> Result<()> {
        let (places, names) = (&*self.memory.places, Names::new(&plan.names)?);
        // First, so that nothing which is erased below can come in again behind it.
        Tombstones::add(places, plan.marks.iter().copied())?;

        let archive = Archive::open(places)?;
        for (done, (id, erasure)) in (0..).zip(&plan.sessions) {
            progress.report("erasing sessions", done, plan.sessions.len() as u64);
            archive.purge(places, id, erasure)?;
        }
        if !plan.sessions.is_empty() {
            archive.finish_purge(places)?;
        }
        for folder in &plan.folders {
            let mut spared = Vec::new();
            let edit = |changes: &mut Changeset| plan.sift_folder(folder, changes).map(|notes| spared = notes);
            self.history.purge(&folder.memory_dir, edit, &plan.filter(folder), |notice| names.are_in(notice))?;
            self.notify(spared.iter().map(|note| {
                format!("`{note}` was written since the purge was planned, so only its past is erased; purge it again if it should go.")
            }));
        }
        self.history.finish_purge(&self.memory_dirs.main, &plan.id)?;
        purge::clean_displaced(plan, places, &self.history)?;
        self.erase_team_copies(plan, progress)?;

        let global = Names::new(plan.global_notes())?;
        let projects = if global.is_empty() { vec![self.project.clone()] } else { self.registry.projects()? };
        self.erase_records(plan, &names, &global, &projects)?;
        for project in &projects {
            let keeps_sessions = plan.sessions.is_empty() || project.id != self.project.id;
            Store::purge(places, &project.id, |name| {
                name.starts_with(RULE_FOLDERS) || (keeps_sessions && name == SESSIONS_INDEX)
            })?;
        }
        self.index_again(&archive, &projects, progress)?;
        Vectors::drop_unused(places)
    }

    fn erase_team_copies(&self, plan: &PurgePlan, progress: &dyn Progress) -> Result<()> {
        let (ledger, at_root) = (self.ledger()?, Folder::of(&self.memory.places, &self.project.root));
        for (name, versions) in &plan.shared {
            ledger.withdraw(name)?;
            ledger.retire(versions)?;
            for folder in [&self.team, &at_root].into_iter().filter(|it| it.memory_dir.dir.join(name).exists()) {
                folder.remove(name)?;
            }
        }
        self.team_cache().retain(|version| plan.shared.values().all(|versions| !versions.contains(version)))?;
        if !plan.shared.is_empty() || ledger.has_sent_logs()? {
            self.send_purge(progress);
        }
        Ok(())
    }

    /// What dreams, checks, hooks and the daemon have on record. `global` names the notes that all `projects` know.
    fn erase_records(&self, plan: &PurgePlan, names: &Names, global: &Names, projects: &[Project]) -> Result<()> {
        let places = &*self.memory.places;
        let mut retracted = Retracted::default();
        for id in &plan.retracted {
            match TurnSpan::parse(id) {
                Some(turns) => retracted.turns.push(turns),
                None => retracted.entries.extend([id.clone()]),
            }
        }
        let memory_dir = if global.is_empty() { &self.memory_dirs.main } else { &self.memory_dirs.global };
        self.dreams.retract(memory_dir, &plan.id, &retracted)?;
        self.dreams.settle_retraction(&plan.id)?;

        for folder in &plan.folders {
            // A question has no date, so all go with a period.
            let is_cleared = plan.period.is_some() && !folder.memory_dir.is_global();
            Questions::of(places, &folder.memory_dir).purge((!is_cleared).then_some(&folder.files))?;
        }
        let is_erased = |turns: TurnSpan| {
            let erasure = plan.sessions.get(&turns.session);
            erasure.is_some_and(|erasure| erasure.turns.iter().any(|number| turns.numbers.contains(number)))
        };
        for project in projects {
            Ledger::purge(places, project, |key| names.are_in(key) || TurnSpan::parse(key).is_some_and(is_erased))?;
        }
        let briefs = places.expand_home(&self.settings.daemon.brief_dir);
        if briefs.is_absolute() {
            purge::clean_briefs(plan, &briefs, self.project)?;
        }
        purge::clean_records(plan, places, &self.memory_dirs, names, global)
    }

    /// Hooks take an index as it is, and the vectors that are kept are those that an index uses.
    fn index_again(&self, archive: &Archive, projects: &[Project], progress: &dyn Progress) -> Result<()> {
        self.refresh(archive, None, progress, |_, _| Ok(()))?;
        for project in projects.iter().filter(|project| project.id != self.project.id && project.root.is_dir()) {
            let neighbour = self.memory.neighbour(project.clone());
            let indexed =
                Visit::reading(&neighbour).and_then(|it| it.indexer()?.refresh_markdown(progress, |_| Ok(())));
            self.notify(
                indexed.err().map(|it| format!("{} is not indexed again: {}", project.root.display(), it.message)),
            );
        }
        Ok(())
    }
}
