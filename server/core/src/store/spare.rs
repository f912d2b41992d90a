//! `data/forgotten/TABLE.jsonl`: a second copy of each table that says what was forgotten.
//!
//! A table that has lost rows looks like one that never had them, and would let forgotten text back in. The copy
//! shows the loss, and a repair takes the rows from it.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::{digest, disk};
use crate::store;

pub(crate) struct Spare {
    pub table: &'static str,
    pub columns: &'static [&'static str],
}

/// The file's first line. The second is a JSON array of the rows.
#[derive(Serialize, Deserialize)]
struct Head {
    rows: i64,
    checksum: String,
}

impl Spare {
    pub(crate) fn path(&self, places: &Places) -> PathBuf {
        self.path_in(&places.data)
    }

    fn path_in(&self, data: &Path) -> PathBuf {
        data.join("forgotten").join(format!("{}.jsonl", self.table))
    }

    /// `None` for a database in memory.
    fn path_beside(&self, db: &Connection) -> Option<PathBuf> {
        Some(self.path_in(Path::new(db.path()?).parent()?))
    }

    /// Refuses a table with fewer rows than its copy. It brings a copy up to date that is behind, damaged or missing.
    pub(crate) fn check(&self, db: &Connection) -> Result<()> {
        let Some(path) = self.path_beside(db) else {
            // A stand-in lacks the table where it could not be filled from the copy.
            return if db.table_exists(None::<&str>, self.table)? { Ok(()) } else { Err(self.has_lost_rows()) };
        };
        let counts = || Ok::<_, Error>((read(&path)?.map(|(head, _)| head.rows), self.count(db)?));
        let is_read_only = db.is_readonly("main")?;
        let (copied, held) = counts()?;
        if copied == Some(held) {
            return Ok(());
        }
        // Under the lock, no writer is between the table and the copy.
        let _writing = (!is_read_only).then(|| store::begin_write(db)).transpose()?;
        match counts()? {
            (Some(copied), held) if copied > held => Err(self.has_lost_rows()),
            _ if is_read_only => Ok(()),
            _ => self.write(db),
        }
    }

    /// Copies the table as `db` shows it. Call it before rows that were deleted on purpose are committed.
    pub(crate) fn write(&self, db: &Connection) -> Result<()> {
        let Some(path) = self.path_beside(db) else { return Ok(()) };
        let sql = format!("SELECT json_group_array(json_array({})) FROM {}", self.columns.join(", "), self.table);
        let rows: String = db.query_row(&sql, [], |row| row.get(0))?;
        let head = Head { rows: self.count(db)?, checksum: digest::revision(rows.as_bytes()) };
        disk::write_private(&path, format!("{}\n{rows}\n", serde_json::json!(head)).as_bytes())
    }

    /// Whether there is a sound copy.
    pub(crate) fn exists(&self, places: &Places) -> Result<bool> {
        Ok(read(&self.path(places))?.is_some())
    }

    /// Whether the copy has rows, which a database that is missing has then lost.
    pub(crate) fn has_rows(&self, places: &Places) -> Result<bool> {
        Ok(read(&self.path(places))?.is_some_and(|(head, _)| head.rows > 0))
    }

    /// Whether any row of the copy is missing from the table, or garbled in it.
    pub(crate) fn is_ahead_of(&self, places: &Places, db: &Connection) -> Result<bool> {
        let Some((_, rows)) = read(&self.path(places))? else { return Ok(false) };
        Ok(db.prepare(&self.missing_rows())?.exists([rows])?)
    }

    /// Adds the rows that the table lacks.
    pub(crate) fn restore(&self, places: &Places, db: &Connection) -> Result<()> {
        if let Some((_, rows)) = read(&self.path(places))? {
            let sql =
                format!("INSERT OR IGNORE INTO {} ({}) {}", self.table, self.columns.join(", "), self.missing_rows());
            db.execute(&sql, [rows])?;
        }
        Ok(())
    }

    pub(crate) fn has_lost_rows(&self) -> Error {
        Error::damaged(format!("records of what was forgotten are lost from the table `{}`", self.table))
    }

    fn missing_rows(&self) -> String {
        let values = Vec::from_iter((0..self.columns.len()).map(|place| format!("value ->> {place}"))).join(", ");
        format!("SELECT {values} FROM json_each(?) EXCEPT SELECT {} FROM {}", self.columns.join(", "), self.table)
    }

    fn count(&self, db: &Connection) -> Result<i64> {
        Ok(db.prepare_cached(&format!("SELECT count(*) FROM {}", self.table))?.query_row([], |row| row.get(0))?)
    }
}

/// `None` where the copy is missing or damaged.
fn read(path: &Path) -> Result<Option<(Head, String)>> {
    let parse = |bytes: Vec<u8>| {
        let (head, rows) = str::from_utf8(&bytes).ok()?.trim_end().split_once('\n')?;
        let head: Head = serde_json::from_str(head).ok()?;
        (head.checksum == digest::revision(rows.as_bytes())).then(|| (head, rows.to_owned()))
    };
    Ok(disk::read_if_present(path)?.and_then(parse))
}
