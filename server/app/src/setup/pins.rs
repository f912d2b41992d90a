//! The files that pin the folders for agents. A command that names one stays the same, and trusted, when a folder moves.

use std::path::PathBuf;

use dreamkeep_core::{Places, Result};

use super::{Record, files};
use crate::agents::Client;

/// What the pin files should hold.
pub struct Pins {
    /// The file for this shell's Claude Code profile. The first profile shares that of the other agents.
    pub claude_file: PathBuf,
    /// Each file that is missing or names other folders, with its right text.
    pub outdated: Vec<(PathBuf, String)>,
}

impl Pins {
    pub(super) fn new(places: &Places, record: &Record, clients: &[Client]) -> Result<Self> {
        let shared_file = Self::shared_file(places);
        // One that cannot be read is written anew.
        let first = places.pinned_by(&shared_file).ok();
        let first = first.filter(|first| first.claude != places.claude && record.has(Client::ClaudeCode, first));
        let mut shared = places.clone();
        let mut claude_file = shared_file.clone();
        if let Some(first) = first.filter(|first| first.claude.is_dir()) {
            shared.claude = first.claude;
            shared.claude_servers = first.claude_servers;
            claude_file = Self::profile_file(places);
        } else if Self::profile_file(places).exists() {
            claude_file = Self::profile_file(places);
        }
        let mut wanted = vec![(shared_file.clone(), shared.pins()?)];
        if claude_file != shared_file && clients.contains(&Client::ClaudeCode) {
            wanted.push((claude_file.clone(), places.pins()?));
        }
        let mut outdated = Vec::new();
        for (file, text) in wanted {
            if files::read(&file)?.is_none_or(|bytes| bytes != text.as_bytes()) {
                outdated.push((file, text));
            }
        }
        Ok(Self { claude_file, outdated })
    }

    pub fn shared_file(places: &Places) -> PathBuf {
        Record::folder(places).join(Places::PIN_FILE)
    }

    /// The folder for the files of further profiles.
    pub(super) fn profiles_folder(places: &Places) -> PathBuf {
        Record::folder(places).join("profiles")
    }

    /// The file that the Claude Code of this shell was given.
    pub fn file_in_use(places: &Places) -> PathBuf {
        Some(Self::profile_file(places)).filter(|file| file.exists()).unwrap_or_else(|| Self::shared_file(places))
    }

    fn profile_file(places: &Places) -> PathBuf {
        let profile = files::hash(places.claude.components().collect::<PathBuf>().as_os_str().as_encoded_bytes());
        Self::profiles_folder(places).join(&profile[..12]).join(Places::PIN_FILE)
    }
}
