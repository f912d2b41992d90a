//! What must never reach the archive.

use super::*;

#[test]
fn our_tools_leave_only_note_writes_even_when_results_come_in_a_later_import() {
    let mut world = World::new();
    let calls = [
        ("mcp__brain__memory_search", json!({ "query": "echo" })),
        ("mcp__brain__memory_write", json!({ "title": "Port" })),
        ("Bash", json!({ "command": "dreamkeep grep echo" })),
        ("Bash", json!({ "command": "dreamkeep remember 'use 6380'" })),
        ("Bash", json!({ "command": "ls dreamkeep" })),
    ];
    for ((tool, input), second) in calls.into_iter().zip((0..).step_by(2)) {
        let output = result("a", second + 1, &format!("output {second}"));
        for line in [call("a", second, tool, input), output.clone(), output] {
            append(&world.transcript("a"), line);
            world.import_cleanly();
        }
    }
    let turns = world.turns(&world.session("a"));
    assert_eq!(
        turns.iter().map(|turn| (turn.kind, turn.text.as_str())).collect::<Vec<_>>(),
        [
            (TurnKind::NoteWrite, "title: Port"),
            (TurnKind::NoteWrite, "dreamkeep remember 'use 6380'"),
            (TurnKind::ToolCall, "ls dreamkeep"),
            (TurnKind::ToolOutput, "output 8"),
        ]
    );
}

#[test]
fn every_reader_knows_our_tools() {
    for sample in ["claude-code", "codex", "codex-0.120", "opencode", "opencode-2", "gemini", "openclaw"] {
        for (tool, expects_note_write) in [("memory_search", false), ("memory_write", true)] {
            let mut world = World::new();
            for (path, bytes) in sample_files(sample) {
                world.install_file(&path, String::from_utf8(bytes).unwrap().replace("remember", tool).as_bytes());
            }
            world.import_cleanly();
            assert_eq!(world.grep("Saved as note"), [], "{sample}");
            let turns: Vec<_> = world.contents().into_iter().flat_map(|(_, turns)| turns).collect();
            assert_eq!(turns.iter().any(|turn| turn.kind == TurnKind::NoteWrite), expects_note_write, "{sample}");
            assert!(!format!("{turns:?}").contains("memory_search"), "{sample}");
        }
    }
}

#[test]
fn secrets_and_private_text_are_in_no_turn_title_or_cursor() {
    let key = ["ghp", "_Zq8rT2mVx4Lk9Pw3Nb7Yc5Hd1Js6Fg0AeUiO"].concat();
    let mut world = World::new();
    let typed = format!("use {key} <private>my diagnosis</private>now<dreamkeep-memory>recalled</dreamkeep-memory>");
    // The cut between head and tail would fall inside the key.
    let long =
        format!("{}{key} {}", "a ".repeat(crate::base::limits::TOOL_OUTPUT_BYTES / 4 - 10), "b ".repeat(100_000));
    let lines = [
        prompt("a", 0, &typed),
        call("a", 1, "Bash", json!({ "command": format!("git clone https://me:{key}@example.com/x") })),
        result("a", 2, &long),
        prompt("a", 3, "<system-reminder>recalled</system-reminder>"),
        format!("{}\n", json!({ "type": "ai-title", "aiTitle": typed })),
    ];
    write(&world.transcript("a"), lines.concat());
    let git = json!({ "repository_url": format!("https://me:{key}@example.com/x") });
    let meta = json!({ "type": "session_meta", "payload": { "id": "c", "cwd": SHOP, "git": git } });
    write(&world.places.codex.join("sessions/rollout-c.jsonl"), format!("{meta}\n"));
    assert_eq!(world.import_cleanly(), 3);

    let mut stored = format!("{:?}", world.contents());
    files_under(&world.places.data).iter().for_each(|(_, bytes)| stored += &String::from_utf8_lossy(bytes));
    for hidden in [&key[4..14], "my diagnosis", "recalled"] {
        assert!(!stored.contains(hidden), "{hidden}");
    }
    assert!(world.session("a").title.ends_with(" now"));
}
