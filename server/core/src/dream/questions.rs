//! `data/questions/`: the searches that found a note, for the recall check.
//!
//! Only hashes of paths and words are kept.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::PathBuf;

use super::prose::Words;
use crate::base::error::{IoContext, Result};
use crate::base::places::Places;
use crate::base::{digest, disk};
use crate::context::Context;
use crate::index::Source;
use crate::language::topic::topic_words;
use crate::notes::MemoryDir;
use crate::search::Ranked;

/// A few thousand questions. Past this, the older half goes.
const MOST_BYTES: u64 = 256 << 10;
/// More words are a pasted text.
const MOST_WORDS: usize = 24;
/// A note further down the hits was not what a search was for.
const FOUND_WITHIN: usize = 5;

/// One folder's questions, a line each: the note, then the words.
pub(crate) struct Questions(PathBuf);

impl Questions {
    /// Keeps a search for the recall check, where it clearly found a note. A dream's own searches do not count.
    pub(crate) fn record(context: &Context, query: &str, hits: &[Ranked]) {
        let is_note = |hit: &&Ranked| hit.corpus == 0 && !hit.weak && hit.passage.source == Source::Note;
        if context.caller.sees_other_projects
            && !context.places.is_read_only
            && let Some(best) = hits.iter().take(FOUND_WITHIN).find(is_note)
            && let Ok((memory_dir, path)) = context.memory_dirs.locate(&best.passage.path)
            && let Err(error) = Self::of(context.places, memory_dir).add(query, &path)
        {
            tracing::warn!("the search is not kept for the recall check: {error}");
        }
    }

    pub(crate) fn of(places: &Places, memory_dir: &MemoryDir) -> Self {
        Self(places.data.join("questions").join(hash(&memory_dir.key)))
    }

    /// An append, since a search must not wait for a database to sync.
    fn add(&self, query: &str, path: &str) -> Result<()> {
        let words: Vec<String> = topic_words(query).iter().map(|word| hash(word)).collect();
        if !(1..=MOST_WORDS).contains(&words.len()) {
            return Ok(());
        }
        if !self.0.metadata().is_ok_and(|file| file.len() < MOST_BYTES) {
            let all = self.read()?;
            let newer = all.get(all.len() / 2..).and_then(|half| half.split_once('\n'));
            disk::write_private(&self.0, newer.unwrap_or_default().1.as_bytes())?;
        }
        let line = format!("{} {}\n", hash(path), words.join(" "));
        let mut file = std::fs::File::options().append(true).open(&self.0).at("open", &self.0)?;
        file.write_all(line.as_bytes()).at("write", &self.0)
    }

    /// Drops the questions that found the notes at `paths`, or with `None` all of them.
    pub(crate) fn purge(&self, paths: Option<&BTreeSet<String>>) -> Result<()> {
        let Some(paths) = paths else { return disk::remove_if_present(&self.0) };
        let all = self.read()?;
        let notes: HashSet<_> = paths.iter().map(|path| hash(path)).collect();
        let is_kept = |line: &&str| line.split_once(' ').is_some_and(|(note, _)| !notes.contains(note));
        let kept: String = all.split_inclusive('\n').filter(is_kept).collect();
        if kept == all { Ok(()) } else { disk::write_private(&self.0, kept.as_bytes()) }
    }

    /// Gives a function from a note to the questions that found it. Of each, only the words that the note holds.
    pub(super) fn recorded(&self) -> impl Fn(&str, &Words) -> HashSet<Words> + use<> {
        let all = self.read().inspect_err(|error| tracing::warn!("{}", error.message)).unwrap_or_default();
        move |path, words| {
            let note = hash(path);
            let held = |asked: &str| words.iter().filter(|word| asked.contains(&hash(word))).cloned().collect();
            all.lines().filter_map(|line| line.strip_prefix(&note)).map(held).collect()
        }
    }

    fn read(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&disk::read_if_present(&self.0)?.unwrap_or_default()).into_owned())
    }
}

fn hash(text: &str) -> String {
    digest::short_id(&[text.as_bytes()], 8)
}
