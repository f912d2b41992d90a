//! Several Claude Code profiles on one machine, and what an earlier `setup` recorded.

use std::path::Path;

use crate::prelude::*;

fn profile(world: &World, name: &str) -> World {
    let folder = world.home.join(name);
    fs::create_dir_all(&folder).unwrap();
    world.with_variable("CLAUDE_CONFIG_DIR", folder.to_str())
}

#[test]
fn each_profile_keeps_its_own_folders_until_both_are_uninstalled() {
    let world = World::new();
    let names = ["work", "leisure"];
    for name in names.into_iter().chain(names) {
        profile(&world, name).succeeds(&["setup", "--yes"]);
    }
    for name in names {
        let servers = crate::setup::parsed(&world, &format!("{name}/.claude.json"));
        let pin_file = servers["mcpServers"]["dreamkeep"]["args"][1].text();
        let settings = crate::setup::read(&world, &format!("{name}/settings.json"));
        assert_has(&settings, json!(pin_file).to_string().trim_matches('"'));

        world.succeeds(&["--places", pin_file, "remember", &format!("The walrus is for {name}."), "--title", name]);
        let status = world.json(&["--places", pin_file, "status"]);
        assert!(Path::new(status["memory_dir"].text()).starts_with(world.home.join(name)), "{status}");
        let shell = profile(&world, name);
        assert_eq!(shell.search("walrus", &[]).each("path"), [format!("{name}.md")]);
        for subject in ["folders", "claude-code"] {
            assert_has(&crate::doctor::findings(&shell, subject), "ok: ");
        }
    }
    world.succeeds(&["uninstall", "--yes"]);
    for name in names {
        assert!(!world.home.join(name).join(".claude.json").exists());
        assert!(!world.home.join(name).join("settings.json").exists());
    }
}

#[test]
fn what_setup_recorded_in_data_format_1_is_still_taken_out() {
    let world = World::new();
    let settings = world.home.join(".claude/settings.json");
    let rule = "mcp__dreamkeep__memory_search";
    files::write(&settings, json!({ "permissions": { "allow": ["Bash(ls)", rule] } }).to_string());
    let added = json!([{ "kind": "item", "at": "permissions.allow", "item": rule }]);
    let file = json!({ "client": "claude-code", "wishes": added, "original": null, "untouched": null });
    let record =
        json!({ "program": null, "allows_reads": true, "files": { settings.to_str().unwrap(): file }, "folders": [] });
    files::write(world.data().join("setup/record.json"), record.to_string());
    world.succeeds(&["uninstall", "--yes"]);
    assert_eq!(
        crate::setup::parsed(&world, ".claude/settings.json"),
        json!({ "permissions": { "allow": ["Bash(ls)"] } })
    );
}
