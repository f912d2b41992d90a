//! Work that the notes themselves give: those that the code or another note may contradict.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::{Gatherer, MOST_OF_A_KIND, MOST_RELATED, WorkItem, WorkKind};
use crate::base::error::Result;
use crate::dream::StaleReference;
use crate::dream::inspect;
use crate::dream::literals::identifiers;
use crate::drift;
use crate::language::overlap_of;
use crate::notes::GLOBAL_PREFIX;
use crate::search::tells_of_change;

/// Two notes are worth comparing with this share of their words in common, and this many.
const OVERLAP: f32 = 0.25;
const SHARED_WORDS: usize = 3;
/// Where no word leads from an update to an older note, as across languages, so few can all be named.
const FEW_NOTES: usize = 6;
const MOST_CITED_FILES: usize = 3;

impl Gatherer<'_> {
    /// The project's own notes. Global ones say nothing of this checkout.
    fn own_notes(&self) -> impl Iterator<Item = usize> {
        (0..self.library.notes.len()).filter(|&note| !self.is_global(note))
    }

    fn is_global(&self, note: usize) -> bool {
        self.library.labels[note].starts_with(GLOBAL_PREFIX)
    }

    /// An item about `note` alone, unless it is pinned or was judged with these `findings`.
    fn item(&self, kind: WorkKind, note: usize, findings: &str, excerpts: &[&str]) -> Option<WorkItem> {
        let label = &self.library.labels[note];
        let shown = &self.library.notes[note];
        let key = self.open_key(&[&serde_json::json!(kind).to_string(), label, &shown.revision, findings])?;
        let is_wanted = !shown.note.pinned || kind == WorkKind::Update;
        is_wanted.then(|| WorkItem::new(kind, key, &[self.library.subject(note)], vec![label.clone()], excerpts))
    }

    pub(super) fn drifted(&self) -> Result<(Vec<WorkItem>, Vec<StaleReference>)> {
        let checker = (self.dreamer.checker)()?;
        let mut items = Vec::new();
        let mut stale = Vec::new();
        for note in self.own_notes() {
            let path = &self.library.labels[note];
            if let Some(drift) = checker.outdated(&self.dreamer.memory_dirs.main, path)? {
                let remark = drift.remark().unwrap_or_default();
                items.extend(self.item(WorkKind::Drift, note, &remark, &[&remark]));
                stale.extend(drift.stale.into_iter().map(|reference| StaleReference { path: path.clone(), reference }));
            }
        }
        Ok((items, stale))
    }

    /// Notes that name a file and something in it. One comes up again when those lines change.
    pub(super) fn about_code(&self, stale: &[StaleReference]) -> Vec<WorkItem> {
        let item = |note: usize| {
            let body = self.library.notes[note].body();
            let names = LazyCell::new(|| identifiers(body));
            let mut lines = Vec::new();
            for path in drift::cited_paths(body).into_iter().take(MOST_CITED_FILES) {
                let code = inspect::read(&self.dreamer.project.checkout, &path).unwrap_or_default();
                let naming = code.lines().filter(|line| names.iter().any(|name| line.contains(name)));
                lines.extend(naming.take(3).map(|line| format!("{path}: {}", line.trim())));
            }
            let lines = Some(lines.join(" | ")).filter(|lines| !lines.is_empty())?;
            self.item(WorkKind::Code, note, &lines, &[body, &lines])
        };
        let listed: HashSet<&String> = stale.iter().map(|stale| &stale.path).collect();
        let is_listed = |note: &usize| listed.contains(&self.library.labels[*note]);
        self.own_notes().filter(|note| !is_listed(note)).filter_map(item).take(MOST_OF_A_KIND).collect()
    }

    /// Each note with the closest of the others, the closest pairs first.
    pub(super) fn close_notes(&self) -> Vec<(usize, usize)> {
        let library = &self.library;
        let mut found = BTreeMap::new();
        let mut last_holder = vec![usize::MAX; library.vocabulary()];
        for (a, own) in library.words.iter().enumerate() {
            own.iter().for_each(|&word| last_holder[word as usize] = a);
            let shared = |b: usize| library.words[b].iter().filter(|&&word| last_holder[word as usize] == a).count();
            let others = library.sharing(own).into_iter().map(|(b, _)| b);
            let others = others.filter(|&b| b != a && self.is_global(a) == self.is_global(b));
            let close = others.map(|b| (b, shared(b))).filter(|(_, shared)| *shared >= SHARED_WORDS);
            let overlap = |(b, shared): (usize, usize)| (b, overlap_of(shared, own.len(), library.words[b].len()));
            let mut close: Vec<(usize, f32)> = close.map(overlap).collect();
            close.sort_by(|x, y| y.1.total_cmp(&x.1));
            let closest = close.into_iter().take(MOST_RELATED).filter(|(_, overlap)| *overlap >= OVERLAP);
            found.extend(closest.map(|(b, overlap)| ((a.min(b), a.max(b)), overlap)));
        }
        let mut found = Vec::from_iter(found);
        found.sort_by(|x, y| y.1.total_cmp(&x.1));
        found.into_iter().map(|(pair, _)| pair).collect()
    }

    pub(super) fn pairs(&self, close: &[(usize, usize)]) -> Vec<WorkItem> {
        let library = &self.library;
        let item = |&(a, b): &(usize, usize)| {
            let first = &library.notes[a];
            let second = &library.notes[b];
            let paths = vec![library.labels[a].clone(), library.labels[b].clone()];
            let key = self.open_key(&[&paths[0], &first.revision, &paths[1], &second.revision])?;
            let subjects = [library.subject(a), library.subject(b)];
            let item = WorkItem::new(WorkKind::Pair, key, &subjects, paths, &[first.body(), second.body()]);
            (!first.note.pinned || !second.note.pinned).then_some(item)
        };
        close.iter().filter_map(item).take(MOST_OF_A_KIND).collect()
    }

    /// Notes that tell of a change, each with the older notes that it may overturn. Those that are `close` come as pairs.
    pub(super) fn updates(&self, close: &[(usize, usize)]) -> Vec<WorkItem> {
        let library = &self.library;
        let close = close.iter().collect::<HashSet<_>>();
        let item = |note: usize| {
            let shown = Some(&library.notes[note]).filter(|shown| tells_of_change(&shown.prose()))?;
            let mut item = self.item(WorkKind::Update, note, "", &[shown.body()])?;
            let is_older = |other: &usize| {
                let old = &library.notes[*other].note;
                old.date < shown.note.date && !old.pinned && self.is_global(*other) == self.is_global(note)
            };
            let sharing = library.sharing(&library.words[note]).into_iter().filter(|(_, count)| *count >= 2);
            let mut older: Vec<usize> = sharing.map(|(other, _)| other).filter(is_older).take(MOST_RELATED).collect();
            if older.is_empty() {
                older.extend(
                    (0..library.notes.len())
                        .filter(is_older)
                        .filter(|&it| library.notes[it].note.kind == shown.note.kind),
                );
            }
            let is_paired = |&other: &usize| close.contains(&(note.min(other), note.max(other)));
            if older.iter().all(is_paired) {
                return None;
            }
            item.paths.extend(older.iter().filter(|_| older.len() <= FEW_NOTES).map(|&it| library.labels[it].clone()));
            Some(item)
        };
        let mut newest_first = Vec::from_iter(0..library.notes.len());
        newest_first.sort_by_key(|&note| std::cmp::Reverse(library.notes[note].note.date));
        newest_first.into_iter().filter_map(item).take(MOST_OF_A_KIND).collect()
    }
}
