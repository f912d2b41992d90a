//! An exchange in a conversation: a prompt, and all that the agent did about it.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use crate::agents::Activity;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::text::{clip, head, one_line};
use crate::language::topic::topic_words;
use crate::notes::TurnSpan;
use crate::sessions::{Archive, Session, Speaker, Turn, TurnKind};

/// What is kept of a prompt or a reply. More is a pasted file.
const MESSAGE_CHARS: usize = 4000;
/// A prompt with fewer words about its subject is a greeting, or a word to go on.
const LEAST_TOPIC_WORDS: usize = 2;
/// So many calls are work, however short the prompt.
const LEAST_CALLS: usize = 3;

#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    /// By their places in the conversation.
    pub turns: TurnSpan,
    pub started: Time,
    pub ended: Time,
    /// Empty where the agent went on by itself.
    pub asked: String,
    /// The agent's last message.
    pub outcome: String,
    /// Whether that message is the last turn.
    pub is_answered: bool,
    pub activity: Activity,
}

impl Exchange {
    pub(crate) fn read(archive: &Archive, session: &Session, places: Range<u32>) -> Result<Vec<Self>> {
        let mut exchanges: Vec<Self> = Vec::new();
        archive.read_in_order(session, places, &mut |place, turn| {
            match exchanges.last_mut() {
                Some(last) if !last.ends_before(&turn) => last.add(place, &turn),
                _ => exchanges.push(Self::starting_with(session, place, &turn)),
            }
            ControlFlow::Continue(())
        })?;
        Ok(exchanges)
    }

    fn starting_with(session: &Session, place: u32, turn: &Turn) -> Self {
        let mut exchange = Self {
            turns: TurnSpan { session: session.id.clone(), numbers: place..=place },
            started: turn.time,
            ended: turn.time,
            asked: String::new(),
            outcome: String::new(),
            is_answered: false,
            activity: Activity::default(),
        };
        exchange.add(place, turn);
        exchange
    }

    fn add(&mut self, place: u32, turn: &Turn) {
        self.turns.numbers = *self.turns.numbers.start()..=place;
        self.ended = turn.time;
        self.is_answered = turn.speaker == Speaker::Assistant;
        self.activity.add(turn);
        let text = || head(&turn.text, MESSAGE_CHARS);
        match turn.speaker {
            Speaker::User if turn.kind == TurnKind::Message && self.asked.len() < MESSAGE_CHARS => {
                self.asked = format!("{}\n{}", self.asked, text()).trim_start().to_owned();
            }
            Speaker::Assistant => text().clone_into(&mut self.outcome),
            Speaker::User | Speaker::Tool => {}
        }
    }

    /// What the user adds while the agent works belongs to the exchange. What the agent does about a later notice
    /// is no answer to the user.
    fn ends_before(&self, turn: &Turn) -> bool {
        let is_only_asked = self.outcome.is_empty() && self.activity.call_count() == 0;
        (turn.is_prompt() && !is_only_asked) || (turn.is_notice() && self.is_answered)
    }

    pub(crate) fn has_subject(&self) -> bool {
        topic_words(&self.asked).len() >= LEAST_TOPIC_WORDS
    }

    pub(crate) fn has_substance(&self) -> bool {
        let activity = &self.activity;
        !activity.changed_files().is_empty()
            || !activity.failed_commands().is_empty()
            || (!self.outcome.is_empty() && (activity.call_count() >= LEAST_CALLS || self.has_subject()))
    }

    /// The outcome as one line. Code is left to the transcript, unless there is nothing else.
    pub(crate) fn outcome_line(&self, chars: usize) -> String {
        let mut fences = crate::notes::Fences::default();
        let prose: Vec<&str> = self.outcome.lines().filter(|line| !fences.is_code(line)).collect();
        let is_short = self.outcome.len() <= chars || prose.iter().all(|line| line.trim().is_empty());
        clip(&one_line(&if is_short { self.outcome.clone() } else { prose.join(" ") }), chars)
    }

    /// The changed files as code spans, relative to the first of `folders` that holds them.
    pub(crate) fn changed_line(&self, folders: &[&Path], most: usize) -> String {
        let relative = |file: &str| {
            let inside = folders.iter().find_map(|folder| Path::new(file).strip_prefix(folder).ok());
            code(&inside.map_or(file.to_owned(), |inside| inside.to_string_lossy().replace('\\', "/")))
        };
        listed(self.activity.changed_files().into_iter().map(relative).collect(), most)
    }

    pub(crate) fn failed_line(&self, most: usize) -> String {
        let describe =
            |(command, is_mended)| format!("{}{}", code(command), if is_mended { " (passed later)" } else { "" });
        listed(self.activity.failed_commands().into_iter().map(describe).collect(), most)
    }
}

fn code(text: &str) -> String {
    format!("`{}`", clip(&one_line(text), 160).replace('`', "'"))
}

fn listed(mut items: Vec<String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    items.truncate(most);
    items.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
