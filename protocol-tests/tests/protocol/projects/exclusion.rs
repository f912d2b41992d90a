//! What `sessions.exclude` keeps out of the archive.

use std::path::Path;

use crate::prelude::*;

fn archived(world: &World) -> Vec<String> {
    let matches = world.grep("merger", &["--all-projects"]);
    let mut sessions: Vec<_> = matches.each("session").into_iter().map(str::to_owned).collect();
    sessions.sort();
    sessions
}

#[track_caller]
fn assert_none_was_archived(world: &World) {
    assert_eq!(crate::doctor::findings(world, "sessions.exclude"), "");
}

fn codex_session(world: &World, id: &str, directory: &Path, remote: &str) {
    let meta = json!({ "id": id, "cwd": directory, "source": "cli", "history_mode": "paginated", "git": { "repository_url": remote } });
    let item = json!({ "type": "UserMessage", "id": id, "content": [{ "type": "text", "text": "Plan the merger." }] });
    let records = [("session_meta", meta), ("event_msg", json!({ "type": "item_completed", "item": item }))];
    let lines = records.map(|(kind, payload)| {
        format!("{}\n", json!({ "timestamp": "2027-01-14T10:00:00Z", "type": kind, "payload": payload }))
    });
    files::write(world.home.join(format!(".codex/sessions/2027/01/14/rollout-{id}.jsonl")), lines.concat());
}

#[test]
fn a_projects_list_adds_to_the_general_one_and_holds_whoever_imports() {
    let world = World::new();
    let legal = world.repository("legal");
    world.succeeds(&["config", "set", "sessions.exclude", "~/clients/*"]);
    legal.succeeds(&["config", "set", "--local", "sessions.exclude", "."]);
    world.repository("clients/acme").conversation("client").user("Plan the merger.");
    legal.at("cases").conversation("legal").user("Plan the merger.");
    world.conversation("open").user("Plan the merger.");
    world.succeeds(&["daemon", "run", "--once"]);
    assert_eq!([archived(&world), archived(&legal)], [["open"]; 2]);
    assert_none_was_archived(&world);
}

#[test]
fn the_worktrees_of_an_excluded_project_stay_out_also_once_they_are_deleted() {
    let world = World::new();
    world.succeeds(&["config", "set", "sessions.exclude", "~/clients"]);
    let acme = world.repository("clients/acme");
    acme.git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    acme.git(&["remote", "add", "origin", "git@example.com:acme/app.git"]);
    acme.git(&["worktree", "add", "--quiet", "../../feature"]);
    world.at(world.home.join("feature/src")).conversation("living").user("Plan the merger.");
    let codex = world.at(world.home.join(".codex/worktrees/a1b2/acme"));
    codex.conversation("by-name").user("Plan the merger.");
    fs::remove_dir(&codex.project).unwrap();
    codex_session(&world, "by-remote", &world.home.join("gone/one"), "https://example.com/acme/app");
    codex_session(&world, "open", &world.home.join("gone/two"), "https://example.com/dev/shop");
    assert_eq!(archived(&world), ["open"]);

    acme.git(&["worktree", "remove", "--force", "../../feature"]);
    assert_eq!(archived(&world), ["open"]);
    assert_none_was_archived(&world);
    world.succeeds(&["config", "unset", "sessions.exclude"]);
    assert_eq!(archived(&world), ["by-name", "by-remote", "living", "open"]);
}

#[test]
fn a_projects_plain_path_covers_the_roots_of_its_worktrees() {
    let world = World::new();
    world.succeeds(&["config", "set", "sessions.exclude", "~/acme"]);
    let acme = world.repository("acme");
    acme.git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    acme.git(&["remote", "add", "origin", "git@example.com:acme/app.git"]);
    acme.git(&["worktree", "add", "--quiet", "../feature"]);
    world.at(world.home.join("feature")).conversation("living").user("Plan the merger.");
    codex_session(&world, "by-name", &world.home.join(".codex/worktrees/a1b2/acme"), "https://example.com/acme/app");
    codex_session(&world, "by-remote", &world.home.join("gone"), "https://example.com/acme/app");
    codex_session(&world, "with-slash", &acme.project.join(""), "https://example.com/acme/app");
    world.repository("acme-site").conversation("open").user("Plan the merger.");
    assert_eq!(archived(&world), ["open"]);
    assert_none_was_archived(&world);
}

