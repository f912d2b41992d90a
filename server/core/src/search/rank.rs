//! The second stage of ranking: reads the best candidates' text, and picks and orders the hits.

use std::path::Path;

use super::query::{Filter, Query};
use super::scoring::{self, Candidate, QueryEmbedding, Scored};
use super::{echo, freshness};
use crate::base::error::Result;
use crate::drift;
use crate::index::passage::{Passage, Source};
use crate::index::store::{Snapshot, key};
use crate::index::transcripts::read_turn;
use crate::index::{Corpus, Models};
use crate::sessions::{Archive, Session, Speaker};

/// How many more candidates are read than hits are asked for.
const SPARE: usize = 20;
/// How many are looked through for those that hold some text, or come from another session.
const MOST_CANDIDATES: usize = 5000;
/// For holding the query exactly as typed, and for holding it in another letter case.
const EXACT_BONUS: f32 = 3.0;
const CASELESS_BONUS: f32 = 1.5;
/// For citing the folder that the caller stands in.
const SUBTREE_FACTOR: f32 = 0.4;
const RERANKED: usize = 16;
/// The reranker's logits span about twice the range of our scores, and it errs on paraphrases, so it gets half a say.
const RERANK_WEIGHT: f32 = 0.25;
/// A hit is weak below this sum of its similarity and its coverage, as weighed here.
const STRONG_EVIDENCE: f32 = 2.6;
const COVERAGE_EVIDENCE: f32 = 1.5;
const UNKNOWN_NAME_PENALTY: f32 = 1.0;
/// This much of the query makes a hit strong by itself: with no vector, and whatever its vector says.
const STRONG_COVERAGE: f32 = 0.5;
const CERTAIN_COVERAGE: f32 = 0.75;
/// Neighbouring passages become one hit where they score alike.
const JOIN_SCORE_SHARE: f32 = 0.8;
const JOINED_BYTES: usize = 2000;
/// A shorter list is not asked to keep a place for a note.
const FEWEST_WITH_A_NOTE: usize = 3;

/// What ranking may use besides keywords. The default is none of it.
#[derive(Default)]
pub(crate) struct Aids<'a> {
    pub meaning: Option<QueryEmbedding<'a>>,
    pub reranker: Option<&'a Models<'a>>,
    /// The caller's checkout, and the folder in it that the caller stands in.
    pub standing: Option<(&'a Path, &'a Path)>,
    /// Reads no spare candidates. Each turn that is read costs the decompression of a block.
    pub is_hurried: bool,
}

pub(crate) struct Ranked {
    /// The place of its project among those searched.
    pub corpus: usize,
    pub passage: Passage,
    pub turn: Option<(Session, Speaker)>,
    pub score: f32,
    pub weak: bool,
    /// The share of the query, weighted by rarity, that it holds.
    pub coverage: f32,
    /// The path of a note that says it replaces this.
    pub superseded_by: Option<String>,
    pub(super) has_stated_date: bool,
    /// The key of its vector.
    pub(super) meaning: u64,
    pub(super) is_exact: bool,
    /// Whether it is an earlier asking of the query.
    pub(super) is_echo: bool,
    is_kept: bool,
}

pub(crate) fn rank(
    corpora: &[Corpus],
    archive: &Archive,
    query: &Query,
    filter: &Filter,
    aids: &Aids,
    limit: usize,
) -> Result<Vec<Ranked>> {
    let snapshots: Vec<&Snapshot> = corpora.iter().flat_map(Corpus::indexes).collect();
    let wanted = limit + if aids.is_hurried { 0 } else { limit / 2 + SPARE };
    let read_best = |most: usize| -> Result<(Vec<Ranked>, Vec<Ranked>, Scored)> {
        let scored = scoring::score(&snapshots, query, filter, aids.meaning.as_ref(), most);
        let (mut hits, mut echoes) = (Vec::<Ranked>::new(), Vec::<Ranked>::new());
        for candidate in &scored.candidates {
            // However much else matches, the best note is read. The same prompt is not read ever again.
            let is_first_kept = candidate.class.is_kept() && !hits.iter().any(|hit| hit.is_kept);
            if (hits.len() >= wanted && !is_first_kept)
                || (echoes.len() >= wanted && echoes.iter().any(|echo| echo.meaning == candidate.meaning))
            {
                continue;
            }
            let mut passage = snapshots[candidate.index].passage(candidate.address)?;
            let is_repeat = |hit: &&Ranked| hit.passage.source == Source::Session && hit.passage.path == passage.path;
            if hits.iter().filter(is_repeat).count() >= limit + SPARE / 2 {
                continue;
            }
            let turn = read_turn(archive, &mut passage)?;
            let is_wanted = filter.mentions.as_ref().is_none_or(|text| passage.text.contains(text))
                && (!query.is_literal() || passage.text.contains(&query.text));
            if is_wanted && !is_copy(&passage, &corpora[..candidate.index / 2]) && !passage.text.is_empty() {
                let hit = Ranked::new(candidate, passage, turn, &scored, query, aids);
                if hit.is_echo { echoes.push(hit) } else { hits.push(hit) }
            }
        }
        echoes.truncate(wanted);
        Ok((hits, echoes, scored))
    };
    // A short list is much quicker to make, and nearly always long enough.
    let few = (wanted * 4).min(MOST_CANDIDATES);
    let (mut hits, echoes, scored) = match read_best(few)? {
        (hits, _, scored) if hits.len() < wanted && scored.candidates.len() >= few => read_best(MOST_CANDIDATES)?,
        enough => enough,
    };
    echo::admit(echoes, &mut hits, limit);
    sort(&mut hits);
    if let Some(models) = aids.reranker {
        rerank(&mut hits, models, query)?;
    }
    freshness::put_current_first(&mut hits, corpora, query, filter, aids.meaning.as_ref().zip(scored.spread))?;
    Ok(vary(join_neighbours(hits), limit))
}

