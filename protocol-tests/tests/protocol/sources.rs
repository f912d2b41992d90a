//! Rule files, added folders and memsearch's logs, and `watch`.

use dreamkeep_protocol_tests::Process;

use crate::prelude::*;

/// The file names of the hits for "wombat", in alphabetical order.
#[track_caller]
fn found(world: &World, source: &str) -> Vec<String> {
    let hits = world.search("wombat", &["-k", "50", "--source", source]);
    let mut names: Vec<String> = hits.each("text").iter().map(|text| text.split(' ').nth(1).unwrap().into()).collect();
    names.sort();
    names.iter().map(|name| name.lines().next().unwrap().to_owned()).collect()
}

fn plant(path: std::path::PathBuf, name: &str, more: &str) {
    files::write(path, format!("wombat {name}\n{more}"));
}

#[test]
fn rule_files_are_searched_in_every_scope_with_their_imports_and_never_written() {
    let world = World::new();
    let home = &world.home;
    let project = &world.project;
    plant(home.join(".claude/CLAUDE.md"), "user", "See @~/style.md\n");
    plant(home.join("style.md"), "user-import", "");
    plant(home.join(".claude/rules/git.md"), "user-rule", "");
    plant(home.join(".codex/AGENTS.md"), "codex", "");
    plant(project.join("CLAUDE.md"), "project", "See @docs/a.md, not `@docs/code.md`.\n");
    plant(project.join("docs/a.md"), "import", "See @b.md\n");
    plant(project.join("docs/b.md"), "import-of-import", "See @a.md\n");
    plant(project.join("docs/code.md"), "quoted", "");
    plant(project.join("CLAUDE.local.md"), "local", "");
    plant(project.join(".claude/rules/deep/tests.md"), "rule", "");
    plant(project.join("GEMINI.md"), "gemini", "");
    plant(project.join("packages/api/AGENTS.md"), "nested", "");
    let before = Tree::of(project);

    world.succeeds(&["index"]);
    let expected = "codex gemini import import-of-import local nested project rule user user-import user-rule";
    assert_eq!(found(&world, "rules").join(" "), expected);
    let id = world.search("wombat gemini", &[])[0]["id"].take();
    assert_has(world.json(&["expand", id.text()])["text"].text(), "wombat gemini");
    world.fails(&["forget", id.text()]);
    world.succeeds(&["dream"]);
    before.assert_same_as(project);
}

#[test]
fn a_cloned_repository_imports_nothing_from_outside_itself() {
    let world = World::new();
    plant(world.home.join("diary.md"), "private", "");
    plant(world.project.join("CLAUDE.md"), "project", "@~/diary.md @../diary.md @link.md\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.home.join("diary.md"), world.project.join("link.md")).unwrap();
    assert_eq!(found(&world, "rules"), ["project"]);
}

#[test]
fn an_added_folder_is_followed_without_its_ignored_files_until_it_is_removed() {
    let world = World::new();
    let docs = world.project.join("docs");
    plant(docs.join("guide.md"), "guide", "");
    plant(docs.join("build/out.md"), "built", "");
    plant(docs.join(".drafts/idea.md"), "hidden", "");
    files::write(world.project.join(".gitignore"), "build/\n");
    assert_eq!(found(&world, "doc"), NOTHING);

    world.succeeds(&["index", "docs"]);
    plant(docs.join("later/Later.MD"), "later", "");
    assert_eq!(found(&world, "doc"), ["guide", "later"]);
    assert_eq!(world.json(&["expand", "docs/guide.md"])["text"].text().trim_end(), "wombat guide");
    assert_eq!(found(&world.repository("other"), "doc"), NOTHING);

    world.succeeds(&["index", "--remove", "docs"]);
    assert_eq!(found(&world, "doc"), NOTHING);
    assert_has(&world.fails(&["index", "no-such-folder"]), "no-such-folder");
}

#[test]
fn memsearch_logs_are_dated_by_name_and_their_anchors_lead_to_the_conversation() {
    let world = World::new();
    let mut talk = world.conversation("talk");
    talk.user("why is the queue slow?").assistant("The broker was swapping.");
    let anchor = format!("<!-- session:talk turn:talk-1 transcript:{} -->", talk.path.display());
    let log = format!("## Session 09:00\n\n### 09:05\n{anchor}\n- Looked into the wombat backlog\n");
    files::write(world.project.join(".memsearch/memory/2026-10-02.md"), log);

    let hit = world.search("wombat backlog", &[])[0].take();
    assert_eq!((hit["source"].text(), hit["date"].text()), ("log", "2026-10-02"));
    let conversation = world.json(&["expand", hit["id"].text(), "--depth", "transcript"]);
    assert_has(conversation["text"].text(), "The broker was swapping.");
}

#[test]
fn watch_indexes_what_changes() {
    let world = World::new();
    plant(world.project.join("docs/guide.md"), "guide", "");
    let output = world.home.join("watch.log");
    let mut command = world.dreamkeep(&["--json", "watch", "docs"]);
    let _watch = Process::spawn(command.stdout(fs::File::create(&output).unwrap()));
    let reports = |key: &str, count: u64| {
        eventually(&format!("watch reports {count} {key}"), || {
            let printed = files::read(&output);
            serde_json::Deserializer::from_str(&printed)
                .into_iter::<Value>()
                .flatten()
                .any(|status| status[key] == count)
        });
    };
    reports("notes", 0);
    world.put("new.md", "A note.\n");
    reports("notes", 1);
    world.conversation("talk").user("a prompt");
    reports("sessions", 1);
}

#[test]
fn a_document_with_the_name_of_a_note_is_never_taken_for_that_note() {
    let world = World::new();
    world.put("design.md", "The walrus is fed at noon.\n");
    plant(world.project.join("design.md"), "document", "");
    world.succeeds(&["index", "."]);
    let hit = world.search("wombat", &[])[0].take();
    let before = Tree::of(world.memory());
    for name in [hit["id"].text(), hit["path"].text()] {
        assert_has(&world.succeeds(&["expand", name]), "wombat document");
        assert_has(&world.fails(&["forget", name]), "not a note");
    }
    assert_has(&world.fails(&["remember", "A fact.", "--path", hit["path"].text()]), "not a note");
    before.assert_same_as(world.memory());
    assert_has(&world.succeeds(&["expand", "design.md"]), "walrus");
}
