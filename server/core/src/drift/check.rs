//! Holds a note's record against the checkout. Git is started, or the tree searched, only for what is missing.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::answers::{Answer, Answers, Timeout, Unsure};
use super::past::{Fate, Past};
use super::record::{CitedSymbol, Record, Records, Sighting, Writer};
use super::recorder::{CitationRecorder, content_of};
use super::scan::{self, Wanted};
use super::{Checkout, Drift, Renamed};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::places::Places;
use crate::notes::{Document, MemoryDir, Note, NoteType};
use crate::project::{Project, Worktree};

/// A large tree is searched again for a missing symbol after this long, since an edit anywhere may bring it back.
const SEARCH_HOLDS_SECONDS: u64 = 600;

/// The check of one project's notes, against the caller's checkout.
pub(crate) struct Checker {
    root: PathBuf,
    checkout: Checkout,
    records: Records,
    answers: Answers,
    worktree: Option<Worktree>,
    branch: Option<String>,
    head: Option<String>,
    listing: OnceCell<Option<Vec<String>>>,
}

impl Checker {
    /// `cache` is the project's folder in the cache.
    pub(crate) fn open(places: &Places, project: &Project, cache: &Path, timeout: Timeout) -> Result<Self> {
        let worktree = Worktree::around(&project.checkout);
        Ok(Self {
            root: project.checkout.clone(),
            checkout: Checkout::new(&project.checkout),
            records: Records::open(places, &project.id)?,
            answers: Answers::new(cache.join("drift.json"), timeout),
            branch: worktree.as_ref().and_then(Worktree::branch),
            head: worktree.as_ref().and_then(Worktree::head),
            worktree,
            listing: OnceCell::new(),
        })
    }

    /// The notes whose records were cut short by a caller who could not wait.
    pub(crate) fn unfinished(&self, memory_dir: &MemoryDir) -> Result<Vec<String>> {
        self.records.unfinished(memory_dir)
    }

    /// Makes records for those of `sightings` that have none for their present text.
    pub(crate) fn record(&mut self, first_seen: &[Sighting]) -> Result<()> {
        let is_thorough = self.answers.timeout == Timeout::Background;
        let mut due = Vec::new();
        for sighting in first_seen {
            let earlier = self.records.get(sighting.memory_dir, &sighting.path)?;
            let is_current = |it: &Record| it.revision == sighting.document.revision() && (it.is_whole || !is_thorough);
            let root = if let Writer::AgentIn(checkout) = &sighting.writer { checkout } else { &self.root };
            if root.is_dir() && (sighting.writer == Writer::Caller || !earlier.as_ref().is_some_and(is_current)) {
                due.push((root.clone(), (sighting, earlier)));
            }
        }
        due.sort_by(|a, b| a.0.cmp(&b.0));
        let (deadline, mut records) = (Instant::now() + self.answers.timeout.for_scan(), Vec::new());
        for group in due.chunk_by(|a, b| a.0 == b.0) {
            let notes: Vec<_> = group.iter().map(|(_, note)| note.clone()).collect();
            for ((sighting, _), record) in notes.iter().zip(CitationRecorder::new(&group[0].0, deadline).record(&notes))
            {
                // A tree that is too large even for the background is not tried again and again.
                let is_whole = record.is_whole || is_thorough;
                records.push((sighting.memory_dir, sighting.path.as_str(), Record { is_whole, ..record }));
            }
        }
        if records.is_empty() { Ok(()) } else { self.records.put(&records) }
    }