#[test]
fn turns_in_an_excluded_project_stay_out_of_a_session_that_began_elsewhere() {
    let world = World::new();
    world.succeeds(&["config", "set", "sessions.exclude", "~/acme inc"]);
    let acme = world.repository("acme inc").project.clone();
    let open = &world.project;
    let lines = |records: &[Value]| records.iter().map(|record| format!("{record}\n")).collect::<String>();

    let mut talk = world.conversation("claude");
    talk.user("Hello.");
    let prompt =
        |cwd: &Path, text: &str| json!({ "type": "user", "uuid": text, "cwd": cwd, "message": { "content": text } });
    let queue =
        |operation: &str| json!({ "type": "queue-operation", "operation": operation, "content": "merger, queued" });
    let records = [prompt(&acme.join("src"), "merger"), queue("enqueue"), queue("remove"), prompt(open, "back again")];
    files::append(&talk.path, lines(&records));

    let line = |kind: &str, payload: Value| json!({ "type": kind, "payload": payload });
    let said = |text: &str| line("event_msg", json!({ "type": "user_message", "message": text }));
    let arguments = json!({ "cmd": "cat merger", "workdir": acme }).to_string();
    let older = [
        line("session_meta", json!({ "id": "older", "cwd": open })),
        line("turn_context", json!({ "cwd": acme })),
        said("merger"),
        line("turn_context", json!({ "cwd": open })),
        line("response_item", json!({ "type": "function_call", "call_id": "c", "arguments": arguments })),
        line("response_item", json!({ "type": "function_call_output", "call_id": "c", "output": "merger" })),
        said("back again"),
    ];
    let url = format!("file:///{}", acme.to_string_lossy().trim_start_matches('/').replace(' ', "%20"));
    let ran = |cwd: Value, output: &str| {
        let item = json!({ "type": "CommandExecution", "id": output, "command": "ls", "cwd": cwd, "aggregated_output": output });
        line("event_msg", json!({ "type": "item_completed", "item": item }))
    };
    let meta = line("session_meta", json!({ "id": "newer", "cwd": open }));
    let newer = [meta, ran(json!(url), "merger"), ran(json!(open), "back again")];
    files::write(world.home.join(".codex/sessions/rollout-older.jsonl"), lines(&older));
    files::write(world.home.join(".codex/sessions/rollout-newer.jsonl"), lines(&newer));

    assert_eq!(archived(&world), NOTHING);
    assert_eq!(world.grep("back again", &[]).items().len(), 3);
}

#[cfg(unix)]
#[test]
fn a_link_in_the_glob_or_in_the_directory_changes_nothing() {
    let world = World::new();
    let link = |target: &str, name: &str| {
        let real = world.at(world.home.join(target));
        fs::create_dir_all(world.home.join(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&real.project, world.home.join(name)).unwrap();
        real
    };
    link("disk/legal", "legal").at("cases").conversation("linked-glob").user("Plan the merger.");
    link("disk/acme", "clients/acme").conversation("linked-match").user("Plan the merger.");
    link("clients/zeta", "shortcut");
    world.at(world.home.join("shortcut")).conversation("linked-directory").user("Plan the merger.");
    world.conversation("open").user("Plan the merger.");
    world.succeeds(&["config", "set", "sessions.exclude", r#"["~/legal/", "~/clients/*"]"#]);
    assert_eq!(archived(&world), ["open"]);
    assert_none_was_archived(&world);
}

#[test]
fn what_was_archived_before_is_hidden_and_named_but_not_erased() {
    let world = World::new();
    world.conversation("early").user("Plan the merger.");
    assert_eq!(world.search("merger", &[]).items().len(), 1);
    world.succeeds(&["config", "set", "sessions.exclude", "~/shop"]);
    assert_eq!(world.search("merger", &[]), json!([]));
    assert_eq!(archived(&world), NOTHING);
    assert_has(&crate::doctor::findings(&world, "sessions.exclude"), "holds 1 session from before");
    fs::remove_dir_all(world.claude_folder()).unwrap();
    world.succeeds(&["config", "unset", "sessions.exclude"]);
    assert_eq!(archived(&world), ["early"]);
}
