use std::collections::BTreeSet;
use std::fs;

use super::format::FORMAT_FILE;
use super::salvage::{flaw, salvage};
use super::*;

const OLD: Schema = Schema {
    file: "things.db",
    holds: "things",
    sql: "CREATE TABLE things (name TEXT NOT NULL UNIQUE, body BLOB NOT NULL);
             CREATE TABLE pairs (one INTEGER NOT NULL, two INTEGER NOT NULL, PRIMARY KEY (one, two)) WITHOUT ROWID;",
    tables: &[Table::without_text("things"), Table::without_text("pairs")],
    ..Schema::DEFAULT
};
const NEW: Schema = Schema { migrations: &[(2, "ALTER TABLE things RENAME name TO title")], ..OLD };

fn filled(count: u32) -> (tempfile::TempDir, Places) {
    let home = tempfile::tempdir().unwrap();
    let places = Places::under(home.path());
    let db = open_as(&places, &OLD, 1).unwrap();
    let numbers = format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})");
    db.execute(&format!("{numbers} INSERT INTO things SELECT 'thing ' || i, zeroblob(180) FROM n"), []).unwrap();
    db.execute(&format!("{numbers} INSERT INTO pairs SELECT i / 10, i FROM n"), []).unwrap();
    (home, places)
}

fn column(db: &Connection, name: &str) -> Vec<String> {
    rows(db, &format!("SELECT {name} FROM things ORDER BY rowid"), [], |row| row.get(0)).unwrap()
}

#[test]
fn every_table_is_declared_and_there_are_four_files() {
    let files = DatabaseFile::all(&Places::under(tempfile::tempdir().unwrap().path()));
    assert_eq!(Vec::from_iter(files.iter().map(|file| file.name)), ["archive.db", "history.db", "purged.db", STATE]);
    for file in files {
        // This fails where two modules use one name.
        Connection::open_in_memory().unwrap().execute_batch(&file.sql()).unwrap();
    }
    for schema in Schema::all() {
        let db = blank(schema).unwrap();
        schema.tables.iter().filter_map(|table| table.on_demand).for_each(|sql| db.execute_batch(sql).unwrap());
        let made: Vec<String> =
            rows(&db, "SELECT name FROM sqlite_schema WHERE type = 'table'", [], |row| row.get(0)).unwrap();
        let declared = BTreeSet::from_iter(schema.tables.iter().map(|table| table.name.to_owned()));
        assert_eq!(BTreeSet::from_iter(made), declared, "the tables of {}", schema.holds);
        for table in schema.tables {
            if let Redact::Json { column, .. } = table.redact {
                db.prepare(&format!("SELECT rowid, {column} FROM {}", table.name)).unwrap();
            }
        }
    }
}

#[test]
fn state_db_loses_no_row_with_any_page_of_its_schema() {
    for is_vacuumed in [false, true] {
        let home = tempfile::tempdir().unwrap();
        let places = Places::under(home.path());
        let schema = Schema::all().into_iter().find(|schema| schema.file == STATE).unwrap();
        let db = open(&places, schema).unwrap();
        let some_rows = "INSERT INTO cursors VALUES ('talk', 3); INSERT INTO links VALUES ('/old/*', 'shop');
                         INSERT INTO claude_folders VALUES ('/memory', 'blog'); INSERT INTO marks VALUES ('a', 'b', '1')";
        db.execute_batch(some_rows).unwrap();
        if is_vacuumed {
            erase_remains(&db).unwrap();
        }
        let pages: Vec<u32> =
            rows(&db, "SELECT pageno - 1 FROM dbstat WHERE name = 'sqlite_schema'", [], |row| row.get(0)).unwrap();
        assert!(pages.len() > 1);
        drop(db);
        let path = schema.path(&places);
        let sound = fs::read(&path).unwrap();
        for page in pages {
            let mut bytes = sound.clone();
            bytes[page as usize * 4096..][..4096].fill(0xAB);
            fs::write(&path, bytes).unwrap();
            let copy = home.path().join("copy.db");
            assert_eq!(salvage(&path, &DatabaseFile::named(STATE, schema), &copy).unwrap(), 4, "page {page}");
            let linked: String =
                Connection::open(copy).unwrap().query_row("SELECT project FROM links", [], |row| row.get(0)).unwrap();
            assert_eq!(linked, "shop");
        }
    }
}

