//! Calls by name, with JSON in and out: those that the web page and the Python package have in common.
//!
//! Unlike an agent's tools they act for a person, and their results are not cut to fit a model.

use dreamkeep_core::memory::NewNote;
use dreamkeep_core::{Error, Memory, Progress, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Call {
    pub name: String,
    pub arguments: Value,
}

impl Call {
    /// One argument. An absent one reads as null.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(&self.arguments[name]).map_err(|cause| Error::invalid(format!("`{name}` is wrong: {cause}")))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.get(name)
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.get::<Option<bool>>(name).map(Option::unwrap_or_default)
    }

    fn request<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.arguments).map_err(|cause| Error::invalid(format!("an argument is wrong: {cause}")))
    }

    pub fn answer(&self, memory: &Memory, progress: &dyn Progress) -> Result<Value> {
        let optional = |name| self.get::<Option<String>>(name);
        Ok(match self.name.as_str() {
            "search" => json!(memory.search(&self.request()?, progress)?),
            "expand" => json!(memory.expand(&self.request()?, progress)?),
            "grep" => json!(memory.grep(&self.request()?, progress)?),
            "remember" => {
                let mut note: NewNote = self.request()?;
                note.force = self.flag("force")?;
                json!(memory.write(&note)?)
            }
            "forget" => json!(memory.forget(&self.text("id")?, self.flag("force")?)?),
            "pin" => json!(memory.pin(&self.text("path")?, self.flag("pinned")?)?),
            "dream" => {
                let (if_due, dry_run) = (self.flag("if_due")?, self.flag("dry_run")?);
                json!(memory.dream_with(optional("model")?.as_deref(), if_due, dry_run, progress)?)
            }
            "undo" => json!(memory.undo(optional("id")?.as_deref(), optional("path")?.as_deref())?),
            "status" => json!(memory.status(progress)?),
            name => return Err(Error::not_found(format!("there is no call `{name}`"))),
        })
    }
}

/// Stands for a panic, which would otherwise leave the caller without a reply.
pub fn unexpected() -> Error {
    Error::failed("dreamkeep failed unexpectedly").hint("its standard error has the cause")
}
