//! Finds damage in a database, and copies all the rows that can still be read into a new one.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params_from_iter};

use super::file::{DatabaseFile, beside, connect, connect_to_read, create, remove, remove_logs};
use super::{DATA_FORMAT, STATE, Table, begin_write, format, merge, rows};
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, IoContext, Result};

const HEADER_BYTES: usize = 100;
/// SQLite's default, which every file of ours has.
const PAGE_BYTES: usize = 4096;
/// Where the header counts the pages. With a zero there, SQLite goes by the file's size.
const PAGE_COUNT: std::ops::Range<usize> = 28..32;

/// Bytes to write over a damaged file, each part with its offset.
type Patch = Vec<(usize, Vec<u8>)>;

/// What is wrong with the file at `path`, where SQLite or the types of its values show anything.
/// `inspect` adds what only the file's owners can tell.
pub(super) fn flaw(
    path: &Path,
    file: &DatabaseFile,
    inspect: impl Fn(&Connection) -> Result<Option<String>>,
) -> Result<Option<String>> {
    let examine = || {
        let db = connect_to_read(path)?;
        db.busy_timeout(super::TIMEOUT)?;
        db.pragma_update(None, "writable_schema", "RESET")?;
        let is_outdated = format::is_outdated(&db, file, DATA_FORMAT)?;
        let snapshot = db.unchecked_transaction()?;
        let verdict = verdict(&snapshot, "1")?;
        if verdict != "ok" {
            return Ok(verdict.lines().last().map(str::to_owned));
        }
        for schema in &file.schemas {
            let expected = Layout::all(&DatabaseFile { name: file.name, schemas: vec![schema] })?;
            match is_outdated {
                false => check_rows(&snapshot, &expected)?,
                true if schema.file == STATE => check_rows(&*merge::migrated_copy(&snapshot, schema)?, &expected)?,
                true => {}
            }
        }
        if is_outdated { Ok(None) } else { inspect(&snapshot) }
    };
    match examine() {
        Err(Error { kind: ErrorKind::Damaged, message, .. }) => Ok(Some(message)),
        outcome => outcome,
    }
}

/// The first thing that SQLite finds wrong, or "ok". `scope` is a table's name, or "1" for the whole file.
fn verdict(db: &Connection, scope: &str) -> Result<String> {
    Ok(db.query_row(&format!("PRAGMA integrity_check({scope})"), [], |row| row.get(0))?)
}

fn check_rows(db: &Connection, tables: &[Layout]) -> Result<()> {
    for table in tables {
        let mut select = match db.prepare(&table.select("")) {
            Ok(select) => select,
            Err(_) if table.on_demand.is_some() => continue,
            Err(_) => return Err(Error::damaged(format!("its table `{}` is missing or altered", table.name))),
        };
        if select.query_map([], |row| Ok(table.fits(row)))?.any(|fits| !matches!(fits, Ok(true))) {
            return Err(Error::damaged(format!("a row of `{}` is garbled", table.name)));
        }
    }
    Ok(())
}

/// Makes a sound database at `copy` of what can be read at `original`, and counts its rows.
pub(super) fn salvage(original: &Path, file: &DatabaseFile, copy: &Path) -> Result<u64> {
    let tables = Layout::all(file)?;
    let fill = |source: Option<&Connection>| {
        remove(copy)?;
        create(copy, &file.sql(), DATA_FORMAT)?;
        let Some(source) = source else { return Ok(0) };
        let db = connect(copy)?;
        let transaction = begin_write(&db)?;
        let mut saved = 0;
        for table in tables.iter().filter(|table| source.prepare(&table.select("")).is_ok()) {
            transaction.execute_batch(table.on_demand.unwrap_or_default())?;
            saved += Rescue { source, copy: &transaction, table, saved: 0 }.run()?;
        }
        transaction.commit()?;
        Ok::<_, Error>(saved)
    };
    let has_every_table =
        |db: &Connection| tables.iter().all(|table| table.on_demand.is_some() || db.prepare(&table.select("")).is_ok());
    match connect_to_read(original) {
        Ok(source) if has_every_table(&source) => return fill(Some(&source)),
        Err(error) if error.kind != ErrorKind::Damaged => return Err(error),
        _ => {}
    }

    // The schema's pages say where each table starts. Nobody has a use for a file without them, and so no lock on it
    // that reading it by hand could cancel.
    let mended = beside(copy, ".mended");
    let fill_with = |patch: &Patch| {
        remove(&mended)?;
        copy_with_log(original, &mended)?;
        let mut patched = disk::open_private(&mended)?;
        for (offset, bytes) in patch {
            patched
                .seek(SeekFrom::Start(*offset as u64))
                .and_then(|_| patched.write_all(bytes))
                .at("write", &mended)?;
        }
        let source = connect_to_read(&mended).ok();
        // A wrong guess mixes tables up. That can give more rows, but then their pages or their indexes disagree.
        let is_sound = |db: &Connection, table: &str| verdict(db, table).is_ok_and(|verdict| verdict == "ok");
        let sound = tables.iter().filter(|table| source.as_ref().is_some_and(|db| is_sound(db, table.name))).count();
        Ok::<_, Error>((sound, fill(source.as_ref())?))
    };
    let guesses = likely_patches(file, copy)?;
    let scores = guesses.iter().map(fill_with).collect::<Result<Vec<_>>>()?;
    let best = guesses.iter().zip(scores).rev().max_by_key(|(_, score)| *score);
    let saved = best.map_or(Ok(0), |(patch, _)| fill_with(patch).map(|(_, saved)| saved))?;
    remove(&mended).map(|()| saved)
}

