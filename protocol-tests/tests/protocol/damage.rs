//! Damaged user data is never deleted: the rest stays readable, and `doctor` names the damage and repairs it.

use rusqlite::Connection;

use crate::doctor::findings;
use crate::prelude::*;

const SESSIONS: usize = 6;

fn lived_in() -> World {
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    for number in 0..SESSIONS {
        let mut talk = world.conversation(&format!("talk{number}"));
        talk.user(&format!("Where does walrus{number} live?")).assistant(&format!("Walrus{number} lives on ice."));
    }
    world.succeeds(&["index", "--mode", "keyword"]);
    world
}

fn turns(world: &World) -> Vec<String> {
    let matches = world.grep("walrus", &[]);
    matches.items().iter().map(|found| format!("{} {}", found["id"], found["text"])).collect()
}

fn archive(world: &World) -> Connection {
    Connection::open(world.data().join("archive.db")).unwrap()
}

pub fn wipe_first_page(world: &World, file: &str) {
    let path = world.data().join(file);
    let mut bytes = fs::read(&path).unwrap();
    bytes.iter_mut().take(4096).for_each(|byte| *byte = 0xAB);
    fs::write(path, bytes).unwrap();
}

#[track_caller]
pub fn repair(world: &World, file: &str) {
    let damaged = fs::read(world.data().join(file)).unwrap();
    let named = world.run(&["doctor", "--dry-run"]);
    assert_eq!(named.code, Some(1), "{named:?}");
    assert_has(&named.stdout, &format!("{file} ("));
    assert_eq!(fs::read(world.data().join(file)).unwrap(), damaged);

    assert_has(&findings(world, "data"), "It is repaired");
    assert!(Tree::of(world.data().join("damaged")).0.values().any(|kept| *kept == damaged), "{file} is not kept");
    assert_has(&findings(world, "data"), "ok: ");
}

#[test]
fn whichever_file_is_damaged_the_notes_are_read_and_doctor_repairs_it() {
    let world = crate::formats::restored("format-1");
    world.succeeds(&["index", "--mode", "keyword"]);
    for file in ["FORMAT", "archive.db", "history.db", "purged.db", "state.db"] {
        wipe_first_page(&world, file);
        for (command, expected) in [(&["search", "redis"][..], "redis-port.md"), (&["read-index"], "Redis port")] {
            match file {
                // This project has moved, so only the registry leads to its notes.
                "state.db" => assert_has(&world.fails(command), "dreamkeep doctor"),
                _ => assert_has(&world.succeeds(command), expected),
            }
        }
        if file != "FORMAT" {
            // It would look whole.
            assert_has(&world.fails(&["export", "part"]), "dreamkeep doctor");
        }
        repair(&world, file);
    }
    // A lost first page loses no row.
    crate::formats::assert_whole(&world);
}

#[test]
fn until_the_repair_a_read_says_so_and_a_write_is_refused() {
    let world = lived_in();
    let before = Tree::of(world.memory());
    for file in ["archive.db", "history.db"] {
        let mut bytes = fs::read(world.data().join(file)).unwrap();
        bytes[..16].fill(0);
        fs::write(world.data().join(file), bytes).unwrap();
    }
    assert_has(&world.run(&["grep", "walrus"]).stderr, "dreamkeep doctor");
    assert_has(
        &world.serve(&[]).call("memory_search", json!({ "query": "walrus3" })),
        "Damaged: archive.db, history.db",
    );
    assert_has(&world.fails(&["remember", "A fact."]), "dreamkeep doctor");
    before.assert_same_as(world.memory());
}

#[test]
fn an_emptied_or_overwritten_archive_is_noticed_and_filled_again() {
    for bytes in [Vec::new(), b"not a database, though long enough to have a header".repeat(300)] {
        let world = lived_in();
        let before = turns(&world);
        fs::write(world.data().join("archive.db"), bytes).unwrap();
        assert_has(&world.run(&["search", "redis", "--mode", "keyword"]).stderr, "Damaged: archive.db");
        repair(&world, "archive.db");
        assert_eq!(turns(&world), before);
    }
}

