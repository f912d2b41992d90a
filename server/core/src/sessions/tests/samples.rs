//! What the real clients wrote.

use super::*;

const NOISE: [&str; 9] = [
    "heron",
    "Thursdays",
    "indent with two spaces",
    "Call recall before starting",
    "vendor text removed",
    "<command-name>",
    "being continued from a previous",
    "{\"",
    "_context>",
];

/// Imports a sample: it has the `phrases`, and no noise or `thought`. The protocol tests check its prompts.
#[track_caller]
fn check(sample: &str, phrases: &[&str], thought: &str) -> World {
    let mut world = World::with(sample);
    let agents_files = |world: &World| {
        let mut files = files_under(world.home.path());
        files.retain(|(path, _)| !world.home.path().join(path).starts_with(&world.places.data));
        files
    };
    let before = agents_files(&world);
    world.import_cleanly();
    assert!(before == agents_files(&world), "the agent's files changed");

    for phrase in phrases {
        assert!(!world.grep(phrase).is_empty(), "`{phrase}` is missing");
    }
    for noise in NOISE.into_iter().chain([thought]) {
        assert_eq!(world.grep(noise), [], "{noise}");
    }
    assert!(world.sessions().iter().all(|session| session.directory == SHOP && !session.title.is_empty()));
    assert!(world.archive.coverage().unwrap().iter().all(|agent| agent.unknown_records.is_empty()));
    assert_eq!(world.import_cleanly(), 0);
    world
}

fn turn_with(world: &World, phrase: &str) -> (Session, Turn) {
    let matches = world.grep(phrase);
    assert_eq!(matches.len(), 1, "{phrase}: {matches:?}");
    let (id, number) = parse_id(&matches[0].id).unwrap();
    let session = world.archive.session(id).unwrap().unwrap();
    let turn = world.turns(&session).into_iter().find(|turn| Some(turn.number) == number).unwrap();
    (session, turn)
}

#[test]
fn claude_code() {
    let world = check("claude-code", &[], "Probably a host Redis");
    let main = "d8270fd7-077b-402a-b1ec-0e4d3415d586";

    let (session, failure) = turn_with(&world, "port is already allocated");
    assert_eq!((failure.kind, failure.tool.as_deref()), (TurnKind::ToolFailure, Some("Bash")));
    assert_eq!(
        (session.title.as_str(), session.branch.as_deref()),
        ("docker-compose up won't start, Redis port conflict", Some("main"))
    );
    assert_eq!(world.texts(main)[2], "docker-compose up -d\ndescription: Start the stack");
    assert_eq!(world.archive.turn_number_of(&session, "0fb8def6-d7df-49c4-a3a3-c9678adb9941").unwrap(), Some(0));
    assert_eq!(world.archive.turn_number_of(&session, "unknown").unwrap(), None);
    assert_eq!(turn_with(&world, "redis-cli -p 6380").0.native_id, main);
    assert_eq!(turn_with(&world, "shared volume").0.title, "Could we use a unix socket instead?");
    assert_eq!(turn_with(&world, "grep -rn localhost").0.parent.as_deref(), Some(main));
    assert_eq!(turn_with(&world, "allkeys-lru").0.title, "Redis eviction policy");
    assert_eq!(world.sessions().len(), 4);

    let coverage = &world.archive.coverage().unwrap()[0];
    assert_eq!((coverage.transcripts, coverage.without_turns.len()), (5, 1));
    assert!(coverage.without_turns[0].contains("aa59869c"));
}

#[test]
fn codex() {
    let world = check("codex", &["advanceTimersByTime"], "iat boundary");
    assert_eq!(turn_with(&world, "iat identical").1.kind, TurnKind::ToolFailure);
    let parent = turn_with(&world, "No real sleeps remain").0.parent;
    assert_eq!(parent.as_deref(), Some("01a2abb2-66f5-7553-b66c-f88e6b5f2b30"));
    let remote = Some("https://example.com/acme/shop.git".to_owned());
    assert_eq!(world.archive.directories().unwrap(), [Directory { path: SHOP.into(), remote, sessions: 5 }]);
}

#[test]
fn codex_in_the_older_format() {
    let world = check("codex-0.120", &["M auth.env", "Saved as note 1"], "Find the setting");
    let texts = world.texts("01a2abaa-c0c5-7ce2-b4c5-229dc89676d9");
    assert_eq!(texts[1..4], ["Looking for the TTL.", "cat auth.env", "REFRESH_TTL=1d"]);
}

