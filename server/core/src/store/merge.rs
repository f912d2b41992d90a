//! Merges the eight small databases of data format 1 into `state.db`.
//!
//! Each file goes by itself: its rows are copied in one transaction, and then it is moved to `backups/`. For as long as
//! it lies in `data/`, readers read it and nobody writes to its tables in `state.db`. Rows keep their row ids, so after
//! a kill the copy is simply made again. A file that is damaged, or that an older release has open, holds up no other.

use std::time::Duration;

use rusqlite::{Connection, params_from_iter};

use super::file::{self, DatabaseFile};
use super::tombstones::Tombstones;
use super::{Database, Schema, TIMEOUT, begin_write, being_read, empty_log, format, rows, salvage};
use crate::base::error::{Error, IoContext, Result};
use crate::base::places::Places;

/// Where the former file of `needed` is still there, merges that and all others that can be had at once.
pub(super) fn merge_former_files(places: &Places, state: &Connection, needed: &Schema) -> Result<()> {
    if needed.file_in_use(places) == needed.file {
        return Ok(());
    }
    for other in Schema::all().into_iter().filter(|other| other.former_file != needed.former_file) {
        // Whoever needs that file tries again, and is given the error.
        if let Err(error) = merge(places, state, other, Duration::ZERO) {
            tracing::debug!("{} is not merged yet: {}", other.path(places).display(), error.message);
        }
    }
    // That format had no spare copy of the purges either, and opening them makes one.
    if let Err(error) = Tombstones::open(places) {
        tracing::warn!("{error}");
    }
    merge(places, state, needed, TIMEOUT)
}

fn merge(places: &Places, state: &Connection, schema: &Schema, timeout: Duration) -> Result<()> {
    let former = DatabaseFile::named(schema.file_in_use(places), schema);
    if former.name == schema.file {
        return Ok(());
    }
    let _alone = former.seize(places, timeout)?;
    let path = former.path(places);
    if !path.exists() {
        return Ok(());
    }
    // A scan of a damaged table can end early without an error.
    if let Some(flaw) = salvage::flaw(&path, &former, |_| Ok(None))? {
        return Err(Error::damaged(flaw));
    }
    let original = file::connect(&path)?;
    schema.spares().try_for_each(|spare| spare.check(&original))?;
    // The backup must be whole without its log.
    if !empty_log(&original, timeout)? {
        return Err(being_read(&original));
    }
    let backup = format::backup_place(places, &former, format::version_of(&original)?)?;
    copy_tables(&*migrated_copy(&original, schema)?, state, schema)?;
    original.close().map_err(|(_, cause)| cause)?;
    std::fs::rename(&path, backup).at("move", &path)?;
    file::remove_logs(&path)
}

/// A copy in memory of the tables of `schema`, brought to the present format.
pub(super) fn migrated_copy(original: &Connection, schema: &Schema) -> Result<Database> {
    let copy = Connection::open_in_memory()?;
    for table in schema.tables {
        let sql = "SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY rowid";
        let statements: Vec<String> = rows(original, sql, [table.name], |row| row.get(0))?;
        copy.execute_batch(&statements.join(";"))?;
    }
    copy_tables(original, &copy, schema)?;
    format::run_migrations(&copy, schema, format::version_of(original)?)
        .map_err(|error| Error::damaged(format!("its tables are not those of its format: {}", error.message)))?;
    Ok(Database::unlocked(copy))
}

/// Adds the rows of `schema` that `to` lacks, in one transaction. A table that `from` does not have is passed over.
pub(super) fn copy_tables(from: &Connection, to: &Connection, schema: &Schema) -> Result<()> {
    let transaction = begin_write(to)?;
    for table in schema.tables {
        let Some(layout) = salvage::Layout::of(from, table)? else { continue };
        let mut insert = to.prepare(&layout.insert())?;
        let mut select = from.prepare(&layout.select(""))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            insert.execute(params_from_iter(layout.values(row)))?;
        }
    }
    Ok(transaction.commit()?)
}
