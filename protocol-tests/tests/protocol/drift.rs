//! Notes held against the code: what is gone, renamed or changed, and what was written on another branch.

use dreamkeep_protocol_tests::Outcome;

use crate::prelude::*;

const SESSION: &str = "def rotate_token(user):\n    return issue(user)\n\ndef issue(user):\n    return user.id\n";
const NOTE: &str = "Tokens are rotated by `rotate_token` in `src/auth/session.py`.";

pub fn commit(world: &World, path: &str, text: &str) {
    files::write(world.project.join(path), text);
    commit_all(world, &format!("Write {path}"));
}

pub fn commit_all(world: &World, subject: &str) {
    world.git(&["add", "--all"]);
    world.git(&["commit", "--quiet", "--message", subject]);
}

fn shop() -> World {
    let world = World::new();
    commit(&world, "src/main.py", "print('shop')\n");
    commit(&world, "src/auth/session.py", SESSION);
    world
}

fn hit(world: &World) -> Value {
    world.search("tokens rotated", &["--source", "note"])[0].take()
}

fn text(world: &World) -> String {
    world.succeeds(&["search", "--mode", "keyword", "tokens rotated"])
}

#[track_caller]
fn assert_unmarked(world: &World) {
    let shown = text(world);
    assert_has(&shown, "tokens.md");
    assert_lacks(&shown, "Check:");
}

#[test]
fn what_is_gone_is_named_everywhere_and_the_note_is_untouched() {
    let world = shop();
    world.remember("Tokens", NOTE);
    let before = Tree::of(world.memory());
    assert_unmarked(&world);

    fs::remove_file(world.project.join("src/auth/session.py")).unwrap();
    assert_eq!(hit(&world)["stale"], json!(["src/auth/session.py", "rotate_token"]));
    assert_has(&text(&world), "src/auth/session.py, rotate_token are gone");
    assert_has(&world.serve(&[]).call("memory_expand", json!({ "id": "tokens.md" })), "are gone");
    let event = json!({ "hook_event_name": "UserPromptSubmit", "session_id": "now", "cwd": world.project,
                        "prompt": "How are tokens rotated by rotate_token?" });
    eventually("a hook answers in time", || {
        let mut hook = world.dreamkeep(&["hook", "--agent", "claude-code"]);
        Outcome::of(&mut hook, event.to_string().as_bytes()).stdout.contains("are gone")
    });
    let dream = world.json(&["dream", "--dry-run"]);
    assert_eq!(dream["stale"].each("reference"), ["src/auth/session.py", "rotate_token"]);
    assert_eq!(dream["worklist"].each("kind"), ["drift"]);

    fs::remove_dir_all(world.cache()).unwrap();
    assert_eq!(hit(&world)["stale"].items().len(), 2, "the record is no cache");
    world.git(&["checkout", "--", "."]);
    assert_unmarked(&world);
    before.assert_same_as(world.memory());
}

#[test]
fn a_change_is_told_until_the_note_is_saved_again_and_formatting_is_none() {
    let world = shop();
    world.remember("Tokens", NOTE);
    commit(&world, "src/auth/session.py", &SESSION.replace('\n', "\r\n\r\n"));
    assert_unmarked(&world);
    commit(&world, "src/auth/session.py", &SESSION.replace("user.id", "user.key"));
    assert_has(&text(&world), "src/auth/session.py has changed since");
    assert_eq!(hit(&world)["stale"], json!([]));
    assert_eq!(world.json(&["dream", "--dry-run"])["worklist"].each("kind"), ["code"]);
    world.succeeds(&["remember", &format!("{NOTE} They hold the key."), "--path", "tokens.md"]);
    assert_unmarked(&world);
}

#[test]
fn a_symbol_is_gone_only_when_no_code_has_it() {
    let world = shop();
    world.remember("Tokens", "Tokens are rotated by rotate_token(), never by `third_party_call`.");
    files::write(world.project.join("src/auth/session.py"), "def rotate_tokens(): pass\n");
    files::write(world.project.join("CHANGES.md"), "Dropped rotate_token.\n");
    assert_eq!(hit(&world)["stale"], json!(["rotate_token"]));
    files::write(world.project.join("src/keys.py"), SESSION);
    assert_unmarked(&world);
}

