//! What a reader that may not refresh an index can learn: which files it has, and how common a term is.

use super::markdown::{MarkdownFile, add_file};
use super::passage::Passage;
use super::store::{Field, Snapshot, Term, key};
use crate::notes::Document;

impl Snapshot {
    /// Whether it holds `file` as that is now.
    pub(crate) fn is_current(&self, file: &MarkdownFile) -> bool {
        self.manifest.get(&key(&file.label)) == Some(&file.state())
    }

    pub(crate) fn passages(&self) -> u64 {
        self.segments.iter().map(|segment| segment.live_count() as u64).sum()
    }

    /// How many passages hold `term`.
    pub(crate) fn holders(&self, term: &str) -> u64 {
        let term = Term::new(Field::Body, term);
        self.segments.iter().map(|segment| segment.holders(term).count() as u64).sum()
    }
}

/// The passages that the index would make of `file`.
pub(crate) fn passages_of(file: &MarkdownFile, document: &Document) -> Vec<Passage> {
    let mut passages = Vec::new();
    let _ = add_file(file, document, &mut |item| {
        passages.push(item.passage.clone());
        Ok(())
    });
    passages
}
