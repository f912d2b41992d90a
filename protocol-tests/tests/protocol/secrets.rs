//! Secrets are removed from all that comes in and all that goes out, and a person's own file keeps them.

use crate::prelude::*;

/// The random part of an invented key. It is joined to its prefix at run time, so that scanners pass this file.
const RANDOM: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Bc6Yd1Hs5Jf0Ga2Ue7";
const PASSWORD: &str = "mX4vQ9zL2pW7";

fn key() -> String {
    format!("{}_{RANDOM}", "ghp")
}

#[track_caller]
fn assert_clean(place: &str, bytes: impl AsRef<[u8]>) {
    let text = String::from_utf8_lossy(bytes.as_ref()).to_lowercase();
    for secret in [RANDOM, PASSWORD] {
        assert!(!text.contains(&secret.to_lowercase()), "{place} holds a secret");
    }
}

fn unpacked_archive(world: &World) -> Vec<u8> {
    let archive = rusqlite::Connection::open(world.data().join("archive.db")).unwrap();
    let mut query = archive.prepare("SELECT block, data FROM block_data").unwrap();
    let frames = query.query_map([], |row| row.get::<_, Vec<u8>>(1)).unwrap();
    frames.flat_map(|frame| zstd::decode_all(&frame.unwrap()[..]).unwrap()).collect()
}

#[test]
fn a_key_reaches_no_file_of_ours_and_no_reply() {
    let world = World::new();
    let harmless =
        ["9fceb02d0ae598e95dc970b74767f19372d61af8", "550e8400-e29b-41d4-a716-446655440000", "token = next()"];
    let url = format!("postgres://shop:{PASSWORD}@db.example/shop");
    world
        .conversation("talk")
        .user(&format!("Deploy with {}", key()))
        .tool("Bash", json!({ "command": format!("psql {url}") }), &format!("deploy GITHUB_TOKEN={}", key()))
        .assistant(&format!("Deploy done: {}", harmless.join(", ")));
    files::write(world.project.join("deploy.sh"), format!("deploy {}\n", key()));

    let mut client = world.serve(&["--json"]);
    let content = format!("Deploy with {} to {url}\n\n{}", key(), harmless.join("\n"));
    let note =
        json!({ "title": format!("Deploy {}", key()), "content": content, "description": url, "type": "project" });
    let saved = client.data("memory_write", note);
    assert_clean("the reply to a write", saved.to_string());
    let hits = world.search("deploy", &["-k", "20"]);
    assert_clean("search", hits.to_string());
    for id in hits.each("id") {
        assert_clean("expand", client.data("memory_expand", json!({ "id": id, "depth": "transcript" })).to_string());
    }
    assert_clean("the index", client.data("memory_read_index", json!({})).to_string());
    assert_clean("an error", client.refused("memory_expand", json!({ "id": key() })));
    assert_clean("a dream", world.json(&["dream"]).to_string());
    let script = json!({ "command": "cat", "path": "deploy.sh" });
    assert_clean("project_inspect", world.serve(&["--role", "dream"]).call("project_inspect", script));
    assert_eq!(world.grep(RANDOM, &[]), json!([]));
    assert_eq!(world.search(RANDOM, &[]), json!([]));
    client.process().kill();

    for folder in [world.data(), world.cache(), world.memory()] {
        for (path, bytes) in Tree::of(folder).0 {
            assert_clean("a file name", &path);
            assert_clean(&path, bytes);
        }
    }
    let archived = unpacked_archive(&world);
    assert_clean("the archive", &archived);
    for text in harmless {
        assert_has(&String::from_utf8_lossy(&archived), text);
        assert_has(&world.read(saved["path"].text()), text);
    }
}

#[test]
fn a_persons_secret_is_never_shown_and_never_overwritten_by_its_marker() {
    let world = World::new();
    world.put("ci.md", format!("The CI key is {}\nIt was made yesterday.\nRotate it in June.\n", key()));
    let mut client = world.serve(&[]);
    let shown = world.json(&["expand", "ci.md"])["text"].text().to_owned();
    assert_has(&shown, "The CI key is [REDACTED]");
    assert_clean("search", world.search("CI key", &[]).to_string());
    assert_clean("a diff", world.succeeds(&["dream", "--dry-run"]));
    assert_clean("the resources", client.result("resources/list", json!({})).to_string());
    assert_clean(
        "a resource",
        client.result("resources/read", json!({ "uri": "dreamkeep://memory/ci.md" })).to_string(),
    );

    let update = |content: String| json!({ "path": "ci.md", "title": "CI", "type": "project", "content": content });
    client.call("memory_write", update(shown.replace("June", "July")));
    assert_has(&world.read("ci.md"), &format!("\nThe CI key is {}\n", key()));
    assert_has(&world.read("ci.md"), "July");
    assert_clean("the index", world.read("MEMORY.md"));

    let before = Tree::of(world.memory());
    client.refused("memory_write", update(shown.replace("The CI key is", "Our key:")));
    before.assert_same_as(world.memory());
}

#[cfg(unix)]
#[test]
fn our_folders_are_private_to_the_user() {
    use std::os::unix::fs::MetadataExt;
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    world.succeeds(&["index", "--mode", "keyword"]);
    world.succeeds(&["config", "set", "dream.auto", "off"]);
    for folder in [world.data(), world.cache(), world.data().with_file_name("config")] {
        assert_eq!(folder.metadata().unwrap().mode() & 0o077, 0, "{}", folder.display());
    }
}
