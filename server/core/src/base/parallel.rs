//! Shares a short piece of work between threads. Where the system gives none, the caller does all of it.

use std::thread::{Builder, ScopedJoinHandle};

use parking_lot::Mutex;

pub(crate) fn all_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(8)
}

/// Up to `threads` threads take the items one by one, each adding them to a state of its own.
pub(crate) fn fold<T: Send, S: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    start: impl Fn() -> S + Sync,
    add: impl Fn(&mut S, T) + Sync,
) -> Vec<S> {
    let queue = Mutex::new(items);
    let work = || {
        let mut state = start();
        std::iter::from_fn(|| queue.lock().next()).for_each(|item| add(&mut state, item));
        state
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).filter_map(|_| Builder::new().spawn_scoped(scope, work).ok()).collect();
        [work()].into_iter().chain(helpers.into_iter().map(outcome)).collect()
    })
}

/// Runs `aside` on another thread while this one runs `here`.
pub(crate) fn join<A: Send, B>(aside: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let helper = Builder::new().spawn_scoped(scope, &aside);
        let own = here();
        (helper.map_or_else(|_| aside(), outcome), own)
    })
}

fn outcome<T>(helper: ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_item_is_taken_once_by_any_number_of_threads() {
        for threads in 0..5 {
            let mut taken = super::fold(0..1000, threads, Vec::new, Vec::push).concat();
            taken.sort_unstable();
            assert_eq!(taken, Vec::from_iter(0..1000));
        }
    }
}
