//! What an agent reads first: the indexes, the latest sessions, and what needs attention.

use serde::Serialize;

use super::refresh::BRIEFLY;
use super::{Memory, Visit};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::text::{clip, counted};
use crate::dream::Status;
pub use crate::notes::IndexEntry;
use crate::notes::{
    Catalog, Changeset, Document, FileKind, GLOBAL_PREFIX, INDEX_BYTES, INDEX_LINES, Line, MemoryDir, Note, TEAM_PREFIX,
};
use crate::redact::redact;
use crate::sessions::Agent;

const RECENT_SESSIONS: usize = 5;
/// The index's share of a tool result. The rest is for sessions and notices.
const PAGE_CHARS: usize = 20_000;
/// The part of a page that is kept for the global index, so that a full project index cannot push it out.
const GLOBAL_CHARS: usize = 5_000;
/// The same for the team's notes.
const TEAM_CHARS: usize = 4_000;
const LONGEST_LINE_CHARS: usize = 2_000;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RecentSession {
    pub id: String,
    pub agent: Agent,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub branch: Option<String>,
    pub title: String,
}

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct IndexPage {
    pub text: String,
    /// The pointers in `text`.
    pub entries: Vec<IndexEntry>,
    pub sessions: Vec<RecentSession>,
    pub notices: Vec<String>,
    /// The number of lines that `cursor` leads to.
    pub left_out: usize,
    pub cursor: Option<String>,
    pub pending: u64,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct NoteSummary {
    pub path: String,
    pub title: String,
    pub description: Option<String>,
}

impl Memory {
    /// The first page is each `MEMORY.md` within the caps. Later pages give the rest, and the sub-indexes.
    pub fn read_index(&self, cursor: Option<&str>, progress: &dyn Progress) -> Result<IndexPage> {
        self.despite_faults(|memory| memory.try_read_index(cursor, progress))
    }

    fn try_read_index(&self, cursor: Option<&str>, progress: &dyn Progress) -> Result<IndexPage> {
        let visit = Visit::reading(self)?;
        let (first, rest) = visit.index_lines();
        let mut page = IndexPage::default();
        let (lines, shown_of_rest) = match cursor {
            None => (&first[..], 0),
            Some(cursor) => {
                let start = cursor
                    .parse::<usize>()
                    .ok()
                    .filter(|&start| start <= rest.len())
                    .ok_or_else(|| crate::Error::bad_cursor(cursor))?;
                let count = fitting(&rest[start..], PAGE_CHARS, usize::MAX);
                (&rest[start..start + count], start + count)
            }
        };
        for group in lines.chunk_by(|a, b| a.memory_dir.prefix == b.memory_dir.prefix) {
            let memory_dir = group[0].memory_dir;
            if !memory_dir.prefix.is_empty() {
                let name = match memory_dir.prefix.as_str() {
                    GLOBAL_PREFIX => "Global notes",
                    TEAM_PREFIX => &format!("Team notes ({})", crate::notes::TEAM_CAUTION),
                    _ => "Notes in Claude Code's folder",
                };
                page.text += &format!("{}## {name}\n", if page.text.is_empty() { "" } else { "\n" });
            }
            page.text.extend(group.iter().map(|line| format!("{}\n", line.text)));
            page.entries.extend(group.iter().filter_map(|line| line.entry.clone()));
        }
        page.left_out = rest.len() - shown_of_rest;
        page.cursor = (page.left_out > 0).then(|| shown_of_rest.to_string());
        if cursor.is_none() {
            let (archive, pending) = visit.import(BRIEFLY, progress)?;
            let archive = visit.without_personal_sessions(archive, progress)?;
            let mut sessions = visit.sessions(&archive)?;
            // The caller's is the newest of its agent. An id that names an older one has outlived a `/clear`.
            let mut seen = std::collections::HashSet::new();
            sessions.retain(|session| {
                session.parent.is_none()
                    && !(seen.insert(session.agent) && self.caller.as_ref() == Some(&session.native_id))
            });
            page.sessions = sessions
                .into_iter()
                .take(RECENT_SESSIONS)
                .map(|session| RecentSession {
                    id: session.id,
                    agent: session.agent,
                    time: session.updated,
                    branch: session.branch,
                    title: clip(&session.title, 100),
                })
                .collect();
            page.pending = pending;
            if self.guest().is_none() && !self.places.is_read_only {
                visit.note_attention()?;
            }
        }
        Ok(IndexPage { notices: visit.take_notices(), ..page })
    }

    /// The index files and notes in order of path, from place `start` on.
    pub fn notes(&self, start: usize, limit: usize) -> Result<Vec<NoteSummary>> {
        self.despite_faults(|memory| memory.try_notes(start, limit))
    }

    fn try_notes(&self, start: usize, limit: usize) -> Result<Vec<NoteSummary>> {
        let visit = Visit::reading(self)?;
        let files = visit
            .memory_dirs
            .iter()
            .flat_map(|memory_dir| memory_dir.list(&mut Vec::new()).into_iter().map(move |file| (memory_dir, file)));
        let summary = |(memory_dir, file): (&MemoryDir, crate::notes::ListedFile)| {
            let note = Document::read(&memory_dir.dir.join(&file.path))
                .ok()
                .flatten()
                .map(|document| Note::parse(&file.path, &document));
            let shown = |text: &String| clip(&redact(text), 300);
            let title = shown(note.as_ref().map_or(&file.path, |note| &note.title));
            NoteSummary {
                path: memory_dir.label(&file.path),
                title,
                description: note.and_then(|note| note.description.as_ref().map(shown)),
            }
        };
        let personal = visit.personal();
        let files = files.filter(|(memory_dir, file)| !personal.withholds(&memory_dir.dir.join(&file.path)));
        Ok(files.filter(|(_, file)| file.kind != FileKind::Log).skip(start).take(limit).map(summary).collect())
    }
}

/// An index line as it is shown: redacted, and with the path that expands it.
#[derive(Clone)]
struct Shown<'a> {
    memory_dir: &'a MemoryDir,
    text: String,
    entry: Option<IndexEntry>,
}

