//! Keeps the index of sessions in step with the archive, newest first and in short batches.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::chunk::{self, Sizes};
use super::passage::{Class, Passage, Source};
use super::store::{Indexed, Manifest, Snapshot, Store, Writer, key};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::sessions::{self, Archive, Session, Speaker, Turn, TurnKind};

const MESSAGE_SIZES: Sizes = Sizes { most: 1200, least: 700 };
/// Tool output is most of the bytes and little of the meaning.
const TOOL_SIZES: Sizes = Sizes { most: 4000, least: 3000 };
/// The text of one commit, for a caller with a deadline. Others commit a segment at a time.
/// The lock is free between commits, and other processes see the progress.
const HURRIED_BATCH_BYTES: usize = 4 << 20;

/// Indexes `sessions` until done or `deadline`, and says how many are still behind.
pub(crate) fn update_sessions(
    store: &Store,
    archive: &Archive,
    mut sessions: Vec<Session>,
    deadline: Option<Instant>,
    progress: &dyn Progress,
) -> Result<(Snapshot, u64)> {
    let wanted: HashSet<u64> = sessions.iter().map(|session| key(&session.id)).collect();
    let mut is_first_batch = true;
    let mut committed = None;
    loop {
        let snapshot = committed.take().unwrap_or_else(|| store.snapshot());
        let behind =
            sessions.iter().filter(|session| first_unindexed(&snapshot.manifest, session).is_some()).count() as u64;
        let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let is_current =
            behind == 0 && (!is_first_batch || snapshot.manifest.keys().all(|owner| wanted.contains(owner)));
        if is_current || (time_left == Some(Duration::ZERO) && !is_first_batch) {
            return Ok((snapshot, behind));
        }
        let prunes = std::mem::take(&mut is_first_batch);
        progress.check()?;
        progress.report("indexing sessions", sessions.len() as u64 - behind, sessions.len() as u64);
        let Some(mut writer) = store.writer(snapshot, time_left.unwrap_or(Duration::from_secs(1)))? else { continue };

        // Only once: a session that turns up later is a new one, which another process has indexed.
        writer.retain(|owner| !prunes || wanted.contains(owner))?;
        let mut room = if deadline.is_some() { HURRIED_BATCH_BYTES } else { usize::MAX };
        for session in &mut sessions {
            if room == 0 || first_unindexed(&writer.manifest, session).is_none() {
                continue;
            }
            // Two processes that held different generations of it would undo each other's work in turn.
            if let Some(current) = archive.session(&session.id)? {
                *session = current;
            }
            if let Some(first) = first_unindexed(&writer.manifest, session) {
                add_session(&mut writer, archive, session, first, &mut room)?;
            }
        }
        committed = Some(writer.commit()?);
    }
}

fn first_unindexed(manifest: &Manifest, session: &Session) -> Option<u32> {
    match manifest.get(&key(&session.id)) {
        Some(&(generation, next)) if generation == session.generation => {
            Some(next as u32).filter(|&next| next < session.next_number)
        }
        _ => Some(0),
    }
}

fn add_session(writer: &mut Writer, archive: &Archive, session: &Session, first: u32, room: &mut usize) -> Result<()> {
    if first == 0 {
        writer.remove(key(&session.id))?;
    }
    let mut next = session.next_number;
    let mut outcome = Ok(());
    archive.read_turns(session, first..session.next_number, &mut |turn| {
        outcome = add_turn(writer, session, &turn);
        *room = if writer.is_full() { 0 } else { room.saturating_sub(turn.text.len() + 200) };
        if outcome.is_ok() && *room > 0 {
            return ControlFlow::Continue(());
        }
        next = turn.number + 1;
        ControlFlow::Break(())
    })?;
    writer.record(key(&session.id), (session.generation, next.into()));
    outcome
}

fn add_turn(writer: &mut Writer, session: &Session, turn: &Turn) -> Result<()> {
    // The note itself is what search should find, and only for as long as it is kept.
    if turn.kind == TurnKind::NoteWrite {
        return Ok(());
    }
    let is_tool = turn.speaker == Speaker::Tool;
    for (part, span) in (0..).zip(chunk::split(&turn.text, if is_tool { TOOL_SIZES } else { MESSAGE_SIZES })) {
        let body = &turn.text[span.clone()];
        let passage = Passage {
            entry: session.turn_id(turn.number),
            part,
            source: Source::Session,
            path: session.id.clone(),
            time: turn.time,
            span,
            ..Passage::default()
        };
        writer.add(&Indexed {
            passage: &passage,
            class: Class::of_turn(session.agent, is_tool),
            body,
            about: "",
            near: ["", ""],
            embedding_text: (!is_tool).then_some(body),
        })?;
    }
    Ok(())
}

/// Fills in a session's passage from the archive. Its text stays empty where the turn is gone.
pub(crate) fn read_turn(archive: &Archive, passage: &mut Passage) -> Result<Option<(Session, Speaker)>> {
    let Some((id, Some(number))) = sessions::parse_id(&passage.entry) else { return Ok(None) };
    let Some(session) = archive.session(id)? else { return Ok(None) };
    let mut speaker = None;
    archive.read_turns(&session, number..number + 1, &mut |turn| {
        let before = turn.text.get(..passage.span.start).unwrap_or_default();
        let first = 1 + before.matches('\n').count();
        passage.text = turn.text.get(passage.span.clone()).unwrap_or_default().to_owned();
        passage.gap = before[before.trim_end().len()..].to_owned();
        passage.lines = (first, first + passage.text.matches('\n').count());
        speaker = Some(turn.speaker);
        ControlFlow::Break(())
    })?;
    passage.title.clone_from(&session.title);
    Ok(speaker.map(|speaker| (session, speaker)))
}
