//! Finds the words that wake a detector, in any ASCII case.
//!
//! A table of their first three bytes rules out most places at a glance. An automaton for this many words scans at
//! less than half the speed, and takes every process a millisecond to build.

use std::ops::Range;

pub(super) struct Keywords<T> {
    /// For each [`slot`], one more than the place in `chains` of the words that may begin so, or 0.
    slots: Box<[u16; 1 << 16]>,
    /// Places in `words`.
    chains: Vec<Vec<usize>>,
    /// The longest first.
    words: Vec<(String, T)>,
}

impl<T: Copy> Keywords<T> {
    pub(super) fn new(mut words: Vec<(String, T)>) -> Self {
        words.sort_by_key(|(word, _)| std::cmp::Reverse(word.len()));
        let mut slots: Box<[u16; 1 << 16]> = vec![0; 1 << 16].try_into().expect("the length is right");
        let mut chains = Vec::new();
        for (place, (word, _)) in words.iter().enumerate() {
            let word = word.as_bytes();
            for third in word.get(2).map_or(0..=u8::MAX, |&third| third..=third) {
                let chain = &mut slots[slot([word[0], word[1], third, 0])];
                if *chain == 0 {
                    chains.push(Vec::new());
                    *chain = chains.len() as u16;
                }
                chains[usize::from(*chain) - 1].push(place);
            }
        }
        Self { slots, chains, words }
    }

    /// The first keyword from `at` on, and of several there the longest. None is seen in the last three bytes.
    pub(super) fn find(&self, text: &[u8], at: usize) -> Option<(Range<usize>, T)> {
        text[at..].windows(4).enumerate().find_map(|(offset, bytes)| {
            let chain = self.slots[slot(bytes.try_into().ok()?)].checked_sub(1)?;
            self.longest_at(text, at + offset, &self.chains[usize::from(chain)])
        })
    }

    /// Kept out of line, so that the scan stays a tight loop.
    #[cold]
    fn longest_at(&self, text: &[u8], at: usize, chain: &[usize]) -> Option<(Range<usize>, T)> {
        chain.iter().find_map(|&place| {
            let (word, meaning) = &self.words[place];
            let span = at..at + word.len();
            text.get(span.clone())?.eq_ignore_ascii_case(word.as_bytes()).then_some((span, *meaning))
        })
    }
}

/// A hash of the first three bytes, without the bit that tells a capital.
fn slot(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) & 0x00DF_DFDF).wrapping_mul(0x9E37_79B1) >> 16) as usize
}
