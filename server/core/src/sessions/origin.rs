//! Finds the conversation, and the turn in it, that a note or a log entry came from.

use std::ops::{ControlFlow, Range};

use super::{Archive, GrepQuery, Session, Speaker, Turn, TurnKind, parse_id};
use crate::base::error::{ErrorKind, Result};
use crate::base::progress::Progress;
use crate::base::text::head;
use crate::notes::{Anchor, Note, TurnSpan};

/// How far from a turn its prompt and its answer are looked for.
pub(crate) const EXCHANGE_TURNS: u32 = 400;
/// What is shown of a tool's text unless it is the turn that was asked for.
pub(crate) const TOOL_CHARS: usize = 1500;

/// A session, and the number of a turn in it where that is known.
pub(crate) type Origin = (Session, Option<u32>);

/// The turn that the anchor in `entry` or the frontmatter of `note` names, else the one in `directories` that saved the note.
pub(crate) fn origin(
    archive: &Archive,
    directories: &[String],
    note: &Note,
    entry: &str,
    progress: &dyn Progress,
) -> Result<Option<Origin>> {
    if let Some(anchored) = anchored(archive, entry)? {
        return Ok(Some(anchored));
    }
    for (id, turn) in note.sources.iter().filter_map(|source| parse_id(source)) {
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
    saving_turn(archive, directories, note, progress)
}

/// The latest call that saved a note of this title.
fn saving_turn(
    archive: &Archive,
    directories: &[String],
    note: &Note,
    progress: &dyn Progress,
) -> Result<Option<Origin>> {
    let query = GrepQuery {
        pattern: note.title.trim_end_matches('…').to_owned(),
        case_sensitive: true,
        speaker: Some(Speaker::Tool),
        directories: Some(directories.to_vec()),
        limit: 200,
        ..GrepQuery::default()
    };
    let page = match archive.grep(&query, progress) {
        // A title that is no usable pattern has no origin to find.
        Err(error) if error.kind == ErrorKind::Invalid => return Ok(None),
        page => page?,
    };
    for found in page.matches {
        if let Some((id, Some(number))) = parse_id(&found.id)
            && let Some(session) = archive.session(id)?
            && clipped_turns(archive, &session, number..number + 1)?
                .iter()
                .any(|(_, turn)| turn.kind == TurnKind::NoteWrite)
        {
            return Ok(Some((session, Some(number))));
        }
    }
    Ok(None)
}

/// The session, and the turn if any, that the anchor in `entry` names.
pub(crate) fn anchored(archive: &Archive, entry: &str) -> Result<Option<Origin>> {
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
pub(crate) fn exchange(archive: &Archive, session: &Session, target: u32) -> Result<TurnSpan> {
    let target = archive.place_of(session, target)?;
    let near = target.saturating_sub(EXCHANGE_TURNS)..target.saturating_add(EXCHANGE_TURNS).min(session.next_number);
    let turns = clipped_turns(archive, session, near.clone())?;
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

/// The turns at `places`, each with its place. Long texts are cut, so that hundreds of turns fit in memory.
pub(crate) fn clipped_turns(archive: &Archive, session: &Session, places: Range<u32>) -> Result<Vec<(u32, Turn)>> {
    let mut turns = Vec::new();
    archive.read_in_order(session, places, &mut |place, turn| {
        let text = head(&turn.text, if turn.speaker == Speaker::Tool { TOOL_CHARS } else { 20 * TOOL_CHARS });
        turns.push((place, Turn { text: text.to_owned(), ..turn }));
        ControlFlow::Continue(())
    })?;
    Ok(turns)
}
