//! Shows a stretch of a past conversation, and finds the one that a note came from.

use std::ops::{ControlFlow, Range};

use super::expand::unknown;
use super::refresh::BRIEFLY;
use super::{Depth, Expand, Expansion, Visit};
use crate::base::clock;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::text::head;
use crate::notes::{Anchor, Note, TurnSpan};
use crate::sessions::{Archive, GrepQuery, Session, Speaker, Turn, TurnKind};

/// What is shown of a tool's text unless it is the turn that was asked for.
const TOOL_CHARS: usize = 1500;
/// How far from a turn its prompt and its answer are looked for.
const EXCHANGE_TURNS: u32 = 400;
/// The turns before the one asked for may fill this share of a page, and no more than this many are shown.
const LEAD_SHARE: usize = 3;
const LEAD_TURNS: u32 = 40;

pub(super) fn path_of(session: &Session) -> String {
    session.label()
}

impl Visit<'_> {
    pub(super) fn expand_session(
        &self,
        id: &str,
        turn: Option<u32>,
        request: &Expand,
        progress: &dyn Progress,
    ) -> Result<Expansion> {
        let (archive, _) = self.import(BRIEFLY, progress)?;
        let session = archive.session(id)?.ok_or_else(|| unknown(&request.id))?;
        if !self.may_see(&archive, &session)? {
            self.check_other_projects()?;
        }
        Selection { archive: &archive, session: &session, target: turn, request }.show()
    }

    /// The conversation that `entry`, a part of `note`, came from.
    pub(super) fn expand_origin(
        &self,
        note: &Note,
        entry: &str,
        request: &Expand,
        progress: &dyn Progress,
    ) -> Result<Option<Expansion>> {
        let (archive, _) = self.import(BRIEFLY, progress)?;
        match self.origin(&archive, note, entry, progress)? {
            Some((session, target)) if self.memory.access.other_projects || self.may_see(&archive, &session)? => {
                Selection { archive: &archive, session: &session, target, request }.show().map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The turn that an entry's anchor or a note's frontmatter names, else the one in which the note was saved.
    pub(super) fn origin(
        &self,
        archive: &Archive,
        note: &Note,
        entry: &str,
        progress: &dyn Progress,
    ) -> Result<Option<(Session, Option<u32>)>> {
        if let Some(anchored) = anchored(archive, entry)? {
            return Ok(Some(anchored));
        }
        for (id, turn) in note.sources.iter().filter_map(|source| crate::sessions::parse_id(source)) {
            if let Some(session) = archive.session(id)? {
                return Ok(Some((session, turn)));
            }
        }
        if let Some(native) = &note.origin_session
            && let Some(session) = archive.session_by_native_id(native)?
        {
            let turn = first_mention(archive, &session, &note.title)?;
            return Ok(Some((session, turn)));
        }
        self.saving_turn(archive, note, progress)
    }

    /// The latest call that saved a note of this title.
    fn saving_turn(
        &self,
        archive: &Archive,
        note: &Note,
        progress: &dyn Progress,
    ) -> Result<Option<(Session, Option<u32>)>> {
        let query = GrepQuery {
            pattern: note.title.trim_end_matches('…').to_owned(),
            regex: false,
            case_sensitive: true,
            speaker: Some(Speaker::Tool),
            agent: None,
            since: None,
            until: None,
            directories: Some(self.directories(archive)?),
            limit: 200,
            cursor: None,
        };
        // A title that is no usable pattern has no origin to find.
        for found in archive.grep(&query, progress).map(|page| page.matches).unwrap_or_default() {
            if let Some((id, Some(number))) = crate::sessions::parse_id(&found.id)
                && let Some(session) = archive.session(id)?
                && turns(archive, &session, number..number + 1)?
                    .iter()
                    .any(|(_, turn)| turn.kind == TurnKind::NoteWrite)
            {
                return Ok(Some((session, Some(number))));
            }
        }
        Ok(None)
    }

    pub(super) fn may_see(&self, archive: &Archive, session: &Session) -> Result<bool> {
        Ok(self.directories(archive)?.contains(&session.directory))
    }
}

/// The session, and the turn if any, that the anchor in `entry` names.
pub(super) fn anchored(archive: &Archive, entry: &str) -> Result<Option<(Session, Option<u32>)>> {
    let Some(anchor) = Anchor::find(entry) else { return Ok(None) };
    if let Some(turns) = anchor.turns()
        && let Some(session) = archive.session(&turns.session)?
    {
        return Ok(Some((session, Some(*turns.numbers.start()))));
    }
    let Some(session) = anchor.session().map(|id| archive.session_by_native_id(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let turn = anchor.turn().map(|turn| archive.turn_number_of(&session, turn)).transpose()?.flatten();
    Ok(Some((session, turn)))
}

/// The turns from the prompt that led to `target` up to the next prompt.
pub(super) fn exchange(archive: &Archive, session: &Session, target: u32) -> Result<TurnSpan> {
    let target = archive.place_of(session, target)?;
    let near = target.saturating_sub(EXCHANGE_TURNS)..target.saturating_add(EXCHANGE_TURNS).min(session.next_number);
    let turns = turns(archive, session, near.clone())?;
    let prompts = || turns.iter().filter(|(_, turn)| turn.is_prompt()).map(|(place, _)| *place);
    let start = prompts().rfind(|&number| number <= target).unwrap_or(target);
    let end = prompts().find(|&number| number > target).unwrap_or(near.end);
    Ok(TurnSpan { session: session.id.clone(), numbers: start..=end.saturating_sub(1) })
}

fn first_mention(archive: &Archive, session: &Session, title: &str) -> Result<Option<u32>> {
    let mut found = None;
    archive.read_turns(session, 0..session.next_number, &mut |turn| {
        found = (matches!(turn.kind, TurnKind::ToolCall | TurnKind::NoteWrite) && turn.text.contains(title))
            .then_some(turn.number);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found)
}

/// The turns at `places`, each with its place and no more of their text than sizing them up takes.
fn turns(archive: &Archive, session: &Session, places: Range<u32>) -> Result<Vec<(u32, Turn)>> {
    let mut turns = Vec::new();
    archive.read_in_order(session, places, &mut |place, turn| {
        let text = head(&turn.text, if turn.speaker == Speaker::Tool { TOOL_CHARS } else { 20 * TOOL_CHARS });
        turns.push((place, Turn { text: text.to_owned(), ..turn }));
        ControlFlow::Continue(())
    })?;
    Ok(turns)
}

type TurnTest = Box<dyn Fn(&Turn) -> bool>;

/// The part of a session that a request asks for.
struct Selection<'a> {
    archive: &'a Archive,
    session: &'a Session,
    target: Option<u32>,
    request: &'a Expand,
}

impl Selection<'_> {
    fn show(&self) -> Result<Expansion> {
        let (places, chosen) = self.choose()?;
        let (first, mut skipped) = match &self.request.cursor {
            Some(cursor) => {
                let (number, offset) = cursor.split_once(':').unwrap_or((cursor, "0"));
                number.parse().ok().zip(offset.parse::<usize>().ok()).ok_or_else(|| super::bad_cursor(cursor))?
            }
            None => (places.start, 0),
        };
        let (mut text, mut room, mut cursor, mut shown) = (String::new(), self.request.page_chars(), None, Vec::new());
        let mut time = self.session.updated;
        let start = if self.request.cursor.is_some() { self.archive.place_of(self.session, first)? } else { first };
        let target = self.target.map(|target| self.archive.place_of(self.session, target)).transpose()?;
        let mut has_resumed = self.request.cursor.is_none();
        self.archive.read_in_order(self.session, start..places.end.max(start), &mut |place, turn| {
            has_resumed |= turn.number == first || place > start;
            if !has_resumed || !chosen(&turn) {
                return ControlFlow::Continue(());
            }
            let whole = self.render(&turn);
            let rest = whole.get(skipped..).unwrap_or_default();
            let fitting = head(rest, room);
            // A turn is only cut where it would not fit on a page of its own.
            let is_cut = fitting.len() < rest.len();
            let kept = if is_cut && rest.len() < self.request.page_chars() { "" } else { fitting };
            if !kept.is_empty() {
                text += kept;
                room -= kept.chars().count();
                shown.push(place as usize);
                time = if target.is_none_or(|target| place <= target) { turn.time } else { time };
            }
            cursor = is_cut.then(|| format!("{}:{}", turn.number, skipped + kept.len()));
            skipped = 0;
            if is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(Expansion {
            id: String::new(),
            path: path_of(self.session),
            start_line: shown.first().copied().unwrap_or_default(),
            end_line: shown.last().copied().unwrap_or_default(),
            revision: crate::base::digest::revision(
                format!("{} {}", self.session.generation, self.session.next_number).as_bytes(),
            ),
            text,
            date: clock::day_of(time).to_string(),
            is_conversation: true,
            cursor,
            notices: Vec::new(),
        })
    }

    /// The places to go through, and which turns to show.
    fn choose(&self) -> Result<(Range<u32>, TurnTest)> {
        let (depth, all) = (self.request.depth.unwrap_or_default(), 0..self.session.next_number);
        let Some(target) = self.target else {
            return Ok((all, Box::new(move |turn| depth == Depth::Transcript || turn.speaker != Speaker::Tool)));
        };
        let place = self.archive.place_of(self.session, target)?;
        let around =
            |count: u32| place.saturating_sub(count)..place.saturating_add(count).saturating_add(1).min(all.end);
        let is_exchange = depth == Depth::Entry && self.request.context.is_none();
        let near = turns(self.archive, self.session, around(if is_exchange { EXCHANGE_TURNS } else { LEAD_TURNS }))?;
        let at = near.iter().position(|(_, turn)| turn.number == target).ok_or_else(|| unknown(&self.request.id))?;
        Ok(match (depth, self.request.context) {
            (Depth::File, _) => (all, Box::new(move |turn| turn.number == target || turn.speaker != Speaker::Tool)),
            (_, Some(context)) => {
                let places = around(u32::try_from(context).unwrap_or(u32::MAX));
                // Turns that were found late share a place, and count too.
                let beyond = near.iter().enumerate().filter(|(index, _)| index.abs_diff(at) > context);
                let beyond: Vec<u32> = beyond.map(|(_, (_, turn))| turn.number).collect();
                (places, Box::new(move |turn| !beyond.contains(&turn.number)))
            }
            (Depth::Transcript, None) => {
                let mut room = self.request.page_chars() / LEAD_SHARE;
                let mut fits = |turn: &Turn| room.checked_sub(turn.text.len() + 80).map(|left| room = left).is_some();
                let lead = near[..at].iter().rev().take_while(|(_, turn)| fits(turn)).last();
                (lead.map_or(place, |(place, _)| *place)..all.end, Box::new(|_| true))
            }
            (Depth::Entry, None) => {
                let is_short = |prompt: &Turn| prompt.text.len() < self.request.page_chars() / LEAD_SHARE;
                let prompt = near[..=at].iter().rfind(|(_, turn)| turn.is_prompt());
                let (first, prompt) = prompt.filter(|(_, prompt)| is_short(prompt)).unwrap_or(&near[at]);
                let later = near[at + 1..].iter().take_while(|(_, turn)| !turn.is_prompt());
                let answer = later.filter(|(_, turn)| turn.speaker == Speaker::Assistant).last();
                let (last, answer) = answer.unwrap_or(&near[at]);
                let shown = [prompt.number, target, answer.number];
                // What the user added on the way may have changed the request.
                let is_added =
                    |turn: &Turn| turn.speaker == Speaker::User && turn.kind == TurnKind::Message && !turn.is_prompt();
                (*first..last + 1, Box::new(move |turn| shown.contains(&turn.number) || is_added(turn)))
            }
        })
    }

    fn render(&self, turn: &Turn) -> String {
        let tool = turn.tool.as_deref().unwrap_or("tool");
        let who = match turn.kind {
            TurnKind::Message => turn.speaker.to_string(),
            TurnKind::ToolCall if turn.speaker == Speaker::User => "user runs".to_owned(),
            TurnKind::ToolCall | TurnKind::NoteWrite => format!("calls {tool}"),
            TurnKind::ToolOutput => format!("{tool} gives"),
            TurnKind::ToolFailure => format!("{tool} fails"),
        };
        let id = self.session.turn_id(turn.number);
        let is_clipped = turn.speaker == Speaker::Tool && self.target != Some(turn.number);
        let text = if is_clipped { head(&turn.text, TOOL_CHARS) } else { &turn.text };
        let rest =
            if text.len() < turn.text.len() { format!("\n[cut; expand {id} for all of it]") } else { String::new() };
        format!("[{id} {} {who}]\n{}{rest}\n\n", clock::format_local(turn.time), text.trim_end())
    }
}
