//! Embedding through an HTTP endpoint: batches, retries and checks on what comes back.

mod api;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::CONTENT_TYPE;

pub use api::Api;

use crate::http::{self, Client, NoReply, Reply};
use crate::{Error, ErrorKind, Result};

/// OpenAI takes 2,048 texts at once, but this many also finish in time on a laptop's Ollama.
const BATCH_TEXTS: usize = 64;
/// OpenAI takes 8,192 tokens in a text and 300,000 in a request. A token is at least a byte.
const TEXT_BYTES: usize = 8_000;
const BATCH_BYTES: usize = 300_000;
const BYTES_PER_TOKEN: usize = 4;
/// A server that calls a text this short too long means something else.
const SHORTEST_SPLIT_BYTES: usize = 64;
const REPLY_BYTES: u64 = 64 << 20;
/// An endpoint that asks for a longer pause is given up on for now.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Timeout {
    pub timeout: Duration,
    pub retries: u32,
    /// Doubles with each retry. `Retry-After` overrides it.
    pub first_pause: Duration,
}

impl Timeout {
    pub const BULK: Timeout =
        Timeout { timeout: Duration::from_secs(120), retries: 5, first_pause: Duration::from_millis(500) };
    pub const QUERY: Timeout = Timeout { timeout: Duration::from_secs(10), retries: 0, first_pause: Duration::ZERO };
}

pub struct Endpoint {
    api: Api,
    url: Url,
    model: String,
    api_key: Option<String>,
    requested_dimensions: Option<usize>,
    /// As requested, or else as first seen.
    dimensions: OnceLock<usize>,
    /// Lowered when the server proves to take fewer texts at once.
    batch_texts: AtomicUsize,
    client: Client,
}

enum Failure {
    /// Worth another try, after the pause that the server asked for, if any.
    Busy(Error, Option<Duration>),
    /// Servers do not agree on how to say that a batch is too large, so this may be one.
    Refused(Error),
    /// A text is more than the model's context holds.
    TooLong(Error),
    Final(Error),
}

impl Endpoint {
    pub fn new(api: Api, url: &str, model: &str, api_key: Option<&str>, dimensions: Option<usize>) -> Result<Endpoint> {
        let url = api.route(url)?;
        let client = Client::new(&url).map_err(|cause| Error::new(ErrorKind::Unavailable, cause))?;
        Ok(Endpoint {
            api,
            url,
            model: model.to_owned(),
            api_key: api_key.map(str::trim).filter(|key| !key.is_empty()).map(str::to_owned),
            requested_dimensions: dimensions,
            dimensions: dimensions.map_or_else(OnceLock::new, OnceLock::from),
            batch_texts: AtomicUsize::new(BATCH_TEXTS),
            client,
        })
    }

    pub fn embed(&self, texts: &[&str], max_tokens: usize, timeout: Timeout) -> Result<Vec<Vec<f32>>> {
        let text_bytes = max_tokens.saturating_mul(BYTES_PER_TOKEN).min(TEXT_BYTES);
        let cut = texts.iter().map(|text| &text[..text.floor_char_boundary(text_bytes)]);
        // An empty text is an error at OpenAI, and would fail its whole batch.
        let texts: Vec<&str> = cut.map(|text| if text.trim().is_empty() { "." } else { text }).collect();

        let mut batch_texts = self.batch_texts.load(Ordering::Relaxed);
        let mut vectors = Vec::with_capacity(texts.len());
        while vectors.len() < texts.len() {
            let rest = &texts[vectors.len()..];
            let batch = &rest[..rest.len().min(batch_texts).min(BATCH_BYTES / text_bytes.max(1))];
            match self.request_in_parts(batch, timeout) {
                Ok(answered) => vectors.extend(answered),
                Err(Failure::Refused(_)) if batch.len() > 1 => batch_texts = batch.len() / 2,
                Err(
                    Failure::Busy(error, _) | Failure::Refused(error) | Failure::TooLong(error) | Failure::Final(error),
                ) => return Err(error),
            }
        }
        // Only now is it known that the size of the batch was what the server minded.
        self.batch_texts.fetch_min(batch_texts, Ordering::Relaxed);
        Ok(vectors)
    }

