//! Work that comes from outside the notes: log entries, and what the user said.

use std::ops::ControlFlow;

use chrono::TimeDelta;

use super::{Gatherer, MOST_OF_A_KIND, WorkItem, WorkKind};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::text::{has_any_phrase, head};
use crate::notes::entry_id;
use crate::notes::{self, Anchor, FileKind, Frontmatter, ListedFile, TurnSpan};
use crate::redact::redact;
use crate::sessions::Speaker;

/// How far before a model's first dream the backlog reaches. Older talk is more often outdated than not.
const BACKLOG: TimeDelta = TimeDelta::days(30);
/// How many of the latest conversations are read.
const MOST_SESSIONS: usize = 200;
/// The rest of a longer prompt was pasted.
const PROMPT_CHARS: usize = 4_000;
/// How people word a correction, a rule or a decision.
const CUES: &[&str] = &[
    "never",
    "always",
    "don't",
    "do not",
    "stop",
    "instead",
    "from now on",
    "remember",
    "we decided",
    "i prefer",
    "no longer",
    "switched to",
    "that's wrong",
    "we moved",
    "moved to",
    "migrated",
    "we switched",
    "we use",
    "we now",
    "anymore",
    "going forward",
    "nunca",
    "siempre",
    "a partir de ahora",
    "jamais",
    "toujours",
    "désormais",
    "jangan",
    "selalu",
    "mulai sekarang",
];

impl Gatherer<'_> {
    fn horizon(&self) -> Result<Time> {
        Ok(self.dreamer.state.first_judgement()?.map_or(Time::MIN_UTC, |first| first - BACKLOG))
    }

    /// Newest first.
    pub(super) fn log_entries(&self) -> Result<Vec<WorkItem>> {
        let memory_dir = &self.dreamer.memory_dirs.main;
        let retracted = self.dreamer.retracted()?;
        let horizon = self.horizon()?;
        let mut items = Vec::new();
        let is_log = |file: &ListedFile| file.kind == FileKind::Log && !notes::log::is_digest(&file.path);
        for file in memory_dir.files().into_iter().rev().filter(is_log) {
            let Ok(Some(document)) = memory_dir.read(&file.path) else { continue };
            let text = redact(&document.text);
            let day = notes::day_in_name(&file.path);
            for entry in notes::entries(&text, Frontmatter::parse(&text).body_start).into_iter().rev() {
                let id = entry_id(&file.path, &entry);
                let whole = &text[entry.span.clone()];
                let time = entry.time(day).unwrap_or(document.modified.into());
                let turns = Anchor::find(whole).and_then(Anchor::turns);
                let is_retracted = retracted.has(&id) || turns.is_some_and(|turns| retracted.touches(&turns));
                // A day's commits would crowd out its conversations.
                let is_wanted = time >= horizon && !is_retracted && !notes::log::is_event(whole);
                let Some(key) = self.open_key(&[&id, whole]).filter(|_| is_wanted) else {
                    continue;
                };
                let paths = [vec![file.path.clone()], self.library.related(whole)?].concat();
                items.push(WorkItem::new(WorkKind::Log, key, &[(&id, time)], paths, &[whole]));
                if items.len() == MOST_OF_A_KIND {
                    return Ok(items);
                }
            }
        }
        Ok(items)
    }

    /// A sub-agent's prompts are another agent's words, and are passed over.
    pub(super) fn signals(&self) -> Result<Vec<WorkItem>> {
        let retracted = self.dreamer.retracted()?;
        let horizon = self.horizon()?;
        let mut items = Vec::new();
        let sessions = self.dreamer.sessions.iter().filter(|it| it.parent.is_none() && it.updated >= horizon);
        for session in sessions.take(MOST_SESSIONS) {
            self.dreamer.archive.read_turns(session, 0..session.next_number, &mut |turn| {
                if items.len() == MOST_OF_A_KIND {
                    return ControlFlow::Break(());
                }
                let id = session.turn_id(turn.number);
                let prompt = head(&turn.text, PROMPT_CHARS);
                if turn.speaker == Speaker::User
                    && turn.time >= horizon
                    && !retracted.touches(&TurnSpan::single(&session.id, turn.number))
                    && let Some(start) = cue_in(prompt)
                    && let Some(key) = self.open_key(&[&id])
                {
                    let item =
                        |paths| WorkItem::new(WorkKind::Signal, key, &[(&id, turn.time)], paths, &[&prompt[start..]]);
                    items.push(self.library.related(prompt).map(item));
                }
                ControlFlow::Continue(())
            })?;
        }
        items.into_iter().collect()
    }
}

/// Where the first sentence with a cue starts.
fn cue_in(prompt: &str) -> Option<usize> {
    let mut end = 0;
    prompt.split_inclusive(['.', '!', '?', '\n']).find_map(|sentence| {
        end += sentence.len();
        (!sentence.ends_with('?') && has_any_phrase(sentence, CUES)).then_some(end - sentence.len())
    })
}
