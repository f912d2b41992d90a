//! Threads that last for one call. A pool would keep the priority of whoever started it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Result;

/// Maps `items` in order on up to `threads` threads, the caller's among them, each with a `State`.
pub fn map<T: Sync, U: Send, State: Default>(
    items: &[T],
    threads: usize,
    work: impl Fn(&mut State, &T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let mut state = State::default();
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            done.push((index, work(&mut state, item)));
        }
    };
    let priority = Priority::current();
    let mut done = thread::scope(|scope| {
        let start = |_| {
            let worker = || {
                priority.adopt();
                take_turns()
            };
            // When the system refuses a thread, the others do its share.
            thread::Builder::new().name("embed".into()).spawn_scoped(scope, worker).ok()
        };
        let workers: Vec<_> = (1..threads.min(items.len())).map_while(start).collect();
        let mut done = take_turns();
        for worker in workers {
            done.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Linux and macOS hand a thread's priority down by themselves.
#[cfg(not(windows))]
struct Priority;

#[cfg(not(windows))]
impl Priority {
    fn current() -> Priority {
        Priority
    }

    fn adopt(&self) {}
}

/// Windows starts every thread at normal priority.
#[cfg(windows)]
struct Priority(i32);

#[cfg(windows)]
#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentThread() -> isize;
    safe fn GetThreadPriority(thread: isize) -> i32;
    safe fn SetThreadPriority(thread: isize, priority: i32) -> i32;
}

#[cfg(windows)]
impl Priority {
    fn current() -> Priority {
        Priority(GetThreadPriority(GetCurrentThread()))
    }

    fn adopt(&self) {
        const LOWEST: i32 = -2;
        const IDLE: i32 = -15;
        // Background mode reads back as a level that cannot be set.
        SetThreadPriority(GetCurrentThread(), if self.0 < LOWEST { IDLE } else { self.0 });
    }
}
