//! Keeps an update from writing a redaction marker over a secret that a person put in a note.

use crate::base::error::{Error, Result};
use crate::redact::{MARKER, redact};

/// `new`, with each line that is the redacted form of a line of `old` changed back to that line.
pub(crate) fn restore_secrets(old: &str, new: &str) -> Result<String> {
    let shown = redact(old);
    let mut hidden: Vec<(&str, &str)> =
        shown.lines().zip(old.lines()).filter(|(shown, original)| shown != original).collect();
    let mut has_stray_marker = false;
    let mut restored = String::new();
    for line in new.split_inclusive('\n') {
        let text = line.trim_end_matches(['\r', '\n']);
        let place = hidden.iter().position(|(shown, _)| *shown == text && text.contains(MARKER));
        let Some(place) = place else {
            has_stray_marker |= text.contains(MARKER) && !old.contains(text) && !text.starts_with("description:");
            restored += line;
            continue;
        };
        restored = restored + hidden.remove(place).1 + &line[text.len()..];
    }
    // A secret of several lines is shown with one marker, and cannot be put back line by line.
    let is_partly_restored = hidden.iter().any(|(shown, _)| !shown.contains(MARKER)) && new.contains(MARKER);
    if (has_stray_marker && !hidden.is_empty()) || is_partly_restored {
        return Err(Error::refused(format!(
            "the note holds a secret that is shown as {MARKER}, and this update would overwrite it"
        ))
        .hint(format!("keep each line with {MARKER} exactly as it was shown, or ask the user to edit the file")));
    }
    Ok(restored)
}
