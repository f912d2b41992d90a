//! The format version of `data/`: newer data is refused, and older data is backed up and then migrated.
//!
//! `FORMAT` is raised first, which stops every older process at its next call. Each database then follows when it is
//! first opened, in one transaction, so a kill or a file restored from an old backup needs no special case.

use rusqlite::Connection;

use super::{Schema, begin_write, beside, connect};
use crate::base::disk;
use crate::base::error::{Error, IoContext, Result};
use crate::base::places::Places;

/// The version of everything in `data/`. Each released format has a store among the fixtures.
pub(crate) const DATA_FORMAT: u32 = 2;
pub(crate) const FORMAT_FILE: &str = "FORMAT";
/// The folder in `data/` for the databases as they were before a migration.
pub(crate) const BACKUPS: &str = "backups";

/// Marks `data/` with our format version, and refuses one that a newer release wrote.
pub fn check_format(places: &Places) -> Result<()> {
    check_as(places, DATA_FORMAT)
}

pub(super) fn check_as(places: &Places, format: u32) -> Result<()> {
    let path = places.data.join(FORMAT_FILE);
    let marked = disk::read_if_present(&path)?.map(|bytes| crate::base::text::decode(&bytes).trim().parse::<u32>());
    match marked {
        Some(Ok(version)) if version > format => {
            let message = format!("{} {}", places.data.display(), too_new(version, format).message);
            Err(Error { message, ..too_new(version, format) })
        }
        Some(Ok(version)) if version == format => Ok(()),
        // Each database states its own version too.
        _ if places.is_read_only => Ok(()),
        Some(Err(_)) => Err(Error::damaged(format!("{} does not hold a format version", path.display()))),
        _ => mark_format(places, format),
    }
}

pub(crate) fn mark_format(places: &Places, format: u32) -> Result<()> {
    disk::write_private(&places.data.join(FORMAT_FILE), format!("{format}\n").as_bytes())
}

fn too_new(version: u32, known: u32) -> Error {
    Error::refused(format!("holds data format {version}, and this dreamkeep knows format {known}"))
        .hint("restart or upgrade dreamkeep; nothing was changed")
}

pub(super) fn version_of(connection: &Connection) -> Result<u32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Whether a migration is due. A newer file is refused.
pub(super) fn is_outdated(connection: &Connection, schema: &Schema, format: u32) -> Result<bool> {
    match version_of(connection)? {
        // Garbage in the header is no version that a release has.
        0 | 10_000.. => Err(Error::damaged("it states no format version")),
        version if version > format => {
            let error = too_new(version, format);
            Err(Error { message: format!("it {}", error.message), ..error })
        }
        version => Ok(schema.migrations.iter().any(|(step, _)| *step > version)),
    }
}

pub(super) fn migrate(places: &Places, schema: &Schema, format: u32) -> Result<()> {
    let _alone = schema.seize(places)?;
    let connection = connect(&schema.path(places))?;
    if !is_outdated(&connection, schema, format)? {
        return Ok(());
    }
    let version = version_of(&connection)?;
    let folder = places.data.join(BACKUPS).join(format!("format-{version}"));
    // An earlier backup may be the only copy of what a restored file lacks.
    let backup = super::unused(&folder, schema.file);
    let part = beside(&backup, ".part");
    disk::remove_if_present(&part)?;
    let file = disk::open_private(&part)?;
    connection.execute("VACUUM INTO ?", [part.to_string_lossy()])?;
    file.sync_all().and_then(|()| std::fs::rename(&part, &backup)).at("write", &backup)?;

    let transaction = begin_write(&connection)?;
    for (_, sql) in schema.migrations.iter().filter(|(step, _)| *step > version) {
        transaction.execute_batch(sql)?;
    }
    transaction.pragma_update(None, "user_version", format)?;
    Ok(transaction.commit()?)
}
