//! Level 1 of recall: ranked hits with short previews.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refresh::BRIEFLY;
use super::{Memory, Mode, Visit};
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::progress::Progress;
use crate::base::text::composed;
use crate::drift::Drift;
use crate::index::{MarkdownFile, Source, Store};
use crate::notes::GLOBAL_PREFIX;
use crate::search::{self, Aids, Filter, Query, Ranked};
use crate::sessions::{Agent, Speaker};

const DEFAULT_LIMIT: usize = 5;
const MOST_HITS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Project,
    Global,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Search {
    /// A question, keywords or an identifier
    pub query: String,
    /// Default 5
    pub limit: Option<usize>,
    pub source: Option<Source>,
    /// A date such as 2026-07-08, or 7d
    pub since: Option<String>,
    /// Inclusive
    pub until: Option<String>,
    /// Only this agent's sessions
    pub agent: Option<Agent>,
    /// Only hits in, or else citing, this file, folder or glob
    pub path: Option<String>,
    /// Default hybrid; deep is slower and reranks
    pub mode: Option<Mode>,
    #[serde(default)]
    pub all_projects: bool,
}

impl Search {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    pub id: String,
    pub score: f64,
    /// Probably not an answer.
    pub weak: bool,
    pub source: Source,
    /// The root of its project.
    pub project: String,
    pub scope: Scope,
    /// Its file; for a session, `AGENT/SESSION`.
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    /// The user's calendar day at `time`.
    #[schemars(extend("format" = "date"))]
    pub date: String,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub title: String,
    pub preview: String,
    /// The matched passage, verbatim but for secrets.
    pub text: String,
    #[serde(flatten)]
    pub drift: Drift,
    /// The note that replaces it.
    pub superseded_by: Option<String>,
    /// Who wrote it, where that was somebody else.
    pub author: Option<String>,
    pub agent: Option<Agent>,
    /// The agent's own id for the session.
    pub session: Option<String>,
    pub role: Option<Speaker>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hits {
    pub hits: Vec<Hit>,
    /// The transcripts and sessions that are not searchable yet, and the passages that wait for a vector.
    pub pending: u64,
    /// How it was searched: by keyword where the model was not at hand.
    pub mode: Mode,
    pub notices: Vec<String>,
}

impl Memory {
    pub fn search(&self, request: &Search, progress: &dyn Progress) -> Result<Hits> {
        self.despite_faults(|memory| memory.try_search(request, progress))
    }

