//! `forget --purge`. What is purged holds the word [`MARKER`], and afterwards no byte of ours does.

mod bystanders;
mod notes;
mod periods;
mod safety;
mod sessions;

use dreamkeep_protocol_tests::Outcome;

use crate::prelude::*;

const MARKER: &str = "zanzibar";
const TITLE: &str = "Zanzibar gateway";
const FACT: &str = "Invoice exports go through the zanzibar gateway in `src/zanzibar.py`.";
const NOTE: &str = "zanzibar-gateway.md";
const LOG: &str = "logs/2027/01/2027-01-15.md";

#[track_caller]
fn purge(world: &World, what: &[&str]) -> Value {
    world.json(&[&["forget", "--purge", "--yes"], what].concat())
}

fn index(world: &World) {
    world.succeeds(&["index", "--mode", "keyword"]);
}

fn export(world: &World) -> String {
    let folder = world.home.join("export").to_str().unwrap().to_owned();
    world.succeeds(&["export", &folder]);
    folder
}

/// The id of the session in which `text` was said.
fn session_with(world: &World, text: &str) -> String {
    world.grep(text, &[])[0]["id"].text().split('-').next().unwrap().to_owned()
}

/// A hook that records what it injects.
fn prompt(world: &World, text: &str) -> String {
    let event = json!({ "hook_event_name": "UserPromptSubmit", "session_id": "asking", "prompt": text });
    let mut hook = world.dreamkeep(&["hook", "--agent", "claude-code"]);
    Outcome::of(hook.env("DREAMKEEP_HOOK_MS", "100000"), event.to_string().as_bytes()).stdout
}

/// Tries every way in which it could come back, and looks after each. `export` is from before the purge.
#[track_caller]
fn assert_stays_gone(world: &World, export: &str) {
    world.assert_nothing_holds(MARKER);
    fs::remove_dir_all(world.cache()).unwrap();
    world.run(&["doctor", "--reread", "claude-code"]);
    index(world);
    world.assert_nothing_holds(MARKER);

    world.succeeds(&["import", export]);
    world.succeeds(&["dream"]);
    world.when("2027-06-01T09:00:00Z").succeeds(&["compact"]);
    index(world);
    world.assert_nothing_holds(MARKER);

    for name in ["archive.db", "archive.db-wal", "archive.db-shm"] {
        let _ = fs::remove_file(world.data().join(name));
    }
    rusqlite::Connection::open(world.data().join("state.db")).unwrap().execute("DELETE FROM cursors", []).unwrap();
    index(world);
    for id in world.json(&["log"])["operations"].each("id") {
        world.run(&["undo", id]);
    }
    world.assert_nothing_holds(MARKER);
}