#[test]
fn whichever_page_of_the_archive_is_lost_the_transcripts_bring_each_turn_back_once() {
    let world = lived_in();
    let before = turns(&world);
    let file = world.data().join("archive.db");
    let sound = fs::read(&file).unwrap();
    for page in 1..sound.len() / 4096 {
        let mut bytes = sound.clone();
        bytes[page * 4096..][..4096].fill(0xFF);
        fs::write(&file, bytes).unwrap();
        assert_has(&world.succeeds(&["search", "redis", "--mode", "keyword"]), "redis-port.md");
        assert_has(&findings(&world, "data"), "It is repaired");
        assert_eq!(turns(&world), before, "page {page}");
    }
}

#[test]
fn with_the_transcripts_gone_only_the_loss_of_their_own_page_costs_turns() {
    let world = lived_in();
    let before = turns(&world);
    let file = world.data().join("archive.db");
    (0..SESSIONS).for_each(|it| fs::remove_file(world.claude_folder().join(format!("talk{it}.jsonl"))).unwrap());
    let sql = "SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'block_data'";
    let own: u32 = archive(&world).query_row(sql, [], |row| row.get(0)).unwrap();
    let sound = fs::read(&file).unwrap();
    for page in (1..sound.len() / 4096).filter(|page| *page != own as usize) {
        let mut bytes = sound.clone();
        bytes[page * 4096..][..4096].fill(0);
        fs::write(&file, bytes).unwrap();
        assert_has(&findings(&world, "data"), "It is repaired");
        assert_eq!(turns(&world), before, "page {page}");
    }
    archive(&world).execute_batch("DELETE FROM sessions; DELETE FROM blocks; DELETE FROM origins").unwrap();
    repair(&world, "archive.db");
    assert_eq!(turns(&world), before);
    assert_eq!(world.search("walrus3", &["--source", "session"])[0]["agent"], "claude-code");
}

#[test]
fn a_repair_keeps_a_table_that_is_made_on_demand() {
    let world = lived_in();
    let sql = "CREATE TABLE late_turns (session TEXT NOT NULL, number INTEGER NOT NULL, time INTEGER NOT NULL,
                                        place INTEGER, PRIMARY KEY (session, number)) WITHOUT ROWID;
               INSERT INTO late_turns VALUES ('talk', 5, 0, 2);
               UPDATE block_filters SET bits = zeroblob(8)";
    archive(&world).execute_batch(sql).unwrap();
    repair(&world, "archive.db");
    assert_eq!(archive(&world).query_row("SELECT place FROM late_turns", [], |row| row.get(0)), Ok(2));
}

#[test]
fn an_operation_that_has_lost_a_file_is_not_undone_in_part() {
    let world = lived_in();
    let saved = world.remember("Deploys", "Canary first.");
    let history = Connection::open(world.data().join("history.db")).unwrap();
    let sql = "DELETE FROM changes WHERE path = 'MEMORY.md' AND operation = ?";
    history.execute(sql, [saved["operation"].text()]).unwrap();
    drop(history);
    let before = Tree::of(world.memory());
    assert_has(&world.fails(&["undo", saved["operation"].text()]), "damaged or lost");
    repair(&world, "history.db");
    assert_has(&world.fails(&["undo", saved["operation"].text()]), "damaged or lost");
    before.assert_same_as(world.memory());
}

#[test]
fn a_bad_block_costs_its_own_turns_only_where_the_transcript_is_gone() {
    let world = lived_in();
    let before = turns(&world);
    for session in ["talk0", "talk1"] {
        fs::remove_file(world.claude_folder().join(format!("{session}.jsonl"))).unwrap();
    }
    let sql = "UPDATE block_data SET data = zeroblob(40) WHERE block IN (SELECT blocks.key FROM blocks
               JOIN sessions ON session = sessions.key WHERE native_id IN ('talk1', 'talk2'))";
    archive(&world).execute(sql, []).unwrap();
    assert_eq!(turns(&world).len(), 2 * (SESSIONS - 2));
    repair(&world, "archive.db");
    assert_eq!(turns(&world), Vec::from_iter(before.into_iter().filter(|turn| !turn.contains("alrus1"))));
}

