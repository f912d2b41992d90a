//! An archive that the first release filled gets what today's readers find in the same transcripts.

use std::path::Path;

use crate::prelude::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/first-reader");

fn world_with(folders: &[(&str, &str)]) -> World {
    let world = World::new().when("2027-01-15T12:00:00Z");
    for (from, to) in folders {
        for (path, bytes) in Tree::of(Path::new(FIXTURE).join(from)).0 {
            files::write(world.home.join(to).join(path), bytes);
        }
    }
    world
}

fn upgraded() -> World {
    world_with(&[("home", ""), ("data", "dreamkeep/data")])
}

fn turns(world: &World) -> Vec<Value> {
    world.grep(".", &["--regex", "--all-projects", "--limit", "100"]).items().to_vec()
}

fn id_of(world: &World, text: &str) -> String {
    let found = world.grep(text, &["--all-projects"]);
    assert_eq!(found.items().len(), 1, "{text}");
    found[0]["id"].text().to_owned()
}

/// The conversation around `text`, without the lines that give ids.
fn said(world: &World, text: &str, flags: &[&str]) -> Vec<String> {
    let shown = world.json(&[&["expand", &id_of(world, text)], flags].concat());
    shown["text"].text().lines().filter(|line| !line.is_empty() && !line.starts_with("[s")).map(str::to_owned).collect()
}

#[test]
fn it_ends_with_the_turns_of_a_fresh_import_in_the_same_order() {
    let world = upgraded();
    let fresh = world_with(&[("home", "")]);
    let kept = |world: &World| {
        let whole = turns(world).into_iter().filter(|turn| !["purged", "expired"].contains(&turn["session"].text()));
        let mut kept =
            Vec::from_iter(whole.map(|turn| json!([turn["session"], turn["role"], turn["text"]]).to_string()));
        kept.sort();
        kept
    };
    assert_eq!(kept(&world), kept(&fresh));
    let whole = said(&world, "Footer done", &["--context", "50"]);
    assert_eq!(whole[..3], ["/fix the cart rounds prices", "Looking at the cart.", "keep cents as integers"]);
    assert_eq!(whole, said(&fresh, "Footer done", &["--context", "50"]));
    for flags in [&["--context", "1"][..], &[]] {
        assert_eq!(said(&world, "keep cents", flags), said(&fresh, "keep cents", flags));
    }
}

#[test]
fn every_old_id_leads_to_the_same_words() {
    let world = upgraded();
    let now = turns(&world);
    let before: Value = serde_json::from_str(&files::read(Path::new(FIXTURE).join("turns.json"))).unwrap();
    assert!(before["matches"].items().len() > 15);
    for old in before["matches"].items() {
        let new = now.iter().find(|new| new["id"] == old["id"]).unwrap_or_else(|| panic!("{old} is gone"));
        assert_has(old["text"].text(), new["text"].text());
    }
    let role = |text| world.grep(text, &["--all-projects"])[0]["role"].take();
    assert_eq!([role("off limits"), role("Sans, always"), role("slow checks")], ["user", "user", "tool"]);
}

#[test]
fn what_was_purged_or_has_expired_gains_nothing() {
    let world = upgraded();
    for _ in 0..2 {
        assert_eq!(world.grep("zanzibar", &["--all-projects"]), json!([]));
        assert_eq!(
            said(&world, "oldest first", &["--context", "9"]),
            ["Sort the invoices", "Sorting.", "oldest first", "Sorted."]
        );
        // A transcript that has changed at its start is read from there once more.
        let path = world.home.join(".claude/projects/shop/purged.jsonl");
        files::write(&path, format!("\n{}", files::read(&path)));
    }
    assert_eq!(world.grep("tundra", &["--all-projects"]), json!([]));
}

#[test]
fn what_was_said_since_follows_and_a_further_import_changes_nothing() {
    let world = upgraded();
    let record = json!({
        "type": "user", "uuid": "later", "sessionId": "main", "cwd": "/home/dev/shop",
        "timestamp": "2027-01-15T10:00:00Z", "message": { "content": "One more thing" },
    });
    files::append(world.home.join(".claude/projects/shop/main.jsonl"), format!("{record}\n"));
    assert_eq!(said(&world, "One more thing", &["--context", "9"]).last().unwrap(), "One more thing");
    let before = turns(&world);
    world.succeeds(&["index", "--mode", "keyword"]);
    assert_eq!(turns(&world), before);
}
