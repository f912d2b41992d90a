//! The team's Milvus: syncing with it, asking it during a search, and writing it out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::{Memory, Visit};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::parallel::all_threads;
use crate::base::progress::{Progress, Unwatched};
use crate::base::{disk, locks};
use crate::index::Source;
use crate::notes::{self, FileKind, MemoryDir, Note};
use crate::redact::redact;
use crate::search::Filter;
use crate::search::QueryVector;
use crate::team::{Author, Cache, Collection, Consistency, Leak, Synced, Syncer, TeamNote, Timeout, Wanted};

const UNHURRIED: Timeout =
    Timeout { to_connect: Duration::from_secs(5), for_a_call: Duration::from_secs(60), in_all: None };
/// `share` waits this long for a call, or `timeout_ms` if that is longer. Its change is safe in the outbox.
const SHARE_CALL: Duration = Duration::from_secs(5);
/// The background syncs no more often than this.
const PAUSE: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TeamExport {
    pub folder: PathBuf,
    pub files: usize,
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// Only a person's own sync takes up the team folder, which may be that of any branch.
    Asked,
    Background,
    /// One note was shared or withdrawn.
    Share,
}

impl Memory {
    /// Publishes the team folder, the user's shares and, where they opted in, their logs; and fetches the team's notes.
    pub fn sync_team(&self, progress: &dyn Progress) -> Result<Synced> {
        let visit = Visit::writing(self)?;
        let synced = visit.sync(Occasion::Asked, progress).map_err(|error| match error.hint {
            Some(_) => error,
            None => error.hint("nothing is lost: what was shared waits in the outbox for the next sync"),
        })?;
        visit.notify(synced.notices.clone());
        Ok(Synced { notices: visit.take_notices(), ..synced })
    }

    /// The same for the background, where there is a Milvus and the last round is a while ago.
    pub(crate) fn sync_team_if_due(&self, progress: &dyn Progress) -> Result<Vec<Leak>> {
        let visit = Visit::reading(self)?;
        let stamp = visit.team_cache().sync_stamp();
        let age = stamp.metadata().ok().and_then(|stamp| stamp.modified().ok()?.elapsed().ok());
        if !self.access.writes || !visit.has_collection() || age.is_some_and(|age| age < PAUSE) {
            return Ok(Vec::new());
        }
        disk::write_private(&stamp, b"")?;
        Ok(visit.sync(Occasion::Background, progress)?.leaks)
    }

    /// Writes all that the collection holds to the new or empty `folder`, one file for each version.
    pub fn export_team(&self, folder: &Path) -> Result<TeamExport> {
        let visit = Visit::reading(self)?;
        let collection = visit.collection(None, UNHURRIED, Consistency::Strong)?;
        let notes = if collection.exists() { collection.everything()? } else { Vec::new() };
        disk::create_empty_dir(folder)?;
        let (memory_dir, mut files) = (MemoryDir::new(&self.places, folder, ""), 0);
        for note in notes {
            let write = |name: String| {
                let is_taken = memory_dir.dir.join(&name).exists();
                let place =
                    memory_dir.dir.join(if is_taken { memory_dir.locate(&note.versioned_name())? } else { name });
                place.parent().into_iter().try_for_each(disk::create_private_dir)?;
                std::fs::write(&place, &note.text).map_err(|cause| Error::io("write", &place, &cause))
            };
            match memory_dir.locate(&note.name) {
                Ok(name) => files += write(name).map(|()| 1)?,
                Err(error) => visit.notify([format!("left out: {}", error.message)]),
            }
        }
        Ok(TeamExport { folder: folder.to_owned(), files, notices: visit.take_notices() })
    }
}

