//! The daemon's loop, on a thread of its own, while the main thread listens for the word to stop.

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use dreamkeep_core::daemon::{Daemon, Stop, Watching};
use dreamkeep_core::{Error, Memory, Progress, Result, disk};

use super::contact::{is_in_project, stop_request};
use crate::file_events::Watches;
use crate::{lifetime, process_tuning};

/// Between a change and its tick. A conversation changes files all the time, and this bounds what that costs.
const SETTLE: Duration = Duration::from_secs(1);
/// Between two pieces of a backlog, which another process may be holding.
const BACKLOG_PAUSE: Duration = Duration::from_millis(200);
const STOP_POLL: Duration = Duration::from_millis(500);
/// How long a step gets to reach a point where it can stop. Work that is cut short is safe, as after a kill.
const GRACE: Duration = Duration::from_secs(3);

/// Runs until a signal or `daemon stop`.
pub fn run(memory: &Memory) -> Result<()> {
    crate::serving::run(async {
        let signal = lifetime::stop_signal()?;
        let request = stop_request(memory.places());
        let stop = Arc::new(Stop::default());
        let watches = Watches::default();
        let daemon = open(memory, watches.waker())?;
        disk::remove_if_present(&request)?;
        let waker = watches.waker();
        let stopped = stop.clone();
        let worker = std::thread::spawn(move || tick_until(&stopped, daemon, watches));
        let asked = async {
            while !request.exists() && !worker.is_finished() {
                tokio::time::sleep(STOP_POLL).await;
            }
        };
        tokio::select! {
            () = signal => {}
            () = asked => {}
        }
        if worker.is_finished() {
            return Err(Error::failed("the daemon has crashed").hint("please report it, with the message above"));
        }
        stop.set();
        // A full channel wakes it too.
        let _ = waker.try_send(());
        let ended = async {
            while !worker.is_finished() {
                tokio::time::sleep(STOP_POLL / 20).await;
            }
        };
        let _ = tokio::time::timeout(GRACE, ended).await;
        Ok(())
    })
}

/// Ticks until no backlog is left that could go on at once, and no model is at work.
pub fn once(memory: &Memory, progress: &dyn Progress) -> Result<()> {
    let (waker, woken) = mpsc::sync_channel(1);
    let mut daemon = open(memory, waker)?;
    while daemon.tick(progress) || (daemon.is_busy() && woken.recv().is_ok()) {}
    Ok(())
}

fn open(memory: &Memory, waker: SyncSender<()>) -> Result<Daemon> {
    Daemon::start(memory.places(), memory.clock(), Some(memory).filter(|memory| is_in_project(memory)), waker)
}

fn tick_until(stop: &Stop, mut daemon: Daemon, mut watches: Watches) {
    process_tuning::lower_priority();
    let cover = |daemon: &mut Daemon, watches: &mut Watches| {
        daemon.watching = match daemon.settings().daemon.watch {
            true if watches.cover(daemon.watched_folders()) => Watching::All,
            true => Watching::Partly,
            false => {
                watches.clear();
                Watching::Off
            }
        };
    };
    cover(&mut daemon, &mut watches);
    while !stop.is_cancelled() {
        let has_more = daemon.tick(stop);
        let before = daemon.watching;
        let count = watches.count();
        cover(&mut daemon, &mut watches);
        process_tuning::return_memory();
        // What changed before its folder was watched is seen by one more tick.
        let is_unsure = daemon.watching != before || watches.count() > count;
        let pause = Duration::from_secs(daemon.settings().daemon.tick_seconds.max(1).into());
        if has_more {
            std::thread::sleep(BACKLOG_PAUSE);
        } else if !is_unsure && !stop.is_cancelled() {
            watches.wait(pause, SETTLE);
        }
    }
}
