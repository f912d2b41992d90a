//! OpenClaw.

use dreamkeep_core::Places;
use serde_json::json;

use super::{Context, Obstacle, Target, switches};
use crate::setup::config_edit::ConfigEdit;
use crate::setup::{NAME, bundle, read_settings};

pub(super) fn targets(context: &Context) -> Vec<Target> {
    let (file, plugin) =
        (context.places.openclaw_config.clone(), context.places.openclaw.join("extensions").join(NAME));
    let switch_on = |key: &str| ConfigEdit::Setting { at: format!("plugins.entries.{NAME}.{key}"), value: json!(true) };
    let mut edits = vec![
        context.server("mcp.servers", json!({}), &[]),
        switch_on("enabled"),
        switch_on("hooks.allowConversationAccess"),
    ];
    // Starting this list would shut out every other plugin.
    if read_settings(&file)["plugins"]["allow"].as_array().is_some_and(|allowed| !allowed.is_empty()) {
        edits.push(ConfigEdit::Item { at: "plugins.allow".into(), item: json!(NAME) });
    }
    vec![
        Target::whole(plugin.join("index.js"), "plugin", bundle::openclaw_plugin(context.launch)),
        Target::whole(plugin.join("package.json"), "plugin's package", bundle::OPENCLAW_PACKAGE.into()),
        Target::whole(plugin.join("openclaw.plugin.json"), "plugin's manifest", bundle::OPENCLAW_MANIFEST.into()),
        Target::entries(file, edits),
    ]
}

pub(super) fn obstacles(places: &Places) -> Vec<Obstacle> {
    let known = [
        ("plugins.enabled", false, "all plugins"),
        ("plugins.entries.dreamkeep.enabled", false, "the plugin"),
        ("plugins.entries.dreamkeep.hooks.allowConversationAccess", false, "the plugin's hooks"),
        ("plugins.entries.dreamkeep.hooks.allowPromptInjection", false, "recall"),
        ("mcp.servers.dreamkeep.enabled", false, "the MCP server"),
    ];
    switches(&places.openclaw_config, &known)
}
