//! The invented web shop that the demo works on.

use std::path::Path;

use chrono::TimeDelta;
use dreamkeep_core::clock::{self, Time};
use dreamkeep_core::{Error, Places, Result, disk};
use serde_json::{Value, json};

const INDEX: &str = "- [Redis port](redis-port.md) — Redis listens on host port 6380
- [Package manager](package-manager.md) — Use pnpm, never npm
- [Releases](releases.md) — Tuesdays, from main
- [Old VPN](vpn.md) — tunnel settings
";

const RELEASES: &str = "name: Releases\ndescription: Tuesdays, from main\ntype: project";

/// Each note's file, frontmatter and text.
const NOTES: [(&str, &str, &str); 5] = [
    (
        "redis-port.md",
        "name: Redis port\ndescription: Redis listens on host port 6380\ntype: project",
        "We moved Redis to port 6380 yesterday, because the billing app holds 6379.",
    ),
    (
        "package-manager.md",
        "name: Package manager\ndescription: Use pnpm, never npm\ntype: feedback\nwhen: \"command:npm *\"",
        "Install with pnpm. npm rewrites the lock file and breaks CI.",
    ),
    (
        "logins.md",
        "name: Logins\ndescription: Where logins are checked\ntype: project",
        "Logins are checked in `src/auth/session.py`.",
    ),
    ("releases.md", RELEASES, "We release on Tuesdays, from main."),
    ("releases-copy.md", RELEASES, "We release on Tuesdays, from main."),
];

/// Writes the project, its notes and one Claude Code conversation.
pub fn lay(places: &Places, project: &Path, memory_dir: &Path, now: Time) -> Result<()> {
    let written = now - TimeDelta::days(9);
    for (file, frontmatter, text) in NOTES {
        let note = format!("---\n{frontmatter}\nmodified: {}\n---\n\n{text}\n", clock::format(written));
        disk::write_private(&memory_dir.join(file), note.as_bytes())?;
    }
    disk::write_private(&memory_dir.join("MEMORY.md"), INDEX.as_bytes())?;
    disk::write_private(&project.join("src/auth/session.py"), b"def check_login(token): ...\n")?;
    let transcript = conversation(project, written - TimeDelta::days(1));
    disk::write_private(&places.claude.join("projects/shop/demo.jsonl"), transcript.as_bytes())
}

/// Moves the file that a note cites.
pub fn move_code(project: &Path) -> Result<()> {
    let folder = project.join("src/auth");
    std::fs::rename(&folder, project.join("src/accounts")).map_err(|cause| Error::io("move", &folder, &cause))
}

fn conversation(project: &Path, start: Time) -> String {
    let run = |id: &str, command: &str| {
        ("assistant", json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } }]))
    };
    let output = |id: &str, text: &str, failed: bool| {
        ("user", json!([{ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed }]))
    };
    let turns = [
        ("user", json!("docker compose won't start")),
        run("1", "docker compose up -d"),
        output("1", "Bind for 0.0.0.0:6379 failed: port is already allocated", true),
        run("2", "sed -i s/6379:6379/6380:6379/ docker-compose.yml && docker compose up -d"),
        output("2", "Container shop-redis-1  Started", false),
        (
            "assistant",
            json!([{ "type": "text", "text": "The billing app's Redis holds port 6379, so ours is now published on 6380." }]),
        ),
    ];
    let record = |(number, (role, content)): (i64, (&str, Value))| {
        let time = clock::format(start + TimeDelta::minutes(number));
        let message = json!({ "role": role, "content": content });
        let record = json!({ "type": role, "message": message, "uuid": format!("demo-{number}"), "timestamp": time, "cwd": project.to_string_lossy(), "sessionId": "demo" });
        format!("{record}\n")
    };
    (0..).zip(turns).map(record).collect()
}