impl Visit<'_> {
    pub(super) fn has_milvus(&self) -> bool {
        !self.settings.team.milvus.uri.is_empty()
    }

    /// A Milvus that is set for every project means nothing to one that has no remote.
    fn has_collection(&self) -> bool {
        self.has_milvus() && !matches!(self.registry.remote(self.project), Ok(None))
    }

    fn search_time(&self) -> Duration {
        Duration::from_millis(self.settings.team.milvus.timeout_ms.into())
    }

    pub(super) fn team_cache(&self) -> Cache {
        Cache::of(&self.memory.places, &self.project.id)
    }

    /// Tells Milvus of a share or a withdrawal now, if it can be reached.
    pub(super) fn send_outbox(&self) {
        match self.has_milvus().then(|| self.sync(Occasion::Share, &Unwatched)) {
            Some(Ok(synced)) => self.notify(synced.leaks.iter().map(|leak| format!("kept from Milvus: {leak}"))),
            Some(Err(error)) => self.notify([format!("It waits in the outbox for the next sync: {error}")]),
            None => {}
        }
    }

    /// The same for a purge, which may also have taken entries of the log.
    pub(super) fn send_purge(&self, progress: &dyn Progress) {
        let sent = self.has_collection().then(|| self.sync(Occasion::Background, progress));
        let waits = |error| format!("Milvus keeps its copy until the next sync: {error}");
        self.notify(sent.and_then(Result::err).map(waits));
    }

    /// Brings the best candidates for `query` into the cache, where they are ranked with everything else.
    pub(super) fn consult_milvus(&self, query: &str, question: Option<&mut QueryVector>, filter: &Filter) {
        if !self.has_collection() || filter.agent.is_some() || filter.source.is_some_and(|it| it != Source::Team) {
            return;
        }
        let consult = || {
            let guard = self.guard();
            if guard.terms_in(query).next().is_some() || redact(query) != query {
                return Err(Error::refused("the query holds a private term or a secret"));
            }
            let time = self.search_time();
            let timeout = Timeout { to_connect: time, for_a_call: time, in_all: Some(time) };
            let collection = self.collection(Some(&self.models()?.team_name()), timeout, Consistency::Bounded)?;
            if !collection.exists() {
                return Ok(());
            }
            let cache = self.team_cache();
            let live = collection.present(cache.versions())?;
            cache.retain(|version| live.contains(version))?;
            let vector = question.as_ref().map(|question| question.vector.as_slice());
            let wanted = Wanted { words: &guard.strip(query), vector, since: filter.since, until: filter.until };
            let mut found = collection.candidates(&wanted)?;
            if found.notes.iter().any(TeamNote::is_log) {
                let own = self.ledger()?.own_log_entries(&found.notes)?;
                found.notes.retain(|note| !own.contains(&note.version()));
            }
            cache.add(&found.notes)?;
            question.map_or(Ok(()), |question| question.vectors.adopt(found.vectors))
        };
        self.notify(consult().err().map(|error: Error| {
            let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            format!("Milvus was not searched, so team results may be missing: {}{hint}.", error.message)
        }));
    }

    fn collection(&self, model: Option<&str>, timeout: Timeout, consistency: Consistency) -> Result<Collection> {
        if !self.has_milvus() {
            return Err(
                Error::invalid("no Milvus is set").hint("run `dreamkeep config set team.milvus.uri URI --local`")
            );
        }
        let remote = self.registry.remote(self.project)?.ok_or_else(|| {
            Error::invalid("the project has no git remote, by which a team finds its collection")
                .hint("add one with `git remote add origin URL`")
        })?;
        Collection::open(&self.settings.team.milvus, &remote, model, timeout, consistency)
    }

    fn sync(&self, occasion: Occasion, progress: &dyn Progress) -> Result<Synced> {
        let (places, models) = (&self.memory.places, self.models()?);
        let hurried = Timeout { for_a_call: SHARE_CALL.max(self.search_time()), ..UNHURRIED };
        let timeout = if occasion == Occasion::Share { hurried } else { UNHURRIED };
        let collection = self.collection(Some(&models.team_name()), timeout, Consistency::Strong)?;
        let _lock = locks::team_sync(places, &self.project.id)
            .take(Duration::from_secs(30))?
            .ok_or_else(|| Error::new(ErrorKind::Busy, "another process is syncing").hint("try again"))?;
        let mut warnings = Vec::new();
        let files = if occasion == Occasion::Asked { self.team.notes(&mut warnings) } else { Vec::new() };
        self.notify(warnings);
        let (logs, leaks) = if occasion == Occasion::Share { Default::default() } else { self.log_entries()? };
        let syncer = Syncer {
            collection,
            ledger: &self.ledger()?,
            cache: &self.team_cache(),
            guard: &self.guard(),
            models: &models,
            threads: if occasion == Occasion::Background { 1 } else { all_threads() },
            is_asked: occasion == Occasion::Asked,
            metadata: places.data.metadata().map_err(|cause| Error::io("read", &places.data, &cause))?,
            progress,
        };
        let logs = (occasion != Occasion::Share).then_some((self.memory_dirs.main.key.as_str(), logs));
        let mut synced = syncer.run(files.into_iter().map(|(_, note)| note).collect(), logs)?;
        synced.leaks.extend(leaks);
        self.note_rival_edits(|_| true);
        Ok(synced)
    }

    /// The entries of the daily logs as team notes, where the user has opted in, and the leaks of the others.
    fn log_entries(&self) -> Result<(Vec<TeamNote>, Vec<Leak>)> {
        let (mut shared, mut leaks, memory_dir) = (Vec::new(), Vec::new(), &self.memory_dirs.main);
        if !self.settings.team.milvus.logs {
            return Ok((shared, leaks));
        }
        let (author, guard, retracted) =
            (Author::of(self.project, &self.settings.team), self.guard(), self.retracted()?);
        let forgotten: HashSet<&String> = retracted.entries.iter().collect();
        for file in memory_dir.list(&mut Vec::new()) {
            if file.kind != FileKind::Log || notes::log::is_digest(&file.path) {
                continue;
            }
            let read =
                memory_dir.read(&file.path).map_err(|error| leaks.push(Leak::of_file(&file.path, error.message)));
            let Ok(Some(document)) = read else { continue };
            let (log, text) = (Note::parse(&file.path, &document), &document.text);
            for entry in notes::entries(text, log.body_start) {
                let turns = notes::Anchor::find(&text[entry.span.clone()]).and_then(notes::Anchor::turns);
                let is_forgotten = turns.is_some_and(|turns| retracted.touches(&turns))
                    || forgotten.contains(&notes::entry_id(&file.path, &entry));
                if !is_forgotten {
                    let time = entry.time(notes::day_in_name(&file.path)).unwrap_or(log.date);
                    match TeamNote::from_log(&file.path, text, &entry, time, &author, &guard) {
                        Ok(note) => shared.push(note),
                        Err(found) => leaks.extend(found),
                    }
                }
            }
        }
        Ok((shared, leaks))
    }
}
