//! Tells on which day a line of a note was written, where that can be known.

use std::collections::{HashMap, HashSet};
use std::io;

use chrono::{DateTime, NaiveDate, TimeDelta};

use super::first_seen::{Clue, FirstSeen};
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::git::Git;
use crate::language::dates;
use crate::notes::{Document, FileKind, Frontmatter, MemoryDir};
use crate::project::Repository;

/// Notes that were modified this close together were copied, not written.
const ONE_COPY: TimeDelta = TimeDelta::seconds(3);
/// A commit of more files gathers the work of any number of days.
const FILES_OF_ONE_DAY: usize = 5;

pub(super) struct LineDays<'a> {
    memory_dir: &'a MemoryDir,
    today: NaiveDate,
    /// Read when the first line needs it.
    folder: Option<Folder>,
    /// Whether each commit was made on the day of its new lines, as far as git shows.
    timely_commits: HashMap<String, bool>,
}

struct Folder {
    /// Each note's modification time, and whether the file was also made then.
    file_times: Vec<(Time, bool)>,
    tracked: HashSet<String>,
    is_shallow: bool,
}

/// The commit that brought a line.
struct Commit {
    id: String,
    /// On its author's calendar.
    day: NaiveDate,
    /// Whether the file came with it.
    is_first: bool,
}

impl<'a> LineDays<'a> {
    pub(super) fn new(memory_dir: &'a MemoryDir, today: NaiveDate) -> Self {
        Self { memory_dir, today, folder: None, timely_commits: HashMap::new() }
    }

    /// The lines of the note that may get a date and whose day is known, trimmed.
    pub(super) fn of(&mut self, path: &str, note: &Document, seen: &FirstSeen) -> Result<HashMap<String, NaiveDate>> {
        let clues = seen.clues(path, note, self.today);
        self.judge(path, note, clues).map_err(|cause| Error::failed(format!("git cannot tell their day: {cause}")))
    }

    fn judge(
        &mut self,
        path: &str,
        note: &Document,
        clues: Vec<(&str, Clue)>,
    ) -> io::Result<HashMap<String, NaiveDate>> {
        let mut days = HashMap::new();
        if clues.is_empty() {
            return Ok(days);
        }
        let commits = if self.folder()?.tracked.contains(path) { self.blame(path)? } else { HashMap::new() };
        let named = dates::days_named(&note.text[Frontmatter::parse(&note.text).body_start..], self.today);
        for (line, clue) in clues {
            let folder = self.folder()?;
            let file_day = match clue {
                Clue::FileTime(time) if !folder.was_copied_at(time) => Some(clock::day_of(time)),
                _ => None,
            };
            // Any other date in the note may be that of the line.
            let file_day = file_day.filter(|day| named.iter().all(|days| days.contains(day)));
            let stated = match clue {
                Clue::Stated(day) => Some(day),
                Clue::Begun(day, time) => Some(day).filter(|_| folder.was_copied_at(time)),
                _ => None,
            };
            // A later date in the note suggests a later edit.
            let stated = stated.filter(|day| named.iter().all(|days| days.start() <= day));
            let day = match (clue, commits.get(line.trim())) {
                (_, None) => stated.or(file_day),
                (Clue::Stated(day) | Clue::Begun(day, _), Some(commit)) if day == commit.day => Some(day),
                // A note is often committed late. A line that came after the rest is not of the note's day.
                (Clue::Stated(day) | Clue::Begun(day, _), Some(commit)) if day < commit.day => {
                    stated.filter(|_| commit.is_first)
                }
                (_, Some(commit)) if file_day.is_some_and(|day| day <= commit.day) => file_day,
                (_, Some(commit)) => self.is_timely(commit)?.then_some(commit.day),
            };
            days.extend(day.filter(|day| *day <= self.today).map(|day| (line.trim().to_owned(), day)));
        }
        Ok(days)
    }

    fn folder(&mut self) -> io::Result<&Folder> {
        let folder = self.folder.take().map_or_else(|| Folder::read(self.memory_dir), Ok)?;
        Ok(self.folder.insert(folder))
    }

