//! A conversation with a model behind an HTTP API, in which we run the tools that it calls.

mod anthropic;
mod chat;
mod endpoint;

use serde_json::{Map, Value};

use super::{Allowance, Definition, Model, Question, Tools, tokens_in};
use crate::base::error::{Error, Result};
pub(super) use anthropic::Anthropic;
pub(super) use chat::{Ollama, OpenAi};
use endpoint::Endpoint;

/// A model that still calls tools after this many answers is going round in circles.
const MOST_ROUNDS: usize = 80;
/// Room for a few whole notes, and for the reasoning that some models count as output.
const ANSWER_TOKENS: u64 = 8192;

/// One API's way to word a conversation.
pub(super) trait Dialect: Sync {
    fn endpoint(&self) -> Result<Endpoint>;
    fn request(&self, model: &str, system: &str, messages: &[Value], tools: &[Definition]) -> Value;
    /// `None` for a reply that is not of this API.
    fn answer(&self, reply: &Value) -> Option<Answer>;
    /// The messages that give the model the outcome of its calls.
    fn results(&self, results: Vec<(Call, Result<String>)>) -> Vec<Value>;
}

pub(super) struct Answer {
    /// As it must be sent back.
    message: Value,
    text: String,
    calls: Vec<Call>,
    tokens: u64,
    is_cut: bool,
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
}

impl<D: Dialect> Model for Api<D> {
    fn ask(&self, question: &Question, allowance: &Allowance) -> Result<String> {
        let definitions = question.tools.map(Tools::definitions).unwrap_or_default();
        let mut messages = vec![serde_json::json!({ "role": "user", "content": question.prompt })];
        for _ in 0..MOST_ROUNDS {
            let request = self.dialect.request(&self.model, question.system, &messages, &definitions).to_string();
            allowance.check(tokens_in(request.len()))?;
            let reply = self.endpoint.post(&request, allowance)?;
            let answer = serde_json::from_slice(&reply).ok().and_then(|reply| self.dialect.answer(&reply));
            let reported = answer.as_ref().map(|answer| answer.tokens).filter(|&tokens| tokens > 0);
            allowance.charge(reported.unwrap_or(tokens_in(request.len() + reply.len())))?;
            let answer = answer.ok_or_else(|| {
                let problem = format!("gave no model's answer: {}", String::from_utf8_lossy(&reply));
                self.endpoint.error(&problem).hint("check the base URL")
            })?;
            if answer.is_cut {
                return Err(self.endpoint.error("cut the answer short").hint("try a model that reasons less"));
            }
            if answer.calls.is_empty() {
                return Ok(answer.text);
            }
            messages.push(answer.message);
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
