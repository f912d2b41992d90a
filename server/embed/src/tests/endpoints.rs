//! OpenAI-compatible and Ollama endpoints, against fakes written from their documentation.

use std::time::Duration;

use serde_json::{Value, json};

use super::assert_fails;
use super::server::{Reply, Request, Server};
use crate::remote::{Api, Timeout};
use crate::{Embedder, ErrorKind, Options, Result, Spec, Store};

const KEY: &str = "test-key";
const BRISK: Timeout = Timeout { timeout: Duration::from_secs(60), retries: 2, first_pause: Duration::from_millis(1) };

fn inputs(request: &Request) -> Vec<&str> {
    request.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

/// Not of unit length, and telling of the text's length.
fn vector(text: &str) -> Value {
    json!([text.len(), 1, 0])
}

fn lengths(vectors: &[Vec<f32>]) -> Vec<usize> {
    assert!(vectors.iter().all(|vector| (vector[0].hypot(vector[1]) - 1.0).abs() < 1e-5));
    vectors.iter().map(|vector| (vector[0] / vector[1]).round() as usize).collect()
}

fn openai_error(status: u16, code: &str, message: &str) -> Reply {
    Reply::new(status, json!({"error": {"message": message, "type": "error", "param": null, "code": code}}).to_string())
}

/// Answers in reverse, as only `index` is promised.
fn openai(request: &Request) -> Reply {
    let texts = inputs(request);
    if request.path != "/v1/embeddings" || request.headers["authorization"] != format!("Bearer {KEY}") {
        return openai_error(401, "invalid_api_key", "Incorrect API key provided");
    }
    let too_long = texts.iter().any(|text| text.len() > 8192) || texts.concat().len() > 300_000;
    if texts.len() > 2048 || texts.contains(&"") || too_long {
        return openai_error(400, "invalid_request", "'$.input' is invalid");
    }
    let item =
        |(index, text): (usize, &&str)| json!({"object": "embedding", "index": index, "embedding": vector(text)});
    Reply::new(
        200,
        json!({"object": "list", "data": texts.iter().enumerate().rev().map(item).collect::<Value>()}).to_string(),
    )
}

fn open(spec: Spec) -> Embedder {
    Store::new("unused".into(), true).embedder(&spec).unwrap()
}

fn openai_at(url: &str, dimensions: Option<usize>) -> Embedder {
    open(Spec::OpenAi { url: format!("{url}/v1"), model: "small".into(), api_key: Some(KEY.into()), dimensions })
}

fn embed(embedder: &Embedder, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    embedder.embed_with(texts, Options { max_tokens: usize::MAX, threads: 1 }, BRISK)
}

#[test]
fn openai_is_sent_batches_within_its_limits_and_order_is_kept() {
    let server = Server::start(|request, _| openai(request));
    let texts: Vec<String> = (0..100).map(|length| "x".repeat(length)).chain(vec!["é".repeat(50_000); 60]).collect();
    let vectors =
        embed(&openai_at(&server.url, Some(3)), &texts.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(lengths(&vectors), [1].into_iter().chain(1..100).chain([8000; 60]).collect::<Vec<_>>());
    let requests = server.requests();
    assert_eq!(requests.iter().map(|request| inputs(request).len()).sum::<usize>(), texts.len());
    assert_eq!((&requests[0].body["model"], &requests[0].body["dimensions"]), (&json!("small"), &json!(3)));
}

#[test]
fn ollama_is_spoken_to_in_its_own_format() {
    let server = Server::start(|request, _| match request.body["model"].as_str() {
        Some("all-minilm") => Reply::new(
            200,
            json!({"embeddings": inputs(request).into_iter().map(vector).collect::<Value>()}).to_string(),
        ),
        _ => Reply::new(404, r#"{"error": "model \"other\" not found, try pulling it first"}"#),
    });
    let ollama = |model: &str| open(Spec::Ollama { url: server.url.clone(), model: model.into() });
    let vectors = ollama("all-minilm").embed(&["abc", "a longer text"], Options { max_tokens: 2, threads: 1 }).unwrap();
    assert_eq!(lengths(&vectors), [3, 8]);
    let request = &server.requests()[0];
    assert_eq!(request.path, "/api/embed");
    assert_eq!(request.body, json!({"model": "all-minilm", "input": ["abc", "a longer"], "truncate": false}));
    assert_fails(embed(&ollama("other"), &["a"]), ErrorKind::Endpoint, "404 Not Found: model \"other\" not found");
}

#[test]
fn a_text_that_ollama_cannot_hold_is_embedded_in_parts() {
    let is_long = |request: &Request| inputs(request).iter().any(|text| text.len() > 100);
    let server = Server::start(move |request, _| {
        if is_long(request) {
            return Reply::new(400, json!({"error": "the input length exceeds the context length"}).to_string());
        }
        let vector = |text: &str| [text.matches('a').count(), text.matches('z').count()];
        let vectors: Vec<_> = inputs(request).iter().map(|text| vector(text)).collect();
        Reply::new(200, json!({"embeddings": vectors}).to_string())
    });
    let embedder = open(Spec::Ollama { url: server.url.clone(), model: "small".into() });
    let vectors = embed(&embedder, &["a", &("a".repeat(150) + &"z".repeat(150)), "z"]).unwrap();
    assert_eq!([&vectors[0], &vectors[2]], [&[1.0, 0.0], &[0.0, 1.0]]);
    assert!(vectors[1][0] > 0.7 && vectors[1][0] == vectors[1][1], "{vectors:?}");
}

#[test]
fn a_smaller_batch_limit_is_found_and_remembered() {
    let server =
        Server::start(|request, _| if inputs(request).len() > 2 { Reply::new(413, "") } else { openai(request) });
    let embedder = openai_at(&server.url, None);
    for _ in 0..2 {
        assert_eq!(lengths(&embed(&embedder, &["a", "bb", "ccc", "dddd", "eeeee"]).unwrap()), [1, 2, 3, 4, 5]);
    }
    assert_eq!(
        server.requests().iter().map(|request| inputs(request).len()).collect::<Vec<_>>(),
        [5, 2, 2, 1, 2, 2, 1]
    );
}

#[test]
fn a_busy_endpoint_is_tried_again_when_it_says() {
    let server = Server::start(|request, count| match count {
        0 => openai_error(429, "rate_limit_exceeded", "Slow down").with_header("Retry-After: 0"),
        1 => Reply::new(503, "").with_header("Retry-After: Wed, 21 Oct 2015 07:28:00 GMT"),
        _ => openai(request),
    });
    // Were the header ignored, this would not return.
    let timeout = Timeout { first_pause: Duration::from_secs(86_400), ..BRISK };
    assert_eq!(lengths(&openai_at(&server.url, None).embed_with(&["ab"], Options::default(), timeout).unwrap()), [2]);
}

#[test]
fn failures_are_named_and_retried_only_when_that_can_help() {
    #[track_caller]
    fn check(reply: impl Fn() -> Reply + Send + 'static, kind: ErrorKind, words: &str, requests: usize) {
        let server = Server::start(move |_, _| reply());
        assert_fails(embed(&openai_at(&server.url, None), &["a", "b"]), kind, words);
        assert_eq!(server.requests().len(), requests);
    }
    use ErrorKind::{Endpoint, Unavailable};
    check(|| openai_error(429, "rate_limit_exceeded", "Slow down"), Unavailable, "Slow down", 3);
    check(|| Reply::new(429, "").with_header("Retry-After: 3600"), Unavailable, "429", 1);
    check(|| Reply::new(502, "<html>\nproxy").with_header("Retry-After: -1e99"), Unavailable, "<html> proxy", 3);
    check(|| Reply { cut_at: Some(1), ..Reply::new(200, "{}") }, Unavailable, "embedding endpoint", 3);
    check(|| openai_error(429, "insufficient_quota", "Check your plan"), Endpoint, "Check your plan", 1);
    check(|| openai_error(401, "invalid_api_key", &format!("Wrong key {KEY}.")), Endpoint, "Wrong key [API key].", 1);
    check(|| openai_error(400, "invalid_request", "No such model"), Endpoint, "No such model", 2);

    let data = |items: &'static str| move || Reply::new(200, format!(r#"{{"data": [{items}]}}"#));
    check(|| Reply::new(200, "<html>"), Endpoint, "did not answer with embeddings", 1);
    check(data(r#"{"embedding": [1]}"#), Endpoint, "1 vectors for 2 texts", 1);
    check(data(r#"{"index": 1, "embedding": [1]}, {"index": 1, "embedding": [1]}"#), Endpoint, "numbered", 1);
    check(data(r#"{"embedding": [1, 2]}, {"embedding": [1]}"#), Endpoint, "1 dimensions where 2", 1);
    check(data(r#"{"embedding": []}, {"embedding": []}"#), Endpoint, "empty", 1);
    check(data(r#"{"embedding": [1]}, {"embedding": [0]}"#), Endpoint, "zero", 1);
}

#[test]
fn ignored_dimensions_are_an_error() {
    let server = Server::start(|request, _| openai(request));
    assert_fails(embed(&openai_at(&server.url, Some(256)), &["a"]), ErrorKind::Endpoint, "3 dimensions where 256");
}

#[test]
fn a_query_is_not_kept_waiting_by_retries() {
    let server = Server::start(|_, _| Reply::new(429, "").with_header("Retry-After: 30"));
    assert_fails(openai_at(&server.url, None).embed_query("a", Options::default()), ErrorKind::Unavailable, "429");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_silent_or_absent_endpoint_is_given_up_on() {
    let server = Server::start(|_, _| Reply { hangs: true, ..Reply::default() });
    let timeout = Timeout { timeout: Duration::from_millis(300), ..BRISK };
    assert_fails(
        openai_at(&server.url, None).embed_with(&["a"], Options::default(), timeout),
        ErrorKind::Unavailable,
        "in time",
    );
    assert_fails(embed(&openai_at(&Server::closed_url(), None), &["a"]), ErrorKind::Unavailable, "cannot be reached");
}

#[test]
fn a_base_url_is_completed_to_the_route() {
    for (api, base, route) in [
        (Api::OpenAi, "", "/v1/embeddings"),
        (Api::OpenAi, "/openai/v1/", "/openai/v1/embeddings"),
        (Api::OpenAi, "/small/embeddings?api-version=1", "/small/embeddings?api-version=1"),
        (Api::Ollama, "/api", "/api/embed"),
        (Api::Ollama, "/api/embed", "/api/embed"),
    ] {
        assert_eq!(
            api.route(&format!("https://host.test{base}")).unwrap().as_str(),
            format!("https://host.test{route}")
        );
    }
    assert_fails(Api::Ollama.route("localhost:11434"), ErrorKind::Endpoint, "http://");
}
