//! Chooses a project's memory folder, and keeps the choice so that memory never seems to vanish.

use std::path::{Path, PathBuf};

use super::registry::text;
use super::{Project, Registry};
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::{disk, encoding, limits};

/// Claude Code cuts a longer folder name and adds a hash of its own.
const CLAUDE_NAME_LIMIT: usize = 200;
const RELOCATION: &str = "autoMemoryDirectory";

/// Where a project's notes are.
#[derive(Debug, Clone)]
pub(crate) struct MemoryFolders {
    /// The folder that new notes go to.
    pub main: PathBuf,
    /// Claude Code's folders for this project, where they are not the main one.
    pub others: Vec<PathBuf>,
}

impl Registry {
    /// The folders of `project`. `chosen` comes from a flag or a setting, and stands alone.
    pub(crate) fn memory_folders(
        &self,
        places: &Places,
        project: &Project,
        chosen: Option<&Path>,
    ) -> Result<MemoryFolders> {
        if let Some(main) = chosen {
            return Ok(MemoryFolders { main: main.to_owned(), others: Vec::new() });
        }
        let relocated = relocated_claude_folder(places);
        let claude = match &relocated {
            Some(folder) => Some(folder.clone()),
            None => self.own_claude_folder(places, project)?,
        };
        let claimed =
            self.pairs("SELECT path, project FROM claude_folders WHERE project = ? ORDER BY rowid", [&project.id])?;
        let mut others: Vec<PathBuf> =
            relocated.into_iter().chain(claimed.into_iter().map(|(path, _)| path.into())).collect();
        others.retain(|folder| folder.is_dir());

        let recorded = self.value("SELECT memory_dir FROM projects WHERE id = ?", &project.id)?;
        let ours = places.data.join("projects").join(&project.id).join("memory");
        let main = match recorded {
            // Ours is recorded relative to `data/`, so that a restored backup works from anywhere.
            Some(recorded) => places.data.join(recorded),
            // Notes that were put there by hand have made the choice, though no write of ours has recorded it.
            None if holds_something(&ours) => ours,
            None => others.first().cloned().or(claude).unwrap_or(ours),
        };
        others.retain(|folder| *folder != main);
        Ok(MemoryFolders { main, others })
    }

    /// As [`Self::memory_folders`], and makes the choice final. Call it before a write.
    pub(crate) fn settle_memory_folders(
        &self,
        places: &Places,
        project: &Project,
        chosen: Option<&Path>,
    ) -> Result<MemoryFolders> {
        let is_settled =
            chosen.is_some() || self.value("SELECT memory_dir FROM projects WHERE id = ?", &project.id)?.is_some();
        if !is_settled {
            if let Some(folder) = default_claude_folder(places, &project.root) {
                self.claim(&folder, project)?;
            }
            let main = self.memory_folders(places, project, None)?.main;
            let recorded = text(main.strip_prefix(&places.data).unwrap_or(&main));
            self.db.execute(
                "UPDATE projects SET memory_dir = ? WHERE id = ? AND memory_dir IS NULL",
                [&recorded, &project.id],
            )?;
        }
        self.memory_folders(places, project, chosen)
    }

    /// Claude Code's folder for `project`, unless a project whose name collides has it.
    fn own_claude_folder(&self, places: &Places, project: &Project) -> Result<Option<PathBuf>> {
        let Some(folder) = default_claude_folder(places, &project.root) else { return Ok(None) };
        let owner = || self.value("SELECT project FROM claude_folders WHERE path = ?", &text(&folder));
        if owner()?.is_none() && holds_something(&folder) {
            self.claim(&folder, project)?;
        }
        Ok(owner()?.is_none_or(|owner| owner == project.id).then_some(folder))
    }

    fn claim(&self, folder: &Path, project: &Project) -> Result<()> {
        self.db.execute("INSERT OR IGNORE INTO claude_folders VALUES (?, ?)", [&text(folder), &project.id])?;
        Ok(())
    }
}

impl Project {
    /// The folder whose `MEMORY.md` Claude Code puts into its context by itself, unless that is switched off.
    pub(crate) fn folder_that_claude_loads(&self, places: &Places) -> Option<PathBuf> {
        let local = ["settings.local.json", "settings.json"].map(|name| self.checkout.join(".claude").join(name));
        let [managed, user] = trusted_claude_settings(places);
        let mut files = [managed].into_iter().chain(local).chain([user]);
        let is_on = match std::env::var("CLAUDE_CODE_DISABLE_AUTO_MEMORY").as_deref() {
            Ok("1" | "true") => false,
            Ok("0" | "false") => true,
            _ => files.find_map(|file| claude_setting(&file, "autoMemoryEnabled")?.as_bool()).unwrap_or(true),
        };
        relocated_claude_folder(places).or_else(|| default_claude_folder(places, &self.root)).filter(|_| is_on)
    }
}

/// Says which of Claude Code's settings files would move the memory folder, if it could be read.
pub(crate) fn unreadable_relocations(places: &Places) -> Vec<String> {
    let flaw = |file: &PathBuf| {
        let text = read_settings(file).filter(|text| text.contains(RELOCATION))?;
        let cause = serde_json::from_str::<serde::de::IgnoredAny>(&text).err()?;
        Some(format!("`{RELOCATION}` is not followed, since {} is not valid JSON: {cause}", file.display()))
    };
    trusted_claude_settings(places).iter().filter_map(flaw).collect()
}

fn holds_something(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

fn default_claude_folder(places: &Places, root: &Path) -> Option<PathBuf> {
    if !places.claude.is_dir() {
        return None;
    }
    let projects = places.claude.join("projects");
    let name = claude_folder_name(root);
    if name.len() <= CLAUDE_NAME_LIMIT {
        return Some(projects.join(name).join("memory"));
    }
    // The hash is Claude Code's secret, so only a folder that it has already made can be found.
    let mut found = projects
        .read_dir()
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&name[..CLAUDE_NAME_LIMIT]));
    let only = found.next().filter(|_| found.next().is_none())?;
    Some(only.path().join("memory"))
}

/// Claude Code's name for the folder of `directory`. Different directories can share one.
fn claude_folder_name(directory: &Path) -> String {
    let letter = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    text(directory).encode_utf16().map(letter).collect()
}

/// `autoMemoryDirectory`, from managed and user settings only: a cloned repository must not pick a path.
fn relocated_claude_folder(places: &Places) -> Option<PathBuf> {
    trusted_claude_settings(places).iter().find_map(|file| {
        let folder = places.expand_home(claude_setting(file, RELOCATION)?.as_str()?);
        folder.is_absolute().then_some(folder)
    })
}

fn trusted_claude_settings(places: &Places) -> [PathBuf; 2] {
    [places.claude_managed.join("managed-settings.json"), places.claude.join("settings.json")]
}

fn claude_setting(file: &Path, key: &str) -> Option<serde_json::Value> {
    serde_json::from_str::<serde_json::Value>(&read_settings(file)?).ok()?.get(key).cloned()
}

fn read_settings(file: &Path) -> Option<String> {
    Some(encoding::decode(&disk::read_at_most(file, limits::SETTINGS_BYTES).ok()??).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_those_that_claude_code_makes() {
        assert_eq!(claude_folder_name(Path::new("/home/dev/my_app.v2 x")), "-home-dev-my-app-v2-x");
        assert_eq!(claude_folder_name(Path::new("café日本😀")), "caf-----");
    }
}
