//! One project in the daemon's care: whether a tick has anything to do there, and the doing.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use chrono::TimeDelta;

use super::changes::{Conversations, WatchedFiles};
use super::dreams::Dreaming;
use super::job::{self, Job};
use super::{Action, Event, PIECE, ProjectStatus, Shared, described, github, is_active, judge, notices, reflog};
use crate::base::clock::Time;
use crate::base::config::{Mode, Settings};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::text::{clip, counted};
use crate::capture;
use crate::daemon::records::DRIFTED;
use crate::index::{Effort, EmbeddingOutcome, Models};
use crate::memory::{Memory, OpenMemory};
use crate::notes::log;
use crate::project::{Project, Worktree};

/// A project is opened this often even where nothing seems to have changed.
const ROUND: Duration = Duration::from_secs(3600);
const AFTER_FAILURE: Duration = Duration::from_secs(300);
/// For what has just changed. Any more is a backlog, which waits for its turn.
const BRIEFLY: Duration = Duration::from_secs(2);

pub(super) struct WatchedProject {
    pub project: Project,
    pub memory: Memory,
    pub settings: Settings,
    files: WatchedFiles,
    /// How things stood when it was last opened, and when that was.
    seen: Option<(Stamps, Time)>,
    git_seen: Option<u64>,
    settings_seen: Option<u64>,
    has_new_code: bool,
    /// When it is opened whatever the stamps say: by the calendar, and by a timer that no clock change moves.
    pub wake_at: Option<Time>,
    pub look_again: Instant,
    poll_again: Instant,
    behind_since: Option<Instant>,
    pub dreaming: Dreaming,
    pub question: Option<Job<judge::Answer>>,
    done: Vec<String>,
    last_action: Option<Action>,
    /// The latest failure of each step.
    problems: BTreeMap<&'static str, String>,
    warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamps {
    files: u64,
    conversations: Conversations,
    dreams: Option<u64>,
}

impl WatchedProject {
    pub(super) fn new(memory: Memory, project: &Project) -> Self {
        Self {
            project: project.clone(),
            memory,
            settings: Settings::default(),
            files: WatchedFiles::default(),
            seen: None,
            git_seen: None,
            settings_seen: None,
            has_new_code: true,
            wake_at: None,
            look_again: Instant::now(),
            poll_again: Instant::now(),
            behind_since: None,
            dreaming: Dreaming::default(),
            question: None,
            done: Vec::new(),
            last_action: None,
            problems: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn status(&self) -> ProjectStatus {
        let reason = match self.why_left_alone() {
            Some(reason) => reason.to_owned(),
            None if self.seen.is_none() => "it has not been looked at yet".to_owned(),
            None if self.dreaming.job.is_some() => "it waits for the dream that is running".to_owned(),
            None if self.behind_since.is_some() => {
                "a backlog is being indexed piece by piece, while no conversation is active".to_owned()
            }
            None => format!("nothing has changed, and {}", self.dreaming.reason),
        };
        ProjectStatus {
            project: self.project.root.to_string_lossy().into_owned(),
            reason,
            last_action: self.last_action.clone(),
            problems: self.problems.values().filter(|_| self.project.root.is_dir()).cloned().collect(),
            warnings: self.warnings.clone(),
        }
    }

    pub(super) fn why_left_alone(&self) -> Option<&'static str> {
        if !self.project.root.is_dir() {
            Some("its folder is gone")
        } else if self.problems.contains_key("settings") {
            Some("its settings cannot be read")
        } else {
            (!self.settings.daemon.enabled).then_some("the setting `daemon.enabled` is off")
        }
    }

    /// Since when its backlog has waited for a turn.
    pub(super) fn behind_since(&self) -> Option<Instant> {
        self.behind_since.filter(|_| self.why_left_alone().is_none())
    }

    pub(super) fn watched_folders(&self) -> Vec<(PathBuf, bool)> {
        if self.why_left_alone().is_some() {
            return Vec::new();
        }
        let heads = self.worktrees().into_iter().flat_map(|worktree| worktree.head_files());
        let git = heads.filter_map(|file| Some((file.parent()?.to_owned(), false)));
        self.files.folders.iter().cloned().chain(git).collect()
    }

    /// Logs what happened in git since the last call.
    pub(super) fn follow_git(&mut self, shared: &Shared) {
        let settings = Some(disk::stamp([super::settings_file(&shared.places)]));
        if std::mem::replace(&mut self.settings_seen, settings) != settings {
            self.step("settings", |watched| watched.memory.settings().map(|settings| watched.settings = settings));
            self.look_again = Instant::now();
            self.poll_again = Instant::now();
            // The channel or the model that failed may be the very thing that was changed.
            self.problems.retain(|step, _| !["notices", "model"].contains(step));
        }
        if self.why_left_alone().is_some() {
            return;
        }
        let worktrees = self.worktrees();
        let stamp = Some(disk::stamp(worktrees.iter().flat_map(Worktree::head_files)));
        let is_retry = self.problems.contains_key("git") && Instant::now() >= self.look_again;
        if std::mem::replace(&mut self.git_seen, stamp) != stamp || is_retry {
            self.has_new_code = true;
            self.step("git", |watched| reflog::follow(watched, shared, &worktrees));
        }
    }

    /// Takes up the jobs that have ended, and cancels those of a project that is now left alone.
    pub(super) fn collect(&mut self, shared: &Shared) {
        if self.why_left_alone().is_some() {
            self.dreaming.job = None;
            self.question = None;
        }
        if let Some(report) = job::collect(&mut self.dreaming.job) {
            self.end_slow_dream(shared, report);
        }
        if let Some(answer) = job::collect(&mut self.question) {
            self.step("model", |watched| judge::act_on(watched, shared, &answer?));
        }
    }

    /// Does what has come due. With `has_turn`, also a piece of its backlog.
    pub(super) fn tick(
        &mut self,
        shared: &Shared,
        conversations: Conversations,
        has_turn: bool,
        progress: &dyn Progress,
    ) {
        self.follow_git(shared);
        if self.why_left_alone().is_some() {
            return;
        }
        if Instant::now() >= self.poll_again {
            let pause = Duration::from_secs(self.settings.github.poll_seconds.max(1).into());
            let asked = self.step("github", |watched| github::follow(watched, shared, progress));
            self.poll_again = Instant::now() + pause.max(asked.unwrap_or_default());
        }
        let now = shared.clock.now();
        let is_round = Instant::now() >= self.look_again;
        let is_changed = self.seen.is_none_or(|(seen, then)| seen != self.stamps(shared, conversations) || now < then);
        let is_awaited = self.wake_at.is_some_and(|time| now >= time) || self.dreaming.is_next(shared);
        if is_changed || is_round || has_turn || self.has_new_code || is_awaited {
            self.has_new_code |= is_round;
            self.open(shared, conversations, if has_turn { PIECE } else { BRIEFLY }, progress);
        }
        if is_round && !self.settings.team.milvus.uri.is_empty() {
            self.step("team", |watched| watched.memory.sync_team_if_due(progress));
        }
        self.step("model", |watched| judge::consult(watched, shared));
        self.step("notices", |watched| notices::deliver(watched, shared, progress));
        if !self.done.is_empty() {
            self.last_action = Some(Action { time: now, what: clip(&std::mem::take(&mut self.done).join("; "), 300) });
        }
    }

    /// Puts `event` into the daily log, unless it is there.
    pub(super) fn record(&mut self, shared: &Shared, event: &Event) -> Result<()> {
        if self.write_down(event)? && !self.settings.daemon.model.is_empty() {
            judge::add_event(self, shared, event)?;
        }
        Ok(())
    }

    /// The same, without putting it before the model. Says whether it was new.
    pub(super) fn write_down(&mut self, event: &Event) -> Result<bool> {
        let is_new = super::daily_log::add(&self.memory, event)?;
        self.done.extend(is_new.then(|| crate::redact::redact(&log::inline(&event.title)).into_owned()));
        Ok(is_new)
    }

    pub(super) fn problem(&self, step: &str) -> Option<&String> {
        self.problems.get(step)
    }

    /// What is wrong with each note that needs mending, as of the last check.
    pub(super) fn drifted(&self, shared: &Shared) -> Result<BTreeMap<String, String>> {
        Ok(shared.store.get(&self.project.id, DRIFTED)?.unwrap_or_default())
    }

    fn open(&mut self, shared: &Shared, conversations: Conversations, budget: Duration, progress: &dyn Progress) {
        let now = shared.clock.now();
        let before = self.seen.map(|(seen, _)| seen);
        let is_changed = before.is_some_and(|it| (it.files, it.conversations) != (self.files.stamp(), conversations));
        // A conversation's last exchange is logged, and a dream that was put off runs, once it has been quiet.
        let pauses = [capture::QUIET_AFTER_REPLY, super::ACTIVE, capture::QUIET_AFTER_WORK];
        let moments = pauses
            .into_iter()
            .filter_map(|pause| conversations.latest?.checked_add_signed(pause + TimeDelta::seconds(1)));
        self.wake_at = moments.filter(|time| *time > now).min();
        self.look_again = Instant::now() + ROUND;

        self.index(shared, conversations, budget, progress);
        let logged = self.done.len();
        if std::mem::take(&mut self.has_new_code) {
            self.step("drift", |watched| watched.log_drift(shared));
        }
        self.step("dream", |watched| watched.dream(shared, is_active(&conversations, now), progress));
        if self.done.len() > logged {
            self.index(shared, conversations, BRIEFLY, progress);
        }
        if is_changed && self.done.is_empty() {
            self.done.push("Indexed what had changed".to_owned());
        }
        if ["git", "index", "drift", "dream"].iter().any(|step| self.problems.contains_key(step)) {
            self.look_again = self.look_again.min(Instant::now() + AFTER_FAILURE);
        }
    }

    fn index(&mut self, shared: &Shared, conversations: Conversations, budget: Duration, progress: &dyn Progress) {
        // The step below fails for the same cause, and reports it.
        self.files = WatchedFiles::of(&self.memory).unwrap_or_default();
        // Taken first, so that a change during the work is seen by the next tick.
        self.seen = Some((self.stamps(shared, conversations), shared.clock.now()));
        let may_fetch = Instant::now() >= shared.fetch_again.get();
        let indexed = self.step("index", |watched| {
            let opened = OpenMemory::reading(&watched.memory)?;
            let settings = &opened.context.settings;
            let embeds = settings.search.mode != Mode::Keyword
                && (may_fetch || Models::new(&shared.places, &settings.embedding)?.is_ready());
            let effort = embeds.then_some(Effort { threads: 1, budget: Some(budget) });
            let outcome =
                opened.catch_up(&opened.archive(progress)?, capture::Cause::Routine, Some(budget), effort, progress)?;
            Ok((outcome, opened.context.notices.take()))
        });
        let (outcome, warnings) = indexed.unzip();
        if outcome.is_none_or(|outcome| outcome == EmbeddingOutcome::NoModel) {
            shared.fetch_again.set(Instant::now() + AFTER_FAILURE);
        }
        let since = self.behind_since.filter(|_| budget < PIECE).unwrap_or_else(Instant::now);
        self.behind_since = (outcome == Some(EmbeddingOutcome::OutOfTime)).then_some(since);
        self.warnings = warnings.unwrap_or_default();
    }

    fn log_drift(&mut self, shared: &Shared) -> Result<()> {
        let opened = OpenMemory::reading(&self.memory)?;
        opened.sources().find_nested_rules()?;
        let remarks =
            opened.project_notes().outdated()?.into_iter().filter_map(|(path, it)| Some((path, it.remark()?)));
        let drifted: BTreeMap<_, _> = remarks.collect();
        drop(opened);
        let known = self.drifted(shared)?;
        let new = drifted.iter().filter(|(path, remark)| known.get(*path) != Some(remark));
        let lines: Vec<String> = new.map(|(path, remark)| log::inline(&format!("- {path}: {remark}"))).collect();
        if !lines.is_empty() {
            let title = format!("The code has moved away from {}", counted(lines.len(), "note"));
            self.record(shared, &Event { key: lines.concat(), title, body: lines.join("\n") })?;
        }
        shared.store.set(&self.project.id, DRIFTED, &drifted)
    }

    fn stamps(&self, shared: &Shared, conversations: Conversations) -> Stamps {
        // An unreadable record changes the stamp once, and the work that follows reports the fault.
        Stamps { files: self.files.stamp(), conversations, dreams: crate::dream::stamp(&shared.store.db).ok() }
    }

    fn worktrees(&self) -> Vec<Worktree> {
        let main = Worktree::around(&self.project.root).filter(|main| main.folder == self.project.root);
        main.map(|main| main.all()).unwrap_or_default()
    }

    /// Runs one step. Its failure, even a panic, is kept as a problem until the step succeeds.
    fn step<T>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let outcome = job::catch_panic(|| work(self));
        self.problems.remove(name);
        outcome.map_err(|error| self.problems.extend(described(error).map(|problem| (name, problem)))).ok()
    }
}