#[test]
fn renames_are_followed_from_the_stage_on_and_through_several_commits() {
    let world = shop();
    world.remember("Tokens", &format!("{NOTE} All of it is under `src/auth/`."));
    world.git(&["mv", "src/auth", "src/login"]);
    let moved = |file: &str| json!({ "from": "src/auth/session.py", "to": file });
    assert_eq!(
        hit(&world)["renamed"],
        json!([moved("src/login/session.py"), { "from": "src/auth", "to": "src/login" }])
    );
    commit_all(&world, "Rename auth");
    world.git(&["mv", "src/login/session.py", "src/login/tokens.py"]);
    commit_all(&world, "Rename session");
    let found = hit(&world);
    assert_eq!((&found["renamed"][0], &found["stale"]), (&moved("src/login/tokens.py"), &json!([])));
    assert_has(world.json(&["dream", "--dry-run"])["worklist"][0]["excerpt"].text(), "renamed to src/login/tokens.py");

    let without_git = world.with_variable("PATH", Some(""));
    assert_eq!(hit(&without_git)["renamed"], found["renamed"], "the answer is remembered");
    world.git(&["rm", "--quiet", "src/login/tokens.py"]);
    assert_has(&hit(&world)["stale"].to_string(), "src/auth/session.py");
}

#[test]
fn a_move_that_is_not_staged_is_followed_by_its_content() {
    let world = shop();
    world.remember("Tokens", &format!("{NOTE} All of it is under `src/auth/`."));
    let folder = world.project.join("src");
    let staged = fs::read(world.project.join(".git/index")).unwrap();
    files::write(folder.join("other/session.py"), "def unrelated(): pass\n");
    fs::rename(folder.join("auth"), folder.join("login")).unwrap();
    assert_has(
        &text(&world),
        "src/auth/session.py was renamed to src/login/session.py; src/auth was renamed to src/login",
    );

    fs::rename(folder.join("login"), folder.join("auth")).unwrap();
    fs::remove_file(folder.join("auth/session.py")).unwrap();
    assert_has(&text(&world), "src/auth/session.py, rotate_token are gone");
    files::write(folder.join("auth/tokens.py"), SESSION.replace("user.id", "user.key"));
    assert_has(&text(&world), "was renamed to src/auth/tokens.py; src/auth/session.py has changed since");
    assert_eq!(fs::read(world.project.join(".git/index")).unwrap(), staged);
}

#[test]
fn whole_paths_and_routes_in_brackets_are_checked() {
    let world = shop();
    let routes = ["app/[id]/page.tsx", "app/(shop)/[...slug].tsx"];
    routes.iter().for_each(|path| commit(&world, path, path));
    let whole = world.project.join("src/auth/session.py");
    world.remember(
        "Tokens",
        &format!("Tokens are rotated in `{}`, {} and `{}`.", whole.display(), routes[0], routes[1]),
    );
    assert_unmarked(&world);
    world.git(&["rm", "-r", "--quiet", "app", "src/auth"]);
    assert_eq!(hit(&world)["stale"], json!(["src/auth/session.py", routes[0], routes[1]]));
}

#[test]
fn two_detached_commits_are_not_one_branch() {
    let world = shop();
    world.git(&["checkout", "--quiet", "--detach"]);
    commit(&world, "src/keys.py", "def load_keys(): pass\n");
    world.remember("Tokens", "Tokens are rotated with `load_keys` of `src/keys.py`.");
    world.git(&["rm", "--quiet", "src/keys.py"]);
    commit_all(&world, "Drop the keys");
    assert_eq!(hit(&world)["stale"], json!(["src/keys.py", "load_keys"]));
    world.git(&["checkout", "--quiet", "--detach", "main"]);
    assert_unmarked(&world);
}

#[test]
fn an_inherited_note_is_stale_where_git_saw_the_file_go() {
    let world = shop();
    world.git(&["rm", "--quiet", "src/auth/session.py"]);
    commit_all(&world, "Drop sessions");
    world.put("tokens.md", "Tokens are rotated in `src/auth/session.py` and `src/never/there.py`.\n");
    assert_eq!(hit(&world)["stale"], json!(["src/auth/session.py"]));
}

#[test]
fn doubtful_absences_raise_no_alarm() {
    let world = shop();
    commit(&world, ".gitignore", "/src/schema.py\n");
    world.git(&["branch", "older"]);
    commit(&world, "src/keys.py", "def load_keys(): pass\n");
    files::write(world.project.join("src/schema.py"), "");
    world.remember(
        "Tokens",
        "Tokens are rotated with `load_keys` of `src/keys.py`, `src/schema.py` and `src/later.py`.",
    );
    fs::remove_file(world.project.join("src/schema.py")).unwrap();
    assert_unmarked(&world);
    world.git(&["checkout", "--quiet", "older"]);
    assert_unmarked(&world);
}

