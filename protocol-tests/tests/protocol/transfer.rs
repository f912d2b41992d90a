//! Moving the memory to a second machine.

use crate::prelude::*;
use crate::team::{FACT, member};

const LOG: &str = "logs/2026/07/2026-07-08.md";

fn lived_in() -> World {
    let world = member("Dev");
    world.remember("Redis port", FACT);
    world.put("undated.md", "Redis is flushed on every deploy.\n");
    world.put(LOG, "# 2026-07-08\n\n## 09:00 Redis moved\n\nThe port was taken.\n");
    world.succeeds(&["remember", "Keep redis answers short.", "--scope", "global"]);
    world.conversation("one").user("Why does redis refuse?").assistant("Redis had no free memory.");
    world
}

fn export(world: &World, name: &str) -> String {
    let folder = world.home.join(name).to_str().unwrap().to_owned();
    world.succeeds(&["export", &folder]);
    folder
}

/// All that a search says, but for where the project lies.
fn results(world: &World) -> Value {
    let mut hits = world.search("redis", &["-k", "20"]);
    hits.as_array_mut().unwrap().iter_mut().for_each(|hit| hit["project"] = Value::Null);
    hits
}

#[test]
fn importing_twice_leaves_two_homes_with_the_same_results() {
    let (first, second) = (lived_in(), member("Dev"));
    let folder = export(&first, "export");
    let imported = second.json(&["import", &folder]);
    assert_eq!((&imported["notes"], &imported["sessions"]), (&json!(3), &json!(1)));
    assert_eq!(second.json(&["import", &folder])["operation"], Value::Null);
    let expected = results(&first);
    for source in ["note", "log", "session"] {
        assert!(expected.each("source").contains(&source));
    }
    assert_eq!(results(&second), expected);
    assert_eq!(first.json(&["import", &export(&second, "back")])["operation"], Value::Null);

    // The transcript itself arrives later.
    fs::create_dir_all(second.claude_folder()).unwrap();
    for file in fs::read_dir(first.claude_folder()).unwrap().flatten().filter(|file| file.path().is_file()) {
        fs::copy(file.path(), second.claude_folder().join(file.file_name())).unwrap();
    }
    assert_eq!(second.grep("no free memory", &[]).items().len(), 1);
    assert_has(&first.fails(&["export", &folder]), "not empty");
}

#[test]
fn both_sides_of_a_conflict_are_kept_and_one_undo_takes_all_back() {
    let (first, second) = (lived_in(), member("Dev"));
    second.remember("Redis port", "Redis listens on 7000 here.");
    second.put(LOG, "# 2026-07-08\n\n## 10:00 Cache\n\nIt was cold.\n");
    let (folder, before, ours) = (export(&first, "export"), Tree::of(second.memory()), second.read("redis-port.md"));
    let imported = second.json(&["import", &folder]);
    assert_eq!(imported["conflicts"], json!([{ "path": "redis-port.md", "copy": "redis-port-imported.md" }]));
    assert_eq!(second.read("redis-port.md"), ours);
    assert_has(&second.read("redis-port-imported.md"), FACT);
    assert_has(&second.read("MEMORY.md"), "(redis-port-imported.md)");
    assert_eq!(second.read(LOG).matches("\n## ").count(), 2);
    assert_eq!(second.json(&["import", &folder])["operation"], Value::Null);

    let as_imported = second.read("undated.md");
    second.put("undated.md", "Edited since.\n");
    assert_has(&second.fails(&["undo"]), "was changed afterwards");
    assert!(second.search("redis", &["-k", "20"]).each("scope").contains(&"global"), "a refused undo took a part");
    second.put("undated.md", as_imported);
    second.succeeds(&["undo"]);
    before.assert_same_as(second.memory());
    assert_eq!(second.search("redis", &[]).each("path"), ["redis-port.md"]);

    assert_eq!(second.json(&["import", &folder])["sessions"], 1);
    second.succeeds(&["forget", "redis-port-imported.md"]);
    assert_eq!(second.json(&["import", &folder])["operation"], Value::Null, "a forgotten note came back");
    second.succeeds(&["forget", "undated.md"]);
    assert_has(&second.json(&["import", &folder])["notices"].to_string(), "forgotten on this machine: undated.md.");
}

#[test]
fn an_imported_log_is_taken_back_in_full_from_among_later_entries() {
    let (first, second) = (lived_in(), member("Dev"));
    first.put(LOG, "# 2026-07-08\n\nA quiet day.\n\n## 09:00 Redis moved\n\nIt was taken.\n\n### Why\n\nTwo ran.\n");
    second.succeeds(&["import", &export(&first, "export")]);
    second.put(LOG, second.read(LOG) + "\n## 10:00 Cache\n\nIt was cold.\n");
    second.succeeds(&["undo"]);
    assert_eq!(second.read(LOG).trim(), "## 10:00 Cache\n\nIt was cold.");
}

#[test]
fn projects_are_matched_by_remote_or_by_name() {
    let (first, second) = (lived_in(), World::new());
    let folder = export(&first, "export");
    let imported = second.json(&["import", &folder]);
    assert_eq!(second.search("redis", &[]).each("scope"), ["global"]);
    second.succeeds(&["undo", imported["operation"].text()]);
    assert_has(&second.fails(&["undo"]), "nothing to undo");

    let clone = second.repository("elsewhere");
    clone.git(&["remote", "add", "origin", "git@example.com:acme/shop"]);
    clone.succeeds(&["status"]);
    assert_eq!(second.json(&["import", &folder])["skipped"], json!([]));
    assert_eq!(clone.grep("no free memory", &[]).items().len(), 1);
    assert_eq!(second.grep("no free memory", &[]), json!([]));

    second.succeeds(&["import", &folder, "--only", imported["skipped"][0].text()]);
    assert_has(&second.read("redis-port.md"), FACT);
    assert_has(&second.fails(&["import", &folder, "--only", "other"]), "its projects are");
    assert_has(&second.fails(&["import", "."]), "export.json");
}

#[test]
fn a_damaged_session_is_named_and_stops_nothing_else() {
    let (first, second) = (lived_in(), member("Dev"));
    let folder = export(&first, "export");
    let project = fs::read_dir(format!("{folder}/projects")).unwrap().next().unwrap().unwrap().path();
    files::write(project.join("sessions/broken.jsonl"), "{\"agent\":");
    let imported = second.json(&["import", &folder]);
    assert_eq!(imported["sessions"], 1);
    assert_has(&imported["notices"].to_string(), "broken.jsonl: line 1 is damaged");
}
