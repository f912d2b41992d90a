//! Secrets in a column that is headed by their name: CSV, Markdown tables and what a database prints.

use std::ops::Range;

use super::assignment::is_password;
use super::label::{Label, Promise};
use super::span::{Slot, following, preceding};
use super::value;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const PADDING: [char; 4] = [' ', '"', '\r', '`'];
/// How far a header may run on either side of the label.
const REACH: usize = 200;

/// The secrets below `label`, if it heads a column.
pub(super) fn column(text: &str, label: &Label) -> Option<Vec<Range<usize>>> {
    let before = preceding(text, label.span.start, REACH);
    let after = following(text, label.span.end, REACH);
    let right = after.trim_start_matches(PADDING);
    let ends_line = right.starts_with('\n') || right.starts_with(r"\n") || right.starts_with(r"\r\n");
    let neighbour = if ends_line { before.trim_end_matches(PADDING).chars().next_back() } else { right.chars().next() };
    let separator = neighbour.filter(|c| SEPARATORS.contains(c) && label.promise != Promise::Unsure)?;
    // In a JSON string the line breaks are escaped.
    let breaks = ["\n", r"\r\n", r"\n"].into_iter();
    let (length, newline) = breaks.filter_map(|it| Some((after.find(it)?, it))).min()?;
    // A line's number, or the name of the string, may stand before the header.
    let before = before.rsplit(newline).next()?.rsplit([':', '→']).next()?;
    let header = &text[label.span.start - before.len()..label.span.end + length];
    let is_names =
        header.chars().all(|c| c == separator || c.is_alphanumeric() || PADDING.contains(&c) || "_-".contains(c));
    // A list in code ends its lines with a comma, and a statement with a semicolon.
    if !is_names || header.trim_end().ends_with([',', ';']) {
        return None;
    }
    let place = before.matches(separator).count();
    let mut at = label.span.end + length + newline.len();
    let mut found = Vec::new();
    for row in text[at..].split(newline) {
        let row_start = at;
        at += row.len() + newline.len();
        if row.contains("--") && !row.contains(char::is_alphanumeric) {
            continue;
        }
        let mut is_quoted = false;
        let borders = row.match_indices(|c| {
            is_quoted ^= c == '"';
            c == separator && !is_quoted
        });
        let borders: Vec<_> = borders.map(|(border, _)| border).collect();
        // A header that comes again reads its own rows, which keeps the scan linear.
        if borders.len() != header.matches(separator).count()
            || row.split(separator).any(|cell| cell.trim_matches(PADDING).ends_with(label.word))
        {
            break;
        }
        let start = place.checked_sub(1).map_or(0, |previous| borders[previous] + 1);
        let cell = row[start..borders.get(place).copied().unwrap_or(row.len())].trim_end();
        let end = row_start + start + cell.len();
        let is_secret = |word: &str| match label.promise {
            Promise::Password => is_password(word, false),
            _ => word.len() >= 16 && value::is_drawn(word),
        };
        found.extend(Slot::at(&text[..end], end - cell.trim_start().len()).secret(is_secret));
    }
    Some(found)
}
