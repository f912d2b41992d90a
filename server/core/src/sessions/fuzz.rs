//! The fuzzer's way into the readers and the archive. An input's first byte says what the rest is.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::archive::{self, block};
use super::{Archive, GrepQuery, Session, Transcript, Turn};
use crate::agents::{self, Batch};
use crate::base::disk;
use crate::base::places::Places;
use crate::base::progress::Unwatched;
use crate::store;
use crate::store::tombstones::Tombstones;

/// Each agent's sample, and where an input goes: to a file, or to a column of the sample's database.
const FORMATS: [(&str, &str); 7] = [
    ("claude-code", ".claude/projects/p/a.jsonl"),
    ("codex", ".codex/sessions/a.jsonl"),
    ("codex-0.120", ".codex/sessions/a.jsonl"),
    ("gemini", ".gemini/tmp/p/chats/a.jsonl"),
    ("openclaw", "transcript_events event_json"),
    ("opencode", "part data"),
    ("opencode-2", "session_message data"),
];
const SAMPLE_LINES: usize = 4;

thread_local! {
    static HOME: tempfile::TempDir = tempfile::tempdir().unwrap();
}

fn sample_files(sample: &str, extension: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts").join(sample);
    let walk = ignore::WalkBuilder::new(root).standard_filters(false).sort_by_file_path(Path::cmp).build();
    walk.flatten()
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect()
}

/// The sample's database, made at the first call.
fn sample_database(sample: &str) -> (Places, Connection) {
    let places = HOME.with(|home| Places::under(&home.path().join(sample)));
    let file = match sample {
        "openclaw" => places.openclaw.join("agents/main/agent/openclaw-agent.sqlite"),
        _ => places.opencode_database.clone(),
    };
    let is_new = !file.exists();
    drop(disk::open_private(&file).unwrap());
    let db = Connection::open(file).unwrap();
    db.execute_batch("PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON").unwrap();
    if is_new {
        db.execute_batch(&fs::read_to_string(&sample_files(sample, "sql")[0]).unwrap()).unwrap();
    }
    (places, db)
}

pub(crate) fn transcripts() -> Vec<Vec<u8>> {
    let mut samples = Vec::new();
    for (number, (sample, place)) in (0..).zip(FORMATS) {
        let lines: Vec<String> = match place.split_once(' ') {
            Some((table, column)) => {
                let db = Connection::open_in_memory().unwrap();
                let dump = &sample_files(sample, "sql")[0];
                db.execute_batch(&fs::read_to_string(dump).unwrap()).unwrap();
                let sql = format!("SELECT {column} FROM {table} WHERE {column} IS NOT NULL");
                store::rows(&db, &sql, [], |row| row.get(0)).unwrap()
            }
            None => {
                let texts = sample_files(sample, "jsonl").into_iter().map(|file| fs::read_to_string(file).unwrap());
                texts.collect::<String>().lines().map(str::to_owned).collect()
            }
        };
        let short = Vec::from_iter(lines.into_iter().filter(|line| line.len() < 2000));
        samples.extend(short.chunks(SAMPLE_LINES).map(|lines| [&[number], lines.join("\n").as_bytes()].concat()));
    }
    samples
}

/// Gives the archive that the transcript makes. Reading it again must add nothing.
fn import(bytes: &[u8]) -> Archive {
    let archive = Archive::empty().unwrap();
    let Some((&number, bytes)) = bytes.split_first() else { return archive };
    let (sample, place) = FORMATS[usize::from(number) % FORMATS.len()];
    let places = match place.split_once(' ') {
        Some((table, column)) => {
            let (places, db) = sample_database(sample);
            let rows = format!("SELECT rowid FROM {table}");
            let transaction = db.unchecked_transaction().unwrap();
            let lines = bytes.split(|byte| *byte == b'\n').chain(std::iter::repeat(&b"{}"[..]));
            for (row, line) in store::rows(&db, &rows, [], |row| row.get::<_, i64>(0)).unwrap().into_iter().zip(lines) {
                let sql = format!("UPDATE {table} SET {column} = ? WHERE rowid = ?");
                // The agent's own indexes refuse some malformed rows.
                let _ = db.prepare_cached(&sql).unwrap().execute((String::from_utf8_lossy(line), row));
            }
            transaction.commit().unwrap();
            places
        }
        None => {
            let places = HOME.with(|home| Places::under(&home.path().join(sample)));
            fs::create_dir_all(places.home.join(place).parent().unwrap()).unwrap();
            fs::write(places.home.join(place), bytes).unwrap();
            places
        }
    };
    let found = agents::discover(&places);
    let tombstones = Tombstones::open(&places).unwrap();
    let listed = found.databases.iter().flat_map(|database| agents::list_sessions(database).sessions);
    for source in found.files.into_iter().chain(listed) {
        let mut cursor = String::new();
        let mut is_at_end = false;
        while !is_at_end {
            let mut batch = Batch::default();
            let step = source.reader().read(&cursor, &mut batch).unwrap();
            archive::apply(&archive.connection, &tombstones, source.agent, 0, batch).unwrap();
            (cursor, is_at_end) = (step.cursor, step.is_at_end);
        }
        let mut again = Batch::default();
        source.reader().read(&cursor, &mut again).unwrap();
        assert_eq!(again.turn_count(), 0);
    }
    archive
}

