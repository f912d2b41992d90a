//! Work that waits for a model, on a thread of its own, so that the ticks go on meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;

/// Tells work on another thread to end.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Progress for Stop {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Takes one job at a time, whichever project it is for.
pub(super) struct JobSlot {
    /// The job has a copy until it is dropped.
    token: Arc<()>,
    waker: SyncSender<()>,
}

/// Dropping it cancels the work, and waits for its end.
pub(super) struct Job<T> {
    outcome: Receiver<Result<T>>,
    stop: Arc<Stop>,
    thread: Option<JoinHandle<()>>,
    _token: Arc<()>,
}

impl JobSlot {
    pub(super) fn new(waker: SyncSender<()>) -> Self {
        Self { token: Arc::default(), waker }
    }

    pub(super) fn is_free(&self) -> bool {
        Arc::strong_count(&self.token) == 1
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        let (sender, outcome) = mpsc::channel();
        let stop = Arc::new(Stop::default());
        let waker = self.waker.clone();
        let progress = stop.clone();
        let thread = std::thread::spawn(move || {
            // The first fails where the job was dropped, and the second where a tick is due anyway.
            let _ = (sender.send(catch_panic(|| work(&*progress))), waker.try_send(()));
        });
        Job { outcome, stop, thread: Some(thread), _token: self.token.clone() }
    }
}

/// The outcome of `job` once it has ended, which frees its slot.
pub(super) fn collect<T>(job: &mut Option<Job<T>>) -> Option<Result<T>> {
    let outcome = job.as_ref()?.outcome.try_recv().ok()?;
    *job = None;
    Some(outcome)
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.stop.set();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Makes a failure of a panic.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::failed("a step has crashed").hint("please report it, with the daemon's log")))
}
