//! Finds damage in a database, and copies all the rows that can still be read into a new one.

mod spare;

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params_from_iter};

use super::{DATA_FORMAT, Schema, begin_write, beside, connect, connect_to_read, create, format, rows};
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
pub(crate) use spare::Spare;

const HEADER_BYTES: usize = 100;
/// SQLite's default, which every file of ours has.
const PAGE_BYTES: usize = 4096;
/// Where the header counts the pages. With a zero there, SQLite goes by the file's size.
const PAGE_COUNT: std::ops::Range<usize> = 28..32;

/// What is wrong with the file at `path`, where SQLite or the types of its values show anything.
/// `inspect` adds what only the file's owner can tell.
pub(crate) fn flaw(
    path: &Path,
    schema: &Schema,
    inspect: impl Fn(&Connection) -> Result<Option<String>>,
) -> Result<Option<String>> {
    let examine = || {
        let db = connect_to_read(path)?;
        db.busy_timeout(super::TIMEOUT)?;
        db.pragma_update(None, "writable_schema", "RESET")?;
        if format::is_outdated(&db, schema, DATA_FORMAT)? {
            return Ok(None);
        }
        let snapshot = db.unchecked_transaction()?;
        let verdict = verdict(&snapshot)?;
        if verdict != "ok" {
            return Ok(verdict.lines().last().map(str::to_owned));
        }
        for table in Table::all(schema)? {
            let Ok(mut select) = snapshot.prepare(&table.select("")) else {
                return Ok(Some(format!("its table `{}` is missing or altered", table.name)));
            };
            if select.query_map([], |row| Ok(table.fits(row)))?.any(|fits| !matches!(fits, Ok(true))) {
                return Ok(Some(format!("a row of `{}` is garbled", table.name)));
            }
        }
        inspect(&snapshot)
    };
    match examine() {
        Err(Error { kind: ErrorKind::Damaged, message, .. }) => Ok(Some(message)),
        outcome => outcome,
    }
}

fn verdict(db: &Connection) -> Result<String> {
    Ok(db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?)
}

/// Makes a sound database at `copy` of what can be read at `original`, and counts its rows.
pub(crate) fn salvage(original: &Path, schema: &Schema, copy: &Path) -> Result<u64> {
    let (tables, mended) = (Table::all(schema)?, beside(copy, ".mended"));
    let fill = |source: Option<&Connection>| {
        remove(copy)?;
        create(copy, schema.tables, DATA_FORMAT)?;
        let (db, mut saved) = (connect(copy)?, 0);
        let transaction = begin_write(&db)?;
        for (source, table) in source.into_iter().flat_map(|source| tables.iter().map(move |table| (source, table))) {
            saved += Rescue { source, copy: &transaction, table, saved: 0 }.run()?;
        }
        transaction.commit()?;
        Ok::<_, Error>(saved)
    };
    let has_every_table = |db: &Connection| tables.iter().all(|table| db.prepare(&table.select("")).is_ok());
    match connect_to_read(original) {
        Ok(source) if has_every_table(&source) => return fill(Some(&source)),
        Err(error) if error.kind != ErrorKind::Damaged => return Err(error),
        _ => {}
    }

    // The first page says where each table starts. Nobody has a use for a file without it, and so no lock on it
    // that reading it by hand could cancel.
    let fill_with = |first_page: &[u8]| {
        remove(&mended)?;
        copy_with_log(original, &mended)?;
        let mut file = disk::open_private(&mended)?;
        file.rewind().and_then(|()| file.write_all(first_page)).at("write", &mended)?;
        let source = connect_to_read(&mended).ok();
        // Two tables with like columns give as many rows when they are mixed up, but then their indexes disagree.
        let is_sound = |db: &Connection| verdict(db).is_ok_and(|verdict| verdict == "ok");
        Ok::<_, Error>((fill(source.as_ref())?, source.as_ref().is_some_and(is_sound)))
    };
    let guesses = first_pages(schema, copy)?;
    let scores = guesses.iter().map(|page| fill_with(page)).collect::<Result<Vec<_>>>()?;
    let best = guesses.iter().zip(scores).rev().max_by_key(|(_, score)| *score);
    let saved = best.map_or(Ok(0), |(page, _)| fill_with(page).map(|(saved, _)| saved))?;
    remove(&mended).map(|()| saved)
}

