//! The four SQLite files in `data/`: opening them behind the check of their format, and what all their users do.
//!
//! Modules that share `state.db` each have a connection of their own to it. So no code may write through one module
//! while it holds another's transaction open: it would wait for itself.

mod file;
mod format;
mod merge;
pub(crate) mod repair;
mod salvage;
mod schema;
mod spare;
mod sql;
#[cfg(test)]
mod tests;
pub(crate) mod tombstones;

use std::time::{Duration, Instant};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::base::disk::{self, Lock};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locks;
use crate::base::places::Places;
pub(crate) use file::open_unchanging;
use file::{DatabaseFile, beside};
use format::DATA_FORMAT;
pub use format::check_format;
pub(crate) use schema::{Purge, PurgeScope, Redact, STATE, Schema, Table};
pub(crate) use spare::Spare;
pub(crate) use sql::Sql;

/// The folder in `data/` for damaged files, and for all that a repair makes on its way.
pub(crate) const DAMAGED: &str = "damaged";
/// The folder in `data/` for the databases as they were before a migration.
pub(crate) const BACKUPS: &str = "backups";
const TIMEOUT: Duration = Duration::from_secs(30);

/// An open database. While it lives, its file is neither replaced nor migrated.
pub(crate) struct Database {
    connection: Connection,
    _in_use: Option<Lock>,
}

impl Database {
    fn unlocked(connection: Connection) -> Self {
        Self { connection, _in_use: None }
    }
}

impl std::ops::Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

/// Opens the file with the tables of `schema`. Unless `places` is read-only, it is made or migrated if need be.
pub(crate) fn open(places: &Places, schema: &Schema) -> Result<Database> {
    open_as(places, schema, DATA_FORMAT)
}

/// `format` is the newest that the caller knows.
fn open_as(places: &Places, schema: &Schema, format: u32) -> Result<Database> {
    format::check_as(places, format)?;
    let opened =
        if places.is_read_only { open_to_read(places, schema, format) } else { open_to_write(places, schema, format) };
    opened.map_err(|error| {
        let message = format!("cannot open {}: {}", schema.path(places).display(), error.message);
        Error { message, ..error }
    })
}

fn open_to_write(places: &Places, schema: &Schema, format: u32) -> Result<Database> {
    let file = DatabaseFile::named(schema.file, schema);
    file.make_if_missing(places, format)?;
    loop {
        let in_use = locks::database(places, file.name).share(TIMEOUT)?.ok_or_else(file::being_changed)?;
        let database = Database { connection: file::connect(&file.path(places))?, _in_use: Some(in_use) };
        if !format::is_outdated(&database, &file, format)? {
            merge::merge_former_files(places, &database, schema)?;
            return Ok(database);
        }
        drop(database);
        format::migrate(places, &file, format)?;
    }
}

/// It changes nothing, so the small tables of an older format are migrated on a copy.
fn open_to_read(places: &Places, schema: &Schema, format: u32) -> Result<Database> {
    let file = DatabaseFile::named(schema.file_in_use(places), schema);
    if is_left_out(places, &file) {
        return stand_in(places, schema, true);
    }
    let path = file.path(places);
    let has_existed = file.has_existed(places);
    if file.name == schema.file && !path.exists() {
        return stand_in(places, schema, has_existed);
    }
    let connection = match file::connect_to_read(&path) {
        // Another process has just merged the former file.
        Err(_) if !path.exists() => return open_to_read(places, schema, format),
        connected => connected?,
    };
    match format::is_outdated(&connection, &file, format)? {
        false => Ok(Database::unlocked(connection)),
        true if schema.file == STATE => merge::migrated_copy(&connection, schema),
        true => Err(Error::refused("it has an older format").hint("`dreamkeep index` migrates it")),
    }
}

/// Whether this call reads on without the damaged `file`.
fn is_left_out(places: &Places, file: &DatabaseFile) -> bool {
    places.fallback.as_ref().is_some_and(|fallback| fallback.left_out.contains(&file.name))
}

/// Refuses where an export would draw on a table that is left out, and so would look whole and not be.
pub(crate) fn check_exportable(places: &Places) -> Result<()> {
    let is_exported = |file: &DatabaseFile| file.schemas.iter().flat_map(|it| it.tables).any(|table| table.is_exported);
    match DatabaseFile::all(places).iter().find(|file| is_left_out(places, file) && is_exported(file)) {
        Some(file) => Err(Error::damaged(format!("{} cannot be read", file.name))),
        None => Ok(()),
    }
}

