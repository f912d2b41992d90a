//! Tests of the whole module, each in a home folder of its own.

mod databases;
mod following;
mod grep;
mod privacy;
mod repair;
mod samples;

use std::fs;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::Unwatched;
use crate::base::clock;
use crate::base::places::Places;

const SHOP: &str = "/home/dev/shop";
const START: i64 = 1_798_000_000_000;

struct World {
    home: TempDir,
    places: Places,
    archive: Archive,
}

fn options() -> ImportOptions<'static> {
    ImportOptions { budget: None, prefer: Path::new(SHOP), excluded: &|_, _| false }
}

fn query(pattern: &str) -> GrepQuery {
    GrepQuery { pattern: pattern.into(), limit: 10_000, ..GrepQuery::default() }
}

impl World {
    fn new() -> Self {
        let home = tempfile::Builder::new().prefix("dév 100%").tempdir().unwrap();
        let places = Places::under(home.path());
        Self { archive: Archive::open(&places).unwrap(), places, home }
    }

    fn with(sample: &str) -> Self {
        let world = Self::new();
        world.install(sample);
        world
    }

    fn install(&self, sample: &str) {
        sample_files(sample).iter().for_each(|(path, bytes)| self.install_file(path, bytes));
    }

    /// A `.sql` dump becomes its database.
    fn install_file(&self, path: &Path, bytes: &[u8]) {
        let path = self.home.path().join(path);
        if path.extension().is_none_or(|extension| extension != "sql") {
            return write(&path, bytes);
        }
        let database = path.with_extension("");
        write(&database, "");
        let connection = Connection::open(database).unwrap();
        connection.execute_batch(std::str::from_utf8(bytes).unwrap()).unwrap();
        connection.pragma_update(None, "journal_mode", "WAL").unwrap();
    }

    fn transcript(&self, session: &str) -> PathBuf {
        self.places.claude.join("projects/-home-dev-shop").join(format!("{session}.jsonl"))
    }

    fn import_with(&mut self, options: &ImportOptions<'_>) -> ImportReport {
        self.archive.import(&self.places, options, &Unwatched).unwrap()
    }

    fn import(&mut self) -> ImportReport {
        self.import_with(&options())
    }

    /// Imports everything, expects no warning, and counts the turns that were written.
    #[track_caller]
    fn import_cleanly(&mut self) -> u64 {
        let report = self.import();
        assert_eq!((report.pending, report.warnings), (0, vec![]));
        report.turns
    }

    fn sessions(&self) -> Vec<Session> {
        let directories: Vec<_> = self.archive.directories().unwrap().into_iter().map(|at| at.path).collect();
        self.archive.sessions(&directories).unwrap()
    }

    fn session(&self, native_id: &str) -> Session {
        self.archive.session_by_native_id(native_id).unwrap().unwrap()
    }

    fn turns(&self, session: &Session) -> Vec<Turn> {
        let mut turns = Vec::new();
        let mut keep = |turn| {
            turns.push(turn);
            ControlFlow::Continue(())
        };
        self.archive.read_turns(session, 0..u32::MAX, &mut keep).unwrap();
        turns
    }

    fn texts(&self, native_id: &str) -> Vec<String> {
        self.turns(&self.session(native_id)).into_iter().map(|turn| turn.text).collect()
    }

    /// All that the archive says, apart from the random generations.
    fn contents(&self) -> Vec<(Session, Vec<Turn>)> {
        let with_turns = |session: Session| (Session { generation: 0, ..session.clone() }, self.turns(&session));
        self.sessions().into_iter().map(with_turns).collect()
    }

    fn grep(&self, pattern: &str) -> Vec<GrepMatch> {
        self.archive.grep(&query(pattern), &Unwatched).unwrap().matches
    }

    fn count(&self, table: &str) -> u32 {
        self.archive.connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    }
}

/// By path relative to the home folder.
fn sample_files(sample: &str) -> Vec<(PathBuf, Vec<u8>)> {
    files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts").join(sample))
}

fn files_under(root: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let walk = ignore::WalkBuilder::new(root).standard_filters(false).sort_by_file_path(Path::cmp).build();
    let files = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    files.map(|path| (path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).unwrap())).collect()
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

/// A line of a Claude Code transcript, `second` seconds after the start.
fn line(session: &str, second: i64, role: &str, content: Value) -> String {
    let record = json!({
        "type": role, "uuid": format!("{session}-{second}"), "sessionId": session, "cwd": SHOP,
        "timestamp": clock::format(clock::from_millis(START + second * 1000)),
        "message": { "role": role, "content": content },
    });
    format!("{record}\n")
}

fn prompt(session: &str, second: i64, text: &str) -> String {
    line(session, second, "user", text.into())
}

fn call(session: &str, second: i64, tool: &str, input: Value) -> String {
    let block = json!({ "type": "tool_use", "id": format!("call-{second}"), "name": tool, "input": input });
    line(session, second, "assistant", json!([block]))
}

/// The result of the call one second earlier.
fn result(session: &str, second: i64, text: &str) -> String {
    let block = json!({ "type": "tool_result", "tool_use_id": format!("call-{}", second - 1), "content": text });
    line(session, second, "user", json!([block]))
}
