//! Remembers what git and searches of the tree answered, so that a recall seldom has to ask.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::base::{digest, disk};

/// With more than these, all are dropped: most rest on commits that are long past.
const MOST_ANSWERS: usize = 4_000;

/// How long a caller can wait for what is not remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timeout {
    /// A hook, which also writes nothing.
    Hook,
    /// Somebody waits for the result.
    Brief,
    Background,
}

impl Timeout {
    pub(super) fn for_git(self) -> Duration {
        Duration::from_millis(match self {
            Self::Hook => 30,
            Self::Brief => 1_500,
            Self::Background => 10_000,
        })
    }

    /// After this long no more questions are begun.
    fn for_all(self) -> Duration {
        if self == Self::Background { Duration::from_secs(60) } else { self.for_git() }
    }

    pub(super) fn for_scan(self) -> Duration {
        if self == Self::Brief { Duration::from_millis(250) } else { self.for_git() }
    }
}

/// Why there is no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NoAnswer {
    TooSlow,
    Failed,
}

impl From<std::io::Error> for NoAnswer {
    fn from(cause: std::io::Error) -> Self {
        if cause.kind() == std::io::ErrorKind::TimedOut { Self::TooSlow } else { Self::Failed }
    }
}

pub(super) type Answer<T> = std::result::Result<T, NoAnswer>;

pub(super) struct Answers {
    file: PathBuf,
    pub timeout: Timeout,
    started: OnceCell<Instant>,
    /// `None` stands for a question that takes too long for a caller who waits. An answer is wrapped in an array, so
    /// that one which is itself null is not taken for that in JSON.
    known: OnceCell<RefCell<HashMap<String, Option<[Value; 1]>>>>,
    is_changed: Cell<bool>,
}

impl Answers {
    pub(super) fn new(file: PathBuf, timeout: Timeout) -> Self {
        Self { file, timeout, started: OnceCell::new(), known: OnceCell::new(), is_changed: Cell::new(false) }
    }

    /// The answer to `question`, which must name all that the answer depends on.
    pub(super) fn get<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        question: &[&str],
        ask: impl FnOnce() -> Answer<T>,
    ) -> Answer<T> {
        let key = digest::short_id(&question.iter().map(|part| part.as_bytes()).collect::<Vec<_>>(), 12);
        let known = self.known.get_or_init(|| {
            std::fs::read(&self.file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
        });
        let remembered = known.borrow().get(&key).cloned();
        match remembered.map(|answer| answer.map(|[answer]| serde_json::from_value(answer))) {
            Some(Some(Ok(answer))) => return Ok(answer),
            Some(None) if self.timeout != Timeout::Background => return Err(NoAnswer::TooSlow),
            _ if self.started.get_or_init(Instant::now).elapsed() > self.timeout.for_all() => {
                return Err(NoAnswer::Failed);
            }
            _ => {}
        }
        let answer = ask();
        if !matches!(answer, Err(NoAnswer::Failed)) {
            let mut known = known.borrow_mut();
            if known.len() >= MOST_ANSWERS {
                known.clear();
            }
            known.insert(key, answer.as_ref().ok().map(|answer| [serde_json::json!(answer)]));
            self.is_changed.set(true);
        }
        answer
    }

    /// Writes a file of the cache. One that cannot be written only means asking again.
    pub(super) fn keep(&self, file: &Path, text: &str) {
        if self.timeout != Timeout::Hook
            && let Err(error) = disk::write_private(file, text.as_bytes())
        {
            tracing::debug!("{}", error.message);
        }
    }
}

impl Drop for Answers {
    fn drop(&mut self) {
        if let Some(known) = self.known.get().filter(|_| self.is_changed.get()) {
            self.keep(&self.file, &serde_json::json!(known).to_string());
        }
    }
}
