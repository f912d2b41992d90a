//! Takes a note's part out of an index, and no other note's.

use std::ops::Range;

use super::page::Shape;
use super::{Line, Link, Page};

/// What people put between two links, or between two pointers on one line.
const SEPARATORS: [char; 8] = [',', ';', '·', '•', '|', '/', '+', '&'];
const CONJUNCTIONS: [&str; 7] = ["and", "or", "y", "et", "ou", "dan", "und"];
/// What follows one of these may be about another note, or about the whole line.
const BREAKS: [&str; 13] = [". ", "! ", "? ", "。", ") ", ": ", ";", "·", "•", "|", "—", "–", " - "];

impl Page {
    /// Removes what belongs to the notes that are gone. `is_note` tells the files whose links must stay.
    /// Gives the lines that stay, and may still speak of such a note.
    pub(crate) fn unlink(&mut self, is_gone: &dyn Fn(&str) -> bool, is_note: &dyn Fn(&str) -> bool) -> Vec<String> {
        let is_own = |link: &Link| link.path.as_deref().is_some_and(is_gone);
        let is_other = |link: &Link| !is_own(link) && link.path.as_deref().is_some_and(is_note);
        let mut left = Vec::new();
        // From the end, so that a nested pointer has gone before the line above it is judged.
        for at in (0..self.lines.len()).rev() {
            let mut is_shared = false;
            while let Some(part) = own_part(&self.lines[at], self.paragraph_end(at) > at + 1, &is_own, &is_other) {
                let mut text = self.lines[at].text().to_owned();
                text.replace_range(part, "");
                self.lines[at].set(&text);
                is_shared = true;
            }
            let line = &self.lines[at];
            let wrapped = self.lines[at..self.paragraph_end(at)].iter().skip(1).take_while(|it| it.pointer.is_none());
            let is_about_it = match line.shape {
                Shape::Definition => line.links().any(is_own),
                Shape::TableRow if self.lines.get(at + 1).is_some_and(Line::is_table_rule) => false,
                _ => line.path().is_some_and(is_gone) && !wrapped.chain([line]).flat_map(Line::links).any(is_other),
            };
            if is_about_it {
                left.extend(self.remove_pointer(at, &is_other));
            } else if is_shared || line.links().any(is_own) {
                left.push(line.text().to_owned());
            }
        }
        left.reverse();
        left
    }

    /// Removes the pointer at `at` with what stands under it, but for what links to other notes.
    /// Gives the lines that may or may not have been its own.
    fn remove_pointer(&mut self, at: usize, is_other: &dyn Fn(&Link) -> bool) -> Vec<String> {
        let first = self.lines[at].clone();
        let end = self.block_end(at);
        let wrapped = at + 1..self.paragraph_end(at);
        let mut kept: Vec<Line> = Vec::new();
        let mut unsure = Vec::new();
        let mut next = at;
        while next < end {
            let line = &self.lines[next];
            if line.links().any(is_other) {
                let is_theirs = line.pointer.as_ref().is_some_and(|pointer| is_other(&pointer.link));
                unsure.extend((!is_theirs).then(|| line.text().to_owned()));
                // It takes the place of the line that it stood under.
                let shift = leading_space(line).len().saturating_sub(leading_space(&first).len());
                let block = next..self.block_end(next).clamp(next + 1, end);
                next = block.end;
                kept.extend(self.lines[block].iter().cloned().map(|mut line| {
                    let text = line.text()[shift.min(leading_space(&line).len())..].to_owned();
                    line.set(&text);
                    line
                }));
                continue;
            }
            if wrapped.contains(&next) && line.indent() <= first.indent() {
                unsure.push(line.text().to_owned());
                kept.push(line.clone());
            }
            next += 1;
        }
        self.lines.splice(at..end, kept);
        unsure
    }
}

fn leading_space(line: &Line) -> &str {
    &line.raw[..line.raw.len() - line.raw.trim_start_matches([' ', '\t']).len()]
}

/// One gone note's part of a line that lists several notes: its link, and the words that follow only that link.
fn own_part(
    line: &Line,
    is_wrapped: bool,
    is_own: &dyn Fn(&Link) -> bool,
    is_other: &dyn Fn(&Link) -> bool,
) -> Option<Range<usize>> {
    let text = line.text();
    let links: Vec<&Link> = line.links().filter(|link| is_own(link) || is_other(link)).collect();
    links.iter().find(|link| is_other(link))?;
    let spans: Vec<Range<usize>> = links.iter().map(|link| with_emphasis(text, link.span.clone())).collect();
    // What stands between a link and the next, where it does no more than part them.
    let gap = |place: usize| {
        let gap = text.get(spans[place].end..spans.get(place + 1)?.start)?;
        let is_cell_border = line.shape == Shape::TableRow && gap.contains('|');
        (!is_cell_border && (is_joint(gap) || gap.trim_end().ends_with(SEPARATORS))).then_some(gap)
    };
    (0..links.len()).filter(|&place| is_own(links[place])).find_map(|place| {
        let span = &spans[place];
        let Some(before) = place.checked_sub(1).and_then(gap) else {
            // Within a sentence, only a bare list of links is sure to be a list.
            let is_pointer = place == 0 && line.pointer.is_some();
            let after = gap(place).filter(|gap| is_joint(gap) || (is_pointer && is_one_remark(gap)));
            return after.map(|gap| span.start..span.end + gap.len());
        };
        if is_joint(before) {
            return Some(span.start - before.len()..span.end);
        }
        let separator = span.start - before.len() + before.trim_end().trim_end_matches(SEPARATORS).trim_end().len();
        let is_last = place + 1 == links.len() && !is_wrapped && line.shape != Shape::TableRow;
        match gap(place) {
            Some(after) => is_one_remark(after).then_some(span.start..span.end + after.len()),
            None => {
                let remark = format!("{}{}", &text[span.end..], &text[separator..span.start]);
                (is_last && line.pointer.is_some() && is_one_remark(&remark)).then_some(separator..text.len())
            }
        }
    })
}

/// Whether `gap` only joins two links, as a comma or an "and" does.
fn is_joint(gap: &str) -> bool {
    let rest = gap.trim_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
    rest.is_empty() || CONJUNCTIONS.contains(&rest)
}

/// Whether the words after a link run unbroken to the separator at their end.
fn is_one_remark(gap: &str) -> bool {
    let Some(separator) = gap.trim_end().chars().next_back() else { return true };
    let words = gap.trim_matches(|c: char| !c.is_alphanumeric());
    !words.contains(separator) && !BREAKS.iter().any(|mark| words.contains(mark))
}

fn with_emphasis(text: &str, span: Range<usize>) -> Range<usize> {
    let marks = ['*', '_'];
    let before = span.start - text[..span.start].trim_end_matches(marks).len();
    let after = text[span.end..].len() - text[span.end..].trim_start_matches(marks).len();
    span.start - before.min(after)..span.end + before.min(after)
}
