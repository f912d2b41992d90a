//! What the daemon does with a memory. Each step is short, or holds no lock that a conversation needs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::NaiveDate;

use super::{Memory, Mode, Visit};
use crate::base::clock::{Clock, Time};
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::base::{digest, disk};
use crate::capture::Cause;
use crate::dream::DreamReport;
use crate::drift::Drift;
use crate::history::{Intent, OperationKind};
use crate::index::Store;
use crate::notes::{self, FileKind, MemoryDir, log};
use crate::project::{Exclusion, Project, Registry};
use crate::redact::redact;
use crate::search::Effort;
use crate::sessions::{Archive, ImportOptions};

/// The state of one project's conversations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Talk {
    stamp: u64,
    /// When the last turn was.
    pub latest: Option<Time>,
}

/// Imports for at most `budget`, and gives each project's conversations by its id, and whether transcripts are left.
pub(crate) fn import_everywhere(
    places: &Places,
    budget: Duration,
    progress: &dyn Progress,
) -> Result<(HashMap<String, Talk>, bool)> {
    let (mut archive, registry) = (Archive::open(places)?, Registry::open(places)?);
    let exclusion = Exclusion::load(places, &registry)?;
    let excluded = |directory: &str, remote: Option<&str>| exclusion.covers(directory, remote);
    let options = ImportOptions { budget: Some(budget), prefer: &places.home, excluded: &excluded };
    let report = archive.import(places, &options, progress)?;
    archive.relocate(&registry.reused_paths()?)?;
    report.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let (mut owners, mut talks) = (HashMap::new(), HashMap::<String, Talk>::new());
    for directory in archive.directories()? {
        owners.extend(registry.place(&directory.path, directory.remote.as_deref())?.map(|id| (directory.path, id)));
    }
    for session in archive.sessions(&Vec::from_iter(owners.keys().cloned()))? {
        let talk = talks.entry(owners[&session.directory].clone()).or_default();
        talk.stamp ^= digest::hash64(&[&session.generation.to_le_bytes(), &session.next_number.to_le_bytes()]);
        talk.latest = talk.latest.max(Some(session.updated));
    }
    Ok((talks, report.pending > 0))
}

/// The Markdown that a project searches, in a form that can be looked at without opening a database.
#[derive(Default)]
pub(crate) struct Footprint {
    memory_dirs: Vec<MemoryDir>,
    others: Vec<PathBuf>,
    pub watched: Vec<(PathBuf, bool)>,
}

impl Footprint {
    pub(crate) fn stamp(&self) -> u64 {
        let files = self.memory_dirs.iter().flat_map(|memory_dir| memory_dir.list(&mut Vec::new()));
        files.fold(disk::stamp(&self.others), |stamp, file| {
            disk::restamp(stamp ^ digest::hash64(&[file.path.as_bytes()]), Some(&file.metadata))
        })
    }
}

/// How one piece of indexing ended.
#[derive(Default)]
pub(crate) struct Piece {
    pub warnings: Vec<String>,
    pub has_more: bool,
    /// The embedding model was wanted, and could not be had.
    pub lacks_model: bool,
}

/// What about a project's dreams needs a person, or time.
pub(crate) struct DreamOutlook {
    pub held: Option<DreamReport>,
    /// How many have failed in a row.
    pub failures: usize,
    /// Whether one may take long enough to be in a conversation's way.
    pub is_slow: bool,
}

/// A rules dream over this many notes may hold the folder's lock for seconds.
const MANY_NOTES: usize = 2_000;

impl Memory {
    /// The memory of a project from the registry, whatever has become of its folder.
    pub(crate) fn of_known(places: &Places, clock: Clock, project: &Project) -> Self {
        Self { project: Arc::new(project.clone().into()), ..Self::new(places.clone(), clock, &project.root, None) }
    }

    /// The same memory, as seen from the root of `project`, which is its own.
    pub(crate) fn at_root(&self, project: &Project) -> Self {
        let project = Project { checkout: project.root.clone(), working_dir: project.root.clone(), ..project.clone() };
        Self { memory_dir: self.memory_dir.clone(), ..Self::of_known(&self.places, self.clock, &project) }
    }

    pub(crate) fn main_folder(&self) -> Result<PathBuf> {
        Ok(Visit::reading(self)?.memory_dirs.main.dir.clone())
    }

