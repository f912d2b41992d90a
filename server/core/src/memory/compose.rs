//! Turns a request to save a note into the text of its file.

use super::NewNote;
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, one_line};
use crate::language::dates;
use crate::language::{content_words, overlap};
use crate::notes::{self, Catalog, Changeset, Document, Frontmatter, MemoryDir, Note, NoteType};
use crate::redact::redact;

const TITLE_CHARS: usize = 200;
/// The share of their words that two pointers have in common when their notes are worth comparing.
const SIMILAR: f32 = 0.6;

pub(super) struct Composer<'a> {
    pub request: &'a NewNote,
    pub supersedes: Option<String>,
    pub author: Option<String>,
    pub now: Time,
}

impl Composer<'_> {
    /// Gives the note's path, and those of the notes that are close to it.
    pub(super) fn create(&self, changes: &mut Changeset, catalog: &Catalog) -> Result<(String, Vec<String>)> {
        let body = self.body(None);
        let first_sentence = || {
            notes::summary_line(body.split_inclusive(". ").next().unwrap_or_default(), 60)
                .trim_end_matches('.')
                .to_owned()
        };
        let title = Some(self.line(&self.request.title, TITLE_CHARS))
            .filter(|title| !title.is_empty())
            .unwrap_or_else(first_sentence);
        let text = self.with_fields(
            &format!("---\n---\n\n{body}\n"),
            &title,
            Some(notes::summary_line(&body, notes::LINE_CHARS)),
            Some(NoteType::default()),
        );

        let stem = notes::file_name_for(&title);
        let mut similar = close_notes(catalog, &title, &notes::summary_line(&body, notes::LINE_CHARS));
        similar.retain(|path| *path != format!("{stem}.md") && changes.exists(path));
        if changes.exists(&format!("{stem}.md")) {
            similar.insert(0, format!("{stem}.md"));
        }
        // A retry must not make a second copy.
        let undated = |text: &str| Frontmatter::parse(text).with("modified", None);
        for path in &similar {
            if changes.text(path).is_ok_and(|old| undated(&old) == undated(&text)) {
                return Ok((path.clone(), Vec::new()));
            }
        }
        let path = changes.free_path(&stem);
        changes.write(&path, &text)?;
        similar.retain(|path| Some(changes.memory_dir.label(path)) != self.supersedes);
        Ok((path, similar))
    }

    pub(super) fn update(&self, changes: &mut Changeset, path: &str) -> Result<String> {
        let memory_dir = changes.memory_dir;
        let old = changes.read(path)?.cloned().ok_or_else(|| missing(memory_dir, path))?;
        check_pin(memory_dir, path, &old, self.request.force)?;
        if self.request.revision.as_ref().is_some_and(|revision| *revision != old.revision()) {
            return Err(Error::conflict(format!(
                "`{}` has changed since that revision was read",
                memory_dir.label(path)
            ))
            .hint("expand it again, merge your change into its current text, and pass the new revision"));
        }
        if self.supersedes == Some(memory_dir.label(path)) {
            return Err(
                Error::invalid("a note cannot supersede itself").hint("leave out `supersedes` when updating a note")
            );
        }
        let (note, end) = (Note::parse(path, &old), crate::base::encoding::line_end(&old.text));
        let (block, old_body) = old.text.split_at(note.body_start);
        let (body, gap) = (
            self.body(Some((old_body, note.date))),
            &old_body[..old_body.len() - old_body.trim_start_matches(['\r', '\n']).len()],
        );
        let block = if block.is_empty() || block.ends_with('\n') { block.to_owned() } else { format!("{block}{end}") };
        let title =
            Some(self.line(&self.request.title, TITLE_CHARS)).filter(|title| !title.is_empty()).unwrap_or(note.title);
        // A description that only repeated the old text would now be wrong.
        let was_derived = note.description.is_none_or(|description| {
            let quotes = |text: &str| one_line(text).contains(description.trim_end_matches('…'));
            description == notes::summary_line(old_body, notes::LINE_CHARS) || (quotes(old_body) && !quotes(&body))
        });
        let description = was_derived.then(|| notes::summary_line(&body, notes::LINE_CHARS));
        let text = self.with_fields(
            &format!("{block}{gap}{}{end}", body.replace('\n', end)),
            &title,
            description,
            note.kind.is_none().then(NoteType::default),
        );
        changes.write(path, &notes::restore_secrets(&old.text, &text)?)?;
        Ok(path.to_owned())
    }

    /// Sets the frontmatter of `text`. `description` and `kind` stand in where the request has none.
    fn with_fields(&self, text: &str, title: &str, description: Option<String>, kind: Option<NoteType>) -> String {
        let request = self.request;
        let description = request
            .description
            .as_deref()
            .map(|given| self.line(given, 5 * TITLE_CHARS))
            .filter(|given| !given.is_empty())
            .or(description);
        let kind = request.kind.or(kind).map(|kind| kind.as_str().to_owned());
        let when = request.when.as_deref().map(|when| one_line(&redact(when)));
        let mut text = text.to_owned();
        for (key, value) in [
            ("name", Some(title.to_owned())),
            ("description", description),
            ("type", kind),
            ("supersedes", self.supersedes.clone()),
            ("when", when),
            ("author", self.author.clone()),
        ] {
            if let Some(value) = value {
                text = Frontmatter::parse(&text).with_text(key, &value);
            }
        }
        if let Some(pin) = request.pin {
            text =
                Frontmatter::parse(&Frontmatter::parse(&text).with("pin", None)).with("pinned", pin.then_some("true"));
        }
        Frontmatter::parse(&text).with("modified", Some(&clock::format(self.now)))
    }

    /// A line that is kept from the `earlier` text was written then, and its relative dates count from then.
    fn body(&self, earlier: Option<(&str, Time)>) -> String {
        let content = self.request.content.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        // Agents send back what they expanded, frontmatter and all.
        let block = Frontmatter::parse(&content);
        let has_own_block =
            block.get("name").is_some() && content.starts_with("---") && !content[block.body_start..].trim().is_empty();
        let body = content[if has_own_block { block.body_start } else { 0 }..].trim_start_matches('\n').trim_end();
        let written = |line: &str| match earlier {
            Some((text, then)) if text.lines().any(|old| old.trim() == line.trim()) => clock::day_of(then),
            _ => clock::day_of(self.now),
        };
        dates::make_absolute(&redact(body), &written).into_owned()
    }

    fn line(&self, text: &str, chars: usize) -> String {
        clip(&one_line(&self.dated(text)), chars)
    }

    fn dated(&self, text: &str) -> String {
        dates::make_absolute(&redact(text), &|_| clock::day_of(self.now)).into_owned()
    }
}

