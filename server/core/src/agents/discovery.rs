//! Finds the agents' transcripts and databases, at the cost of a walk and one `stat` each.

use std::fs::{self, Metadata};
use std::io::ErrorKind as Io;
use std::path::{Path, PathBuf};

use super::Agent;
use super::{Source, foreign_database, gemini};
use crate::base::disk;
use crate::base::places::Places;

#[derive(Default)]
pub(crate) struct Found {
    pub files: Vec<Source>,
    pub databases: Vec<Source>,
    /// Folders that could not be listed, each with the reason.
    pub unreadable: Vec<(Source, String)>,
}

pub(crate) fn discover(places: &Places) -> Found {
    let mut found = Found::default();
    for project in found.list(Agent::ClaudeCode, &places.claude.join("projects"), false) {
        for session in found.list(Agent::ClaudeCode, &project, true) {
            found.walk(Agent::ClaudeCode, &session.join("subagents"), 2);
        }
    }
    for folder in ["sessions", "archived_sessions"] {
        found.walk(Agent::Codex, &places.codex.join(folder), 4);
    }
    opencode_databases(&places.opencode_database).into_iter().for_each(|path| found.database(Agent::OpenCode, path));
    for project in found.list(Agent::Gemini, &places.gemini.join("tmp"), false) {
        found.walk(Agent::Gemini, &project.join("chats"), 1);
    }
    for agent in found.list(Agent::OpenClaw, &places.openclaw.join("agents"), false) {
        found.database(Agent::OpenClaw, agent.join("agent").join("openclaw-agent.sqlite"));
        found.walk(Agent::OpenClaw, &agent.join("sessions"), 0);
    }
    found
}

/// Each release channel other than the main one has an `opencode-CHANNEL.db`, unless the user names a database.
fn opencode_databases(main: &Path) -> Vec<PathBuf> {
    let folder = main.parent().filter(|_| main.ends_with("opencode.db"));
    let is_channel = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("opencode-") && name.ends_with(".db")
    };
    folder.into_iter().flat_map(disk::children).filter(is_channel).chain([main.to_owned()]).collect()
}

/// The folders in which a transcript may appear or grow, each with whether its subfolders count.
pub(crate) fn folders(places: &Places) -> Vec<(PathBuf, bool)> {
    let agents = disk::children(&places.openclaw.join("agents"));
    let openclaw = agents.iter().flat_map(|agent| [agent.join("agent"), agent.join("sessions")]);
    let shallow = openclaw.chain(places.opencode_database.parent().map(Path::to_owned));
    let deep = [places.claude.join("projects"), places.codex.join("sessions"), places.gemini.join("tmp")];
    deep.map(|folder| (folder, true)).into_iter().chain(shallow.map(|folder| (folder, false))).collect()
}

impl Found {
    fn walk(&mut self, agent: Agent, folder: &Path, depth: usize) {
        for inner in self.list(agent, folder, true) {
            if depth > 0 {
                self.walk(agent, &inner, depth - 1);
            }
        }
    }

    /// Gives the folders in `folder`, and with `take_files` adds its transcripts.
    fn list(&mut self, agent: Agent, folder: &Path, take_files: bool) -> Vec<PathBuf> {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(cause) if matches!(cause.kind(), Io::NotFound | Io::NotADirectory) => return Vec::new(),
            Err(cause) => {
                let problem = format!("cannot list {}: {cause}; check its permissions", folder.display());
                self.unreadable.push((source(agent, folder.to_owned(), None), problem));
                return Vec::new();
            }
        };
        let mut folders = Vec::new();
        for entry in entries.flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if kind.is_dir() || (kind.is_symlink() && path.is_dir()) {
                folders.push(path);
            } else if take_files && is_transcript(agent, &path) {
                // Windows keeps a stale size in the folder's entry while a writer has the file open.
                let metadata = if kind.is_symlink() || cfg!(windows) { fs::metadata(&path) } else { entry.metadata() };
                if let Some(metadata) = metadata.ok().filter(Metadata::is_file) {
                    self.files.push(source(agent, path, Some(&metadata)));
                }
            }
        }
        folders
    }

    fn database(&mut self, agent: Agent, path: PathBuf) {
        if let Some(metadata) = fs::metadata(&path).ok().filter(Metadata::is_file) {
            let (stamp, is_settled) = foreign_database::stamp(&path);
            self.databases.push(Source { stamp, is_settled, ..source(agent, path, Some(&metadata)) });
        }
    }
}

fn is_transcript(agent: Agent, path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".jsonl")
        || name.ends_with(b".jsonl.zst")
        || (agent == Agent::OpenClaw
            && path.file_name().is_some_and(|it| it.to_string_lossy().contains(".jsonl.reset.")))
        || (agent == Agent::Gemini && gemini::is_whole_chat(path))
}

fn source(agent: Agent, path: PathBuf, metadata: Option<&Metadata>) -> Source {
    let size = metadata.map_or(0, Metadata::len);
    let nanoseconds = metadata.and_then(|metadata| metadata.modified().ok()).map_or(0, disk::nanoseconds);
    Source {
        agent,
        location: path.to_string_lossy().into_owned(),
        stamp: format!("{size}:{nanoseconds}"),
        is_settled: true,
        size,
        modified: nanoseconds / 1_000_000,
        path,
        session: None,
    }
}
