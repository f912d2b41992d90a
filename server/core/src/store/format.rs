//! The format version of `data/`: newer data is refused, and older data is backed up and then migrated.
//!
//! `FORMAT` is raised first, which stops every older process at its next call. Each database then follows when it is
//! first opened, in one transaction, so a kill or a file restored from an old backup needs no special case.

use std::path::PathBuf;

use rusqlite::Connection;

use super::file::{DatabaseFile, beside, connect, unused};
use super::{BACKUPS, Schema, TIMEOUT, begin_write};
use crate::base::disk;
use crate::base::error::{Error, IoContext, Result};
use crate::base::places::Places;

/// The version of everything in `data/`. Each released format has a store among the fixtures.
pub(super) const DATA_FORMAT: u32 = 2;
pub(super) const FORMAT_FILE: &str = "FORMAT";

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

pub(super) fn mark_format(places: &Places, format: u32) -> Result<()> {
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
pub(super) fn is_outdated(connection: &Connection, file: &DatabaseFile, format: u32) -> Result<bool> {
    match version_of(connection)? {
        // Garbage in the header is no version that a release has.
        0 | 10_000.. => Err(Error::damaged("it states no format version")),
        version if version > format => {
            let error = too_new(version, format);
            Err(Error { message: format!("it {}", error.message), ..error })
        }
        version => Ok(file.schemas.iter().flat_map(|schema| schema.migrations).any(|(step, _)| *step > version)),
    }
}

pub(super) fn migrate(places: &Places, file: &DatabaseFile, format: u32) -> Result<()> {
    let _alone = file.seize(places, TIMEOUT)?;
    let connection = connect(&file.path(places))?;
    if !is_outdated(&connection, file, format)? {
        return Ok(());
    }
    let version = version_of(&connection)?;
    let backup = backup_place(places, file, version)?;
    let part = beside(&backup, ".part");
    disk::remove_if_present(&part)?;
    let written = disk::open_private(&part)?;
    connection.execute("VACUUM INTO ?", [part.to_string_lossy()])?;
    written.sync_all().and_then(|()| std::fs::rename(&part, &backup)).at("write", &backup)?;

    let transaction = begin_write(&connection)?;
    for schema in &file.schemas {
        run_migrations(&transaction, schema, version)?;
    }
    transaction.pragma_update(None, "user_version", format)?;
    Ok(transaction.commit()?)
}

/// Brings tables of the format `version` to the present one.
pub(super) fn run_migrations(connection: &Connection, schema: &Schema, version: u32) -> Result<()> {
    let mut due = schema.migrations.iter().filter(|(step, _)| *step > version);
    Ok(due.try_for_each(|(_, sql)| connection.execute_batch(sql))?)
}

/// An earlier backup is never replaced: it may be the only copy of what a restored file lacks.
pub(super) fn backup_place(places: &Places, file: &DatabaseFile, version: u32) -> Result<PathBuf> {
    let folder = places.data.join(BACKUPS).join(format!("format-{version}"));
    disk::create_private_dir(&folder)?;
    Ok(unused(&folder, file.name))
}