/// Every session with its turns, which must be in order. Grep must not fail either.
fn read_all(archive: &Archive) -> Vec<(Session, Vec<Turn>)> {
    let query = GrepQuery { pattern: "the ".into(), limit: 50, ..GrepQuery::default() };
    archive.grep(&query, &Unwatched).unwrap();
    let with_turns = |(_, session): (i64, Session)| {
        let mut turns = Vec::new();
        let mut keep = |turn| {
            turns.push(turn);
            ControlFlow::Continue(())
        };
        archive.read_turns(&session, 0..u32::MAX, &mut keep).unwrap();
        (session, turns)
    };
    archive.keyed_sessions(None).unwrap().into_iter().map(with_turns).collect()
}

fn assert_sound(archive: &Archive) {
    assert_eq!((archive::SCHEMA.inspect)(&archive.connection).unwrap(), None);
    for (_, turns) in read_all(archive) {
        assert!(turns.is_sorted_by(|a, b| a.number < b.number));
    }
}

pub(crate) fn check_transcript(bytes: &[u8]) {
    assert_sound(&import(bytes));
}

/// Exported sessions after a 0, and blocks, before compression, after a 1.
pub(crate) fn archives() -> Vec<Vec<u8>> {
    let mut samples = Vec::new();
    for archive in transcripts().iter().step_by(4).map(|transcript| import(transcript)) {
        for (session, _) in read_all(&archive) {
            let mut export = vec![0];
            archive.write_out(&session, &Tombstones::none(), &mut export).unwrap();
            samples.push(export);
        }
        let sql = "SELECT data, size FROM blocks JOIN block_data ON block = key";
        let blocks: Vec<(Vec<u8>, i64)> = store::rows(&archive.connection, sql, [], |row| row.try_into()).unwrap();
        samples.extend(blocks.iter().map(|(data, size)| [vec![1], block::decompress(data, *size).unwrap()].concat()));
    }
    samples
}

pub(crate) fn check_archive(bytes: &[u8]) {
    let Some((&kind, bytes)) = bytes.split_first() else { return };
    let places = HOME.with(|home| Places::under(&home.path().join("archive")));
    let mut archive = Archive::empty().unwrap();
    archive.queue = crate::base::locks::archive_queue(&places);
    if kind % 2 == 0 {
        let file = places.home.with_extension("jsonl");
        fs::write(&file, bytes).unwrap();
        if let Ok(transcript) = Transcript::read(&file) {
            archive.take_in(&places, transcript, |_| Ok(())).unwrap();
        }
    } else {
        let numbers = Vec::from_iter(block::unpack(bytes).into_iter().flatten().map(|turn| turn.number));
        let first = numbers.first().unwrap_or(&0);
        let last = numbers.last().unwrap_or(&0);
        let planted = format!(
            "INSERT INTO sessions VALUES (1, 's', 'codex', 'n', NULL, '/', NULL, NULL, NULL, '', 0, 0, 0, 0, {last}, 0);
             INSERT INTO blocks VALUES (1, 1, {first}, {last}, 0, 0, 7, {});",
            bytes.len()
        );
        archive.connection.execute_batch(&planted).unwrap();
        let data = zstd::bulk::compress(bytes, 1).unwrap();
        let owner = r#"[1, "codex", "n", null, "/", null, 0, 0]"#;
        archive.connection.execute("INSERT INTO block_data VALUES (1, ?, ?)", (owner, data)).unwrap();
        read_all(&archive);
        if kind % 4 == 3 {
            archive.connection.execute_batch("DELETE FROM sessions; DELETE FROM blocks").unwrap();
        }
        (archive::SCHEMA.mend)(&archive.connection).unwrap();
    }
    assert_sound(&archive);
}
