//! People's words stay as they wrote them, and a dream adds only dates that it knows.

use crate::prelude::*;

#[test]
fn saving_stores_the_text_the_title_and_the_type_as_given() {
    let world = World::new();
    let title = "A long title. ".repeat(30).trim().to_owned();
    let workflow = "---\nname: build\non: push\n---\nIt ran yesterday.";
    let saved = world.remember(&title, workflow);
    let text = world.read(saved["path"].text());
    assert_has(&text, &title);
    assert!(text.ends_with(&format!("---\n\n{workflow}\n")), "{text}");

    let note = "---\nname: Queue\ndescription: One queue\ntype: decision\nowner: ops\n---\nWe use one queue.";
    world.succeeds(&["remember", "--", note]);
    assert!(world.read("queue.md").starts_with(note.split("---\nWe").next().unwrap()));
    let content = world.read("queue.md").replace("ops", "dev\nticket: 12") + "It is durable.";
    let update = json!({ "path": "queue.md", "title": "Queue", "type": "project", "content": content });
    world.serve(&[]).call("memory_write", update);
    let text = world.read("queue.md");
    ["description: One queue\ntype: decision\nowner: dev\n", "ticket: 12\n"]
        .iter()
        .for_each(|it| assert_has(&text, it));
    assert_eq!(text.matches("---").count(), 2);
}

#[test]
fn an_update_keeps_what_a_person_wrote_around_our_index_line() {
    let world = World::new();
    world.succeeds(&["remember", "The cap is 10", "--title", "Cap"]);
    let index = |cap| format!("- Queue: **[Cap](cap.md#why)** — The cap is {cap}\n  Ask before you raise it\n");
    world.put("MEMORY.md", index(10));
    assert_has(&world.run(&["remember", "The cap is 20", "--path", "cap.md"]).stderr, "Ask before you raise it");
    assert_eq!(world.read("MEMORY.md"), index(20));
}

#[test]
fn an_update_replaces_a_description_of_the_old_text_and_keeps_a_hand_written_line() {
    let world = World::new();
    for name in ["ours", "theirs"] {
        world
            .put(&format!("{name}.md"), "---\nname: Indent\ndescription: Tabs, never spaces\n---\nIndent with tabs.\n");
    }
    let theirs = "* [Style](theirs.md): ask Ana about tabs\n";
    world.put("MEMORY.md", format!("- [Indent](ours.md) — Tabs, never spaces\n{theirs}"));

    world.succeeds(&["remember", "Indent with tabs.\nWrap at 100.", "--path", "ours.md"]);
    assert_has(&world.read("MEMORY.md"), "Tabs, never spaces");
    for (path, notice) in [("ours.md", "\"Tabs, never spaces\""), ("theirs.md", "\"ask Ana about tabs\"")] {
        assert_has(&world.run(&["remember", "Use spaces, never tabs.", "--path", path]).stderr, notice);
        assert_has(&world.read(path), "description: Use spaces, never tabs.\n");
    }
    assert_eq!(world.read("MEMORY.md"), format!("- [Indent](ours.md) — Use spaces, never tabs.\n{theirs}"));
}

#[test]
fn no_description_or_index_line_outlasts_a_change_of_the_text_unnamed() {
    for new in ["The cache plan.\n\nState: live.", "The cache plan.\n\nState: open.\n\nLater: done."] {
        let world = World::new();
        let old = "The cache plan.\n\nState: open.";
        world.succeeds(&["remember", old, "--title", "Ours", "--description", "Nobody has begun"]);
        world.succeeds(&["remember", old, "--path", "ours.md"]);
        assert_has(&world.read("MEMORY.md"), "Nobody has begun");
        world.put("theirs.md", format!("---\ndescription: Not under way\n---\n{old}\n"));
        let theirs = "- [Theirs](theirs.md) — waits for Ana\n";
        files::append(world.memory().join("MEMORY.md"), theirs);

        assert_has(&world.run(&["remember", new, "--path", "ours.md"]).stderr, "\"Nobody has begun\"");
        let said = world.run(&["remember", new, "--path", "theirs.md"]).stderr;
        ["\"Not under way\"", "\"waits for Ana\""].iter().for_each(|words| assert_has(&said, words));
        assert_eq!(world.read("theirs.md").contains("Not under way"), new.starts_with(old));
        assert_eq!(world.read("MEMORY.md"), format!("- [Ours](ours.md) — The cache plan.\n{theirs}"));
    }
}

#[test]
fn each_line_of_an_updated_note_is_dated_from_its_own_day() {
    let world = World::new();
    world.put("freeze.md", "---\nname: Freeze\nmodified: 2026-03-10T12:00:00Z\n---\n\nThe freeze began yesterday.\n");
    world.succeeds(&["remember", "The freeze began yesterday.\n\nIt ended yesterday.", "--path", "freeze.md"]);

    // Elsewhere, nothing tells which line is of which day.
    let elsewhere = World::new();
    elsewhere.put("freeze.md", world.read("freeze.md"));
    elsewhere.succeeds(&["dream"]);
    assert_has(&elsewhere.read("freeze.md"), "The freeze began yesterday.\n\nIt ended yesterday.");

    world.when("2027-02-01T12:00:00Z").succeeds(&["dream"]);
    assert_has(
        &world.read("freeze.md"),
        "The freeze began yesterday (2026-03-09).\n\nIt ended yesterday (2027-01-14).",
    );
}

