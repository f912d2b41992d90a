//! Saving and forgetting notes: the topic file first, its pointer second.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compose::{Composer, check_pin, missing, summary};
use super::{Memory, Scope, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::Unwatched;
use crate::base::text::clip;
use crate::base::{digest, limits};
use crate::history::{Intent, OperationKind};
use crate::notes::is_entry_id;
use crate::notes::{self, Catalog, Document, FileKind, Frontmatter, MemoryDir, Note, NoteType};
use crate::redact::redact;
use crate::sessions;
use crate::sessions::Archive;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewNote {
    pub title: String,
    /// Markdown: the fact, and why
    pub content: String,
    /// user: who they are. feedback: how to work. project: facts, decisions. reference: where things are
    #[serde(rename = "type")]
    #[schemars(required)]
    pub kind: Option<NoteType>,
    /// One line for the index
    pub description: Option<String>,
    /// Replace this existing note
    pub path: Option<String>,
    /// From memory_expand; a stale one is refused
    pub revision: Option<String>,
    /// global: in every project
    pub scope: Option<Scope>,
    /// Keep in the index; then only a person can change it
    pub pin: Option<bool>,
    /// Path or id of what this makes outdated
    pub supersedes: Option<String>,
    /// When it applies: command:GLOB or path:GLOB
    pub when: Option<String>,
    /// A person's word that a pinned note may change. No tool can give it.
    #[serde(skip)]
    pub force: bool,
}

impl NewNote {
    /// With an empty `title`, a new note is named after its first words, and an updated one keeps its name.
    pub fn new(title: impl Into<String>, content: impl Into<String>) -> Self {
        Self { title: title.into(), content: content.into(), ..Self::default() }
    }
}

/// A note that was written or forgotten.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Saved {
    pub id: String,
    pub path: String,
    pub revision: String,
    /// What `undo` takes. Absent where the note already said exactly this.
    pub operation: Option<String>,
    /// Existing notes that are close to this one.
    pub similar: Vec<String>,
    #[serde(skip)]
    pub is_forgotten: bool,
    pub notices: Vec<String>,
}

impl Memory {
    pub fn write(&self, request: &NewNote) -> Result<Saved> {
        check(request)?;
        let visit = Visit::writing(self)?;
        let (memory_dir, existing) = visit.destination(request)?;
        let supersedes = request.supersedes.as_deref().map(|id| visit.superseded(id)).transpose()?;
        let composer = Composer {
            request,
            supersedes,
            author: self.guest().map(|guest| guest.name.clone()),
            now: self.clock.now(),
        };
        visit.observe(memory_dir, existing.as_deref())?;

        let ((path, text, similar), operation) =
            visit.history.transact(memory_dir, &Intent::new(OperationKind::Write), |changes| {
                let mut catalog = if existing.is_some() { Catalog::load_all(changes) } else { Catalog::load(changes) }?;
                let old = existing.as_deref().map(|path| changes.read(path).map(|old| old.cloned())).transpose()?;
                let (path, similar) = match &existing {
                    Some(path) => {
                        visit.notify(composer.update(changes, path)?);
                        (path.clone(), Vec::new())
                    }
                    None => composer.create(changes, &catalog)?,
                };
                let document = changes.read(&path)?.cloned().ok_or_else(|| missing(memory_dir, &path))?;
                if changes.is_edited(&path) || !catalog.pointers().any(|(listed, _)| listed == path) {
                    let kept = summary::point_at(&mut catalog, &path, old.flatten().as_ref(), &document);
                    visit.notify(kept.map(|kept| {
                        format!("Its hand-written index line still says \"{kept}\". If that no longer holds, edit the index.")
                    }));
                    catalog.meet_caps(changes);
                    catalog.save(changes)?;
                    visit.notify(catalog.notices);
                }
                Ok((path, document, similar))
            })?;
        if operation.is_some() {
            visit.record_written(memory_dir, &path);
            visit.notify(visit.observe(memory_dir, Some(&path)).err().map(|error| error.message));
        }
        let similar = similar.iter().map(|path| memory_dir.label(path)).collect();
        if [Some(&request.title), Some(&request.content), request.description.as_ref()]
            .into_iter()
            .flatten()
            .any(|text| redact(text) != *text)
        {
            visit.notify(["Something that looked like a secret was left out of the note.".to_owned()]);
        }
        Ok(Saved { similar, ..saved(&visit, memory_dir, &path, &text, operation.map(|operation| operation.id)) })
    }

    /// Retires the note that `id` names or is part of. `force` is a person's word that a pinned one may go.
    pub fn forget(&self, id: &str, force: bool) -> Result<Saved> {
        let visit = Visit::writing(self)?;
        if sessions::parse_id(crate::notes::split_part(id).0).is_some() {
            return Err(Error::refused(format!("`{id}` is part of a conversation, and only notes can be forgotten"))
                .hint("to correct it, save a note that supersedes it; a person can erase it with `dreamkeep forget ID --purge`"));
        }
        let (memory_dir, path) = visit.note_named(id.trim())?;
        let (intent, seen) = (Intent::new(OperationKind::Forget), memory_dir.read(&path)?);
        let seen = seen.ok_or_else(|| missing(memory_dir, &path))?;
        check_pin(memory_dir, &path, &seen, force)?;
        let marked = visit.retract(memory_dir, &intent.id, &Note::parse(&path, &seen), &seen.text);
        let ((document, left), operation) = visit.history.transact(memory_dir, &intent, |changes| {
            let document = changes.read(&path)?.cloned().ok_or_else(|| missing(memory_dir, &path))?;
            check_pin(memory_dir, &path, &document, force)?;
            Ok((document, Catalog::remove_note(changes, &path)?))
        })?;
        visit.notify(left);
        let marked = marked.and_then(|()| visit.dreams.settle_retraction(&intent.id));
        visit.notify(marked.err().map(|error| format!("its source turns are not marked: {}", error.message)));
        Ok(Saved {
            is_forgotten: true,
            ..saved(&visit, memory_dir, &path, &document, operation.map(|operation| operation.id))
        })
    }
}

