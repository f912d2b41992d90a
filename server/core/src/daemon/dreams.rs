//! Runs a project's dreams when they are due, and tells of those that need a person.

use std::time::{Duration, Instant};

use super::job::{Job, catch_panic};
use super::notices::{self, Kind};
use super::{Event, Shared, WatchedProject};
use crate::base::config::AutoDream;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::daemon::records::HELD;
use crate::dream::{DreamReport, Status};
use crate::memory::{Memory, OpenMemory};
use crate::notes::FileKind;
use crate::notes::log;

/// After this many failed dreams in a row, the user is told.
const FAILURES_BEFORE_NOTICE: usize = 3;
/// For a dream that is due, but waits for the folder to be left alone or for another dream.
const SOON: Duration = Duration::from_secs(5);
const LISTED_CHANGES: usize = 10;

/// How one project's dreams stand.
#[derive(Default)]
pub(super) struct Dreaming {
    /// The slow dream that is running.
    pub job: Option<Job<DreamReport>>,
    /// Why none is.
    pub reason: String,
    /// Whether one waits for the end of another project's.
    is_queued: bool,
    /// Why the last slow one did not start after all, until a tick has heeded that.
    refusal: Option<Result<String>>,
}

impl Dreaming {
    pub(super) fn is_next(&self, shared: &Shared) -> bool {
        self.is_queued && shared.dreaming.is_free()
    }
}

impl WatchedProject {
    /// Fails for as long as the latest dream is a failed one, so that the status says why.
    pub(super) fn dream(&mut self, shared: &Shared, is_active: bool, progress: &dyn Progress) -> Result<()> {
        if self.dreaming.job.is_some() {
            return Ok(());
        }
        let refusal = std::mem::take(&mut self.dreaming).refusal;
        self.dreaming.reason = "its dreams cannot be looked at".to_owned();
        let mut waits = refusal.transpose()?;
        let mut state = self.memory.dream_status(progress)?;
        let mut outlook = DreamOutlook::of(&self.memory)?;
        // Asked before a dream as well, since that may be held too.
        self.tell_if_held(shared, outlook.held.as_ref())?;
        if !state.gates.due {
            waits = None;
        } else if waits.is_some() {
            self.look_again = Instant::now() + SOON;
        } else if !outlook.is_slow {
            let report = self.memory.dream_in_background(progress)?;
            waits = self.log_dream(shared, report)?;
            state = self.memory.dream_status(progress)?;
            outlook = DreamOutlook::of(&self.memory)?;
            self.tell_if_held(shared, outlook.held.as_ref())?;
        } else if is_active {
            let title = "Put off a dream".to_owned();
            let body = "It is due, and a conversation is going on.".to_owned();
            self.write_down(&Event { key: format!("put off {}", state.gates.since), title, body })?;
            waits = Some("a conversation is active".to_owned());
        } else if shared.dreaming.is_free() {
            let memory = self.memory.clone();
            self.dreaming.job = Some(shared.dreaming.start(move |stop| memory.dream_in_background(stop)));
            return Ok(());
        } else {
            self.dreaming.is_queued = true;
            waits = Some("another project's dream is running".to_owned());
        }
        let gates = &state.gates;
        self.dreaming.reason = match waits {
            Some(reason) => format!("a dream is put off: {reason}"),
            None => format!("no dream is due: {}", gates.reason.as_deref().unwrap_or("one has just run")),
        };
        let opening = Some(gates.not_before).filter(|time| *time > shared.clock.now());
        self.wake_at = self.wake_at.into_iter().chain(opening).min();

        let why = state.latest.reason.unwrap_or_default();
        if outlook.failures >= FAILURES_BEFORE_NOTICE {
            let key = gates.since.to_string();
            notices::queue(self, shared, Kind::DreamFailing, &key, "Dreams keep failing", &why, None)?;
        }
        let is_failing = outlook.failures > 0 && self.settings.dream.auto != AutoDream::Off;
        if is_failing { Err(Error::failed(format!("the last dream failed: {why}"))) } else { Ok(()) }
    }

    pub(super) fn end_slow_dream(&mut self, shared: &Shared, report: Result<DreamReport>) {
        self.look_again = Instant::now();
        self.dreaming.refusal = catch_panic(|| self.log_dream(shared, report?)).transpose();
    }

    /// Where no dream took place, it gives the reason.
    fn log_dream(&mut self, shared: &Shared, report: DreamReport) -> Result<Option<String>> {
        let Some(event) = event_of(&report) else {
            self.look_again = Instant::now() + SOON;
            return Ok(report.reason);
        };
        self.record(shared, &event).map(|()| None)
    }

    /// A dream that takes over from a held one, and is held for the same reason, is the same notice.
    fn tell_if_held(&self, shared: &Shared, held: Option<&DreamReport>) -> Result<()> {
        let told: Option<(String, String)> = shared.store.get(&self.project.id, HELD)?;
        let Some(DreamReport { id: Some(id), reason: Some(reason), .. }) = held else {
            return told.map_or(Ok(()), |_| shared.store.set(&self.project.id, HELD, &()));
        };
        let first = told.filter(|(_, why)| why == reason).map_or(id.clone(), |(first, _)| first);
        let text = format!("It is held because {reason}. `dreamkeep dream show` shows it.");
        notices::queue(self, shared, Kind::DreamHeld, &first, "A dream waits for you", &text, None)?;
        shared.store.set(&self.project.id, HELD, &(first, reason))
    }
}

/// `None` where no dream took place.
fn event_of(report: &DreamReport) -> Option<Event> {
    let id = report.id.clone()?;
    let changes = counted(report.changes.len(), "change");
    let title = match report.status {
        Status::Applied => format!("Dream {id} applied {changes}"),
        Status::Unchanged => format!("Dream {id} changed nothing"),
        Status::Held => format!("Dream {id} is held with {changes}"),
        Status::Failed => format!("Dream {id} failed"),
        _ => return None,
    };
    // The reasons for changes are left out: a model may have written them, and a log is evidence.
    let mut paths: Vec<&str> = report.changes.iter().map(|change| change.path.as_str()).collect();
    paths.dedup();
    paths.truncate(LISTED_CHANGES);
    let body = format!(
        "- {}: {}",
        log::CHANGES,
        if paths.is_empty() { "none".to_owned() } else { log::inline(&paths.join(", ")) }
    );
    Some(Event { key: id, title, body })
}

/// What about a project's dreams needs a person, or time.
pub(super) struct DreamOutlook {
    pub held: Option<DreamReport>,
    /// How many have failed in a row.
    pub failures: usize,
    /// Whether one may take long enough to be in a conversation's way.
    pub is_slow: bool,
}

/// A rules dream over this many notes may hold the folder's lock for seconds.
const MANY_NOTES: usize = 2_000;

impl DreamOutlook {
    pub(super) fn of(memory: &Memory) -> Result<Self> {
        let OpenMemory { context, dreams, .. } = OpenMemory::reading(memory)?;
        let notes = context.list(&context.memory_dirs.main).iter().filter(|it| it.kind == FileKind::Note).count();
        Ok(Self {
            held: dreams.held()?,
            failures: dreams.failures()?.len(),
            is_slow: !context.settings.dream.model.is_empty() || notes > MANY_NOTES,
        })
    }
}
