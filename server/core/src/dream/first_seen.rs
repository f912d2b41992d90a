//! Remembers what was known of a line with a relative date when it was first seen.
//!
//! A later edit elsewhere in the file moves the file's date, and "yesterday" must not move with it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::SystemTime;

use chrono::NaiveDate;
use regex::Regex;
use rusqlite::params;

use super::State;
use crate::base::clock::{self, Time};
use crate::base::digest;
use crate::base::error::Result;
use crate::language::dates;
use crate::notes::{Document, Frontmatter, Note};
use crate::store::{self, Sql};

/// The row that says that the file itself was seen, and which date it stated then.
/// It outlasts the file, and so is stored under a hash of the path, without the name.
const WHOLE_FILE: i64 = 0;
/// The path of the rows that hold each line's first sighting in any file. They outlast that file.
const ANY_FILE: &str = "/";

/// What tells the day on which a line was written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Clue {
    /// The note's frontmatter or its name.
    Stated(NaiveDate),
    /// The day on which the note was begun, and a modification time of a later day.
    Begun(NaiveDate, Time),
    /// Its modification time, which may be that of a copy.
    FileTime(Time),
    None,
}

impl Clue {
    fn read(stored: &str) -> Self {
        if let Some((Ok(day), Ok(time))) = stored.split_once(' ').map(|(day, time)| (day.parse(), time.parse())) {
            return Self::Begun(day, time);
        }
        stored.parse().map(Self::Stated).or_else(|_| stored.parse().map(Self::FileTime)).unwrap_or(Self::None)
    }

    fn stored(self) -> String {
        match self {
            Self::Stated(day) => day.to_string(),
            Self::Begun(day, time) => format!("{day} {}", clock::format(time)),
            Self::FileTime(time) => clock::format(time),
            Self::None => String::new(),
        }
    }

    fn day(self) -> Option<NaiveDate> {
        match self {
            Self::Stated(day) | Self::Begun(day, _) => Some(day),
            Self::FileTime(time) => Some(clock::day_of(time)),
            Self::None => None,
        }
    }
}

/// Stored clues, by the hash of their line.
#[derive(Debug, Default)]
pub(super) struct FirstSeen {
    here: HashMap<i64, String>,
    /// In any file: a line may have been moved or copied, or its file renamed.
    anywhere: HashMap<i64, String>,
}

impl FirstSeen {
    /// Each line of `document` that may get a date, with its clue.
    pub(super) fn clues<'a>(&self, path: &str, document: &'a Document, today: NaiveDate) -> Vec<(&'a str, Clue)> {
        let lines = datable_lines(&document.text);
        if lines.is_empty() {
            return Vec::new();
        }
        let new = self.clue_for_new_lines(path, document, today);
        // A line that came as another went may be that one reworded, and as old.
        let present: HashSet<i64> = lines.iter().map(|line| line_key(line)).chain([WHOLE_FILE]).collect();
        let mut gone =
            self.here.iter().filter(|(key, _)| self.here.contains_key(&WHOLE_FILE) && !present.contains(key));
        let new = if gone.any(|(_, old)| Clue::read(old).day() != new.day()) { Clue::None } else { new };
        let clue = |key: i64| match (self.here.get(&key), self.anywhere.get(&key)) {
            (Some(known), _) => Clue::read(known),
            (None, Some(earlier)) if Clue::read(earlier).day() != new.day() => Clue::None,
            (None, _) => new,
        };
        lines.into_iter().map(|line| (line, clue(line_key(line)))).collect()
    }

    fn clue_for_new_lines(&self, path: &str, document: &Document, today: NaiveDate) -> Clue {
        let note = Note::parse(path, document);
        if note.unreadable_date.is_some() {
            return Clue::None;
        }
        let modified = Time::from(document.modified);
        let file_time = Clue::FileTime(modified);
        if let Some(earlier) = self.here.get(&WHOLE_FILE) {
            // An editor leaves the stated date as it was.
            let stated = note.stated_date.map(clock::day_of);
            let is_current = |day: &NaiveDate| *day == today || *earlier != stated_time(&note);
            return stated.filter(is_current).map_or(file_time, Clue::Stated);
        }
        let block = Frontmatter::parse(&document.text);
        let values = ["modified", "updated", "created", "date"].into_iter().filter_map(|key| block.plain(key));
        let days = values.map(|value| dates::parse_moment(&value).ok().map(clock::day_of));
        let days: HashSet<Option<NaiveDate>> = days.chain(day_in_name(path).map(Some)).collect();
        let states_last_edit = block.plain("modified").or_else(|| block.plain("updated")).is_some();
        // In a note that was written over several days, any of them may be the line's.
        match Vec::from_iter(days)[..] {
            _ if was_edited_on_a_later_day(document) => Clue::None,
            [] => file_time,
            // The name is of a day that was still to come, such as a launch.
            [Some(day)] if note.stated_date.is_none() && day > clock::day_of(modified) => Clue::None,
            [Some(day)] if !states_last_edit && day < clock::day_of(modified) => Clue::Begun(day, modified),
            [Some(day)] if day <= today => Clue::Stated(day),
            _ => Clue::None,
        }
    }
}

