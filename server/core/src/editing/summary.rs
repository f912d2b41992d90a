//! What becomes of a note's description and its index line when its text is replaced.

use crate::base::text::one_line;
use crate::language::dates::without_added_dates;
use crate::notes::{Catalog, Document, LINE_CHARS, Note, Pointer, summary_line};
use crate::redact::redact;

/// The words of `body`, apart from their layout and the dates that a dream adds.
pub(super) fn wording(body: &str) -> String {
    one_line(&without_added_dates(body))
}

/// Whether `description` is the start of `body`, as for a note that was given none.
pub(super) fn is_derived(description: &str, body: &str) -> bool {
    repeats(description, &summary_line(&without_added_dates(body), LINE_CHARS))
}

/// Brings the pointer to `path` in line with the note's `new` text. What a person worded in it stays, and is
/// given back if the body changed.
pub(super) fn point_at(catalog: &mut Catalog, path: &str, old: Option<&Document>, new: &Document) -> Option<String> {
    let line = Pointer::line_for(path, new);
    let listed = catalog.pointers().find(|(listed, _)| *listed == path).map(|(_, pointer)| pointer.clone());
    let (Some(old), Some(pointer)) = (old, listed) else {
        catalog.set(path, &line);
        return None;
    };
    let old_line = Pointer::line_for(path, old);
    let old = old.redacted();
    let old_note = Note::parse(path, &old);
    let old_body = &old.text[old_note.body_start..];
    let has_our_summary = repeats(&pointer.summary, &old_note.summary(&old))
        || is_derived(&pointer.summary, old_body)
        || Pointer::parse(&old_line).is_some_and(|ours| ours.summary == pointer.summary);
    let shown = new.redacted();
    let note = Note::parse(path, &shown);
    if !has_our_summary {
        let has_changed = wording(old_body) != wording(&shown.text[note.body_start..]);
        return has_changed.then(|| redact(&pointer.summary).into_owned()).filter(|summary| !summary.is_empty());
    }
    let has_our_title = repeats(&pointer.title, &old_note.title);
    let summary = note.summary(&shown);
    if summary != old_note.summary(&old) || (has_our_title && note.title != old_note.title) {
        let summary = if new.is_surely_read(&summary) { &summary } else { "" };
        catalog.set(path, &if has_our_title { line } else { Pointer::line(&pointer.title, path, summary) });
    }
    None
}

/// Whether `line` is `whole`, perhaps cut short, and apart from the dates that a dream adds.
fn repeats(line: &str, whole: &str) -> bool {
    let line = without_added_dates(line);
    let whole = without_added_dates(whole);
    line == whole || line.strip_suffix('…').is_some_and(|start| whole.starts_with(start))
}
