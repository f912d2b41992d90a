//! What each note cited, as the code was when the note was written or first seen.

use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::places::Places;
use crate::notes::MemoryDir;
use crate::store::{self, Purge, PurgeScope, Redact, Schema, Sql, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("citations.db"),
    holds: "what notes cited when they were written",
    sql: "
        CREATE TABLE citations (project TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL, is_whole INTEGER NOT NULL,
                                record TEXT NOT NULL, PRIMARY KEY (project, folder, path));
    ",
    tables: &[Table::with_text("citations", Purge::With(purge), Redact::Nothing)],
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);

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
        let text: Option<String> = self.db.first(sql, [&self.project, &memory_dir.key, path])?;
        // A record that cannot be read is made again from its note.
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// The notes whose records are not whole.
    pub(super) fn unfinished(&self, memory_dir: &MemoryDir) -> Result<Vec<String>> {
        let sql = "SELECT path FROM citations WHERE project = ? AND folder = ? AND NOT is_whole";
        self.db.all(sql, [&self.project, &memory_dir.key])
    }

    /// Saves each record under its folder's key and its path. One whose origin is known outranks one that was only seen.
    pub(super) fn put(&mut self, records: &[(&MemoryDir, &str, Record)]) -> Result<()> {
        let transaction = store::begin_write(&self.db)?;
        for (memory_dir, path, record) in records {
            transaction.run(
                "INSERT INTO citations VALUES (?, ?, ?, ?, ?)
                     ON CONFLICT DO UPDATE SET is_whole = excluded.is_whole, record = excluded.record
                     WHERE excluded.record ->> 'is_origin' OR NOT json_valid(record)
                        OR NOT (record ->> 'is_origin' AND record ->> 'revision' = excluded.record ->> 'revision')",
                params![self.project, memory_dir.key, path, record.is_whole, serde_json::json!(record).to_string()],
            )?;
        }
        Ok(transaction.commit()?)
    }
}

fn purge(db: &Connection, scope: &PurgeScope) -> Result<()> {
    let all: Vec<(String, String, String)> = db.all("SELECT project, folder, path FROM citations", [])?;
    for (project, folder, path) in &all {
        let is_projects_own = project == scope.project && folder != scope.global_folder;
        if (scope.is_purged_file)(folder, path) || (is_projects_own && (scope.is_whole || (scope.is_named)(path))) {
            db.execute("DELETE FROM citations WHERE project = ? AND folder = ? AND path = ?", [project, folder, path])?;
        }
    }
    Ok(())
}

/// A note as it is now.
pub(super) struct SeenNote<'a> {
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