impl State {
    /// Notes the lines of `document` that hold relative dates, and forgets those that are gone.
    pub(crate) fn observe(&self, path: &str, document: &Document, today: NaiveDate) -> Result<()> {
        let may_get_dates = !datable_lines(&document.text).is_empty();
        let known = if may_get_dates { self.first_seen(path) } else { self.seen_in(path) }?;
        let lines = known.clues(path, document, today).into_iter().map(|(line, clue)| (line_key(line), clue.stored()));
        let rows: HashMap<i64, String> =
            lines.chain([(WHOLE_FILE, stated_time(&Note::parse(path, document)))]).collect();
        if rows == known.here {
            return Ok(());
        }
        // A first index comes here for every note, and these rows are not worth a wait for the disk.
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        let stored = self.replace_sightings(path, &rows);
        self.db.pragma_update(None, "synchronous", "FULL")?;
        stored
    }

    fn replace_sightings(&self, path: &str, rows: &HashMap<i64, String>) -> Result<()> {
        let transaction = store::begin_write(&self.db)?;
        let sql = "DELETE FROM sightings WHERE folder = ? AND path = ?";
        transaction.run(sql, [&self.folder, path])?;
        for (&line, clue) in rows {
            let (path, line) = if line == WHOLE_FILE { ("", line_key(path)) } else { (path, line) };
            let sql = "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?)";
            transaction.run(sql, params![self.folder, path, line, clue])?;
            if !path.is_empty() {
                let sql = "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)";
                transaction.run(sql, params![self.folder, ANY_FILE, line, clue])?;
            }
        }
        Ok(transaction.commit()?)
    }

    pub(super) fn first_seen(&self, path: &str) -> Result<FirstSeen> {
        let sql = "SELECT line, day FROM sightings WHERE folder = ? AND path = ?";
        let rows: Vec<(i64, String)> = self.db.all(sql, [&self.folder, ANY_FILE])?;
        Ok(FirstSeen { anywhere: rows.into_iter().collect(), ..self.seen_in(path)? })
    }

    fn seen_in(&self, path: &str) -> Result<FirstSeen> {
        let sql = "SELECT line, day FROM sightings WHERE folder = ?1 AND path = ?2
                   UNION ALL SELECT ?4, day FROM sightings WHERE folder = ?1 AND path = '' AND line = ?3";
        let keys = params![self.folder, path, line_key(path), WHOLE_FILE];
        let rows: Vec<(i64, String)> = self.db.all(sql, keys)?;
        Ok(FirstSeen { here: rows.into_iter().collect(), anywhere: HashMap::new() })
    }
}

/// Those of the body, and the description where it stands on one line as it reads.
pub(super) fn datable_lines(text: &str) -> Vec<&str> {
    let block = Frontmatter::parse(text);
    let (head, body) = text.split_at(block.body_start);
    let description = block.get("description").filter(|description| !dates::datable_lines(description).is_empty());
    let line = description.and_then(|description| {
        head.lines().find(|line| line.starts_with("description:") && line.contains(&description))
    });
    line.into_iter().chain(dates::datable_lines(body)).collect()
}

/// The day that a file's name holds, wherever it stands.
pub(super) fn day_in_name(path: &str) -> Option<NaiveDate> {
    static DAY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[^0-9])((?:19|20)[0-9]{2})[-_./]?([0-9]{2})[-_./]?([0-9]{2})[^0-9]").expect("a valid pattern")
    });
    let (_, [year, month, day]) = DAY.captures(path)?.extract();
    NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}

fn was_edited_on_a_later_day(document: &Document) -> bool {
    let day = |time: SystemTime| clock::day_of(time.into());
    document.modified <= SystemTime::now() && document.created.is_some_and(|made| day(made) < day(document.modified))
}

fn stated_time(note: &Note) -> String {
    note.stated_date.map(clock::format).unwrap_or_default()
}

/// Data format 1 hashed the line alone. Its rows took any modification time on trust, and so match no line.
fn line_key(line: &str) -> i64 {
    digest::hash64(&[b"line", line.trim().as_bytes()]) as i64
}
