//! Puts a current fact above the one that it replaced.

use chrono::{NaiveDate, NaiveTime, TimeDelta};

use super::query::{Filter, Query};
use super::ranked::{Ranked, sort};
use super::scoring::QueryEmbedding;
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::index::passage::{Class, Source};
use crate::index::store::key;
use crate::index::{Corpus, Spread};
use crate::language::terms::{content_words, overlap};
use crate::sessions::Speaker;

/// Only the top of the list is compared, and of that only hits that score this share of the older one.
const COMPARED: usize = 6;
const ALIKE_SCORE_SHARE: f32 = 0.5;
/// Two passages are on one subject above this similarity, which 1 in 100 pairs of unrelated entries reach.
const SAME_SUBJECT: f32 = 4.3;
/// The same, without vectors: the share of their words that they have in common.
const SAME_WORDS: f32 = 0.2;
/// How a text says that something has changed.
const CHANGE_WORDS: &[&str] = &[
    "now",
    "no longer",
    "anymore",
    "instead",
    "from now on",
    "replaced",
    "replaces",
    "replacing",
    "moved",
    "switched",
    "changed",
    "migrated",
    "renamed",
    "raised",
    "lowered",
    "increased",
    "reduced",
    "updated",
    "ahora",
    "ya no",
    "cambiamos",
    "désormais",
    "maintenant",
    "remplacé",
    "sekarang",
    "diganti",
];

pub(super) fn put_current_first(
    hits: &mut Vec<Ranked>,
    corpora: &[Corpus],
    query: &Query,
    filter: &Filter,
    embedding: Option<(&QueryEmbedding, Spread)>,
) -> Result<()> {
    // A question about a time is a question about what was true then.
    let wants_current = query.period.is_none();
    if wants_current {
        let top = hits.len().min(COMPARED);
        let mut by_age: Vec<usize> = (0..top).collect();
        by_age.sort_by_key(|&place| written(&hits[place]));
        let scores: Vec<f32> = hits.iter().map(|hit| hit.score).collect();
        for (rank, &newer) in by_age.iter().enumerate() {
            for &older in &by_age[..rank] {
                let scores_alike = scores[newer] >= ALIKE_SCORE_SHARE * scores[older];
                if scores_alike
                    && updates(&hits[newer], &hits[older])
                    && has_same_subject(&hits[newer], &hits[older], embedding)
                {
                    lift(hits, newer, older);
                }
            }
        }
        sort(hits);
    }
    follow_supersedes(hits, corpora, filter, wants_current)
}

fn lift(hits: &mut [Ranked], current: usize, replaced: usize) {
    hits[current].score = hits[current].score.max(hits[replaced].score + 0.01);
}

/// Marks the hits that a note says it replaces, and puts that note above them, found or not.
fn follow_supersedes(hits: &mut Vec<Ranked>, corpora: &[Corpus], filter: &Filter, wants_current: bool) -> Result<()> {
    for start in 0..hits.len() {
        let mut chain = vec![start];
        while let Some(&old) = chain.last() {
            let corpus = hits[old].corpus;
            let passage = &hits[old].passage;
            let mut successors = corpora[corpus].markdown.replacing(&passage.path)?;
            successors.extend(corpora[corpus].markdown.replacing(&passage.entry)?);
            let Some(successor) = successors
                .into_iter()
                .filter(|other| other.path != passage.path)
                .max_by_key(|other| (other.time, other.path.clone()))
            else {
                break;
            };
            hits[old].superseded_by = Some(successor.path.clone());
            let listed = hits.iter().position(|hit| hit.corpus == corpus && hit.passage.path == successor.path);
            let is_allowed = filter.allows(
                Class::of_markdown(successor.source, true),
                key(&successor.path),
                successor.time.timestamp(),
            );
            if !wants_current || !is_allowed || listed.is_some_and(|listed| chain.contains(&listed)) {
                break;
            }
            let current = listed.unwrap_or(hits.len());
            if listed.is_none() {
                hits.push(Ranked::of(corpus, successor));
            }
            lift(hits, current, old);
            hits[current].weak &= hits[old].weak;
            chain.push(current);
        }
    }
    sort(hits);
    Ok(())
}

/// When a hit was true: its stated date, else the latest day that it names, else not known.
fn written(hit: &Ranked) -> (Option<Time>, Time) {
    let text = &hit.passage.text;
    let saved = hit.passage.time;
    let days = text
        .match_indices("20")
        .filter_map(|(at, _)| NaiveDate::parse_from_str(text.get(at..at + 10)?, "%Y-%m-%d").ok());
    let named = || days.map(|day| clock::local_moment(day, NaiveTime::MIN)).filter(|&day| day <= saved).max();
    (if hit.has_stated_date { Some(saved) } else { named() }, saved)
}

fn updates(newer: &Ranked, older: &Ranked) -> bool {
    let is_conversation = |hit: &Ranked| hit.passage.source == Source::Session;
    let is_tool = |hit: &Ranked| hit.turn.as_ref().is_some_and(|(_, speaker)| *speaker == Speaker::Tool);
    // An exact match is what was asked for, whatever came later.
    if newer.weak || is_tool(newer) || (older.is_exact && !newer.is_exact) || newer.passage.entry == older.passage.entry
    {
        return false;
    }
    match (written(newer), written(older)) {
        // A conversation also repeats and asks about old facts, so it has to say that something changed.
        ((Some(new), _), (Some(old), _)) => {
            new - old >= TimeDelta::hours(1) && (!is_conversation(newer) || tells_of_change(&newer.passage.text))
        }
        ((Some(_), _), (None, _)) => tells_of_change(&newer.passage.text) && !tells_of_change(&older.passage.text),
        // Copying a folder gives all its files the same modification time.
        ((None, new), (_, old)) => new - old >= TimeDelta::days(1),
    }
}

pub(crate) fn tells_of_change(text: &str) -> bool {
    text.split_inclusive(['.', '!', '?', '\n'])
        .any(|sentence| !sentence.ends_with('?') && crate::base::text::has_any_phrase(sentence, CHANGE_WORDS))
}

fn has_same_subject(a: &Ranked, b: &Ranked, embedding: Option<(&QueryEmbedding, Spread)>) -> bool {
    let similarity = embedding.and_then(|(embedding, spread)| {
        Some(spread.standardize(embedding.vectors.cosine(a.vector_key, &embedding.vectors.probe(b.vector_key)?)?))
    });
    similarity.map(|similarity| similarity >= SAME_SUBJECT).unwrap_or_else(|| {
        let words = content_words([a.passage.embedding_text().as_str(), &b.passage.embedding_text()]);
        overlap(&words[0], &words[1]) >= SAME_WORDS
    })
}
