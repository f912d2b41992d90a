//! Purging a note.

use dreamkeep_protocol_tests::service::{Reply, Service};

use super::*;
use crate::dream_checks::{finish, turn_with};
use crate::dream_model_cases::{create, edit, quoting};
use crate::team::member;

#[test]
fn a_note_goes_from_every_store_and_stays_gone() {
    let world = member("Dev");
    files::write(world.project.join("src/zanzibar.py"), "");
    world.git(&["add", "--all"]);
    world.git(&["commit", "--quiet", "--message", "Add the gateway"]);
    world.succeeds(&["config", "set", "daemon.brief_dir", "~/briefs"]);
    world.remember("Courier", "Only Fjordpost ships to Norway.");
    let mut talk = world.conversation("talk");
    talk.user("Remember that invoice exports always use the Zanzibar gateway.");
    talk.tool("Bash", json!({ "command": "make lint" }), "No findings");
    talk.tool("mcp__dreamkeep__memory_write", json!({ "title": TITLE, "content": FACT }), "Saved");
    talk.assistant("I saved that zanzibar takes the exports.");
    talk.user("Which courier ships to Norway?").assistant("Only Fjordpost does.");
    files::append(&talk.path, "{\"type\":\"ai-title\",\"aiTitle\":\"Zanzibar exports\"}\n");
    world.remember(TITLE, FACT);
    world.succeeds(&["share", NOTE]);
    world.succeeds(&["remember", &format!("{FACT}\nZanzibar failed yesterday."), "--path", NOTE]);
    world.remember("Ports", "Ports are listed in the compose file.");
    index(&world);
    world.search("zanzibar gateway", &[]);
    assert_has(&prompt(&world, "invoice exports zanzibar gateway"), MARKER);
    world.succeeds(&["daemon", "run", "--once"]);
    world.git(&["rm", "--quiet", "src/zanzibar.py"]);
    world.git(&["commit", "--quiet", "--message", "Drop the gateway"]);
    world.succeeds(&["daemon", "run", "--once"]);
    world.when("2027-01-16T08:30:00Z").succeeds(&["daemon", "run", "--once"]);
    world.succeeds(&["dream"]);
    world.when("2027-06-01T09:00:00Z").succeeds(&["compact"]);
    displace_copies(&world);
    let folder = export(&world);
    let holders = world.files_with(MARKER).join(" ");
    let stores = ["archive.db", "history.db", "state.db", "cache/", "displaced/"];
    for store in stores.into_iter().chain(["MEMORY.md", LOG, "logs/2027/2027-01.md", "2027-01-16.md", "team/"]) {
        assert_has(&holders, store);
    }

    let _server = world.hold_databases_open();
    let purged = purge(&world, &[NOTE]);
    assert_eq!((&purged["notes"], &purged["erased"]), (&json!([NOTE]), &json!(true)));
    assert_eq!((&purged["sessions"][0]["turns"], &purged["sessions"][0]["whole"]), (&json!(3), &json!(false)));
    assert_eq!(purged["unreached"]["transcripts"], json!([talk.path]));
    assert_eq!((purged["shared"].items().len(), &purged["unreached"]["mentions"]), (1, &json!([])));
    assert_has(&purged["unreached"]["elsewhere"].to_string(), "git history");
    world.assert_nothing_holds(MARKER);
    drop(_server);
    assert_eq!(world.search("fjordpost", &["-k", "9", "--source", "note"]).each("path"), ["courier.md"]);
    assert_has(&world.read(LOG), "Which courier ships to Norway?");
    assert_eq!(world.grep("make lint", &[]).items().len(), 1);
    assert_eq!(purge(&world, &[NOTE])["erased"], false);
    assert_stays_gone(&world, &folder);
}