    /// The committed lines of a file, trimmed.
    fn blame(&self, path: &str) -> io::Result<HashMap<String, Commit>> {
        let report = Git::at(&self.memory_dir.dir).text(&["blame", "-w", "--line-porcelain", "--", path])?;
        let mut commits = HashMap::new();
        let mut header = Vec::new();
        for row in report.lines() {
            match row.strip_prefix('\t') {
                Some(line) => {
                    let commit = Commit::read(&std::mem::take(&mut header));
                    commits.extend(commit.map(|commit| (line.trim().to_owned(), commit)));
                }
                None => header.push(row),
            }
        }
        Ok(commits)
    }

    fn is_timely(&mut self, commit: &Commit) -> io::Result<bool> {
        // The oldest commit of a shallow clone seems to bring all that came before it.
        if commit.is_first && self.folder()?.is_shallow {
            return Ok(false);
        }
        if !self.timely_commits.contains_key(&commit.id) {
            let arguments = ["diff-tree", "--root", "--patch", "--unified=0", &commit.id, "--", "."];
            let patch = Git::at(&self.memory_dir.dir).text(&arguments)?;
            let files = patch.lines().filter(|row| row.starts_with("diff --git ")).count();
            // A line that it took out may have come back reworded.
            let mut removed = patch.lines().filter_map(|row| row.strip_prefix('-'));
            let is_timely =
                files <= FILES_OF_ONE_DAY && removed.all(|line| dates::datable_lines(line.trim()).is_empty());
            self.timely_commits.insert(commit.id.clone(), is_timely);
        }
        Ok(self.timely_commits[&commit.id])
    }
}

impl Folder {
    fn read(memory_dir: &MemoryDir) -> io::Result<Self> {
        // The dream names the files that cannot be listed when it reads them.
        let notes = memory_dir.files().into_iter().filter(|file| file.kind == FileKind::Note);
        let file_times = notes.filter_map(|file| {
            let modified = Time::from(file.metadata.modified().ok()?);
            Some((modified, file.metadata.created().is_ok_and(|made| (modified - Time::from(made)).abs() <= ONE_COPY)))
        });
        let mut folder = Self { file_times: file_times.collect(), tracked: HashSet::new(), is_shallow: false };
        folder.file_times.sort_unstable();
        let git = Git::at(&memory_dir.dir);
        if Repository::around(&memory_dir.dir).is_some() && git.line(&["rev-parse", "--verify", "HEAD"]).is_some() {
            let paths = git.text(&["ls-tree", "-r", "-z", "--name-only", "HEAD"])?;
            folder.tracked = paths.split('\0').map(str::to_owned).collect();
            folder.is_shallow = git.text(&["rev-parse", "--is-shallow-repository"])?.trim() != "false";
        }
        Ok(folder)
    }

    /// Three notes of one moment suggest a copy, and so do two whose files were made at that moment.
    fn was_copied_at(&self, time: Time) -> bool {
        let later = &self.file_times[self.file_times.partition_point(|(other, _)| *other < time - ONE_COPY)..];
        let close: Vec<_> = later.iter().take_while(|(other, _)| *other <= time + ONE_COPY).take(3).collect();
        close.len() == 3 || (close.len() == 2 && close.iter().all(|(_, is_new)| *is_new))
    }
}

impl Commit {
    /// From the rows that `git blame` prints above a line. `None` where the line is not committed.
    fn read(header: &[&str]) -> Option<Self> {
        let field = |name: &str| header.iter().find_map(|row| row.strip_prefix(name));
        let id = header.first()?.split(' ').next().filter(|id| id.bytes().any(|digit| digit != b'0'))?;
        let time = format!("{} {}", field("author-time ")?, field("author-tz ")?);
        let day = DateTime::parse_from_str(&time, "%s %z").ok()?.date_naive();
        Some(Self { id: id.to_owned(), day, is_first: field("previous ").is_none() })
    }
}

/// `markdown` with the dates that its lines' `days` give.
pub(super) fn with_dates(markdown: &str, days: &HashMap<String, NaiveDate>) -> String {
    let dated = dates::date_events(markdown, &|line| days.get(line.trim()).copied().unwrap_or_default());
    let lines = markdown.split_inclusive('\n').zip(dated.split_inclusive('\n'));
    lines.map(|(old, new)| if days.contains_key(old.trim()) { new } else { old }).collect()
}
