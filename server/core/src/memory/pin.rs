//! Pinning a note, which changes neither its words nor its date.

use super::compose::missing;
use super::write::saved;
use super::{Memory, Saved, Visit};
use crate::base::clock;
use crate::base::error::Result;
use crate::history::{Intent, OperationKind};
use crate::notes::{Catalog, Frontmatter, Note, Pointer};
use crate::redact::redact;

impl Memory {
    /// Pins or unpins the note at `label`. This is a person's decision, and no tool offers it.
    pub fn pin(&self, label: &str, is_pinned: bool) -> Result<Saved> {
        let visit = Visit::writing(self)?;
        let (memory_dir, path) = visit.note_at(label)?;
        visit.observe(memory_dir, Some(&path))?;
        let (document, operation) =
            visit.history.transact(memory_dir, &Intent::new(OperationKind::Write), |changes| {
                let old = changes.read(&path)?.cloned().ok_or_else(|| missing(memory_dir, &path))?;
                let note = Note::parse(&path, &old);
                if note.pinned == is_pinned {
                    return Ok(old);
                }
                let mut text = Frontmatter::parse(&old.text).with("pin", None);
                text = Frontmatter::parse(&text).with("pinned", is_pinned.then_some("true"));
                // Its date was the file's, which is about to move.
                if note.stated_date.is_none() {
                    text = Frontmatter::parse(&text).with("modified", Some(&clock::format(note.date)));
                }
                changes.write(&path, &text)?;
                let mut catalog = Catalog::load(changes)?;
                if is_pinned {
                    catalog.bring_to_main(
                        &path,
                        &Pointer::line(&redact(&note.title), &path, &redact(&note.summary(&old))),
                    );
                    catalog.meet_caps(changes);
                    catalog.save(changes)?;
                    visit.notify(catalog.notices);
                }
                changes.read(&path)?.cloned().ok_or_else(|| missing(memory_dir, &path))
            })?;
        Ok(saved(&visit, memory_dir, &path, &document, operation.map(|operation| operation.id)))
    }
}
