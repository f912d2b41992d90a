//! Byte-pair encoding: a word starts as its bytes, and the best-ranked neighbours merge first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::split::Pattern;
use super::vocabulary::Vocabulary;

/// The left id, the right id, the rank and the merged id. The table is sorted.
pub type Merge = [u32; 4];

#[derive(Serialize, Deserialize)]
pub struct Bpe {
    pub pattern: Pattern,
    /// Take a word that is in the vocabulary as it is, whatever the merges would give.
    pub whole_words_first: bool,
}

impl Bpe {
    pub fn encode(&self, text: &str, vocabulary: &Vocabulary, merges: &[Merge], limit: usize, ids: &mut Vec<u32>) {
        for word in self.pattern.words(text) {
            if ids.len() >= limit {
                return;
            }
            match self.whole_words_first.then(|| vocabulary.id(word.as_bytes())).flatten() {
                Some(id) => ids.push(id),
                None => ids.extend(merge(word.bytes().filter_map(|byte| vocabulary.id(&[byte])), merges)),
            }
        }
    }
}

/// A link in a word's chain. `id` is `None` once it has been merged into its left neighbour.
struct Symbol {
    id: Option<u32>,
    previous: Option<usize>,
    next: usize,
}

/// With a heap, since one "word" can be a whole line of dashes or of base64.
fn merge(ids: impl Iterator<Item = u32>, merges: &[Merge]) -> impl Iterator<Item = u32> {
    let link = |(at, id): (usize, u32)| Symbol { id: Some(id), previous: at.checked_sub(1), next: at + 1 };
    let mut symbols: Vec<Symbol> = ids.enumerate().map(link).collect();
    let candidate = |symbols: &[Symbol], left: usize| {
        let pair = [symbols[left].id?, symbols.get(symbols[left].next)?.id?];
        let [_, _, rank, merged] = merges[merges.binary_search_by_key(&pair, |merge| [merge[0], merge[1]]).ok()?];
        Some(Reverse((rank, left, merged)))
    };
    let mut queue: BinaryHeap<_> = (0..symbols.len()).filter_map(|left| candidate(&symbols, left)).collect();
    while let Some(best @ Reverse((_, left, merged))) = queue.pop() {
        if candidate(&symbols, left) != Some(best) {
            continue;
        }
        let right = symbols[left].next;
        let after = symbols[right].next;
        symbols[left].id = Some(merged);
        symbols[left].next = after;
        symbols[right].id = None;
        if let Some(after) = symbols.get_mut(after) {
            after.previous = Some(left);
        }
        queue.extend(candidate(&symbols, left));
        queue.extend(symbols[left].previous.and_then(|previous| candidate(&symbols, previous)));
    }
    symbols.into_iter().filter_map(|symbol| symbol.id)
}

#[test]
fn lower_ranks_merge_first_and_ties_go_left() {
    let merges = [[1, 1, 2, 11], [1, 2, 1, 12], [1, 23, 3, 123], [2, 3, 0, 23]];
    let merged = |ids: &[u32]| merge(ids.iter().copied(), &merges).collect::<Vec<_>>();
    assert_eq!(merged(&[1, 2, 3]), [123]);
    assert_eq!(merged(&[1, 1, 1, 4, 1, 2]), [11, 1, 4, 12]);
}
