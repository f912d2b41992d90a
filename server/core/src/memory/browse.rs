//! Notes as a person looks through them: all at a glance, or one with its origin and its standing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::compose::missing;
use super::refresh::BRIEFLY;
use super::{Memory, Scope, SessionSummary, Visit};
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::clip;
use crate::drift::{Drift, Timeout};
use crate::history::Operation;
use crate::index::{Source, Store};
use crate::notes::{Document, FileKind, Frontmatter, MemoryDir, Note, NoteType, TEAM_PREFIX};
use crate::team;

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

impl Memory {
    /// Every note of the project, the global ones and the team's.
    pub fn note_cards(&self) -> Result<NoteCards> {
        self.despite_faults(|memory| memory.try_note_cards())
    }

    fn try_note_cards(&self) -> Result<NoteCards> {
        let visit = Visit::reading(self)?;
        let (mut notes, mut warnings) = (Vec::new(), Vec::new());
        for memory_dir in visit.memory_dirs.iter() {
            for file in memory_dir.list(&mut warnings).iter().filter(|file| file.kind == FileKind::Note) {
                match Document::read(&memory_dir.dir.join(&file.path)) {
                    Ok(document) => notes.extend(document.map(|it| card(memory_dir, &file.path, &it.redacted()))),
                    Err(error) => warnings.push(error.message),
                }
            }
        }
        notes.extend(visit.team_documents().iter().map(|(label, it)| visit.team_card(label, &it.redacted())));
        notes.sort_by_key(|note| Reverse((note.pinned, note.time)));
        visit.notify(warnings);
        Ok(NoteCards { notes, notices: visit.take_notices() })
    }

    /// The notes that cite something which is gone or renamed, by path.
    pub fn stale_notes(&self, progress: &dyn Progress) -> Result<BTreeMap<String, Drift>> {
        let visit = Visit::reading(self)?;
        let (store, files) = (visit.stores().markdown, visit.markdown_files()?);
        // Indexing a note also records what it cites.
        Store::healing(&[&store], || visit.index_markdown(&store, &files, progress))?;
        let drift_of = visit.drift_test(Timeout::Brief);
        let notes = files.iter().filter(|file| matches!(file.source, Source::Note | Source::Team));
        Ok(notes.map(|file| (file.label.clone(), drift_of(&file.label))).filter(|(_, it)| it.is_outdated()).collect())
    }

    pub fn note(&self, label: &str, progress: &dyn Progress) -> Result<NoteDetails> {
        self.despite_faults(|memory| memory.try_note(label, progress))
    }

    fn try_note(&self, label: &str, progress: &dyn Progress) -> Result<NoteDetails> {
        let visit = Visit::reading(self)?;
        if label.starts_with(TEAM_PREFIX) {
            return visit.team_details(label);
        }
        let (memory_dir, path) = visit.note_at(label)?;
        let stored =
            memory_dir.read(&path)?.ok_or_else(|| missing(memory_dir, &path).hint("it may have been forgotten"))?;
        let (label, document) = (memory_dir.label(&path), stored.redacted());
        let note = Note::parse(&path, &document);
        let (archive, _) = visit.import(BRIEFLY, progress)?;
        let origin = visit.origin(&archive, &note, &document.text, progress)?;
        let mut operations = visit.history.log(&[memory_dir], RECENT_OPERATIONS)?;
        operations.retain(|operation| operation.paths.contains(&label));
        visit.record_seen(std::slice::from_ref(&label));
        let drift = visit.drift_test(Timeout::Brief)(&label);
        let share = visit.ledger()?.shares()?.into_iter().find(|share| share.origin.as_ref() == Some(&label));
        Ok(NoteDetails {
            card: NoteCard { title: note.title, ..card(memory_dir, &path, &document) },
            file: memory_dir.dir.join(&path).to_string_lossy().into_owned(),
            revision: stored.revision(),
            description: note.description,
            when: Frontmatter::parse(&document.text).get("when"),
            supersedes: note.supersedes,
            text: body(&document, note.body_start),
            drift,
            shared_as: share.map(|share| format!("{}/{}", team::FOLDER, share.note.name)),
            origin: origin.map(|(session, _)| SessionSummary::of(session)),
            operations,
            notices: visit.take_notices(),
        })
    }
}

impl Visit<'_> {
    fn team_card(&self, label: &str, document: &Document) -> NoteCard {
        let card = card(&self.team.memory_dir, label.trim_start_matches(TEAM_PREFIX), document);
        NoteCard { path: label.to_owned(), scope: Scope::Project, pinned: false, team: true, ..card }
    }

    fn team_details(&self, label: &str) -> Result<NoteDetails> {
        let gone = || Error::not_found(format!("there is no team note `{label}`")).hint("it may have been withdrawn");
        let file = self.team_files().into_iter().find(|file| file.label == label).ok_or_else(gone)?;
        let stored = Document::read(&file.location)?.ok_or_else(gone)?;
        let document = stored.redacted();
        let note = Note::parse(label, &document);
        self.note_rival_edits(|rival| rival == label);
        Ok(NoteDetails {
            card: self.team_card(label, &document),
            file: file.location.to_string_lossy().into_owned(),
            revision: stored.revision(),
            description: note.description,
            when: None,
            supersedes: Vec::new(),
            text: body(&document, note.body_start),
            drift: self.drift_test(Timeout::Brief)(label),
            shared_as: None,
            origin: None,
            operations: Vec::new(),
            notices: self.take_notices(),
        })
    }
}

fn body(document: &Document, start: usize) -> String {
    document.text[start..].trim_start_matches(['\r', '\n']).to_owned()
}

fn card(memory_dir: &MemoryDir, path: &str, document: &Document) -> NoteCard {
    let note = Note::parse(path, document);
    NoteCard {
        path: memory_dir.label(path),
        title: clip(&note.title, LISTED_CHARS),
        summary: clip(&note.summary(document), LISTED_CHARS),
        kind: note.kind,
        scope: if memory_dir.is_global() { Scope::Global } else { Scope::Project },
        pinned: note.pinned,
        team: false,
        author: team::author_of(&document.text),
        time: note.date,
    }
}
