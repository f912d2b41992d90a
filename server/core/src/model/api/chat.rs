//! OpenAI's Chat Completions API, which many servers speak, and Ollama's own, which is close to it.

use serde_json::{Value, json};

use super::{ANSWER_TOKENS, Answer, Call, Dialect, Endpoint};
use crate::base::error::Result;
use crate::model::{Definition, billed, count, variable};

/// Ollama's default context is a few thousand tokens, and it drops what does not fit without a word.
const OLLAMA_CONTEXT_TOKENS: u64 = 32_768;

pub(in crate::model) struct OpenAi;

impl Dialect for OpenAi {
    fn endpoint(&self) -> Result<Endpoint> {
        let base = variable("OPENAI_BASE_URL");
        let root = base.as_deref().unwrap_or("https://api.openai.com/v1");
        // A server of one's own often wants no key.
        Endpoint::new(root, "chat/completions", "OPENAI_BASE_URL")?.key(
            "OPENAI_API_KEY",
            "authorization",
            "Bearer ",
            base.is_none(),
        )
    }

    /// The API caches a repeated start of a request by itself.
    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition]) -> Value {
        let mut request = request(model, system, messages, tools);
        request["max_completion_tokens"] = ANSWER_TOKENS.into();
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
        let cached = count(usage, &["/prompt_tokens_details/cached_tokens"]);
        let fresh = count(usage, &["/prompt_tokens", "/completion_tokens"]).saturating_sub(cached);
        answer(&choice["message"], billed(fresh, cached), &choice["finish_reason"])
    }

    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value> {
        results.into_iter().map(|(call, outcome)| result("tool_call_id", call.id, outcome)).collect()
    }
}

pub(in crate::model) struct Ollama;

impl Dialect for Ollama {
    fn endpoint(&self) -> Result<Endpoint> {
        let root = ollama_root(&variable("OLLAMA_HOST").unwrap_or("127.0.0.1".to_owned()));
        Endpoint::new(&root, "api/chat", "OLLAMA_HOST")?.key("OLLAMA_API_KEY", "authorization", "Bearer ", false)
    }

    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition]) -> Value {
        let context = variable("OLLAMA_CONTEXT_LENGTH").and_then(|tokens| tokens.parse().ok());
        let mut request = request(model, system, messages, tools);
        request["options"] =
            json!({ "num_ctx": context.unwrap_or(OLLAMA_CONTEXT_TOKENS), "num_predict": ANSWER_TOKENS });
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        answer(&reply["message"], count(reply, &["/prompt_eval_count", "/eval_count"]), &reply["done_reason"])
    }

    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value> {
        results.into_iter().map(|(call, outcome)| result("tool_name", call.name.into(), outcome)).collect()
    }
}

/// `OLLAMA_HOST` may leave out the scheme and the port, and may be the address that the server listens on.
fn ollama_root(host: &str) -> String {
    let host = host.trim_end_matches('/').replace("//0.0.0.0", "//127.0.0.1");
    if host.contains("://") {
        return host;
    }
    let has_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
    let (name, port) = host.rsplit_once(':').filter(has_port).unwrap_or((&host, "11434"));
    format!("http://{}:{port}", if matches!(name, "" | "0.0.0.0") { "127.0.0.1" } else { name })
}

fn request(model: &str, system: &str, messages: &[Value], tools: &[Definition]) -> Value {
    let messages: Value = [json!({ "role": "system", "content": system })].iter().chain(messages).cloned().collect();
    let mut request = json!({ "model": model, "stream": false, "messages": messages });
    if !tools.is_empty() {
        let define = |tool: &Definition| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
            json!({ "type": "function", "function": function })
        };
        request["tools"] = tools.iter().map(define).collect();
    }
    request
}

fn answer(message: &Value, tokens: u64, ending: &Value) -> Option<Answer> {
    let call = |call: &Value| Call {
        id: call["id"].clone(),
        name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
        arguments: call["function"]["arguments"].clone(),
    };
    message.is_object().then(|| Answer {
        message: message.clone(),
        text: message["content"].as_str().unwrap_or_default().to_owned(),
        calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        tokens,
        is_cut: ending == "length" || ending == "content_filter",
    })
}

fn result(key: &str, call: Value, outcome: Result<String>) -> Value {
    json!({ "role": "tool", key: call, "content": outcome.unwrap_or_else(|error| format!("error: {error}")) })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_each_form_of_ollama_host() {
        for (host, root) in [
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("[::1]", "http://[::1]:11434"),
            ("10.0.0.0:80", "http://10.0.0.0:80"),
            ("https://models.example/", "https://models.example"),
        ] {
            assert_eq!(super::ollama_root(host), root);
        }
    }
}
