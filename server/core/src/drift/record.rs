//! `data/citations.db`: what each note cited, as the code was when the note was written or first seen.

use std::path::PathBuf;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::places::Places;
use crate::notes::MemoryDir;
use crate::store;

pub(crate) const SCHEMA: store::Schema = store::Schema {
    file: "citations.db",
    holds: "what notes cited when they were written",
    tables: "
        CREATE TABLE citations (project TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL, is_whole INTEGER NOT NULL,
                                record TEXT NOT NULL, PRIMARY KEY (project, folder, path));
    ",
    migrations: &[],
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// The note's revision and modification time.
    pub revision: String,
    pub modified: i64,
    /// Where the code was looked at.
    pub seen: Place,
    /// Whether the note is known to have been written there too.
    pub is_origin: bool,
    pub files: Vec<CitedFile>,
    pub symbols: Vec<CitedSymbol>,
    /// What else looks like a path. Only git can say whether the project ever had it.
    pub absent: Vec<String>,
    /// False where the time ran out before the tree was searched.
    pub is_whole: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    pub checkout: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// Where the trunk stood.
    pub trunk_commit: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct CitedFile {
    /// As the note has it, which may be only the end of `path`.
    pub cited: String,
    pub path: String,
    /// A hash that ignores white space. Folders and large files have none.
    pub content: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct CitedSymbol {
    pub name: String,
    /// The file that defined it.
    pub home: String,
}

pub(super) struct Records {
    db: store::Database,
    project: String,
}

impl Records {
    pub(super) fn open(places: &Places, project: &str) -> Result<Self> {
        let db = store::open(places, &SCHEMA)?;
        // A record that a power cut loses is made again at the next sight of its note.
        db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self { db, project: project.to_owned() })
    }

    pub(super) fn get(&self, memory_dir: &MemoryDir, path: &str) -> Result<Option<Record>> {
        let sql = "SELECT record FROM citations WHERE project = ? AND folder = ? AND path = ?";
        let text: Option<String> = self
            .db
            .prepare_cached(sql)?
            .query_row([&self.project, &memory_dir.key, path], |row| row.get(0))
            .optional()?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// The notes whose records are not whole.
    pub(super) fn unfinished(&self, memory_dir: &MemoryDir) -> Result<Vec<String>> {
        let sql = "SELECT path FROM citations WHERE project = ? AND folder = ? AND NOT is_whole";
        store::rows(&self.db, sql, [&self.project, &memory_dir.key], |row| row.get(0))
    }

    /// Saves each record under its folder's key and its path. One whose origin is known outranks a mere sighting.
    pub(super) fn put(&mut self, records: &[(&MemoryDir, &str, Record)]) -> Result<()> {
        let transaction = store::begin_write(&self.db)?;
        for (memory_dir, path, record) in records {
            transaction
                .prepare_cached(
                    "INSERT INTO citations VALUES (?, ?, ?, ?, ?)
                     ON CONFLICT DO UPDATE SET is_whole = excluded.is_whole, record = excluded.record
                     WHERE excluded.record ->> 'is_origin' OR NOT json_valid(record)
                        OR NOT (record ->> 'is_origin' AND record ->> 'revision' = excluded.record ->> 'revision')",
                )?
                .execute(params![
                    self.project,
                    memory_dir.key,
                    path,
                    record.is_whole,
                    serde_json::json!(record).to_string()
                ])?;
        }
        Ok(transaction.commit()?)
    }
}

/// Erases the records of the notes that `is_purged` names by their project, their folder's key and their path.
pub(crate) fn purge_citations(places: &Places, is_purged: impl Fn(&str, &str, &str) -> bool) -> Result<()> {
    let Records { db, .. } = Records::open(places, "")?;
    let transaction = store::begin_write(&db)?;
    let all: Vec<(String, String, String)> =
        store::rows(&transaction, "SELECT project, folder, path FROM citations", [], |row| row.try_into())?;
    for (project, folder, path) in all.iter().filter(|(project, folder, path)| is_purged(project, folder, path)) {
        let sql = "DELETE FROM citations WHERE project = ? AND folder = ? AND path = ?";
        transaction.execute(sql, [project, folder, path])?;
    }
    transaction.commit()?;
    store::erase_remains(&db)
}

/// A note as it is now.
pub(super) struct Sighting<'a> {
    pub memory_dir: &'a MemoryDir,
    pub path: String,
    pub document: crate::notes::Document,
    pub writer: Writer,
}

/// What is known of where a note was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Writer {
    /// Through us, just now, in the caller's checkout.
    Caller,
    /// By an agent that was at work in this checkout.
    AgentIn(PathBuf),
    Unknown,
}
