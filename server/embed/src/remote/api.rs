//! The wire formats of OpenAI's `POST /v1/embeddings` and Ollama's `POST /api/embed`.

use reqwest::Url;
use serde::Deserialize;
use serde_json::json;

use crate::{Error, ErrorKind, Result, http};

#[derive(Clone, Copy)]
pub enum Api {
    OpenAi,
    Ollama,
}

#[derive(Deserialize)]
struct OpenAiReply {
    data: Vec<OpenAiItem>,
}

#[derive(Deserialize)]
struct OpenAiItem {
    index: Option<usize>,
    embedding: Vec<f32>,
}

#[derive(Deserialize)]
struct OllamaReply {
    embeddings: Vec<Vec<f32>>,
}

impl Api {
    /// Completes a server's address or an API's base to the embedding route.
    pub fn route(self, base: &str) -> Result<Url> {
        let mut url = http::parse_url(base).ok_or_else(|| {
            Error::new(ErrorKind::Endpoint, "the embedding endpoint's URL is not a valid http:// or https:// address")
        })?;
        let path = url.path().trim_end_matches('/');
        let rest = match self {
            Api::OpenAi if path.is_empty() => "/v1/embeddings",
            Api::OpenAi if path.ends_with("/embeddings") => "",
            Api::OpenAi => "/embeddings",
            Api::Ollama if path.ends_with("/api/embed") => "",
            Api::Ollama if path.ends_with("/api") => "/embed",
            Api::Ollama => "/api/embed",
        };
        url.set_path(&format!("{path}{rest}"));
        Ok(url)
    }

    pub fn request(self, model: &str, texts: &[&str], dimensions: Option<usize>) -> String {
        let mut request = match self {
            Api::OpenAi => json!({"model": model, "input": texts, "encoding_format": "float"}),
            Api::Ollama => json!({"model": model, "input": texts, "truncate": false}),
        };
        // Left out unless it is set, because older models refuse the key.
        if let Some(dimensions) = dimensions {
            request["dimensions"] = dimensions.into();
        }
        request.to_string()
    }

    /// The vectors in the order of the inputs, or what is wrong with the reply.
    pub fn vectors(self, reply: &[u8]) -> std::result::Result<Vec<Vec<f32>>, String> {
        let invalid = |cause| format!("did not answer with embeddings: {cause}");
        match self {
            Api::Ollama => Ok(serde_json::from_slice::<OllamaReply>(reply).map_err(invalid)?.embeddings),
            Api::OpenAi => {
                let mut items = serde_json::from_slice::<OpenAiReply>(reply).map_err(invalid)?.data;
                items.sort_by_key(|item| item.index);
                // Some compatible servers leave out the index, or only its zero.
                if items.iter().enumerate().any(|(place, item)| item.index.is_some_and(|index| index != place)) {
                    return Err("numbered its vectors wrongly".into());
                }
                Ok(items.into_iter().map(|item| item.embedding).collect())
            }
        }
    }
}
