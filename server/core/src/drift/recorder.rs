//! Makes the records of notes: which of the things that they cite exist, and on which branch.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{MAIN_SEPARATOR, Path};
use std::time::{Instant, SystemTime};

use super::record::{CitedFile, CitedSymbol, Place, Record, SeenNote, Writer};
use super::scan::{self, Wanted};
use super::{citation, path, symbol};
use crate::base::{digest, disk};
use crate::notes::Note;
use crate::project::Worktree;
use crate::redact::redact;

/// Of files, and again of symbols. It bounds the work at recall.
const MOST_CITED: usize = 40;

/// One checkout, listed at most once.
pub(super) struct CitationRecorder<'a> {
    root: &'a Path,
    worktree: Option<Worktree>,
    place: Place,
    deadline: Instant,
    listing: OnceCell<Option<Vec<String>>>,
    /// How a whole path into the project can begin.
    folders: OnceCell<BTreeSet<String>>,
}

impl<'a> CitationRecorder<'a> {
    pub(super) fn new(root: &'a Path, deadline: Instant) -> Self {
        let worktree = Worktree::around(root);
        let git = worktree.as_ref();
        let place = Place {
            checkout: root.to_string_lossy().into_owned(),
            branch: git.and_then(Worktree::branch),
            commit: git.and_then(Worktree::head),
            trunk_commit: git.and_then(|git| git.tips(&git.trunk()?).next()),
        };
        Self { root, worktree, place, deadline, listing: OnceCell::new(), folders: OnceCell::new() }
    }

    /// A record for each note, given with the one that it had. The tree is searched once for them all.
    pub(super) fn record(&self, notes: &[(&SeenNote, Option<Record>)]) -> Vec<Record> {
        let mut drafts: Vec<_> =
            notes.iter().map(|(seen_note, earlier)| self.draft(seen_note, earlier.as_ref())).collect();
        let names: BTreeSet<&str> = drafts.iter().flat_map(|(_, names)| names).map(String::as_str).collect();
        let homes = if names.is_empty() {
            Some(HashMap::new())
        } else {
            self.listing().and_then(|files| {
                scan::locate(self.root, files, &Vec::from_iter(names), Wanted::Definition, self.deadline)
            })
        };
        for ((record, names), (_, earlier)) in drafts.iter_mut().zip(notes) {
            record.is_whole &= names.is_empty() || homes.is_some();
            for name in names.drain(..) {
                let known = || earlier.iter().flat_map(|it| &it.symbols).find(|it| it.name == name).map(|it| &it.home);
                let home = homes.as_ref().and_then(|homes| homes.get(&name)).or_else(known).cloned();
                record.symbols.extend(home.map(|home| CitedSymbol { name, home }));
            }
        }
        drafts.into_iter().map(|(record, _)| record).collect()
    }

