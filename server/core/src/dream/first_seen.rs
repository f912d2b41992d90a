//! Remembers when a line with a relative date was first seen.
//!
//! A later edit elsewhere in the file moves the file's date, and "yesterday" must not move with it.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use rusqlite::params;

use super::State;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::{digest, limits};
use crate::language::dates;
use crate::notes::{Document, Note};
use crate::store;

/// The first days of one file's lines.
#[derive(Debug, Default)]
pub(super) struct FirstSeen(HashMap<i64, NaiveDate>);

impl FirstSeen {
    /// The day on which `line` was written, in a file that is dated `file_day`.
    pub(super) fn day_of(&self, line: &str, file_day: NaiveDate) -> NaiveDate {
        self.0.get(&line_key(line)).map_or(file_day, |seen| file_day.min(*seen))
    }
}

impl State {
    /// Notes the lines of `document` that hold relative dates, and forgets those that are gone.
    pub(crate) fn observe(&self, path: &str, document: &Document, today: NaiveDate) -> Result<()> {
        let day = clock::day_of(Note::parse(path, document).date).min(today);
        let is_relative = |line: &&str| dates::make_absolute(line.trim_start(), &|_| day) != line.trim_start();
        let text = if document.text.len() > limits::PARSED_BYTES { "" } else { &document.text };
        let lines: HashSet<i64> =
            HashSet::<&str>::from_iter(text.lines()).into_iter().filter(is_relative).map(line_key).collect();
        let known = self.first_seen(path)?.0;
        if lines.len() == known.len() && lines.iter().all(|line| known.contains_key(line)) {
            return Ok(());
        }
        let transaction = store::begin_write(&self.db)?;
        for line in lines.iter().filter(|line| !known.contains_key(line)) {
            let mut insert = transaction.prepare_cached("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)")?;
            insert.execute(params![self.folder, path, line, day.to_string()])?;
        }
        for line in known.keys().filter(|line| !lines.contains(line)) {
            let mut delete =
                transaction.prepare_cached("DELETE FROM sightings WHERE folder = ? AND path = ? AND line = ?")?;
            delete.execute(params![self.folder, path, line])?;
        }
        Ok(transaction.commit()?)
    }

    pub(super) fn first_seen(&self, path: &str) -> Result<FirstSeen> {
        let sql = "SELECT line, day FROM sightings WHERE folder = ? AND path = ?";
        let rows: Vec<(i64, String)> = store::rows(&self.db, sql, [&self.folder, path], |row| row.try_into())?;
        Ok(FirstSeen(rows.into_iter().filter_map(|(line, day)| Some((line, day.parse().ok()?))).collect()))
    }
}

fn line_key(line: &str) -> i64 {
    digest::hash64(&[line.trim().as_bytes()]) as i64
}
