//! What programs rely on: exit codes, the two streams and the JSON keys. Also settings and the demo.

use dreamkeep_protocol_tests::{Outcome, Process};

use crate::dreams::lay_untidy_memory;
use crate::prelude::*;

#[track_caller]
fn assert_keys(object: &Value, keys: &str) {
    let missing: Vec<&str> = keys.split(' ').filter(|key| object.get(key).is_none()).collect();
    assert_eq!(missing, NOTHING, "in {object}");
}

#[test]
fn json_has_the_keys_of_the_contract() {
    let world = World::new();
    lay_untidy_memory(&world);
    world.conversation("talk").user("Redis will not start");
    assert_keys(&world.remember("Redis port", "Redis listens on 6380."), "id path revision operation");

    let found = world.settled(&["search", "redis", "--mode", "keyword"]);
    assert_eq!(found["hits"].items().len(), 2);
    for hit in found["hits"].items() {
        assert_keys(hit, "id score weak source project scope path start_line end_line date title preview text stale");
        assert_keys(&world.json(&["expand", hit["id"].text()]), "id path start_line end_line revision text");
    }
    let grepped = world.json(&["grep", "redis"]);
    assert_eq!(grepped["truncated"], false);
    assert_keys(&grepped["matches"][0], "id agent session time role text");
    let index = world.json(&["read-index"]);
    assert_keys(&index, "text entries notices");
    assert_keys(&index["entries"][0], "title path hook");
    let dream = world.json(&["dream"]);
    assert_keys(&dream, "id status changes stale rejected worklist");
    assert_keys(&dream["changes"][0], "op path reason");
    assert_keys(&dream["stale"][0], "path reference");
    assert_keys(&world.json(&["forget", "redis-port.md"]), "id path revision operation");
    for command in ["log", "undo"] {
        assert_keys(&world.json(&[command])["operations"][0], "id time kind paths");
    }
    assert_keys(&world.json(&["status"]), "project memory_dir notes sessions pending");
}

#[test]
fn finding_nothing_is_success() {
    let world = World::new();
    for command in [&["search", "x", "--mode", "keyword"][..], &["grep", "x"], &["log"], &["read-index"], &["status"]] {
        let outcome = world.run(command);
        assert_eq!((outcome.code, outcome.stderr.as_str()), (Some(0), ""), "{command:?}");
        assert_ne!(outcome.stdout, "");
    }
    assert!(!world.memory().exists(), "reading made a folder");
}

#[test]
fn wrong_usage_exits_with_2() {
    let world = World::new();
    for command in [
        &[][..],
        &["frobnicate"],
        &["search"],
        &["search", "x", "-k", "0"],
        &["expand", "x", "--depth", "bottom"],
        &["remember", "x", "--type", "diary"],
        &["serve", "--role", "admin"],
        &["dream", "--dry-run", "apply"],
    ] {
        let outcome = world.run(command);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{command:?}");
        assert_ne!(outcome.stderr, "");
    }
}

#[test]
fn a_mistyped_flag_is_not_taken_for_a_note() {
    let world = World::new();
    assert_eq!(world.run(&["remember", "--pinned", "Use pnpm."]).code, Some(2));
    assert_eq!(world.logged_kinds(), NOTHING);
}

#[test]
fn a_note_can_come_from_standard_input_and_needs_no_title() {
    let world = World::new();
    let outcome = Outcome::of(&mut world.dreamkeep(&["remember", "-"]), b"Tag first. Then publish.\n");
    assert_has(&outcome.stdout, "tag-first.md");
    assert_has(&world.read("tag-first.md"), "type: project\n");
    assert!(world.read("tag-first.md").ends_with("\nTag first. Then publish.\n"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let world = World::new();
    world.succeeds(&["config", "set", "embedding.model", "none"]);
    for command in [&["status"][..], &["watch"], &["man"], &["completions", "zsh"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut process = Process::spawn(world.dreamkeep(command).stdout(writer));
        assert_eq!((process.wait(), process.stderr()), (Some(0), String::new()), "{command:?}");
    }
}

#[test]
fn archived_escape_sequences_do_not_reach_the_terminal() {
    let world = World::new();
    world.conversation("talk").tool("Bash", json!({ "command": "make" }), "\u{1b}[2J\u{1b}[31mbuild failed");
    world.succeeds(&["index", "--mode", "keyword"]);
    let shown = world.succeeds(&["grep", "failed"]);
    assert_has(&shown, "build failed");
    assert_lacks(&shown, "\u{1b}");
}

#[test]
fn a_setting_holds_everywhere_or_for_one_project() {
    let world = World::new();
    let other = world.repository("blog");
    let values = || [&world, &other].map(|view| view.succeeds(&["config", "get", "dream.auto"]).trim().to_owned());
    assert_eq!(values(), ["apply", "apply"]);
    world.succeeds(&["config", "set", "dream.auto", "review"]);
    world.succeeds(&["config", "set", "dream.auto", "off", "--local"]);
    assert_eq!(values(), ["off", "review"]);
    assert_has(&world.succeeds(&["config", "list"]), "dream.auto = \"off\"");
    world.succeeds(&["config", "unset", "dream.auto", "--local"]);
    assert_eq!(values(), ["review", "review"]);
}

#[test]
fn the_demo_shows_real_results_and_leaves_nothing_behind() {
    let world = World::new();
    world.remember("Redis port", "My own wombat note.");
    let scratch = world.home.parent().unwrap();
    let before = Tree::of(scratch);
    let tour = world.succeeds(&["demo"]);
    for part in
        ["dreamkeep search", "dreamkeep expand", "dreamkeep grep", "dreamkeep dream", "6380", "applied", "+++ b/"]
    {
        assert_has(&tour, part);
    }
    for part in ["## Redis port", "## Package manager", "renamed to src/accounts/session.py", "yesterday (20"] {
        assert_has(&tour, part);
    }
    for part in ["wombat", "No hits", "No matches", "(weak)"] {
        assert_lacks(&tour, part);
    }
    let first_search = &world.json(&["demo"])["steps"][2]["result"];
    assert_eq!(first_search["hits"].each("source"), ["note", "session"]);
    assert_eq!(first_search["hits"][1]["role"], "assistant");
    before.assert_same_as(scratch);
}
