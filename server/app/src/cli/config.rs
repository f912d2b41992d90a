//! `config` and its subcommands.

use clap::Subcommand;
use dreamkeep_core::{Memory, Result};
use serde_json::json;

use super::output::Output;

#[derive(Debug, Subcommand)]
pub enum ConfigAction {
    /// Show every setting in force
    #[command(after_help = "Example:\n  dreamkeep config list")]
    List,
    /// Show one setting
    #[command(after_help = "Example:\n  dreamkeep config get dream.auto")]
    Get {
        /// As `config list` names it
        key: String,
    },
    /// Change a setting. The value is read as TOML, else as a string
    #[command(
        after_help = "Examples:\n  dreamkeep config set dream.auto review\n  dreamkeep config set search.mode keyword --local"
    )]
    Set {
        /// As `config list` names it
        key: String,
        /// Such as true, 30, review or '["a", "b"]'
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// For this project only
        #[arg(long)]
        local: bool,
    },
    /// Return a setting to its default
    #[command(after_help = "Example:\n  dreamkeep config unset dream.auto")]
    Unset {
        /// As `config list` names it
        key: String,
        /// For this project only
        #[arg(long)]
        local: bool,
    },
}

pub fn run(memory: &Memory, action: ConfigAction, output: &Output) -> Result<()> {
    let (key, is_edit) = match action {
        ConfigAction::List => {
            let values = memory.setting_values()?;
            let lines: Vec<String> = values.iter().map(|(key, value)| format!("{key} = {value}")).collect();
            return output.print(&values, &lines.join("\n"), &[]);
        }
        ConfigAction::Get { key } => (key, false),
        ConfigAction::Set { key, value, local } => memory.set(&key, Some(&value), local).map(|()| (key, true))?,
        ConfigAction::Unset { key, local } => memory.set(&key, None, local).map(|()| (key, true))?,
    };
    // Unsetting is how a key that is no setting gets out of the file.
    let value = if is_edit { memory.setting(&key).unwrap_or_default() } else { memory.setting(&key)? };
    let text = if is_edit {
        format!("{key} = {value}")
    } else {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    };
    output.print(&json!({ "key": key, "value": value }), &text, &[])
}
