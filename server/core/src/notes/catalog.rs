//! `MEMORY.md` and its sub-indexes, edited line by line so that every other line keeps its bytes.

use super::{Changeset, Fences, FileKind, INDEX, MemoryDir, Pointer};
use crate::base::encoding;
use crate::base::error::Result;
use crate::base::text::composed;

/// One line of an index file.
#[derive(Debug, Clone)]
pub(crate) struct Line {
    /// With its line end.
    raw: String,
    pub pointer: Option<Pointer>,
    pub is_code: bool,
}

impl Line {
    pub(crate) fn text(&self) -> &str {
        self.raw.trim_end_matches(['\r', '\n'])
    }

    /// Its text with the path that replies give to a file of `memory_dir`.
    pub(crate) fn text_on(&self, memory_dir: &MemoryDir) -> String {
        match self.pointer.as_ref().filter(|pointer| pointer.path.is_some() && !memory_dir.prefix.is_empty()) {
            Some(Pointer { target, .. }) => {
                let label = memory_dir.label(target.trim_start_matches("./"));
                self.text().replacen(&format!("]({target}"), &format!("]({label}"), 1)
            }
            None => self.text().to_owned(),
        }
    }

    /// Its length, line end included.
    pub(crate) fn bytes(&self) -> usize {
        self.raw.len()
    }

    /// The file that it points at.
    pub(crate) fn path(&self) -> Option<&str> {
        self.pointer.as_ref()?.path.as_deref()
    }

    pub(crate) fn points_at(&self, path: &str) -> bool {
        self.path().is_some_and(|own| composed(own) == composed(path))
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.raw.trim().is_empty()
    }

    pub(crate) fn heading(&self) -> Option<(usize, &str)> {
        super::heading(&self.raw).filter(|_| !self.is_code)
    }

    pub(crate) fn set(&mut self, text: &str) {
        self.raw = format!("{text}{}", &self.raw[self.text().len()..]);
        self.pointer = Pointer::parse(text);
    }
}

/// One index file.
#[derive(Debug, Clone)]
pub(crate) struct Page {
    pub path: String,
    pub lines: Vec<Line>,
    pub(super) line_end: &'static str,
}

impl Page {
    pub(crate) fn parse(path: &str, text: &str) -> Self {
        let (mut fences, mut in_comment) = (Fences::default(), false);
        let line = |raw: &str| {
            let is_code = fences.is_code(raw);
            let pointer = if is_code || in_comment { None } else { Pointer::parse(raw) };
            in_comment = (in_comment || raw.trim_start().starts_with("<!--")) && !raw.contains("-->");
            Line { raw: raw.to_owned(), pointer, is_code }
        };
        Self { path: path.to_owned(), lines: lines_of(text).map(line).collect(), line_end: encoding::line_end(text) }
    }

    pub(crate) fn text(&self) -> String {
        self.lines.iter().map(|line| line.raw.as_str()).collect()
    }

    pub(super) fn bytes(&self) -> usize {
        self.lines.iter().map(Line::bytes).sum()
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.insert(self.lines.len(), text);
    }

    pub(crate) fn insert(&mut self, at: usize, text: &str) {
        if let Some(above) = self.lines[..at].last_mut().filter(|above| !above.raw.ends_with(['\r', '\n'])) {
            above.raw.push_str(self.line_end);
        }
        self.lines.insert(
            at,
            Line { raw: format!("{text}{}", self.line_end), pointer: Pointer::parse(text), is_code: false },
        );
    }

    /// Adds pointers at the end, or at the top where a fence or comment left open would swallow them.
    fn add_pointers(&mut self, texts: &[&str]) {
        let is_swallowed = |page: &Self| {
            let probed = Self::parse("", &format!("{}\n- [a](a.md)", page.text()));
            probed.lines.last().is_some_and(|last| last.pointer.is_none())
        };
        let has_open_block =
            self.lines.iter().any(|line| line.is_code || line.raw.contains("<!--")) && is_swallowed(self);
        let below = self.lines.split_off(if has_open_block { 0 } else { self.lines.len() });
        texts.iter().for_each(|text| self.push(text));
        self.lines.extend(below);
    }
}

/// The lines with their ends. As in Markdown, a lone CR ends one too.
fn lines_of(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.find(['\r', '\n']).map_or(text.len(), |at| at + 1 + usize::from(text[at..].starts_with("\r\n")));
        let line;
        (line, text) = text.split_at(end);
        Some(line).filter(|line| !line.is_empty())
    })
}

/// The index of one folder: `MEMORY.md` first, then its sub-indexes.
#[derive(Debug, Clone)]
pub(crate) struct Catalog {
    pub pages: Vec<Page>,
}

impl Catalog {
    pub(crate) fn load(changes: &mut Changeset) -> Result<Self> {
        let names = changes
            .memory_dir
            .dir
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<String> =
            names.chain(changes.paths()).filter(|name| FileKind::of(name) == FileKind::Index).collect();
        names.sort_by(|a, b| (a.len(), b).cmp(&(b.len(), a)));
        names.dedup();
        let (mains, mut subs): (Vec<String>, Vec<String>) =
            names.into_iter().partition(|name| name.eq_ignore_ascii_case(INDEX));
        let main = mains
            .iter()
            .find(|name| *name == INDEX)
            .or(mains.iter().find(|name| name.starts_with("MEMORY")))
            .map_or(INDEX, String::as_str);
        subs.retain(|name| changes.exists(name));
        subs.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let paths = [main].into_iter().chain(subs.iter().map(String::as_str));
        Ok(Self { pages: paths.map(|path| Ok(Page::parse(path, &changes.text(path)?))).collect::<Result<_>>()? })
    }

    /// Every pointer to a file that is not itself an index.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = (&str, &Pointer)> {
        let lines = self.pages.iter().flat_map(|page| &page.lines);
        lines
            .filter_map(|line| Some((line.path()?, line.pointer.as_ref()?)))
            .filter(|(path, _)| FileKind::of(path) != FileKind::Index)
    }

    /// Makes `line` the pointer to `path`, in `MEMORY.md` itself and in the place that it had there.
    pub(crate) fn set(&mut self, path: &str, line: &str) {
        for sub_index in &mut self.pages[1..] {
            sub_index.lines.retain(|old| !old.points_at(path));
        }
        match self.pages[0].lines.iter_mut().find(|old| old.points_at(path)) {
            Some(old) => old.set(line),
            None => self.add(&[line]),
        }
    }

    pub(crate) fn add(&mut self, lines: &[&str]) {
        self.pages[0].add_pointers(lines);
    }

    pub(crate) fn remove(&mut self, path: &str) {
        for page in &mut self.pages {
            page.lines.retain(|line| !line.points_at(path));
        }
    }

    /// Puts the pages that were edited into `changes`.
    pub(crate) fn save(&self, changes: &mut Changeset) -> Result<()> {
        for page in &self.pages {
            let text = page.text();
            if text != changes.text(&page.path)? {
                changes.write(&page.path, &text)?;
            }
        }
        Ok(())
    }
}
