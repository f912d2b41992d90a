//! Other tools that consolidate the same folder. They take no lock of ours, and their changes have no undo.

use std::path::Path;

use dreamkeep_core::Places;
use dreamkeep_core::config::AutoDream;
use dreamkeep_core::memory::Health;

use super::Check;
use crate::setup::read_settings;

const SUBJECT: &str = "other tools";
/// An OpenCode plugin that dreams in Claude Code's memory folders.
const OPENCODE_RIVAL: &str = "opencode-claude-memory";

/// A tool, and how to stop it.
type Rival = (String, String);

pub fn examine(places: &Places, health: &Health) -> Vec<Check> {
    let folder = Path::new(&health.status.memory_dir);
    let competing_tools = [claude(places, health), opencode(places, folder), codex(places, folder), trace(folder)];
    let mut checks: Vec<_> = competing_tools.into_iter().flatten().map(|rival| check(rival, health)).collect();
    if checks.is_empty() {
        checks.push(Check::ok(SUBJECT, "none was seen to consolidate this folder"));
    }
    checks
}

fn check((tool, stop): Rival, health: &Health) -> Check {
    if health.settings.dream.auto == AutoDream::Off {
        return Check::ok(SUBJECT, format!("{tool} consolidates this folder, and dreamkeep does not"));
    }
    let fix = format!("{stop}, or run `dreamkeep config set dream.auto off`");
    Check::warning(SUBJECT, format!("{tool} also consolidates this folder"), fix)
}

fn claude(places: &Places, health: &Health) -> Option<Rival> {
    let project = Path::new(&health.status.checkout).join(".claude");
    // In Claude Code's order of precedence.
    let files = [
        places.claude_managed.join("managed-settings.json"),
        project.join("settings.local.json"),
        project.join("settings.json"),
        places.claude.join("settings.json"),
    ];
    let first = |key: &str| {
        files.iter().map(|file| (file, read_settings(file)[key].take())).find(|(_, value)| !value.is_null())
    };
    let (file, _) = first("autoDreamEnabled").filter(|(_, is_on)| *is_on == true && health.is_loaded_by_claude)?;
    Some(("Claude Code's auto-dream".into(), format!("set `autoDreamEnabled` to false in {}", file.display())))
}

fn opencode(places: &Places, folder: &Path) -> Option<Rival> {
    let files = ["opencode.json", "opencode.jsonc"].map(|name| places.opencode_config.join(name));
    let lists_it = |file: &&_| {
        let settings = read_settings(Path::new(file));
        ["plugin", "plugins"].iter().any(|key| settings[key].to_string().contains(OPENCODE_RIVAL))
    };
    let file = files.iter().find(lists_it).filter(|_| folder.starts_with(&places.claude))?;
    Some((format!("The plugin {OPENCODE_RIVAL}"), format!("remove it from {}", file.display())))
}

fn codex(places: &Places, folder: &Path) -> Option<Rival> {
    let file = places.codex.join("config.toml");
    let is_on =
        folder.starts_with(places.codex.join("memories")) && read_settings(&file)["features"]["memories"] == true;
    is_on.then(|| ("Codex's own memory".into(), format!("set `features.memories` to false in {}", file.display())))
}

/// Such tools leave a hidden lock or log in the folder. A provider can switch one on with no setting to show for it.
fn trace(folder: &Path) -> Option<Rival> {
    let mut names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_trace = |name: &String| {
        name.starts_with('.') && !name.contains("dreamkeep") && (name.contains("consolidat") || name.contains("dream"))
    };
    let name = names.find(is_trace)?;
    Some((format!("The tool that left `{name}`"), "switch that tool off and delete the file".into()))
}
