//! The notes of the project and the global ones, by the words that they share.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::MOST_RELATED;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::dream::prose::each_words_of;
use crate::dream::snapshot::{self, Shown};
use crate::language::topic::topic_words;
use crate::notes::{Changeset, MemoryDir};
use crate::search::{Filter, NoteSearch, Query};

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
    search: OnceCell<Result<NoteSearch>>,
}

impl Library {
    pub(super) fn of(memory_dirs: &[&MemoryDir]) -> Self {
        let of_memory_dir = |&memory_dir| {
            let notes = snapshot::take(&mut Changeset::new(memory_dir));
            notes.into_iter().map(move |(path, note)| (MemoryDir::label(memory_dir, &path), note))
        };
        let (labels, notes): (Vec<String>, Vec<Shown>) = memory_dirs.iter().flat_map(of_memory_dir).unzip();
        let mut numbers = HashMap::new();
        let mut holders = Vec::<Vec<usize>>::new();
        let mut words = Vec::new();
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
        Self { labels, notes, words, numbers, holders, search: OnceCell::new() }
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

    /// The labels of the notes that `text` is likeliest to bear on: of those that share two telling words with it,
    /// the ones that search ranks best.
    pub(super) fn related(&self, text: &str) -> Result<Vec<String>> {
        let words = topic_words(text);
        let numbers: Vec<u32> = words.iter().filter_map(|word| self.numbers.get(word).copied()).collect();
        let sharing = self.sharing(&numbers).into_iter().filter(|(_, count)| *count >= 2);
        let sharing: Vec<&str> = sharing.map(|(note, _)| self.labels[note].as_str()).collect();
        if sharing.len() <= 1 {
            return Ok(sharing.into_iter().map(str::to_owned).collect());
        }
        let mut filter = Filter::default();
        filter.only_files(sharing.into_iter());
        let notes = self.labels.iter().map(String::as_str).zip(self.notes.iter().map(Shown::document));
        let search = self.search.get_or_init(|| NoteSearch::of(notes)).as_ref().map_err(Clone::clone)?;
        // A long note can be several hits.
        let hits = search.rank(&Query::of_stems(&words), &filter, 3 * MOST_RELATED)?;
        let mut seen = HashSet::new();
        let labels = hits.into_iter().map(|hit| hit.passage.path).filter(|label| seen.insert(label.clone()));
        Ok(labels.take(MOST_RELATED).collect())
    }

    pub(super) fn subject(&self, note: usize) -> (&str, Time) {
        (&self.labels[note], self.notes[note].note.date)
    }
}
