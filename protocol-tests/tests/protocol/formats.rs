//! What a release stored opens, whole, in every later one; and what a later one stored is left alone.

use std::path::Path;

use crate::prelude::*;

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stores");
const RELEASED_FORMATS: [u32; 1] = [1];

/// A clone of the store's repository, on a machine that has the store and none of its transcripts.
pub fn restored(format: &str) -> World {
    let world = World::new().when("2027-01-15T12:00:00Z");
    world.git(&["remote", "add", "origin", "https://git.example.com/shop.git"]);
    for (path, bytes) in Tree::of(Path::new(STORES).join(format)).0 {
        files::write(world.home.join("dreamkeep").join(path), bytes);
    }
    world
}

/// All that `fixtures/stores/make` put in. This may grow, and must never ask less.
pub fn assert_whole(world: &World) {
    let status = world.json(&["status"]);
    assert_eq!((&status["notes"], &status["global_notes"], &status["logs"]), (&json!(4), &json!(1), &json!(1)));
    assert_eq!(status["sessions_by_agent"], json!({ "claude-code": 2, "codex": 1 }));
    assert_eq!(world.succeeds(&["config", "get", "dream.auto"]), "review\n");
    assert_eq!(world.json(&["token", "list"])["tokens"].each("name"), ["ci"]);
    assert_has(&world.fails(&["forget", "package-manager.md"]), "pinned");
    assert_has(&world.succeeds(&["expand", "global:editor.md"]), "Helix");

    // Ids are stored in notes and logs, and by users.
    let answers: Value = serde_json::from_str(&files::read(world.home.join("dreamkeep/answers.json"))).unwrap();
    let hits = world.search("redis port", &["-k", "20"]);
    answers["search"]["hits"].each("id").iter().for_each(|id| assert!(hits.each("id").contains(id), "{id}"));
    let kept = |now: Value, then: &Value, keys: &[&str]| {
        let pick =
            |list: &Value| Vec::from_iter(list.items().iter().flat_map(|it| keys.iter().map(|key| it[key].clone())));
        assert!(!then.items().is_empty());
        assert_eq!(pick(&now), pick(then));
    };
    kept(world.grep("e", &[]), &answers["grep"]["matches"], &["id", "agent", "session", "time", "role", "text"]);
    kept(world.json(&["log"])["operations"].take(), &answers["log"]["operations"], &["id", "time", "kind", "paths"]);
    let entry = &world.search("redis", &["--source", "log"])[0]["id"];
    assert_has(&world.succeeds(&["expand", entry.text(), "--depth", "transcript"]), "port is already allocated");
    let dream = answers["log"]["operations"].items().iter().rfind(|it| it["kind"] == "dream").unwrap();
    assert_has(&world.succeeds(&["dream", "show", dream["id"].text()]), "+The deploy broke on 2027-01-09.");
    assert_eq!(world.json(&["dream", "status"])["proposals"], 1);

    // What was purged stays away, and the rest can be undone to the start.
    assert_eq!(
        world.json(&["import", world.home.join("dreamkeep/export").to_str().unwrap()])["operation"],
        Value::Null
    );
    assert_eq!(world.grep("zanzibar", &[]), json!([]));
    let undoable = answers["log"]["operations"].items().iter().filter(|it| it["kind"] != "purge");
    undoable.for_each(|operation| drop(world.succeeds(&["undo", operation["id"].text()])));
    let left = Tree::of(status["memory_dir"].text()).0;
    assert_eq!(Vec::from_iter(left.keys()), ["deploy.md"]);
    assert_has(&String::from_utf8_lossy(&left["deploy.md"]), "broke yesterday");
}

#[test]
fn the_store_of_every_released_format_opens_whole() {
    for format in RELEASED_FORMATS {
        let world = restored(&format!("format-{format}"));
        assert_has(&crate::doctor::findings(&world, "data"), "ok: ");
        assert_whole(&world);
    }
}

#[test]
fn the_export_of_the_first_format_is_imported_whole() {
    let world = World::new();
    world.git(&["remote", "add", "origin", "https://git.example.com/shop.git"]);
    let imported = world.json(&["import", &format!("{STORES}/format-1/export")]);
    assert_eq!((&imported["notes"], &imported["sessions"]), (&json!(5), &json!(4)));
    assert_eq!(world.grep("port is already allocated", &["--role", "tool"]).items().len(), 1);
}

#[test]
fn whatever_meets_newer_data_asks_for_a_restart_and_changes_nothing() {
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    let mut client = world.serve(&[]);
    client.call("memory_search", json!({ "query": "redis" }));
    files::write(world.data().join("FORMAT"), "999\n");
    let memory = Tree::of(world.memory());
    let note = json!({ "title": "T", "content": "A fact.", "type": "project" });
    for (tool, arguments) in
        [("memory_search", json!({ "query": "redis" })), ("memory_write", note), ("dream", json!({}))]
    {
        assert_has(&client.refused(tool, arguments), "restart or upgrade");
    }
    drop(client);

    let data = Tree::of(world.data());
    for command in [&["setup", "--yes"][..], &["daemon", "run", "--once"], &["doctor"]] {
        let outcome = world.run(command);
        assert_has(&(outcome.stdout + &outcome.stderr), "restart or upgrade");
    }
    data.assert_same_as(world.data());
    memory.assert_same_as(world.memory());
}
