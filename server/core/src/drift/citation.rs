//! Finds the paths in Markdown, and where each one stands.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::path;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Prose,
    /// A code span that holds the path and nothing else, or a link's target.
    Code,
    /// A word of a command or of a code block, which may run anywhere or make the file.
    Sample,
}

pub(super) struct Citation {
    pub path: String,
    pub range: Range<usize>,
    pub form: Form,
}

pub(super) fn find(markdown: &str) -> Vec<Citation> {
    let mut found = Vec::new();
    let (mut in_block, mut in_link) = (false, false);
    // The parser cuts text at every sign that might be markup, so neighbouring pieces are joined again.
    let mut prose: Option<Range<usize>> = None;
    for (event, range) in Parser::new(crate::base::limits::parsed_part(markdown)).into_offset_iter() {
        if matches!(event, Event::Text(_)) && !in_block && !in_link {
            prose = Some(prose.map_or(range.start, |prose| prose.start)..range.end);
            continue;
        }
        if let Some(prose) = prose.take() {
            words(markdown, prose, Form::Prose, &mut found);
        }
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(_) if in_block => words(markdown, range, Form::Sample, &mut found),
            Event::Code(code) if !in_link => {
                let code = code.trim();
                // "docs/release notes.md" is one path, and "bin/run a.py" a command.
                let is_one_path = !code.contains(' ') || is_spaced_path(code);
                if is_one_path {
                    found.extend(path::parse(code, true).map(|path| Citation { path, range, form: Form::Code }));
                } else {
                    words(markdown, range, Form::Sample, &mut found);
                }
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                in_link = true;
                let target = dest_url.replace("%20", " ");
                // A link to Markdown leads to another note.
                let path = path::parse(&target, true).filter(|path| !path.ends_with(".md"));
                found.extend(path.map(|path| Citation { path, range, form: Form::Code }));
            }
            Event::End(TagEnd::Link) => in_link = false,
            _ => {}
        }
    }
    found
}

fn is_spaced_path(code: &str) -> bool {
    let Some((first, rest)) = code.split_once(' ') else { return false };
    first.split_once('/').is_some_and(|(folder, _)| matches!(folder, "docs" | "doc" | "assets"))
        && !path::is_file(first)
        && !rest.contains('/')
}

fn words(markdown: &str, range: Range<usize>, form: Form, found: &mut Vec<Citation>) {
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
        if let Some(path) = path::parse(word, false).filter(|_| !is_cut) {
            found.push(Citation { path, range: start..start + piece.trim_end().trim_end_matches('.').len(), form });
        }
    }
}
