//! Which memory a folder gets, and which project a session belongs to.

mod exclusion;
mod profiles;

use crate::prelude::*;

/// Saves a note and holds a conversation, both about `word`.
fn talk_and_save(world: &World, word: &str) {
    world.conversation(word).user(&format!("Tell me about the {word}."));
    world.remember(word, &format!("The {word} is fed at noon."));
}

#[track_caller]
fn sources_of(world: &World, word: &str) -> String {
    let hits = world.search(word, &[]);
    let mut sources = hits.each("source");
    sources.sort_unstable();
    sources.join(" ")
}

#[test]
fn subfolders_share_the_memory_of_their_repository() {
    let world = World::new();
    talk_and_save(&world.at("src/deep"), "walrus");
    assert_eq!(sources_of(&world, "walrus"), "note session");
    let elsewhere = world.at(&world.home);
    let status = elsewhere.json(&["status", "--project", "shop/src"]);
    assert_eq!([&status["project"], &status["memory_dir"]], [&json!(world.project), &json!(world.memory())]);
    assert_eq!(sources_of(&elsewhere.at("plain folder"), "walrus"), "");
}

#[test]
fn what_happened_in_a_removed_worktree_is_found_from_the_main_checkout() {
    let world = World::new();
    world.git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    world.git(&["worktree", "add", "--quiet", "../feature"]);
    talk_and_save(&world.at(world.home.join("feature")), "walrus");
    world.git(&["worktree", "remove", "../feature"]);
    assert_eq!(sources_of(&world, "walrus"), "note session");
}

#[test]
fn projects_whose_claude_folders_collide_do_not_mix() {
    let world = World::new();
    for (first, second) in [("a-b", "a/b"), ("设计", "测试")] {
        let one = world.repository(first);
        let other = world.repository(second);
        assert_eq!(one.claude_folder(), other.claude_folder());
        let words = if first.is_ascii() { ["walrus", "wombat"] } else { ["quokka", "marmot"] };
        talk_and_save(&one, words[0]);
        talk_and_save(&other, words[1]);
        assert_eq!(words.map(|word| sources_of(&one, word)), ["note session", ""]);
        assert_eq!(words.map(|word| sources_of(&other, word)), ["", "note session"]);
        assert_eq!(one.json(&["status"])["memory_dir"], json!(one.memory()));
    }
}

#[test]
fn only_global_notes_cross_projects_unless_asked() {
    let world = World::new();
    talk_and_save(&world, "walrus");
    let saved = world.json(&["remember", "Answer briefly.", "--title", "Style", "--type", "user", "--scope", "global"]);
    assert_eq!(saved["path"], "global:style.md");
    assert!(world.data().join("global/style.md").is_file());

    let other = world.repository("blog");
    assert_eq!(sources_of(&other, "walrus"), "");
    assert_eq!(other.grep("walrus", &[]), json!([]));
    assert_eq!(other.json(&["read-index"])["entries"].each("path"), ["global:style.md"]);
    assert_eq!(other.search("briefly", &[]).each("scope"), ["global"]);
    assert_eq!(other.search("walrus", &["--all-projects"]).each("project"), [world.project.to_str().unwrap(); 2]);
    assert_eq!(other.grep("walrus", &["--all-projects"]).items().len(), 1);

    other.succeeds(&["remember", "Answer at length.", "--path", "global:style.md"]);
    assert_has(world.json(&["expand", "global:style.md"])["text"].text(), "at length");
    other.succeeds(&["forget", "global:style.md"]);
    assert_eq!(world.json(&["read-index"])["entries"].each("path"), ["walrus.md"]);
}

#[test]
fn a_moved_repository_finds_its_memory_again() {
    let world = World::new();
    world.git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    talk_and_save(&world, "walrus");
    fs::rename(&world.project, world.home.join("store")).unwrap();
    let moved = world.at(world.home.join("store"));
    assert_eq!(sources_of(&moved, "walrus"), "note session");
    assert_eq!(moved.logged_kinds(), ["write"]);
}

#[test]
fn the_sessions_of_a_vanished_folder_are_listed_and_can_be_linked() {
    let world = World::new();
    let gone = world.at(world.home.join("old-shop"));
    gone.conversation("old").user("Tell me about the walrus.");
    fs::remove_dir(&gone.project).unwrap();
    assert_eq!(sources_of(&world, "walrus"), "");
    assert_has(&world.succeeds(&["project", "list"]), "old-shop");

    assert_has(&world.succeeds(&["project", "link", "~/old-*"]), "old-shop");
    assert_eq!(sources_of(&world, "walrus"), "session");
    assert_eq!(world.json(&["project", "list"])["unplaced"], json!([]));
}

