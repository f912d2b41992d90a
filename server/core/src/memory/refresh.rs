//! Brings the archive and the indexes up to what is on disk, before every read.

use std::time::{Duration, Instant};

use super::{Memory, Mode, Status, Visit};
use crate::base::digest;
use crate::base::error::Result;
use crate::base::parallel::all_threads;
use crate::base::progress::Progress;
use crate::capture::Cause;
use crate::index;
use crate::index::{MarkdownFile, Snapshot, Source, Store};
use crate::notes::{Document, Note};
use crate::search::{Corpus, Effort};
use crate::sessions::{Archive, ImportOptions, Session};

/// How long a read may spend on importing, and again on indexing, before it leaves the rest pending.
pub(super) const BRIEFLY: Option<Duration> = Some(Duration::from_millis(1500));

pub(super) const SESSIONS_INDEX: &str = "sessions";

/// How long the background embeds before it looks for newer text.
const EMBEDDING_ROUND: Duration = Duration::from_secs(20);

impl Memory {
    /// Brings everything up to date for searching in `mode`, and waits for it.
    pub fn index(&self, mode: Option<Mode>, progress: &dyn Progress) -> Result<Status> {
        let visit = Visit::reading(self)?;
        let mode = mode.unwrap_or(visit.settings.search.mode);
        if mode == Mode::Deep {
            visit.has_reranker(&visit.models()?, progress)?;
        }
        visit.stores().verify()?;
        visit.catch_up(mode, Effort { threads: all_threads(), deadline: None }, Cause::Asked, progress)?;
        visit.status(mode, None, progress)
    }

    /// One round of the same for the background, on one thread. Gives the notices, and whether work is left.
    pub fn index_a_while(&self, progress: &dyn Progress) -> Result<(Vec<String>, bool)> {
        let visit = Visit::reading(self)?;
        let effort = Effort { threads: 1, deadline: Some(Instant::now() + EMBEDDING_ROUND) };
        let has_more = visit.catch_up(visit.settings.search.mode, effort, Cause::Routine, progress)?;
        Ok((visit.take_notices(), has_more))
    }
}

/// A project's two search indexes.
pub(super) struct Stores {
    pub markdown: Store,
    pub sessions: Store,
}

impl Stores {
    pub(super) fn verify(&self) -> Result<()> {
        self.markdown.verify().and_then(|()| self.sessions.verify())
    }
}

impl Visit<'_> {
    /// Imports, logs and indexes all there is, then embeds. Says whether embedding is left.
    fn catch_up(&self, mode: Mode, effort: Effort, cause: Cause, progress: &dyn Progress) -> Result<bool> {
        self.find_nested_rules()?;
        let (archive, _) = self.import(None, progress)?;
        self.capture(&archive, cause, progress)?;
        let (stores, files) = (self.stores(), self.markdown_files()?);
        Store::healing(&[&stores.markdown, &stores.sessions], || {
            let (corpus, _) = self.corpus(&stores, &files, &archive, None, progress)?;
            self.finish_records();
            Ok(mode != Mode::Keyword && self.embed(&corpus, &archive, effort, progress)?)
        })
    }

    /// The archive with what agents wrote since, and the number of transcripts still to read.
    pub(super) fn import(&self, budget: Option<Duration>, progress: &dyn Progress) -> Result<(Archive, u64)> {
        if !self.memory.sees_sessions() {
            return Ok((Archive::empty()?, 0));
        }
        let places = &self.memory.places;
        if places.is_read_only {
            return Ok((Archive::open(places)?, 0));
        }
        let exclusion = self.exclusion()?;
        let excluded = |directory: &str, remote: Option<&str>| exclusion.covers(directory, remote);
        let mut archive = Archive::open(places)?;
        let history = (self.memory.access.writes && self.memory.guest().is_none()).then_some(&self.history);
        let share = budget.map(|budget| budget / 5);
        self.notify(crate::purge::remove_missed_secrets(places, &mut archive, history, share, progress)?);
        let report = archive.import(
            places,
            &ImportOptions { budget, prefer: &self.project.root, excluded: &excluded },
            progress,
        )?;
        archive.relocate(&self.registry.reused_paths()?)?;
        // They name transcripts of any project.
        self.notify(report.warnings.into_iter().filter(|_| self.memory.guest().is_none()));
        Ok((archive, report.pending))
    }

    /// The working directories whose sessions are this project's.
    pub(super) fn directories(&self, archive: &Archive) -> Result<Vec<String>> {
        self.without_excluded(self.own_directories(archive)?)
    }

    /// This project's sessions, newest first.
    pub(super) fn sessions(&self, archive: &Archive) -> Result<Vec<Session>> {
        let mut sessions = archive.sessions(&self.directories(archive)?)?;
        // A hook reads before any import has filed them with the repository that had this path.
        for reused in self.registry.reused_paths()? {
            let earlier = archive.sessions_before(&reused)?;
            sessions.retain(|session| earlier.iter().all(|(id, _)| *id != session.id));
        }
        Ok(sessions)
    }

    pub(super) fn stores(&self) -> Stores {
        let store = |name: &str| Store::new(&self.memory.places, &self.project.id, name);
        // Processes that were given different memory folders must not fight over one index.
        let folder = digest::short_id(&[self.memory_dirs.main.key.as_bytes()], 8);
        let sessions = if self.memory.sees_sessions() { SESSIONS_INDEX } else { "no-sessions" };
        Stores { markdown: store(&format!("markdown-{folder}{}", self.memory.view())), sessions: store(sessions) }
    }

    pub(super) fn index_markdown(
        &self,
        store: &Store,
        files: &[MarkdownFile],
        progress: &dyn Progress,
    ) -> Result<Snapshot> {
        let (mut notes, records) = (Vec::new(), !self.memory.places.is_read_only);
        let mut on_read = |file: &MarkdownFile, document: Result<&Document>| {
            notes.extend((records && matches!(file.source, Source::Note | Source::Team)).then(|| file.label.clone()));
            let is_own_note =
                records && file.source == Source::Note && file.location.starts_with(&self.memory_dirs.main.dir);
            let seen = document.and_then(|document| {
                self.notify(Note::flaw(&file.label, document).filter(|_| file.source == Source::Note));
                if is_own_note { self.dreams.observe(&file.label, document, self.memory.clock.today()) } else { Ok(()) }
            });
            self.notify(seen.err().map(|error| error.message));
        };
        let snapshot = index::update_markdown(store, files, &mut on_read, progress);
        self.record_seen(&notes);
        snapshot
    }

    /// Both indexes, and the number of sessions that are not yet in them.
    pub(super) fn corpus(
        &self,
        stores: &Stores,
        files: &[MarkdownFile],
        archive: &Archive,
        budget: Option<Duration>,
        progress: &dyn Progress,
    ) -> Result<(Corpus, u64)> {
        let markdown = self.index_markdown(&stores.markdown, files, progress)?;
        let deadline = budget.map(|budget| Instant::now() + budget);
        let (sessions, behind) =
            index::update_sessions(&stores.sessions, archive, self.sessions(archive)?, deadline, progress)?;
        Ok((Corpus { markdown, sessions }, behind))
    }
}
