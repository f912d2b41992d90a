//! A hook exits with 0 and waits for nothing, whatever state the memory is in. The benchmark times it.

use std::process::Stdio;

use dreamkeep_protocol_tests::{Outcome, Process};

use crate::hooks::{FACT, QUESTION, world_with_note};
use crate::prelude::*;

#[test]
fn garbage_and_wrong_usage_exit_with_0_and_say_nothing_to_the_agent() {
    let world = world_with_note().with_variable("DREAMKEEP_HOOK_MS", Some("100000"));
    let deep = "{\"a\":".repeat(5000) + &"}".repeat(5000);
    for input in [
        &b""[..],
        b"\xFF\x00 not json",
        b"[1]",
        b"{\"hook_event_name\": \"UserPromptSubmit\", \"prompt\": ",
        br#"{"hook_event_name": 7, "cwd": {}}"#,
        br#"{"hook_event_name": "Teleport"}"#,
        br#"{"hook_event_name": "PreToolUse", "tool_name": null, "tool_input": [1]}"#,
        br#"{"hook_event_name": "SessionStart", "cwd": "no such folder"}"#,
        deep.as_bytes(),
    ] {
        let outcome = Outcome::of(&mut world.dreamkeep(&["hook", "--agent", "codex"]), input);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(0), ""), "{outcome:?}");
        assert_lacks(&outcome.stderr, "panicked");
    }
    for arguments in [
        &["hook"][..],
        &["hook", "--agent", "hal"],
        &["--later-flag", "hook"],
        &["--places", "gone", "hook", "--agent", "codex"],
    ] {
        let outcome = Outcome::of(&mut world.dreamkeep(arguments), br#"{"hook_event_name": "SessionStart"}"#);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(0), ""), "{arguments:?}");
        assert_ne!(outcome.stderr, "");
    }
}

#[test]
fn a_hook_gives_up_on_an_event_that_never_comes() {
    let world = World::new();
    let mut hook = Process::spawn(world.dreamkeep(&["hook", "--agent", "codex"]).stdin(Stdio::piped()));
    assert_eq!(hook.wait(), Some(0));
    assert_has(&hook.stderr(), "gave up");
}

#[test]
fn a_hook_waits_for_no_writer() {
    let world = world_with_note();
    world.conversation("talk").user("hello");
    world.succeeds(&["index", "--mode", "keyword"]);
    let mut locks = Vec::new();
    let mut transactions = Vec::new();
    for folder in [world.data(), world.cache()] {
        for path in Tree::of(&folder).0.into_keys().map(|name| folder.join(name)) {
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("lock") => locks.push(fs::File::open(path).unwrap()),
                Some("db") => transactions.push(rusqlite::Connection::open(path).unwrap()),
                _ => {}
            }
        }
    }
    assert!(!locks.is_empty() && !transactions.is_empty());
    locks.extend(fs::File::open(world.memory()));
    locks.iter().for_each(|file| file.lock().unwrap());
    transactions.iter().for_each(|database| database.execute_batch("BEGIN IMMEDIATE").unwrap());

    let hooks = world.hooks("codex", "a");
    assert_has(&hooks.start("startup"), "invoice-export.md");
    assert_has(&hooks.prompt(QUESTION), FACT);
}

#[test]
fn notes_are_recalled_from_an_index_that_is_damaged_half_built_or_missing_and_nothing_is_repaired() {
    let world = world_with_note();
    world.succeeds(&["index", "--mode", "keyword"]);
    let recalls = |session: &str| {
        let before = Tree::of(world.cache());
        assert_has(&world.hooks("codex", session).prompt(QUESTION), FACT);
        before.assert_same_as(world.cache());
    };
    let paths: Vec<_> = Tree::of(world.cache()).0.into_keys().map(|name| world.cache().join(name)).collect();
    let (lists, segments): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.ends_with("list"));
    segments.iter().for_each(|path| files::write(path, "garbage"));
    recalls("damaged");
    lists.iter().for_each(|path| fs::remove_file(path).unwrap());
    recalls("half built");
    fs::remove_dir_all(world.cache()).unwrap();
    recalls("missing");
    files::write(world.data().join("archive.db"), "garbage".repeat(1000));
    recalls("no archive");
}

#[test]
fn a_prompt_hook_imports_nothing_and_creates_nothing() {
    let world = World::new();
    world.conversation("talk").user(QUESTION).assistant(FACT);
    let before = Tree::of(&world.home);
    assert_eq!(world.hooks("codex", "a").prompt(QUESTION), "");
    before.assert_same_as(&world.home);
}
