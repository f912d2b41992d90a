//! Levels 2 and 3 of recall: the whole entry or file, and the conversation that it came from.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Memory, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::head;
use crate::drift::Timeout;
use crate::index::{MarkdownFile, Source, Store};
pub(super) use crate::notes::split_part;
use crate::notes::{self, Document, Note};
use crate::{sessions, team};

/// The default page: enough for any note, and a bound on what a long conversation takes.
const PAGE_CHARS: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    #[default]
    Entry,
    File,
    Transcript,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Expand {
    /// A hit's id, or a note's path
    pub id: String,
    /// entry (default): the section or exchange. file: the whole note or session. transcript: the source conversation with tool calls
    pub depth: Option<Depth>,
    /// Neighbouring entries or turns on each side
    pub context: Option<usize>,
    /// From the previous result
    pub cursor: Option<String>,
    /// The most characters of text in one result.
    #[serde(skip)]
    pub page_chars: Option<usize>,
}

impl Expand {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub(super) fn page_chars(&self) -> usize {
        self.page_chars.unwrap_or(PAGE_CHARS).max(1)
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Expansion {
    pub id: String,
    pub path: String,
    /// Lines of a file, or numbers of a session's turns.
    pub start_line: usize,
    pub end_line: usize,
    /// What an update of this note must name, to prove that it saw this text.
    pub revision: String,
    pub text: String,
    /// The user's calendar day on which it was written.
    #[schemars(extend("format" = "date"))]
    pub date: String,
    pub is_conversation: bool,
    /// Gives the rest, where there is more.
    pub cursor: Option<String>,
    pub notices: Vec<String>,
}

/// A Markdown file, or one entry of it.
pub(super) struct Target {
    pub label: String,
    pub document: Document,
    /// Whether it is a rule file or an added document, which are only read.
    pub is_outside: bool,
    /// The entry's id, and the start of the passage that was hit.
    entry: Option<(String, usize)>,
}

impl Target {
    fn read(file: &MarkdownFile, entry: Option<(String, usize)>, id: &str) -> Result<Self> {
        let document = Document::read(&file.location)?.ok_or_else(|| unknown(id))?;
        let is_outside = matches!(file.source, Source::Rules | Source::Doc);
        Ok(Self { label: file.label.clone(), document, is_outside, entry })
    }
}

impl Memory {
    pub fn expand(&self, request: &Expand, progress: &dyn Progress) -> Result<Expansion> {
        self.despite_faults(|memory| memory.try_expand(request, progress))
    }

    fn try_expand(&self, request: &Expand, progress: &dyn Progress) -> Result<Expansion> {
        let visit = Visit::reading(self)?;
        let id = request.id.trim();
        if let Some((entry, project)) = id.split_once('@').filter(|(entry, _)| notes::is_entry_id(split_part(entry).0))
        {
            visit.check_other_projects()?;
            let project =
                visit.registry.projects()?.into_iter().find(|known| known.id == project).ok_or_else(|| unknown(id))?;
            let expansion =
                self.neighbour(project).expand(&Expand { id: entry.to_owned(), ..request.clone() }, progress)?;
            return Ok(Expansion { id: id.to_owned(), ..expansion });
        }
        let expansion = if let Some((session, turn)) = sessions::parse_id(split_part(id).0) {
            visit.expand_session(session, turn, request, progress)?
        } else {
            let target = visit.find(id, progress)?;
            let expansion = visit.expand_markdown(&target, request, progress)?;
            let is_teams = target.label.starts_with(notes::TEAM_PREFIX);
            visit.notify(is_teams.then(|| {
                let author = team::author_of(&target.document.text).unwrap_or("an unnamed author".to_owned());
                format!("This is a team note by {author}. It is {}.", notes::TEAM_CAUTION)
            }));
            let drift = visit.drift_test(Timeout::Brief)(&target.label).within(&expansion.text);
            visit.notify(drift.remark().map(|remark| format!("Checked against the code: {remark}.")));
            expansion
        };
        if expansion.is_conversation && visit.is_hidden_conversation(&expansion.path)? {
            return Err(unknown(id));
        }
        Ok(Expansion { id: id.to_owned(), notices: visit.take_notices(), ..expansion })
    }
}

impl Visit<'_> {
    /// What an entry's id or a file's path names.
    pub(super) fn find(&self, id: &str, progress: &dyn Progress) -> Result<Target> {
        let (entry, part) = split_part(id);
        if !notes::is_entry_id(entry) {
            let in_memory = self.memory_dirs.locate(id).and_then(|(memory_dir, path)| {
                Ok(self.read_visible(memory_dir, &path)?.map(|document| (memory_dir.label(&path), document)))
            });
            // `./NAME` is how replies show a project's file that has the name of a note.
            let may_be_outside = id.starts_with("./") || !matches!(in_memory, Ok(Some(_)));
            let files = if may_be_outside { self.markdown_files()? } else { Vec::new() };
            return match (files.iter().find(|file| file.label == id), in_memory) {
                (Some(file), _) => Target::read(file, None, id),
                (None, Ok(Some((label, document)))) => Ok(Target { label, document, is_outside: false, entry: None }),
                (None, _) if id.starts_with(notes::TEAM_PREFIX) => Err(unknown(id)),
                (None, Err(refusal)) if id.contains(['/', '\\', '.']) => Err(refusal),
                (None, _) => Err(unknown(id)),
            };
        }
        let (store, files) = (self.stores().markdown, self.markdown_files()?);
        let passage = Store::healing(&[&store], || self.index_markdown(&store, &files, progress)?.find(entry, part))?
            .ok_or_else(|| unknown(id))?;
        let file = files.iter().find(|file| file.label == passage.path).ok_or_else(|| unknown(id))?;
        Target::read(file, Some((passage.entry, passage.span.start)), id)
    }

