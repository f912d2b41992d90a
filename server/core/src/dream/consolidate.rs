//! The consolidating phase of the rules tier: exact duplicates and relative dates.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;

use super::Op;
use super::plan::{Plan, says};
use crate::base::clock;
use crate::base::error::Result;
use crate::language::dates;
use crate::notes::{self, Frontmatter, Pointer};

/// Keeps one of each set of notes that say exactly the same, and points the index at it.
pub(super) fn merge_duplicates(plan: &mut Plan) -> Result<()> {
    let (mut twins, mut linked) = (BTreeMap::<_, Vec<String>>::new(), HashSet::new());
    for (path, note) in &plan.notes {
        let text = plan.files.text(path)?;
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        if text.contains("](") {
            linked.extend(
                notes::linked_paths(&text)
                    .into_iter()
                    .map(|target| if folder.is_empty() { target } else { format!("{folder}/{target}") }),
            );
        }
        linked.extend(text.split("[[").skip(1).filter_map(|rest| Some(format!("{}.md", rest.split_once("]]")?.0))));
        linked.extend(note.supersedes.iter().cloned());
        // "Yesterday" means another day in each copy, and a folder can be a note's only context.
        let dated = dates::make_absolute(&text[note.body_start..], &|_| clock::day_of(note.date));
        if !dated.trim().is_empty() && note.unreadable_date.is_none() {
            let undated = ["modified", "updated", "created", "originSessionId"]
                .into_iter()
                .fold(text[..note.body_start].to_owned(), |block, key| Frontmatter::parse(&block).with(key, None));
            let content = format!("{undated}\n{}", dated.trim()).replace("\r\n", "\n");
            twins
                .entry((folder.to_owned(), blake3::hash(crate::base::text::composed(&content).as_bytes()).to_hex()))
                .or_default()
                .push(path.clone());
        }
    }

    let listed: HashSet<String> = plan.catalog.pointers().map(|(path, _)| path.to_owned()).collect();
    let mut merged_into = HashMap::new();
    for mut paths in twins.into_values().filter(|paths| paths.len() > 1) {
        paths.sort_by_key(|path| (!linked.contains(path), !listed.contains(path), plan.notes[path].date, path.len()));
        let kept = paths.remove(0);
        for copy in paths {
            let content = plan.files.text(&copy)?;
            if linked.contains(&copy) || !plan.may_edit(&copy) || !plan.decide(&copy, &["merge", &content]) {
                continue;
            }
            plan.files.remove(&copy)?;
            plan.notes.remove(&copy);
            plan.explain(Op::Merge, &copy, &format!("says exactly what {kept} says"));
            merged_into.insert(copy, kept.clone());
        }
    }
    for line in plan.catalog.pages.iter_mut().flat_map(|page| &mut page.lines) {
        if let Some((pointer, kept)) = line.pointer.as_ref().zip(line.path().and_then(|path| merged_into.get(path))) {
            line.set(&pointer.redirect(line.text(), kept));
        }
    }
    Ok(())
}

