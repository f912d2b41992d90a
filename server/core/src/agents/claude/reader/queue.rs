//! Prompts that are typed while the agent works.
//!
//! Each is logged by an `enqueue`. One that waits for its turn is then `dequeue`d and written as any other prompt.
//! One that the agent is given mid-turn is `remove`d, and only newer versions repeat it in an attachment.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::prompt::Prompt;
use crate::agents::{Agent, batch};
use crate::base::digest;

/// Prompts that never leave the queue would otherwise pile up in the cursor.
const REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    queued: VecDeque<Queued>,
    /// The hashed text and the id of each prompt that was given mid-turn since the agent last spoke.
    given: Vec<(u64, String)>,
    is_dequeuing: bool,
    /// The time of the last `enqueue`, and how many shared it.
    last: (i64, u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Queued {
    pub id: String,
    /// Cleaned, since it is stored with the cursor.
    pub text: String,
}

impl Queue {
    /// Gives the prompt that `operation` hands to the agent mid-turn.
    pub(super) fn apply(&mut self, operation: &str, content: &str, time: i64) -> Option<Queued> {
        match operation {
            "enqueue" => self.enqueue(content, time),
            "dequeue" => self.is_dequeuing = true,
            // The user took them back to edit them.
            "popAll" => self.queued.clear(),
            "remove" => {
                let prompt = if content.is_empty() { self.queued.pop_front() } else { self.take(content) }?;
                self.given.push((hash(&prompt.text), prompt.id.clone()));
                return Some(prompt);
            }
            _ => {}
        }
        None
    }

    fn enqueue(&mut self, content: &str, time: i64) {
        self.last = (time, if self.last.0 == time { self.last.1 + 1 } else { 0 });
        let text = batch::cleaned(content, &[Agent::ClaudeCode]);
        let is_bare_command = text.strip_prefix('/').is_some_and(|name| !name.contains([' ', '\n', '/']));
        // Notices leave the queue without a trace at times, so they are not counted in it.
        if !is_bare_command && matches!(Prompt::of(content, false), Prompt::Typed(_)) {
            self.queued.drain(..self.queued.len().saturating_sub(REMEMBERED));
            self.queued.push_back(Queued { id: format!("queued {time} {}", self.last.1), text });
        }
    }

    fn take(&mut self, content: &str) -> Option<Queued> {
        let text = batch::cleaned(content, &[Agent::ClaudeCode]);
        self.queued.remove(self.queued.iter().position(|prompt| prompt.text == text)?)
    }

    /// Notes that `text` has a record of its own. Gives the id under which it was handed out before.
    pub(super) fn recorded(&mut self, text: &str) -> Option<String> {
        if self.queued.is_empty() && self.given.is_empty() {
            self.is_dequeuing = false;
            return None;
        }
        let text = batch::cleaned(text, &[Agent::ClaudeCode]);
        let was_dequeuing = std::mem::take(&mut self.is_dequeuing);
        if let Some(at) = self.given.iter().position(|(given, _)| *given == hash(&text)) {
            return Some(self.given.remove(at).1);
        }
        if was_dequeuing {
            // Several may be sent as one prompt, and pasted text is filled in only now.
            let waiting = self.queued.len();
            while self.queued.pop_front_if(|prompt| text.contains(&prompt.text)).is_some() {}
            if self.queued.len() == waiting && !text.starts_with('/') {
                self.queued.pop_front();
            }
        } else {
            self.take(&text);
        }
        None
    }

    pub(super) fn agent_spoke(&mut self) {
        self.given.clear();
        self.is_dequeuing = false;
    }
}

fn hash(text: &str) -> u64 {
    digest::hash64(&[text.as_bytes()])
}
