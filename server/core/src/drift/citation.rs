//! Finds the paths in Markdown, and where each one stands.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::path;

pub(super) struct Citation {
    pub path: String,
    pub range: Range<usize>,
    /// Whether it could hardly be anything but a path.
    pub is_clear: bool,
}

impl Citation {
    fn parse(word: &str, is_code: bool, range: Range<usize>) -> Option<Self> {
        path::parse(word, is_code).map(|(path, is_clear)| Self { path, range, is_clear })
    }
}

pub(super) fn find(markdown: &str) -> Vec<Citation> {
    let mut found = Vec::new();
    let mut in_block = false;
    let mut in_link = false;
    // The parser cuts text at every sign that might be markup, so neighbouring pieces are joined again.
    let mut prose: Option<Range<usize>> = None;
    for (event, range) in Parser::new(crate::base::limits::parsed_part(markdown)).into_offset_iter() {
        if matches!(event, Event::Text(_)) && !in_block && !in_link {
            prose = Some(prose.map_or(range.start, |prose| prose.start)..range.end);
            continue;
        }
        if let Some(prose) = prose.take() {
            words(markdown, prose, &mut found);
        }
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(_) if in_block => words(markdown, range, &mut found),
            Event::Code(code) if !in_link => {
                // "docs/release notes.md" is one path, and "bin/run a.py" a command, so both readings are tried.
                let is_spaced = code.trim().contains(' ');
                if !is_spaced
                    || code.split(' ').next().is_some_and(|first| first.contains('/') && !path::is_file(first))
                {
                    let whole = Citation::parse(code.trim(), true, range.clone());
                    found.extend(whole.map(|it| Citation { is_clear: it.is_clear && !is_spaced, ..it }));
                }
                if is_spaced {
                    words(markdown, range, &mut found);
                }
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                in_link = true;
                let target = dest_url.replace("%20", " ");
                // A link to Markdown leads to another note.
                found.extend(Citation::parse(&target, true, range).filter(|it| !it.path.ends_with(".md")));
            }
            Event::End(TagEnd::Link) => in_link = false,
            _ => {}
        }
    }
    found
}

fn words(markdown: &str, range: Range<usize>, found: &mut Vec<Citation>) {
    let is_gap = |c: char| c.is_whitespace() || "`\"“”«»—|、。，：（）「」".contains(c);
    let mut at = range.start;
    for piece in markdown[range].split_inclusive(is_gap) {
        let start = at;
        at += piece.len();
        let word = piece.trim_end_matches(is_gap);
        // Emphasis that cut a word in two: `pkg/__init__.py`.
        let is_cut = start > 0 && markdown[..start].ends_with(['_', '*', '>']) && word.starts_with(['.', '/', '_'])
            || word.len() == piece.len()
                && markdown[at..].starts_with(['_', '*', '<'])
                && word.ends_with(['/', '_', '-']);
        let word =
            word.trim_start_matches(['(', '\'', '‘']).trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\'', '’']);
        let word = word.strip_suffix("'s").unwrap_or(word);
        let end = start + piece.trim_end().trim_end_matches('.').len();
        found.extend(Citation::parse(word, false, start..end).filter(|_| !is_cut));
    }
}

/// Whether the words next to `range` report a removal. This can only silence a remark, never cause one.
pub(super) fn reports_removal(markdown: &str, range: Range<usize>) -> bool {
    const REACH: usize = 3;
    let before = markdown[..range.start].rsplit('\n').next().and_then(|line| line.rsplit(". ").next());
    let after = markdown[range.end..].lines().next().and_then(|line| line.split(". ").next());
    let before = before.unwrap_or_default().split_whitespace().rev().take(REACH);
    let mut words = before.chain(after.unwrap_or_default().split_whitespace().take(REACH));
    words
        .any(|word| matches!(&*word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase(), "deleted" | "removed"))
}
