//! What becomes of one file that two machines have. It depends on nothing but the two texts and their pasts.

use super::lines::{self, Outline, Overlap};
use super::past::Past;
use crate::notes::{self, Document, FileKind, Frontmatter};

/// One machine's file, which is the present version of its past. Where the two disagree, nothing is known of it.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub document: Option<&'a Document>,
    pub past: &'a Past,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Theirs is the same or older.
    Ours,
    /// Ours is older, or is gone while they edited it. Theirs may be no file.
    Theirs,
    Merged(String),
    /// Both changed it, and one text cannot hold both changes.
    Conflict,
}

pub(super) fn decide(kind: FileKind, ours: Side, theirs: Side) -> Verdict {
    let is_unknown = |side: Side| side.document.is_none() && !side.past.is_gone();
    if is_unknown(theirs) || (kind == FileKind::Log && theirs.document.is_none()) {
        // How long logs are kept is each machine's own setting.
        return Verdict::Ours;
    }
    if is_unknown(ours) {
        // We have had a later text, and do not know that it was deleted.
        let is_old = ours.past.includes(theirs.past) && ours.past.present() != theirs.past.present();
        return if is_old { Verdict::Ours } else { Verdict::Theirs };
    }
    if ours.past.present() == theirs.past.present() || ours.past.includes(theirs.past) {
        return Verdict::Ours;
    }
    if theirs.past.includes(ours.past) {
        return Verdict::Theirs;
    }
    if kind != FileKind::Index && ours.document.is_none() {
        return Verdict::Theirs;
    }
    // A wrong guess at their encoding would be final in a file that has another.
    let guess = |side: Side| side.document.and_then(Document::guessed_encoding);
    let would_convert = guess(theirs).is_some() && guess(theirs) != guess(ours);
    if would_convert || !ours.document.into_iter().chain(theirs.document).all(Document::is_editable) {
        return Verdict::Conflict;
    }
    let base = ours.past.base(theirs.past);
    let our_text = ours.document.map_or("", |document| &document.text);
    let merged = match (kind, theirs.document.map(|document| document.text.as_str())) {
        (FileKind::Index, text) => merge_index(base, our_text, text.unwrap_or_default()),
        (FileKind::Note, Some(text)) => base.and_then(|base| merge_note(base, our_text, text)),
        (FileKind::Log, Some(text)) => base.and_then(|base| merge_log(base, our_text, text)),
        (_, None) => None,
    };
    match merged {
        Some(text) if theirs.document.is_some() && text.trim_end() == our_text.trim_end() => Verdict::Ours,
        Some(text) => Verdict::Merged(text),
        None => Verdict::Conflict,
    }
}

fn merge_index(base: Option<&Outline>, ours: &str, theirs: &str) -> Option<String> {
    let base = base.cloned().unwrap_or_else(|| Outline::common(ours, theirs));
    lines::merge(&base, ours, theirs, Overlap::KeepAll)
}

fn merge_note(base: &Outline, ours: &str, theirs: &str) -> Option<String> {
    let merged = lines::merge(base, ours, theirs, Overlap::KeepAdditions)?;
    let modified = |text: &str| Frontmatter::parse(text).get("modified");
    Some(match modified(theirs).filter(|later| modified(&merged).is_some_and(|own| own < *later)) {
        Some(later) => Frontmatter::parse(&merged).with("modified", Some(&later)),
        None => merged,
    })
}

/// Two machines can hold the same entries in another order, which is no edit.
fn merge_log(base: &Outline, ours: &str, theirs: &str) -> Option<String> {
    let merged = lines::merge(base, ours, theirs, Overlap::Refuse)?;
    let entries = Vec::from_iter(notes::entries(&merged, 0).into_iter().map(|entry| &merged[entry.span]));
    let is_doubled = entries.iter().enumerate().any(|(at, entry)| entries[..at].contains(entry));
    (!is_doubled).then_some(merged)
}