    /// A text that is too long for the model gets the mean of its halves' vectors, so that all of it counts.
    fn request_in_parts(&self, texts: &[&str], timeout: Timeout) -> std::result::Result<Vec<Vec<f32>>, Failure> {
        match (self.request_with_retries(texts, timeout), texts) {
            (Err(Failure::TooLong(_)), [text]) if text.len() > SHORTEST_SPLIT_BYTES => {
                let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
                let halves = self.request_in_parts(&[start, end], timeout)?;
                Ok(vec![halves[0].iter().zip(&halves[1]).map(|(a, b)| a.midpoint(*b)).collect()])
            }
            (Err(Failure::TooLong(_)), [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([self.request_in_parts(first, timeout)?, self.request_in_parts(second, timeout)?].concat())
            }
            (outcome, _) => outcome,
        }
    }

    fn request_with_retries(&self, texts: &[&str], timeout: Timeout) -> std::result::Result<Vec<Vec<f32>>, Failure> {
        for retry in 0..timeout.retries {
            match self.request(texts, timeout.timeout) {
                Err(Failure::Busy(_, asked)) if asked <= Some(LONGEST_PAUSE) => {
                    std::thread::sleep(asked.unwrap_or(timeout.first_pause * (1 << retry)));
                }
                outcome => return outcome,
            }
        }
        self.request(texts, timeout.timeout)
    }

    fn request(&self, texts: &[&str], timeout: Duration) -> std::result::Result<Vec<Vec<f32>>, Failure> {
        let body = self.api.request(&self.model, texts, self.requested_dimensions);
        let mut request =
            self.client.post(self.url.clone()).timeout(timeout).header(CONTENT_TYPE, "application/json").body(body);
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key);
        }
        let reply = http::send(request, REPLY_BYTES).map_err(|why| self.unanswered(&why))?;
        if !reply.status.is_success() {
            return Err(self.refusal(&reply));
        }
        let vectors = self.api.vectors(&reply.body).and_then(|vectors| self.checked(vectors, texts.len()));
        vectors.map_err(|problem| Failure::Final(self.error(ErrorKind::Endpoint, &problem)))
    }

    fn checked(&self, vectors: Vec<Vec<f32>>, texts: usize) -> std::result::Result<Vec<Vec<f32>>, String> {
        if vectors.len() != texts {
            return Err(format!("gave {} vectors for {texts} texts", vectors.len()));
        }
        for vector in &vectors {
            if vector.is_empty() {
                return Err("gave an empty vector".into());
            }
            let expected = *self.dimensions.get_or_init(|| vector.len());
            if vector.len() != expected {
                return Err(format!("gave {} dimensions where {expected} were expected", vector.len()));
            }
        }
        Ok(vectors)
    }

    fn unanswered(&self, why: &NoReply) -> Failure {
        let error = |kind, what| self.error(kind, &format!("{what}: {}", why.cause()));
        match why {
            NoReply::Unsendable(_) => Failure::Final(error(ErrorKind::Endpoint, "cannot be sent this request")),
            NoReply::Unreachable(_) => Failure::Final(error(ErrorKind::Unavailable, "cannot be reached")),
            NoReply::TimedOut(_) => Failure::Final(self.error(ErrorKind::Unavailable, "did not answer in time")),
            NoReply::BrokenOff(_) => Failure::Busy(error(ErrorKind::Unavailable, "broke off its answer"), None),
        }
    }

    fn refusal(&self, reply: &Reply) -> Failure {
        let message = reply.error_message();
        let error = |kind| self.error(kind, &format!("answered {}: {message}", reply.status));
        match reply.status.as_u16() {
            // Ollama's status for this differs between its versions.
            _ if message.contains("context length") => Failure::TooLong(error(ErrorKind::Endpoint)),
            _ if reply.is_temporary_failure() => Failure::Busy(error(ErrorKind::Unavailable), reply.retry_after()),
            400 | 413 | 422 => Failure::Refused(error(ErrorKind::Endpoint)),
            _ => Failure::Final(error(ErrorKind::Endpoint)),
        }
    }

    /// `problem` may quote the server, so it is kept to one short line and cleared of the key.
    fn error(&self, kind: ErrorKind, problem: &str) -> Error {
        let problem = self.api_key.as_ref().map_or_else(|| problem.to_owned(), |key| problem.replace(key, "[API key]"));
        let line: String =
            problem.chars().take(300).map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        Error::new(kind, format!("the embedding endpoint {} {}", http::origin(&self.url), line.trim_end()))
    }
}
