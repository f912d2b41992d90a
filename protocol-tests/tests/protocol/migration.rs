//! The eight small databases of data format 1 become `state.db`, and no row is lost on the way.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;

use dreamkeep_protocol_tests::Process;
use rusqlite::Connection;

use crate::damage::{repair, wipe_first_page};
use crate::formats::{assert_whole, restored};
use crate::prelude::*;

const FORMER: [&str; 8] =
    ["capture.db", "citations.db", "daemon.db", "dreams.db", "projects.db", "spend.db", "team.db", "tokens.db"];
/// It migrates, and changes no row.
const LIST_TOKENS: [&str; 2] = ["token", "list"];

/// Each query for all the columns of a table, with its rows.
type Rows = BTreeMap<String, Vec<String>>;

fn texts(db: &Connection, sql: &str) -> Vec<String> {
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn former_rows(folder: &Path) -> Rows {
    let mut rows = Rows::new();
    for file in FORMER {
        let db = Connection::open(folder.join(file)).unwrap();
        for table in texts(&db, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
            let columns = texts(&db, &format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')"));
            let query = format!("SELECT json_array({}) FROM {table} ORDER BY 1", columns.join(", "));
            rows.insert(query.clone(), texts(&db, &query));
        }
    }
    rows
}

fn databases(world: &World) -> Vec<String> {
    Tree::of(world.data()).0.into_keys().filter(|name| name.ends_with(".db") && !name.contains('/')).collect()
}

#[track_caller]
fn assert_merged(world: &World, before: &Rows) {
    assert_eq!(databases(world), ["archive.db", "history.db", "purged.db", "state.db"]);
    let state = Connection::open(world.data().join("state.db")).unwrap();
    assert!(before.values().flatten().count() > 10);
    for (query, rows) in before {
        assert_eq!(texts(&state, query), *rows, "{query}");
    }
}

#[test]
fn every_row_is_merged_and_the_old_files_are_kept() {
    let world = restored("format-1");
    let before = former_rows(&world.data());
    world.succeeds(&LIST_TOKENS);
    assert_merged(&world, &before);
    assert_eq!(former_rows(&world.data().join("backups/format-1")), before);
    let spares = Vec::from_iter(Tree::of(world.data().join("forgotten")).0.into_keys());
    assert_eq!(spares, ["retired.jsonl", "retractions.jsonl", "tombstones.jsonl"]);
}

#[test]
fn rows_that_a_killed_release_left_in_its_log_are_merged_and_kept() {
    let world = restored("format-1");
    let file = world.data().join("spend.db");
    let log = world.data().join("spend.db-wal");
    let db = Connection::open(&file).unwrap();
    db.execute("INSERT INTO runs VALUES (NULL, '2027-01-15', 'dream', 'late', 7, 7)", []).unwrap();
    let as_killed = [&file, &log].map(|path| (path, fs::read(path).unwrap()));
    drop(db);
    let before = former_rows(&world.data());
    as_killed.into_iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    world.succeeds(&LIST_TOKENS);
    assert_merged(&world, &before);
    assert_eq!(former_rows(&world.data().join("backups/format-1")), before);
}

/// A writer of the file holds the migration up after it has begun on that file.
#[cfg(unix)]
#[test]
fn a_migration_that_is_killed_at_any_file_is_finished_by_the_next_command() {
    for file in FORMER {
        let world = restored("format-1");
        let before = former_rows(&world.data());
        let writer = Connection::open(world.data().join(file)).unwrap();
        writer.execute_batch("BEGIN IMMEDIATE").unwrap();
        let mut process = Process::spawn(world.dreamkeep(&LIST_TOKENS).stdout(Stdio::null()));
        eventually("the migration has come that far", || world.data().join("locks").join(file).exists());
        assert!(!process.has_ended());
        process.kill();
        drop(writer);
        world.succeeds(&LIST_TOKENS);
        assert_merged(&world, &before);
    }
}

#[test]
fn a_file_that_was_copied_and_not_yet_moved_doubles_no_row() {
    let world = restored("format-1");
    let before = former_rows(&world.data());
    world.succeeds(&LIST_TOKENS);
    for file in FORMER {
        fs::rename(world.data().join("backups/format-1").join(file), world.data().join(file)).unwrap();
    }
    world.succeeds(&LIST_TOKENS);
    assert_merged(&world, &before);
}

#[test]
fn processes_that_migrate_at_once_all_succeed() {
    let world = restored("format-1");
    let before = former_rows(&world.data());
    let spawn = |_| Process::spawn(world.dreamkeep(&LIST_TOKENS).stdout(Stdio::null()));
    for mut process in Vec::from_iter((0..6).map(spawn)) {
        assert_eq!(process.wait(), Some(0), "{}", process.stderr());
    }
    assert_merged(&world, &before);
    assert_eq!(Vec::from_iter(Tree::of(world.data().join("backups/format-1")).0.into_keys()), FORMER);
}

#[test]
fn a_file_that_an_older_release_has_open_holds_up_no_other() {
    let world = restored("format-1");
    files::write(world.data().join("locks/daemon.db"), "");
    let old_daemon = fs::File::open(world.data().join("locks/daemon.db")).unwrap();
    old_daemon.lock_shared().unwrap();
    world.remember("Deploys", "Canary first.");
    assert_lacks(&world.json(&["search", "canary", "--mode", "keyword"])["notices"].to_string(), "daemon.db");
    assert_eq!(databases(&world), ["archive.db", "daemon.db", "history.db", "purged.db", "state.db"]);
    old_daemon.unlock().unwrap();
    assert_has(&crate::doctor::findings(&world, "data"), "ok: ");
    assert_eq!(databases(&world).len(), 4);
}

#[test]
fn a_damaged_file_waits_for_doctor_and_the_others_are_merged() {
    for file in FORMER {
        let world = restored("format-1");
        wipe_first_page(&world, file);
        let found = world.run(&["search", "redis", "--mode", "keyword"]);
        match file {
            "projects.db" => assert_has(&found.stderr, "dreamkeep doctor"),
            _ => assert_has(&found.stdout, "redis-port.md"),
        }
        assert_eq!(databases(&world).len(), 5, "{file}");
        repair(&world, file);
        assert_eq!(databases(&world).len(), 4, "{file}");
        assert_whole(&world);
    }
}

#[test]
fn a_hook_gives_the_memory_before_anything_is_migrated() {
    let world = restored("format-1");
    let before = databases(&world);
    assert_has(&world.hooks("codex", "first").prompt("which host port does the compose redis listen on"), "6380");
    assert_eq!(databases(&world), before);
    assert_has(&world.hooks("codex", "second").start("startup"), "Redis port");
}

#[test]
fn a_purge_deletes_the_backups() {
    let world = restored("format-1");
    world.succeeds(&LIST_TOKENS);
    assert_has(&world.files_with("redis-port").join(" "), "backups/");
    let purged = world.json(&["forget", "redis-port.md", "--purge", "--yes"]);
    assert!(!world.data().join("backups").exists());
    assert_has(&purged["notices"].to_string(), "backups");
}