#[test]
fn a_claude_code_folder_that_appears_later_is_searched_too() {
    let world = World::new();
    fs::remove_dir(world.home.join(".claude")).unwrap();
    world.remember("Walrus", "The walrus is fed at noon.");
    let ours = world.json(&["status"])["memory_dir"].take();
    assert!(std::path::Path::new(ours.text()).starts_with(world.data()), "{ours}");
    assert!(!world.home.join(".claude").exists());

    world.put("wombat.md", "The wombat is fed at dusk.\n");
    world.put("MEMORY.md", "- [Wombat](wombat.md) — fed at dusk\n");
    assert_eq!(world.json(&["status"])["memory_dir"], ours);
    assert_eq!(["walrus", "wombat"].map(|word| sources_of(&world, word)), ["note", "note"]);
    let entries = world.json(&["read-index"])["entries"].take();
    assert_eq!(entries.each("title"), ["Walrus", "Wombat"]);
    assert_has(&world.succeeds(&["expand", entries[1]["path"].text()]), "fed at dusk");
}

#[test]
fn notes_put_in_our_folder_by_hand_stay_when_claude_code_is_installed() {
    let world = World::new();
    fs::remove_dir(world.home.join(".claude")).unwrap();
    let ours = world.json(&["status"])["memory_dir"].take();
    files::write(std::path::Path::new(ours.text()).join("walrus.md"), "The walrus is fed at noon.\n");

    world.put("wombat.md", "The wombat is fed at dusk.\n");
    assert_eq!(["walrus", "wombat"].map(|word| sources_of(&world, word)), ["note", "note"]);
    world.remember("Quokka", "The quokka is fed at dawn.");
    assert_eq!(world.json(&["status"])["memory_dir"], ours);
    assert_eq!(world.search("fed", &[]).items().len(), 3);
}

#[test]
fn a_rule_file_that_all_projects_share_is_one_hit() {
    let world = World::new();
    files::write(world.home.join(".claude/CLAUDE.md"), "Feed the wombat at dusk.\n");
    for name in ["zoo", "farm"] {
        world.repository(name).remember("Keeper", "The wombat has a keeper.");
    }
    let hits = world.search("wombat", &["--all-projects"]);
    let mut sources = hits.each("source");
    sources.sort_unstable();
    assert_eq!(sources, ["note", "note", "rules"]);
}

#[test]
fn the_user_chooses_the_memory_folder_and_a_repository_cannot() {
    let world = World::new();
    let folder = |flags: &[&str]| world.json(&[&["status"], flags].concat())["memory_dir"].take();
    let relocation = |name: &str| json!({ "autoMemoryDirectory": world.home.join(name) }).to_string();
    files::write(world.project.join(".claude/settings.json"), relocation("by-repository"));
    files::write(world.project.join(".claude/settings.local.json"), relocation("by-repository"));
    world.git(&["add", ".claude"]);
    assert_eq!(folder(&[]), json!(world.memory()));
    assert_has(&crate::doctor::findings(&world, "memory folder"), "`autoMemoryDirectory` in");

    files::write(world.home.join(".claude/settings.json"), relocation("by-user"));
    assert_eq!(folder(&[]), json!(world.home.join("by-user")));
    world.succeeds(&["config", "set", "memory_dir", "~/by-setting"]);
    assert_eq!(folder(&[]), json!(world.home.join("by-setting")));
    assert_eq!(folder(&["--memory-dir", "by-flag"]), json!(world.project.join("by-flag")));
}

