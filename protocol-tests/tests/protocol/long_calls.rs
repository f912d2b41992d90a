//! The agent never waits. Work is made slow by holding a lock, so that no test depends on timing.

use std::fs::File;

use crate::prelude::*;

#[test]
fn the_server_answers_while_a_backlog_waits_and_then_catches_up() {
    let world = World::new();
    world.remember("Pool size", "The checkout pool holds 40 connections.");
    world.succeeds(&["index", "--mode", "keyword"]);
    let importer = File::create(world.data().join("locks/archive-queue")).unwrap();
    importer.lock().unwrap();
    world.conversation("backlog").user("Why does the checkout pool run dry?");

    let mut client = world.serve(&["--json"]);
    assert!(client.tools().each("name").contains(&"memory_search"));
    let query = json!({ "query": "checkout pool", "mode": "keyword" });
    let early = client.try_call("memory_search", query.clone());
    assert_has(&early.text, "40 connections");
    assert_has(&early.text, "Pending: 1");

    importer.unlock().unwrap();
    eventually("the backlog is read", || client.data("memory_search", query.clone())["pending"] == 0);
    assert_has(&client.call("memory_search", query), "run dry");
}

/// Only Unix locks the memory folder itself.
#[cfg(unix)]
mod with_the_folder_locked {
    use super::*;
    use crate::dreams::lay_untidy_memory;

    /// A dream that has reported progress and now waits for the folder: the lock, the client and the request's id.
    fn stalled_dream(world: &World) -> (File, Client, u64) {
        lay_untidy_memory(world);
        let writer = File::open(world.memory()).unwrap();
        writer.lock().unwrap();
        let mut client = world.serve(&[]);
        let id = client.start("tools/call", json!({ "name": "dream", "_meta": { "progressToken": "night" } }));
        let report = client.wait_for(|message| message["params"]["message"] == "dreaming: 50%");
        assert_eq!([&report["method"], &report["params"]["progressToken"]], ["notifications/progress", "night"]);
        (writer, client, id)
    }

    #[test]
    fn a_long_call_reports_progress_and_blocks_no_other() {
        let world = World::new();
        let (writer, mut client, id) = stalled_dream(&world);
        assert_has(&client.call("memory_search", json!({ "query": "checkout", "mode": "keyword" })), "outage.md");
        assert!(client.unclaimed.iter().all(|message| message["id"] != id));

        writer.unlock().unwrap();
        assert_has(client.wait_for(|message| message["id"] == id)["result"]["content"][0]["text"].text(), "applied");
    }

    #[test]
    fn a_cancelled_dream_changes_nothing() {
        let world = World::new();
        let (writer, mut client, id) = stalled_dream(&world);
        let before = Tree::of(world.memory());
        client.notify("notifications/cancelled", json!({ "requestId": id }));
        client.result("ping", json!({}));
        writer.unlock().unwrap();

        eventually("the dream stops", || world.json(&["dream", "status"])["status"] != "running");
        before.assert_same_as(world.memory());
        assert_has(&client.call("dream", json!({})), "applied");
    }

    #[test]
    fn one_dream_runs_at_a_time_and_its_lock_dies_with_it() {
        let world = World::new();
        let (writer, mut client, _) = stalled_dream(&world);
        assert_eq!(world.json(&["dream", "status"])["status"], "running");
        assert_eq!(world.json(&["dream"])["status"], "busy");

        client.process().kill();
        writer.unlock().unwrap();
        assert_eq!(world.json(&["dream"])["status"], "applied");
    }

    #[test]
    fn an_edit_made_while_a_dream_waits_survives() {
        let world = World::new();
        let (writer, mut client, id) = stalled_dream(&world);
        files::append(world.memory().join("outage.md"), "The pool now holds 40.\n");
        writer.unlock().unwrap();
        client.wait_for(|message| message["id"] == id);
        assert_has(&world.read("outage.md"), "The pool now holds 40.");
    }
}
