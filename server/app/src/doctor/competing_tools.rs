//! Other tools that consolidate the same folder. They take no lock of ours, and their changes have no undo.

use std::path::Path;

use dreamkeep_core::Places;
use dreamkeep_core::config::AutoDream;
use dreamkeep_core::memory::Health;

use super::Check;
use crate::agents::{Client, CompetingTool};

const SUBJECT: &str = "other tools";

pub fn examine(places: &Places, health: &Health) -> Vec<Check> {
    let of_agents = Client::ALL.into_iter().filter_map(|client| client.competing_tool(places, health));
    let tools = of_agents.chain(trace(Path::new(&health.status.memory_dir)));
    let mut checks: Vec<_> = tools.map(|tool| check(tool, health)).collect();
    if checks.is_empty() {
        checks.push(Check::ok(SUBJECT, "none was seen to consolidate this folder"));
    }
    checks
}

fn check(CompetingTool { name, how_to_stop }: CompetingTool, health: &Health) -> Check {
    if health.settings.dream.auto == AutoDream::Off {
        return Check::ok(SUBJECT, format!("{name} consolidates this folder, and dreamkeep does not"));
    }
    let fix = format!("{how_to_stop}, or run `dreamkeep config set dream.auto off`");
    Check::warning(SUBJECT, format!("{name} also consolidates this folder"), fix)
}

/// Such tools leave a hidden lock or log in the folder. A provider can switch one on with no setting to show for it.
fn trace(folder: &Path) -> Option<CompetingTool> {
    let mut names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_trace = |name: &String| {
        name.starts_with('.') && !name.contains("dreamkeep") && (name.contains("consolidat") || name.contains("dream"))
    };
    let name = names.find(is_trace)?;
    Some(CompetingTool {
        name: format!("The tool that left `{name}`"),
        how_to_stop: "switch that tool off and delete the file".into(),
    })
}
