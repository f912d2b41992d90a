//! The YAML block on top of a note, read and edited one field at a time.
//!
//! Models often write invalid YAML (`description: Rule: retry twice`), so one bad field must not hide
//! the others, and an edit must leave every other line as it was.

use std::ops::Range;

use super::heading;
use crate::base::encoding;

/// A longer value is taken as plain text, which bounds the YAML parser's work.
const YAML_VALUE_BYTES: usize = 8 * 1024;

#[derive(Debug, Clone)]
struct Field<'a> {
    key: &'a str,
    indent: usize,
    /// Its lines in the file.
    span: Range<usize>,
    value_start: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Frontmatter<'a> {
    text: &'a str,
    /// Those at the top and those under `metadata:`, where Claude Code moves some.
    fields: Vec<Field<'a>>,
    /// What stands above the block.
    pub title: Option<&'a str>,
    /// Where the closing `---` starts.
    closing: Option<usize>,
    /// Where the text after the block starts: 0 when there is no block.
    pub body_start: usize,
}

impl<'a> Frontmatter<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        Self::find(text).unwrap_or(Self { text, fields: Vec::new(), title: None, closing: None, body_start: 0 })
    }

    fn find(text: &'a str) -> Option<Self> {
        let mut offset = 0;
        let mut lines = text.split_inclusive('\n').map(|line| {
            offset += line.len();
            (offset - line.len()..offset, line.trim_end())
        });
        // People leave blank lines, a comment or a title above the block, and joining files leaves byte order marks.
        let mut next =
            || lines.by_ref().map(|(_, line)| line.trim_start_matches('\u{FEFF}')).find(|line| !line.is_empty());
        let mut title = None;
        let mut is_on_top = true;
        loop {
            match next()? {
                "---" => break,
                line if line.starts_with("<!--") && line.ends_with("-->") => {}
                _ if title.is_some() => return None,
                line => title = Some(heading(line).map(|(_, text)| text).or(is_title(line).then_some(line))?),
            }
            is_on_top = false;
        }
        let mut fields = Vec::<Field>::new();
        let mut in_metadata = false;
        for (span, line) in lines {
            if line == "---" || line == "..." {
                let is_meant = is_on_top || fields.iter().any(|field| is_note_key(field.key));
                return is_meant.then_some(Self {
                    text,
                    fields,
                    title,
                    closing: Some(span.start),
                    body_start: span.end,
                });
            }
            let content = line.trim_start();
            let indent = line.len() - content.len();
            let sibling = fields.last().is_some_and(|last| last.key == "metadata" || indent <= last.indent);
            match key_of(content).filter(|_| indent == 0 || (in_metadata && sibling)) {
                Some(key) => {
                    in_metadata = indent > 0 || key == "metadata";
                    fields.push(Field { key, indent, value_start: span.start + indent + key.len() + 1, span });
                }
                None if content.is_empty() || line.starts_with('#') => {}
                // Prose before any key: the dashes were a rule, not frontmatter.
                None => fields.last_mut()?.span.end = span.end,
            }
        }
        None
    }

    /// The value of `key` on one line, if it has one.
    pub(crate) fn get(&self, key: &str) -> Option<String> {
        let Some(raw) = self.raw(key) else { return self.in_flow_metadata(key) };
        let parsed = raw.starts_with(['"', '\'', '|', '>']).then(|| yaml::<String>(raw)).flatten();
        let value = parsed.as_deref().unwrap_or(raw).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(value).filter(|value| !matches!(value.as_str(), "" | "null" | "~"))
    }

    /// The value of `key` without a trailing comment, for values that are not prose.
    pub(crate) fn plain(&self, key: &str) -> Option<String> {
        Some(self.get(key)?.split(" #").next()?.to_owned())
    }

    /// The items of `key`, which may also hold a single value.
    pub(crate) fn list(&self, key: &str) -> Vec<String> {
        let items = self
            .raw(key)
            .filter(|raw| raw.starts_with(['[', '-']))
            .and(self.field(key))
            .and_then(|field| yaml(&self.text[field.value_start..field.span.end]));
        items.unwrap_or_else(|| self.get(key).into_iter().collect())
    }

    /// The whole text with `key` set to `yaml`, or with no value removed. A block is added if there is none.
    pub(crate) fn with(&self, key: &str, yaml: Option<&str>) -> String {
        let text = self.text;
        let end = encoding::line_end(self.text);
        let line = |indent: usize| yaml.map_or(String::new(), |yaml| format!("{:indent$}{key}: {yaml}{end}", ""));
        match (self.field(key), self.closing) {
            (Some(field), _) => [&text[..field.span.start], &line(field.indent), &text[field.span.end..]].concat(),
            (None, Some(closing)) => [&text[..closing], &line(0), &text[closing..]].concat(),
            (None, None) if yaml.is_some() => format!("---{end}{}---{end}{end}{text}", line(0)),
            (None, None) => text.to_owned(),
        }
    }

    /// As [`Self::with`], for text. A field that already says so is left as it is written.
    pub(crate) fn with_text(&self, key: &str, value: &str) -> String {
        if self.get(key).as_deref() == Some(value) {
            return self.text.to_owned();
        }
        let is_plain = value.starts_with(char::is_alphabetic)
            && !value.contains([':', '#', '\u{2028}', '\u{2029}'])
            && !value.contains(char::is_control)
            && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"].contains(&value.to_lowercase().as_str());
        // A JSON string is also a YAML string.
        self.with(key, Some(&if is_plain { value.to_owned() } else { serde_json::Value::from(value).to_string() }))
    }

    /// The whole text with each field of `other` set as it is written there.
    pub(crate) fn with_fields_of(&self, other: &Frontmatter) -> String {
        other.keys().fold(self.text.to_owned(), |text, key| {
            let block = Frontmatter::parse(&text);
            let written = other.field(key).map(|field| other.text[field.value_start..field.span.end].trim_end());
            if block.get(key) == other.get(key) {
                return text;
            }
            let written = written.unwrap_or_default().trim_start_matches(' ');
            block.with(key, Some(&written.replace('\n', encoding::line_end(&text))))
        })
    }

    pub(crate) fn has_key_of_a_note(&self) -> bool {
        self.keys().any(is_note_key)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.fields.iter().map(|field| field.key).filter(|key| *key != "metadata")
    }

    /// The value of `key` in `metadata: {key: value}`.
    fn in_flow_metadata(&self, key: &str) -> Option<String> {
        let metadata: serde_json::Value = yaml(self.raw("metadata").filter(|raw| raw.starts_with('{'))?)?;
        let value = metadata.get(key).filter(|value| !value.is_null())?;
        Some(value.as_str().map_or_else(|| value.to_string(), crate::base::text::one_line))
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.field(key).map(|field| self.text[field.value_start..field.span.end].trim())
    }

    fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().filter(|field| field.key.eq_ignore_ascii_case(key)).min_by_key(|field| field.indent)
    }
}

