//! The pruning phase of the rules tier: one working, short pointer for each note, within the caps.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::Op;
use super::plan::Plan;
use crate::base::error::Result;
use crate::base::text::counted;
use crate::language::content_words;
use crate::notes::{self, LINE_CHARS, Line, Page, Pointer};
use crate::redact::redact;

/// Mends pointers to files that were renamed or moved, and drops dead and repeated ones.
pub(super) fn repair_pointers(plan: &mut Plan) -> Result<()> {
    let lookalikes = Lookalikes::new(plan);
    let mut first_lines: HashMap<String, (usize, usize)> = HashMap::new();
    for page in 0..plan.catalog.pages.len() {
        let index = plan.catalog.pages[page].path.clone();
        for mut line in std::mem::take(&mut plan.catalog.pages[page].lines) {
            if let Some(pointer) = line.pointer.clone()
                && let Some(path) = &pointer.path
                && !plan.notes.contains_key(path)
            {
                if let Some(actual) = lookalikes.find(path, plan.files.exists(path)) {
                    if plan.decide(actual, &["redirect", line.text()]) {
                        line.set(&pointer.redirect(line.text(), actual));
                        plan.explain(Op::Edit, &index, &format!("pointed {path} at {actual}, where the note is"));
                    }
                } else if !plan.files.exists(path)
                    && !links_elsewhere(plan, &pointer)
                    && plan.decide(&index, &["dead", line.text()])
                {
                    plan.explain(Op::Edit, &index, &format!("dropped the pointer to {path}, which does not exist"));
                    continue;
                }
            }
            if let Some(pointer) = &line.pointer
                && let Some(path) = &pointer.path
            {
                // Pointers to two sections of one note are two pointers.
                let target = format!("{path}#{}", pointer.target.split_once('#').map_or("", |(_, anchor)| anchor));
                let here = (page, plan.catalog.pages[page].lines.len());
                let first = *first_lines.entry(target).or_insert(here);
                if first != here && !links_elsewhere(plan, pointer) && plan.decide(path, &["repeat", line.text()]) {
                    keep_hook(plan, first, path, &pointer.hook)?;
                    plan.explain(Op::Edit, &index, &format!("dropped a second pointer to {path}"));
                    continue;
                }
            }
            plan.catalog.pages[page].lines.push(line);
        }
    }
    Ok(())
}

fn links_elsewhere(plan: &Plan, pointer: &Pointer) -> bool {
    notes::linked_paths(&pointer.hook).iter().any(|path| plan.files.exists(path))
}

/// Adds a dropped pointer's hook to the one that stays, where it says something of its own.
fn keep_hook(plan: &mut Plan, (page, at): (usize, usize), path: &str, hook: &str) -> Result<()> {
    let note = if plan.notes.contains_key(path) { plan.files.text(path)? } else { String::new() };
    let kept = &mut plan.catalog.pages[page].lines[at];
    let words = content_words([hook, &format!("{}\n{note}", kept.text())]);
    if !words[0].is_subset(&words[1]) {
        let joint = if kept.pointer.as_ref().is_some_and(|pointer| pointer.hook.is_empty()) { " — " } else { "; " };
        kept.set(&format!("{}{joint}{hook}", kept.text().trim_end()));
    }
    Ok(())
}

/// Finds the note that a broken pointer means.
struct Lookalikes {
    by_spelling: HashMap<String, Vec<String>>,
    /// Only notes that have no pointer: the others were not moved, but merely share a name.
    by_name: HashMap<String, Vec<String>>,
}

impl Lookalikes {
    fn new(plan: &Plan) -> Self {
        let listed: HashSet<&str> = plan.catalog.pointers().map(|(path, _)| path).collect();
        let mut all = Self { by_spelling: HashMap::new(), by_name: HashMap::new() };
        for path in plan.notes.keys() {
            all.by_spelling.entry(spelling(path)).or_default().push(path.clone());
            if !listed.contains(path.as_str()) {
                all.by_name.entry(name(path)).or_default().push(path.clone());
            }
        }
        all
    }

