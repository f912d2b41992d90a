//! Claude Code. `setup` always wires the server and hooks; the plugin's own then stand down.

use std::path::PathBuf;

use dreamkeep_core::Places;
use dreamkeep_core::sessions::Agent;
use dreamkeep_core::tools::Role;
use serde_json::json;

use super::{Context, EVENTS, HOOK_SECONDS, Obstacle, Target, hooks, switches};
use crate::setup::config_edit::{ConfigEdit, hooks_by};
use crate::setup::launch::Author;
use crate::setup::{NAME, bundle, read_settings};

pub(super) fn targets(context: &Context) -> Vec<Target> {
    let places = context.places;
    let mut handler = context.handler(Agent::ClaudeCode, HOOK_SECONDS);
    // There, the shell is Git Bash or PowerShell, and no line suits both. Elsewhere a line is safer:
    // programs that read these hooks without knowing `args` would start us with none.
    if cfg!(windows) {
        let words = context.launch.hook(Agent::ClaudeCode);
        (handler["command"], handler["args"]) = (json!(words[0]), json!(words[1..]));
    }
    let rules = Role::ReadOnly.tool_names().filter(|_| context.allows_reads);
    let rules = rules
        .map(|tool| ConfigEdit::Item { at: "permissions.allow".into(), item: json!(format!("mcp__{NAME}__{tool}")) });
    let lacks_plugin = !claude_has_plugin(places);
    vec![
        Target::entries(places.claude_servers.clone(), [context.server("mcpServers", json!({ "type": "stdio" }), &[])]),
        Target::entries(settings_file(places), hooks(EVENTS, &handler).into_iter().chain(rules)),
        Target::whole(
            places.claude.join("skills").join("recall").join("SKILL.md"),
            "recall skill",
            bundle::recall_skill(),
        )
        .only_if(lacks_plugin),
        Target::whole(places.claude.join("commands").join("dream.md"), "/dream command", bundle::dream_command())
            .only_if(lacks_plugin),
    ]
}

pub(super) fn obstacles(places: &Places) -> Vec<Obstacle> {
    let all_off = ("disableAllHooks", true, "all hooks");
    let managed = [all_off, ("allowManagedHooksOnly", true, "the hooks of users")];
    [
        switches(&settings_file(places), &[all_off]),
        switches(&places.claude_managed.join("managed-settings.json"), &managed),
    ]
    .concat()
}

/// Whether the user's own settings, apart from any plugin, run our hooks.
pub fn claude_has_hooks(places: &Places) -> bool {
    let settings = read_settings(&settings_file(places));
    let is_hooked = |event| [Author::Setup, Author::User].iter().any(|&by| !hooks_by(by, &settings, event).is_empty());
    EVENTS.into_iter().any(is_hooked)
}

/// The same for our server.
pub fn claude_has_server(places: &Places) -> bool {
    let settings = read_settings(&places.claude_servers);
    let mut servers = settings["mcpServers"].as_object().into_iter().flatten();
    servers.any(|(name, entry)| name == NAME || Author::of(entry, "serve") != Author::Stranger)
}

pub fn claude_has_plugin(places: &Places) -> bool {
    let settings = read_settings(&settings_file(places));
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(id, is_enabled)| id.split('@').next() == Some(NAME) && *is_enabled == true)
}

fn settings_file(places: &Places) -> PathBuf {
    places.claude.join("settings.json")
}