/// Global notes and the user's own rule files are in every project's index.
fn is_copy(passage: &Passage, earlier: &[Corpus]) -> bool {
    (passage.path.starts_with(crate::notes::GLOBAL_PREFIX) || Path::new(&passage.path).is_absolute())
        && earlier.iter().any(|corpus| corpus.markdown.manifest.contains_key(&key(&passage.path)))
}

pub(super) fn sort(hits: &mut [Ranked]) {
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
}

impl Ranked {
    fn new(
        candidate: &Candidate,
        passage: Passage,
        turn: Option<(Session, Speaker)>,
        scored: &Scored,
        query: &Query,
        aids: &Aids,
    ) -> Self {
        let holds = |query: &str, change: fn(&str) -> String| {
            [&passage.text, &passage.description, &passage.path].iter().any(|text| has_phrase(&change(text), query))
        };
        let bonus = if holds(&query.text, str::to_owned) {
            EXACT_BONUS
        } else if holds(&query.text.to_lowercase(), str::to_lowercase) {
            CASELESS_BONUS
        } else {
            0.0
        };
        let nearness =
            aids.standing.map_or(0.0, |(checkout, folder)| nearness(checkout, folder, &passage, turn.as_ref()));
        let similarity =
            candidate.measures.cosine.zip(scored.spread).map(|(cosine, spread)| spread.standardize(cosine));
        let doubt = if scored.has_unknown_name { UNKNOWN_NAME_PENALTY } else { 0.0 };
        let is_strong = match similarity {
            _ if bonus > 0.0
                || candidate.measures.coverage >= CERTAIN_COVERAGE
                || (query.is_only_a_time() && candidate.timeliness >= 1.0) =>
            {
                true
            }
            Some(similarity) => similarity + COVERAGE_EVIDENCE * candidate.measures.coverage - doubt >= STRONG_EVIDENCE,
            None => candidate.measures.coverage >= STRONG_COVERAGE && !scored.has_unknown_name,
        };
        // A hook shows a prompt with its outcome, and has no time to read on.
        let is_echo = !aids.is_hurried && echo::is_echo(&passage, turn.as_ref().map(|turn| turn.1), query);
        let is_unanswered =
            is_echo && turn.as_ref().is_some_and(|(session, _)| echo::is_open_question(&passage, session));
        let bonus = bonus * if candidate.class.is_tool() { 0.5 } else { 1.0 };
        Self {
            score: (candidate.score + bonus) * (1.0 + SUBTREE_FACTOR * nearness),
            weak: !is_strong || is_unanswered,
            coverage: candidate.measures.coverage,
            has_stated_date: candidate.class.has_stated_date(),
            meaning: candidate.meaning,
            is_exact: bonus > 0.0,
            is_echo,
            is_kept: candidate.class.is_kept(),
            turn,
            ..Self::of(candidate.index / 2, passage)
        }
    }

    /// A hit that the query did not find by itself.
    pub(super) fn of(corpus: usize, passage: Passage) -> Self {
        Self {
            corpus,
            passage,
            turn: None,
            score: 0.0,
            weak: true,
            coverage: 0.0,
            superseded_by: None,
            has_stated_date: false,
            meaning: 0,
            is_exact: false,
            is_echo: false,
            is_kept: true,
        }
    }
}

