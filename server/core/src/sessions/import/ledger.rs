//! The `sources` table: how far each transcript has been read.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};

use crate::agents::Source;
use crate::base::error::Result;

/// Enough to tell whether a transcript needs reading.
pub(super) struct Summary {
    pub container: Option<String>,
    pub stamp: Option<String>,
    pub directory: Option<String>,
    pub size: u64,
}

/// Where the reading of one transcript stands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Bookmark {
    /// The version that was read to its end.
    pub stamp: Option<String>,
    pub directory: Option<String>,
    pub problem: Option<String>,
    pub turns: i64,
    /// The reader's own state; empty before the first read.
    pub cursor: String,
}

/// By location.
pub(super) fn summaries(connection: &Connection) -> Result<HashMap<String, Summary>> {
    let mut select = connection.prepare_cached("SELECT location, container, stamp, directory, size FROM sources")?;
    let rows = select.query_map([], |row| {
        let size = row.get::<_, i64>(4)?.unsigned_abs();
        Ok((row.get(0)?, Summary { container: row.get(1)?, stamp: row.get(2)?, directory: row.get(3)?, size }))
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

pub(super) fn load(connection: &Connection, source: &Source) -> Result<Bookmark> {
    let sql = "SELECT stamp, directory, problem, turns, cursor FROM sources WHERE location = ?";
    let bookmark = connection.prepare_cached(sql)?.query_row([&source.location], |row| {
        let (stamp, directory, problem, turns, cursor) = row.try_into()?;
        Ok(Bookmark { stamp, directory, problem, turns, cursor })
    });
    Ok(bookmark.optional()?.unwrap_or_default())
}

/// The cursor and the count of turns of a file with the same name, which this one may be after a move.
/// The reader checks the cursor against the content before it trusts it.
pub(super) fn namesake(connection: &Connection, source: &Source) -> Result<Option<(String, i64)>> {
    let sql = "SELECT cursor, turns FROM sources WHERE name = ? AND agent = ? AND cursor != '' ORDER BY modified DESC";
    let mut select = connection.prepare_cached(sql)?;
    Ok(select.query_row(params![source.name(), source.agent.as_str()], |row| row.try_into()).optional()?)
}

pub(super) fn save(connection: &Connection, source: &Source, bookmark: &Bookmark) -> Result<()> {
    connection.prepare_cached("REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(params![
        source.location,
        source.agent.as_str(),
        source.name(),
        source.container(),
        bookmark.stamp,
        bookmark.directory,
        bookmark.problem,
        source.size.cast_signed(),
        source.modified,
        bookmark.turns,
        bookmark.cursor,
    ])?;
    Ok(())
}

pub(super) fn forget(connection: &Connection, location: &str) -> Result<()> {
    connection.prepare_cached("DELETE FROM sources WHERE location = ?")?.execute([location])?;
    Ok(())
}
