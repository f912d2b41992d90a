//! One database file in `data/`: making it, connecting to it, and having it alone.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use super::{DAMAGED, STATE, Schema, TIMEOUT, format};
use crate::base::disk::{self, Lock};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::locks;
use crate::base::places::Places;

/// Writers do not keep readers out, except the last one for the moment in which it closes the file.
const READ_ONLY_TIMEOUT: Duration = Duration::from_millis(40);

pub(super) struct DatabaseFile<'a> {
    pub name: &'static str,
    pub schemas: Vec<&'a Schema>,
}

impl<'a> DatabaseFile<'a> {
    /// The file called `name` that has, or had, the tables of `schema`.
    pub(super) fn named(name: &'static str, schema: &'a Schema) -> Self {
        let mut schemas = if name == STATE { Schema::all() } else { vec![schema] };
        schemas.retain(|schema| name != STATE || schema.file == STATE);
        Self { name, schemas }
    }

    /// The four, whether they exist or not, and each former one that is not merged yet.
    pub(super) fn all(places: &Places) -> Vec<Self> {
        let mut files = Vec::new();
        for schema in Schema::all() {
            files.extend([schema.file, schema.file_in_use(places)].map(|name| Self::named(name, schema)));
        }
        files.sort_by_key(|file| file.name);
        files.dedup_by_key(|file| file.name);
        files
    }

    pub(super) fn path(&self, places: &Places) -> PathBuf {
        places.data.join(self.name)
    }

    /// What a person loses with it.
    pub(super) fn holds(&self) -> &'static str {
        match self.schemas[..] {
            [schema] => schema.holds,
            _ => "the records of projects, dreams, teams, tokens and the daemon",
        }
    }

    pub(super) fn sql(&self) -> String {
        self.schemas.iter().map(|schema| schema.sql).collect()
    }

    /// Its lock is first taken once the file is made, and outlasts it.
    pub(super) fn has_existed(&self, places: &Places) -> bool {
        locks::database(places, self.name).was_ever_taken()
    }

    pub(super) fn is_deleted(&self, places: &Places) -> bool {
        self.has_existed(places) && !self.path(places).exists()
    }

    /// An empty file that says that this one was deleted and made anew, until `doctor` has said so too.
    pub(super) fn deletion_marker(&self, places: &Places) -> PathBuf {
        places.data.join(DAMAGED).join(format!("{}.deleted", self.name))
    }

    /// The sole use of the file, for replacing or migrating it. It waits for every writer to close it.
    pub(super) fn seize(&self, places: &Places, timeout: Duration) -> Result<Lock> {
        locks::database(places, self.name).take(timeout)?.ok_or_else(|| {
            Error::new(ErrorKind::Busy, format!("another process keeps using {}", self.path(places).display()))
                .hint("let a running dream end, or run `dreamkeep daemon stop`; then try again")
        })
    }

    pub(super) fn make_if_missing(&self, places: &Places, format: u32) -> Result<()> {
        let path = self.path(places);
        if path.exists() {
            return Ok(());
        }
        let _making = locks::new_database(places).take(TIMEOUT)?.ok_or_else(being_changed)?;
        if path.exists() {
            return Ok(());
        }
        if self.has_existed(places) {
            disk::open_private(&self.deletion_marker(places))?;
        }
        // The log of a file that was moved away would be played into this one.
        let log = beside(&path, "-wal");
        if disk::size(&log) > 0 {
            let folder = places.data.join(DAMAGED);
            disk::create_private_dir(&folder)?;
            std::fs::rename(&log, unused(&folder, &format!("{}-wal", self.name))).at("move", &log)?;
        }
        create(&path, &self.sql(), format)
    }
}

pub(super) fn being_changed() -> Error {
    Error::new(ErrorKind::Busy, "another process is making, repairing or migrating it").hint("try again in a moment")
}

/// The file appears whole or not at all, so an empty one is never ours.
pub(super) fn create(path: &Path, sql: &str, format: u32) -> Result<()> {
    let part = beside(path, ".new");
    remove(&part)?;
    disk::open_private(&part)?;
    let connection = Connection::open(&part)?;
    connection
        .execute_batch(&format!("BEGIN; {sql}\nPRAGMA user_version = {format}; COMMIT; PRAGMA journal_mode = WAL"))?;
    connection.close().map_err(|(_, cause)| cause)?;
    std::fs::rename(&part, path).at("create", path)
}

pub(super) fn remove(database: &Path) -> Result<()> {
    disk::remove_if_present(database)?;
    remove_logs(database)
}

/// Removes the files that SQLite keeps beside a database.
pub(super) fn remove_logs(database: &Path) -> Result<()> {
    ["-wal", "-shm", "-journal"].iter().try_for_each(|end| disk::remove_if_present(&beside(database, end)))
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    check_not_empty(path)?;
    let connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.busy_timeout(TIMEOUT)?;
    Ok(connection)
}

pub(super) fn connect_to_read(path: &Path) -> Result<Connection> {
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

/// SQLite would take it for a new database, and delete its log.
fn check_not_empty(path: &Path) -> Result<()> {
    if path.metadata().at("read", path)?.len() == 0 { Err(Error::damaged("the file is empty")) } else { Ok(()) }
}

/// `name` in `folder`, with a number added where it is taken.
pub(super) fn unused(folder: &Path, name: &str) -> PathBuf {
    let place = |number| folder.join(if number == 1 { name.to_owned() } else { format!("{name}.{number}") });
    (1..).map(place).find(|place| !place.exists()).unwrap_or_default()
}

/// `path` with `end` added to its name.
pub(super) fn beside(path: &Path, end: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(end);
    name.into()
}