/// The notes whose pointers have this title, or mostly these words.
fn close_notes(catalog: &Catalog, title: &str, hook: &str) -> Vec<String> {
    let pointers: Vec<_> = catalog.pointers().collect();
    let lines: Vec<String> = pointers
        .iter()
        .map(|(_, pointer)| format!("{} {}", pointer.title, pointer.hook))
        .chain([format!("{title} {hook}")])
        .collect();
    let mut words = content_words(lines.iter().map(String::as_str));
    let own = words.pop().unwrap_or_default();
    let scored = pointers.iter().zip(&words).map(|((path, pointer), words)| {
        (overlap(&own, words) + f32::from(pointer.title.eq_ignore_ascii_case(title)), *path)
    });
    let mut close: Vec<(f32, &str)> = scored.filter(|(score, _)| *score >= SIMILAR).collect();
    close.sort_by(|a, b| b.0.total_cmp(&a.0));
    close.into_iter().take(3).map(|(_, path)| path.to_owned()).collect()
}

pub(super) fn check_pin(memory_dir: &MemoryDir, path: &str, document: &Document, force: bool) -> Result<()> {
    if force || !Note::parse(path, document).pinned {
        return Ok(());
    }
    Err(Error::refused(format!("`{}` is pinned, and only a person changes a pinned note", memory_dir.label(path)))
        .hint("the user can edit the file, or use --force on the command line"))
}

pub(super) fn missing(memory_dir: &MemoryDir, path: &str) -> Error {
    Error::not_found(format!("there is no note `{}`", memory_dir.label(path)))
        .hint("leave out the path to save a new note")
}
