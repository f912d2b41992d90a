//! What only resembles the purged thing stays, and all that goes is shown first.

use super::*;

fn preview(world: &World, what: &str) -> Value {
    world.json(&["forget", "--purge", "--dry-run", what])
}

#[test]
fn an_entry_goes_without_the_others_of_its_heading() {
    for place in 0..3 {
        let world = World::new();
        let mut words = vec!["fjordpost", "mombasa"];
        words.insert(place, MARKER);
        let log = |words: &[&str]| {
            words.iter().map(|word| format!("## Notes\n\nAsk {word}.\n")).collect::<Vec<_>>().join("\n")
        };
        world.put(LOG, log(&words));
        let hits = world.search(MARKER, &["-k", "1"]);
        assert_eq!(preview(&world, hits[0]["id"].text())["excerpts"], json!([format!("{LOG}: Notes")]));
        assert_eq!(purge(&world, &[hits[0]["id"].text()])["log_entries"], 1);
        assert_eq!(world.read(LOG), log(&["fjordpost", "mombasa"]));
        world.assert_nothing_holds(MARKER);
    }
}

#[test]
fn a_note_that_is_written_while_a_purge_is_unfinished_stays() {
    for what in ["secret.md", "--whole-project"] {
        let world = World::new();
        world.remember("Secret", FACT);
        // A folder in the place of the daemon's log stops the purge at its last records.
        fs::create_dir_all(world.data().join("daemon/daemon.log")).unwrap();
        assert_has(&world.fails(&["forget", "--purge", "--yes", what]), "not finished");
        assert_eq!(world.remember("Secret", "Only Fjordpost ships to Norway.")["path"], "secret.md");
        fs::remove_dir(world.data().join("daemon/daemon.log")).unwrap();

        assert_has(&purge(&world, &[])["notices"].to_string(), "`secret.md` was written since");
        assert_has(&world.read("secret.md"), "Fjordpost");
        assert_has(&world.read("MEMORY.md"), "(secret.md)");
        world.assert_nothing_holds(MARKER);
    }
}

#[test]
fn a_short_note_leaves_the_exchange_that_saved_a_longer_one() {
    let world = World::new();
    let longer = "Use pnpm workspaces for the billing monorepo, never lerna";
    world.remember("Use pnpm", "Use pnpm");
    world.remember("Billing workspaces", longer);
    let mut talk = world.conversation("talk");
    for (prompt, title, content) in
        [("Keep fjordpost.", "Billing workspaces", longer), ("Drop mombasa.", "Use pnpm", "Use pnpm")]
    {
        talk.user(prompt).tool("mcp__dreamkeep__memory_write", json!({ "title": title, "content": content }), "Saved");
    }
    assert_has(&preview(&world, "use-pnpm.md")["excerpts"].to_string(), "Drop mombasa.");
    assert_eq!(purge(&world, &["use-pnpm.md"])["unreached"]["derived"], json!([]));
    assert_eq!(world.grep(".", &["--regex", "--role", "user"]).each("text"), ["Keep fjordpost."]);
}

#[test]
fn where_a_short_note_still_stands_is_told() {
    let world = World::new();
    world.remember("Pin", "PIN is 9911 ok");
    world.remember("Other", "Other text. PIN is 9911 ok");
    world.succeeds(&["remember", "Other text.", "--path", "other.md"]);
    world.conversation("talk").user("What was it?").assistant("PIN is 9911 ok");
    let session = session_with(&world, "9911");
    assert_eq!(purge(&world, &["pin.md"])["unreached"]["mentions"], json!(["other.md", session]));
}

#[test]
fn index_lines_are_shown_first_and_go_also_without_their_note() {
    let world = World::new();
    let line = "- [Gone](gone.md) — always ask the zanzibar office";
    world.put("MEMORY.md", format!("# Mine\n{line}\n"));
    assert_eq!(preview(&world, "gone.md")["excerpts"], json!([format!("MEMORY.md: {line}")]));
    assert_eq!(purge(&world, &["gone.md"])["excerpts"], json!([]));
    assert_eq!(world.read("MEMORY.md"), "# Mine\n");
    assert_eq!(purge(&world, &["--whole-project"])["files"], json!(["MEMORY.md"]));
    assert!(!world.memory().join("MEMORY.md").exists());
}

#[test]
fn a_note_of_one_long_repetitive_line_goes() {
    let world = World::new();
    world.put("big.md", "a".repeat(100_000));
    assert_eq!(purge(&world, &["big.md"])["notes"], json!(["big.md"]));
}
