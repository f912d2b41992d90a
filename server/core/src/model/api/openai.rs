//! OpenAI's Responses API, and the choice between it and Chat Completions.
//!
//! OpenAI's reasoning models take tools only on the first. Most compatible servers have only the second.

use dreamkeep_embed::http;
use serde_json::{Value, json};

use super::chat::ChatCompletions;
use super::{Answer, Api, Call, Dialect, Ending, Endpoint};
use crate::base::error::Result;
use crate::model::{Allowance, Definition, Model, Question, billed, count, variable};

const BASE_VARIABLE: &str = "OPENAI_BASE_URL";

pub(in crate::model) fn connect(model: &str) -> Result<Box<dyn Model>> {
    let responses = Box::new(Fallback {
        first: Box::new(Api::new(Responses { carries_reasoning: true }, model.to_owned())?),
        // What a model that does not reason says.
        refusal: "encrypted content is not supported",
        second: Box::new(Api::new(Responses { carries_reasoning: false }, model.to_owned())?),
    });
    if variable(BASE_VARIABLE).is_none_or(|base| is_openai(&base)) {
        return Ok(responses);
    }
    // A gateway in front of OpenAI passes on its refusal, which names the other route.
    let first = Box::new(Api::new(ChatCompletions, model.to_owned())?);
    Ok(Box::new(Fallback { first, refusal: "v1/responses", second: responses }))
}

fn is_openai(base: &str) -> bool {
    http::parse_url(base).is_some_and(|url| url.host_str().is_some_and(|host| host.ends_with(".openai.com")))
}

pub(super) fn endpoint(route: &str) -> Result<Endpoint> {
    let base = variable(BASE_VARIABLE);
    let root = base.as_deref().unwrap_or("https://api.openai.com/v1");
    // A server of one's own often wants no key.
    Endpoint::new(root, route, BASE_VARIABLE)?.key("OPENAI_API_KEY", "authorization", "Bearer ", is_openai(root))
}

/// Two ways to ask the same model at the same server. No request tells beforehand which one it takes.
struct Fallback {
    first: Box<dyn Model>,
    /// The words, in lower case, with which the server turns down the first.
    refusal: &'static str,
    second: Box<dyn Model>,
}

impl Model for Fallback {
    fn ask(&self, question: &Question, allowance: &Allowance) -> Result<String> {
        match self.first.ask(question, allowance) {
            Err(error) if error.message.to_lowercase().contains(self.refusal) => self.second.ask(question, allowance),
            outcome => outcome,
        }
    }
}

struct Responses {
    /// The server stores nothing, so a model's reasoning travels with the conversation, encrypted.
    carries_reasoning: bool,
}

impl Dialect for Responses {
    fn endpoint(&self) -> Result<Endpoint> {
        endpoint("responses")
    }

    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition], room: u64) -> Value {
        let mut request = json!({
            "model": model,
            "instructions": system,
            "input": messages,
            "max_output_tokens": room,
            "store": false,
        });
        if !tools.is_empty() {
            let define = |tool: &Definition| {
                json!({
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    // Strict is the default here, and would make every optional argument a required one.
                    "strict": false,
                })
            };
            request["tools"] = tools.iter().map(define).collect();
            if self.carries_reasoning {
                request["include"] = json!(["reasoning.encrypted_content"]);
            }
        }
        request
    }

    fn answer(&self, reply: &Value) -> Option<Answer> {
        let items = reply["output"].as_array()?;
        let call = |item: &Value| Call {
            id: item["call_id"].clone(),
            name: item["name"].as_str().unwrap_or_default().to_owned(),
            arguments: item["arguments"].clone(),
        };
        let last_message = items.iter().rfind(|item| item["type"] == "message");
        let parts = || last_message.and_then(|message| message["content"].as_array()).into_iter().flatten();
        let reason = reply["incomplete_details"]["reason"].as_str().or(reply["error"]["message"].as_str());
        let reason = reason.or_else(|| parts().find_map(|part| part["refusal"].as_str()));
        let usage = &reply["usage"];
        let cached = count(usage, &["/input_tokens_details/cached_tokens"]);
        let fresh = count(usage, &["/input_tokens", "/output_tokens"]).saturating_sub(cached);
        Some(Answer {
            messages: items.clone(),
            text: parts().filter_map(|part| part["text"].as_str()).collect(),
            calls: items.iter().filter(|item| item["type"] == "function_call").map(call).collect(),
            tokens: billed(fresh, cached),
            ending: match reason.or(reply["status"].as_str()) {
                None | Some("completed") => Ending::Whole,
                Some("max_output_tokens") => Ending::OutOfRoom,
                Some(reason) => Ending::Stopped(reason.to_owned()),
            },
        })
    }

    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value> {
        let item = |(call, outcome): (Call, Result<String>)| {
            let output = outcome.unwrap_or_else(|error| format!("error: {error}"));
            json!({ "type": "function_call_output", "call_id": call.id, "output": output })
        };
        results.into_iter().map(item).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::is_openai;

    #[test]
    fn tells_openai_from_compatible_servers() {
        assert!(["https://api.openai.com/v1", "https://eu.api.openai.com/v1/"].into_iter().all(is_openai));
        assert!(!["http://127.0.0.1:8080/v1", "https://api.openai.com.example/v1"].into_iter().any(is_openai));
    }
}