impl<'a> Shown<'a> {
    fn new(memory_dir: &'a MemoryDir, line: &Line) -> Self {
        let entry = line.pointer.as_ref().zip(line.path());
        let entry = entry.map(|(pointer, path)| IndexEntry {
            title: pointer.title.clone(),
            path: memory_dir.label(path),
            hook: pointer.summary.clone(),
            author: None,
        });
        Self { memory_dir, text: clip(&line.text_on(memory_dir), LONGEST_LINE_CHARS), entry }
    }
}

/// How many of `lines` fit.
fn fitting(lines: &[Shown], most_chars: usize, most_lines: usize) -> usize {
    let (mut chars, mut bytes) = (0, 0);
    let fits = |line: &&Shown| {
        (chars, bytes) = (chars + line.text.chars().count() + 1, bytes + line.text.len() + 1);
        chars <= most_chars && bytes <= INDEX_BYTES
    };
    lines.iter().take(most_lines).take_while(fits).count()
}

fn chars(lines: &[Shown]) -> usize {
    lines.iter().map(|line| line.text.chars().count() + 1).sum()
}

/// Takes pointers out of `lines` until the others fit. Cutting the end would lose the newest corrections.
fn set_aside_weakest<'a>(
    lines: &mut Vec<Shown<'a>>,
    room: usize,
    weakest_first: impl FnOnce() -> Vec<usize>,
) -> Vec<Shown<'a>> {
    let (mut size, mut is_aside) = (chars(lines), vec![false; lines.len()]);
    if size <= room && lines.len() <= INDEX_LINES {
        return Vec::new();
    }
    for (taken, at) in weakest_first().into_iter().enumerate() {
        if size <= room && lines.len() - taken <= INDEX_LINES {
            break;
        }
        (size, is_aside[at]) = (size - chars(&lines[at..=at]), true);
    }
    // Where the other text is too long by itself, it must not push every pointer off the page.
    if size > room || is_aside.iter().filter(|is_aside| !**is_aside).count() > INDEX_LINES {
        return Vec::new();
    }
    let mut is_aside = is_aside.into_iter();
    lines.extract_if(.., |_| is_aside.next() == Some(true)).collect()
}

