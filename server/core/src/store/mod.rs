//! The SQLite files in `data/`: opening them behind the check of their format, and what all their users do.

mod format;
pub(crate) mod salvage;
#[cfg(test)]
mod tests;
pub(crate) mod tombstones;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::base::disk::{self, Lock};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::places::Places;
pub use format::check_format;
pub(crate) use format::{BACKUPS, DATA_FORMAT, FORMAT_FILE, mark_format};

/// The folder in `data/` for damaged files, and for all that a repair makes on its way.
pub(crate) const DAMAGED: &str = "damaged";
const TIMEOUT: Duration = Duration::from_secs(30);
/// Writers do not keep readers out, except the last one for the moment in which it closes the file.
const READ_ONLY_TIMEOUT: Duration = Duration::from_millis(40);

/// One database, as this release has it.
pub(crate) struct Schema {
    pub file: &'static str,
    /// What a person loses with it.
    pub holds: &'static str,
    /// Runs once, when the file is new.
    pub tables: &'static str,
    /// Each data format that changed it, in order, with the SQL that leads there from the one before.
    pub migrations: &'static [(u32, &'static str)],
}

impl Schema {
    /// The file that `places` reads: a salvaged copy, where one stands in for it.
    pub(crate) fn path(&self, places: &Places) -> PathBuf {
        let copies = places.fallback.as_ref().and_then(|fallback| fallback.copies.as_ref());
        let copy = copies.map(|copies| copies.path().join(self.file)).filter(|copy| copy.exists());
        copy.unwrap_or_else(|| places.data.join(self.file))
    }

    /// The sole use of the file, for replacing or migrating it. It waits for every [`Database`] to close.
    pub(crate) fn seize(&self, places: &Places) -> Result<Lock> {
        Lock::on_file(&places.lock(self.file), TIMEOUT)?.ok_or_else(|| {
            Error::new(ErrorKind::Busy, format!("another process keeps using {}", self.path(places).display()))
                .hint("let a running dream end, or run `dreamkeep daemon stop`; then try again")
        })
    }
}

/// An open database. While it lives, its file is neither replaced nor migrated.
pub(crate) struct Database {
    connection: Connection,
    _in_use: Option<Lock>,
}

impl std::ops::Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

/// Opens a file in `data/`, which is made or migrated if need be.
pub(crate) fn open(places: &Places, schema: &Schema) -> Result<Database> {
    open_as(places, schema, DATA_FORMAT)
}

/// `format` is the newest that the caller knows.
fn open_as(places: &Places, schema: &Schema, format: u32) -> Result<Database> {
    format::check_as(places, format)?;
    let path = schema.path(places);
    let opened =
        if places.is_read_only { open_to_read(&path, schema, format) } else { open_to_write(places, schema, format) };
    opened.map_err(|error| Error { message: format!("cannot open {}: {}", path.display(), error.message), ..error })
}

fn open_to_write(places: &Places, schema: &Schema, format: u32) -> Result<Database> {
    let path = schema.path(places);
    if !path.exists() {
        let _making = Lock::on_file(&places.lock("making"), TIMEOUT)?.ok_or_else(being_changed)?;
        if !path.exists() {
            // The log of a file that was moved away would be played into this one.
            let log = beside(&path, "-wal");
            if disk::size(&log) > 0 {
                disk::create_private_dir(&places.data.join(DAMAGED))?;
                let kept_as = unused(&places.data.join(DAMAGED), &format!("{}-wal", schema.file));
                std::fs::rename(&log, kept_as).at("move", &log)?;
            }
            create(&path, schema.tables, format)?;
        }
    }
    loop {
        let in_use = Lock::shared(&places.lock(schema.file), TIMEOUT)?.ok_or_else(being_changed)?;
        let database = Database { connection: connect(&path)?, _in_use: Some(in_use) };
        if !format::is_outdated(&database, schema, format)? {
            return Ok(database);
        }
        drop(database);
        format::migrate(places, schema, format)?;
    }
}

fn being_changed() -> Error {
    Error::new(ErrorKind::Busy, "another process is making, repairing or migrating it").hint("try again in a moment")
}

fn connect(path: &Path) -> Result<Connection> {
    check_not_empty(path)?;
    let connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.busy_timeout(TIMEOUT)?;
    Ok(connection)
}