impl Visit<'_> {
    fn destination(&self, request: &NewNote) -> Result<(&MemoryDir, Option<String>)> {
        let is_global = request.scope == Some(Scope::Global);
        if is_global {
            self.memory_dirs.check_global()?;
        }
        let Some(path) = &request.path else {
            return Ok((if is_global { &self.memory_dirs.global } else { &self.memory_dirs.main }, None));
        };
        let label = if is_global && !path.starts_with(notes::GLOBAL_PREFIX) {
            self.memory_dirs.global.label(path)
        } else {
            path.clone()
        };
        let is_ambiguous = label.starts_with("./");
        let (memory_dir, path) = if is_ambiguous { self.note_named(&label) } else { self.note_at(&label) }?;
        Ok((memory_dir, Some(path)))
    }

    /// The note that an id or a path names.
    pub(super) fn note_named(&self, id: &str) -> Result<(&MemoryDir, String)> {
        let target = self.find(id, &Unwatched)?;
        if target.is_outside {
            return Err(Error::refused(format!("`{}` is a rule file or a document, not a note", target.label))
                .hint("dreamkeep only reads it; change the file itself"));
        }
        self.note_at(&target.label)
    }

    pub(super) fn note_at(&self, label: &str) -> Result<(&MemoryDir, String)> {
        let (memory_dir, path) = self.memory_dirs.locate(label)?;
        match FileKind::of(&path) {
            FileKind::Note => Ok((memory_dir, path)),
            _ => Err(Error::refused(format!("`{label}` is an index or a log, not a note"))
                .hint("the index follows the notes, and logs are only added to")),
        }
    }

    /// How a note names what it supersedes: a note by its path, anything else by its entry's or turn's id.
    fn superseded(&self, id: &str) -> Result<String> {
        let entry = crate::notes::split_part(id).0;
        if let Some((session, turn)) = sessions::parse_id(entry) {
            let session = Archive::open(&self.memory.places)?.session(session)?;
            let is_known = session.is_some_and(|session| turn.is_none_or(|turn| turn < session.next_number));
            return if is_known { Ok(entry.to_owned()) } else { Err(Error::unknown_id(id)) };
        }
        let target = self.find(id, &Unwatched)?;
        let is_whole = !is_entry_id(entry)
            || notes::entries(&target.document.text, Frontmatter::parse(&target.document.text).body_start).len() == 1;
        Ok(if is_whole { target.label } else { entry.to_owned() })
    }

    /// Our write is about to move the note's date, and its relative dates must not move along.
    pub(super) fn observe(&self, memory_dir: &MemoryDir, note: Option<&str>) -> Result<()> {
        let Some(path) = note else { return Ok(()) };
        let observe = |document| self.dreams.observe(&memory_dir.label(path), &document, self.memory.clock.today());
        memory_dir.read(path)?.map_or(Ok(()), observe)
    }
}

pub(super) fn saved(
    visit: &Visit,
    memory_dir: &MemoryDir,
    path: &str,
    document: &Document,
    operation: Option<String>,
) -> Saved {
    let (label, text) = (memory_dir.label(path), redact(&document.text));
    let first = notes::entries(&text, Frontmatter::parse(&text).body_start).into_iter().next();
    let id = first.map_or(label.clone(), |entry| crate::notes::entry_id(&label, &entry));
    Saved {
        id,
        path: label,
        revision: digest::revision(&document.bytes),
        operation,
        similar: Vec::new(),
        is_forgotten: false,
        notices: visit.take_notices(),
    }
}

fn check(request: &NewNote) -> Result<()> {
    let fields = [&request.description, &request.when, &request.supersedes].into_iter().flatten();
    if request.content.len() + request.title.len() + fields.map(String::len).sum::<usize>() > limits::NOTE_BYTES {
        return Err(
            Error::invalid("the note is over 1 MiB").hint("keep a note to one topic, and point to large files by path")
        );
    }
    if request.content.trim().is_empty() {
        return Err(
            Error::invalid("the note has no content").hint("give the fact to remember; to remove a note, forget it")
        );
    }
    if request.content.contains('\0') {
        return Err(Error::invalid("the note holds zero bytes, and so is not text").hint("give it as UTF-8"));
    }
    if request.revision.is_some() && request.path.is_none() {
        return Err(Error::invalid("a revision was given, but no path").hint("give the path of the note to update"));
    }
    if let Some(when) = &request.when {
        let glob = ["command:", "path:"]
            .iter()
            .find_map(|kind| when.strip_prefix(kind))
            .filter(|glob| !glob.trim().is_empty());
        if glob.is_none_or(|glob| globset::Glob::new(glob).is_err()) {
            return Err(Error::invalid(format!("`{}` is no condition", clip(when, 100)))
                .hint("write `when` as command:GLOB or path:GLOB, such as \"command:npm *\""));
        }
    }
    Ok(())
}
