//! The same conversation works on every transport and after either handshake.

use crate::prelude::*;

fn check_conversation(world: &World, mut client: Client) {
    assert!(client.greeting["capabilities"]["tools"].is_object(), "{}", client.greeting);
    assert_has(client.greeting["instructions"].text(), "memory_search");
    assert!(client.tools().each("name").contains(&"memory_search"));

    let note = json!({ "title": "Redis port", "content": "Redis listens on 6380 — café 日本.", "type": "project" });
    assert_has(&client.call("memory_write", note), "redis-port.md");
    assert_has(&world.read("redis-port.md"), "6380 — café 日本");
    assert_has(&client.call("memory_search", json!({ "query": "redis", "mode": "keyword" })), "6380 — café 日本");
    assert_has(&client.refused("memory_expand", json!({ "id": "absent.md" })), "absent.md");
    let index = client.result("resources/read", json!({ "uri": "dreamkeep://memory/MEMORY.md" }));
    assert_has(index["contents"][0]["text"].text(), "(redis-port.md)");
    assert_eq!(client.request("no/such/method", json!({}))["error"]["code"], -32601);
}

#[test]
fn stdio_after_initialize() {
    let world = World::new();
    check_conversation(&world, world.serve(&[]));
}

#[test]
fn stdio_after_discover() {
    let world = World::new();
    let client = Client::stdio(&mut world.dreamkeep(&["serve"]), Handshake::Discover);
    assert!(client.greeting["supportedVersions"].items().contains(&Handshake::Discover.version().into()));
    check_conversation(&world, client);
}

#[test]
fn streamable_http_after_initialize() {
    let world = World::new();
    let server = world.serve_http(&[]);
    check_conversation(&world, server.streamable(Handshake::USUAL));
}

#[test]
fn streamable_http_after_discover() {
    let world = World::new();
    let server = world.serve_http(&[]);
    check_conversation(&world, server.streamable(Handshake::Discover));
}

#[test]
fn legacy_sse() {
    let world = World::new();
    let server = world.serve_http(&[]);
    check_conversation(&world, server.legacy_sse());
}

#[test]
fn clients_of_one_http_server_get_their_own_replies() {
    let world = World::new();
    world.put("a.md", "alpha\n");
    world.put("b.md", "bravo\n");
    let server = world.serve_http(&[]);
    let streamable = || server.streamable(Handshake::USUAL);
    for (mut first, mut second) in [(server.legacy_sse(), server.legacy_sse()), (streamable(), streamable())] {
        let id = first.start("tools/call", json!({ "name": "memory_expand", "arguments": { "id": "a.md" } }));
        assert_has(&second.call("memory_expand", json!({ "id": "b.md" })), "bravo");
        assert_has(&first.wait_for(|message| message["id"] == id).to_string(), "alpha");
    }
}

#[test]
fn initialize_agrees_on_the_version_that_the_client_speaks() {
    let world = World::new();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::stdio(&mut world.dreamkeep(&["serve"]), Handshake::Initialize(version));
        assert_eq!(client.greeting["protocolVersion"], version);
        assert_eq!(client.greeting["serverInfo"]["name"], "dreamkeep");
        assert_eq!(client.result("ping", json!({})), json!({}));
    }
}

#[test]
fn logs_stay_off_the_protocol_stream() {
    let world = World::new().with_variable("DREAMKEEP_LOG", Some("debug"));
    let mut client = world.serve(&[]);
    client.call("memory_read_index", json!({}));
    assert_ne!(client.process().stderr(), "");
}

#[test]
fn the_example_configuration_works_as_it_is() {
    let world = World::new();
    let example = files::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../mcp.json.example"));
    let entry = serde_json::from_str::<Value>(&example).unwrap()["mcpServers"]["dreamkeep"].take();
    let mut command = world.command(entry["command"].text());
    command.args(entry["args"].items().iter().map(Json::text));
    check_conversation(&world, Client::stdio(&mut command, Handshake::USUAL));
}

#[test]
fn results_are_text_alone_unless_json_is_asked_for() {
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    let mut plain = world.serve(&[]);
    let mut with_json = world.serve(&["--json"]);
    for (tool, arguments, command) in [
        ("memory_read_index", json!({}), &["read-index"][..]),
        ("memory_search", json!({ "query": "redis", "mode": "keyword" }), &["search", "redis", "--mode", "keyword"]),
        ("memory_expand", json!({ "id": "redis-port.md" }), &["expand", "redis-port.md"]),
        ("transcript_grep", json!({ "pattern": "redis" }), &["grep", "redis"]),
        ("dream", json!({ "dry_run": true }), &["dream", "--dry-run"]),
    ] {
        let result = plain.try_call(tool, arguments.clone());
        assert!(!result.is_error && !result.text.is_empty() && result.structured.is_none(), "{result:?}");
        assert_eq!(with_json.data(tool, arguments), world.json(command), "{tool}");
    }
}

#[test]
fn a_lone_surrogate_is_read_as_the_replacement_character() {
    let world = World::new();
    let server = world.serve_http(&[]);
    let clients: [Client; 3] = [world.serve(&[]), server.streamable(Handshake::USUAL), server.legacy_sse()];
    for (number, mut client) in clients.into_iter().enumerate() {
        let arguments = json!({ "title": format!("Banner {number}"), "type": "project", "content": "HERE" });
        let params = json!({ "name": "memory_write", "arguments": arguments });
        let call = json!({ "jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": params }).to_string();
        client.send_raw(&call.replace("HERE", r"a \ud83d b \ude00 c \ud83d\ude00 d \\ud83d"));
        client.wait_for(|message| message["id"] == 99);
        assert_has(&world.read(&format!("banner-{number}.md")), "a \u{FFFD} b \u{FFFD} c 😀 d \\ud83d");
    }

    let event = world.home.join("event.json");
    files::write(&event, r#"{"hook_event_name":"SessionStart","session_id":"s","title":"\ud83d"}"#);
    let mut hook = world.with_variable("DREAMKEEP_HOOK_MS", Some("60000")).dreamkeep(&["hook", "--agent", "codex"]);
    let output = hook.stdin(fs::File::open(event).unwrap()).stdout(std::process::Stdio::piped()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), "Banner");
}

#[test]
fn a_request_that_cannot_be_parsed_is_answered() {
    let world = World::new();
    let mut client = world.serve(&[]);
    for (line, id) in [
        (r#"{"jsonrpc":"2.0","id":91,"method":"ping","params":{"a":"cut"#, json!(91)),
        (r#"{"jsonrpc":"2.0","method":"ping","params":{"a":1e999},"id":"b"}"#, json!("b")),
        (r#"{"jsonrpc":"1.0","id":93,"method":"ping"}"#, json!(93)),
        (r#"{"jsonrpc":"2.0","id":94,"method":7}"#, json!(94)),
        (r#"{"jsonrpc":"2.0","id":[],"method":"ping"}"#, Value::Null),
        ("not json", Value::Null),
    ] {
        client.send_raw(line);
        assert_eq!(client.wait_for(|message| message["error"].is_object())["id"], id, "{line}");
    }
    assert_has(&client.call("memory_read_index", json!({})), "empty");
}
