//! One line of an index: `- [Title](file.md) — hook`, in any of the ways that people write it.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, Parser, Tag};

use super::is_markdown;
use crate::base::text::{clip, one_line};

/// The longest index line, in characters.
pub(crate) const LINE_CHARS: usize = 150;

const UNSAFE_IN_LINK: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'#')
    .add(b'%')
    .add(b'?')
    .add(b'"')
    .add(b':')
    .add(b'\\');

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub title: String,
    /// The file within the memory folder; `None` for a link to anything else.
    pub path: Option<String>,
    /// The link as it is written, and where in the line.
    pub target: String,
    target_span: Range<usize>,
    pub hook: String,
    /// Where the hook starts in the line.
    pub hook_start: usize,
}

impl Pointer {
    /// Reads a line that starts with a link, after any bullet, number or emphasis.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let line = line.trim_end();
        let lead = line.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || "-*+•._)".contains(c));
        let lead = ["[ ] ", "[x] "].iter().find_map(|checkbox| lead.strip_prefix(checkbox)).unwrap_or(lead);
        let title_start = line.len() - lead.strip_prefix('[')?.len();
        let title_end = title_start + closing(&line[title_start..], '[', ']')?;
        let link_start = line.len() - line[title_end..].strip_prefix("](")?.len();
        let link_end = link_start + closing(&line[link_start..], '(', ')')?;
        let link = &line[link_start..link_end];
        let target_span = match link.strip_prefix('<').and_then(|inner| inner.find('>')) {
            Some(length) => link_start + 1..link_start + 1 + length,
            None => link_start..link_start + link.find(" \"").or_else(|| link.find(" '")).unwrap_or(link.len()),
        };
        let after = line[link_end + 1..].trim_start_matches(['*', '_']).trim_start();
        let hook = ["—", "–", "-- ", "- ", ":", "|"]
            .iter()
            .find_map(|dash| after.strip_prefix(dash))
            .unwrap_or(after)
            .trim_start();
        let target = line[target_span.clone()].trim();
        Some(Self {
            title: line[title_start..title_end].replace("\\[", "[").replace("\\]", "]").replace("\\\\", "\\"),
            path: local_path(target),
            target: target.to_owned(),
            target_span,
            hook: hook.to_owned(),
            hook_start: line.len() - hook.len(),
        })
    }

    /// A new line for `path`, within the cap unless the path alone is over it.
    pub(crate) fn line(title: &str, path: &str, hook: &str) -> String {
        Self::line_to(title, &escape_path(path), hook)
    }

    /// This pointer as a new line. The link keeps its spelling, unless it would then lead elsewhere.
    pub(crate) fn shortened(&self) -> String {
        let target = if self.target.contains(' ') { format!("<{}>", self.target) } else { self.target.clone() };
        let line = Self::line_to(&self.title, &target, &self.hook);
        match &self.path {
            Some(path) if Self::parse(&line).is_none_or(|new| new.path != self.path) => {
                let anchor = self.target.split_once('#').map(|(_, anchor)| format!("#{}", escape(anchor)));
                Self::line_to(&self.title, &(escape_path(path) + &anchor.unwrap_or_default()), &self.hook)
            }
            _ => line,
        }
    }

    fn line_to(title: &str, target: &str, hook: &str) -> String {
        let (title, hook) = (one_line(title), one_line(hook));
        let escapes = title.matches(['[', ']', '\\']).count();
        let room = LINE_CHARS.saturating_sub("- []()".len() + target.chars().count() + escapes);
        let shown = clip(&title, room.max(8)).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        let link = format!("- [{shown}]({target})");
        match LINE_CHARS.saturating_sub(link.chars().count() + " — ".chars().count()) {
            room if room >= hook.chars().count().min(8) && !hook.is_empty() && hook != title => {
                format!("{link} — {}", clip(&hook, room))
            }
            _ => link,
        }
    }

    /// `line`, which this was read from, pointing at `path` instead.
    pub(crate) fn redirect(&self, line: &str, path: &str) -> String {
        let anchor = self.target.find('#').map_or("", |start| &self.target[start..]);
        [&line[..self.target_span.start], &escape_path(path), anchor, &line[self.target_span.end..]].concat()
    }
}