/// Makes relative dates absolute, in notes and in the index.
pub(super) fn resolve_dates(plan: &mut Plan) -> Result<()> {
    let paths: Vec<String> = plan.notes.keys().cloned().collect();
    for path in paths {
        let (text, note) = (plan.files.text(&path)?, &plan.notes[&path]);
        let (day, body_start, description) =
            (clock::day_of(note.date), note.body_start, note.description.clone().unwrap_or_default());
        let (block, body) = text.split_at(body_start);
        let is_absolute = |text: &str| dates::make_absolute(text, &|_| day) == text;
        if (is_absolute(body) && is_absolute(&description)) || !plan.may_edit(&path) {
            continue;
        }
        if let Some(error) = plan.notes[&path].unreadable_date.clone() {
            plan.reject(&path, &format!("its relative dates are left, since {error}"));
            continue;
        }
        // Of the frontmatter only the description is prose, and only a plain one-line value is safe to edit.
        let mut dated = String::new();
        for line in block.split_inclusive('\n') {
            let start = line.find(&description).filter(|_| line.starts_with("description:") && !description.is_empty());
            dated += &match start {
                Some(start) => resolve_part(plan, &path, line, start..start + description.len(), day)?,
                None => line.to_owned(),
            };
        }
        dated += &resolve_text(plan, &path, body, day)?;
        if dated != text {
            plan.files.tidy(&path, &dated)?;
            plan.explain(
                Op::Edit,
                &path,
                &format!("made relative dates absolute, counting from {}", day.min(plan.today)),
            );
        }
    }

    for page in 0..plan.catalog.pages.len() {
        let path = plan.catalog.pages[page].path.clone();
        let Some(index) = plan.files.read(&path)?.filter(|index| index.is_editable()) else { continue };
        let (index_day, before) = (clock::day_of(index.modified.into()), plan.catalog.pages[page].text());
        // The whole page first, so that code blocks and quotations are known for what they are.
        let whole = dates::make_absolute(&before, &|_| index_day).into_owned();
        for (at, _) in before.lines().zip(whole.lines()).enumerate().filter(|(_, (old, new))| old != new) {
            let line = plan.catalog.pages[page].lines[at].clone();
            // Words that stay in the note, as in code or a quotation, also stay where a hook has them cut short.
            if let Some(pointer) = &line.pointer
                && let Some(note) = pointer.path.as_deref().filter(|note| plan.notes.contains_key(*note))
                && (plan.notes[note].unreadable_date.is_some()
                    || says(&dated_prose(plan, note)?.join("\n"), &pointer.hook))
            {
                continue;
            }
            let day = hook_day(plan, line.pointer.as_ref(), index_day);
            let start = line.pointer.as_ref().map_or(0, |pointer| pointer.hook_start);
            let dated = resolve_part(plan, &path, line.text(), start..line.text().len(), day)?;
            plan.catalog.pages[page].lines[at].set(&dated);
        }
        if plan.catalog.pages[page].text() != before {
            plan.explain(Op::Edit, &path, "made relative dates absolute");
        }
    }
    Ok(())
}

/// The description and the body of a note with absolute dates, which a pinned note does not get on disk.
pub(super) fn dated_prose(plan: &mut Plan, path: &str) -> Result<[String; 2]> {
    let (text, first_seen) = (plan.files.text(path)?, plan.first_seen(path)?);
    let note = &plan.notes[path];
    let day = clock::day_of(note.date).min(plan.today);
    let block = Frontmatter::parse(&text);
    let description = block.get("description").unwrap_or_default();
    let parts = [description.as_str(), &text[block.body_start..]];
    Ok(parts.map(|part| match note.unreadable_date {
        Some(_) => part.to_owned(),
        None => dates::make_absolute(part, &|line| first_seen.day_of(line, day)).into_owned(),
    }))
}

/// Every save touches the index, so a hook is taken to be no newer than its note.
fn hook_day(plan: &Plan, pointer: Option<&Pointer>, index_day: NaiveDate) -> NaiveDate {
    let note = pointer.and_then(|pointer| plan.notes.get(pointer.path.as_ref()?));
    note.map_or(index_day, |note| index_day.min(clock::day_of(note.date)))
}

fn resolve_text(plan: &mut Plan, path: &str, text: &str, file_day: NaiveDate) -> Result<String> {
    let (first_seen, file_day) = (plan.first_seen(path)?, file_day.min(plan.today));
    let dated = dates::make_absolute(text, &|line| first_seen.day_of(line, file_day));
    let lines = text.split_inclusive('\n').zip(dated.split_inclusive('\n'));
    Ok(lines.map(|(old, new)| if old != new && plan.decide(path, &["date", old]) { new } else { old }).collect())
}

fn resolve_part(
    plan: &mut Plan,
    path: &str,
    line: &str,
    part: std::ops::Range<usize>,
    file_day: NaiveDate,
) -> Result<String> {
    let day = plan.first_seen(path)?.day_of(line, file_day.min(plan.today));
    let dated = [&line[..part.start], &dates::make_absolute(&line[part.clone()], &|_| day), &line[part.end..]].concat();
    Ok(if dated != line && plan.decide(path, &["date", line]) { dated } else { line.to_owned() })
}
