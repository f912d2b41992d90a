//! The notes of one folder as a model sees them: redacted, and with the draft's edits so far.

use std::collections::BTreeMap;

use crate::notes::{self, Catalog, Changeset, Document, FileKind, Note};
use crate::redact::redact;

#[derive(Debug, Clone)]
pub(super) struct Shown {
    pub note: Note,
    /// With `\n` for every line end.
    pub text: String,
    /// That of the file itself.
    pub revision: String,
    pub has_secret: bool,
}

impl Shown {
    pub(super) fn of(path: &str, document: &Document) -> Self {
        let redacted = redact(&document.text);
        let shown = Document::new(redacted.replace("\r\n", "\n").into_bytes(), document.modified);
        let has_secret = redacted != document.text;
        Self { note: Note::parse(path, &shown), text: shown.text, revision: document.revision(), has_secret }
    }

    pub(super) fn body(&self) -> &str {
        &self.text[self.note.body_start..]
    }

    pub(super) fn document(&self) -> Document {
        Document::new(self.text.clone().into_bytes(), self.note.date.into())
    }

    /// All that search finds it by.
    pub(super) fn prose(&self) -> String {
        [&self.note.title, self.note.description.as_deref().unwrap_or_default(), self.body()].join("\n")
    }
}

/// By path.
pub(super) type Snapshot = BTreeMap<String, Shown>;

/// A note that cannot be read, or is in conflict, is left out: the rules tier reports it.
pub(super) fn take(files: &mut Changeset) -> Snapshot {
    let mut paths = note_paths(files);
    paths.retain(|path| !Catalog::is_own_sub_index(files, path) && notes::conflict(files, path).is_none());
    // A model would copy a wrong guess at the encoding into other files.
    paths.retain(|path| files.read(path).is_ok_and(|note| note.is_some_and(Document::is_certain)));
    paths.into_iter().filter_map(|path| Some((path.clone(), Shown::of(&path, files.read(&path).ok()??)))).collect()
}

/// The notes on disk, and those that `files` adds.
pub(super) fn note_paths(files: &Changeset) -> Vec<String> {
    let listed = files.memory_dir.files().into_iter().map(|file| file.path);
    let mut paths: Vec<String> = listed.chain(files.paths()).filter(|it| FileKind::of(it) == FileKind::Note).collect();
    paths.sort();
    paths.dedup();
    paths
}
