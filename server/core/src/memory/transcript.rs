//! A conversation turn by turn, for a reader that lays it out by itself.

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use super::expand::{split_part, unknown};
use super::refresh::BRIEFLY;
use super::{Expand, Memory, Visit};
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::notes::Note;
use crate::sessions::{self, Agent, Archive, Session, Speaker, TurnKind};

const PAGE_TURNS: u32 = 120;
/// How many turns are shown before the one that was asked for.
const LEAD_TURNS: u32 = 30;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionSummary {
    pub id: String,
    pub agent: Agent,
    pub title: String,
    pub branch: Option<String>,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
}

impl SessionSummary {
    pub(super) fn of(session: Session) -> Self {
        let Session { id, agent, title, branch, updated, .. } = session;
        Self { id, agent, title, branch, time: updated }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TranscriptTurn {
    pub number: u32,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub role: Speaker,
    pub kind: TurnKind,
    pub tool: Option<String>,
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Transcript {
    pub session: SessionSummary,
    /// The number of the turn that was asked for.
    pub target: Option<u32>,
    pub turns: Vec<TranscriptTurn>,
    /// The ranges of turn numbers that come before and after this page, where there are any.
    pub earlier: Option<(u32, u32)>,
    pub later: Option<(u32, u32)>,
}

impl Memory {
    /// A page of the conversation that `id` is part of or came from: `numbers`, or else the turns around it.
    pub fn transcript(&self, id: &str, numbers: Option<(u32, u32)>, progress: &dyn Progress) -> Result<Transcript> {
        self.despite_faults(|memory| memory.try_transcript(id, numbers, progress))
    }

    fn try_transcript(&self, id: &str, numbers: Option<(u32, u32)>, progress: &dyn Progress) -> Result<Transcript> {
        let visit = Visit::reading(self)?;
        let (archive, _) = visit.import(BRIEFLY, progress)?;
        let (session, target) = visit.conversation_of(&archive, id, progress)?;
        if !visit.may_see(&archive, &session)? {
            visit.check_other_projects()?;
        }
        let page_from = |start: u32| (start, start.saturating_add(PAGE_TURNS).min(session.next_number).max(start));
        let place = archive.place_of(&session, target.unwrap_or(0))?;
        let (start, most) = page_from(numbers.map_or(place.saturating_sub(LEAD_TURNS), |it| it.0));
        let end = numbers.map_or(most, |(_, end)| end.clamp(start, most));
        let mut turns = Vec::new();
        archive.read_in_order(&session, start..end, &mut |_, turn| {
            let sessions::Turn { number, time, speaker: role, kind, tool, text } = turn;
            turns.push(TranscriptTurn { number, time, role, kind, tool, text });
            ControlFlow::Continue(())
        })?;
        let earlier = (start > 0).then(|| (start.saturating_sub(PAGE_TURNS), start));
        let later = (end < session.next_number).then(|| page_from(end));
        Ok(Transcript { session: SessionSummary::of(session), target, turns, earlier, later })
    }
}

impl Visit<'_> {
    fn conversation_of(&self, archive: &Archive, id: &str, progress: &dyn Progress) -> Result<(Session, Option<u32>)> {
        if let Some((session, turn)) = sessions::parse_id(split_part(id).0) {
            return Ok((archive.session(session)?.ok_or_else(|| unknown(id))?, turn));
        }
        let (target, entry) = (self.find(id, progress)?, self.memory.expand(&Expand::new(id), progress)?);
        self.origin(archive, &Note::parse(&target.label, &target.document), &entry.text, progress)?.ok_or_else(|| {
            Error::not_found(format!("no conversation is on record for `{}`", target.label))
                .hint("it was written by hand, or its conversation was never archived")
        })
    }
}
