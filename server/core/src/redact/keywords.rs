//! Finds the words that wake a detector, in any ASCII case.
//!
//! A table of their first four bytes rules out most places at a glance. An automaton for this many words scans more
//! slowly, and takes every process a millisecond to build.

use std::ops::Range;

pub(super) struct Keywords<T> {
    /// For the [`hash`] of three bytes, a bit for each fourth byte, modulo 16, with which a word may go on.
    fourths: Box<[u16; 1 << 16]>,
    /// The words by their [`shelf`], the longest first.
    shelves: Vec<Vec<(String, T)>>,
}

impl<T: Copy> Keywords<T> {
    /// Each word has two bytes or more.
    pub(super) fn new(words: impl Iterator<Item = (String, T)>) -> Self {
        let mut fourths: Box<[u16; 1 << 16]> = vec![0; 1 << 16].try_into().expect("the length is right");
        let mut shelves = vec![Vec::<(String, T)>::new(); 1 << 10];
        for (word, meaning) in words {
            let bytes = word.as_bytes();
            let fourth = bytes.get(3).map_or(u16::MAX, |fourth| 1 << (fourth % 16));
            for third in bytes.get(2).map_or(0..=u8::MAX, |&third| third..=third) {
                fourths[hash([bytes[0], bytes[1], third, 0])] |= fourth;
            }
            let shelf = &mut shelves[shelf(bytes)];
            shelf.insert(shelf.partition_point(|(other, _)| other.len() >= word.len()), (word, meaning));
        }
        Self { fourths, shelves }
    }

    /// The first keyword from `at` on, and of several there the longest. None is seen in the last three bytes.
    pub(super) fn find(&self, text: &[u8], at: usize) -> Option<(Range<usize>, T)> {
        text[at..].windows(4).enumerate().find_map(|(offset, bytes)| {
            let may_begin = self.fourths[hash(bytes.try_into().ok()?)] >> (bytes[3] % 16) & 1 == 1;
            if may_begin { self.longest_at(text, at + offset) } else { None }
        })
    }

    /// Kept out of line, so that the scan stays a tight loop.
    #[cold]
    fn longest_at(&self, text: &[u8], at: usize) -> Option<(Range<usize>, T)> {
        self.shelves[shelf(&text[at..])].iter().find_map(|(word, meaning)| {
            let span = at..at + word.len();
            text.get(span.clone())?.eq_ignore_ascii_case(word.as_bytes()).then_some((span, *meaning))
        })
    }
}

/// 16 bits for the first three bytes, without the bit that tells a capital.
fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) & 0x00DF_DFDF).wrapping_mul(0x9E37_79B1) >> 16) as usize
}

/// 10 bits for the first two bytes.
fn shelf(word: &[u8]) -> usize {
    hash([word[0], word[1], 0, 0]) >> 6
}
