//! Gemini CLI.

use dreamkeep_core::Places;
use dreamkeep_core::sessions::Agent;
use dreamkeep_core::tools::Role;
use serde_json::json;

use super::{Context, HOOK_SECONDS, Obstacle, Target, hooks, switches};
use crate::setup::{NAME, bundle};

const SETTINGS: &str = "settings.json";
/// `BeforeTool` cannot add to what the model sees.
const EVENTS: [&str; 4] = ["SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"];

pub(super) fn targets(context: &Context) -> Vec<Target> {
    let folder = &context.places.gemini;
    let mut handler = context.handler(Agent::Gemini, HOOK_SECONDS * 1000);
    handler["name"] = json!(NAME);
    let server = context.server("mcpServers", json!({}), &[]);
    vec![
        Target::entries(folder.join(SETTINGS), [server].into_iter().chain(hooks(EVENTS, &handler))),
        Target::whole(folder.join("policies").join("dreamkeep.toml"), "allow rules", policy())
            .only_if(context.allows_reads),
    ]
}

pub(super) fn obstacles(places: &Places) -> Vec<Obstacle> {
    switches(&places.gemini.join(SETTINGS), &[("hooksConfig.enabled", false, "all hooks")])
}

/// The priority is low, so that any rule of the user's wins.
fn policy() -> String {
    let rule =
        |tool| format!("\n[[rule]]\nmcpName = \"{NAME}\"\ntoolName = \"{tool}\"\ndecision = \"allow\"\npriority = 1\n");
    format!("# {}\n{}", bundle::notice(), Role::ReadOnly.tool_names().map(rule).collect::<String>())
}
