//! What this user has shared, and what the team has withdrawn.

use std::collections::HashSet;

use rusqlite::{Transaction, params};

use super::TeamNote;
use super::note::hex_hash;
use crate::base::error::Result;
use crate::base::places::Places;
use crate::store::{self, Purge, Redact, Schema, Spare, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("team.db"),
    holds: "what was shared and withdrawn",
    sql: "
        CREATE TABLE shares (project TEXT NOT NULL, name TEXT NOT NULL, origin TEXT, text TEXT NOT NULL,
                             version TEXT NOT NULL, PRIMARY KEY (project, name));
        CREATE TABLE retired (project TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (project, version)) WITHOUT ROWID;
        CREATE TABLE withdrawals (project TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (project, note));
        CREATE TABLE log_entries (project TEXT NOT NULL, folder TEXT NOT NULL, version TEXT NOT NULL,
                                  PRIMARY KEY (project, version, folder)) WITHOUT ROWID;
    ",
    tables: &[
// A share's text is what its version is the hash of.
Table::with_text("shares", Purge::OwnStep, Redact::Nothing),
Table::without_text("retired").with_spare(&RETIRED),
Table::without_text("withdrawals"),
Table::without_text("log_entries"),
],
    caution: Some("Run `dreamkeep team sync` to learn again what the team has withdrawn"),
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);

const RETIRED: Spare = Spare { table: "retired", columns: &["project", "version"] };

#[derive(Debug, Clone)]
pub(crate) struct Share {
    /// As it was shared.
    pub note: TeamNote,
    /// The path of the user's note that it was made from. There is none for a file that a sync took up.
    pub origin: Option<String>,
}

pub(crate) struct Ledger {
    db: store::Database,
    project: String,
}

impl Ledger {
    pub(crate) fn open(places: &Places, project: &str) -> Result<Self> {
        let db = store::open(places, &SCHEMA)?;
        // The text of a withdrawn note must not stay behind in a free page.
        db.pragma_update(None, "secure_delete", true)?;
        RETIRED.check(&db)?;
        Ok(Self { db, project: project.to_owned() })
    }

    pub(crate) fn shares(&self) -> Result<Vec<Share>> {
        let sql = "SELECT name, text, origin FROM shares WHERE project = ? ORDER BY name";
        store::rows(&self.db, sql, [&self.project], |row| {
            Ok(Share { note: TeamNote { name: row.get(0)?, text: row.get(1)? }, origin: row.get(2)? })
        })
    }

    /// Holds `share` in place of the note's earlier version, which is retired.
    pub(crate) fn put(&self, Share { note, origin }: &Share) -> Result<()> {
        let transaction = self.begin()?;
        let values = params![self.project, note.name, origin, note.text, note.version()];
        let sql = "INSERT OR IGNORE INTO retired SELECT project, version FROM shares WHERE project = ?1 AND name = ?2 AND version != ?5";
        transaction.execute(sql, values)?;
        transaction.execute("REPLACE INTO shares VALUES (?, ?, ?, ?, ?)", values)?;
        transaction.commit()?;
        RETIRED.check(&self.db)
    }

    /// Retires the note `name` here, and keeps in mind to do so with the versions that only Milvus has.
    pub(crate) fn withdraw(&self, name: &str) -> Result<()> {
        self.db.execute("INSERT OR IGNORE INTO withdrawals VALUES (?, ?)", [&self.project, &hex_hash(&[name])])?;
        self.retire(
            &self
                .column::<Vec<_>>("SELECT version FROM shares WHERE project = ? AND name = ?", [&self.project, name])?,
        )
    }

    /// The hashes of the names whose withdrawal Milvus has not been told of.
    pub(super) fn withdrawals(&self) -> Result<Vec<String>> {
        self.column("SELECT note FROM withdrawals WHERE project = ?", [&self.project])
    }

    pub(super) fn settle_withdrawal(&self, note: &str) -> Result<()> {
        self.db.execute("DELETE FROM withdrawals WHERE project = ? AND note = ?", [&self.project, note])?;
        Ok(())
    }

    /// The versions that any member has replaced or withdrawn.
    pub(crate) fn retired(&self) -> Result<HashSet<String>> {
        self.column("SELECT version FROM retired WHERE project = ?", [&self.project])
    }

    /// Also erases their text.
    pub(crate) fn retire<'v>(&self, versions: impl IntoIterator<Item = &'v String>) -> Result<()> {
        let transaction = self.begin()?;
        let values = [&self.project, &list(versions)];
        transaction.execute("INSERT OR IGNORE INTO retired SELECT ?, value FROM json_each(?)", values)?;
        transaction
            .execute("DELETE FROM shares WHERE project = ? AND version IN (SELECT value FROM json_each(?))", values)?;
        transaction.commit()?;
        RETIRED.check(&self.db)
    }

    /// The versions that were sent, or were about to be, from the logs of one memory folder.
    pub(super) fn log_entries(&self, folder: &str) -> Result<HashSet<String>> {
        self.column("SELECT version FROM log_entries WHERE project = ? AND folder = ?", [&self.project, folder])
    }

    /// The versions among `notes` that came from the user's own logs.
    pub(crate) fn own_log_entries(&self, notes: &[TeamNote]) -> Result<HashSet<String>> {
        let sql = "SELECT version FROM log_entries WHERE project = ? AND version IN (SELECT value FROM json_each(?))";
        self.column(sql, [&self.project, &list(&Vec::from_iter(notes.iter().map(TeamNote::version)))])
    }

    pub(super) fn set_log_entries(&self, folder: &str, held: &HashSet<String>, gone: &[String]) -> Result<()> {
        let transaction = self.begin()?;
        let sql =
            "DELETE FROM log_entries WHERE project = ? AND folder = ? AND version IN (SELECT value FROM json_each(?))";
        transaction.execute(sql, [&self.project, folder, &list(gone)])?;
        let sql = "INSERT OR IGNORE INTO log_entries SELECT ?, ?, value FROM json_each(?)";
        transaction.execute(sql, [&self.project, folder, &list(held)])?;
        Ok(transaction.commit()?)
    }

    /// Whether any entry of the logs was sent to Milvus.
    pub(crate) fn has_sent_logs(&self) -> Result<bool> {
        Ok(self.db.prepare("SELECT 1 FROM log_entries WHERE project = ?")?.exists([&self.project])?)
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        store::begin_write(&self.db)
    }

    fn column<T: FromIterator<String>>(&self, sql: &str, keys: impl rusqlite::Params) -> Result<T> {
        Ok(store::rows(&self.db, sql, keys, |row| row.get(0))?.into_iter().collect())
    }
}

fn list<'v>(versions: impl IntoIterator<Item = &'v String>) -> String {
    serde_json::json!(Vec::from_iter(versions)).to_string()
}