/// Copies a database that nobody has open.
pub(super) fn copy_with_log(from: &Path, to: &Path) -> Result<()> {
    for (from, to) in ["", "-wal"].map(|end| (beside(from, end), beside(to, end))) {
        if from.exists() {
            let mut copy = disk::open_private(&to)?;
            File::open(&from)
                .and_then(|mut file| std::io::copy(&mut file, &mut copy))
                .and_then(|_| copy.sync_all())
                .at("write", &to)?;
        }
    }
    Ok(())
}

/// Puts `copy` in the place of `original`, which nobody has open.
pub(super) fn replace(original: &Path, copy: &Path, mend: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    let db = connect(copy)?;
    let transaction = begin_write(&db)?;
    mend(&transaction)?;
    transaction.commit()?;
    db.close().map_err(|(_, cause)| cause)?;
    remove_logs(original)?;
    fs::rename(copy, original).at("write", original)
}

/// What a damaged file may have lost: its header alone, or the pages of its schema, as they were made or as a `VACUUM`
/// lays them out.
fn likely_patches(file: &DatabaseFile, scratch: &Path) -> Result<[Patch; 3]> {
    let schema_pages = || {
        let sql = "SELECT pageno FROM dbstat WHERE name = 'sqlite_schema' ORDER BY pageno";
        let numbers: Vec<u32> = rows(&connect(scratch)?, sql, [], |row| row.get(0))?;
        let mut bytes = fs::read(scratch).at("read", scratch)?;
        bytes[PAGE_COUNT].fill(0);
        let offsets = numbers.into_iter().map(|number| (number as usize - 1) * PAGE_BYTES);
        Ok::<Patch, Error>(offsets.map(|offset| (offset, bytes[offset..][..PAGE_BYTES].to_vec())).collect())
    };
    remove(scratch)?;
    create(scratch, &file.sql(), DATA_FORMAT)?;
    let made = schema_pages()?;
    let header = made.iter().take(1).map(|(_, page)| (0, page[..HEADER_BYTES].to_vec())).collect();
    connect(scratch)?.execute_batch("VACUUM")?;
    Ok([header, made, schema_pages()?])
}

/// A table's columns.
pub(super) struct Layout {
    name: &'static str,
    on_demand: Option<&'static str>,
    /// Each with its declared type. The first is what the rows are ordered by.
    columns: Vec<(String, String)>,
}

impl Layout {
    /// As this release makes them.
    fn all(file: &DatabaseFile) -> Result<Vec<Self>> {
        let model = Connection::open_in_memory()?;
        model.execute_batch(&file.sql())?;
        let mut layouts = Vec::new();
        for table in file.schemas.iter().flat_map(|schema| schema.tables) {
            model.execute_batch(table.on_demand.unwrap_or_default())?;
            layouts.extend(Self::of(&model, table)?);
        }
        Ok(layouts)
    }

