//! Starts dreams. It is here because a dream's model is handed the `dream` role's tools.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};

use serde_json::{Map, Value};

use super::{Role, Toolbox};
use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::dream::{ASKING, DreamReport, Status, Trigger};
use crate::memory::Memory;
use crate::model::{Definition, Server, Tools};

const PROGRAM: &str = "dreamkeep";
/// With those of the places, the variables that a server is given: they decide what time it is there.
const CLOCK_VARIABLES: [&str; 2] = ["TZ", "DREAMKEEP_NOW"];

impl Memory {
    /// Dreams now, or with `if_due` only where the gates are open. It waits for the model in `dream.model`, if any.
    pub fn dream(&self, if_due: bool, dry_run: bool, progress: &dyn Progress) -> Result<DreamReport> {
        self.dream_with(None, if_due, dry_run, progress)
    }

    /// The same with another `model`, or with "none".
    pub fn dream_with(
        &self,
        model: Option<&str>,
        if_due: bool,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<DreamReport> {
        let trigger = if if_due { Trigger::IfDue } else { Trigger::Asked };
        self.run_dream(trigger, dry_run, model, &|draft| self.tools_for(draft), progress)
    }

    /// Dreams if that is due and the folder has been left alone.
    pub(crate) fn dream_in_background(&self, progress: &dyn Progress) -> Result<DreamReport> {
        self.run_dream(Trigger::Background, false, None, &|draft| self.tools_for(draft), progress)
    }

    fn tools_for(&self, draft: &str) -> Box<dyn Tools> {
        Box::new(Toolbox::new(&self.with_draft(Some(draft.to_owned())), Role::Dream))
    }

    /// Dreams, but returns as soon as a model is asked. That dream goes on for as long as this process does.
    pub(super) fn start_dream(&self, dry_run: bool, progress: &dyn Progress) -> Result<DreamReport> {
        if dry_run || self.settings()?.dream.model.is_empty() {
            return self.dream(false, dry_run, progress);
        }
        let (sender, receiver) = mpsc::channel();
        let memory = self.clone();
        std::thread::spawn(move || {
            let outcome = memory.dream(false, false, &Departure(sender.clone()));
            // Nobody listens once the model was asked. The outcome is then in the dream's status.
            let _ = sender.send(Some(outcome));
        });
        let lost = || Err(Error::failed("the dream ended unexpectedly").hint("action `status` says more"));
        match receiver.recv() {
            Ok(Some(outcome)) => outcome,
            Ok(None) => match self.dream_status(progress)?.latest {
                running if running.status == Status::Running => Ok(running),
                _ => receiver.iter().flatten().next().unwrap_or_else(lost),
            },
            Err(_) => lost(),
        }
    }
}

/// Says when the slow part of a dream begins.
struct Departure(Sender<Option<Result<DreamReport>>>);

impl Progress for Departure {
    fn report(&self, stage: &str, _: u64, _: u64) {
        if stage == ASKING {
            let _ = self.0.send(None);
        }
    }
}

impl Tools for Toolbox {
    fn definitions(&self) -> Vec<Definition> {
        self.tools()
            .map(|tool| Definition { name: tool.name, description: tool.description, schema: tool.schema() })
            .collect()
    }

    fn call(&self, name: &str, arguments: Map<String, Value>, progress: &dyn Progress) -> Result<String> {
        Toolbox::call(self, name, arguments, progress).map(|reply| reply.text)
    }

    fn server(&self) -> Result<Server> {
        // An upgrade may have removed this program, and a program that embeds the library is no server.
        let is_ours = |path: &PathBuf| {
            path.is_file() && path.file_name().is_some_and(|it| it.to_string_lossy().contains(PROGRAM))
        };
        let variable = |name: &&str| Some(((*name).to_owned(), std::env::var(name).ok()?.into()));
        Ok(Server {
            program: std::env::current_exe().ok().filter(is_ours).unwrap_or(PROGRAM.into()),
            arguments: [vec!["serve".into(), "--role=dream".into()], self.memory.flags()?].concat(),
            environment: Places::VARIABLES.iter().chain(&CLOCK_VARIABLES).filter_map(variable).collect(),
        })
    }
}