    /// The record, and the names that were not defined in the files that the note cites.
    fn draft(&self, seen_note: &SeenNote, earlier: Option<&Record>) -> (Record, Vec<String>) {
        let document = &seen_note.document;
        let note = Note::parse(&seen_note.path, document);
        let revision = document.revision();
        let modified = disk::nanoseconds(document.modified);
        // A mechanical edit keeps the modification time, and vouches for nothing anew.
        let standing = earlier.filter(|earlier| {
            seen_note.writer != Writer::Caller && (earlier.revision == revision || earlier.modified == modified)
        });
        let mut record = Record {
            seen: standing.map_or(&self.place, |standing| &standing.seen).clone(),
            is_origin: standing.map_or_else(|| self.is_origin(seen_note, &note), |standing| standing.is_origin),
            is_whole: true,
            revision,
            modified,
            ..Record::default()
        };
        let body = self.with_relative_paths(&redact(&document.text[note.body_start..]));
        let mut seen = BTreeSet::new();
        let mut citations = citation::find(&body);
        citations.sort_by_key(|citation| !citation.is_clear);
        for citation in citations.iter().filter(|it| seen.insert(&it.path)).take(MOST_CITED) {
            let known = |record: Option<&Record>| record?.files.iter().find(|it| it.cited == citation.path).cloned();
            let is_claimed = || {
                let mut mentions = citations.iter().filter(|other| other.path == citation.path);
                !mentions.any(|mention| citation::reports_removal(&body, mention.range.clone()))
            };
            let file = known(standing).or_else(|| self.file(&citation.path, &mut record.is_whole));
            // An edit that still cites what is gone has not mended it, unless it says that it is gone.
            match file.or_else(|| known(earlier).filter(|_| is_claimed())) {
                Some(file) => record.files.push(file),
                None if (citation.is_clear || citation.path.contains('/')) && is_claimed() => {
                    record.absent.push(citation.path.clone())
                }
                None => {}
            }
        }

        let mut names = symbol::find(&body);
        names.truncate(MOST_CITED);
        names.retain(|name| body.find(name).is_some_and(|at| !citation::reports_removal(&body, at..at + name.len())));
        let cited: Vec<String> = record.files.iter().map(|file| file.path.clone()).collect();
        if !names.is_empty() && !cited.is_empty() {
            let wanted: Vec<&str> = names.iter().map(String::as_str).collect();
            let mut homes =
                scan::locate(self.root, &cited, &wanted, Wanted::Definition, self.deadline).unwrap_or_default();
            names.retain(|name| {
                let found = homes.remove(name).map(|home| CitedSymbol { name: name.clone(), home });
                found.map(|found| record.symbols.push(found)).is_none()
            });
        }
        (record, names)
    }

    /// Agents often write a file's whole path, in whichever worktree they stand.
    fn with_relative_paths(&self, text: &str) -> String {
        let folders = self.folders.get_or_init(|| {
            let worktrees = self.worktree.iter().flat_map(Worktree::all).map(|worktree| worktree.folder);
            let folders = worktrees.chain([self.root.to_owned()]).filter(|folder| folder.parent().is_some());
            folders.map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display())).collect()
        });
        // Backwards, so that a worktree inside another comes first.
        folders.iter().rev().fold(text.to_owned(), |text, folder| text.replace(folder, "./"))
    }

    /// The file or folder `cited`, or else the only file whose path ends so.
    fn file(&self, cited: &str, is_whole: &mut bool) -> Option<CitedFile> {
        if path::is_volatile(cited) {
            return None;
        }
        let path = if self.root.join(cited).symlink_metadata().is_ok() {
            cited.to_owned()
        } else {
            *is_whole &= self.listing().is_some();
            let ending = format!("/{cited}");
            let mut found = self.listing()?.iter().filter(|file| file.ends_with(&ending));
            found.next().filter(|only| found.next().is_none() && !path::is_volatile(only))?.clone()
        };
        Some(CitedFile { cited: cited.to_owned(), content: content_of(self.root, &path), path })
    }

    /// A note that somebody else saved is from this branch only if nothing else was checked out at the time.
    fn is_origin(&self, seen_note: &SeenNote, note: &Note) -> bool {
        let written = SystemTime::from(note.date).min(seen_note.document.modified);
        let is_since_switch = |git: &Worktree| git.switched().is_some_and(|switched| switched < written);
        match seen_note.writer {
            Writer::Caller => true,
            Writer::AgentIn(_) => self.worktree.as_ref().is_some_and(is_since_switch),
            Writer::Unknown => self.worktree.as_ref().is_some_and(|git| is_since_switch(git) && git.all().len() == 1),
        }
    }

    fn listing(&self) -> Option<&[String]> {
        self.listing.get_or_init(|| scan::files(self.root, self.deadline)).as_deref()
    }
}

/// A hash of the file that formatting and line ends do not change. Links out of the checkout are not followed.
pub(super) fn content_of(root: &Path, path: &str) -> Option<String> {
    let file = dunce::canonicalize(root.join(path)).ok().filter(|real| real.starts_with(root))?;
    let mut bytes = scan::read(&file)?;
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    Some(digest::revision(&bytes))
}
