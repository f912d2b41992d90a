//! Finds the agents' transcripts and databases, at the cost of a walk and one `stat` each.

use std::fs::{self, Metadata};
use std::io::ErrorKind as Io;
use std::path::{Path, PathBuf};

use super::{Agent, Source, adapters, foreign_database};
use crate::base::disk;
use crate::base::places::Places;

#[derive(Default)]
pub(crate) struct Found {
    pub files: Vec<Source>,
    pub databases: Vec<Source>,
    /// Folders that could not be listed, each with the reason.
    pub unreadable: Vec<(Source, String)>,
}

/// Collects what one agent has written.
pub(crate) struct Scan<'a> {
    agent: Agent,
    found: &'a mut Found,
}

pub(crate) fn discover(places: &Places) -> Found {
    let mut found = Found::default();
    for agent in Agent::ALL {
        agent.adapter().discover(places, &mut Scan { agent, found: &mut found });
    }
    found
}

/// The folders in which a transcript may appear or grow, each with whether its subfolders count.
pub(crate) fn folders(places: &Places) -> Vec<(PathBuf, bool)> {
    adapters().flat_map(|adapter| adapter.watched_folders(places)).collect()
}

impl Scan<'_> {
    /// Adds the transcripts in `folder`, and in `depth` levels of folders below it.
    pub(super) fn transcripts(&mut self, folder: &Path, depth: usize) {
        for inner in self.transcripts_and_subfolders(folder) {
            if depth > 0 {
                self.transcripts(&inner, depth - 1);
            }
        }
    }

    /// Adds the transcripts in `folder`, and gives the folders in it.
    pub(super) fn transcripts_and_subfolders(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder, true)
    }

    pub(super) fn subfolders(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder, false)
    }

    fn list(&mut self, folder: &Path, take_files: bool) -> Vec<PathBuf> {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(cause) if matches!(cause.kind(), Io::NotFound | Io::NotADirectory) => return Vec::new(),
            Err(cause) => {
                let problem = format!("cannot list {}: {cause}; check its permissions", folder.display());
                self.found.unreadable.push((source(self.agent, folder.to_owned(), None), problem));
                return Vec::new();
            }
        };
        let mut folders = Vec::new();
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let path = entry.path();
            if kind.is_dir() || (kind.is_symlink() && path.is_dir()) {
                folders.push(path);
            } else if take_files && is_transcript(self.agent, &path) {
                // Windows keeps a stale size in the folder's entry while a writer has the file open.
                let metadata = if kind.is_symlink() || cfg!(windows) { fs::metadata(&path) } else { entry.metadata() };
                if let Some(metadata) = metadata.ok().filter(Metadata::is_file) {
                    self.found.files.push(source(self.agent, path, Some(&metadata)));
                }
            }
        }
        folders
    }

    /// Adds the SQLite file at `path`, if there is one.
    pub(super) fn database(&mut self, path: PathBuf) {
        if let Some(metadata) = fs::metadata(&path).ok().filter(Metadata::is_file) {
            let (stamp, is_settled) = foreign_database::stamp(&path);
            self.found.databases.push(Source { stamp, is_settled, ..source(self.agent, path, Some(&metadata)) });
        }
    }
}

fn is_transcript(agent: Agent, path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst") || agent.adapter().is_other_transcript(path)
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
