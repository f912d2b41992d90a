//! What becomes of a note's description and its index line when its text is replaced.

use std::collections::HashSet;

use crate::base::text::one_line;
use crate::language::dates::without_added_dates;
use crate::language::topic::topic_words;
use crate::notes::{Catalog, Document, LINE_CHARS, Note, Pointer, summary_line};
use crate::redact::redact;

/// How a new text bears on a line that summed up the old one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Holds,
    /// All that it spoke of is still there, with more on the same subject.
    AddedTo,
    /// Text on its subject is gone, so it may be false.
    Doubtful,
}

pub(super) fn standing(summary: &str, old_body: &str, new_body: &str) -> Standing {
    let old = sentences(old_body);
    let new = sentences(new_body);
    let subject = topic_words(summary);
    let touches = |sentence: &String| !topic_words(sentence).is_disjoint(&subject);
    let is_quoted = sentences(summary).is_subset(&new);
    if !is_quoted && (old.is_disjoint(&new) || old.difference(&new).any(touches)) {
        Standing::Doubtful
    } else if new.difference(&old).any(touches) {
        Standing::AddedTo
    } else {
        Standing::Holds
    }
}

/// Whether `description` is the start of `body`, as for a note that was given none.
pub(super) fn is_derived(description: &str, body: &str) -> bool {
    repeats(description, &summary_line(&without_added_dates(body), LINE_CHARS))
}

/// Brings the pointer to `path` in line with the note's `new` text. What a person worded in it stays, and is
/// given back where the new text may have made it false.
pub(super) fn point_at(catalog: &mut Catalog, path: &str, old: Option<&Document>, new: &Document) -> Option<String> {
    let new = new.redacted();
    let note = Note::parse(path, &new);
    let listed = catalog.pointers().find(|(listed, _)| *listed == path).map(|(_, pointer)| pointer.clone());
    let (Some(old), Some(pointer)) = (old.map(Document::redacted), listed) else {
        catalog.set(path, &Pointer::line(&note.title, path, &note.summary(&new)));
        return None;
    };
    let old_note = Note::parse(path, &old);
    let old_body = &old.text[old_note.body_start..];
    let has_our_title = repeats(&pointer.title, &old_note.title);
    let has_our_summary = repeats(&pointer.summary, &old_note.summary(&old))
        || is_derived(&pointer.summary, old_body)
        || Pointer::parse(&Pointer::line(&old_note.title, path, &old_note.summary(&old)))
            .is_some_and(|ours| ours.summary == pointer.summary);
    if !has_our_summary {
        let is_doubtful = standing(&pointer.summary, old_body, &new.text[note.body_start..]) == Standing::Doubtful;
        return is_doubtful.then(|| redact(&pointer.summary).into_owned()).filter(|summary| !summary.is_empty());
    }
    if note.summary(&new) != old_note.summary(&old) || (has_our_title && note.title != old_note.title) {
        let title = if has_our_title { &note.title } else { &pointer.title };
        catalog.set(path, &Pointer::line(title, path, &note.summary(&new)));
    }
    None
}

/// Whether `line` is `whole`, perhaps cut short, and apart from the dates that a dream adds.
fn repeats(line: &str, whole: &str) -> bool {
    let line = without_added_dates(line);
    let whole = without_added_dates(whole);
    line == whole || line.strip_suffix('…').is_some_and(|start| whole.starts_with(start))
}

fn sentences(text: &str) -> HashSet<String> {
    let text = without_added_dates(text);
    let parts = text.lines().flat_map(|line| line.split(". "));
    parts.map(|part| one_line(part).trim_end_matches('.').to_owned()).filter(|part| !part.is_empty()).collect()
}
