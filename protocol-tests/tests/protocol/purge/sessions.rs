//! Purging a session, or an entry of the log.

use super::*;
use crate::dream_checks::{finish, turn_with};
use crate::dream_model_cases::{create, quoting};

#[test]
fn a_session_goes_with_its_sub_agents_its_forks_copies_and_its_log_entries() {
    let world = World::new();
    world.succeeds(&["config", "set", "daemon.brief_dir", "~/briefs"]);
    assert_has(&world.succeeds(&["daemon", "run", "--once"]), "Did what was due.");
    let mut talk = world.conversation("talk");
    talk.user("No, never log the zanzibar payroll figures.").assistant("The zanzibar figures stay out of the logs.");
    files::append(&talk.path, "{\"type\":\"ai-title\",\"aiTitle\":\"Zanzibar payroll\"}\n");
    let helper = world.claude_folder().join("talk/subagents/agent-1.jsonl");
    files::write(&helper, talk.line("assistant", json!("The helper read the zanzibar ledger.")));
    let mut fork = world.when("2027-01-15T09:10:00Z").conversation("fork");
    let forked = r#""sessionId":"fork","forkedFrom":{"sessionId":"talk"}"#;
    files::write(&fork.path, files::read(&talk.path).replace(r#""sessionId":"talk""#, forked));
    fork.user("Which courier ships to Norway?").assistant("Only Fjordpost does.");
    index(&world);
    world.succeeds(&["dream"]);
    world.when("2027-01-16T08:30:00Z").succeeds(&["daemon", "run", "--once"]);
    world.when("2027-06-01T09:00:00Z").succeeds(&["compact"]);
    let folder = export(&world);
    let holders = world.files_with(MARKER).join(" ");
    for store in ["archive.db", "history.db", "state.db", "cache/", LOG, "logs/2027/2027-01.md", "2027-01-16.md"] {
        assert_has(&holders, store);
    }

    // From another project, and by the id of one of its turns.
    let server = world.hold_databases_open();
    let turn = turn_with(&world, "payroll figures");
    let purged = purge(&world.repository("blog"), &[&turn]);
    assert_eq!((purged["sessions"].items().len(), &purged["log_entries"]), (2, &json!(1)));
    assert_eq!(purged["unreached"]["transcripts"], json!([talk.path, helper]));
    assert_lacks(&purged.to_string().to_lowercase(), MARKER);
    world.assert_nothing_holds(MARKER);
    drop(server);
    assert_eq!(world.grep("Fjordpost", &[]).items().len(), 1);
    for log in [LOG, "logs/2027/2027-01.md"] {
        assert_has(&world.read(log), "Fjordpost");
    }
    assert_eq!(purge(&world, &[&turn])["sessions"], json!([]));

    talk.user("And the zanzibar bonus?");
    fork.user("And to Sweden?");
    assert_eq!(world.grep("Sweden", &[]).items().len(), 1);
    assert_stays_gone(&world, &folder);
}

#[test]
fn every_agents_session_goes_and_its_transcript_is_named() {
    let samples = [
        ("claude-code", "redis"),
        ("codex", "flaky"),
        ("codex-0.120", "fortnight"),
        ("gemini", "webpack"),
        ("openclaw", "lisbon"),
        ("opencode", "concurrently"),
        ("opencode-2", "concurrently"),
    ];
    for (sample, word) in samples {
        let world = World::new();
        world.install_sample(sample);
        index(&world);
        assert_ne!(world.files_with(word), NOTHING, "{sample}");
        let purged = purge(&world, &["--whole-project"]);
        let transcripts = purged["unreached"]["transcripts"].items();
        assert_eq!(transcripts.len(), purged["sessions"].items().len(), "{sample}");
        assert!(transcripts.iter().all(|it| fs::exists(it.text().split('#').next().unwrap()).unwrap()));
        world.assert_nothing_holds(word);
        world.run(&["doctor", "--reread", purged["sessions"][0]["agent"].text()]);
        assert_eq!(world.grep(".", &["--regex"]), json!([]), "{sample}");
        world.assert_nothing_holds(word);
    }
}

#[test]
fn the_notes_that_came_from_a_session_are_named_and_their_quotes_go() {
    let world = World::new();
    let mut talk = world.conversation("talk");
    talk.user("Refunds take a week, says the zanzibar office.");
    talk.tool("Bash", json!({ "command": "dreamkeep remember 'Only Fjordpost ships to Norway.' --title Courier" }), "");
    world.remember("Courier", "Only Fjordpost ships to Norway.");
    world.remember("Ports", "Ports are listed in the compose file.");
    let mut client = world.serve(&["--json"]);
    let evidence = quoting(&turn_with(&world, "Refunds"), "Refunds take a week, says the zanzibar office");
    client.call("dream_propose", create("refunds.md", "project", "Refunds take a week.", evidence));
    assert_eq!(finish(&mut client)["status"], "applied");
    drop(client);

    assert_eq!(purge(&world, &["talk"])["unreached"]["derived"], json!(["courier.md", "refunds.md"]));
    world.assert_nothing_holds(MARKER);
    assert_has(&world.read("refunds.md"), "a week");
}

#[test]
fn one_entry_goes_from_a_log_and_the_other_entries_can_still_be_undone() {
    let world = World::new();
    world.succeeds(&["status"]);
    let mut talk = world.conversation("talk");
    talk.user("Which courier ships to Norway?").assistant("Only Fjordpost does.");
    index(&world);
    files::append(world.memory().join(LOG), "\n## 09:05 Lunch\n\nSoup at the Zanzibar.\n");
    talk.user("Why is the checkout page slow?").assistant("Too few connections.");
    index(&world);

    assert_eq!(purge(&world, &[world.search(MARKER, &[])[0]["id"].text()])["log_entries"], 1);
    world.assert_nothing_holds(MARKER);
    for id in &world.json(&["log"])["operations"].each("id")[1..] {
        world.succeeds(&["undo", id]);
    }
    assert!(!world.memory().join(LOG).exists());
}
