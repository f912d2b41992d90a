//! The gathering phase: code finds what needs judgement, so that a model spends its tokens on judging.
//!
//! An item stays on the list until a model has judged it, whatever dreams come between.

mod doubts;
mod index;
mod library;
mod news;

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::marks::mark;
use super::{Dreamer, StaleReference, State};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::base::text::{clip, one_line};
use crate::redact::redact;
use crate::store::Sql;
use library::Library;

const EXCERPT_CHARS: usize = 200;
const MOST_OF_A_KIND: usize = 25;
const MOST_RELATED: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WorkKind {
    /// A log entry.
    Log,
    /// A note that cites something that is gone or renamed.
    Drift,
    /// A note that tells what some code says.
    Code,
    /// A correction or a decision in a conversation.
    Signal,
    /// Two notes on one subject: near-duplicates, or a contradiction.
    Pair,
    /// A note that tells of a change, which older notes may not know of.
    Update,
    /// A line of the index that is too long, or content that was written into it.
    Index,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkItem {
    pub kind: WorkKind,
    /// What to expand: ids, or paths of notes.
    pub ids: Vec<String>,
    /// The memory files concerned.
    pub paths: Vec<String>,
    /// The day of each of `ids`.
    #[serde(default)]
    pub dates: Vec<String>,
    pub excerpt: String,
    /// The same for as long as what is to be judged stays the same.
    #[serde(skip)]
    pub(super) key: String,
}

impl WorkItem {
    fn new(kind: WorkKind, key: String, subjects: &[(&str, Time)], paths: Vec<String>, excerpts: &[&str]) -> Self {
        let excerpts: Vec<String> = excerpts.iter().map(|text| clip(&one_line(&redact(text)), EXCERPT_CHARS)).collect();
        let ids = subjects.iter().map(|(id, _)| (*id).to_owned()).collect();
        let dates = subjects.iter().map(|(_, time)| clock::day_of(*time).to_string()).collect();
        Self { kind, ids, paths, dates, excerpt: excerpts.join(" ⇄ "), key }
    }
}

/// Keeps `count` items, and gives how many that leaves waiting. Each kind gets its turn, so that none starves.
pub(super) fn keep_share(items: &mut Vec<WorkItem>, count: usize) -> usize {
    let mut seen = BTreeMap::<WorkKind, usize>::new();
    let mut place = |kind| *seen.entry(kind).and_modify(|place| *place += 1).or_default();
    let mut ranked: Vec<(usize, WorkItem)> = items.drain(..).map(|item| (place(item.kind), item)).collect();
    ranked.sort_by_key(|(place, _)| *place);
    let waiting = ranked.len().saturating_sub(count);
    items.extend(ranked.into_iter().take(count).map(|(_, item)| item));
    items.sort_by_key(|item| item.kind);
    waiting
}

struct Gatherer<'a> {
    dreamer: &'a Dreamer<'a>,
    library: Library,
    judged: HashSet<String>,
}

impl Gatherer<'_> {
    /// The key of what `parts` describe, unless a model has judged that.
    fn open_key(&self, parts: &[&str]) -> Option<String> {
        Some(mark(parts)).filter(|key| !self.judged.contains(key))
    }
}

impl Dreamer<'_> {
    /// What is new or doubtful.
    pub(super) fn worklist(&self) -> Result<(Vec<WorkItem>, Vec<StaleReference>)> {
        let sql = "SELECT key FROM judged WHERE folder = ?";
        let judged = self.state.db.all::<String, _>(sql, [&self.state.folder])?.into_iter().collect();
        let gatherer = Gatherer { dreamer: self, library: Library::of(&self.memory_dirs()), judged };

        let (drifted, stale) = gatherer.drifted()?;
        let code = gatherer.about_code(&stale);
        let close = gatherer.close_notes();
        let pairs = gatherer.pairs(&close);
        let updates = gatherer.updates(&close);
        let index = gatherer.wordy_index_lines()?;
        let kinds = [gatherer.log_entries()?, drifted, code, gatherer.signals()?, pairs, updates, index];
        Ok((kinds.into_iter().flat_map(|items| items.into_iter().take(MOST_OF_A_KIND)).collect(), stale))
    }
}

impl State {
    /// Takes work items off the list.
    pub(super) fn judge<'k>(&self, keys: impl IntoIterator<Item = &'k String>, now: Time) -> Result<()> {
        let keys = serde_json::json!(keys.into_iter().collect::<Vec<_>>()).to_string();
        let sql = "INSERT OR IGNORE INTO judged SELECT ?, value, ? FROM json_each(?)";
        self.db.execute(sql, rusqlite::params![self.folder, now.timestamp_millis(), keys])?;
        Ok(())
    }

    fn first_judgement(&self) -> Result<Option<Time>> {
        let sql = "SELECT min(time) FROM judged WHERE folder = ?";
        Ok(self.db.one::<Option<i64>, _>(sql, [&self.folder])?.map(clock::from_millis))
    }
}