#[test]
fn a_note_that_was_forgotten_goes_from_the_history_and_the_rest_can_still_be_undone() {
    for is_named_by_id in [false, true] {
        let world = World::new();
        world.put("MEMORY.md", "# Mine\r\n");
        let start = Tree::of(world.memory());
        let first = world.remember("Courier", "Only Fjordpost ships to Norway.");
        let saved = world.remember(TITLE, FACT);
        let last = world.remember("Ports", "Ports are listed in the compose file.");
        world.succeeds(&["forget", NOTE]);
        assert_eq!(world.files_with(MARKER), ["data/history.db", "data/state.db"]);

        purge(&world, &[if is_named_by_id { saved["id"].text() } else { NOTE }]);
        world.assert_nothing_holds(MARKER);
        assert_eq!(world.logged_kinds(), ["purge", "write", "write"]);
        assert_has(&world.fails(&["undo"]), "cannot be undone");
        world.succeeds(&["undo", last["operation"].text()]);
        world.succeeds(&["undo", first["operation"].text()]);
        start.assert_same_as(world.memory());
    }
}

#[test]
fn what_claude_code_wrote_and_read_by_itself_goes_too_and_a_similar_note_keeps_its_turn() {
    let world = World::new();
    let text = format!("---\nname: {TITLE}\n---\n\n{FACT}\n");
    let file = world.memory().join(NOTE);
    let pointer = format!("- [Gateway]({NOTE}) — where invoices go\n");
    world.put(NOTE, &text);
    world.put("MEMORY.md", &pointer);
    let mut talk = world.conversation("talk");
    talk.user("Note down the zanzibar thing.");
    talk.tool("Write", json!({ "file_path": file, "content": text }), &format!("Created {}", file.display()));
    talk.tool("Edit", json!({ "file_path": world.memory().join("MEMORY.md"), "new_string": pointer }), "Done");
    talk.user("What do we know?").tool("Read", json!({ "file_path": file }), &format!("1\tname: {TITLE}\n5\t{FACT}"));
    talk.user("And the other one?");
    let other = json!({ "title": "Mombasa gateway", "content": FACT.replace(MARKER, "mombasa") });
    talk.tool("mcp__dreamkeep__memory_write", other, "Saved");
    let folder = export(&world);

    purge(&world, &[NOTE]);
    assert_eq!(world.grep("mombasa", &[]).items().len(), 1);
    assert_eq!(world.grep("What do we know", &[]).items().len(), 1);
    assert_stays_gone(&world, &folder);
}

#[test]
fn what_only_mentions_it_is_named_and_no_dream_writes_it_again() {
    let world = World::new();
    world.remember(TITLE, FACT);
    world.remember("Billing", "Billing depends on the Zanzibar gateway being up.");
    world.conversation("other").user(&format!("As you know: {FACT}")).assistant("I do.");
    files::write(world.project.join("README.md"), FACT);
    let turn = turn_with(&world, "As you know");
    let mut client = world.serve(&["--json"]);

    let mentions = purge(&world, &[NOTE])["unreached"]["mentions"].take();
    assert_eq!(mentions, json!(["MEMORY.md", "billing.md", session_with(&world, "As you know")]));
    assert_lacks(&prompt(&world, "invoice exports go through"), "As you know");
    let again = |source: &str| create("again.md", "project", FACT, quoting(source, FACT));
    assert_has(&client.refused("dream_propose", again(&turn)), "forg");
    assert_has(&client.refused("dream_propose", again("README.md")), "purged");
    // A person may.
    world.remember(TITLE, FACT);
    assert_has(&world.read(NOTE), FACT);
}

