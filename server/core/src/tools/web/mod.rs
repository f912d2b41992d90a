//! Results as the web page shows them. Ids, paths, diffs and Markdown are taken apart here, so the page parses nothing.

mod diff;
mod markdown;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::dream::{DreamReport, DreamState, operations_of};
use crate::history::{Operation, OperationKind};
use crate::memory::{
    Activity, Expansion, Hit, Hits, Memory, NoteDetails, OperationDiff, Operations, SessionSummary, Status, Transcript,
    TranscriptTurn,
};
use crate::notes::{self, FileKind, GLOBAL_PREFIX, INDEX_BYTES, INDEX_LINES, split_part};
use crate::sessions::{self, Speaker};
use diff::FileDiff;
use markdown::Step;

#[derive(Serialize, JsonSchema)]
pub(super) struct Overview {
    status: Status,
    home: String,
    activity: Activity,
    dream: DreamState,
    held: Option<DreamReport>,
    caps: IndexCaps,
}

#[derive(Serialize, JsonSchema)]
struct IndexCaps {
    lines: usize,
    bytes: usize,
}

impl Overview {
    pub(super) fn of(memory: &Memory, progress: &dyn Progress) -> Result<Self> {
        Ok(Self {
            status: memory.status(progress)?,
            home: memory.places().home.to_string_lossy().into_owned(),
            activity: memory.activity(progress)?,
            dream: memory.dream_status(progress)?,
            held: memory.held_dream()?,
            caps: IndexCaps { lines: INDEX_LINES, bytes: INDEX_BYTES },
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct SearchPage {
    hits: Vec<HitRow>,
    pending: u64,
    notices: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct HitRow {
    #[serde(flatten)]
    hit: Hit,
    /// The id of its project, where `id` is only known there.
    project_id: Option<String>,
}

impl SearchPage {
    pub(super) fn of(found: Hits) -> Self {
        let row = |mut hit: Hit| {
            if hit.role != Some(Speaker::Tool) {
                hit.preview = markdown::without_marks(&hit.preview);
            }
            match hit.id.clone().split_once('@') {
                Some((id, project)) => HitRow { hit: Hit { id: id.into(), ..hit }, project_id: Some(project.into()) },
                None => HitRow { hit, project_id: None },
            }
        };
        Self { hits: found.hits.into_iter().map(row).collect(), pending: found.pending, notices: found.notices }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct EntryPage {
    #[serde(flatten)]
    entry: Expansion,
    steps: Vec<Step>,
}

impl EntryPage {
    pub(super) fn of(entry: Expansion) -> Self {
        let mut steps = markdown::steps(&entry.text, Some(&entry.path));
        // The page shows a link to the conversation in its place.
        steps.retain(|step| !step.is_anchor());
        Self { entry, steps }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ConversationPage {
    session: SessionSummary,
    target: Option<u32>,
    turns: Vec<Turn>,
    earlier: Option<(u32, u32)>,
    later: Option<(u32, u32)>,
}

#[derive(Serialize, JsonSchema)]
struct Turn {
    #[serde(flatten)]
    turn: TranscriptTurn,
    /// Only an agent's answers are read as Markdown.
    steps: Option<Vec<Step>>,
}

impl ConversationPage {
    pub(super) fn of(transcript: Transcript) -> Self {
        let Transcript { session, target, turns, earlier, later } = transcript;
        let with_steps = |turn: TranscriptTurn| Turn {
            steps: (turn.role == Speaker::Assistant).then(|| markdown::steps(&turn.text, None)),
            turn,
        };
        Self { session, target, turns: turns.into_iter().map(with_steps).collect(), earlier, later }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct NotePage {
    #[serde(flatten)]
    note: NoteDetails,
    steps: Vec<Step>,
    /// What it supersedes.
    links: Vec<Link>,
    history: Vec<OperationRow>,
}

impl NotePage {
    pub(super) fn of(note: NoteDetails) -> Self {
        let link = |id: &String| Link::to(id).unwrap_or_else(|| Link { id: id.clone(), view: LinkView::Entry });
        Self {
            steps: markdown::steps(&note.text, Some(&note.card.path)),
            links: note.supersedes.iter().map(link).collect(),
            history: note.operations.iter().cloned().map(OperationRow::of).collect(),
            note,
        }
    }
}

/// An id or a path, and the view that opens it.
#[derive(Serialize, JsonSchema)]
struct Link {
    id: String,
    view: LinkView,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum LinkView {
    Conversation,
    Entry,
}

impl Link {
    /// The page cannot open the project's own files, unless they are Markdown.
    fn to(id: &str) -> Option<Self> {
        let (whole, _) = split_part(id.split_once('@').map_or(id, |(local, _)| local));
        let view = match sessions::parse_id(whole) {
            Some(_) => LinkView::Conversation,
            None if notes::is_entry_id(whole) || id.ends_with(".md") => LinkView::Entry,
            None => return None,
        };
        Some(Self { id: id.to_owned(), view })
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct DreamList {
    dreams: Vec<DreamReport>,
    held: Option<DreamReport>,
    model: String,
}

impl DreamList {
    pub(super) fn of(memory: &Memory, limit: usize) -> Result<Self> {
        Ok(Self { dreams: memory.dreams(limit)?, held: memory.held_dream()?, model: memory.settings()?.dream.model })
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct DreamPage {
    #[serde(flatten)]
    report: DreamReport,
    files: Vec<FileDiff>,
    /// Those sources of its quotes that can be opened.
    links: Vec<Link>,
}

impl DreamPage {
    pub(super) fn of(mut report: DreamReport) -> Self {
        let files = diff::files(&report.diff.take().unwrap_or_default());
        let quotes = report.changes.iter().flat_map(|change| &change.evidence);
        Self { links: quotes.filter_map(|quote| Link::to(&quote.source)).collect(), files, report }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct HistoryPage {
    operations: Vec<OperationRow>,
    notices: Vec<String>,
}

impl HistoryPage {
    pub(super) fn of(log: Operations) -> Self {
        Self { operations: log.operations.into_iter().map(OperationRow::of).collect(), notices: log.notices }
    }
}

#[derive(Serialize, JsonSchema)]
struct OperationRow {
    #[serde(flatten)]
    operation: Operation,
    /// The files that it was about. The index counts only where nothing else changed.
    subjects: Vec<String>,
    /// The dream that made it.
    dream: Option<String>,
}

impl OperationRow {
    fn of(operation: Operation) -> Self {
        let mut subjects = operation.paths.clone();
        subjects.retain(|path| FileKind::of(path.trim_start_matches(GLOBAL_PREFIX)) != FileKind::Index);
        if subjects.is_empty() {
            subjects.clone_from(&operation.paths);
        }
        let [dream, _] = operations_of(&operation.id);
        let dream = (operation.kind == OperationKind::Dream).then_some(dream);
        Self { operation, subjects, dream }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct OperationPage {
    #[serde(flatten)]
    row: OperationRow,
    files: Vec<FileDiff>,
    undone_paths: Vec<String>,
}

impl OperationPage {
    pub(super) fn of(shown: OperationDiff) -> Self {
        Self {
            row: OperationRow::of(shown.operation),
            files: diff::files(&shown.diff),
            undone_paths: shown.undone_paths,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_leads_to_the_view_that_opens_it() {
        for (id, view) in [
            ("s12345678-40.2", Some(LinkView::Conversation)),
            ("s12345678.md", Some(LinkView::Entry)),
            ("global:tone.md", Some(LinkView::Entry)),
            ("src/main.rs", None),
        ] {
            assert_eq!(Link::to(id).map(|link| link.view), view, "{id}");
        }
    }
}
