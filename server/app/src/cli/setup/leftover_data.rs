//! What is left after `uninstall`. It is the user's data, so it is listed and never deleted.

use std::path::PathBuf;

use dreamkeep_core::{Memory, Places, disk};
use indicatif::DecimalBytes;
use serde::Serialize;

use super::text;
use crate::agents::Client;

const ADVICE: &str = "\
`dreamkeep export DIR` writes it all out as plain files. Claude Code goes on using the notes in its own folders.
The data folder holds the only copy of conversations that agents have since deleted; a later dreamkeep reads it as it is.
To erase, delete the folders. Remove the program itself the way that you installed it.";

#[derive(Serialize)]
#[serde(transparent)]
pub struct LeftoverData(Vec<Folder>);

#[derive(Serialize)]
struct Folder {
    holds: &'static str,
    path: PathBuf,
    bytes: u64,
}

impl LeftoverData {
    pub fn find(memory: &Memory) -> Self {
        let places = memory.places();
        let notes = memory.memory_folders();
        let notes = notes.inspect_err(|error| tracing::warn!("cannot list the memory folders: {}", error.message));
        let notes = notes.into_iter().flatten().map(|folder| ("notes and logs", folder));
        let own = [
            ("archive, history and backups", places.data.clone()),
            ("settings", places.config.clone()),
            ("indexes and models, safe to delete", places.cache.clone()),
        ];
        let folders = notes.chain(own).filter(|(_, path)| path.is_dir());
        Self(folders.map(|(holds, path)| Folder { holds, bytes: disk::size(&path.join(".")), path }).collect())
    }

    pub fn text(&self, places: &Places) -> String {
        let row = |folder: &Folder| {
            format!(
                "{:>12}  {} ({})\n",
                DecimalBytes(folder.bytes).to_string(),
                text::path(places, &folder.path),
                folder.holds
            )
        };
        let plugin = match Client::ClaudeCode.has_marketplace_plugin(places) {
            true => "\nClaude Code still has the plugin: run `claude plugin uninstall dreamkeep`.",
            false => "",
        };
        if self.0.is_empty() {
            return format!("No data remains.{plugin}");
        }
        format!("This data remains:\n{}{ADVICE}{plugin}", self.0.iter().map(row).collect::<String>())
    }
}
