//! Merges another machine's memory folder into ours: nothing doubled, nothing overwritten.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::base::digest;
use crate::base::error::Result;
use crate::base::text::composed;
use crate::notes::{self, Catalog, Changeset, Document, FileKind, Note, Page, Pointer, log};
use crate::redact::redact;

/// A note that both machines have, with different text.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// This machine's, which is as it was.
    pub path: String,
    /// The other machine's.
    pub copy: String,
}

pub(crate) struct Merged {
    pub conflicts: Vec<Conflict>,
    /// The notes that were held back as outdated, and of which there is no later text here either.
    pub left_out: Vec<String>,
}

/// `outdated` holds the hashes of what was edited or forgotten here, which must not come back.
pub(crate) fn merge(
    changes: &mut Changeset,
    files: &[(String, Document)],
    outdated: &HashSet<[u8; 32]>,
) -> Result<Merged> {
    let own = changes.memory_dir.list(&mut Vec::new());
    let mut known = HashSet::new();
    for file in own.iter().filter(|file| file.kind == FileKind::Note) {
        known.extend(changes.read(&file.path).ok().flatten().map(|document| essence(&document.text)));
    }
    let (mut added, mut conflicts, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for (path, document) in files {
        match FileKind::of(path) {
            FileKind::Index => {}
            FileKind::Log if !changes.exists(path) => copy(changes, path, document)?,
            // A digest only repeats the daily logs.
            FileKind::Log if log::is_digest(path) => {}
            FileKind::Log => merge_log(changes, path, &document.text)?,
            FileKind::Note if known.contains(&essence(&document.text)) => {}
            FileKind::Note if outdated.contains(blake3::hash(&document.bytes).as_bytes()) => {
                if !changes.exists(path) {
                    left_out.push(changes.memory_dir.label(path));
                }
            }
            FileKind::Note => {
                let mut place = path.clone();
                if changes.exists(path) {
                    let stem = path.rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem);
                    place = changes.free_path(&format!("{stem}-imported"));
                    conflicts.push(Conflict {
                        path: changes.memory_dir.label(path),
                        copy: changes.memory_dir.label(&place),
                    });
                }
                copy(changes, &place, document)?;
                added.push((path.as_str(), place, document));
            }
        }
    }

    let indexes = files.iter().filter(|(path, _)| FileKind::of(path) == FileKind::Index);
    let notes = files.iter().filter(|(path, _)| FileKind::of(path) == FileKind::Note).count();
    if own.iter().all(|file| file.kind == FileKind::Log) && added.len() == notes {
        indexes.into_iter().try_for_each(|(path, document)| copy(changes, path, document))?;
    } else {
        let pages: Vec<Page> = indexes.map(|(path, document)| Page::parse(path, &document.text)).collect();
        merge_index(changes, &pages, &added)?;
    }
    Ok(Merged { conflicts, left_out })
}

fn copy(changes: &mut Changeset, path: &str, document: &Document) -> Result<()> {
    changes.put(path, Some(document.bytes.clone()), Some(document.modified))
}

/// The same for two notes that differ only in their line ends and accents' spelling, or in when they were saved.
fn essence(text: &str) -> u64 {
    let undated = notes::Frontmatter::parse(text).with("modified", None);
    digest::hash64(&[composed(&undated).replace("\r\n", "\n").trim().as_bytes()])
}

fn merge_log(changes: &mut Changeset, path: &str, theirs: &str) -> Result<()> {
    let texts = |log: &str| -> Vec<String> {
        notes::entries(log, 0).into_iter().map(|entry| log[entry.span].replace("\r\n", "\n")).collect()
    };
    let ours = composed(&changes.text(path)?).replace("\r\n", "\n");
    let logged: HashSet<String> = texts(&ours).into_iter().collect();
    // Text that stands under no entry's heading becomes part of the entry above it.
    let is_new = |entry: &String| {
        let entry = &*composed(entry);
        !logged.contains(entry) && (entry.starts_with("##") || !ours.contains(entry))
    };
    texts(theirs).into_iter().filter(is_new).try_for_each(|entry| log::append(changes, path, &entry))
}

/// Points at each note that was added, in the other index's words, and takes over that index's prose.
fn merge_index(changes: &mut Changeset, theirs: &[Page], added: &[(&str, String, &Document)]) -> Result<()> {
    let mut catalog = Catalog::load(changes)?;
    let lines = || theirs.iter().flat_map(|page| &page.lines);
    let pointers: HashMap<&str, _> =
        lines().filter_map(|line| Some((line.path()?, (line.pointer.as_ref()?, line.text())))).collect();
    for (path, place, document) in added {
        let line = match pointers.get(path) {
            Some((_, line)) if place == path => (*line).to_owned(),
            Some((pointer, line)) => pointer.redirect(line, place),
            None => {
                let note = Note::parse(place, document);
                Pointer::line(&redact(&note.title), place, &redact(&note.hook(document)))
            }
        };
        catalog.set(place, &line);
    }
    let ours: HashSet<String> =
        catalog.pages.iter().flat_map(|page| &page.lines).map(|line| line.text().to_owned()).collect();
    let is_prose = |line: &&notes::Line| line.path().is_none() && !line.is_blank() && line.heading().is_none();
    let prose: Vec<&notes::Line> = lines().filter(is_prose).collect();
    // A code block comes whole or not at all.
    let wanted = prose.chunk_by(|a, b| a.is_code && b.is_code);
    let wanted: Vec<_> = wanted.filter(|run| run.iter().any(|line| !ours.contains(line.text()))).flatten().collect();
    wanted.iter().for_each(|line| catalog.pages[0].push(line.text()));
    if !added.is_empty() || !wanted.is_empty() {
        catalog.meet_caps(changes);
    }
    catalog.save(changes)
}