impl Visit<'_> {
    /// The lines of the first page, and all the others.
    fn index_lines(&self) -> (Vec<Shown<'_>>, Vec<Shown<'_>>) {
        let personal = self.personal();
        let mut pages = Vec::new();
        for memory_dir in self.memory_dirs.iter() {
            let catalog = Catalog::load(&mut Changeset::new(memory_dir)).map_err(|error| self.notify([error.message]));
            for (place, page) in catalog.iter().flat_map(|catalog| &catalog.pages).enumerate() {
                let page = page.with_text(&redact(&personal.strip_index(&page.text())));
                let lines: Vec<Shown> = page.lines.iter().map(|line| Shown::new(memory_dir, line)).collect();
                pages.push((place == 0, memory_dir, page, lines));
            }
        }
        let reserved = pages
            .iter()
            .find(|(is_main, memory_dir, ..)| *is_main && memory_dir.is_global())
            .map_or(0, |(.., lines)| chars(lines).min(GLOBAL_CHARS));
        let shown = |(text, entry)| Shown { memory_dir: &self.team.memory_dir, text, entry: Some(entry) };
        let mut team: Vec<Shown> = self.team_index().into_iter().map(shown).collect();
        let team_chars = chars(&team).min(TEAM_CHARS);
        let (mut first, mut rest) = (Vec::new(), Vec::new());
        for (is_main, memory_dir, page, mut lines) in pages {
            if is_main {
                let room = (PAGE_CHARS - if memory_dir.is_global() { 0 } else { reserved })
                    .saturating_sub(chars(&first) + team_chars);
                let weakest =
                    set_aside_weakest(&mut lines, room, || page.weakest_first(&mut Changeset::new(memory_dir)));
                first.extend(lines.drain(..fitting(&lines, room, INDEX_LINES)));
                rest.extend(weakest);
            }
            rest.extend(lines);
        }
        first.extend(team.drain(..fitting(&team, PAGE_CHARS.saturating_sub(chars(&first)), INDEX_LINES)));
        rest.extend(team);
        (first, rest)
    }

    fn note_attention(&self) -> Result<()> {
        let is_told = self.memory.access.writes;
        for memory_dir in self.memory_dirs.iter() {
            self.notify(self.history.notices(memory_dir, is_told)?);
        }
        let unlisted_in = |memory_dir: &MemoryDir| {
            let paths =
                Catalog::unlisted(&mut Changeset::new(memory_dir)).map_err(|error| self.notify([error.message]));
            paths.unwrap_or_default().iter().map(|path| memory_dir.label(path)).collect::<Vec<_>>()
        };
        let unlisted: Vec<String> = self.memory_dirs.iter().flat_map(unlisted_in).collect();
        if !unlisted.is_empty() {
            self.notify([format!(
                "Searchable, but not in the index: {} ({}).",
                counted(unlisted.len(), "note"),
                clip(&unlisted[..unlisted.len().min(8)].join(", "), 200)
            )]);
        }
        self.note_held_dream()?;
        self.notify(self.dream_news(is_told)?.map(|(_, text)| text));
        Ok(())
    }

    pub(super) fn note_held_dream(&self) -> Result<()> {
        if let Some(held) = self.dreams.held()? {
            let changes = counted(held.changes.len(), "change");
            self.notify([format!("A dream with {changes} is held. Tell the user: `dreamkeep dream show` shows it, and `dreamkeep dream apply` or `discard` decides.")]);
        }
        Ok(())
    }

    /// The latest dream's id, and what it did. With `is_told`, it is not given again.
    pub(super) fn dream_news(&self, is_told: bool) -> Result<Option<(String, String)>> {
        Ok(self.dreams.untold(is_told)?.map(|dream| {
            let id = dream.id.unwrap_or_default();
            let text = match dream.status {
                Status::Failed => {
                    format!("The last dream failed, and will be tried again: {}", dream.reason.unwrap_or_default())
                }
                _ => format!(
                    "Dream {id} made {}. `dreamkeep dream show` shows them, and `dreamkeep undo {id}` reverses them.",
                    counted(dream.changes.len(), "change")
                ),
            };
            (id, text)
        }))
    }
}
