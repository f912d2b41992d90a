//! English stems, with a cache: stemming would be most of the cost of indexing, and words repeat.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64;

use super::vocabulary::VOCABULARIES;

/// A search analyses a few words, and a first index millions, so the cache starts small and grows once.
const FEW_SLOTS: usize = 1 << 8;
const MANY_SLOTS: usize = 1 << 16;

/// Nearly every stem is the start of its word, and at most one more letter.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// Bits of the word's hash that do not choose the slot.
    check: [u8; 5],
    kept: u8,
    /// 0 for none.
    added: u8,
    is_stop_word: bool,
}

#[derive(Clone)]
pub(super) struct Stems {
    slots: Vec<Slot>,
    misses: usize,
    stem: String,
}

impl Default for Stems {
    fn default() -> Self {
        Self { slots: vec![Slot::default(); FEW_SLOTS], misses: 0, stem: String::new() }
    }
}

impl Stems {
    /// The stem of a word of lower-case ASCII letters, and whether the word says little by itself.
    #[inline]
    pub(super) fn of<'a>(&'a mut self, word: &'a str) -> (&'a str, bool) {
        let hash = xxh3_64(word.as_bytes());
        let [_, _, _, check @ ..] = hash.to_le_bytes();
        let slot = self.slots[hash as usize & (self.slots.len() - 1)];
        if slot.check == check
            && let Some(kept) = word.get(..slot.kept.into()).filter(|kept| !kept.is_empty())
        {
            if slot.added == 0 {
                return (kept, slot.is_stop_word);
            }
            self.stem.clear();
            self.stem.push_str(kept);
            self.stem.push(slot.added.into());
            return (&self.stem, slot.is_stop_word);
        }
        self.misses += 1;
        if self.misses == 4 * FEW_SLOTS {
            self.slots = vec![Slot::default(); MANY_SLOTS];
        }
        self.stem.clear();
        self.stem.push_str(&if may_have_suffix(word) { stem(word) } else { word.into() });
        let kept = word.bytes().zip(self.stem.bytes()).take_while(|(a, b)| a == b).count();
        let is_stop_word = is_stop_word(word);
        if let (Ok(kept), added @ ([] | [_])) = (u8::try_from(kept), &self.stem.as_bytes()[kept..]) {
            let place = hash as usize & (self.slots.len() - 1);
            let added = added.first().copied().unwrap_or(0);
            self.slots[place] = Slot { check, kept, added, is_stop_word };
        }
        (&self.stem, is_stop_word)
    }
}

fn stem(word: &str) -> Cow<'_, str> {
    frostem::Stemmer::new(frostem::Algorithm::English).stem(word)
}

/// Whether `word` ends as something that the stemmer removes. Identifiers rarely repeat, and most do not.
fn may_have_suffix(word: &str) -> bool {
    match word.as_bytes() {
        [.., b'e' | b'i' | b's' | b'y'] => true,
        [.., a, b] => matches!(
            &[*a, *b],
            b"ed" | b"ng" | b"al" | b"ll" | b"ul" | b"on" | b"er" | b"or" | b"sm" | b"nt" | b"st" | b"ic"
        ),
        _ => false,
    }
}

fn is_stop_word(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str, foldhash::fast::RandomState>> =
        LazyLock::new(|| VOCABULARIES.iter().flat_map(|words| words.stop_words.split(' ')).collect());
    SET.contains(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cached_stem_is_the_same_as_a_fresh_one() {
        let mut stems = Stems::default();
        for _ in 0..2 {
            for (word, stem) in [("ports", "port"), ("happy", "happi"), ("hoping", "hope"), ("dying", "die")] {
                assert_eq!(stems.of(word), (stem, false));
            }
            assert_eq!(stems.of("the"), ("the", true));
        }
    }

    #[test]
    fn the_stemmer_leaves_alone_the_words_that_are_not_given_to_it() {
        let letters = || ('a'..='z').map(String::from);
        let endings =
            letters().flat_map(|a| letters().map(move |b| format!("{a}{b}"))).filter(|end| !may_have_suffix(end));
        for ending in endings {
            for start in letters()
                .flat_map(|letter| ["", "generat", "nationali", "hopeme"].map(|start| format!("{start}{letter}")))
            {
                let word = start + &ending;
                assert_eq!(stem(&word), word);
            }
        }
    }
}
