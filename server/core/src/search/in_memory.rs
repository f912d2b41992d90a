//! Keyword search over notes that need not be on disk, such as those of a dream's draft.

use super::{Aids, Filter, Query, Ranked, rank};
use crate::base::error::Result;
use crate::index::{Corpus, Origin, Snapshot, Source};
use crate::notes::Document;
use crate::sessions::Archive;

pub(crate) struct NoteSearch {
    corpus: Corpus,
    no_sessions: Archive,
}

impl NoteSearch {
    /// Indexes each note under its path.
    pub(crate) fn of<'a>(notes: impl IntoIterator<Item = (&'a str, Document)>) -> Result<Self> {
        let notes = notes.into_iter().map(|(label, note)| (Origin { label, source: Source::Note, summary: "" }, note));
        let corpus = Corpus { markdown: Snapshot::default().with(notes)?, sessions: Snapshot::default() };
        Ok(Self { corpus, no_sessions: Archive::empty()? })
    }

    pub(crate) fn rank(&self, query: &Query, filter: &Filter, limit: usize) -> Result<Vec<Ranked>> {
        rank(std::slice::from_ref(&self.corpus), &self.no_sessions, query, filter, &Aids::default(), limit)
    }
}
