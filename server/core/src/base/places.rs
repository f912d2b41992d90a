//! Our folders and the agents' folders. The only reader of the environment variables that move them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// Every location that dreamkeep reads or writes outside a project.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Places {
    pub home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
    /// Claude Code's configuration folder.
    pub claude: PathBuf,
    /// Where an administrator keeps Claude Code's settings and rules.
    pub claude_managed: PathBuf,
    pub codex: PathBuf,
    pub opencode_config: PathBuf,
    pub opencode_database: PathBuf,
    pub gemini: PathBuf,
    pub openclaw: PathBuf,
    /// The files that list Claude Code's servers, and hold OpenClaw's settings.
    pub claude_servers: PathBuf,
    pub openclaw_config: PathBuf,
    /// Whether downloads are forbidden. A pin can forbid them, and never allows them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub offline: bool,
    /// Whether the databases in `data/` are opened without creating, changing or waiting for them.
    #[serde(skip)]
    pub(crate) is_read_only: bool,
    #[serde(skip)]
    pub(crate) fallback: Option<Arc<Fallback>>,
}

/// How a call reads on where `data/` is damaged, or cannot be written to.
#[derive(Debug)]
pub(crate) struct Fallback {
    pub notice: String,
    /// The databases that are not opened, and read as empty.
    pub left_out: Vec<&'static str>,
}

impl Places {
    /// Names a JSON file of places, which then win over every other variable.
    pub const PIN_VARIABLE: &str = "DREAMKEEP_PLACES";
    /// What we call such a file.
    pub const PIN_FILE: &str = "places.json";
    /// The variables that decide which files a server reads.
    pub(crate) const VARIABLES: &[&str] = &[
        Self::PIN_VARIABLE,
        "HOME",
        "USERPROFILE",
        "DREAMKEEP_HOME",
        "DREAMKEEP_OFFLINE",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_CACHE_HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "OPENCLAW_STATE_DIR",
        "OPENCODE_DB",
    ];

    /// The user's places, as the platform and the environment give them.
    pub fn from_env() -> Result<Self> {
        let places = Self::unpinned()?;
        match variable(Self::PIN_VARIABLE) {
            Some(file) => places.pinned_by(&file),
            None => Ok(places),
        }
    }

    /// These places, with those that `file` names put in their stead.
    pub fn pinned_by(&self, file: &Path) -> Result<Self> {
        let read = || -> std::result::Result<Self, Box<dyn std::error::Error>> {
            let pinned: serde_json::Map<_, _> = serde_json::from_slice(&std::fs::read(file)?)?;
            // A later release may know more places than the one that wrote the file.
            let mut places: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(self)?)?;
            places.extend(pinned);
            Ok(serde_json::from_value(places.into())?)
        };
        read().map_err(|cause| {
            Error::failed(format!("cannot read the pinned folders in {}: {cause}", file.display()))
                .hint("run `dreamkeep setup` again")
        })
    }

    /// The text of a file that pins these places.
    pub fn pins(&self) -> Result<String> {
        serde_json::to_string_pretty(self).map(|text| text + "\n").map_err(|_| {
            Error::invalid("a folder's name is not Unicode").hint("move it, or set DREAMKEEP_HOME to another folder")
        })
    }

    fn unpinned() -> Result<Self> {
        let home = dirs::home_dir().ok_or_else(|| Error::failed("cannot find the home folder").hint("set HOME"))?;
        let defaults = Self::under(&home);
        let ours = |part: &str, platform: Option<PathBuf>, fallback: PathBuf| match variable("DREAMKEEP_HOME") {
            Some(root) => root.join(part),
            // macOS has one folder for configuration and data, and Windows one for data and caches.
            None if cfg!(any(target_os = "macos", windows)) => {
                platform.map_or(fallback, |base| base.join("dreamkeep").join(part))
            }
            None => platform.map_or(fallback, |base| base.join("dreamkeep")),
        };
        let opencode_data = variable("XDG_DATA_HOME").unwrap_or(home.join(".local/share")).join("opencode");
        let opencode_database = std::env::var_os("OPENCODE_DB").filter(|name| !name.is_empty() && name != ":memory:");
        let openclaw = variable("OPENCLAW_STATE_DIR").unwrap_or(defaults.openclaw.clone());
        let named = std::env::var("OPENCLAW_CONFIG_PATH").ok().map(|path| defaults.expand_home(&path));
        Ok(Self {
            // It lies beside the default folder, but inside one that the variable names.
            claude_servers: variable("CLAUDE_CONFIG_DIR").map_or(defaults.claude_servers, |it| it.join(".claude.json")),
            openclaw_config: named
                .and_then(|it| std::path::absolute(it).ok())
                .unwrap_or(openclaw.join("openclaw.json")),
            config: ours("config", dirs::config_dir(), defaults.config),
            data: ours("data", dirs::data_local_dir(), defaults.data),
            cache: ours("cache", dirs::cache_dir(), defaults.cache),
            claude: variable("CLAUDE_CONFIG_DIR").unwrap_or(defaults.claude),
            claude_managed: PathBuf::from(match std::env::consts::OS {
                "macos" => "/Library/Application Support/ClaudeCode",
                "windows" => r"C:\Program Files\ClaudeCode",
                _ => "/etc/claude-code",
            }),
            codex: variable("CODEX_HOME").unwrap_or(defaults.codex),
            opencode_config: variable("XDG_CONFIG_HOME").map_or(defaults.opencode_config, |base| base.join("opencode")),
            opencode_database: opencode_data.join(opencode_database.unwrap_or("opencode.db".into())),
            gemini: variable("GEMINI_CLI_HOME").map_or(defaults.gemini, |base| base.join(".gemini")),
            openclaw,
            offline: std::env::var_os("DREAMKEEP_OFFLINE").is_some_and(|value| !value.is_empty() && value != "0"),
            is_read_only: false,
            fallback: None,
            home,
        })
    }

    /// A private world: everything lies under `home` and nothing is downloaded, whatever the environment says.
    pub fn under(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            config: home.join(".config/dreamkeep"),
            data: home.join(".local/share/dreamkeep"),
            cache: home.join(".cache/dreamkeep"),
            claude: home.join(".claude"),
            claude_managed: home.join(".claude-managed"),
            codex: home.join(".codex"),
            opencode_config: home.join(".config/opencode"),
            opencode_database: home.join(".local/share/opencode/opencode.db"),
            gemini: home.join(".gemini"),
            openclaw: home.join(".openclaw"),
            claude_servers: home.join(".claude.json"),
            openclaw_config: home.join(".openclaw/openclaw.json"),
            offline: true,
            is_read_only: false,
            fallback: None,
        }
    }

    pub(crate) fn read_only(&self) -> Self {
        Self { is_read_only: true, ..self.clone() }
    }

    /// The folder of the empty files by which processes signal to each other.
    pub(crate) fn locks(&self) -> PathBuf {
        self.data.join("locks")
    }

    /// The folder of the notes that follow the user into every project.
    pub fn global_notes(&self) -> PathBuf {
        self.data.join("global")
    }

    /// `path` with a leading `~` replaced by the home folder.
    pub fn expand_home(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => path.into(),
        }
    }

    /// The folder of the daemon's files.
    #[doc(hidden)]
    pub fn daemon(&self) -> PathBuf {
        self.data.join("daemon")
    }

    pub(crate) fn daemon_status(&self) -> PathBuf {
        self.daemon().join("status.json")
    }

    /// Where a daemon that has no terminal and no journal writes its warnings.
    #[doc(hidden)]
    pub fn daemon_log(&self) -> PathBuf {
        self.daemon().join("daemon.log")
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}
