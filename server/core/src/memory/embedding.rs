//! Search by meaning: getting the model and the vectors ready, and doing without where they are not.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::Visit;
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::parallel::all_threads;
use crate::base::progress::Progress;
use crate::index::{Probe, Vectors};
use crate::search::{self, Asking, Backlog, Corpus, Effort, Model, Models, QueryEmbedding, Similarities};
use crate::sessions::Archive;

/// How long a search may spend on embedding what is new.
const BRIEFLY: Duration = Duration::from_millis(1000);

/// The state of search by meaning.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Embedding {
    /// The setting `embedding.model`.
    pub model: String,
    /// Whether the model can be used without a download.
    pub ready: bool,
    /// The passages that have a vector, and those that wait for one.
    pub embedded: usize,
    pub pending: usize,
    /// A model that would suit this memory better.
    pub suggestion: Option<String>,
}

/// A query's vector, with the model that made it and that model's other vectors.
pub(super) struct Question {
    model: Model,
    probe: Probe,
    pub vector: Vec<f32>,
    pub vectors: Vectors,
}

impl Visit<'_> {
    pub(super) fn models(&self) -> Result<Models<'_>> {
        Models::new(&self.memory.places, &self.settings.embedding)
    }

    pub(super) fn embedding_status(&self, corpus: &Corpus) -> Result<Embedding> {
        let models = self.models()?;
        let backlog = models.vectors().map(|vectors| self.backlog(corpus, &vectors));
        let suggestion = (models.is_english_only() && !search::is_mostly_english(&corpus.markdown)?)
            .then(|| "multilingual".to_owned());
        if suggestion.is_some() {
            self.notify(["Much of this memory is not in English. `dreamkeep config set embedding.model multilingual` finds it better by meaning.".to_owned()]);
        }
        Ok(Embedding {
            model: self.settings.embedding.model.clone(),
            ready: models.is_ready(),
            embedded: backlog.as_ref().map_or(0, |backlog| backlog.embedded),
            pending: backlog.as_ref().map_or(0, Backlog::len),
            suggestion,
        })
    }

    /// Fetches the model and works at the backlog. Says whether some of it is left for another round.
    /// A model that cannot be had is no failure, since keyword search still works.
    pub(super) fn embed(
        &self,
        corpus: &Corpus,
        archive: &Archive,
        effort: Effort,
        progress: &dyn Progress,
    ) -> Result<bool> {
        let models = self.models()?;
        let Some(mut vectors) = models.vectors() else { return Ok(false) };
        let backlog = self.backlog(corpus, &vectors);
        // Nobody asked the background for a download, so it waits until there is a use for one.
        if backlog.is_empty() && effort.deadline.is_some() {
            return Ok(false);
        }
        // Loading deletes a damaged file, and a second fetch replaces it.
        let load = || models.fetch(progress).and_then(|()| models.load());
        let was_ready = models.is_ready();
        match load().or_else(|error| if was_ready && !models.is_ready() { load() } else { Err(error) }) {
            Ok(model) => Ok(backlog.work(&model, &mut vectors, archive, effort, progress)? > 0),
            Err(error) if error.kind == ErrorKind::NotFound => {
                self.notify([by_keyword(&error)]);
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    /// Waits for the query's vector. There is none where the model is not at hand, and the user is told once.
    pub(super) fn question(&self, models: &Models, asking: Asking) -> Option<Question> {
        let vectors = models.vectors()?;
        let attempt = asking.answer().and_then(|answer| vectors.check_length(answer.1.len()).map(|()| answer));
        let told = self.memory.places.cache.join("told-of-missing-model");
        let (model, vector) = match attempt {
            Ok(ready) => ready,
            Err(error) => {
                if error.kind != ErrorKind::NotFound || !told.exists() {
                    self.notify([by_keyword(&error)]);
                    // A cache that cannot be written only means being told again.
                    let _ = disk::write_private(&told, b"");
                }
                return None;
            }
        };
        let _ = std::fs::remove_file(told);
        Some(Question { model, probe: Probe::new(&vector), vector, vectors })
    }

    /// The query's meaning, after embedding what is new in the first corpus, and the number of its passages that
    /// still have no vector.
    pub(super) fn meaning<'v>(
        &self,
        Question { model, probe, vectors, .. }: &'v mut Question,
        corpora: &[Corpus],
        archive: &Archive,
        progress: &dyn Progress,
    ) -> Result<(QueryEmbedding<'v>, usize)> {
        let mut similarities = Similarities::new(corpora, vectors, probe);
        let mut backlog = Backlog::left_by(&corpora[0], &similarities, self.settings.embedding.session_passages);
        let history = backlog.set_aside_history();
        let effort = Effort { threads: all_threads(), deadline: Some(Instant::now() + BRIEFLY) };
        let left = match backlog.work(model, vectors, archive, effort, progress) {
            Err(error) if matches!(error.kind, ErrorKind::Failed | ErrorKind::NotFound | ErrorKind::Unwritable) => {
                self.notify([format!("New text is found by keyword only: {}", error.message)]);
                backlog.len()
            }
            other => other?,
        };
        if !backlog.is_empty() {
            similarities = Similarities::new(corpora, vectors, probe);
        }
        let (usual, fusion) = (self.models()?.usual_spread(), self.settings.search.fusion);
        Ok((QueryEmbedding { vectors, similarities, usual, fusion }, history + left))
    }

    /// Fetches the reranker, which only an explicit wish for `deep` does.
    pub(super) fn has_reranker(&self, models: &Models, progress: &dyn Progress) -> Result<bool> {
        match models.fetch_reranker(progress) {
            Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
            Err(error) => {
                self.notify([format!(
                    "There is no reranker for `deep`: {}; {}.",
                    error.message,
                    error.hint.unwrap_or_default()
                )]);
                Ok(false)
            }
            Ok(()) => Ok(true),
        }
    }

    fn backlog<'c>(&self, corpus: &'c Corpus, vectors: &Vectors) -> Backlog<'c> {
        Backlog::of(corpus, vectors, self.settings.embedding.session_passages)
    }
}

fn by_keyword(error: &Error) -> String {
    format!(
        "Search is by keyword only, with no embedding model: {}; {}.",
        error.message,
        error.hint.as_deref().unwrap_or("try again later")
    )
}
