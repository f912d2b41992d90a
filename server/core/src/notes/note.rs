//! What a topic file says about itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Document, Frontmatter};
use crate::base::clock::Time;
use crate::base::text::{clip, one_line};
use crate::language::dates;

/// What a note is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteType {
    User,
    Feedback,
    #[default]
    Project,
    Reference,
}

impl NoteType {
    const ALL: [Self; 4] = [Self::User, Self::Feedback, Self::Project, Self::Reference];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| name.eq_ignore_ascii_case(kind.as_str()))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Feedback => "feedback",
            Self::Project => "project",
            Self::Reference => "reference",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Note {
    /// Its `name`, else its first heading, else its file's name.
    pub title: String,
    pub description: Option<String>,
    pub kind: Option<NoteType>,
    /// The date in its frontmatter.
    pub stated_date: Option<Time>,
    /// Why that date cannot be used, and how to write it.
    pub unreadable_date: Option<String>,
    /// That date, else the file's modification time.
    pub date: Time,
    pub pinned: bool,
    /// The paths or ids of what it replaces.
    pub supersedes: Vec<String>,
    /// The conversation in which Claude Code saved it.
    pub origin_session: Option<String>,
    /// Where a dream took its facts from, latest first: ids of turns and log entries, and paths.
    pub sources: Vec<String>,
    pub body_start: usize,
}

impl Note {
    pub(crate) fn parse(path: &str, document: &Document) -> Self {
        let block = Frontmatter::parse(&document.text);
        let heading = || {
            let first_lines = [document.text.as_str(), &document.text[block.body_start..]]
                .map(|text| text.trim_start().lines().next());
            let first = first_lines.into_iter().find_map(|line| line?.strip_prefix("# "));
            block.title.or(first).map(one_line)
        };
        let file_stem = || std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let written =
            ["modified", "updated", "created", "date"].into_iter().find_map(|key| Some((key, block.plain(key)?)));
        let (stated_date, unreadable_date) = match written.map(|(key, value)| (key, dates::parse_moment(&value))) {
            Some((key, Err(error))) => (
                None,
                Some(format!("under `{key}`, {}; {}", error.message, error.hint.as_deref().unwrap_or("correct it"))),
            ),
            read => (read.and_then(|(_, date)| date.ok()), None),
        };
        let is_set =
            |key| block.plain(key).is_some_and(|value| matches!(value.to_lowercase().as_str(), "true" | "yes"));
        Self {
            title: block.get("name").or_else(|| block.get("title")).or_else(heading).unwrap_or_else(file_stem),
            description: block.get("description"),
            kind: block.plain("type").and_then(|name| NoteType::named(&name)),
            stated_date,
            unreadable_date,
            date: stated_date.unwrap_or_else(|| document.modified.into()),
            pinned: is_set("pinned") || is_set("pin"),
            supersedes: block.list("supersedes"),
            origin_session: block.plain("originSessionId"),
            sources: block.list("sources"),
            body_start: block.body_start,
        }
    }

    /// What keeps the file from being read as its author meant it, and what to do about it.
    pub(crate) fn flaw(path: &str, document: &Document) -> Option<String> {
        let flaw = if !document.is_editable() {
            "it holds bytes that are not text, mixes two encodings or has an unknown one; save it as UTF-8".to_owned()
        } else if let Some(encoding) = document.guessed_encoding() {
            format!("it is not UTF-8, and was read as {encoding}, which is a guess; save it as UTF-8")
        } else {
            format!("{}. Until then the file's own time dates it", Self::parse(path, document).unreadable_date?)
        };
        Some(format!("`{path}`: {flaw}"))
    }

    /// Whether it has the date that saving gives, and no sign of another writer.
    pub(crate) fn looks_saved(&self) -> bool {
        self.stated_date.is_some() && self.origin_session.is_none()
    }

    /// What the note's pointer should say.
    pub(crate) fn summary(&self, document: &Document) -> String {
        self.description.clone().unwrap_or_else(|| summary_line(&document.text[self.body_start..], super::LINE_CHARS))
    }
}

/// The first paragraph of prose in `body`, cut to `chars` characters.
pub(crate) fn summary_line(body: &str, chars: usize) -> String {
    let is_prose =
        |line: &&str| !line.is_empty() && !["#", "```", "~~~", "<!--", "---"].iter().any(|mark| line.starts_with(mark));
    let lines = || body.lines().map(str::trim);
    let paragraph: Vec<&str> = lines().skip_while(|line| !is_prose(line)).take_while(is_prose).take(5).collect();
    let text = if paragraph.is_empty() {
        lines().find(|line| !line.is_empty()).unwrap_or_default().to_owned()
    } else {
        paragraph.join(" ")
    };
    let text = ["- ", "* ", "> ", "# ", "## "].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(&text);
    clip(&one_line(text), chars)
}

/// A file name, without `.md`, that every system accepts and no agent takes for an index or a rule file.
pub(crate) fn file_name_for(title: &str) -> String {
    const LONGEST_BYTES: usize = 48;
    let lower: String = title.nfkc().flat_map(char::to_lowercase).collect();
    let mut name =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if name.len() > LONGEST_BYTES {
        let end = name.floor_char_boundary(LONGEST_BYTES);
        name.truncate(name[..end].rfind('-').filter(|&dash| dash > LONGEST_BYTES / 2).unwrap_or(end));
    }
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    match stem {
        "" if name.is_empty() => "note".to_owned(),
        "memory" | "claude" | "agents" | "gemini" | "con" | "prn" | "aux" | "nul" | "com" | "lpt" => {
            format!("note-{name}")
        }
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::file_name_for;

    #[test]
    fn file_names_are_safe_everywhere() {
        for (title, name) in [
            ("Redis: port/6380?", "redis-port-6380"),
            ("../..", "note"),
            ("Memory", "note-memory"),
            ("MEMORY 2", "note-memory-2"),
            ("COM1", "note-com1"),
            ("キャッシュ 削除", "キャッシュ-削除"),
        ] {
            assert_eq!(file_name_for(title), name);
        }
        assert!(file_name_for(&"語".repeat(200)).len() <= 48);
    }
}