#[test]
fn untracked_local_settings_move_the_memory_folder_also_for_worktrees() {
    let world = World::new();
    let kept = world.home.join("kept");
    world.git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    world.git(&["worktree", "add", "--quiet", "../feature"]);
    let download = world.at(world.home.join("download"));
    for view in [&world, &download] {
        files::write(view.project.join(".claude/settings.local.json"), r#"{"autoMemoryDirectory": "~/kept"}"#);
    }
    assert_eq!(world.json(&["status"])["memory_dir"], json!(kept));
    assert_eq!(world.at(world.home.join("feature")).json(&["status"])["memory_dir"], json!(kept));
    assert_eq!(crate::doctor::findings(&world, "memory folder"), "");
    assert_eq!(download.json(&["status"])["memory_dir"], json!(download.memory()));
}

#[cfg(unix)]
#[test]
fn local_settings_behind_a_tracked_link_are_the_repositorys() {
    let world = World::new();
    files::write(world.project.join("tools/settings.local.json"), r#"{"autoMemoryDirectory": "~/kept"}"#);
    std::os::unix::fs::symlink("tools", world.project.join(".claude")).unwrap();
    world.git(&["add", "."]);
    assert_eq!(world.json(&["status"])["memory_dir"], json!(world.memory()));
}

/// A clone of the world's repository, cut loose from it, or with another remote.
fn clone_as(world: &World, name: &str, remote: Option<&str>) -> World {
    world.git(&["clone", "--quiet", "--template=", ".", &format!("../{name}")]);
    let clone = world.at(world.home.join(name));
    clone.git(&["remote", "remove", "origin"]);
    remote.inspect(|url| drop(clone.git(&["remote", "add", "origin", url])));
    clone
}

fn template() -> World {
    let world = World::new();
    world.git(&["commit", "--quiet", "--allow-empty", "--message=Template"]);
    world
}

#[test]
fn a_new_repository_from_the_same_template_inherits_nothing() {
    for (next_name, remotes) in [
        ("second", [None, None]),
        ("first", [None, None]),
        ("first", [Some("git@example.com:one/app"), Some("git@example.com:two/app")]),
    ] {
        let world = template();
        let first = clone_as(&world, "first", remotes[0]);
        first.git(&["commit", "--quiet", "--allow-empty", "--message=Own work"]);
        let earlier = first.when("2020-01-01T09:00:00Z");
        talk_and_save(&earlier, "walrus");
        assert_eq!(sources_of(&earlier, "walrus"), "note session");
        fs::remove_dir_all(&first.project).unwrap();

        let next = clone_as(&world, next_name, remotes[1]);
        next.succeeds(&["config", "set", "hooks.background", "false"]);
        assert_lacks(&next.hooks("codex", "new").start("startup"), "walrus");
        talk_and_save(&next, "wombat");
        assert_eq!(["walrus", "wombat"].map(|word| sources_of(&next, word)), ["", "note session"]);

        next.succeeds(&["project", "link", "~/first*"]);
        assert_eq!(sources_of(&next, "walrus"), "note session");
    }
}

#[test]
fn a_repository_that_was_copied_away_or_restored_keeps_its_memory() {
    let world = template();
    talk_and_save(&world, "walrus");
    assert_eq!(sources_of(&world, "walrus"), "note session");
    let mut view = world.clone();
    for name in ["shop", "other disk"] {
        let copy = Tree::of(&view.project);
        fs::remove_dir_all(&view.project).unwrap();
        view = world.at(world.home.join(name));
        copy.0.iter().for_each(|(path, bytes)| files::write(view.project.join(path), bytes));
        assert_eq!(sources_of(&view, "walrus"), "note session", "{name}");
    }
}

#[test]
fn a_second_clone_inherits_the_first_ones_memory_while_that_is_gone() {
    let world = template();
    let old = clone_as(&world, "old", Some("https://example.com/Acme/shop.git"));
    let new = clone_as(&world, "new", Some("git@example.com:acme/shop"));
    talk_and_save(&old, "walrus");
    talk_and_save(&new, "wombat");
    assert_eq!(sources_of(&new, "walrus"), "");

    let away = world.home.join("away");
    fs::rename(&old.project, &away).unwrap();
    assert_eq!(["walrus", "wombat"].map(|word| sources_of(&new, word)), ["note session"; 2]);
    fs::rename(&away, &old.project).unwrap();
    assert_eq!([&old, &new].map(|view| sources_of(view, "walrus")), ["note session", ""]);
}

#[test]
fn the_folder_of_a_bare_clone_shares_the_memory_of_its_worktrees() {
    let world = template();
    world.git(&["clone", "--quiet", "--bare", "--template=", ".", "../top/.bare"]);
    let top = world.at(world.home.join("top"));
    files::write(top.project.join(".git"), "gitdir: ./.bare\n");
    top.git(&["worktree", "add", "--quiet", "one"]);
    talk_and_save(&top.at("one"), "walrus");
    talk_and_save(&top, "wombat");
    for view in [top.at("one"), top] {
        assert_eq!(["walrus", "wombat"].map(|word| sources_of(&view, word)), ["note session"; 2]);
    }
}

#[test]
fn the_sessions_of_the_folder_above_can_be_shared_with_each_repository_in_it() {
    let world = World::new();
    let above = world.at(&world.home);
    above.conversation("above").user("Go into shop and feed the walrus.");
    assert_eq!(sources_of(&world, "walrus"), "");
    let blog = world.repository("blog");
    assert_has(&world.succeeds(&["project", "link", ".."]), "1 session");
    blog.succeeds(&["project", "link", "~"]);
    assert_eq!([&world, &blog, &above].map(|view| sources_of(view, "walrus")), ["session"; 3]);
}

#[cfg(target_os = "linux")]
#[test]
fn our_folders_are_the_platforms_unless_they_are_moved() {
    let world = World::new();
    let status = world.with_variable("DREAMKEEP_HOME", None).json(&["status"]);
    for (key, folder) in [("config_dir", ".config"), ("data_dir", ".local/share"), ("cache_dir", ".cache")] {
        assert_eq!(status[key], json!(world.home.join(folder).join("dreamkeep")));
    }
}

#[test]
fn data_of_a_newer_format_is_refused_and_never_rewritten() {
    let world = World::new();
    talk_and_save(&world, "walrus");
    let mut running = world.serve(&[]);
    files::write(world.data().join("FORMAT"), "999\n");
    assert_has(&running.refused("memory_read_index", json!({})), "restart or upgrade");
    running.process().kill();

    let before = Tree::of(&world.home);
    for command in [&["status"][..], &["search", "walrus"], &["remember", "A fact."], &["dream"], &["undo"], &["index"]]
    {
        assert_has(&world.fails(command), "restart or upgrade");
    }
    before.assert_same_as(&world.home);
}
