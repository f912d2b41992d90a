//! A conversation with a model behind an HTTP API, in which we run the tools that it calls.

mod anthropic;
mod chat;
mod endpoint;
mod openai;

use serde_json::{Map, Value};

use super::{Allowance, Definition, Model, Question, Tools, tokens_in};
use crate::base::error::{Error, Result};
use crate::base::text;
pub(super) use anthropic::Anthropic;
pub(super) use chat::Ollama;
use endpoint::Endpoint;
pub(super) use openai::connect as connect_openai;

/// A model that still calls tools after this many answers is going round in circles.
const MOST_ROUNDS: usize = 80;
/// Room for a few whole notes, and for the reasoning that some models count as output.
/// An answer that is cut is asked for again with the next. They are the limits that models usually have.
const ANSWER_TOKENS: [u64; 4] = [8192, 16_384, 32_000, 64_000];

/// One API's way to word a conversation.
pub(super) trait Dialect: Sync {
    fn endpoint(&self) -> Result<Endpoint>;
    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition], room: u64) -> Value;
    /// `None` for a reply that is not of this API.
    fn answer(&self, reply: &Value) -> Option<Answer>;
    /// The messages that give the model the outcome of its calls.
    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value>;
}

pub(super) struct Answer {
    /// As they must be sent back.
    messages: Vec<Value>,
    text: String,
    calls: Vec<Call>,
    tokens: u64,
    ending: Ending,
}

enum Ending {
    Whole,
    /// It reached the number of tokens that the request allowed.
    OutOfRoom,
    /// For this reason, which more room would not remove.
    Stopped(String),
}

pub(super) struct Call {
    id: Value,
    name: String,
    arguments: Value,
}

pub(super) struct Api<D> {
    dialect: D,
    endpoint: Endpoint,
    model: String,
}

impl<D: Dialect> Api<D> {
    pub(super) fn new(dialect: D, model: String) -> Result<Self> {
        Ok(Self { endpoint: dialect.endpoint()?, dialect, model })
    }

    /// The model's next answer, never a part of one.
    fn next(&self, system: &str, messages: &[Value], tools: &[Definition], allowance: &Allowance) -> Result<Answer> {
        let mut room = ANSWER_TOKENS[0];
        loop {
            let request = self.dialect.request(&self.model, system, messages, tools, room).to_string();
            let answer = self.send(&request, allowance)?;
            match &answer.ending {
                Ending::Whole => return Ok(answer),
                Ending::Stopped(reason) => {
                    return Err(self
                        .endpoint
                        .error(&format!("stopped the answer: {reason}"))
                        .hint("try another model"));
                }
                Ending::OutOfRoom => {}
            }
            let Some(more) = ANSWER_TOKENS.into_iter().find(|&more| more > room) else {
                let problem = format!("cut the answer short at {room} tokens");
                return Err(self.endpoint.error(&problem).hint("try a model that reasons less"));
            };
            // Another try is only worth its price where the budget allows a longer answer.
            let sent = tokens_in(request.len());
            allowance.check(sent + room + 1)?;
            room = more.min(allowance.tokens_left().saturating_sub(sent)).max(room + 1);
        }
    }

    fn send(&self, request: &str, allowance: &Allowance) -> Result<Answer> {
        allowance.check(tokens_in(request.len()))?;
        let mut reply = self.endpoint.post(request, allowance)?;
        text::replace_lone_surrogates(&mut reply);
        let answer = serde_json::from_slice(&reply).ok().and_then(|reply| self.dialect.answer(&reply));
        let reported = answer.as_ref().map(|answer| answer.tokens).filter(|&tokens| tokens > 0);
        allowance.charge(reported.unwrap_or(tokens_in(request.len() + reply.len())))?;
        answer.ok_or_else(|| {
            let problem = format!("gave no model's answer: {}", String::from_utf8_lossy(&reply));
            self.endpoint.error(&problem).hint("check the base URL")
        })
    }
}

impl<D: Dialect> Model for Api<D> {
    fn ask(&self, question: &Question, allowance: &Allowance) -> Result<String> {
        let definitions = question.tools.map(Tools::definitions).unwrap_or_default();
        let mut messages = vec![serde_json::json!({ "role": "user", "content": question.prompt })];
        for _ in 0..MOST_ROUNDS {
            let answer = self.next(question.system, &messages, &definitions, allowance)?;
            if answer.calls.is_empty() {
                return Ok(answer.text);
            }
            messages.extend(answer.messages);
            let results = answer.calls.into_iter().map(|call| {
                let outcome = run(question.tools, &call, allowance).map_err(Error::redacted);
                (call, outcome)
            });
            messages.extend(self.dialect.results(results.collect()));
        }
        Err(Error::failed(format!("{} called tools {MOST_ROUNDS} times over and came to no end", self.model))
            .hint("try a more capable model"))
    }
}

fn run(tools: Option<&dyn Tools>, call: &Call, allowance: &Allowance) -> Result<String> {
    allowance.check(0)?;
    let arguments = match &call.arguments {
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
        Value::String(text) => serde_json::from_str(text),
        other => serde_json::from_value(other.clone()),
    };
    let arguments = arguments.map_err(|cause| Error::invalid(format!("the arguments are no JSON object: {cause}")))?;
    tools.ok_or_else(|| Error::refused("there are no tools here"))?.call(&call.name, arguments, allowance.progress)
}
