//! What the memory holds, and where.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::refresh::BRIEFLY;
use super::{DiskUse, Embedding, Memory, Mode, PurgePlan, Visit};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::index::Store;
use crate::model::{self, Spend};
use crate::notes::{FileKind, INDEX, MemoryDir, log};
use crate::recall::Injected;
use crate::sessions::Agent;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    pub project: String,
    pub memory_dir: String,
    pub notes: usize,
    /// Conversations, not counting those of sub-agents.
    pub sessions: usize,
    /// The transcripts and sessions that are not searchable yet, and the passages that wait for a vector.
    pub pending: u64,
    pub embedding: Embedding,
    /// The Markdown folders and files that were added with `index PATH`.
    pub sources: Vec<String>,
    pub global_notes: usize,
    pub logs: usize,
    pub sessions_by_agent: BTreeMap<Agent, usize>,
    pub index_lines: usize,
    pub index_bytes: usize,
    pub checkout: String,
    pub config_dir: String,
    pub data_dir: String,
    pub cache_dir: String,
    pub disk: DiskUse,
    pub injected: Injected,
    pub spent: Spend,
    /// Whether a dream waits for a person.
    pub held_dream: bool,
    pub notices: Vec<String>,
}

impl Memory {
    pub fn status(&self, progress: &dyn Progress) -> Result<Status> {
        self.despite_faults(|memory| memory.try_status(progress))
    }

    fn try_status(&self, progress: &dyn Progress) -> Result<Status> {
        let visit = Visit::reading(self)?;
        visit.status(visit.settings.search.mode, BRIEFLY, progress)
    }
}

impl Visit<'_> {
    /// The status for searching in `mode`, after catching up for at most `budget`.
    pub(super) fn status(&self, mode: Mode, budget: Option<Duration>, progress: &dyn Progress) -> Result<Status> {
        let (archive, unread) = self.import(budget, progress)?;
        let (stores, files) = (self.stores(), self.markdown_files()?);
        let (behind, embedding) = Store::healing(&[&stores.markdown, &stores.sessions], || {
            let (corpus, behind) = self.corpus(&stores, &files, &archive, budget, progress)?;
            Ok((behind, self.embedding_status(&corpus)?))
        })?;
        // With no model, nothing is going to be embedded.
        let unembedded = if mode != Mode::Keyword && embedding.ready { embedding.pending as u64 } else { 0 };

        let mut sessions_by_agent = BTreeMap::new();
        for session in self.sessions(&archive)?.iter().filter(|session| session.parent.is_none()) {
            *sessions_by_agent.entry(session.agent).or_default() += 1;
        }
        let count = |memory_dir: &MemoryDir, kind: FileKind| {
            memory_dir
                .list(&mut Vec::new())
                .iter()
                .filter(|file| file.kind == kind && !log::is_digest(&file.path))
                .count()
        };
        let own = |kind: FileKind| {
            self.memory_dirs
                .iter()
                .filter(|memory_dir| !memory_dir.is_global())
                .map(|memory_dir| count(memory_dir, kind))
                .sum()
        };
        let index = self.memory_dirs.main.read(INDEX).ok().flatten();
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        if self.memory.guest().is_none() && PurgePlan::is_unfinished(&self.memory.places) {
            self.notify(["A purge is not finished: `dreamkeep forget --purge` finishes it.".to_owned()]);
        }
        Ok(Status {
            project: text(&self.project.root),
            memory_dir: text(&self.memory_dirs.main.dir),
            notes: own(FileKind::Note),
            sessions: sessions_by_agent.values().sum(),
            pending: unread + behind + unembedded,
            embedding,
            sources: self.sources()?.iter().map(text).collect(),
            global_notes: count(&self.memory_dirs.global, FileKind::Note),
            logs: own(FileKind::Log),
            sessions_by_agent,
            index_lines: index.as_ref().map_or(0, |index| index.text.lines().count()),
            index_bytes: index.as_ref().map_or(0, |index| index.bytes.len()),
            checkout: text(&self.project.checkout),
            config_dir: text(&self.memory.places.config),
            data_dir: text(&self.memory.places.data),
            cache_dir: text(&self.memory.places.cache),
            disk: self.disk_use(),
            injected: self.injected(),
            spent: model::spent(&self.memory.places, self.memory.clock.now())?,
            held_dream: self.dreams.held()?.is_some(),
            notices: self.take_notices(),
        })
    }
}
