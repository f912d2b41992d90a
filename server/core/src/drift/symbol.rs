//! Finds the names in a note that could be symbols, and tells a definition in code from a mention.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::path;

const DEFINERS: &str = "fn def defp defmodule func fun function class struct enum trait interface type typedef \
    const static let var val module mod object record protocol macro_rules define sub";
/// A line that starts with one of these uses a name and does not define it.
const USERS: &str = "if else for while switch match return catch new await throw import from use";

/// The candidates in `markdown`, each once, in order. Only those that the project defines are symbols.
pub(super) fn find(markdown: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut in_block = false;
    let mut prose = String::new();
    for event in Parser::new(crate::base::limits::parsed_part(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) if !in_block => prose += &text,
            Event::Code(code) => found.extend(name_in(code.trim(), true)),
            _ => prose.push(' '),
        }
    }
    let words = prose.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';', ':', '!', '?']));
    found.extend(words.filter_map(|word| name_in(word, false)));
    let mut seen = HashSet::new();
    found.retain(|name| seen.insert(name.clone()));
    found
}

/// The last name of `Cart::total`, `cart.total()` or `tests/cart.py::test_total`.
fn name_in(text: &str, is_code: bool) -> Option<String> {
    let (callee, is_call) = text.split_once('(').map_or((text, false), |(callee, _)| (callee, true));
    let callee = callee.split_once(':').filter(|(file, _)| path::is_file(file)).map_or(callee, |(_, rest)| rest);
    if path::is_file(callee) || !callee.chars().all(|c| is_name_part(c) || matches!(c, '.' | ':' | '#')) {
        return None;
    }
    let name = callee.rsplit(['.', ':', '#']).next()?;
    let is_joined = name.trim_matches('_').contains('_');
    let has_capital = name.contains(char::is_uppercase);
    // In prose, capitals alone make a product's name, and a bracket a plural: "file(s)".
    let is_distinct = match is_code {
        true => is_joined || has_capital || is_call,
        false => is_joined || text.ends_with("()") || (has_capital && name.starts_with(char::is_lowercase)),
    };
    (is_distinct && (4..=100).contains(&name.len()) && !name.starts_with(|c: char| c.is_ascii_digit()))
        .then(|| name.to_owned())
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether the bytes at `range` of `code` are a whole word.
pub(super) fn is_whole(code: &[u8], range: &std::ops::Range<usize>) -> bool {
    let neighbours = [range.start.checked_sub(1).map(|before| code[before]), code.get(range.end).copied()];
    !neighbours.into_iter().flatten().any(|byte| is_name_part(byte.into()))
}

/// Whether the name at `range` of `code` is being defined there.
pub(super) fn is_definition(code: &[u8], range: &std::ops::Range<usize>) -> bool {
    let start = memchr::memrchr(b'\n', &code[..range.start]).map_or(0, |end| end + 1);
    let end = memchr::memchr(b'\n', &code[range.end..]).map_or(code.len(), |end| range.end + end);
    if end - start > 400 {
        return false;
    }
    let before = String::from_utf8_lossy(&code[start..range.start]);
    let after = &code[range.end..end];
    let after = after.trim_ascii();
    let mut words = before.split(|c| !is_name_part(c)).filter(|word| !word.is_empty());
    let first = words.clone().next().unwrap_or_default();
    let last = words.next_back().unwrap_or_default();
    if path::is_in(USERS, first) || ["//", "# ", "*", "/*"].iter().any(|mark| before.trim_start().starts_with(mark)) {
        return false;
    }
    let is_constant = before.is_empty() && (after.starts_with(b"=") || after.starts_with(b":"));
    let is_method = after.starts_with(b"(") && after.ends_with(b"{") && !before.contains(['=', '.']);
    (path::is_in(DEFINERS, last) && before.ends_with(' ')) || is_constant || is_method
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_distinct_names_are_candidates() {
        for (text, names) in [
            ("`Cart::total_due`, `cart.refresh()` and `tests/t.py::test_one`", "total_due refresh test_one"),
            ("Call handleTimeout, then retry_later() or MAX_TRIES.", "handleTimeout retry_later MAX_TRIES"),
            ("GitHub, `main`, `npm install`, `my_file.py`, `--no_verify`, file(s)\n```\nin_block()\n```", ""),
        ] {
            assert_eq!(find(text).join(" "), names, "{text}");
        }
    }

    #[test]
    fn a_use_is_no_definition() {
        let defines = |line: &str| {
            let start = line.find("NAME").unwrap();
            is_definition(line.as_bytes(), &(start..start + 4))
        };
        for line in ["pub fn NAME() {", "  def NAME(self):", "NAME = 3", "func (c *Cart) NAME() {", "  int NAME(a) {"] {
            assert!(defines(line), "{line}");
        }
        for line in ["import type NAME from 'x'", "x = NAME(a)", "if NAME(a) {", "// class NAME", "  a.NAME(() => {"] {
            assert!(!defines(line), "{line}");
        }
    }
}
