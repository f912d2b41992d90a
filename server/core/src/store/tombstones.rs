//! `data/purged.db`: hashes of what was purged, by which it is known when it turns up again. It holds no text.
//!
//! It is a file of its own, so that it outlives an archive or a history that is moved aside or restored.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::text::one_line;
use crate::base::{digest, disk};
use crate::store::file::DatabaseFile;
use crate::store::{self, Schema, Spare, Table};

pub(super) const SCHEMA: Schema = Schema {
    file: "purged.db",
    holds: "what was purged, and must not be imported again",
    sql: "CREATE TABLE tombstones (hash INTEGER PRIMARY KEY);",
    tables: &[Table::without_text("tombstones").exported().with_spare(&SPARE)],
    caution: Some("Some purges may be lost from it, so no conversation is archived until you say so"),
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);

const SPARE: Spare = Spare { table: "tombstones", columns: &["hash"] };

/// The hash of one purged thing. A `scope` is a project's id, or empty for the global notes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mark(i64);

pub(crate) type Marks = HashSet<Mark>;

impl Mark {
    pub(crate) fn session(id: &str) -> Self {
        Self::of(&["session", id])
    }

    /// A session by the agent's own id, which is all that some anchors have.
    pub(crate) fn native_session(native_id: &str) -> Self {
        Self::of(&["native session", native_id])
    }

    /// A session that stays, but without its title and its branch.
    pub(crate) fn nameless(id: &str) -> Self {
        Self::of(&["nameless", id])
    }

    /// A fork may have its parent's title.
    pub(crate) fn title(directory: &str, title: &str) -> Self {
        Self::of(&["title", directory, title])
    }

    /// A turn by the agent's record, whatever its text becomes.
    pub(crate) fn record(session: &str, record: i64, slot: u32) -> Self {
        Self::of(&["record", session, &record.to_string(), &slot.to_string()])
    }

    /// A turn by what it has in common with its copies in forks.
    pub(crate) fn copy(millis: i64, lineage: i64) -> Self {
        Self::of(&["copy", &millis.to_string(), &lineage.to_string()])
    }

    /// A turn by its number, as the anchors of log entries name it.
    pub(crate) fn turn(session: &str, number: u32) -> Self {
        Self::of(&["turn", session, &number.to_string()])
    }

    pub(crate) fn path(scope: &str, path: &str) -> Self {
        Self::of(&["path", scope, path])
    }

    /// A note by its text under the frontmatter.
    pub(crate) fn body(scope: &str, body: &str) -> Self {
        Self::of(&["body", scope, &one_line(body)])
    }

    /// A line or a sentence, with or without a bullet.
    pub(crate) fn line(scope: &str, line: &str) -> Self {
        Self::of(&["line", scope, &one_line(line.trim_start_matches([' ', '\t', '-', '*', '+'])).to_lowercase()])
    }

    pub(crate) fn entry(scope: &str, log: &str, entry: &str) -> Self {
        Self::of(&["entry", scope, log, &one_line(entry)])
    }

    /// A log entry by its id, as a digest names it.
    pub(crate) fn entry_id(scope: &str, id: &str) -> Self {
        Self::of(&["entry id", scope, id])
    }

    /// A log entry by its day and heading, as a brief names it.
    pub(crate) fn heading(scope: &str, day_and_heading: &str) -> Self {
        Self::of(&["heading", scope, &one_line(day_and_heading)])
    }

    /// A version of a team note.
    pub(crate) fn shared(version: &str) -> Self {
        Self::of(&["shared", version])
    }

    fn of(parts: &[&str]) -> Self {
        Self(digest::hash64(&Vec::from_iter(parts.iter().map(|part| part.as_bytes()))).cast_signed())
    }
}

/// There is no file until the first purge, and then no look-up costs anything.
pub(crate) struct Tombstones(Option<store::Database>);

impl Tombstones {
    /// A writer opens them once it holds its lock. A purge adds to them before it takes that lock, or under it.
    pub(crate) fn open(places: &Places) -> Result<Self> {
        if let Some(error) = Self::loss(places) {
            return Err(error);
        }
        let has_existed = Self::has_existed(places);
        let exists = SCHEMA.path(places).exists();
        if !has_existed && !exists {
            return Ok(Self(None));
        }
        // A reader is given the spare copy's rows. A writer would make an empty file.
        if !exists && !places.is_read_only {
            return Err(SPARE.has_lost_rows());
        }
        let db = store::open(places, &SCHEMA)?;
        SPARE.check(&db)?;
        Ok(Self(Some(db)))
    }

    pub(crate) fn none() -> Self {
        Self(None)
    }

    /// Ask it before looking for the file, which a first purge makes before its lock and its spare copy.
    pub(super) fn has_existed(places: &Places) -> bool {
        DatabaseFile::named(SCHEMA.file, &SCHEMA).has_existed(places) || SPARE.path(places).exists()
    }

    /// Stops all that relies on them, until a person has seen that some may be lost for good.
    pub(crate) fn declare_loss(places: &Places) -> Result<()> {
        disk::write_private(&loss_file(places), format!("{}.\n", Self::after_loss(places)).as_bytes())
    }

    pub(crate) fn loss(places: &Places) -> Option<Error> {
        let message = "the record of what was purged may be incomplete, so no conversation is archived";
        loss_file(places).exists().then(|| Error::damaged(message).hint(Self::after_loss(places)))
    }

    fn after_loss(places: &Places) -> String {
        format!(
            "restore purged.db from a backup if you have one, then delete {}; without a backup, purge again whatever comes back",
            loss_file(places).display()
        )
    }

    pub(crate) fn add(places: &Places, marks: impl IntoIterator<Item = Mark>) -> Result<()> {
        let db = Self::open(places)?.0.map_or_else(|| store::open(places, &SCHEMA), Ok)?;
        let transaction = store::begin_write(&db)?;
        for Mark(hash) in marks {
            transaction.prepare_cached("INSERT OR IGNORE INTO tombstones VALUES (?)")?.execute([hash])?;
        }
        transaction.commit()?;
        SPARE.check(&db)
    }

    /// Only the undo of an import takes marks back.
    pub(crate) fn remove(places: &Places, marks: &Marks) -> Result<()> {
        let Some(db) = Self::open(places)?.0 else { return Ok(()) };
        let transaction = store::begin_write(&db)?;
        for Mark(hash) in marks {
            transaction.prepare_cached("DELETE FROM tombstones WHERE hash = ?")?.execute([hash])?;
        }
        SPARE.write(&transaction)?;
        Ok(transaction.commit()?)
    }

    /// A number that a purge changes.
    pub(crate) fn stamp(places: &Places) -> u64 {
        store::stamp(places, &SCHEMA)
    }

    pub(crate) fn exist(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn has_any(&self, marks: impl IntoIterator<Item = Mark>) -> Result<bool> {
        let Some(db) = &self.0 else { return Ok(false) };
        for Mark(hash) in marks {
            if db.prepare_cached("SELECT 1 FROM tombstones WHERE hash = ?")?.exists([hash])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn all(&self) -> Result<Marks> {
        let Some(db) = &self.0 else { return Ok(Marks::new()) };
        Ok(store::rows(db, "SELECT hash FROM tombstones", [], |row| row.get(0).map(Mark))?.into_iter().collect())
    }
}

fn loss_file(places: &Places) -> PathBuf {
    SPARE.path(places).with_file_name("purges-lost")
}
