//! One line of an index: `- [Title](file.md) — summary`, in any of the ways that people write it.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Document, Link, LinkKind, Note};
use crate::base::text::{clip, head, one_line};
use crate::redact::redact;

/// The longest index line that dreamkeep writes, in characters.
pub(crate) const LINE_CHARS: usize = 150;

/// More words than this before a link are a sentence that mentions a note, and not a label for it.
const LABEL_WORDS: usize = 5;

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

/// The link that a line is about, and what the line says of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub title: String,
    pub summary: String,
    /// Where the summary starts in the line.
    pub summary_start: usize,
    pub link: Link,
}

impl Pointer {
    /// Reads one line with an inline link.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        super::Page::parse("", line).lines.pop()?.pointer
    }

    /// `link` is the first of `line`. It must stand at the start, after a short label, or in a table's row.
    pub(super) fn of(line: &str, link: &Link, is_row: bool) -> Option<Self> {
        let line = line.trim_end();
        let label =
            after_marker(&line[..link.span.start]).trim_matches(|c: char| c.is_whitespace() || "*_".contains(c));
        let is_label = label.ends_with([':', '—', '–', '-', '→', '>', '('])
            && label.split_whitespace().filter(|word| has_words(word)).count() <= LABEL_WORDS;
        if has_words(label) && !is_row && !is_label {
            return None;
        }
        let after = line.get(link.span.end..)?.trim_start_matches(['*', '_', ')']).trim_start();
        let summary = ["—", "–", "-- ", "- ", ":", "|"].iter().find_map(|dash| after.strip_prefix(dash));
        let summary = summary.unwrap_or(after).trim_start();
        let title = label.trim_matches(|c: char| c.is_whitespace() || "*_|:—–-→>(".contains(c));
        Some(Self {
            title: if link.kind == LinkKind::FileName && has_words(title) { title } else { &link.title }.to_owned(),
            summary_start: line.len() - summary.len(),
            summary: if is_row { summary.trim_end_matches(['|', ' ']) } else { summary }.to_owned(),
            link: link.clone(),
        })
    }

    /// The line for a note. It quotes nothing that may be misread: in an index, that would look certain.
    pub(crate) fn line_for(path: &str, document: &Document) -> String {
        let note = Note::parse(path, document);
        let is_sure = |text: &String| document.is_surely_read(text);
        let summary = Some(note.summary(document)).filter(is_sure).unwrap_or_default();
        let title = Some(note.title).filter(is_sure).unwrap_or_else(|| super::file_name_of(path).to_owned());
        Self::line(&redact(&title), path, &redact(&summary))
    }

    /// A new line for `path`, within the cap unless the path alone is over it.
    pub(crate) fn line(title: &str, path: &str, summary: &str) -> String {
        let target = escape_path(path);
        let title = one_line(title);
        let summary = one_line(summary);
        let escapes = title.matches(['[', ']', '\\']).count();
        let room = LINE_CHARS.saturating_sub("- []()".len() + target.chars().count() + escapes);
        let shown = whole_words(&title, room).unwrap_or_else(|| clip(&title, room.max(8)));
        let shown = shown.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        let link = format!("- [{shown}]({target})");
        let room = LINE_CHARS.saturating_sub(link.chars().count() + " — ".chars().count());
        match whole_words(&summary, room).filter(|_| summary != title) {
            Some(summary) => format!("{link} — {summary}"),
            None => link,
        }
    }

    /// `line`, which this was read from, pointing at `path` instead.
    pub(crate) fn redirect(&self, line: &str, path: &str) -> String {
        let Link { kind, target, span, target_span, .. } = &self.link;
        if *kind != LinkKind::Inline {
            let link = Self::line(&self.title, path, "");
            return [&line[..span.start], &link["- ".len()..], &line[span.end..]].concat();
        }
        let anchor = target.find('#').map_or("", |start| &target[start..]);
        [&line[..target_span.start], &escape_path(path), anchor, &line[target_span.end..]].concat()
    }
}

/// As many words of `text` as fit in `chars` characters, if any do.
fn whole_words(text: &str, chars: usize) -> Option<String> {
    let start = head(text, chars);
    if start.len() == text.len() {
        return Some(text.to_owned()).filter(|text| !text.is_empty());
    }
    // Thai, Chinese and Japanese put no space between words.
    let is_gap = |c: char| matches!(c, ' ' | '\u{0E00}'..='\u{0EFF}' | '\u{3000}'..='\u{9FFF}');
    let words = start[..start.rfind(is_gap)?].trim_end_matches([' ', ',', ';', ':']);
    has_words(words).then(|| format!("{words}…"))
}

/// `line` without its indentation, bullet, number or checkbox.
pub(super) fn after_marker(line: &str) -> &str {
    let text = line.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() < text.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    let item = unnumbered.strip_prefix(marks).filter(|rest| rest.starts_with([' ', '\t']));
    let text = item.map_or(text, str::trim_start);
    ["[ ] ", "[x] ", "[X] "].iter().find_map(|checkbox| text.strip_prefix(checkbox)).unwrap_or(text)
}

pub(super) fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_usual_spelling() {
        for line in [
            "- [A](a b.md) — summary",
            "* [A](./a%20b.md#top) - summary\r\n",
            "[A](<a b.md>): summary",
            "- [x] ⭐ [A](sub/../a%20b.md) summary",
            "- Build tools: [A](a%20b.md) — summary",
            "| [A](a%20b.md) | summary |",
            "12. **[A](a%20b.md \"t\")** – summary",
        ] {
            let pointer = Pointer::parse(line).unwrap();
            assert_eq!(
                (pointer.title.as_str(), pointer.link.path.as_deref(), pointer.summary.as_str()),
                ("A", Some("a b.md"), "summary"),
                "{line}"
            );
        }
        for line in ["- [A](https://example.com/a.md)", "- [A](../a.md)", "- [A](/etc/a.md)", "- [A](a.png)"] {
            assert_eq!(Pointer::parse(line).unwrap().link.path, None, "{line}");
        }
        assert_eq!(Pointer::parse("See [A](a.md) for more"), None);
    }

    #[test]
    fn a_new_line_reads_back_whatever_the_name_starts_with() {
        for path in ["~a.md", " a.md", "\u{3000}a.md", "<a>.md"] {
            assert_eq!(Pointer::parse(&Pointer::line("A", path, "")).unwrap().link.path.unwrap(), path);
        }
    }

    #[test]
    fn a_summary_is_cut_between_words_or_left_out() {
        let title = "t".repeat(125);
        assert!(Pointer::line(&title, "a.md", "A triple-layered defence").ends_with(" — A…"));
        assert!(Pointer::line(&title, "a.md", "Quadruple-layered defence").ends_with("(a.md)"));
    }

    #[test]
    fn a_new_line_fits_and_reads_back_whatever_the_title() {
        for title in ["a](evil.md) [b", "back\\", "two\nlines", &"長".repeat(300)] {
            let line = Pointer::line(title, "notes/é (1).md", &"word ".repeat(80));
            assert!(line.chars().count() <= LINE_CHARS && !line.contains('\n'), "{line}");
            assert_eq!(Pointer::parse(&line).unwrap().link.path.unwrap(), "notes/é (1).md");
        }
    }
}