#[test]
fn a_filter_that_would_hide_turns_from_grep_is_found_and_made_anew() {
    let world = lived_in();
    let before = turns(&world);
    archive(&world).execute("UPDATE block_filters SET bits = zeroblob(8)", []).unwrap();
    assert_eq!(turns(&world), NOTHING);
    repair(&world, "archive.db");
    assert_eq!(turns(&world), before);
}

#[test]
fn a_damaged_copy_in_the_history_stops_only_its_own_undo() {
    let world = lived_in();
    let update = world.json(&["remember", "Redis listens on 6381.", "--path", "redis-port.md"]);
    let history = Connection::open(world.data().join("history.db")).unwrap();
    history.execute("UPDATE images SET zstd = x'00'", []).unwrap();
    drop(history);
    assert_has(&world.fails(&["undo", update["operation"].text()]), "damaged");
    repair(&world, "history.db");
    world.remember("Deploys", "Canary first.");
    world.succeeds(&["undo"]);
    assert_has(&world.read("redis-port.md"), "6381");
}

#[test]
fn a_purge_that_needed_a_repair_names_the_kept_copy_that_it_cannot_reach() {
    let world = lived_in();
    wipe_first_page(&world, "state.db");
    assert_has(&world.fails(&["forget", "redis-port.md", "--purge", "--yes"]), "doctor");
    repair(&world, "state.db");
    assert_has(&findings(&world, "kept copies"), "damaged");
    let purged = world.json(&["forget", "redis-port.md", "--purge", "--yes"]);
    assert_has(&purged["unreached"]["elsewhere"].to_string(), "damaged");
}

#[test]
fn the_log_of_a_deleted_database_is_kept_and_named() {
    let world = lived_in();
    fs::remove_file(world.data().join("history.db")).unwrap();
    fs::write(world.data().join("history.db-wal"), "its last changes").unwrap();
    world.remember("Deploys", "Canary first.");
    assert_eq!(files::read(world.data().join("damaged/history.db-wal")), "its last changes");
    assert_has(&findings(&world, "kept copies"), "damaged");
}

#[test]
fn a_deleted_database_is_named_until_doctor_has_run() {
    for file in ["archive.db", "history.db", "state.db"] {
        let world = lived_in();
        fs::remove_file(world.data().join(file)).unwrap();
        let notices = || world.json(&["search", "redis", "--mode", "keyword"])["notices"].to_string();
        for _ in 0..2 {
            assert_has(&notices(), file);
        }
        assert_has(&findings(&world, "data"), "it was deleted");
        assert_lacks(&notices(), file);
    }
}

#[test]
fn without_the_records_notes_are_read_and_what_rests_on_the_records_is_refused() {
    let world = lived_in();
    wipe_first_page(&world, "state.db");
    let found = world.json(&["search", "redis walrus3", "--mode", "keyword", "--source", "note"]);
    assert_eq!(found["hits"].each("path"), ["redis-port.md"]);
    assert_has(&found["notices"].to_string(), "Damaged: state.db");
    for command in [["token", "list"], ["dream", "status"]] {
        assert_has(&world.fails(&command), "dreamkeep doctor");
    }
}

/// The ways in which a file is lost.
const LOSSES: [fn(&std::path::Path); 4] = [
    |file| fs::remove_file(file).unwrap(),
    |file| fs::write(file, "").unwrap(),
    |file| fs::write(file, &fs::read(file).unwrap()[..4096]).unwrap(),
    |file| fs::write(file, b"not a database".repeat(900)).unwrap(),
];

