//! Waits for changes to files. Events get lost and watches run out, so a caller also looks by itself now and then.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use dreamkeep_core::memory::is_worth_watching;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

pub struct Watches {
    watcher: Option<RecommendedWatcher>,
    watched: Vec<(PathBuf, bool)>,
    /// Also keeps waiting from ending at once where there is no watcher.
    changes: SyncSender<()>,
    changed: Receiver<()>,
}

impl Default for Watches {
    fn default() -> Self {
        let (changes, changed) = sync_channel(1);
        Self { watcher: None, watched: Vec::new(), changes, changed }
    }
}

impl Watches {
    /// Sending to it ends a wait.
    pub fn waker(&self) -> SyncSender<()> {
        self.changes.clone()
    }

    /// Watches these folders too, and says whether it could. One that does not exist yet is waited for in its parent.
    pub fn cover(&mut self, folders: Vec<(PathBuf, bool)>) -> bool {
        // Callers tell the user that not all is watched, and this is the cause.
        let log = |cause: notify::Error| tracing::debug!("watching files: {cause}");
        let changes = self.waker();
        let on_event = move |event: notify::Result<Event>| {
            let matters = |event: Event| {
                event.need_rescan()
                    || (!event.kind.is_access() && event.paths.iter().any(|path| is_worth_watching(path)))
            };
            if event.map_err(log).is_ok_and(matters) {
                // A full channel means that a change is known already.
                let _ = changes.try_send(());
            }
        };
        self.watcher = self.watcher.take().or_else(|| notify::recommended_watcher(on_event).map_err(log).ok());
        let Some(watcher) = &mut self.watcher else { return false };
        self.watched.retain(|(folder, _)| folder.exists());
        let mut is_covered = true;
        for (folder, is_deep) in folders {
            let Some(existing) = folder.ancestors().find(|folder| folder.exists()) else { continue };
            let wanted = (existing.to_owned(), is_deep && existing == folder);
            let covers = |(folder, is_deep): &(PathBuf, bool)| *folder == wanted.0 && *is_deep >= wanted.1;
            if !self.watched.iter().any(covers) {
                let mode = if wanted.1 { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                is_covered &= watcher.watch(&wanted.0, mode).map(|()| self.watched.push(wanted)).map_err(log).is_ok();
            }
        }
        is_covered
    }

    pub fn count(&self) -> usize {
        self.watched.len()
    }

    /// Gives all watches back to the system.
    pub fn clear(&mut self) {
        (self.watcher, self.watched) = (None, Vec::new());
    }

    /// Waits at most `longest` for a change, and then `settle` for the rest of its burst. Says whether one came.
    pub fn wait(&self, longest: Duration, settle: Duration) -> bool {
        let is_changed = self.changed.recv_timeout(longest).is_ok();
        if is_changed {
            std::thread::sleep(settle);
            let _ = self.changed.try_recv();
        }
        is_changed
    }
}
