//! OpenCode 1 and 2, which share one configuration and one plugin, and call tools unasked.

use std::path::PathBuf;

use dreamkeep_core::Places;
use serde_json::json;

use super::{Context, Obstacle, Target, switches};
use crate::setup::config_edit::ConfigEdit;
use crate::setup::{NAME, bundle, read_settings};

pub(super) fn targets(context: &Context) -> Vec<Target> {
    let entry = json!({ "type": "local", "command": context.launch.words(&["serve"]) });
    let (file, at) = (config_file(context.places), servers_key(context.places));
    let plugin = context.places.opencode_config.join("plugins").join("dreamkeep.js");
    vec![
        Target::entries(file, [ConfigEdit::Server { at: at.into(), entry }]),
        Target::whole(plugin, "plugin", bundle::opencode_plugin(context.launch)),
    ]
}

pub(super) fn obstacles(places: &Places) -> Vec<Obstacle> {
    let known = [
        ("mcp.dreamkeep.enabled", false, "the MCP server"),
        ("mcp.servers.dreamkeep.disabled", true, "the MCP server"),
    ];
    switches(&config_file(places), &known)
}

/// Both files are read, so the one that has our entry keeps it.
fn config_file(places: &Places) -> PathBuf {
    let files = ["opencode.jsonc", "opencode.json"].map(|name| places.opencode_config.join(name));
    let has_entry = |file: &&PathBuf| {
        let servers = read_settings(file)["mcp"].take();
        !(servers[NAME].is_null() && servers["servers"][NAME].is_null())
    };
    files.iter().find(has_entry).or(files.iter().find(|file| file.exists())).unwrap_or(&files[1]).clone()
}

/// Both versions read `mcp`. A file that has moved on to version 2's `mcp.servers` keeps to that.
fn servers_key(places: &Places) -> &'static str {
    let mcp = read_settings(&config_file(places))["mcp"].take();
    let has_moved_on = mcp["servers"].is_object() && !mcp["servers"]["type"].is_string() && mcp[NAME].is_null();
    if has_moved_on { "mcp.servers" } else { "mcp" }
}
