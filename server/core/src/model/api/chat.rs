//! OpenAI's Chat Completions API, which many servers speak, and Ollama's own, which is close to it.

use serde_json::{Value, json};

use super::{Answer, Call, Dialect, Ending, Endpoint, openai};
use crate::base::error::Result;
use crate::model::{Definition, billed, count, variable};

/// Ollama's default context is a few thousand tokens.
const OLLAMA_CONTEXT_TOKENS: u64 = 32_768;

pub(super) struct ChatCompletions;

impl Dialect for ChatCompletions {
    fn endpoint(&self) -> Result<Endpoint> {
        openai::endpoint("chat/completions")
    }

    /// The API caches a repeated start of a request by itself.
    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition], room: u64) -> Value {
        let mut request = request(model, system, messages, tools);
        request["max_completion_tokens"] = room.into();
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        let choice = &reply["choices"][0];
        let usage = &reply["usage"];
        let cached = count(usage, &["/prompt_tokens_details/cached_tokens"]);
        let fresh = count(usage, &["/prompt_tokens", "/completion_tokens"]).saturating_sub(cached);
        // Servers have many names for a normal end, so it is the others that are listed.
        let ending = match (choice["finish_reason"].as_str(), choice["message"]["refusal"].as_str()) {
            (Some("length"), _) => Ending::OutOfRoom,
            (
                Some(reason @ ("content_filter" | "error" | "abort" | "model_length" | "insufficient_system_resource")),
                _,
            ) => Ending::Stopped(reason.to_owned()),
            (_, Some(refusal)) if !refusal.is_empty() => Ending::Stopped(refusal.to_owned()),
            _ => Ending::Whole,
        };
        answer(&choice["message"], billed(fresh, cached), ending)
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

    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition], room: u64) -> Value {
        let mut request = request(model, system, messages, tools);
        request["options"] = json!({ "num_ctx": ollama_context(), "num_predict": room });
        // Otherwise it silently drops what does not fit its context, before the answer and during it.
        request["truncate"] = false.into();
        request["shift"] = false.into();
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        let tokens = count(reply, &["/prompt_eval_count", "/eval_count"]);
        let ending = match reply["done_reason"].as_str() {
            Some("length") if tokens >= ollama_context() => {
                Ending::Stopped("its context is full, and OLLAMA_CONTEXT_LENGTH enlarges it".to_owned())
            }
            Some("length") => Ending::OutOfRoom,
            _ if reply["done"] == false => Ending::Stopped("it was not done".to_owned()),
            _ => Ending::Whole,
        };
        answer(&reply["message"], tokens, ending)
    }

    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value> {
        results.into_iter().map(|(call, outcome)| result("tool_name", call.name.into(), outcome)).collect()
    }
}

fn ollama_context() -> u64 {
    variable("OLLAMA_CONTEXT_LENGTH").and_then(|tokens| tokens.parse().ok()).unwrap_or(OLLAMA_CONTEXT_TOKENS)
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

fn answer(message: &Value, tokens: u64, ending: Ending) -> Option<Answer> {
    let call = |call: &Value| Call {
        id: call["id"].clone(),
        name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
        arguments: call["function"]["arguments"].clone(),
    };
    message.is_object().then(|| Answer {
        messages: vec![message.clone()],
        text: message["content"].as_str().unwrap_or_default().to_owned(),
        calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        tokens,
        ending,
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
