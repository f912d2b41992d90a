//! Splits Markdown into entries: a heading with the text under it.

use std::ops::Range;

use chrono::{NaiveDate, NaiveTime};

use crate::base::clock::{self, Time};
use crate::base::{digest, limits};
use crate::language::dates;
use crate::redact::redact;

const ID_LENGTH: usize = 9;

/// A section of a file, or all of a file that has no headings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// Redacted, so that a file and its redacted text give the same ids. Empty for text above the first heading.
    pub heading: String,
    /// How many entries above it have the same heading.
    pub repeat: usize,
    /// The headings that enclose it, outermost first.
    pub parents: Vec<String>,
    /// Its bytes in the file, heading included, without blank lines at either end.
    pub span: Range<usize>,
}

impl Entry {
    /// Its heading, without the time that a log entry starts with.
    pub(crate) fn title(&self) -> &str {
        self.heading
            .split_once(' ')
            .filter(|(first, _)| clock_time(first).is_some())
            .map_or(&self.heading, |(_, rest)| rest.trim_start())
    }

    /// The time that its headings give, in a file whose name gives `day`.
    pub(crate) fn time(&self, day: Option<NaiveDate>) -> Option<Time> {
        let mut headings = [&self.heading].into_iter().chain(self.parents.iter().rev());
        match day {
            Some(day) => {
                let time = headings.find_map(|heading| heading.split(' ').take(2).find_map(clock_time));
                Some(clock::local_moment(day, time.unwrap_or_default()))
            }
            None => headings.find_map(|heading| dates::parse_moment(heading).ok()),
        }
    }
}

/// An id made of the path and the heading, so that it survives a rebuild and edits elsewhere in the file.
/// Notes and digests store such ids, so how they are made is part of the data format.
pub(crate) fn entry_id(label: &str, entry: &Entry) -> String {
    let repeat = entry.repeat.to_string();
    format!("m{}", digest::short_id(&[label.as_bytes(), entry.heading.as_bytes(), repeat.as_bytes()], ID_LENGTH))
}

pub(crate) fn is_entry_id(text: &str) -> bool {
    text.strip_prefix('m').is_some_and(|rest| digest::is_short_id(rest, ID_LENGTH))
}

/// `ID.3` names the third passage of `ID`.
pub(crate) fn split_part(id: &str) -> (&str, u32) {
    let part = id.rsplit_once('.').and_then(|(entry, part)| Some((entry, part.parse::<u32>().ok()?.saturating_sub(1))));
    part.unwrap_or((id, 0))
}

fn clock_time(word: &str) -> Option<NaiveTime> {
    NaiveTime::parse_from_str(word, "%H:%M").ok()
}

/// The day that a file's name starts with, as a log's does.
pub(crate) fn day_in_name(path: &str) -> Option<NaiveDate> {
    let name = path.rsplit(['/', '\\', ':']).next()?;
    NaiveDate::parse_from_str(name.get(..10)?, "%Y-%m-%d").ok()
}

/// Follows fenced code blocks through a file, line by line.
#[derive(Default)]
pub(crate) struct Fences {
    open: Option<(char, usize)>,
}

impl Fences {
    /// Whether `line` is a fence or stands between two.
    pub(crate) fn is_code(&mut self, line: &str) -> bool {
        let line = line.trim();
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'));
        let fence = mark
            .map(|mark| (mark, line.len() - line.trim_start_matches(mark).len()))
            .filter(|&(_, length)| length >= 3);
        match (self.open, fence) {
            (None, Some((_, length))) if !line[length..].contains('`') => self.open = fence,
            (None, _) => return false,
            (Some((open, at_least)), Some((mark, length)))
                if mark == open && length >= at_least && length == line.len() =>
            {
                self.open = None
            }
            (Some(_), _) => {}
        }
        true
    }

    /// The fence that would end the block which is open.
    pub(super) fn closing(&self) -> Option<String> {
        self.open.map(|(mark, length)| mark.to_string().repeat(length))
    }
}

/// The level and text of a heading line.
pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches('#');
    let level = line.len() - text.len();
    ((1..=6).contains(&level) && text.starts_with([' ', '\t'])).then(|| (level, text.trim()))
}

/// The entries of `text` from `body_start` on. A heading that only introduces deeper ones is no entry.
/// A note that is all frontmatter has that as its entry.
pub(crate) fn entries(text: &str, body_start: usize) -> Vec<Entry> {
    let mut entries = Vec::<Entry>::new();
    let mut outline = Vec::<(usize, String)>::new();
    let mut fences = Fences::default();
    let mut end = body_start;
    let mut is_bare_heading = false;
    for line in text[body_start..].split_inclusive('\n') {
        let span = end..end + line.trim_end_matches(['\r', '\n']).len();
        end += line.len();
        let is_code = fences.is_code(line);
        if let Some((level, title)) = heading(line).filter(|_| !is_code && entries.len() < limits::ENTRIES) {
            if is_bare_heading && outline.last().is_some_and(|(above, _)| *above < level) {
                entries.pop();
            }
            outline.retain(|(above, _)| *above < level);
            let title = crate::base::text::clip(&redact(title), 200);
            entries.push(Entry {
                heading: title.clone(),
                repeat: 0,
                parents: outline.iter().map(|(_, title)| title.clone()).collect(),
                span,
            });
            outline.push((level, title));
            is_bare_heading = true;
        } else if !line.trim().is_empty() {
            match entries.last_mut() {
                Some(entry) => entry.span.end = span.end,
                None => entries.push(Entry { heading: String::new(), repeat: 0, parents: Vec::new(), span }),
            }
            is_bare_heading = false;
        }
    }
    if entries.is_empty() && body_start > 0 {
        entries.push(Entry {
            heading: String::new(),
            repeat: 0,
            parents: Vec::new(),
            span: 0..text[..body_start].trim_end().len(),
        });
    }
    let mut seen = std::collections::HashMap::new();
    for entry in &mut entries {
        entry.repeat = *seen.entry(entry.heading.clone()).and_modify(|count| *count += 1).or_insert(0);
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::entries;

    #[test]
    fn a_secret_in_a_heading_gives_the_same_ids_before_and_after_redaction() {
        let text = "## Set password=hunter2Xq9z\none\n## Set password=tr0ub4dorZ7\ntwo\n";
        let ids = |text: &str| Vec::from_iter(entries(text, 0).iter().map(|entry| super::entry_id("a.md", entry)));
        assert_ne!(super::redact(text), text);
        assert_eq!(ids(text), ids(&super::redact(text)));
    }

    #[test]
    fn splits_at_headings_outside_code() {
        let text = "intro\r\n\r\n# Day\n\n## 09:00 One\n```sh\n# comment\n```\n\n## 10:00 Two\n## 11:00 Three\n#tag\n";
        let found = entries(text, 0);
        let texts: Vec<&str> = found.iter().map(|entry| &text[entry.span.clone()]).collect();
        assert_eq!(texts, ["intro", "## 09:00 One\n```sh\n# comment\n```", "## 10:00 Two", "## 11:00 Three\n#tag"]);
        assert_eq!(found[1].parents, ["Day"]);
    }
}
