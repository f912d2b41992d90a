//! The lines of a daily brief that the daemon writes and a purge must know again.

use std::path::Path;

use super::log;

/// The day follows.
pub(crate) const TITLE: &str = "# Brief of ";

pub(crate) fn project_heading(root: &Path) -> String {
    format!("## {}", log::inline(&root.to_string_lossy()))
}

pub(crate) fn check_line(note: &str, remark: &str) -> String {
    format!("**Check {note}:** {remark}.")
}

/// The note that a [`check_line`] is about.
pub(crate) fn checked_note(line: &str) -> Option<&str> {
    Some(line.strip_prefix("**Check ")?.split_once(":**")?.0)
}
