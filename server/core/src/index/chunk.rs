//! Cuts long text into passages, at the most natural boundary within reach.

use std::ops::Range;

/// The sizes of passages, in bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sizes {
    /// Text up to this long is one passage, and no passage is longer.
    pub most: usize,
    /// Longer text is cut at the first paragraph break after this many bytes.
    pub least: usize,
}

/// Ranges that hold all of `text` but the white space between them.
pub(super) fn split(text: &str, sizes: Sizes) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    let is_whole = text.len() <= sizes.most;
    while let Some(first) = text[start..].find(|c: char| !c.is_whitespace()) {
        // A passage that starts a line keeps its indentation.
        start += text[start..start + first]
            .rfind('\n')
            .map_or(if start == 0 { 0 } else { first }, |line_end| line_end + 1)
            .max(first.saturating_sub(64));
        start = text.ceil_char_boundary(start);
        let rest = &text[start..];
        let length = if is_whole { rest.len() } else { cut(rest, sizes) };
        let kept = rest[..length].trim_end().len();
        if kept > 0 {
            ranges.push(start..start + kept);
        }
        start += length;
    }
    ranges
}

fn cut(text: &str, sizes: Sizes) -> usize {
    let window = &text[..text.floor_char_boundary(sizes.most)];
    let is_paragraph_end = |at: usize| window[at + 1..].trim_start_matches([' ', '\t', '\r']).starts_with('\n');
    // A heading belongs with what follows it.
    let follows_heading =
        |at: usize| window[..at].trim_end().rsplit('\n').next().is_some_and(|line| line.starts_with('#'));
    let mut line_ends = memchr::memchr_iter(b'\n', window.as_bytes());
    if let Some(at) = line_ends.find(|&at| at >= sizes.least && is_paragraph_end(at) && !follows_heading(at)) {
        return at;
    }
    if window.len() == text.len() {
        return text.len();
    }
    let late = |mark: &str| window.rfind(mark).filter(|&at| at > sizes.most / 3).map(|at| at + mark.trim_end().len());
    ["\n\n", "\n", ". ", "。", " "].into_iter().find_map(late).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_bounded_and_lose_only_white_space() {
        let sizes = Sizes { most: 100, least: 20 };
        for text in [
            "word ".repeat(99),
            "語".repeat(200),
            "# Title of the page, long\r\n\r\n  one paragraph of some length.\r\n\r\n".repeat(9),
            format!("{}x", " ".repeat(500)),
            String::new(),
        ] {
            let ranges = split(&text, sizes);
            assert!(ranges.iter().all(|range| range.len() <= 100 && !text[range.clone()].ends_with("long")));
            let kept: String = ranges.into_iter().flat_map(|range| text[range].split_whitespace()).collect();
            assert_eq!(kept, text.split_whitespace().collect::<String>());
        }
    }
}