#[test]
fn opencode_1() {
    let world = check("opencode", &[], "Check the query plan");
    let child = world.session("ses_d54591a93ffe4Ii2GsT3qJeKOQ");
    assert_eq!(world.session(&child.parent.unwrap()).title, "Slow admin user list");
}

#[test]
fn opencode_2() {
    let world = check("opencode-2", &[], "A plain index cannot");
    assert_eq!(world.sessions().len(), 3);
}

#[test]
fn gemini() {
    let world = check("gemini", &[], "reusing stale modules");
    assert_eq!(turn_with(&world, "compiled successfully").1.tool.as_deref(), Some("run_shell_command"));
    assert_eq!(turn_with(&world, "I'll run the build").1.number, 1);
}

#[test]
fn openclaw() {
    let world = check("openclaw", &[], "prunedToolResults");
    assert_eq!(turn_with(&world, "Successfully wrote").1.tool.as_deref(), Some("write"));
}

#[test]
fn importing_in_any_pieces_equals_importing_whole() {
    let mut random = fastrand::Rng::with_seed(7);
    for sample in ["claude-code", "codex", "codex-0.120", "gemini"] {
        let mut whole = World::new();
        let mut pieces = World::new();
        let mut files = sample_files(sample);
        files.sort_by_key(|(path, _)| path.extension().is_some_and(|extension| extension == "jsonl"));
        for (path, bytes) in files {
            write(&whole.home.path().join(&path), &bytes);
            whole.import_cleanly();
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let piece = rest.split_off(..rest.len().min(1 + random.usize(..3000))).unwrap();
                append(&pieces.home.path().join(&path), piece);
                pieces.import_cleanly();
            }
        }
        assert_eq!(pieces.contents(), whole.contents(), "{sample}");
        assert_eq!(pieces.count("blocks"), whole.count("blocks"));
    }
}

#[test]
fn line_ends_encodings_and_compression_make_no_difference() {
    use crate::base::encoding::Encoding::Marked;
    let (path, bytes) = sample_files("codex-0.120").remove(0);
    let text = String::from_utf8(bytes).unwrap().replace("fortnight", "fortnight 日本 😀");
    let read = |name: &Path, bytes: Vec<u8>| {
        let mut world = World::new();
        let (first, second) = bytes.split_at(if name == path { (bytes.len() / 2) | 1 } else { bytes.len() });
        for piece in [first, second] {
            append(&world.home.path().join(name), piece);
            world.import_cleanly();
        }
        world.contents()
    };
    let plain = read(&path, text.clone().into());
    assert!(plain[0].1.last().unwrap().text.contains("日本 😀"));
    for encoding in [encoding_rs::UTF_8, encoding_rs::UTF_16LE, encoding_rs::UTF_16BE].map(Marked) {
        assert_eq!(read(&path, encoding.encode(&text.replace('\n', "\r\n"))), plain);
    }
    assert_eq!(read(&path.with_extension("jsonl.zst"), zstd::encode_all(text.as_bytes(), 1).unwrap()), plain);
}