/// Empty tables in the place of a file that is missing or damaged. A record of what was forgotten is filled from its
/// spare copy. Where it may have had rows and has no sound copy, its table is absent, which [`Spare::check`] refuses.
fn stand_in(places: &Places, schema: &Schema, has_existed: bool) -> Result<Database> {
    let db = blank(schema)?;
    for spare in schema.spares() {
        if spare.exists(places)? {
            spare.restore(places, &db)?;
        } else if has_existed || spare.path(places).exists() {
            db.execute_batch(&format!("DROP TABLE {}", spare.table))?;
        }
    }
    Ok(db)
}

/// An empty database in memory.
pub(crate) fn blank(schema: &Schema) -> Result<Database> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(schema.sql)?;
    Ok(Database::unlocked(connection))
}

/// A copy of the small tables of `schema` in memory, where they can be changed to no effect.
pub(crate) fn scratch_copy(original: &Connection, schema: &Schema) -> Result<Database> {
    let copy = blank(schema)?;
    merge::copy_tables(original, &copy, schema)?;
    Ok(copy)
}

/// What a person should know of [`purge_tables`] beforehand.
pub(crate) fn purge_notice(places: &Places) -> Option<String> {
    let folder = places.data.join(BACKUPS);
    folder
        .exists()
        .then(|| format!("A purge deletes {}, the databases as they were before an upgrade.", folder.display()))
}

/// Purges each table that declares how, and leaves no byte of what went in its file.
pub(crate) fn purge_tables(places: &Places, scope: &PurgeScope) -> Result<()> {
    // Opening merges a former file, whose backup then goes with the others.
    for schema in Schema::all().into_iter().filter(|schema| schema.path(places).exists()) {
        let db = open(places, schema)?;
        for table in schema.tables {
            if let Purge::With(purge) = table.purge {
                let transaction = begin_write(&db)?;
                purge(&transaction, scope)?;
                transaction.commit()?;
            }
        }
    }
    let is_purged = |schema: &&Schema| schema.tables.iter().any(|table| matches!(table.purge, Purge::With(_)));
    for file in DatabaseFile::all(places).iter().filter(|file| file.path(places).exists()) {
        if let Some(schema) = file.schemas.iter().copied().find(is_purged) {
            erase_remains(&*open(places, schema)?)?;
        }
    }
    // A backup may hold the text in rows that have changed since, where no plan would find it.
    disk::remove_if_present(&places.data.join(BACKUPS))
}

/// Takes the write lock first: a transaction that upgrades from reading fails instead of waiting.
pub(crate) fn begin_write(connection: &Connection) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?)
}

/// All the rows of a query.
pub(crate) fn rows<T>(
    connection: &Connection,
    sql: &str,
    keys: impl rusqlite::Params,
    convert: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(keys, convert)?.collect::<rusqlite::Result<_>>()?)
}

/// A number that changes when something is written to the file, by any module. The empty log that a reader makes
/// does not count.
pub(crate) fn stamp(places: &Places, schema: &Schema) -> u64 {
    let path = schema.path(places);
    let log = beside(&path, "-wal").metadata().ok().filter(|log| log.len() > 0);
    disk::restamp(disk::stamp([path]), log.as_ref())
}

/// The bytes that the database and its log take on disk.
pub(crate) fn disk_size(places: &Places, schema: &Schema) -> u64 {
    ["", "-wal"].iter().map(|end| disk::size(&beside(&schema.path(places), end))).sum()
}

/// The size of the database, once all that is committed has reached its file.
pub(crate) fn size(connection: &Connection) -> Result<u64> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    Ok(connection.query_row(sql, [], |row| row.get::<_, i64>(0))?.unsigned_abs())
}

/// Rewrites the file without what was deleted, and says by how much it is smaller than `size_before`.
pub(crate) fn shrink(connection: &Connection, size_before: u64) -> Result<u64> {
    vacuum(connection, Duration::ZERO)?;
    Ok(size_before.saturating_sub(size(connection)?))
}

/// Rewrites the file and empties its log, so that no byte of what was deleted is left in either.
pub(crate) fn erase_remains(connection: &Connection) -> Result<()> {
    if vacuum(connection, TIMEOUT)? { Ok(()) } else { Err(being_read(connection)) }
}

fn being_read(connection: &Connection) -> Error {
    let message = format!("another process keeps reading {}", connection.path().unwrap_or_default());
    Error::new(ErrorKind::Busy, message).hint("try again when it has ended")
}

/// False where readers kept the log from being emptied.
fn vacuum(connection: &Connection, timeout: Duration) -> Result<bool> {
    connection.execute_batch("VACUUM")?;
    empty_log(connection, timeout)
}

fn empty_log(connection: &Connection, timeout: Duration) -> Result<bool> {
    let started = Instant::now();
    // It does not wait for another process's checkpoint, whatever the busy timeout.
    while connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))? {
        if started.elapsed() >= timeout {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(true)
}
