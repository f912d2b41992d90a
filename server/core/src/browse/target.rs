//! The Markdown file, or the entry of one, that an id or a path names.

use super::Conversations;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::context::Context;
use crate::index::{MarkdownFile, Passage, Source};
use crate::notes::{self, Document, Entry, MemoryDir, MemoryDirs, Note};
use crate::sessions::Origin;
use crate::team;

pub(crate) struct Target {
    pub label: String,
    pub document: Document,
    /// Whether it is a rule file or an added document, which are only read.
    pub is_outside: bool,
    /// The passage that was named, unless it was the whole file.
    pub(super) passage: Option<Passage>,
}

/// Gives what an id or a path names.
pub(crate) type Find<'a> = &'a dyn Fn(&str) -> Result<Target>;

impl Target {
    /// `list_files` gives all that the caller may read. It is slow, and only called where it is needed.
    pub(crate) fn at_path(
        context: &Context,
        label: &str,
        list_files: impl Fn() -> Result<Vec<MarkdownFile>>,
    ) -> Result<Self> {
        let in_memory = context.memory_dirs.locate(label).and_then(|(memory_dir, path)| {
            let document = team::read_visible(context, memory_dir, &path, &list_files)?;
            Ok(document.map(|document| Self {
                label: memory_dir.label(&path),
                document,
                is_outside: false,
                passage: None,
            }))
        });
        // `./NAME` is how replies show a project's file that has the name of a note.
        let may_be_outside = label.starts_with("./") || !matches!(in_memory, Ok(Some(_)));
        if may_be_outside && let Some(file) = list_files()?.iter().find(|file| file.label == label) {
            return Self::read(file, label);
        }
        match in_memory {
            Ok(Some(target)) => Ok(target),
            Err(refusal) if label.contains(['/', '\\', '.']) && !label.starts_with(notes::TEAM_PREFIX) => Err(refusal),
            _ => Err(Error::unknown_id(label)),
        }
    }

    /// `passage` is what the index of `files` has under `id`.
    pub(crate) fn of_passage(id: &str, passage: Option<Passage>, files: &[MarkdownFile]) -> Result<Self> {
        let file = passage.as_ref().and_then(|passage| files.iter().find(|file| file.label == passage.path));
        Ok(Self { passage, ..Self::read(file.ok_or_else(|| Error::unknown_id(id))?, id)? })
    }

    /// Its folder and its path there, where it is one of the user's notes.
    pub(crate) fn as_note<'d>(&self, memory_dirs: &'d MemoryDirs) -> Result<(&'d MemoryDir, String)> {
        memory_dirs.locate_note(self.label_in_memory()?)
    }

    /// Its label, unless it is a file that dreamkeep may only read.
    pub(crate) fn label_in_memory(&self) -> Result<&str> {
        if self.is_outside {
            return Err(Error::refused(format!("`{}` is a rule file or a document, not a note", self.label))
                .hint("dreamkeep only reads it; change the file itself"));
        }
        Ok(&self.label)
    }

    fn read(file: &MarkdownFile, id: &str) -> Result<Self> {
        let document = Document::read(&file.location)?.ok_or_else(|| Error::unknown_id(id))?;
        let is_outside = matches!(file.source, Source::Rules | Source::Doc);
        Ok(Self { label: file.label.clone(), document, is_outside, passage: None })
    }

    /// Which of the file's `entries` it is, unless it is the whole file.
    pub(super) fn place_among(&self, entries: &[Entry]) -> Result<Option<usize>> {
        let Some(Passage { entry: id, .. }) = &self.passage else { return Ok(None) };
        let place = entries.iter().position(|entry| notes::entry_id(&self.label, entry) == *id);
        place.map(Some).ok_or_else(|| Error::unknown_id(id))
    }

    /// The conversation that it came from.
    pub(crate) fn origin(&self, conversations: &Conversations, progress: &dyn Progress) -> Result<Option<Origin>> {
        let shown = self.document.redacted();
        let note = Note::parse(&self.label, &shown);
        let entries = notes::entries(&shown.text, note.body_start);
        let span = self.place_among(&entries)?.map_or(0..shown.text.len(), |place| entries[place].span.clone());
        conversations.origin(&note, &shown.text[span], progress)
    }

    /// As [`Self::origin`], where having none is an error.
    pub(crate) fn known_origin(&self, conversations: &Conversations, progress: &dyn Progress) -> Result<Origin> {
        self.origin(conversations, progress)?.ok_or_else(|| {
            Error::not_found(format!("no conversation is on record for `{}`", self.label))
                .hint("it was written by hand, or its conversation was never archived")
        })
    }
}