/// Whether `phrase` stands in `text`, and not as part of a longer word.
fn has_phrase(text: &str, phrase: &str) -> bool {
    let is_word = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_joined = |a: Option<char>, b: Option<char>| is_word(a) && is_word(b);
    text.match_indices(phrase).any(|(at, _)| {
        !is_joined(text[..at].chars().last(), phrase.chars().next())
            && !is_joined(phrase.chars().last(), text[at + phrase.len()..].chars().next())
    })
}

/// From 0 to 1: how much of the way from the checkout to `folder` a hit's paths share.
fn nearness(checkout: &Path, folder: &Path, passage: &Passage, turn: Option<&(Session, Speaker)>) -> f32 {
    let Some(way) = folder.strip_prefix(checkout).ok().filter(|way| way.components().next().is_some()) else {
        return 0.0;
    };
    let held_in = turn.and_then(|(session, _)| Path::new(&session.directory).strip_prefix(checkout).ok());
    let own = matches!(passage.source, Source::Doc | Source::Rules).then_some(Path::new(&passage.path));
    let cited = drift::cited_paths(&passage.text);
    let shared = |path: &Path| path.components().zip(way.components()).take_while(|(a, b)| a == b).count();
    let most = cited.iter().map(Path::new).chain(held_in).chain(own).map(shared).max().unwrap_or(0);
    let is_named = way.components().count() > 1 && has_phrase(&passage.text, &way.to_string_lossy().replace('\\', "/"));
    if is_named { 1.0 } else { most as f32 / way.components().count() as f32 }
}

fn rerank(hits: &mut [Ranked], models: &Models, query: &Query) -> Result<()> {
    let count = hits.len().min(RERANKED);
    let texts: Vec<String> = hits[..count].iter().map(|hit| hit.passage.meaning()).collect();
    let logits = models.rerank(&query.text, &texts.iter().map(String::as_str).collect::<Vec<_>>())?;
    // Counted from the lowest, so that no reranked hit falls below those that were not.
    let lowest = logits.iter().copied().fold(f32::INFINITY, f32::min);
    hits.iter_mut().zip(logits).for_each(|(hit, logit)| hit.score += RERANK_WEIGHT * (logit - lowest));
    sort(hits);
    Ok(())
}

fn join_neighbours(hits: Vec<Ranked>) -> Vec<Ranked> {
    let mut joined: Vec<Ranked> = Vec::new();
    for hit in hits {
        let mut place = joined.len();
        joined.push(hit);
        // A passage can close the gap between two hits.
        while let Some(better) = (0..place).find(|&better| can_join(&joined[better], &joined[place])) {
            let worse = joined.remove(place);
            join(&mut joined[better], worse);
            place = better;
        }
    }
    joined
}

fn can_join(better: &Ranked, worse: &Ranked) -> bool {
    let (first, second) = if better.passage.part < worse.passage.part { (better, worse) } else { (worse, better) };
    (first.corpus, &first.passage.entry) == (second.corpus, &second.passage.entry)
        && first.passage.span.end + second.passage.gap.len() == second.passage.span.start
        && worse.score >= JOIN_SCORE_SHARE * better.score
        && first.passage.text.len() + second.passage.text.len() <= JOINED_BYTES
}

fn join(better: &mut Ranked, worse: Ranked) {
    better.weak &= worse.weak;
    let mut other = worse.passage;
    if other.part < better.passage.part {
        std::mem::swap(&mut better.passage, &mut other);
    }
    better.passage.text += &(other.gap + &other.text);
    (better.passage.span.end, better.passage.lines.1) = (other.span.end, other.lines.1);
}

/// Keeps one session from filling the list: past its share, its hits wait behind all others that match.
/// Nor can logs and conversations together: the best note that is not weak has a place.
fn vary(hits: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let share = (limit * 3 / 5).max(2);
    let (mut chosen, mut waiting, mut unmatched) = (Vec::<Ranked>::new(), Vec::new(), Vec::new());
    for hit in hits {
        let from_same_session =
            chosen.iter().filter(|other| hit.turn.is_some() && other.passage.path == hit.passage.path).count();
        if from_same_session >= share {
            waiting.push(hit);
        } else if hit.weak && hit.coverage == 0.0 && !waiting.is_empty() {
            unmatched.push(hit);
        } else {
            chosen.push(hit);
        }
    }
    let mut chosen: Vec<Ranked> = chosen.into_iter().chain(waiting).chain(unmatched).collect();
    if let Some(best) = chosen.iter().position(|hit| hit.is_kept && !hit.weak)
        && (FEWEST_WITH_A_NOTE..=best).contains(&limit)
    {
        chosen.swap(limit - 1, best);
    }
    chosen.truncate(limit);
    sort(&mut chosen);
    chosen
}