    /// `None` where `db` has no such table.
    pub(super) fn of(db: &Connection, table: &Table) -> Result<Option<Self>> {
        let sql = "SELECT NOT wr FROM pragma_table_list(?) WHERE schema = 'main'";
        let Some(has_rowid) = rows(db, sql, [table.name], |row| row.get::<_, bool>(0))?.pop() else { return Ok(None) };
        let mut columns = Vec::from_iter(has_rowid.then(|| ("rowid".to_owned(), "INTEGER".to_owned())));
        let sql = "SELECT name, type FROM pragma_table_info(?) ORDER BY pk != 1, cid";
        columns.extend(rows(db, sql, [table.name], |row| <(String, String)>::try_from(row))?);
        Ok(Some(Self { name: table.name, on_demand: table.on_demand, columns }))
    }

    fn names(&self) -> String {
        Vec::from_iter(self.columns.iter().map(|(name, _)| format!("[{name}]"))).join(", ")
    }

    /// `KEY` in `clauses` stands for the first column.
    pub(super) fn select(&self, clauses: &str) -> String {
        format!("SELECT {} FROM {} {}", self.names(), self.name, clauses.replace("KEY", &self.columns[0].0))
    }

    /// Takes the [`Self::values`] of a row, unless the table has that row.
    pub(super) fn insert(&self) -> String {
        let marks = vec!["?"; self.columns.len()].join(", ");
        format!("INSERT OR IGNORE INTO {} ({}) VALUES ({marks})", self.name, self.names())
    }

    pub(super) fn values<'r>(&self, row: &'r Row) -> impl Iterator<Item = ValueRef<'r>> {
        (0..self.columns.len()).map(|at| row.get_ref_unwrap(at))
    }

    fn fits(&self, row: &Row) -> bool {
        self.columns.iter().enumerate().all(|(at, (_, kind))| match row.get_ref(at) {
            Ok(ValueRef::Null) => true,
            Ok(ValueRef::Integer(_)) => kind == "INTEGER",
            Ok(ValueRef::Text(text)) => kind == "TEXT" && str::from_utf8(text).is_ok(),
            Ok(ValueRef::Blob(_)) => kind == "BLOB",
            Ok(ValueRef::Real(_)) | Err(_) => false,
        })
    }
}

/// The copying of one table.
struct Rescue<'a> {
    source: &'a Connection,
    copy: &'a Connection,
    table: &'a Layout,
    saved: u64,
}

/// How far a scan came.
#[derive(Default)]
struct Scan {
    last_key: Option<i64>,
    reached_end: bool,
}

impl Rescue<'_> {
    /// A scan ends at the first bad page, so it is taken up again behind it, ever further while that fails.
    fn run(mut self) -> Result<u64> {
        let first = self.scan("ORDER BY KEY")?;
        if first.reached_end {
            return Ok(self.saved);
        }
        self.scan("ORDER BY KEY DESC")?;
        let mut good = first.last_key.unwrap_or_default();
        let mut tried = good;
        let has_numbers = self.table.columns[0].1 == "INTEGER";
        while let Some(next) = tried.checked_add(1 + tried.saturating_sub(good) / 32).filter(|_| has_numbers) {
            let scan = self.scan(&format!("WHERE KEY >= {next} ORDER BY KEY"))?;
            if scan.reached_end || scan.last_key.is_some() {
                self.scan(&format!("WHERE KEY < {next} AND KEY >= {good} ORDER BY KEY DESC"))?;
            }
            match scan.last_key.filter(|last| *last >= next) {
                _ if scan.reached_end => break,
                Some(last) => {
                    good = last;
                    tried = last;
                }
                None => tried = next,
            }
        }
        Ok(self.saved)
    }

    /// Only a failure to write is an error.
    fn scan(&mut self, clauses: &str) -> Result<Scan> {
        let table = self.table;
        let mut scan = Scan::default();
        let mut insert = self.copy.prepare_cached(&table.insert())?;
        let Ok(mut select) = self.source.prepare(&table.select(clauses)) else {
            return Ok(Scan { reached_end: true, ..scan });
        };
        let Ok(mut rows) = select.query([]) else { return Ok(scan) };
        while let Ok(row) = rows.next() {
            let Some(row) = row else { return Ok(Scan { reached_end: true, ..scan }) };
            if table.fits(row) {
                self.saved += insert.execute(params_from_iter(table.values(row)))? as u64;
                scan.last_key = row.get(0).ok();
            }
        }
        Ok(scan)
    }
}