/// Copies a database that nobody has open.
pub(crate) fn copy_with_log(from: &Path, to: &Path) -> Result<()> {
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
pub(crate) fn replace(original: &Path, copy: &Path, mend: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    let db = connect(copy)?;
    let transaction = begin_write(&db)?;
    mend(&transaction)?;
    transaction.commit()?;
    db.close().map_err(|(_, cause)| cause)?;
    ["-wal", "-shm"].iter().try_for_each(|end| disk::remove_if_present(&beside(original, end)))?;
    fs::rename(copy, original).at("write", original)
}

fn remove(database: &Path) -> Result<()> {
    ["", "-wal", "-shm"].iter().try_for_each(|end| disk::remove_if_present(&beside(database, end)))
}

/// What a damaged file's start may have been: a header alone, or all of the first page of a file as it was made, or
/// as a `VACUUM` lays it out.
fn first_pages(schema: &Schema, scratch: &Path) -> Result<[Vec<u8>; 3]> {
    let first_page = || {
        let mut page = vec![0; PAGE_BYTES];
        File::open(scratch).and_then(|mut file| file.read_exact(&mut page)).at("read", scratch)?;
        page[PAGE_COUNT].fill(0);
        Ok::<_, Error>(page)
    };
    remove(scratch)?;
    create(scratch, schema.tables, DATA_FORMAT)?;
    let made = first_page()?;
    connect(scratch)?.execute_batch("VACUUM")?;
    Ok([made[..HEADER_BYTES].to_vec(), made, first_page()?])
}

struct Table {
    name: String,
    /// Each with its declared type. The first is what the rows are ordered by.
    columns: Vec<(String, String)>,
}

impl Table {
    fn all(schema: &Schema) -> Result<Vec<Self>> {
        let model = super::blank(schema)?;
        let sql = "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite_%'";
        let table = |(name, is_without_rowid): (String, bool)| {
            let sql = "SELECT name, type FROM pragma_table_info(?) ORDER BY pk != 1, cid";
            let columns: Vec<(String, String)> = rows(&model, sql, [&name], |row| row.try_into())?;
            let rowid = (!is_without_rowid).then(|| ("rowid".to_owned(), "INTEGER".to_owned()));
            Ok(Self { name, columns: rowid.into_iter().chain(columns).collect() })
        };
        rows(&model, sql, [], |row| row.try_into())?.into_iter().map(table).collect()
    }

    fn names(&self) -> String {
        Vec::from_iter(self.columns.iter().map(|(name, _)| format!("[{name}]"))).join(", ")
    }

    /// `KEY` in `clauses` stands for the first column.
    fn select(&self, clauses: &str) -> String {
        format!("SELECT {} FROM {} {}", self.names(), self.name, clauses.replace("KEY", &self.columns[0].0))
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
    table: &'a Table,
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
        let (mut tried, has_numbers) = (good, self.table.columns[0].1 == "INTEGER");
        while let Some(next) = tried.checked_add(1 + tried.saturating_sub(good) / 32).filter(|_| has_numbers) {
            let scan = self.scan(&format!("WHERE KEY >= {next} ORDER BY KEY"))?;
            if scan.reached_end || scan.last_key.is_some() {
                self.scan(&format!("WHERE KEY < {next} AND KEY >= {good} ORDER BY KEY DESC"))?;
            }
            match scan.last_key.filter(|last| *last >= next) {
                _ if scan.reached_end => break,
                Some(last) => (good, tried) = (last, last),
                None => tried = next,
            }
        }
        Ok(self.saved)
    }

    /// Only a failure to write is an error.
    fn scan(&mut self, clauses: &str) -> Result<Scan> {
        let (table, mut scan) = (self.table, Scan::default());
        let marks = vec!["?"; table.columns.len()].join(", ");
        let sql = format!("INSERT OR IGNORE INTO {} ({}) VALUES ({marks})", table.name, table.names());
        let mut insert = self.copy.prepare_cached(&sql)?;
        let Ok(mut select) = self.source.prepare(&table.select(clauses)) else {
            return Ok(Scan { reached_end: true, ..scan });
        };
        let Ok(mut rows) = select.query([]) else { return Ok(scan) };
        while let Ok(row) = rows.next() {
            let Some(row) = row else { return Ok(Scan { reached_end: true, ..scan }) };
            if table.fits(row) {
                let values = (0..table.columns.len()).map(|at| row.get_ref_unwrap(at));
                self.saved += insert.execute(params_from_iter(values))? as u64;
                scan.last_key = row.get(0).ok();
            }
        }
        Ok(scan)
    }
}
