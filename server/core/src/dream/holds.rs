//! The checks on a draft as a whole: the loss cap and the recall check. One that fails them waits for a person.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Dreamer;
use super::draft::{Draft, Step};
use super::plan::Outcome;
use super::prose::{Words, sentences, share_in, words_of};
use super::questions::Questions;
use super::snapshot::{self, Shown, Snapshot};
use crate::base::error::Result;
use crate::language::topic::topic_words;
use crate::notes::Changeset;

/// So many notes may always go, and more where they are at most a quarter of all.
const FREE_LOSSES: usize = 2;
/// A note that keeps less than this share of its words is emptied.
const EMPTIED: f32 = 0.25;
/// A note that holds this share of another's words stands in for it.
const STAND_IN: f32 = 0.8;
/// The hits that a search shows by default.
const TOP: usize = 5;

impl Dreamer<'_> {
    /// Why `draft` must be held, if it must.
    pub(super) fn objection(&self, draft: &Draft) -> Result<Option<String>> {
        for memory_dir in
            self.memory_dirs().into_iter().filter(|it| draft.steps.iter().any(|step| step.memory_dir == it.prefix))
        {
            let mut files = Changeset::new(memory_dir);
            let before = snapshot::take(&mut files);
            let steps = draft.replay(&mut files, &self.retracted()?, &mut Outcome::default())?;
            let after = snapshot::take(&mut files);
            let lost = || {
                let (path, words) = lost_question(&before, &after, &steps, &Questions::of(self.places, memory_dir))?;
                Some(format!(
                    "a search for \"{words}\" would no longer find {} or what replaces it",
                    memory_dir.label(path)
                ))
            };
            let concern = || steps.iter().find_map(|step| step.concern.clone());
            if let Some(reason) = too_much_loss(&before, &after).or_else(lost).or_else(concern) {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }
}

fn too_much_loss(before: &Snapshot, after: &Snapshot) -> Option<String> {
    let is_emptied = |old: &Shown, new: &Shown| {
        old.revision != new.revision && share_in(&topic_words(old.body()), &topic_words(new.body())) < EMPTIED
    };
    let lost = before.iter().filter(|(path, old)| after.get(*path).is_none_or(|new| is_emptied(old, new))).count();
    (lost > FREE_LOSSES && 4 * lost > before.len())
        .then(|| format!("it retires or empties {lost} of {} notes", before.len()))
}

/// A keyword search over one state of the notes, in memory.
struct Index<'a> {
    words: BTreeMap<&'a str, Words>,
    holders: HashMap<String, usize>,
}

impl<'a> Index<'a> {
    fn of(notes: &'a Snapshot) -> Self {
        let texts: Vec<String> = notes.values().map(Shown::prose).collect();
        let words: BTreeMap<_, _> =
            notes.keys().map(String::as_str).zip(words_of(texts.iter().map(String::as_str))).collect();
        let mut holders = HashMap::new();
        words.values().flatten().for_each(|word| *holders.entry(word.clone()).or_default() += 1);
        Self { words, holders }
    }

    /// Rare words weigh more.
    fn weight<'w>(&self, words: impl Iterator<Item = &'w String>) -> f32 {
        let rarity = |word| 1.0 + self.words.len() as f32 / self.holders.get(word).copied().unwrap_or(1) as f32;
        words.map(|word: &String| rarity(word).ln()).sum()
    }

    /// Whether the note at `path` holds most of `question`, and is among the best for it.
    fn finds(&self, question: &Words, path: &str) -> bool {
        let score = |words: &Words| self.weight(question.intersection(words));
        let own = self.words.get(path).map_or(0.0, score);
        2.0 * own > self.weight(question.iter()) && self.words.values().filter(|it| score(it) > own).count() < TOP
    }
}

/// A note, and the words of a question that found it before and finds no heir of it after.
fn lost_question<'a>(
    before: &'a Snapshot,
    after: &Snapshot,
    steps: &[&Step],
    questions: &Questions,
) -> Option<(&'a str, String)> {
    let (old, new, recorded) = (Index::of(before), Index::of(after), questions.recorded());
    let written: BTreeSet<&str> = steps.iter().flat_map(|step| &step.files).map(|edit| edit.path.as_str()).collect();
    let new_words: Words = written.iter().filter_map(|path| new.words.get(path)).flatten().cloned().collect();
    let overturned: Vec<&String> = steps.iter().flat_map(|step| &step.overturned).collect();
    for (path, note) in before {
        let (own, is_changed) = (&old.words[path.as_str()], written.contains(path.as_str()));
        // Only what the draft writes can push an unchanged note down.
        if !is_changed && own.is_disjoint(&new_words) {
            continue;
        }
        let (gone, standing): (Vec<String>, Vec<String>) =
            sentences(note.body()).into_iter().partition(|sentence| is_changed && overturned.contains(&sentence));
        let (gone, standing) = (topic_words(&gone.join("\n")), topic_words(&standing.join("\n")));
        let is_heir = |(other, words): &(&&str, &Words)| {
            **other == path || (is_changed && (written.contains(**other) || share_in(&standing, words) >= STAND_IN))
        };
        let heirs: Vec<&str> = new.words.iter().filter(is_heir).map(|(path, _)| *path).collect();
        let mut asked = Vec::from_iter(recorded(path, own));
        asked.sort();
        asked.push(topic_words(note.note.description.as_ref().unwrap_or(&note.note.title)));
        for question in asked.into_iter().filter(|question| gone.is_empty() || !question.is_disjoint(&standing)) {
            let question = &question - &(&gone - &standing);
            let is_at_risk = is_changed || !question.is_disjoint(&new_words);
            if is_at_risk && old.finds(&question, path) && !heirs.iter().any(|heir| new.finds(&question, heir)) {
                return Some((path, spelled(&question, note)));
            }
        }
    }
    None
}

/// The stems of `question` as `note` writes them.
fn spelled(question: &Words, note: &Shown) -> String {
    let (prose, mut left) = (note.prose(), question.clone());
    let is_asked = |word: &&str| topic_words(word).iter().filter(|stem| left.remove(*stem)).count() > 0;
    prose.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_asked).collect::<Vec<_>>().join(" ")
}