#[test]
fn a_line_added_in_an_editor_is_not_of_the_day_that_the_note_states() {
    let world = World::new();
    world.put("disk.md", "---\nmodified: 2026-03-10\n---\nThe disk is small.\n");
    world.succeeds(&["index", "--mode", "keyword"]);
    files::append(world.memory().join("disk.md"), "\nIt filled up yesterday.\n");
    files::set_modified(world.memory().join("disk.md"), "2026-08-20T12:00:00Z");
    world.succeeds(&["dream"]);
    assert_has(&world.read("disk.md"), "yesterday (2026-08-19).");
}

#[test]
fn in_a_copied_folder_only_a_stated_day_counts() {
    let world = World::new();
    for (path, text) in [("a.md", "Mail"), ("b.md", "Search"), ("retro_2026-04-08.md", "Login")] {
        world.put(path, format!("{text} broke yesterday.\n"));
        files::set_modified(world.memory().join(path), "2026-12-01T12:00:00Z");
    }
    world.put("MEMORY.md", "- [Retro](retro_2026-04-08.md) — Login broke yesterday\n");
    world.succeeds(&["dream"]);
    assert_eq!(world.read("a.md"), "Mail broke yesterday.\n");
    assert_eq!(world.read("retro_2026-04-08.md"), "Login broke yesterday (2026-04-07).\n");
    assert_has(&world.read("MEMORY.md"), "— Login broke yesterday\n");
    assert_eq!(world.json(&["dream"])["status"], "unchanged");
}

#[test]
fn clues_that_disagree_and_rules_get_no_date() {
    let world = World::new();
    let notes = [
        ("begun.md", "---\ncreated: 2026-02-03\n---\nMail broke yesterday.\n"),
        ("incident-2026-03-02.md", "Search broke yesterday.\n"),
        ("later.md", "---\nmodified: 2026-02-03\n---\nLogin broke yesterday.\n\nIt was mended on 2026-06-01.\n"),
        ("earlier.md", "Billing broke yesterday.\n\nThe ticket dates from 2026-06-01.\n"),
        ("updated.md", "Export broke yesterday.\n\nUpdate 2026-11-05: mended.\n"),
        ("rule.md", "---\ntype: feedback\n---\nWe asked yesterday.\n"),
        ("renamed.md", "Backup broke yesterday.\n"),
    ];
    world.put("old.md", notes[6].1);
    files::set_modified(world.memory().join("old.md"), "2026-05-20T12:00:00Z");
    world.succeeds(&["index", "--mode", "keyword"]);
    std::fs::remove_file(world.memory().join("old.md")).unwrap();
    for (day, (path, text)) in (1..).zip(notes.iter().chain([&("plain.md", "Sync broke yesterday.\n")])) {
        world.put(path, text);
        files::set_modified(world.memory().join(path), &format!("2026-11-0{day}T12:00:00Z"));
    }
    world.succeeds(&["dream"]);
    notes.iter().for_each(|(path, text)| assert_eq!(world.read(path), *text));
    assert_has(&world.read("plain.md"), "yesterday (2026-11-07)");
}

#[test]
fn git_tells_the_day_of_each_line_but_not_of_one_that_was_reworded() {
    let world = World::new();
    let note = world.project.join("notes/mail.md");
    for (day, text) in [
        ("2026-04-08", "Mail broke yesterday.\n\nWe met yesterday.\n"),
        ("2026-05-06", "Mail broke yesterday.\n\nWe met yesterday.\n\nIt was mended yesterday.\n"),
        ("2026-06-03", "Mail broke yesterday.\n\nWe all met yesterday.\n\nIt was mended yesterday.\n"),
    ] {
        files::write(&note, text);
        world.git(&["add", "."]);
        world.git(&["commit", "--quiet", "--message=Note", &format!("--date={day}T12:00:00Z")]);
    }
    world.succeeds(&["--memory-dir", "notes", "dream"]);
    assert_eq!(
        std::fs::read_to_string(note).unwrap(),
        "Mail broke yesterday (2026-04-07).\n\nWe all met yesterday.\n\nIt was mended yesterday (2026-05-05).\n"
    );
}

#[test]
fn notes_of_different_days_or_named_by_another_are_not_merged() {
    let world = World::new();
    for path in ["check-2026-04-01.md", "check-2026-04-02.md"] {
        world.put(path, "No incidents.\n");
    }
    ["east.md", "west.md"].iter().for_each(|path| world.put(path, "One replica.\n"));
    world.put("regions.md", "See east.md and `west.md`.\n");
    world.succeeds(&["dream"]);
    assert_eq!(world.json(&["status"])["notes"], 5);
}