fn is_title(line: &str) -> bool {
    line.len() <= 120 && !line.ends_with(['.', ':']) && !line.starts_with(['`', '~', '-', '>', ' ', '\t'])
}

/// Whether `key` shows a block to be a note's frontmatter. Prose may well say "When: Monday".
fn is_note_key(key: &str) -> bool {
    ["name", "description", "pinned"].iter().any(|known| key.eq_ignore_ascii_case(known))
        || ["type", "title", "modified", "updated", "created", "date", "pin", "supersedes", "when"].contains(&key)
}

fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_name = key.starts_with(char::is_alphabetic) && key.len() < 64 && key.split(' ').count() < 4;
    (is_name && (rest.is_empty() || rest.starts_with([' ', '\t']))).then_some(key)
}

fn yaml<T: serde::de::DeserializeOwned>(value: &str) -> Option<T> {
    (value.len() <= YAML_VALUE_BYTES).then(|| yaml_serde::from_str(value).ok())?
}

#[cfg(test)]
mod tests {
    use super::Frontmatter;

    #[test]
    fn metadata_on_one_line_is_read_too() {
        let block = Frontmatter::parse("---\nname: Me\nmetadata: {type: user, pinned: true}\n---\nbody");
        assert_eq!(block.plain("type").unwrap(), "user");
        assert_eq!(block.plain("pinned").unwrap(), "true");
        assert_eq!(block.get("when"), None);
    }

    #[test]
    fn reads_both_shapes_and_survives_invalid_yaml() {
        let text = "---\nname: 'It''s'\ndescription: Rule: retry #2\nmetadata:\n  type: project # why\n  when:\n    - path:*.rs\n    - \"command:npm *\"\nnote: >\n  one\n  two\n---\nbody";
        let block = Frontmatter::parse(text);
        assert_eq!(block.get("name").unwrap(), "It's");
        assert_eq!(block.get("description").unwrap(), "Rule: retry #2");
        assert_eq!(block.plain("type").unwrap(), "project");
        assert_eq!(block.list("when"), ["path:*.rs", "command:npm *"]);
        assert_eq!(block.get("note").unwrap(), "one two");
        assert_eq!(&text[block.body_start..], "body");
    }

    #[test]
    fn finds_a_block_under_blank_lines_or_a_title_but_not_between_rules() {
        for top in ["\n\n", "# Title\n\n", "## Title\n", "A title\n\n", "<!-- c -->\n# Title\n", "\n\u{FEFF}"] {
            for key in ["name", "Name", "pinned", "title"] {
                assert_eq!(Frontmatter::parse(&format!("{top}---\n{key}: a\n---\n")).get(key).unwrap(), "a");
            }
        }
        for text in [
            "---\nSome prose.\n---\n",
            "# Title\n---\nWarning: hot\n---\n",
            "---\nname: never closed\n",
            "It looks so:\n---\nname: a\n---\n",
        ] {
            assert_eq!(Frontmatter::parse(text).body_start, 0, "{text}");
        }
    }

    #[test]
    fn an_edit_changes_one_field_only() {
        let text = "---\r\n# mine\r\nodd:   [1,2]\r\nmetadata:\r\n  type: user\r\n---\r\nbody\r\n";
        assert_eq!(Frontmatter::parse(text).with_text("type", "project"), text.replace("user", "project"));
        assert_eq!(Frontmatter::parse(text).with_text("type", "user"), text);
        assert_eq!(Frontmatter::parse(text).with("odd", None), text.replace("odd:   [1,2]\r\n", ""));
    }

    #[test]
    fn any_text_reads_back_as_written() {
        for value in ["a: b", "true", "12", "\"quoted\"", "x # y", "- item", "日本語", "--- ", "[a](b)", "back\\slash"]
            .map(str::trim)
        {
            let text = Frontmatter::parse("body").with_text("name", value);
            assert_eq!(Frontmatter::parse(&text).get("name").unwrap(), value);
            let strict: std::collections::HashMap<String, String> =
                yaml_serde::from_str(text.lines().nth(1).unwrap()).unwrap();
            assert_eq!(strict["name"], value);
        }
    }
}