#[test]
fn a_dreams_report_its_draft_and_the_notes_that_it_merged_go_while_other_proposals_stay() {
    let world = World::new();
    world.remember(TITLE, FACT);
    world.remember("Zanzibar hours", "The zanzibar gateway closes at noon.");
    world.remember("Ports", "Ports are listed in the compose file.");
    world.conversation("talk").user("Ports are listed in the wiki now.");
    let mut client = world.serve(&["--json"]);
    let content = format!("{FACT}\nThe zanzibar gateway closes at noon.");
    let merge =
        json!({ "op": "merge", "path": NOTE, "from": ["zanzibar-hours.md"], "reason": "zanzibar", "content": content });
    client.call("dream_propose", merge);
    assert_eq!(finish(&mut client)["status"], "applied");
    let evidence = quoting(&turn_with(&world, "wiki"), "Ports are listed in the wiki now");
    client.call("dream_propose", edit("ports.md", "compose file", "wiki", evidence));
    client.refused("dream_propose", edit(NOTE, "noon", "zanzibar time", quoting(NOTE, "zanzibar is nowhere")));

    assert_eq!(purge(&world, &[NOTE])["notes"], json!([NOTE, "zanzibar-hours.md"]));
    world.assert_nothing_holds(MARKER);
    assert_eq!(finish(&mut client)["changes"].each("path"), ["ports.md"]);
}

#[test]
fn an_old_version_of_another_note_loses_the_purged_lines() {
    let world = World::new();
    world.remember("Misc", &format!("Ports are listed in the compose file.\n\n{FACT}"));
    let edited = world.json(&["remember", "Ports are listed in the compose file.", "--path", "misc.md"]);
    world.remember(TITLE, FACT);
    purge(&world, &[NOTE]);
    world.assert_nothing_holds(MARKER);
    world.succeeds(&["undo", edited["operation"].text()]);
    assert_has(&world.read("misc.md"), "compose file");
}

#[test]
fn a_global_note_leaves_every_projects_index_and_only_its_vector_goes() {
    let model = Service::start(|request| {
        Reply::json(200, json!({ "embeddings": vec![[0.6, 0.8, 0.0, 0.0]; request.body["input"].items().len()] }))
    });
    let world = World::new();
    let blog = world.repository("blog");
    let settings = format!("embedding = {{ model = 'ollama:stand-in', url = '{}' }}\n", model.url);
    files::write(world.home.join("dreamkeep/config/config.toml"), settings);
    world.succeeds(&["remember", FACT, "--title", TITLE, "--scope", "global"]);
    blog.remember("Theme", "The theme is dark.");
    blog.conversation("talk").user("Is the feed valid?");
    world.remember("Ports", "Ports are listed in the compose file.");
    let embed = || [&world, &blog].map(|project| project.succeeds(&["index"]));
    let vectors = || {
        let keys = Tree::of(world.cache().join("vectors-1")).0.into_iter().find(|(path, _)| path.ends_with("/keys"));
        keys.unwrap().1.len() / 8 - 1
    };
    embed();
    let before = vectors();

    purge(&world, &[&format!("global:{NOTE}")]);
    world.assert_nothing_holds(MARKER);
    assert_eq!(vectors(), before - 1);
    model.take_requests();
    embed();
    assert!(model.take_requests().is_empty(), "the other vectors are kept");
}

#[test]
fn a_team_copy_that_git_brings_back_is_not_read_again() {
    let world = member("Dev");
    world.remember(TITLE, FACT);
    let file = world.project.join(world.json(&["share", NOTE])["file"].text());
    world.git(&["add", "--all"]);
    world.git(&["commit", "--quiet", "--message", "Share"]);
    world.succeeds(&["forget", NOTE]);
    purge(&world, &[NOTE]);
    world.assert_nothing_holds(MARKER);

    world.git(&["checkout", "--", "."]);
    assert_eq!(world.search(MARKER, &[]), json!([]));
    fs::remove_file(file).unwrap();
    world.assert_nothing_holds(MARKER);
}

/// Has recovery keep copies of the note and the index, as after a kill that an editor's saves followed.
fn displace_copies(world: &World) {
    let sql = "UPDATE operations SET state = 'applying' WHERE number = (SELECT min(number) FROM operations
               JOIN changes ON id = operation WHERE path = ?)";
    rusqlite::Connection::open(world.data().join("history.db")).unwrap().execute(sql, [NOTE]).unwrap();
    world.succeeds(&["log"]);
}