/// A world in which the talk of walrus0 is purged, and an export from before that.
fn purged() -> (World, String) {
    let world = lived_in();
    let export = world.home.join("export").to_str().unwrap().to_owned();
    world.succeeds(&["export", &export]);
    world.succeeds(&["forget", "talk0", "--purge", "--yes"]);
    (world, export)
}

#[test]
fn nothing_purged_comes_back_when_the_record_of_purges_is_lost() {
    for lose in LOSSES {
        let (world, export) = purged();
        lose(&world.data().join("purged.db"));
        fs::remove_file(world.data().join("archive.db")).unwrap();
        assert_has(&world.fails(&["import", &export]), "dreamkeep doctor");
        assert_has(&world.succeeds(&["search", "redis", "--mode", "keyword"]), "redis-port.md");
        assert_eq!(world.grep("walrus0", &[]), json!([]));
        assert_has(&findings(&world, "data"), "It is repaired");
        world.succeeds(&["import", &export]);
        assert_eq!(turns(&world).len(), 2 * (SESSIONS - 1));
    }
}

#[test]
fn without_a_spare_copy_of_the_purges_only_a_person_lets_imports_go_on() {
    for lose in LOSSES {
        let (world, export) = purged();
        lose(&world.data().join("purged.db"));
        fs::remove_dir_all(world.data().join("forgotten")).unwrap();
        assert_has(&findings(&world, "data"), "purges-lost");
        assert_has(&world.fails(&["import", &export]), "purges-lost");
        assert_has(&world.succeeds(&["search", "redis", "--mode", "keyword"]), "redis-port.md");
        fs::remove_file(world.data().join("forgotten/purges-lost")).unwrap();
        world.succeeds(&["import", &export]);
    }
}

#[test]
fn a_purged_team_note_stays_hidden_when_the_record_of_purges_is_lost() {
    for lose in LOSSES {
        let world = crate::team::member("Dev");
        crate::team::share_fact(&world);
        let shared = world.project.join(".dreamkeep/team");
        let before = Tree::of(&shared);
        world.succeeds(&["forget", "redis-port.md", "--purge", "--yes"]);
        before.0.into_iter().for_each(|(name, bytes)| files::write(shared.join(name), bytes));
        lose(&world.data().join("purged.db"));
        let found = world.json(&["search", "redis", "--mode", "keyword"]);
        assert_eq!(found["hits"], json!([]));
        assert_has(&found["notices"].to_string(), "dreamkeep doctor");
    }
}

#[test]
fn the_turns_of_a_forgotten_note_stay_out_when_their_record_is_lost() {
    for lose in LOSSES {
        let world = crate::transfer::told_the_host();
        world.succeeds(&["forget", "staging.md"]);
        world.succeeds(&["index", "--mode", "keyword"]);
        lose(&world.data().join("state.db"));
        let ask = || crate::transfer::prompt(&world, "what is the staging database host");
        assert_eq!(ask(), "");
        world.succeeds(&["search", "courier", "--mode", "keyword"]);
        assert_eq!(ask(), "");
        assert_has(&findings(&world, "data"), "It is repaired");
        assert_eq!(ask(), "");
        assert_has(&crate::transfer::prompt(&world, "which courier ships to Norway"), "Fjordpost");
    }
}

#[test]
fn what_was_withdrawn_from_the_team_outlives_its_database() {
    for lose in LOSSES {
        let world = crate::team::member("Dev");
        crate::team::share_fact(&world);
        world.succeeds(&["share", "redis-port.md", "--remove"]);
        let file = world.data().join("state.db");
        let retired = || -> String {
            Connection::open(&file).unwrap().query_row("SELECT version FROM retired", [], |row| row.get(0)).unwrap()
        };
        let before = retired();
        lose(&file);
        assert_has(&world.fails(&["share", "redis-port.md"]), "dreamkeep doctor");
        assert_has(&findings(&world, "data"), "It is repaired");
        assert_eq!(retired(), before);
    }
}