    pub(crate) fn footprint(&self) -> Result<Footprint> {
        let (visit, watched) = (Visit::reading(self)?, self.watched_folders()?);
        let memory_dirs: Vec<MemoryDir> = visit.memory_dirs.iter().cloned().collect();
        let files = visit.markdown_files()?.into_iter().map(|file| file.location);
        let mut others: Vec<_> = files.filter(|file| !memory_dirs.iter().any(|it| file.starts_with(&it.dir))).collect();
        // A folder's own time moves when a file is added to it.
        others.extend(visit.sources()?);
        others.push(visit.team.memory_dir.dir.clone());
        Ok(Footprint { memory_dirs, others, watched })
    }

    /// Logs, indexes and embeds, the last two for at most `budget` each. With `may_fetch`, it downloads the model.
    pub(crate) fn index_a_piece(&self, budget: Duration, may_fetch: bool, progress: &dyn Progress) -> Result<Piece> {
        let (visit, archive) = (Visit::reading(self)?, Archive::open(&self.places)?);
        visit.capture(&archive, Cause::Routine, progress)?;
        let (stores, files) = (visit.stores(), visit.markdown_files()?);
        let (has_more, lacks_model) = Store::healing(&[&stores.markdown, &stores.sessions], || {
            let (corpus, behind) = visit.corpus(&stores, &files, &archive, Some(budget), progress)?;
            let effort = Effort { threads: 1, deadline: Some(Instant::now() + budget) };
            let embeds = visit.settings.search.mode != Mode::Keyword && (may_fetch || visit.models()?.is_ready());
            let has_more = behind > 0 || (embeds && visit.embed(&corpus, &archive, effort, progress)?);
            let has_text = corpus.markdown.passages() + corpus.sessions.passages() > 0;
            Ok((has_more, embeds && has_text && behind == 0 && !visit.models()?.is_ready()))
        })?;
        Ok(Piece { warnings: visit.take_notices(), has_more, lacks_model })
    }

    /// Looks through the checkout: for rule files, and for the notes that need mending, which it gives.
    pub(crate) fn drifted_notes(&self) -> Result<Vec<(String, Drift)>> {
        let visit = Visit::reading(self)?;
        visit.find_nested_rules()?;
        let (memory_dir, checker, mut drifted) = (&visit.memory_dirs.main, visit.thorough_checker()?, Vec::new());
        for file in memory_dir.list(&mut Vec::new()).into_iter().filter(|file| file.kind == FileKind::Note) {
            if let Ok(Some(document)) = memory_dir.read(&file.path) {
                let drift = Drift { changed: Vec::new(), ..checker.check(memory_dir, &file.path, &document)? };
                drifted.extend(drift.is_outdated().then_some((file.path, drift)));
            }
        }
        Ok(drifted)
    }

    pub(crate) fn dream_outlook(&self) -> Result<DreamOutlook> {
        let visit = Visit::reading(self)?;
        let notes = visit.memory_dirs.main.list(&mut Vec::new()).iter().filter(|it| it.kind == FileKind::Note).count();
        Ok(DreamOutlook {
            held: visit.dreams.held()?,
            failures: visit.dreams.failures()?.len(),
            is_slow: !visit.settings.dream.model.is_empty() || notes > MANY_NOTES,
        })
    }

    /// Adds an entry to today's log, unless that has one with this `key`. Says whether it did.
    pub(crate) fn log_event(&self, key: &str, title: &str, body: &str) -> Result<bool> {
        let visit = Visit::writing(self)?;
        let (now, mark) = (self.clock.now(), log::event_mark(key));
        let (path, time) =
            (log::path_of(crate::base::clock::day_of(now)), now.with_timezone(&chrono::Local).format("%H:%M"));
        let entry = format!("{}\n\n{mark}", redact(&format!("## {time} {}\n\n{body}", log::inline(title))));
        let ((), operation) =
            visit.history.transact(&visit.memory_dirs.main, &Intent::new(OperationKind::Capture), |changes| {
                if changes.text(&path)?.contains(&mark) { Ok(()) } else { log::append(changes, &path, &entry) }
            })?;
        Ok(operation.is_some())
    }

    /// The headings of the log of `day`.
    pub(crate) fn headings_of(&self, day: NaiveDate) -> Result<Vec<String>> {
        let document = Visit::reading(self)?.memory_dirs.main.read(&log::path_of(day))?;
        let text = redact(document.as_ref().map_or("", |document| &document.text));
        Ok(notes::entries(&text, 0).into_iter().map(|entry| entry.heading).filter(|it| !it.is_empty()).collect())
    }
}