    /// What is known for sure to have happened since the note was written or first seen.
    pub(crate) fn check(&self, memory_dir: &MemoryDir, path: &str, document: &Document) -> Result<Drift> {
        let mut drift = Drift::default();
        let record = self.records.get(memory_dir, path)?.filter(|record| record.revision == document.revision());
        let Some(record) = record.filter(|_| self.root.is_dir()) else { return Ok(drift) };
        let is_about_code = !matches!(Note::parse(path, document).kind, Some(NoteType::User | NoteType::Feedback))
            || !record.files.is_empty()
            || !record.symbols.is_empty();
        let origin = record.seen.branch.as_ref().filter(|_| record.is_origin && record.seen.branch != self.branch);
        if let (Some(branch), Some(past)) = (origin.filter(|_| is_about_code), self.past())
            && past.is_unmerged(branch, &record.seen) == Ok(true)
        {
            // The code that it speaks of has not arrived here, so nothing can be missing or changed.
            return Ok(Drift { unmerged_branch: Some(branch.clone()), ..drift });
        }

        // Elsewhere, only git can tell what has gone from what has not come yet.
        let is_same_line =
            record.seen.branch == self.branch && (self.branch.is_some() || record.seen.commit == self.head);
        let is_same_place = self.worktree.is_none() || (Path::new(&record.seen.checkout) == self.root && is_same_line);
        for file in &record.files {
            let now = if self.checkout.may_hold(&file.path) {
                Some(file.path.clone())
            } else {
                self.follow(&file.cited, &file.path, is_same_place, &mut drift)
            };
            let differs = |now: &String| {
                file.content.as_ref().is_some_and(|then| content_of(&self.root, now).is_some_and(|it| it != *then))
            };
            let is_later = |now: &String| {
                let since = self.past().zip(record.seen.commit.as_ref());
                is_same_place || since.is_some_and(|(past, commit)| past.has_touched(commit, now) == Ok(true))
            };
            drift.changed.extend(now.filter(differs).filter(is_later).map(|_| file.cited.clone()));
        }
        if let (Some(past), Some(commit)) = (self.past(), &record.seen.commit) {
            for path in record.absent.iter().filter(|path| !self.checkout.may_hold(path)) {
                if past.ever_had(commit, path) == Ok(true) {
                    self.follow(path, path, false, &mut drift);
                }
            }
        }
        for symbol in &record.symbols {
            let was_here = || self.past().is_some_and(|past| past.ever_named(&symbol.name, &symbol.home) == Ok(true));
            let is_in_sight = || {
                self.checkout.may_hold(&symbol.home)
                    || self.past().is_none_or(|past| past.fate(&symbol.home).is_ok_and(|fate| fate != Fate::Hidden))
            };
            if self.is_named(symbol) == Ok(false) && is_in_sight() && (is_same_place || was_here()) {
                drift.stale.push(symbol.name.clone());
            }
        }
        Ok(drift)
    }

    /// The same for a dream, which has a judge: also the paths that look like the project's own and were never seen.
    pub(crate) fn suspect(&self, memory_dir: &MemoryDir, path: &str, document: &Document) -> Result<Drift> {
        let mut drift = self.check(memory_dir, path, document)?;
        let witnessed = self.records.get(memory_dir, path)?.map(|record| record.files).unwrap_or_default();
        let body = &document.text[Note::parse(path, document).body_start..];
        for missing in if drift.unmerged_branch.is_none() { self.checkout.missing(body) } else { Vec::new() } {
            let is_judged = witnessed.iter().any(|file| file.cited == missing)
                || drift.stale.contains(&missing)
                || drift.renamed.iter().any(|renamed| renamed.from == missing);
            drift.stale.extend((!is_judged).then_some(missing));
        }
        Ok(Drift { changed: Vec::new(), ..drift })
    }

    /// Notes in `drift` what became of the missing `path`, and gives its new place.
    fn follow(&self, cited: &str, path: &str, was_seen_here: bool, drift: &mut Drift) -> Option<String> {
        let past = self.past();
        let is_kept = || past.as_ref().is_none_or(|past| past.is_ignored(path) == Ok(false));
        let fate = |past: &Past| match past.fate(path)? {
            Fate::Unstaged => past.unstaged_fate(path),
            fate => Ok(fate),
        };
        match past.as_ref().map_or(Ok(Fate::Unknown), fate).ok()? {
            Fate::MovedTo(to) if self.root.join(&to).exists() => {
                // A name alone is still right after a move to another folder.
                if cited == path || !to.ends_with(&format!("/{cited}")) {
                    drift.renamed.push(Renamed { from: cited.to_owned(), to: to.clone() });
                }
                return Some(to);
            }
            Fate::Hidden => {}
            Fate::Unknown if !was_seen_here => {}
            _ => drift.stale.extend(is_kept().then(|| cited.to_owned())),
        }
        None
    }

    /// Whether any code still has the symbol's name.
    fn is_named(&self, CitedSymbol { name, home }: &CitedSymbol) -> Answer<bool> {
        let deadline = Instant::now() + self.answers.timeout.for_scan();
        let search = |files: &[String]| {
            let found = scan::locate(&self.root, files, &[name], Wanted::Mention, deadline);
            found.map(|found| !found.is_empty()).ok_or(Unsure::TooSlow)
        };
        if search(std::slice::from_ref(home))? {
            return Ok(true);
        }
        let listing =
            || self.listing.get_or_init(|| scan::files(&self.root, deadline)).as_deref().ok_or(Unsure::TooSlow);
        let (root, head) = (self.root.to_string_lossy(), self.head.as_deref().unwrap_or_default());
        if self.answers.get(&["small", &root, head], || Ok(listing()?.len() <= scan::SMALL_TREE)) == Ok(true) {
            return search(listing()?);
        }
        let files = self.worktree.iter().map(Worktree::index_file).chain([self.root.join(home)]);
        let period = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_secs() / SEARCH_HOLDS_SECONDS);
        let state = format!("{} {period}", disk::stamp(files));
        self.answers.get(&["symbol", &root, head, &state, name], || search(listing()?))
    }

    fn past(&self) -> Option<Past<'_>> {
        Some(Past { worktree: self.worktree.as_ref()?, head: self.head.as_deref()?, answers: &self.answers })
    }
}