/// SQLite would take it for a new database, and delete its log.
fn check_not_empty(path: &Path) -> Result<()> {
    if path.metadata().at("read", path)?.len() == 0 { Err(Error::damaged("the file is empty")) } else { Ok(()) }
}

/// The file appears whole or not at all, so an empty one is never ours.
fn create(path: &Path, tables: &str, format: u32) -> Result<()> {
    let spare = beside(path, ".new");
    ["", "-wal", "-shm", "-journal"].iter().try_for_each(|end| disk::remove_if_present(&beside(&spare, end)))?;
    drop(disk::open_private(&spare)?);
    let connection = Connection::open(&spare)?;
    connection.execute_batch(&format!(
        "BEGIN; {tables}\nPRAGMA user_version = {format}; COMMIT; PRAGMA journal_mode = WAL"
    ))?;
    connection.close().map_err(|(_, cause)| cause)?;
    std::fs::rename(&spare, path).at("create", path)
}

/// `name` in `folder`, with a number added where it is taken.
pub(crate) fn unused(folder: &Path, name: &str) -> PathBuf {
    let place = |number| folder.join(if number == 1 { name.to_owned() } else { format!("{name}.{number}") });
    (1..).map(place).find(|place| !place.exists()).unwrap_or_default()
}

/// `path` with `end` added to its name.
fn beside(path: &Path, end: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(end);
    name.into()
}

/// A file that is missing reads as an empty one.
fn open_to_read(path: &Path, schema: &Schema, format: u32) -> Result<Database> {
    if !path.exists() {
        return blank(schema);
    }
    let connection = connect_to_read(path)?;
    if format::is_outdated(&connection, schema, format)? {
        return Err(Error::refused("it has an older format").hint("`dreamkeep index` migrates it"));
    }
    Ok(Database { connection, _in_use: None })
}

fn connect_to_read(path: &Path) -> Result<Connection> {
    check_not_empty(path)?;
    let shared = || -> Result<Connection> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(READ_ONLY_TIMEOUT)?;
        // Lets a file be read that is shorter than its header says.
        connection.pragma_update(None, "writable_schema", true)?;
        format::version_of(&connection).map(|_| connection)
    };
    match shared() {
        // Even a reader makes a file to share with the writers. Where none can be made, there are no writers.
        Err(error) if error.kind == ErrorKind::Unwritable && disk::size(&beside(path, "-wal")) == 0 => {
            Ok(open_unchanging(path)?)
        }
        opened => opened,
    }
}

/// Opens a file that nobody is changing, without a lock and without making files beside it.
pub(crate) fn open_unchanging(path: &Path) -> rusqlite::Result<Connection> {
    let escaped = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)
}

/// An empty database in memory.
pub(crate) fn blank(schema: &Schema) -> Result<Database> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(schema.tables)?;
    Ok(Database { connection, _in_use: None })
}

/// A copy of a small database in memory, where it can be changed to no effect.
pub(crate) fn scratch_copy(original: &Connection, schema: &Schema) -> Result<Database> {
    let copy = blank(schema)?;
    let tables: Vec<String> = rows(&copy, "SELECT name FROM sqlite_schema WHERE type = 'table'", [], |row| row.get(0))?;
    let transaction = copy.unchecked_transaction()?;
    for table in tables {
        let mut select = original.prepare(&format!("SELECT * FROM {table} ORDER BY rowid"))?;
        let columns = select.column_count();
        let mut insert = copy.prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns].join(",")))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values = (0..columns).map(|column| row.get(column)).collect::<rusqlite::Result<Vec<Value>>>()?;
            insert.execute(rusqlite::params_from_iter(values))?;
        }
    }
    transaction.commit()?;
    Ok(copy)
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

/// A number that changes when something is written to the database. Reading makes an empty log, which does not count.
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
    if vacuum(connection, TIMEOUT)? {
        return Ok(());
    }
    let message = format!("another process keeps reading {}", connection.path().unwrap_or_default());
    Err(Error::new(ErrorKind::Busy, message).hint("try again when it has ended"))
}

/// False where readers kept the log from being emptied.
fn vacuum(connection: &Connection, timeout: Duration) -> Result<bool> {
    connection.execute_batch("VACUUM")?;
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
