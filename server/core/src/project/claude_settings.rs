//! What Claude Code's settings say about its memory folder.

use std::path::{Path, PathBuf};

use super::Project;
use crate::base::git::Git;
use crate::base::places::Places;
use crate::base::{disk, encoding, limits};

const RELOCATION: &str = "autoMemoryDirectory";
const LOCAL_FILE: &str = ".claude/settings.local.json";

/// One of Claude Code's settings files.
enum SettingsFile {
    /// The user's or an administrator's.
    Trusted(PathBuf),
    /// The personal one in this checkout.
    Local(PathBuf),
    /// The one that a repository brings along.
    Shared(PathBuf),
}

impl SettingsFile {
    /// In Claude Code's order of precedence.
    fn all(places: &Places, project: &Project) -> Vec<Self> {
        let mut files = vec![Self::managed(places)];
        files.push(Self::Local(project.checkout.clone()));
        // Git copies no untracked file into a worktree.
        files.extend((project.root != project.checkout).then(|| Self::Local(project.root.clone())));
        let user = Self::user(places);
        let shared = project.checkout.join(".claude/settings.json");
        files.extend((shared != user.path()).then_some(Self::Shared(shared)));
        files.push(user);
        files
    }

    fn managed(places: &Places) -> Self {
        Self::Trusted(places.claude_managed.join("managed-settings.json"))
    }

    fn user(places: &Places) -> Self {
        Self::Trusted(places.claude.join("settings.json"))
    }

    fn path(&self) -> PathBuf {
        match self {
            Self::Trusted(path) | Self::Shared(path) => path.clone(),
            Self::Local(checkout) => checkout.join(LOCAL_FILE),
        }
    }

    fn text(&self) -> Option<String> {
        Some(encoding::decode(&disk::read_at_most(&self.path(), limits::SETTINGS_BYTES).ok()??).0)
    }

    fn value(&self, key: &str) -> Option<serde_json::Value> {
        serde_json::from_str::<serde_json::Value>(&self.text()?).ok()?.get(key).cloned()
    }

    /// Claude Code ignores a relative path.
    fn relocation(&self, places: &Places) -> Option<PathBuf> {
        Some(places.expand_home(self.value(RELOCATION)?.as_str()?)).filter(|folder| folder.is_absolute())
    }

    /// A cloned repository must not pick a folder for us to read and write.
    fn is_users_own(&self) -> bool {
        match self {
            Self::Trusted(_) => true,
            Self::Local(checkout) => is_local_file_untracked(checkout),
            Self::Shared(_) => false,
        }
    }
}

/// Outside git there is no telling, since the folder may be an unpacked download.
fn is_local_file_untracked(checkout: &Path) -> bool {
    // `.claude` itself may be a tracked link or a submodule, and a file system may ignore case.
    let is_on_the_way = |tracked: &str| Path::new(LOCAL_FILE).starts_with(tracked.to_uppercase().to_lowercase());
    let tracked = Git::at(checkout).text(&["--no-literal-pathspecs", "ls-files", "-z", "--", ":(icase).claude"]);
    tracked.is_ok_and(|tracked| !tracked.split_terminator('\0').any(is_on_the_way))
}

/// The folder that the user has moved Claude Code's memory to.
pub(crate) fn trusted_relocation(places: &Places, project: &Project) -> Option<PathBuf> {
    SettingsFile::all(places, project).iter().find_map(|file| file.relocation(places).filter(|_| file.is_users_own()))
}

/// The same by the settings of this profile alone.
pub(super) fn user_relocation(places: &Places) -> Option<PathBuf> {
    SettingsFile::user(places).relocation(places)
}

/// The settings file by which Claude Code itself moves its memory, and the folder that it names.
pub(crate) fn claude_relocation(places: &Places, project: &Project) -> Option<(PathBuf, PathBuf)> {
    SettingsFile::all(places, project).iter().find_map(|file| Some((file.path(), file.relocation(places)?)))
}

pub(super) fn is_auto_memory_on(places: &Places, project: &Project) -> bool {
    match std::env::var("CLAUDE_CODE_DISABLE_AUTO_MEMORY").as_deref() {
        Ok("1" | "true") => false,
        Ok("0" | "false") => true,
        _ => (SettingsFile::all(places, project).iter())
            .find_map(|file| file.value("autoMemoryEnabled")?.as_bool())
            .unwrap_or(true),
    }
}

/// Says which of Claude Code's settings files would move the memory folder, if it could be read.
pub(crate) fn unreadable_relocations(places: &Places) -> Vec<String> {
    let flaw = |file: &SettingsFile| {
        let text = file.text().filter(|text| text.contains(RELOCATION))?;
        let cause = serde_json::from_str::<serde::de::IgnoredAny>(&text).err()?;
        Some(format!("`{RELOCATION}` is not followed, since {} is not valid JSON: {cause}", file.path().display()))
    };
    [SettingsFile::managed(places), SettingsFile::user(places)].iter().filter_map(flaw).collect()
}
