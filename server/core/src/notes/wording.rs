//! What saving a note and a dream's rewording of one both do to the text that they are given.

use super::{Frontmatter, LINE_CHARS, summary_line};
use crate::base::text::clip;
use crate::redact::redact;

const TITLE_CHARS: usize = 60;

/// `text` as it may enter a note: without secrets, a byte order mark or Windows line ends.
pub(crate) fn clean_text(text: &str) -> String {
    redact(&text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")).into_owned()
}

/// The title of a note that was given none: its first sentence.
pub(crate) fn title_from(body: &str) -> String {
    let summary = summary_line(body, LINE_CHARS);
    clip(summary.split(". ").next().unwrap_or_default().trim_end_matches('.'), TITLE_CHARS)
}

/// `text` with those keys of its frontmatter set that have a value. The others stay as they are.
pub(crate) fn with_fields<'k>(text: &str, fields: impl IntoIterator<Item = (&'k str, Option<String>)>) -> String {
    let given = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
    given.fold(text.to_owned(), |text, (key, value)| Frontmatter::parse(&text).with_text(key, &value))
}