/// The files of the memory folder that `markdown` links to, anywhere in its text.
pub(crate) fn linked_paths(markdown: &str) -> Vec<String> {
    let path = |event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => local_path(&dest_url),
        _ => None,
    };
    Parser::new(crate::base::limits::parsed_part(markdown)).filter_map(path).collect()
}

/// Escapes what would end a link, and leaves other scripts readable.
fn escape(text: &str) -> String {
    let escape = |c: char| {
        if c.is_ascii() {
            utf8_percent_encode(c.encode_utf8(&mut [0; 4]), UNSAFE_IN_LINK).to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect()
}

fn escape_path(path: &str) -> String {
    let escaped = escape(path);
    // It would read as the home folder, or lose its first character.
    if escaped.starts_with(|c: char| c == '~' || c.is_whitespace()) { format!("./{escaped}") } else { escaped }
}

fn local_path(target: &str) -> Option<String> {
    let file = target.split(['#', '?']).next()?;
    if file.contains(':') || file.starts_with(['/', '~', '\\']) {
        return None;
    }
    let decoded = percent_decode_str(file).decode_utf8().ok()?.replace('\\', "/");
    let parts: Vec<&str> = decoded.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    (is_markdown(&decoded) && !parts.contains(&"..")).then(|| parts.join("/"))
}

/// Where the bracket that was opened just before `text` closes.
fn closing(text: &str, open: char, close: char) -> Option<usize> {
    let (mut depth, mut is_escaped) = (0, false);
    text.char_indices().find_map(|(at, c)| {
        if std::mem::take(&mut is_escaped) {
            return None;
        }
        is_escaped = c == '\\';
        depth += i32::from(c == open) - i32::from(c == close);
        (depth < 0).then_some(at)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_usual_spelling() {
        for line in [
            "- [A](a b.md) — hook",
            "* [A](./a%20b.md#top) - hook\r\n",
            "[A](<a b.md>): hook",
            "12. **[A](a%20b.md \"t\")** – hook",
        ] {
            let pointer = Pointer::parse(line).unwrap();
            assert_eq!(
                (pointer.title.as_str(), pointer.path.as_deref(), pointer.hook.as_str()),
                ("A", Some("a b.md"), "hook"),
                "{line}"
            );
        }
        for line in ["- [A](https://example.com/a.md)", "- [A](../a.md)", "- [A](/etc/a.md)", "- [A](a.png)"] {
            assert_eq!(Pointer::parse(line).unwrap().path, None, "{line}");
        }
        assert_eq!(Pointer::parse("See [A](a.md) for more"), None);
    }

    #[test]
    fn a_shortened_line_leads_to_the_same_note() {
        for (link, shortened) in [
            ("a b.md#top", "<a b.md#top>"),
            ("./a%20b.md \"t\"", "./a%20b.md"),
            ("a -> b.md#top", "a%20-%3E%20b.md#top"),
            (" <a>b.md", "%3Ca%3Eb.md"),
            ("a(b.md \")\"", "a%28b.md"),
        ] {
            let pointer = Pointer::parse(&format!("* [A]({link}): hook")).unwrap();
            assert_eq!(pointer.shortened(), format!("- [A]({shortened}) — hook"));
            assert_eq!(Pointer::parse(&pointer.shortened()).unwrap().path, pointer.path);
        }
    }

    #[test]
    fn a_new_line_reads_back_whatever_the_name_starts_with() {
        for path in ["~a.md", " a.md", "\u{3000}a.md", "<a>.md"] {
            assert_eq!(Pointer::parse(&Pointer::line("A", path, "")).unwrap().path.unwrap(), path);
        }
    }

    #[test]
    fn a_new_line_fits_and_reads_back_whatever_the_title() {
        for title in ["a](evil.md) [b", "back\\", "two\nlines", &"長".repeat(300)] {
            let line = Pointer::line(title, "notes/é (1).md", &"word ".repeat(80));
            assert!(line.chars().count() <= LINE_CHARS && !line.contains('\n'), "{line}");
            assert_eq!(Pointer::parse(&line).unwrap().path.unwrap(), "notes/é (1).md");
        }
    }
}