    fn find(&self, path: &str, exists: bool) -> Option<&str> {
        let moved = || self.by_name.get(&name(path)).filter(|_| !exists);
        match self.by_spelling.get(&spelling(path)).or_else(moved)?.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn spelling(path: &str) -> String {
    path.nfc().flat_map(char::to_lowercase).collect()
}

fn name(path: &str) -> String {
    spelling(path.rsplit('/').next().unwrap_or(path))
}

/// Shortens over-long pointers. What only the long line said goes into its note first.
pub(super) fn shorten_lines(plan: &mut Plan) -> Result<()> {
    for page in 0..plan.catalog.pages.len() {
        for at in 0..plan.catalog.pages[page].lines.len() {
            let line = &plan.catalog.pages[page].lines[at];
            let Some(pointer) = line.pointer.clone().filter(|_| line.text().chars().count() > LINE_CHARS) else {
                continue;
            };
            let Some(path) = pointer.path.as_deref().filter(|path| plan.notes.contains_key(*path)) else { continue };
            let (long, short) = (line.text().to_owned(), pointer.shortened());
            let mut unsaid = Vec::new();
            for part in [&pointer.title, &pointer.hook] {
                if !short.contains(part.as_str()) && !plan.note_says(path, part)? {
                    unsaid.push(part.as_str());
                }
            }
            if short == long || (!unsaid.is_empty() && !plan.may_edit(path)) || !plan.decide(path, &["shorten", &long])
            {
                continue;
            }
            if !unsaid.is_empty() {
                plan.append(path, &unsaid.join(": "), "took in what only its over-long index line said")?;
            }
            plan.catalog.pages[page].lines[at].set(&short);
            let index = plan.catalog.pages[page].path.clone();
            plan.explain(Op::Edit, &index, &format!("shortened the pointer to {path}"));
        }
    }
    Ok(())
}

/// Gives each note that the index does not reach a pointer.
pub(super) fn list_orphans(plan: &mut Plan) -> Result<()> {
    let mut reached: HashSet<String> = plan.catalog.pointers().map(|(path, _)| spelling(path)).collect();
    reached.extend(
        plan.catalog.pages.iter().flat_map(|page| notes::linked_paths(&page.text())).map(|path| spelling(&path)),
    );
    let mut unvisited: Vec<String> =
        plan.notes.keys().filter(|path| reached.contains(&spelling(path))).cloned().collect();
    while let Some(path) = unvisited.pop() {
        // People write sub-indexes of their own: notes that are mostly pointers.
        let text = plan.files.text(&path)?;
        let page = Page::parse(&path, &text[plan.notes[&path].body_start..]);
        let targets: Vec<&str> = page.lines.iter().filter_map(Line::path).collect();
        if targets.len() * 2 > page.lines.iter().filter(|line| !line.is_blank() && line.heading().is_none()).count() {
            let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            let targets = targets.into_iter().map(|target| format!("{folder}{target}"));
            unvisited
                .extend(targets.filter(|target| plan.notes.contains_key(target) && reached.insert(spelling(target))));
        }
    }

    // Two files whose names differ only in case are two notes, where the file system allows it.
    let exact: HashSet<String> = plan.catalog.pointers().map(|(path, _)| path.to_owned()).collect();
    let taken: HashSet<String> =
        exact.iter().filter(|path| plan.notes.contains_key(*path)).map(|path| spelling(path)).collect();
    let is_orphan = |path: &&String| {
        !exact.contains(*path) && (!reached.contains(&spelling(path)) || taken.contains(&spelling(path)))
    };
    let orphans: Vec<String> = plan.notes.keys().filter(is_orphan).cloned().collect();
    let index = plan.catalog.pages[0].path.clone();
    let op = if plan.files.exists(&index) { Op::Edit } else { Op::Create };
    let mut lines = Vec::new();
    for path in orphans {
        let Some(document) = plan.files.read(&path)?.filter(|document| !document.text.trim().is_empty()) else {
            continue;
        };
        let title = notes::Note::parse(&path, document).title;
        let [description, body] = super::consolidate::dated_prose(plan, &path)?;
        let hook = if description.is_empty() { notes::summary_line(&body, LINE_CHARS) } else { description };
        let line = Pointer::line(&redact(&title), &path, &redact(&hook));
        if plan.decide(&path, &["list"]) {
            lines.push(line);
            plan.explain(op, &index, &format!("added a pointer to {path}, which had none"));
        }
    }
    plan.catalog.add(&Vec::from_iter(lines.iter().map(String::as_str)));
    Ok(())
}

/// Links the sub-indexes, and moves pointers to them until `MEMORY.md` is within the caps.
pub(super) fn meet_caps(plan: &mut Plan) -> Result<()> {
    let index = plan.catalog.pages[0].path.clone();
    let mut catalog = plan.catalog.clone();
    let linked = catalog.link_sub_indexes();
    let moved = catalog.meet_caps(plan.files);
    let unmoved = plan.catalog.pages[0].text();
    if (moved > 0 || !linked.is_empty()) && plan.decide(&index, &["caps", &unmoved]) {
        for page in &catalog.pages[1..] {
            if page.text() != plan.files.text(&page.path)? && moved > 0 {
                plan.explain(
                    if plan.files.exists(&page.path) { Op::Edit } else { Op::Create },
                    &page.path,
                    "took pointers that did not fit in the index",
                );
            }
        }
        plan.catalog = catalog;
        linked.iter().for_each(|path| plan.explain(Op::Edit, &index, &format!("linked the sub-index {path}")));
        if moved > 0 {
            plan.explain(
                Op::Edit,
                &index,
                &format!("moved {} to sub-indexes, to meet the caps", counted(moved, "pointer")),
            );
        }
    }
    Ok(())
}
