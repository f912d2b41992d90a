//! What a row of the registry is made of.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::arguments::{Arguments, parse, schema};
use super::{Reply, Role, Tool};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::memory::Memory;

/// Who calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    /// A model, through MCP or in a dream.
    Model(Role),
    Web,
    Python,
}

/// Which holders of a named token may make a call.
#[derive(Debug, Clone, Copy)]
pub(super) enum Guests {
    All,
    /// Those whose token reaches conversations.
    WithSessions,
    Never,
}

type Run = Box<dyn Fn(&Memory, Value, &dyn Progress) -> Result<Reply> + Send + Sync>;

pub(super) struct Call {
    pub name: &'static str,
    pub callers: &'static [Caller],
    guests: Guests,
    /// What a model is told about it.
    pub tool: Option<Tool>,
    pub run: Run,
    /// The type of its result, from which the Python and JavaScript types are made.
    #[cfg(test)]
    pub result: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
}

impl Call {
    /// A tool. Its schema is that of `Request`, and its reply is text that is cut to fit a model.
    pub(super) fn for_model<Request: DeserializeOwned + JsonSchema + 'static>(
        callers: &'static [Caller],
        guests: Guests,
        tool: Tool,
        run: fn(&Memory, Request, &dyn Progress) -> Result<Reply>,
    ) -> Self {
        Self {
            name: tool.name,
            callers,
            guests,
            tool: Some(Tool { schema: schema::<Request>, ..tool }),
            run: Box::new(move |memory, arguments, progress| run(memory, parse(arguments)?, progress)),
            #[cfg(test)]
            result: schemars::SchemaGenerator::subschema_for::<String>,
        }
    }

    /// A call that acts for the memory's owner, and so may change a pinned note. Its result is whole JSON.
    pub(super) fn for_owner<Outcome: Serialize + JsonSchema + 'static>(
        callers: &'static [Caller],
        name: &'static str,
        run: fn(&Memory, &Arguments, &dyn Progress) -> Result<Outcome>,
    ) -> Self {
        Self {
            name,
            callers,
            guests: Guests::Never,
            tool: None,
            run: Box::new(move |memory, arguments, progress| {
                Ok(Reply { text: String::new(), json: json!(run(memory, &Arguments(arguments), progress)?) })
            }),
            #[cfg(test)]
            result: schemars::SchemaGenerator::subschema_for::<Outcome>,
        }
    }

    pub(super) fn is_open_to(&self, caller: Caller, memory: &Memory) -> bool {
        let is_granted = match self.guests {
            Guests::All => true,
            Guests::WithSessions => memory.sees_sessions(),
            Guests::Never => memory.guest().is_none(),
        };
        is_granted && self.callers.contains(&caller)
    }
}
