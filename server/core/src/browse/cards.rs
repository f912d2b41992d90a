//! Notes as a person looks through them: a list of all, or one with its origin and its history.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::Conversations;
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::clip;
use crate::context::Context;
use crate::drift::Drift;
use crate::history::{History, Operation};
use crate::index::{MarkdownFile, Source};
use crate::notes::{Document, FileKind, Frontmatter, ListedFile, MemoryDir, Note, NoteType, TEAM_PREFIX};
use crate::redact::redact;
use crate::search::Scope;
use crate::sessions::transcript::SessionSummary;
use crate::team::{self, Personal, Share};

const LISTED_CHARS: usize = 300;
/// How far back in the history a note's own operations are looked for.
const RECENT_OPERATIONS: usize = 500;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NoteCard {
    pub path: String,
    pub title: String,
    /// Its description, else its first paragraph.
    pub summary: String,
    #[serde(rename = "type")]
    pub kind: Option<NoteType>,
    pub scope: Scope,
    pub pinned: bool,
    /// Whether it is the team's, and so not this user's to change here.
    pub team: bool,
    pub author: Option<String>,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NoteCards {
    /// Pinned notes first, then the newest.
    pub notes: Vec<NoteCard>,
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NoteDetails {
    #[serde(flatten)]
    pub card: NoteCard,
    /// Where it is on disk.
    pub file: String,
    pub revision: String,
    pub description: Option<String>,
    pub when: Option<String>,
    pub supersedes: Vec<String>,
    /// Its Markdown, without the frontmatter.
    pub text: String,
    #[serde(flatten)]
    pub drift: Drift,
    /// The team's copy, from the checkout's root, where it is shared.
    pub shared_as: Option<String>,
    /// The conversation that it came from, where one is on record.
    pub origin: Option<SessionSummary>,
    /// The recent operations that changed it, newest first.
    pub operations: Vec<Operation>,
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct NoteSummary {
    pub path: String,
    pub title: String,
    pub description: Option<String>,
}

impl NoteCard {
    /// `shown` is the redacted text of the note at `path`.
    fn own(memory_dir: &MemoryDir, path: &str, shown: &Document) -> Self {
        let scope = if memory_dir.is_global() { Scope::Global } else { Scope::Project };
        Self { scope, ..Self::new(memory_dir.label(path), path, shown) }
    }

    fn of_team(label: &str, shown: &Document) -> Self {
        Self { pinned: false, team: true, ..Self::new(label.to_owned(), label.trim_start_matches(TEAM_PREFIX), shown) }
    }

    fn new(label: String, path: &str, shown: &Document) -> Self {
        let note = Note::parse(path, shown);
        Self {
            path: label,
            title: clip(&note.title, LISTED_CHARS),
            summary: clip(&note.summary(shown), LISTED_CHARS),
            kind: note.kind,
            scope: Scope::Project,
            pinned: note.pinned,
            team: false,
            author: team::author_of(&shown.text),
            time: note.date,
        }
    }
}

impl NoteCards {
    /// The notes of every memory folder, and `team_notes`, each of which comes with its label.
    pub(crate) fn list(context: &Context, team_notes: &[(String, Document)]) -> Self {
        let mut notes = Vec::new();
        for (memory_dir, file) in visible_files(context).filter(|(_, file)| file.kind == FileKind::Note) {
            let document = read_listed(context, memory_dir, &file);
            notes.extend(document.map(|document| NoteCard::own(memory_dir, &file.path, &document.redacted())));
        }
        notes.extend(team_notes.iter().map(|(label, document)| NoteCard::of_team(label, &document.redacted())));
        notes.sort_by_key(|note| Reverse((note.pinned, note.time)));
        Self { notes, notices: context.notices.take() }
    }
}

impl NoteDetails {
    /// The user's note at `path`, without its drift and the notices. `shares` are the copies given to the team.
    pub(crate) fn own(
        memory_dir: &MemoryDir,
        path: &str,
        conversations: &Conversations,
        history: &History,
        shares: &[Share],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let label = memory_dir.label(path);
        let gone = || Error::not_found(format!("there is no note `{label}`")).hint("it may have been forgotten");
        let stored = memory_dir.read(path)?.ok_or_else(gone)?;
        let shown = stored.redacted();
        let note = Note::parse(path, &shown);
        let mut operations = history.log(&[memory_dir], RECENT_OPERATIONS)?;
        operations.retain(|operation| operation.paths.contains(&label));
        let share = shares.iter().find(|share| share.origin.as_ref() == Some(&label));
        let card = NoteCard { title: note.title.clone(), ..NoteCard::own(memory_dir, path, &shown) };
        Ok(Self {
            when: Frontmatter::parse(&shown.text).get("when"),
            supersedes: note.supersedes.clone(),
            shared_as: share.map(|share| format!("{}/{}", team::FOLDER, share.note.name)),
            origin: conversations.origin(&note, &shown.text, progress)?.map(|(session, _)| SessionSummary::of(session)),
            operations,
            ..Self::new(card, &memory_dir.dir.join(path), stored.revision(), &shown)
        })
    }

    /// The one of `team_files` that has `label`, without its drift and the notices.
    pub(crate) fn of_team(label: &str, team_files: &[MarkdownFile]) -> Result<Self> {
        let gone = || Error::not_found(format!("there is no team note `{label}`")).hint("it may have been withdrawn");
        let file = team_files.iter().find(|file| file.label == label).ok_or_else(gone)?;
        let stored = Document::read(&file.location)?.ok_or_else(gone)?;
        let shown = stored.redacted();
        Ok(Self::new(NoteCard::of_team(label, &shown), &file.location, stored.revision(), &shown))
    }

    fn new(card: NoteCard, location: &Path, revision: String, shown: &Document) -> Self {
        let note = Note::parse(&card.path, shown);
        Self {
            card,
            file: location.to_string_lossy().into_owned(),
            revision,
            description: note.description,
            when: None,
            supersedes: Vec::new(),
            text: shown.text[note.body_start..].trim_start_matches(['\r', '\n']).to_owned(),
            drift: Drift::default(),
            shared_as: None,
            origin: None,
            operations: Vec::new(),
            notices: Vec::new(),
        }
    }
}

/// The index files and notes in order of path, from place `start` on.
pub(crate) fn note_summaries(context: &Context, start: usize, limit: usize) -> Vec<NoteSummary> {
    let summary = |(memory_dir, file): (&MemoryDir, ListedFile)| {
        let note = read_listed(context, memory_dir, &file).map(|document| Note::parse(&file.path, &document));
        let shown = |text: &String| clip(&redact(text), LISTED_CHARS);
        NoteSummary {
            path: memory_dir.label(&file.path),
            title: shown(note.as_ref().map_or(&file.path, |note| &note.title)),
            description: note.and_then(|note| note.description.as_ref().map(shown)),
        }
    };
    visible_files(context).filter(|(_, file)| file.kind != FileKind::Log).skip(start).take(limit).map(summary).collect()
}

/// The notes among `files` that cite something which is gone or renamed, by their labels.
pub(crate) fn stale_notes(files: &[MarkdownFile], drift_of: impl Fn(&str) -> Drift) -> BTreeMap<String, Drift> {
    let notes = files.iter().filter(|file| matches!(file.source, Source::Note | Source::Team));
    notes.map(|file| (file.label.clone(), drift_of(&file.label))).filter(|(_, drift)| drift.is_outdated()).collect()
}

/// The files of the memory folders, without the personal notes that a guest may not see.
fn visible_files<'a>(context: &'a Context) -> impl Iterator<Item = (&'a MemoryDir, ListedFile)> {
    let personal = Personal::hidden_from_caller(context);
    let files_of = |memory_dir| context.list(memory_dir).into_iter().map(move |file| (memory_dir, file));
    let files = context.memory_dirs.iter().flat_map(files_of);
    files.filter(move |(memory_dir, file)| !personal.withholds(&memory_dir.dir.join(&file.path)))
}

/// A file that cannot be read becomes a notice, so that the others are still listed.
fn read_listed(context: &Context, memory_dir: &MemoryDir, file: &ListedFile) -> Option<Document> {
    Document::read(&memory_dir.dir.join(&file.path)).unwrap_or_else(|error| {
        context.notices.add([error.message]);
        None
    })
}