#[test]
fn a_migration_backs_up_first_runs_once_and_shuts_older_releases_out() {
    let (_home, places) = filled(2);
    assert_eq!(open_as(&places.read_only(), &NEW, 2).err().unwrap().kind, ErrorKind::Refused);
    for _ in 0..2 {
        assert_eq!(column(&open_as(&places, &NEW, 2).unwrap(), "title"), ["thing 1", "thing 2"]);
    }
    let backups = disk::children(&places.data.join("backups/format-1"));
    assert_eq!(backups, [places.data.join("backups/format-1/things.db")]);
    assert_eq!(column(&Connection::open(&backups[0]).unwrap(), "name"), ["thing 1", "thing 2"]);

    for _ in 0..2 {
        assert!(open_as(&places, &OLD, 1).err().unwrap().to_string().contains("restart or upgrade"));
        // The file's own version is enough.
        fs::remove_file(places.data.join(FORMAT_FILE)).unwrap();
    }
}

#[test]
fn a_migration_that_fails_or_cannot_back_up_changes_nothing() {
    const BROKEN: Schema = Schema { migrations: &[(2, "DELETE FROM things"), (3, "DROP TABLE absent")], ..OLD };
    let (_home, places) = filled(2);
    let names = || column(&Connection::open(OLD.path(&places)).unwrap(), "name");
    fs::write(places.data.join(BACKUPS), "in the way").unwrap();
    assert!(open_as(&places, &NEW, 2).is_err());
    assert_eq!(names().len(), 2);

    fs::remove_file(places.data.join(BACKUPS)).unwrap();
    assert!(open_as(&places, &BROKEN, 3).is_err());
    assert_eq!(names().len(), 2);
}

#[test]
fn the_log_of_a_file_that_was_moved_away_is_kept_and_not_played_into_the_new_one() {
    let (_home, places) = filled(1);
    let path = OLD.path(&places);
    let db = open(&places, &OLD).unwrap();
    db.execute("INSERT INTO things VALUES ('late', x'')", []).unwrap();
    let log = fs::read(beside(&path, "-wal")).unwrap();
    drop(db);
    fs::remove_file(&path).unwrap();
    fs::write(beside(&path, "-wal"), &log).unwrap();
    assert!(column(&open(&places, &OLD).unwrap(), "name").is_empty());
    assert_eq!(fs::read(places.data.join(DAMAGED).join(format!("{}-wal", OLD.file))).unwrap(), log);
}

/// The share of the rows that are saved after `damage`.
fn share_saved(is_vacuumed: bool, damage: impl Fn(&mut Vec<u8>)) -> f64 {
    let (home, places) = filled(2000);
    let file = DatabaseFile::named(OLD.file, &OLD);
    let path = OLD.path(&places);
    let copy = home.path().join("copy.db");
    if is_vacuumed {
        erase_remains(&open(&places, &OLD).unwrap()).unwrap();
    }
    assert_eq!(flaw(&path, &file, |_| Ok(None)).unwrap(), None);
    let mut bytes = fs::read(&path).unwrap();
    damage(&mut bytes);
    fs::write(&path, &bytes).unwrap();
    assert!(flaw(&path, &file, |_| Ok(None)).unwrap().is_some());
    let saved = salvage(&path, &file, &copy).unwrap();
    assert_eq!(flaw(&copy, &file, |_| Ok(None)).unwrap(), None);
    assert_eq!(fs::read(&path).unwrap(), bytes);
    saved as f64 / 4000.0
}

#[test]
fn a_lost_header_or_first_page_loses_no_row() {
    for is_vacuumed in [false, true] {
        for length in [16, 100, 4096] {
            assert_eq!(share_saved(is_vacuumed, |bytes| bytes[..length].fill(0xAB)), 1.0, "{length} {is_vacuumed}");
        }
    }
}

#[test]
fn bad_pages_lose_their_own_rows_only() {
    // A page holds 20 things, or about 450 pairs.
    let wipe = |bytes: &mut Vec<u8>| [20, 21, 50, 80].iter().for_each(|page| bytes[page * 4096..][..4096].fill(0xFF));
    assert!((0.98..1.0).contains(&share_saved(false, wipe)));
    assert!((0.2..1.0).contains(&share_saved(false, |bytes| bytes.truncate(bytes.len() / 2 + 77))));
    assert_eq!(share_saved(false, Vec::clear), 0.0);
}
