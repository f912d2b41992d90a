//! Moves content that was written into the index out to topic files.

use super::Op;
use super::plan::Plan;
use crate::base::clock;
use crate::base::error::Result;
use crate::notes::{self, Catalog, Frontmatter, LINE_CHARS, Line, Note, Pointer};
use crate::redact::redact;

/// Up to this many short lines under a heading are an introduction, and stay.
const INTRODUCTION_LINES: usize = 3;

pub(super) fn move_out_content(plan: &mut Plan) -> Result<()> {
    move_sections(plan, INTRODUCTION_LINES)?;
    // Many short remarks can be too much together.
    let mut trial: Catalog = plan.catalog.clone();
    trial.meet_caps(plan.files);
    if !notes::is_within_caps(&trial.pages[0]) {
        move_sections(plan, 0)?;
    }
    Ok(())
}

fn move_sections(plan: &mut Plan, introduction_lines: usize) -> Result<()> {
    let index = plan.catalog.pages[0].path.clone();
    let text = plan.catalog.pages[0].text();
    let block_lines = text[..Frontmatter::parse(&text).body_start].lines().count();
    let mut lines = std::mem::take(&mut plan.catalog.pages[0].lines);
    let body = lines.split_off(block_lines);
    plan.catalog.pages[0].lines = lines;

    for section in body.chunk_by(|_, next| next.heading().is_none()) {
        let is_content =
            |line: &Line| line.is_code || !(line.is_blank() || line.heading().is_some() || is_reference(plan, line));
        let (Some(first), Some(last)) = (section.iter().position(is_content), section.iter().rposition(is_content))
        else {
            plan.catalog.pages[0].lines.extend_from_slice(section);
            continue;
        };
        let (moved, kept): (Vec<&Line>, Vec<&Line>) =
            section[first..=last].iter().partition(|line| is_content(line) || line.is_blank());
        let prose = || moved.iter().filter(|line| !line.is_blank());
        let is_dumped = prose().count() > introduction_lines
            || prose().any(|line| line.is_code || line.text().chars().count() > LINE_CHARS);
        let content = content_of(section, first..last + 1, &moved);
        if !is_dumped || !plan.decide(&index, &["dumped", &content]) {
            plan.catalog.pages[0].lines.extend_from_slice(section);
            continue;
        }
        let heading = section[0].heading().filter(|(level, _)| *level > 1).map(|(_, title)| title.to_owned());
        let pointer = create_note(plan, &index, heading, &content)?;
        let page = &mut plan.catalog.pages[0];
        page.lines.extend_from_slice(&section[..first]);
        page.lines.extend(kept.into_iter().cloned());
        page.push(&pointer);
        page.lines.extend_from_slice(&section[last + 1..]);
    }
    Ok(())
}

/// A line whose job is to lead somewhere. An over-long one that leads to no note cannot be shortened, so it is content.
fn is_reference(plan: &Plan, line: &Line) -> bool {
    let is_short = line.text().chars().count() <= LINE_CHARS;
    let is_layout = line.text().trim().chars().all(|c| "-*_|: ".contains(c));
    let is_comment = line.text().trim_start().starts_with("<!--") && line.text().trim_end().ends_with("-->");
    match &line.pointer {
        Some(pointer) => is_short || pointer.path.as_ref().is_some_and(|path| plan.notes.contains_key(path)),
        None => {
            is_short
                && (is_comment
                    || (is_layout && !line.text().contains('|'))
                    || !notes::linked_paths(line.text()).is_empty())
        }
    }
}

/// The moved lines. Those that were indented under a pointer keep that pointer above them, as their context.
fn content_of(section: &[Line], span: std::ops::Range<usize>, moved: &[&Line]) -> String {
    let is_moved = |line: &Line| moved.iter().any(|moved| std::ptr::eq(*moved, line));
    let is_parent = |at: usize| {
        section[at].pointer.is_some()
            && section
                .get(at + 1)
                .is_some_and(|next| is_moved(next) && !next.is_blank() && next.text().starts_with([' ', '\t']))
    };
    let places = (span.start.saturating_sub(1)..span.end).filter(|&at| is_moved(&section[at]) || is_parent(at));
    places.map(|at| section[at].text()).collect::<Vec<_>>().join("\n")
}

/// Writes `content` as a new note, dated as the index was, and gives its pointer.
fn create_note(plan: &mut Plan, index: &str, heading: Option<String>, content: &str) -> Result<String> {
    let title = redact(&heading.unwrap_or_else(|| notes::summary_line(content, 48))).into_owned();
    let description = notes::summary_line(&redact(content), 100);
    let path = plan.files.free_path(&notes::file_name_for(&title));
    let written = plan.files.read(index)?.map(|index| index.modified);
    let mut text = format!("{content}\n");
    // A leading rule must not be taken for frontmatter.
    text.insert_str(0, "---\n---\n\n");
    for (key, value) in [("name", title.as_str()), ("description", "moved here from the index"), ("type", "project")] {
        text = Frontmatter::parse(&text).with_text(key, value);
    }
    if let Some(written) = written {
        text = Frontmatter::parse(&text).with("modified", Some(&clock::format(written.into())));
    }
    let line_end = crate::base::encoding::line_end(&plan.files.text(index)?);
    plan.files.put(&path, Some(text.replace('\n', line_end).into_bytes()), written)?;
    if let Some(document) = plan.files.read(&path)? {
        plan.notes.insert(path.clone(), Note::parse(&path, document));
    }
    plan.explain(Op::Create, &path, &format!("took in content that stood in {index}"));
    plan.explain(Op::Edit, index, &format!("moved content out to {path}"));
    Ok(Pointer::line(&title, &path, &description))
}
