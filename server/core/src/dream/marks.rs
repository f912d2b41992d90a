//! Fingerprints of a dream's decisions. One that a person undid or discarded is recognised, and not made again.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Dreamer;
use crate::base::clock::Time;
use crate::base::digest;
use crate::base::error::Result;
use crate::notes::FileKind;

const GLOBAL_PART: &str = "-global";

/// For each note's label, the fingerprints of the decisions about it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Marks(BTreeMap<String, BTreeSet<String>>);

impl Marks {
    pub(super) fn add(&mut self, label: &str, mark: String) {
        self.0.entry(label.to_owned()).or_default().insert(mark);
    }

    pub(super) fn include(&mut self, other: &Self) {
        for (label, marks) in &other.0 {
            self.0.entry(label.clone()).or_default().extend(marks.iter().cloned());
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &String> {
        self.0.values().flatten()
    }
}

pub(super) fn mark(parts: &[&str]) -> String {
    digest::short_id(&parts.iter().map(|part| part.trim().as_bytes()).collect::<Vec<_>>(), 12)
}

/// The mark of writing `sentence`, in any note.
pub(super) fn saying(sentence: &str) -> String {
    mark(&["says", &sentence.to_lowercase()])
}

/// An operation has one folder. A dream that changes global notes beside the project's has a second one.
pub(crate) fn operations_of(id: &str) -> [String; 2] {
    let dream = id.strip_suffix(GLOBAL_PART).unwrap_or(id);
    [dream.to_owned(), format!("{dream}{GLOBAL_PART}")]
}

/// The decisions of past dreams.
#[derive(Debug, Default)]
pub(super) struct Past {
    pub standing: HashSet<String>,
    /// Those that were turned down, each with the time of the latest dream that made it.
    pub refused: HashMap<String, Time>,
}

impl Dreamer<'_> {
    pub(super) fn past(&self) -> Result<Past> {
        let mut past = Past::default();
        for dream in self.state.marks()? {
            for memory_dir in self.memory_dirs() {
                let mut is_whole = dream.is_discarded;
                let mut undone = Vec::new();
                for id in operations_of(&dream.id) {
                    if let Some(operation) = self.history.operation(memory_dir, &id)? {
                        is_whole = operation.undone;
                        undone = self.history.undone_paths(&id)?;
                    }
                }
                for (label, marks) in &dream.marks.0 {
                    let (own, path) = self.memory_dir_of(label);
                    if own.key != memory_dir.key || !(dream.is_of_this_folder || memory_dir.is_global()) {
                        continue;
                    }
                    if is_whole || (FileKind::of(path) != FileKind::Index && undone.iter().any(|it| it == path)) {
                        past.refused.extend(marks.iter().map(|mark| (mark.clone(), dream.time)));
                    } else {
                        past.standing.extend(marks.iter().cloned());
                    }
                }
            }
        }
        Ok(past)
    }
}
