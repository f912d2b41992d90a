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

/// The password in the store `missed-secrets`, whose transcript is gone.
const MISSED: &str = "hq4zt8wm2xk7";

#[test]
fn what_the_first_release_missed_leaves_every_file_and_the_turns_keep_their_ids() {
    let world = crate::formats::restored("missed-secrets");
    let holders = world.files_with(MISSED);
    for holder in ["archive.db", "history.db", "dreams.db", "cache/index", "2027-01-15.md"] {
        assert_has(&holders.join(" "), holder);
    }
    files::write(world.data().join("backups/format-1/archive.db"), fs::read(world.data().join("archive.db")).unwrap());
    let answers = world.home.join("dreamkeep/answers.json");
    let before: Value = serde_json::from_str(&files::read(&answers)).unwrap();
    fs::remove_file(answers).unwrap();
    let log = world.home.join("dreamkeep").join(holders.iter().find(|path| path.ends_with("-15.md")).unwrap());
    let own_entry = format!("\n## 12:00 Mine\n\nredis-cli -a {PASSWORD} ping\n");
    files::append(&log, &own_entry);

    let _server = world.hold_databases_open();
    let after = world.grep("e", &[]);
    assert_eq!(after.each("id"), before["matches"].each("id"));
    assert_has(&after.to_string(), "docker login -u me -p [REDACTED] registry.example");
    assert_has(&after.to_string(), "DB_PASSWORD=[REDACTED] from now on");
    world.assert_nothing_holds(MISSED);
    assert!(files::read(&log).ends_with(&own_entry));
    let entry = &world.search("registry image", &["--source", "log"])[0]["id"];
    assert_has(&world.succeeds(&["expand", entry.text(), "--depth", "transcript"]), "The image is pushed");
    assert_has(&crate::doctor::findings(&world, "data"), "ok: ");
}

#[test]
fn no_reply_shows_a_missed_secret_while_the_archive_still_holds_it() {
    let world = crate::formats::restored("missed-secrets");
    // Whoever holds this lock is the archive's next writer.
    let queue = world.data().join("locks/archive-queue");
    files::write(&queue, "");
    let next_writer = fs::File::open(queue).unwrap();
    next_writer.lock().unwrap();

    assert_eq!(world.json(&["grep", MISSED])["matches"], json!([]));
    let found = world.json(&["grep", "docker login"]);
    assert_has(&found.to_string(), "-p [REDACTED] registry");
    let id = found["matches"][0]["id"].text();
    for command in [&["expand", id][..], &["search", "image login", "--mode", "keyword"], &["dream", "show"]] {
        assert_lacks(&world.succeeds(command).to_lowercase(), MISSED);
    }
    assert!(String::from_utf8_lossy(&unpacked_archive(&world)).to_lowercase().contains(MISSED));
}

#[test]
fn a_note_whose_key_has_punctuation_is_not_shared() {
    let world = crate::team::member("Dev");
    world.put("django.md", "---\ntype: project\n---\n\nSECRET_KEY = 'r5(v!n2^k8b$t3&w6)j1*c9#x4+m7@d0'\n");
    assert_has(&world.fails(&["share", "django.md"]), "a secret");
}
