//! What a forgotten note came from is not brought back.

use dreamkeep_protocol_tests::Outcome;

use crate::prelude::*;

/// A conversation in which the user states a fact, and the note that the agent saved of it.
pub fn lay_saved_fact(world: &World) {
    world.succeeds(&["status"]);
    let note = json!({ "title": "Invoice gateway", "content": "Invoices go through Zanzibar.", "type": "project" });
    let mut talk = world.conversation("talk");
    talk.user("Remember that invoice exports always go through the zanzibar gateway.");
    talk.tool("mcp__dreamkeep__memory_write", note, "Saved").assistant("Invoice exports use the zanzibar gateway.");
    world.remember("Invoice gateway", "Invoices go through Zanzibar.");
    world.succeeds(&["index", "--mode", "keyword"]);
}

fn injected(world: &World, event: &str, session: &str) -> String {
    let event =
        json!({ "hook_event_name": event, "session_id": session, "prompt": "invoice exports zanzibar gateway" });
    let mut hook = world.dreamkeep(&["hook", "--agent", "claude-code"]);
    Outcome::of(hook.env("DREAMKEEP_HOOK_MS", "100000"), event.to_string().as_bytes()).stdout
}

#[test]
fn hooks_do_not_inject_the_turns_of_a_forgotten_note_until_it_is_restored() {
    let world = World::new();
    world.succeeds(&["config", "set", "hooks.background", "false"]);
    lay_saved_fact(&world);
    world.succeeds(&["forget", "invoice-gateway.md"]);
    for event in ["SessionStart", "UserPromptSubmit"] {
        assert_lacks(&injected(&world, event, "later"), "zanzibar");
    }
    world.succeeds(&["undo"]);
    for event in ["SessionStart", "UserPromptSubmit"] {
        assert_has(&injected(&world, event, event), "zanzibar");
    }
}

#[test]
fn a_killed_forget_retracts_exactly_if_its_operation_took_place() {
    let world = World::new();
    world.succeeds(&["config", "set", "hooks.background", "false"]);
    lay_saved_fact(&world);
    world.succeeds(&["forget", "invoice-gateway.md"]);
    let dreams = rusqlite::Connection::open(world.data().join("state.db")).unwrap();
    dreams.execute("UPDATE retractions SET settled = 0", []).unwrap();
    assert_lacks(&injected(&world, "UserPromptSubmit", "after"), "zanzibar");
    dreams.execute("UPDATE retractions SET operation = 'never begun'", []).unwrap();
    assert_has(&injected(&world, "UserPromptSubmit", "before"), "zanzibar");
}

#[test]
fn a_log_entry_leads_to_its_own_turns() {
    let world = World::new();
    world.succeeds(&["status"]);
    let mut talk = world.conversation("talk");
    talk.user("Why is the checkout page slow?").assistant(&"Too few connections. ".repeat(600));
    talk.user("Which courier ships to Norway?").assistant("Only Fjordpost does.");
    world.succeeds(&["index", "--mode", "keyword"]);
    let id = world.search("Fjordpost", &["--source", "log"])[0]["id"].take();
    let origin = world.json(&["expand", id.text(), "--depth", "transcript", "--context", "0"]);
    assert_has(origin["text"].text(), "Norway");
    assert_lacks(origin["text"].text(), "connections");
}
