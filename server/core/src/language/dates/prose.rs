//! Finds the author's own prose in Markdown: not code, quotations, links or HTML.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Stands for each byte that is not prose.
const MASK: u8 = 1;

/// The inline text of one paragraph, heading, list item or table cell.
pub(super) struct Block {
    pub range: Range<usize>,
    pub is_heading: bool,
    foreign: Vec<Range<usize>>,
}

pub(super) fn blocks(markdown: &str) -> Vec<Block> {
    let body = markdown.trim_start_matches('\u{feff}');
    let offset = markdown.len() - body.len();
    let mut blocks = Vec::new();
    let mut open: Option<Block> = None;
    let mut fenced_off = 0_usize;
    let mut element_start = None;
    let mut is_heading = false;
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        let range = range.start + offset..range.end + offset;
        let foreign_from = match &event {
            Event::Text(_) | Event::SoftBreak | Event::HardBreak => None,
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => {
                None
            }
            Event::Code(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => Some(range.start),
            Event::InlineHtml(tag) if tag.starts_with("</") => element_start.take().or(Some(range.start)),
            Event::InlineHtml(tag) => {
                if !tag.starts_with("<br") && !tag.starts_with("<!") {
                    element_start.get_or_insert(range.start);
                }
                Some(range.start)
            }
            _ => {
                match event {
                    Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::TableHead | Tag::HtmlBlock) => {
                        fenced_off += 1
                    }
                    Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::TableHead | TagEnd::HtmlBlock) => {
                        fenced_off = fenced_off.saturating_sub(1);
                    }
                    _ => {}
                }
                is_heading = matches!(event, Event::Start(Tag::Heading { .. }));
                blocks.extend(open.take());
                element_start = None;
                continue;
            }
        };
        if fenced_off == 0 {
            let block = open.get_or_insert_with(|| Block { range: range.clone(), is_heading, foreign: Vec::new() });
            block.range.end = block.range.end.max(range.end);
            block.foreign.extend(foreign_from.map(|start| start..range.end));
        }
    }
    blocks.extend(open);
    blocks
}

impl Block {
    /// The block's text, of the same length, with all that is not prose masked.
    pub fn masked(&self, markdown: &str) -> String {
        let mut bytes = markdown.as_bytes()[self.range.clone()].to_vec();
        for foreign in &self.foreign {
            bytes[foreign.start.saturating_sub(self.range.start)..foreign.end - self.range.start].fill(MASK);
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        for range in quotations(&text).into_iter().chain(urls(&text)) {
            bytes[range].fill(MASK);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// Text in quotation marks or square brackets. One that never closes runs to the end.
fn quotations(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open: Option<(usize, &str)> = None;
    for (at, mark) in text.char_indices() {
        let end = at + mark.len_utf8();
        match open {
            Some((start, closers)) => {
                let is_apostrophe = matches!(mark, '\'' | '’') && text[end..].starts_with(char::is_alphanumeric);
                if closers.contains(mark) && !is_apostrophe {
                    found.push(start..end);
                    open = None;
                }
            }
            None => {
                let closers = match mark {
                    // Inches, elisions and possessives follow a word or a code span.
                    '"' | '\'' if text[..at].ends_with(|c: char| c.is_alphanumeric() || c == char::from(MASK)) => {
                        continue;
                    }
                    '"' | '“' | '„' => "\"”“",
                    '\'' | '‘' => "'’",
                    '«' => "»",
                    '‹' => "›",
                    '「' => "」",
                    '[' => "]",
                    '`' => "`",
                    _ => continue,
                };
                open = Some((at, closers));
            }
        }
    }
    found.extend(open.map(|(start, _)| start..text.len()));
    found
}

fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    text.split_inclusive(char::is_whitespace).filter_map(move |word| {
        let start = at;
        at += word.len();
        let url = word.trim_end().trim_end_matches(['.', ',', ';']);
        (url.contains("://") || url.starts_with("www.")).then_some(start..start + url.len())
    })
}
