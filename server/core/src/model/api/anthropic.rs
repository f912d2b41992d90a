//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Answer, Call, Dialect, Ending, Endpoint};
use crate::base::error::Result;
use crate::model::{Definition, billed, count, variable};

pub(in crate::model) struct Anthropic;

impl Dialect for Anthropic {
    fn endpoint(&self) -> Result<Endpoint> {
        let base = variable("ANTHROPIC_BASE_URL");
        let root = base.as_deref().unwrap_or("https://api.anthropic.com").trim_end_matches('/').trim_end_matches("/v1");
        let endpoint =
            Endpoint::new(root, "v1/messages", "ANTHROPIC_BASE_URL")?.header("anthropic-version", "2023-06-01");
        match variable("ANTHROPIC_AUTH_TOKEN") {
            Some(_) => endpoint.key("ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer ", true),
            None => endpoint.key("ANTHROPIC_API_KEY", "x-api-key", "", base.is_none()),
        }
    }

    /// One cache mark covers the tools and the system prompt, which never change; another, the conversation so far.
    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition], room: u64) -> Value {
        let mark = json!({ "type": "ephemeral" });
        let mut request = json!({ "model": model, "max_tokens": room });
        if !tools.is_empty() {
            let define = |tool: &Definition| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema });
            request["tools"] = tools.iter().map(define).collect();
        }
        if !system.is_empty() {
            request["system"] = json!([{ "type": "text", "text": system, "cache_control": mark }]);
        }
        let mut messages = messages.to_vec();
        if let Some(block) = messages.last_mut().and_then(|last| last["content"].as_array_mut()?.last_mut()) {
            block["cache_control"] = mark;
        }
        request["messages"] = messages.into();
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        let blocks = reply["content"].as_array()?;
        let call = |block: &Value| Call {
            id: block["id"].clone(),
            name: block["name"].as_str().unwrap_or_default().to_owned(),
            arguments: block["input"].clone(),
        };
        let usage = &reply["usage"];
        Some(Answer {
            messages: vec![json!({ "role": "assistant", "content": blocks })],
            text: blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
            calls: blocks.iter().filter(|block| block["type"] == "tool_use").map(call).collect(),
            tokens: Self::tokens(usage),
            ending: match reply["stop_reason"].as_str() {
                None | Some("end_turn" | "tool_use" | "stop_sequence") => Ending::Whole,
                Some("max_tokens") => Ending::OutOfRoom,
                Some(reason) => Ending::Stopped(reason.to_owned()),
            },
        })
    }

    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value> {
        let block = |(call, outcome): (Call, Result<String>)| {
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| error.to_string());
            json!({ "type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": is_error })
        };
        vec![json!({ "role": "user", "content": results.into_iter().map(block).collect::<Value>() })]
    }
}

impl Anthropic {
    pub(in crate::model) fn tokens(usage: &Value) -> u64 {
        let fresh = count(usage, &["/input_tokens", "/cache_creation_input_tokens", "/output_tokens"]);
        billed(fresh, count(usage, &["/cache_read_input_tokens"]))
    }
}
