//! The notes of the project and the global ones, by the words that they share.

use std::collections::HashMap;

use super::MOST_RELATED;
use crate::base::clock::Time;
use crate::dream::prose::each_words_of;
use crate::dream::snapshot::{self, Shown};
use crate::language::topic::topic_words;
use crate::notes::{Changeset, MemoryDir};

/// A word in more notes than this does not relate two texts. It also keeps pairing linear.
const COMMON_WORD_NOTES: usize = 20;

pub(super) struct Library {
    pub labels: Vec<String>,
    pub notes: Vec<Shown>,
    /// Each note's words, by number. Thousands of sets of strings would not fit the processor's cache.
    pub words: Vec<Vec<u32>>,
    numbers: HashMap<String, u32>,
    /// The notes that have each word.
    holders: Vec<Vec<usize>>,
}

impl Library {
    pub(super) fn of(memory_dirs: &[&MemoryDir]) -> Self {
        let of_memory_dir = |&memory_dir| {
            let notes = snapshot::take(&mut Changeset::new(memory_dir));
            notes.into_iter().map(move |(path, note)| (MemoryDir::label(memory_dir, &path), note))
        };
        let (labels, notes): (Vec<String>, Vec<Shown>) = memory_dirs.iter().flat_map(of_memory_dir).unzip();
        let (mut numbers, mut holders, mut words) = (HashMap::new(), Vec::<Vec<usize>>::new(), Vec::new());
        let prose: Vec<String> = notes.iter().map(Shown::prose).collect();
        for (note, stems) in each_words_of(prose.iter().map(String::as_str)).enumerate() {
            let number = |stem| {
                let number = *numbers.entry(stem).or_insert(holders.len() as u32);
                holders.resize_with(numbers.len(), Vec::new);
                holders[number as usize].push(note);
                number
            };
            words.push(stems.into_iter().map(number).collect());
        }
        Self { labels, notes, words, numbers, holders }
    }

    /// How many different words the notes have.
    pub(super) fn vocabulary(&self) -> usize {
        self.holders.len()
    }

    /// The notes that have a telling word of `words`, each with how many, most first.
    pub(super) fn sharing(&self, words: &[u32]) -> Vec<(usize, usize)> {
        let telling = words.iter().map(|&word| &self.holders[word as usize]).filter(|it| it.len() <= COMMON_WORD_NOTES);
        let mut notes: Vec<usize> = telling.flatten().copied().collect();
        notes.sort_unstable();
        let mut counts: Vec<(usize, usize)> = notes.chunk_by(usize::eq).map(|run| (run[0], run.len())).collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        counts
    }

    /// The labels of the notes that `text` is likeliest to bear on.
    pub(super) fn related(&self, text: &str) -> Vec<String> {
        let words: Vec<u32> = topic_words(text).iter().filter_map(|word| self.numbers.get(word).copied()).collect();
        let sharing = self.sharing(&words).into_iter().filter(|(_, count)| *count >= 2);
        sharing.take(MOST_RELATED).map(|(note, _)| self.labels[note].clone()).collect()
    }

    pub(super) fn subject(&self, note: usize) -> (&str, Time) {
        (&self.labels[note], self.notes[note].note.date)
    }
}