    fn try_search(&self, request: &Search, progress: &dyn Progress) -> Result<Hits> {
        limits::check_query("query", request.query.trim())?;
        let limit = super::checked_limit(request.limit, DEFAULT_LIMIT, MOST_HITS)?;
        let visit = Visit::reading(self)?;
        let (since, until) = visit.period(request.since.as_deref(), request.until.as_deref())?;
        let (models, wanted) = (visit.models()?, request.mode.unwrap_or(visit.settings.search.mode));
        let mut asking = if wanted == Mode::Keyword { None } else { models.ask(&request.query) };
        let (archive, unread) = visit.import(BRIEFLY, progress)?;
        let archive = visit.without_personal_sessions(archive, progress)?;

        let neighbours = if request.all_projects { visit.neighbours(&archive)? } else { Vec::new() };
        let mut others = Vec::new();
        for neighbour in &neighbours {
            // One broken project must not hide the rest.
            Visit::reading(neighbour).map_or_else(|error| visit.notify([error.message]), |other| others.push(other));
        }
        let visits: Vec<&Visit> = [&visit].into_iter().chain(&others).collect();
        let mut filter = Filter::default();
        (filter.source, filter.agent, filter.since, filter.until) = (request.source, request.agent, since, until);
        // Milvus needs the query's vector at once. Without it, the vector is made while the files are listed.
        let mut question = asking.take_if(|_| visit.has_milvus()).and_then(|asking| visit.question(&models, asking));
        visit.consult_milvus(&request.query, question.as_mut(), &filter);
        let files = visits.iter().map(|visit| visit.markdown_files()).collect::<Result<Vec<_>>>()?;
        let stores: Vec<_> = visits.iter().map(|visit| visit.own_stores()).collect();

        if let Some(path) = &request.path {
            restrict_to_path(&mut filter, path, &files)?;
        }
        let query = Query::asked_on(&request.query, self.clock.today());
        let mut question = question.or_else(|| visit.question(&models, asking?));
        let reranks = wanted == Mode::Deep && visit.has_reranker(&models, progress)?;
        let all_stores: Vec<&Store> = stores.iter().flat_map(|stores| [&stores.markdown, &stores.sessions]).collect();
        let (ranked, behind, mode) = Store::healing(&all_stores, || {
            let (mut corpora, mut behind) = (Vec::new(), 0);
            for ((visit, stores), files) in visits.iter().zip(&stores).zip(&files) {
                let (corpus, sessions) = visit.corpus(stores, files, &archive, BRIEFLY, progress)?;
                corpora.push(corpus);
                behind += sessions;
            }
            let meaning =
                question.as_mut().map(|question| visit.meaning(question, &corpora, &archive, progress)).transpose()?;
            behind += meaning.as_ref().map_or(0, |(_, unembedded)| *unembedded as u64);
            let mode = if reranks {
                Mode::Deep
            } else if meaning.is_some() {
                Mode::Hybrid
            } else {
                Mode::Keyword
            };
            let standing = Some((&*visit.project.checkout, &*visit.project.working_dir));
            let aids = Aids {
                meaning: meaning.map(|(meaning, _)| meaning),
                reranker: reranks.then_some(&models),
                standing,
                is_hurried: false,
            };
            Ok((search::rank(&corpora, &archive, &query, &filter, &aids, limit)?, behind, mode))
        })?;
        question.into_iter().for_each(|question| question.vectors.keep());
        visit.record_question(&request.query, &ranked);
        let mut hits: Vec<Hit> = Vec::new();
        for ranked in ranked {
            let corpus = ranked.corpus;
            let mut hit = hit(visits[corpus], ranked, &query);
            super::team::credit(&mut hit, &files[corpus]);
            hits.push(hit);
        }
        visits.iter().for_each(|visit| visit.mark_drift(&mut hits));
        if hits.iter().any(|hit| hit.source == Source::Team) {
            visit.note_rival_edits(|label| hits.iter().any(|hit| hit.path == label));
        }
        Ok(Hits { hits, pending: unread + behind, mode, notices: visit.take_notices() })
    }
}

fn restrict_to_path(filter: &mut Filter, path: &str, files: &[Vec<MarkdownFile>]) -> Result<()> {
    let path = &*composed(path.trim_start_matches("./").trim_end_matches('/'));
    let glob = globset::Glob::new(path)
        .map_err(|cause| Error::invalid(cause.to_string()).hint("give a path such as logs/2026/07"))?
        .compile_matcher();
    let is_under = |file: &&MarkdownFile| {
        let label = composed(&file.label);
        std::path::Path::new(&*label).ancestors().chain([&*file.location]).any(|path| glob.is_match(path))
            || label == path
            || file.location.starts_with(path)
    };
    let mut matching = files.iter().flatten().filter(is_under).map(|file| file.label.as_str()).peekable();
    match matching.peek() {
        Some(_) => filter.only_files(matching),
        None => filter.mentions = path.split(['*', '?']).max_by_key(|piece| piece.len()).map(str::to_owned),
    }
    Ok(())
}

fn hit(visit: &Visit, ranked: Ranked, query: &Query) -> Hit {
    let (passage, session) = (ranked.passage, ranked.turn.as_ref().map(|(session, _)| session));
    // The ids of entries are made from paths, which repeat between projects.
    let is_foreign = ranked.corpus > 0 && session.is_none();
    Hit {
        id: if is_foreign { format!("{}@{}", passage.id(), visit.project.id) } else { passage.id() },
        score: (f64::from(ranked.score) * 1000.0).round() / 1000.0,
        weak: ranked.weak,
        source: passage.source,
        project: visit.project.root.to_string_lossy().into_owned(),
        scope: if passage.path.starts_with(GLOBAL_PREFIX) { Scope::Global } else { Scope::Project },
        path: session.map_or(passage.path, super::conversation::path_of),
        start_line: passage.lines.0,
        end_line: passage.lines.1,
        date: clock::day_of(passage.time).to_string(),
        time: passage.time,
        title: passage.title,
        preview: search::preview(&passage.text, query),
        text: passage.text,
        drift: Drift::default(),
        superseded_by: ranked.superseded_by,
        author: None,
        agent: session.map(|session| session.agent),
        session: session.map(|session| session.native_id.clone()),
        role: ranked.turn.as_ref().map(|(_, speaker)| *speaker),
    }
}
