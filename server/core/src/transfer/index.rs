//! Makes the index, whose files were merged as text, agree with what became of the notes.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::Outline;
use super::merge::{Fate, Fates, Folder};
use crate::base::error::Result;
use crate::notes::{Catalog, Changeset, FileKind, Line, Page, Pointer};

/// The lines that point at each note.
type Pointers<'a> = BTreeMap<&'a str, Vec<&'a Line>>;

/// `before` is our index as it was.
pub(super) fn reconcile(
    changes: &mut Changeset,
    before: &Catalog,
    ours: Folder,
    theirs: Folder,
    fates: &Fates,
) -> Result<()> {
    let indexes = || theirs.files.iter().filter(|(path, _)| FileKind::of(path) == FileKind::Index);
    let their_pages = Vec::from_iter(indexes().map(|(path, document)| Catalog::page_of(changes, path, &document.text)));
    let base_of = |path: &str| ours.lineage.get(path)?.base(theirs.lineage.get(path)?);
    let bases: Vec<&Outline> = before.pages.iter().filter_map(|page| base_of(&page.path)).collect();
    let is_old = |line: &str| bases.iter().any(|base| base.has(line));

    let mut merged = Catalog::load(changes)?;
    // A wiki link to a note that the import removes can only be followed in the index as it was.
    let known: BTreeMap<_, _> = before.pages.iter().flat_map(Page::links).map(|it| (&it.target, &it.path)).collect();
    for page in &mut merged.pages {
        page.resolve(|link| link.path.clone().or_else(|| (*known.get(&link.target)?).clone()));
    }
    let our_pointers = pointers(&before.pages);
    let their_pointers = pointers(&their_pages);
    let merged_pointers = pointers(&merged.pages);
    let mut catalog = merged.clone();
    let mut missing = Vec::new();
    let paths = our_pointers.keys().chain(merged_pointers.keys()).copied().chain(fates.keys().map(String::as_str));
    for path in paths.collect::<BTreeSet<_>>() {
        let our = texts(&our_pointers, path);
        let their = texts(&their_pointers, path);
        let now = texts(&merged_pointers, path);
        let fate = fates.get(path);
        if !changes.exists(path) {
            let is_unwanted = fate.is_some() || ours.lineage.get(path).is_some_and(|past| past.is_gone());
            if fate == Some(&Fate::Removed) || (is_unwanted && our.is_empty()) {
                catalog.remove(path, changes);
            }
            continue;
        }
        let is_their_text = matches!(fate, Some(Fate::Added | Fate::Returned | Fate::Replaced));
        let is_our_text = matches!(fate, Some(Fate::Copied(_) | Fate::Known));
        match (&our[..], &their[..], now.len()) {
            (_, _, 0) if matches!(fate, Some(Fate::Added | Fate::Returned)) => missing.extend(owned(&their)),
            (_, _, 0) if is_our_text || !theirs.files.contains_key(path) => missing.extend(owned(&our)),
            ([our], _, 1..) if is_our_text => keep_only(&mut catalog, path, our),
            ([our], [their], 2..) => {
                if is_their_text || is_old(our) {
                    keep_only(&mut catalog, path, their);
                } else if bases.is_empty() || is_old(their) || our == their {
                    keep_only(&mut catalog, path, our);
                }
                // Otherwise both rewrote the line, and both wordings stay.
            }
            _ => {}
        }
        if let Some(Fate::Copied(place)) = fate {
            let line = their_pointers.get(path).and_then(|lines| lines.first());
            let line = line.and_then(|line| Some(line.pointer.as_ref()?.redirect(line.text(), place)));
            let made = changes.read(place)?.map(|document| Pointer::line_for(place, document));
            line.or(made).into_iter().for_each(|line| catalog.set(place, &line));
        }
    }
    if !missing.is_empty() {
        catalog.add(&Vec::from_iter(missing.iter().map(String::as_str)));
    }

    // An index that is one machine's as it stands is left so, also over its caps.
    let text = catalog.pages[0].text();
    if !before.pages.iter().chain(&their_pages).any(|page| page.text() == text) {
        let own: BTreeSet<&str> = before.pages[0].lines.iter().map(Line::text).collect();
        let listed: BTreeSet<&str> = before.pages[0].lines.iter().filter_map(Line::path).collect();
        for line in &mut catalog.pages[0].lines {
            line.is_new = !own.contains(line.text()) && line.path().is_none_or(|path| !listed.contains(path));
        }
        catalog.link_sub_indexes(changes);
        catalog.meet_caps(changes);
    }
    catalog.save(changes)
}

fn pointers(pages: &[Page]) -> Pointers<'_> {
    let mut pointers = Pointers::new();
    for line in pages.iter().flat_map(|page| &page.lines) {
        if let Some(path) = line.path() {
            pointers.entry(path).or_default().push(line);
        }
    }
    pointers
}

fn texts<'a>(pointers: &Pointers<'a>, path: &str) -> Vec<&'a str> {
    pointers.get(path).into_iter().flatten().map(|line| line.text()).collect()
}

fn owned(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| (*line).to_owned()).collect()
}

/// Leaves `text` as the one pointer to `path`, in the place of the first.
fn keep_only(catalog: &mut Catalog, path: &str, text: &str) {
    // A line that holds more than this pointer would take that with it.
    let is_plain =
        |page: &Page| (0..page.lines.len()).all(|at| page.lines[at].path() != Some(path) || page.is_plain_pointer(at));
    if !catalog.pages.iter().all(is_plain) {
        return;
    }
    let mut is_first = true;
    for page in &mut catalog.pages {
        page.lines.retain(|line| line.path() != Some(path) || std::mem::take(&mut is_first));
        page.lines.iter_mut().filter(|line| line.path() == Some(path)).for_each(|line| line.set(text));
    }
}