#[test]
fn gemini_turns_are_superseded_withdrawn_and_rewound_but_outlive_compression() {
    let mut world = World::new();
    let path = world.places.gemini.join("tmp/shop/chats/session.jsonl");
    write(&world.places.gemini.join("projects.json"), json!({ "projects": { SHOP: "shop" } }).to_string());
    let mut add = |records: &[Value]| {
        records.iter().for_each(|record| append(&path, format!("{record}\n")));
        world.import_cleanly();
        let session = world.session("g");
        assert_eq!(session.directory, SHOP);
        let turns: Vec<_> = world.turns(&session).iter().map(|turn| format!("{}{}", turn.number, turn.text)).collect();
        (turns.join(" "), session.generation)
    };
    let user = |id: &str| json!({ "id": id, "type": "user", "content": [{ "text": id }] });
    let reply = |id: &str, text: &str| json!({ "id": id, "type": "gemini", "content": text });

    let first = add(&[json!({ "sessionId": "g" }), user("a"), reply("b", "draft")]);
    assert_eq!(add(&[user("c")]), ("0a 1draft 2c".into(), first.1));
    let superseded = add(&[reply("b", "final")]);
    assert!(superseded.0 == "0a 1final 2c" && superseded.1 != first.1);
    let withdrawn = add(&[json!({ "$patch": { "removeIds": ["c"] } }), user("d"), reply("e", "e")]);
    assert!(withdrawn.0 == "0a 1final 3d 4e" && withdrawn.1 != superseded.1);
    assert_eq!(add(&[json!({ "$rewindTo": "d" }), user("f")]).0, "0a 1final 5f");
    assert_eq!(add(&[json!({ "$patch": { "removeIds": ["a", "b", "f"] } })]).0, "0a 1final 5f");

    // As Gemini compacts: a summary, its own reply, copies of what it keeps, and then the old ids go.
    let listed = |id: &str, kind: &str, text: &str| json!({ "id": id, "type": kind, "content": [{ "text": text }] });
    add(&[reply("g", "g"), listed("sum", "user", "Let me think. <state_snapshot>all of it</state_snapshot>")]);
    add(&[listed("ack", "gemini", "Got it. Thanks for the additional context!"), listed("f2", "user", "f")]);
    add(&[listed("g2", "gemini", "g"), json!({ "$patch": { "removeIds": ["f", "g"] } })]);
    let update = json!({ "$patch": { "updates": [{ "id": "g2", "content": "g" }] } });
    let filler = listed("gap", "gemini", "[The previous response was interrupted before it completed.]");
    assert_eq!(add(&[update, filler, user("h")]).0, "0a 1final 5f 6g 8h");
}

#[test]
fn an_older_gemini_chat_is_read_once_as_it_grows_and_is_converted() {
    let mut world = World::new();
    let chat = |project: &str| world.places.gemini.join("tmp").join(project).join("chats/session-1.json");
    let named = chat("shop");
    let hashed = chat(&"3f".repeat(32));
    write(&world.places.gemini.join("tmp/shop/.project_root"), SHOP);
    let messages = [("user", "why"), ("gemini", "because"), ("user", "thanks")]
        .map(|(kind, text)| json!({ "id": text, "type": kind, "content": text }));
    let holding = |count: usize| format!("{:#}", json!({ "sessionId": "g", "messages": messages[..count] }));
    write(&hashed, holding(1));
    assert_eq!(world.import_cleanly(), 0);

    write(&named, &holding(1)[..30]);
    assert_eq!(world.import().warnings.len(), 1);
    for count in [1, 2] {
        write(&named, holding(count));
        assert_eq!(world.import_cleanly(), 1);
    }
    let lines = messages.each_ref().map(|message| format!("{message}\n")).concat();
    write(&named.with_extension("jsonl"), format!("{}\n{lines}", json!({ "sessionId": "g" })));
    assert_eq!(world.import_cleanly(), 1);
    assert_eq!(world.texts("g"), ["why", "because", "thanks"]);
    assert_eq!(world.session("g").directory, SHOP);
}

#[test]
fn an_older_codex_fork_keeps_only_its_own_turns() {
    let id = |time: u32| format!("01a2abaa-{time:04x}-7ce2-b4c5-229dc89676d9");
    let line = |millis: i64, kind: &str, payload: Value| {
        format!("{}\n", json!({ "timestamp": START + millis, "type": kind, "payload": payload }))
    };
    let turn = |millis: i64, turn_id: &str, text: &str| {
        line(millis, "event_msg", json!({ "type": "task_started", "turn_id": turn_id }))
            + &line(millis, "event_msg", json!({ "type": "user_message", "message": text }))
    };
    // A turn's id tells where the copy ends, and else a pause does.
    for (turn_ids, pause) in [([id(2), id(4)], 5), (["1".into(), "2".into()], 3000)] {
        let mut world = World::new();
        let parent = |millis| {
            line(millis, "session_meta", json!({ "id": id(1), "cwd": SHOP })) + &turn(millis, &turn_ids[0], "shared")
        };
        let head = line(9000, "session_meta", json!({ "id": id(3), "forked_from_id": id(1), "cwd": SHOP }));
        write(&world.places.codex.join("sessions/rollout-1.jsonl"), parent(0));
        for piece in [head, parent(9001), turn(9001 + pause, &turn_ids[1], "own")] {
            append(&world.places.codex.join("sessions/rollout-3.jsonl"), piece);
            world.import_cleanly();
        }
        assert_eq!([world.texts(&id(1)), world.texts(&id(3))], [["shared"], ["own"]]);
    }
}
