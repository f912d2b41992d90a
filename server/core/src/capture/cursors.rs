//! How far each conversation has been logged. An entry that was undone or deleted stays gone.

use rusqlite::{OptionalExtension, params};

use crate::base::error::Result;
use crate::base::places::Places;
use crate::sessions::Session;
use crate::store::{self, Schema, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("capture.db"),
    holds: "how far conversations are logged",
    sql: "CREATE TABLE cursors (session TEXT PRIMARY KEY, next_number INTEGER NOT NULL) WITHOUT ROWID;",
    tables: &[Table::without_text("cursors")],
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);

pub(crate) struct Cursors(store::Database);

impl Cursors {
    pub(crate) fn open(places: &Places) -> Result<Self> {
        let connection = store::open(places, &SCHEMA)?;
        // A cursor that a power cut loses costs nothing: the anchor in the log keeps the entry from being repeated.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self(connection))
    }

    /// The first turn that has not been dealt with.
    pub(crate) fn next(&self, session: &Session) -> Result<u32> {
        let mut select = self.0.prepare_cached("SELECT next_number FROM cursors WHERE session = ?")?;
        Ok(select.query_row([&session.id], |row| row.get(0)).optional()?.unwrap_or_default())
    }

    pub(crate) fn advance(&self, session: &Session, next: u32) -> Result<()> {
        let sql =
            "INSERT INTO cursors VALUES (?1, ?2) ON CONFLICT DO UPDATE SET next_number = ?2 WHERE next_number < ?2";
        self.0.prepare_cached(sql)?.execute(params![session.id, next])?;
        Ok(())
    }
}