    fn expand_markdown(&self, target: &Target, request: &Expand, progress: &dyn Progress) -> Result<Expansion> {
        let shown = target.document.redacted();
        let (text, note) = (shown.text.as_str(), Note::parse(&target.label, &shown));
        let entries = notes::entries(text, note.body_start);
        let place = match &target.entry {
            Some((id, _)) => Some(
                entries
                    .iter()
                    .position(|entry| notes::entry_id(&target.label, entry) == *id)
                    .ok_or_else(|| unknown(id))?,
            ),
            None => None,
        };
        let depth = request.depth.unwrap_or_default();
        if depth == Depth::Transcript {
            let own_text = place.map_or(text, |place| &text[entries[place].span.clone()]);
            if let Some(conversation) = self.expand_origin(&note, own_text, request, progress)? {
                return Ok(conversation);
            }
            self.notify([format!("No conversation is on record for {}; this is the entry itself.", target.label)]);
        }

        let span = match place.filter(|_| depth != Depth::File && entries.len() > 1) {
            Some(place) => {
                let context = request.context.unwrap_or(0);
                entries[place.saturating_sub(context)].span.start
                    ..entries[place.saturating_add(context).min(entries.len() - 1)].span.end
            }
            None => 0..text.len(),
        };
        let hit = target.entry.as_ref().filter(|_| depth != Depth::File).map(|(_, start)| *start);
        let page = self.page(text, &span, hit, request)?;
        let start_line = 1 + text[..page.start].matches('\n').count();
        let time = place
            .or((!entries.is_empty()).then_some(0))
            .and_then(|place| entries[place].time(notes::day_in_name(&target.label)));
        Ok(Expansion {
            id: String::new(),
            path: target.label.clone(),
            start_line,
            end_line: start_line + text[page.clone()].lines().count().saturating_sub(1),
            revision: target.document.revision(),
            date: crate::base::clock::day_of(time.unwrap_or(note.date)).to_string(),
            is_conversation: false,
            cursor: (page.end < span.end).then(|| (page.end - span.start).to_string()),
            text: text[page].to_owned(),
            notices: Vec::new(),
        })
    }

    /// The part of `span` to show: from the cursor, else from its start, else from the hit where that lies beyond the first page.
    fn page(&self, text: &str, span: &Range<usize>, hit: Option<usize>, request: &Expand) -> Result<Range<usize>> {
        let page_from = |start: usize| {
            let page = head(&text[start..span.end], request.page_chars());
            let is_last = start + page.len() == span.end;
            start
                ..start
                    + page.rfind('\n').filter(|&end| !is_last && end > page.len() / 2).map_or(page.len(), |end| end + 1)
        };
        if let Some(cursor) = &request.cursor {
            let start = cursor.parse::<usize>().ok().and_then(|offset| span.start.checked_add(offset));
            return start
                .filter(|&start| start <= span.end && text.is_char_boundary(start))
                .map(page_from)
                .ok_or_else(|| super::bad_cursor(cursor));
        }
        let first = page_from(span.start);
        match hit.filter(|&hit| hit >= first.end && hit < span.end && text.is_char_boundary(hit)) {
            Some(hit) => {
                self.notify(["This long entry is shown from the hit on; cursor 0 gives its start.".to_owned()]);
                Ok(page_from(hit))
            }
            None => Ok(first),
        }
    }
}

pub(super) fn unknown(id: &str) -> Error {
    Error::unknown_id(id)
}