#[test]
fn an_older_version_of_a_file_and_a_sparse_checkout_raise_no_alarm() {
    let world = shop();
    world.git(&["branch", "older"]);
    commit(&world, "src/auth/session.py", &SESSION.replace("user.id", "user.key"));
    world.remember("Tokens", NOTE);
    world.git(&["checkout", "--quiet", "older"]);
    assert_unmarked(&world);
    commit(&world, "src/auth/session.py", &SESSION.replace("user.id", "user.name"));
    assert_has(&text(&world), "has changed since");

    world.git(&["checkout", "--quiet", "main"]);
    world.git(&["sparse-checkout", "set", "src/other"]);
    assert!(!world.project.join("src/auth").exists());
    assert_unmarked(&world);
}

#[test]
fn a_dream_does_not_make_a_stale_note_look_fresh() {
    let world = shop();
    world.put("tokens.md", format!("{NOTE} We found that yesterday.\n"));
    assert_unmarked(&world);
    commit(&world, "src/auth/session.py", "def other(): pass\n");
    assert_eq!(world.json(&["dream"])["status"], "applied");
    assert_has(&world.read("tokens.md"), "yesterday (");
    assert_has(&text(&world), "rotate_token is gone; src/auth/session.py has changed since");
}

#[test]
fn a_note_from_a_branch_is_labelled_elsewhere_until_that_is_merged_in_any_way() {
    let merges: [&[&str]; 3] = [&["merge", "--no-ff", "--no-commit"], &["merge", "--squash"], &["cherry-pick", "-n"]];
    for merge in merges {
        let world = shop();
        world.git(&["worktree", "add", "--quiet", "-b", "keys", "../keys"]);
        let branch = world.at(world.home.join("keys"));
        files::write(branch.project.join("src/keys.py"), "def load_keys(): pass\n");
        branch.remember("Tokens", "Tokens are rotated with `load_keys` of `src/keys.py`.");
        assert_eq!(hit(&world)["unmerged_branch"], "keys", "work in progress");
        commit_all(&branch, "Load keys");
        commit(&world, "src/main.py", "print('moved on')\n");
        assert_unmarked(&branch);
        assert_has(&text(&world), "Check: written on the unmerged branch keys.");
        assert_eq!(world.json(&["dream", "--dry-run"])["stale"], json!([]));

        world.git(&[merge, &["keys"]].concat());
        commit_all(&world, "Take in the work");
        assert_unmarked(&world);
        world.git(&["rm", "--quiet", "src/keys.py"]);
        assert_eq!(hit(&world)["stale"], json!(["src/keys.py", "load_keys"]));
    }
}

#[test]
fn a_note_saved_by_an_editor_gets_the_branch_only_if_it_is_newer_than_the_switch() {
    let world = shop();
    world.git(&["checkout", "--quiet", "-b", "keys"]);
    commit(&world, "src/keys.py", "");
    world.put("tokens.md", "Tokens are rotated daily.\n");
    world.put("old.md", "Invoices are numbered.\n");
    files::set_modified(world.memory().join("old.md"), "2020-01-01T00:00:00Z");
    world.succeeds(&["index", "--mode", "keyword"]);
    world.git(&["checkout", "--quiet", "main"]);
    world.git(&["pack-refs", "--all"]);
    assert_eq!(hit(&world)["unmerged_branch"], "keys");
    assert_eq!(world.search("invoices", &[])[0]["unmerged_branch"], Value::Null);
}

#[test]
fn a_note_that_claude_code_saved_in_a_worktree_gets_that_branch() {
    let world = shop();
    world.git(&["worktree", "add", "--quiet", "-b", "keys", "../keys"]);
    let branch = world.at(world.home.join("keys"));
    commit(&branch, "src/keys.py", "");
    branch.conversation("talk").user("Save that.");
    world.put("tokens.md", "---\noriginSessionId: talk\n---\nTokens are rotated in `src/keys.py`.\n");
    files::set_modified(world.memory().join("tokens.md"), "2027-01-15T09:00:05Z");
    assert_eq!(hit(&world)["unmerged_branch"], "keys");
}

#[test]
fn a_plain_folder_is_checked_too() {
    let world = World::new();
    let world = world.at(world.home.join("plain"));
    files::write(world.project.join("src/auth/session.py"), SESSION);
    world.remember("Tokens", "Tokens are rotated in `session.py`.");
    fs::remove_file(world.project.join("src/auth/session.py")).unwrap();
    assert_eq!(hit(&world)["stale"], json!(["session.py"]));
}
