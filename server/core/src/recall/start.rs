//! What opens a conversation: the indexes, which seldom change, and then what the last sessions did.

use std::path::Path;

use super::Conversation;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::text::{clip, counted, one_line};
use crate::capture::Exchange;
use crate::dream::Retracted;
use crate::notes::{Catalog, Changeset, Document, INDEX_LINES, Line, MemoryDir, Note, NoteType};
use crate::project::Project;
use crate::redact::redact;
use crate::sessions::{Archive, Session};

/// Fixed shares, so that the hand-over never moves the cut in the index and spoils a prompt cache.
const INDEX_BYTES: usize = 6_000;
const GLOBAL_BYTES: usize = 1_500;
const HANDOVER_BYTES: usize = 2_200;
const LINE_CHARS: usize = 300;
const HANDED_OVER: usize = 3;
/// How many sessions are looked into, and how many of the last turns of each.
const SESSIONS_READ: usize = 8;
const TURNS_READ: u32 = 120;

/// A section for each of `memory_dirs` that has an index. The global notes come first, being the same in every project.
pub(crate) fn index_sections(mut memory_dirs: Vec<&MemoryDir>, checkout: &Path) -> Vec<String> {
    memory_dirs.sort_by_key(|memory_dir| !memory_dir.is_global());
    let mut room = INDEX_BYTES;
    let section = |memory_dir: &MemoryDir| {
        let section = index_section(memory_dir, checkout, if memory_dir.is_global() { GLOBAL_BYTES } else { room });
        room = room.saturating_sub(section.len());
        section
    };
    memory_dirs.into_iter().map(section).collect()
}

/// What `sections` leave of the indexes' share.
pub(crate) fn room_left_by(sections: &[String]) -> usize {
    INDEX_BYTES.saturating_sub(sections.iter().map(String::len).sum())
}

fn index_section(memory_dir: &MemoryDir, checkout: &Path, mut room: usize) -> String {
    let Ok(catalog) = Catalog::load_numbered(&mut Changeset::new(memory_dir)) else { return String::new() };
    // A line with a further link, or a path through a folder, may still lead somewhere: into the checkout, say.
    let is_missing =
        |path: &str| !path.contains('/') && !memory_dir.dir.join(path).exists() && !checkout.join(path).exists();
    let is_gone =
        |line: &Line| line.path().is_some() && line.links().all(|it| it.path.as_deref().is_some_and(is_missing));
    let lines = catalog.pages.iter().take(1).flat_map(|page| &page.lines);
    let lines: Vec<&Line> = lines.filter(|line| !line.is_blank()).take(INDEX_LINES).filter(|l| !is_gone(l)).collect();
    if lines.iter().all(|line| line.heading().is_some()) {
        return String::new();
    }
    let mut shown: Vec<(usize, String)> =
        lines.iter().map(|line| clip(&redact(&line.text_on(memory_dir)), LINE_CHARS) + "\n").enumerate().collect();
    if shown.iter().map(|(_, text)| text.len()).sum::<usize>() > room {
        // New notes are listed last.
        shown.sort_by_cached_key(|(place, _)| std::cmp::Reverse((importance(memory_dir, lines[*place]), *place)));
        shown.retain(|(_, text)| room.checked_sub(text.len()).map(|left| room = left).is_some());
        shown.sort();
    }
    let rest = match lines.len() - shown.len() {
        0 => String::new(),
        count => format!("({} left out: memory_read_index gives them all)", counted(count, "line")),
    };
    let name = if memory_dir.is_global() { "Notes for every project" } else { "Notes on this project" };
    format!("## {name}\n{}{rest}", shown.into_iter().map(|(_, text)| text).collect::<String>())
}

/// How to work matters in every conversation, while facts can wait for the prompt that asks about them.
fn importance(memory_dir: &MemoryDir, line: &Line) -> u8 {
    let read = |path: &str| Some(Note::parse(path, &Document::read(&memory_dir.dir.join(path)).ok()??));
    match line.path().and_then(read) {
        Some(note) if note.pinned => 2,
        Some(Note { kind: Some(NoteType::Feedback | NoteType::User), .. }) => 1,
        _ => 0,
    }
}

/// Where the latest of `sessions` left off: those on the checkout's branch first, then the others.
pub(crate) fn handover(
    archive: &Archive,
    sessions: &[Session],
    project: &Project,
    conversation: &Conversation,
    retracted: &Retracted,
) -> Result<String> {
    let branch = project.branch();
    let mut sessions: Vec<&Session> =
        sessions.iter().filter(|session| session.parent.is_none() && !conversation.is(session)).collect();
    // Most agents record no branch, and for them the checkout must do.
    sessions.sort_by_cached_key(|session| match (&session.branch, &branch) {
        (Some(theirs), Some(ours)) => theirs != ours,
        _ => !Path::new(&session.directory).starts_with(&project.checkout),
    });
    let mut told = Vec::new();
    let mut room = HANDOVER_BYTES;
    for session in sessions.into_iter().take(SESSIONS_READ) {
        let recent = session.next_number.saturating_sub(TURNS_READ)..session.next_number;
        let exchanges = Exchange::read(archive, session, recent)?;
        let last = exchanges.iter().rfind(|exchange| exchange.has_substance() && !retracted.touches(&exchange.turns));
        if let Some(text) = last.map(|last| describe(session, last, project, retracted))
            && let Some(left) = room.checked_sub(text.len())
        {
            room = left;
            told.push(text);
        }
        if told.len() == HANDED_OVER {
            break;
        }
    }
    Ok(if told.is_empty() { String::new() } else { format!("## Where the last sessions left off\n{}", told.concat()) })
}

fn describe(session: &Session, last: &Exchange, project: &Project, retracted: &Retracted) -> String {
    let branch = session.branch.as_ref().map(|branch| format!(" on {}", clip(branch, 60))).unwrap_or_default();
    let asked = clip(&one_line(&last.asked), 140);
    let title = clip(&one_line(&session.title), 80);
    // A title is often the first prompt.
    let is_title_wanted = !asked.starts_with(title.trim_end_matches('…'))
        && !retracted.touches(&crate::notes::TurnSpan { session: session.id.clone(), numbers: 0..=0 });
    let facts = [
        ("Subject", if is_title_wanted { title } else { String::new() }),
        ("Asked", asked),
        (if last.is_answered { "Outcome" } else { "Unfinished, last said" }, last.outcome_line(280)),
        ("Changed", last.changed_line(&[&project.checkout, Path::new(&session.directory)], 4)),
        ("Failed", last.failed_line(1)),
    ];
    let facts = facts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("  {name}: {value}\n"));
    let time = clock::format_local(last.ended);
    let id = session.turn_id(*last.turns.numbers.start());
    format!("- {time}, {}{branch} (id {id})\n{}", session.agent, facts.collect::<String>())
}
