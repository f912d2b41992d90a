//! Writes the daily log, and does the background work that hooks leave behind.

use std::time::{Duration, Instant};

use super::{Memory, Mode, Visit};
use crate::base::error::{ErrorKind, Result};
use crate::base::locks;
use crate::base::progress::Progress;
use crate::base::text::{clip, one_line};
use crate::capture::{Backlog, Cause, Cursors, Entry, SUMMARY_INSTRUCTIONS};
use crate::history::{Intent, OperationKind};
use crate::model;
use crate::recall::Ledger;
use crate::sessions::Archive;

/// Claude Code still writes to its transcript after it has called the hook.
const TRANSCRIPT_SETTLES: Duration = Duration::from_millis(400);
/// For importing, and again for indexing. A larger backlog is left to the next turn's process.
const CATCH_UP_BUDGET: Duration = Duration::from_secs(15);
const QUEUE_TIMEOUT: Duration = Duration::from_secs(120);
/// After this, the rest of a backlog is summarised by code.
const SUMMARY_BUDGET: Duration = Duration::from_secs(60);

impl Memory {
    /// Imports, logs and indexes for a bounded time. `ended` is the conversation whose turn a hook saw end.
    ///
    /// Of any number of callers in a project, one works, one waits to see what came later, and the rest return.
    pub fn catch_up(&self, ended: Option<&str>, progress: &dyn Progress) -> Result<()> {
        let visit = Visit::reading(self)?;
        if !visit.settings.hooks.background {
            return Ok(());
        }
        let queue = Queue::of(&visit);
        ended.map(|conversation| queue.leave(conversation)).transpose()?;
        let Some(next_in_line) = locks::next_background_job(&self.places, &visit.project.id).take(Duration::ZERO)?
        else {
            return Ok(());
        };
        let Some(_working) = locks::background_job(&self.places, &visit.project.id).take(QUEUE_TIMEOUT)? else {
            return Ok(());
        };
        std::thread::sleep(TRANSCRIPT_SETTLES);
        drop(next_in_line);

        let (ended, visit) = (queue.take(), Visit::reading(self)?);
        // Imports and indexes before the log too, so that the next prompt finds the turns however long a model takes.
        visit.status(Mode::Keyword, Some(CATCH_UP_BUDGET), progress)?;
        if visit.capture(&Archive::open(&self.places)?, Cause::TurnsEnded(&ended), progress)? {
            Visit::reading(self)?.status(Mode::Keyword, Some(Duration::ZERO), progress)?;
        }
        Ledger::prune(&self.places, visit.project);
        Ok(())
    }
}

impl Visit<'_> {
    /// Logs the exchanges that are over, and says whether there were any. A failure is a notice: it is tried again.
    pub(super) fn capture(&self, archive: &Archive, cause: Cause, progress: &dyn Progress) -> Result<bool> {
        if !self.memory.access.writes {
            return Ok(false);
        }
        match self.log_backlog(archive, cause, progress) {
            Err(error) if error.kind != ErrorKind::Cancelled => {
                self.notify([format!("conversations are not being logged: {error}")]);
                Ok(false)
            }
            outcome => outcome,
        }
    }

    fn log_backlog(&self, archive: &Archive, cause: Cause, progress: &dyn Progress) -> Result<bool> {
        // The holder is logging these same turns, and a model must not be paid twice for them.
        let timeout = if cause == Cause::Routine { Duration::ZERO } else { SUMMARY_BUDGET };
        let Some(_logging) = locks::daily_log(&self.memory.places, &self.project.id).take(timeout)? else {
            return Ok(false);
        };
        let (sessions, now) = (self.sessions(archive)?, self.memory.clock.now());
        let backlog = Backlog { archive, sessions: &sessions, first_use: self.dreams.earliest_use()?, now, cause };
        let cursors = Cursors::open(&self.memory.places)?;
        let (mut due, mut reached) = (Vec::new(), Vec::new());
        for session in sessions.iter().filter(|session| backlog.concerns(session)) {
            progress.check()?;
            let first = cursors.next(session)?;
            if !self.settings.capture.enabled {
                // What is said while capture is off must not turn up once it is on again.
                reached.extend((first < session.next_number).then_some((session, session.next_number)));
            } else if first < session.next_number {
                let (exchanges, next) = backlog.due(session, first)?;
                due.extend(exchanges.into_iter().map(|exchange| (session, exchange)));
                reached.push((session, next));
            }
        }
        let retracted = self.retracted()?;
        due.retain(|(_, exchange)| !retracted.touches(&exchange.turns));
        due.sort_by_key(|(_, exchange)| exchange.started);

        let mut summarise_until = (!self.settings.capture.model.is_empty()).then(|| Instant::now() + SUMMARY_BUDGET);
        // Only an entry makes the choice of memory folder final.
        let writer = (!due.is_empty()).then(|| Visit::writing(self.memory)).transpose()?;
        for ((session, exchange), writer) in due.iter().zip(writer.iter().cycle()) {
            progress.check()?;
            let mut entry = Entry::new(session, exchange, &self.project.checkout);
            summarise_until =
                summarise_until.filter(|end| Instant::now() < *end && self.summarise(&mut entry, progress));
            let intent = Intent::new(OperationKind::Capture);
            writer.history.transact(&writer.memory_dirs.main, &intent, |changes| entry.append(changes))?;
            cursors.advance(session, exchange.turns.numbers.end().saturating_add(1))?;
        }
        reached.into_iter().try_for_each(|(session, next)| cursors.advance(session, next))?;
        Ok(!due.is_empty())
    }

    /// Lets `capture.model` word the entry. False where it could not, and the entry stays as code wrote it.
    fn summarise(&self, entry: &mut Entry, progress: &dyn Progress) -> bool {
        let mut settings = self.settings.clone();
        settings.dream.max_seconds = settings.dream.max_seconds.min(SUMMARY_BUDGET.as_secs());
        let (places, model, now) = (&self.memory.places, &settings.capture.model, self.memory.clock.now());
        let reply = model::complete(
            places,
            &settings,
            model,
            "capture",
            SUMMARY_INSTRUCTIONS,
            &entry.material(),
            now,
            progress,
        );
        let problem = match reply {
            Ok(reply) if entry.adopt(&reply) => return true,
            Ok(reply) => format!("its reply was no summary: {}", clip(&one_line(&reply), 120)),
            Err(error) => error.to_string(),
        };
        self.notify([format!("`capture.model` did not word the log, so code did: {problem}")]);
        false
    }
}

/// The conversations whose turns have ended, left by processes that did not stay, for the one that does.
struct Queue {
    folder: std::path::PathBuf,
}

impl Queue {
    fn of(visit: &Visit) -> Self {
        Self { folder: visit.memory.places.data.join("capture").join(&visit.project.id) }
    }

    fn leave(&self, conversation: &str) -> Result<()> {
        let name = crate::base::digest::short_id(&[conversation.as_bytes()], 12);
        crate::base::disk::write_private(&self.folder.join(name).with_extension("ended"), conversation.as_bytes())
    }

    fn take(&self) -> Vec<String> {
        let files = crate::base::disk::children(&self.folder).into_iter();
        let take = |file: std::path::PathBuf| {
            let conversation = std::fs::read_to_string(&file).ok();
            std::fs::remove_file(&file).ok().and(conversation)
        };
        files.filter(|file| file.extension().is_some_and(|extension| extension == "ended")).filter_map(take).collect()
    }
}
