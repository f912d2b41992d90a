//! The folder that `export` writes and `import` reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::base::disk;
use crate::base::error::{Error, IoContext, Result};
use crate::base::places::Places;
use crate::notes::{Document, FileKind, ListedFile, MemoryDir};
use crate::sessions::{Archive, Session};

const FORMAT: u32 = 1;
const MANIFEST: &str = "export.json";
pub(crate) const GLOBAL: &str = "global";
/// The sessions that belong to no project.
pub(crate) const UNPLACED: &str = "sessions";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    format: u32,
    projects: Vec<ExportedProject>,
    /// When each Markdown file was last changed. It dates a note that states no date, and a copy loses it.
    modified: BTreeMap<String, Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ExportedProject {
    /// Its folder under `projects/`.
    pub id: String,
    pub root: String,
    pub remote: Option<String>,
    pub first_commit: Option<String>,
    /// How many memory folders it had.
    pub memory_folders: u8,
}

impl ExportedProject {
    pub(crate) fn memory_part(&self, place: u8) -> String {
        let suffix = if place == 0 { String::new() } else { format!("-{}", u16::from(place) + 1) };
        format!("projects/{}/memory{suffix}", self.id)
    }

    pub(crate) fn sessions_part(&self) -> String {
        format!("projects/{}/sessions", self.id)
    }
}

/// What an export holds, or an import added.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[non_exhaustive]
pub struct Tally {
    pub notes: usize,
    /// Daily logs and digests.
    pub logs: usize,
    pub sessions: usize,
}

impl Tally {
    pub(crate) fn count(&mut self, path: &str) {
        match FileKind::of(path) {
            FileKind::Note => self.notes += 1,
            FileKind::Log => self.logs += 1,
            FileKind::Index => {}
        }
    }
}

pub(crate) struct Export {
    folder: PathBuf,
    manifest: Manifest,
}

impl Export {
    pub(crate) fn create(folder: &Path) -> Result<Self> {
        disk::create_empty_dir(folder)?;
        Ok(Self { folder: folder.to_owned(), manifest: Manifest { format: FORMAT, ..Manifest::default() } })
    }

    pub(crate) fn add_project(&mut self, project: ExportedProject) {
        self.manifest.projects.push(project);
    }

    /// Copies the files of `memory_dir` byte for byte. One that cannot be read is named in `warnings`.
    pub(crate) fn add_memory_dir(
        &mut self,
        part: &str,
        memory_dir: &MemoryDir,
        tally: &mut Tally,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        for (path, document) in documents(memory_dir, warnings) {
            let name = format!("{part}/{path}");
            disk::write_private(&self.folder.join(&name), &document.bytes)?;
            self.manifest.modified.insert(name, document.modified.into());
            tally.count(&path);
        }
        Ok(())
    }

    pub(crate) fn add_session(&self, part: &str, archive: &Archive, session: &Session) -> Result<()> {
        disk::create_private_dir(&self.folder.join(part))?;
        let path = self.folder.join(part).join(format!("{}-{}.jsonl", session.agent, session.id));
        let mut file = BufWriter::new(File::create(&path).at("create", &path)?);
        archive.write_out(session, &mut file)?;
        file.flush().at("write", &path)
    }

    /// The manifest comes last, so that an export which was cut short is not taken for a whole one.
    pub(crate) fn finish(self) -> Result<()> {
        disk::write_private(&self.folder.join(MANIFEST), format!("{:#}\n", serde_json::json!(self.manifest)).as_bytes())
    }

    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let bytes = disk::read_at_most(&path, crate::base::limits::MARKDOWN_BYTES)?.ok_or_else(|| {
            Error::not_found(format!("{} holds no {MANIFEST}", folder.display()))
                .hint("give a folder that `dreamkeep export` finished writing")
        })?;
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::invalid(format!("{} is damaged: {cause}", path.display())).hint("export the memory again")
        };
        let manifest: Manifest = serde_json::from_str(&crate::base::text::decode(&bytes)).map_err(|it| damaged(&it))?;
        if manifest.format > FORMAT {
            return Err(Error::refused(format!("{} was written by a newer dreamkeep", folder.display()))
                .hint("upgrade dreamkeep; nothing was changed"));
        }
        let is_plain = |id: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if manifest.format == 0 || !manifest.projects.iter().all(|project| is_plain(&project.id)) {
            return Err(damaged(&"its format or a project's id is wrong"));
        }
        Ok(Self { folder: folder.to_owned(), manifest })
    }

    pub(crate) fn projects(&self) -> &[ExportedProject] {
        &self.manifest.projects
    }

    /// The Markdown files of `part` by their paths, with the times that they had.
    pub(crate) fn files(&self, places: &Places, part: &str, warnings: &mut Vec<String>) -> Vec<(String, Document)> {
        let mut files = documents(&MemoryDir::new(places, &self.folder.join(part), ""), warnings);
        for (path, document) in &mut files {
            let recorded = self.manifest.modified.get(&format!("{part}/{path}"));
            document.modified = recorded.map_or(document.modified, |time| (*time).into());
        }
        files
    }

    pub(crate) fn session_files(&self, part: &str) -> Vec<PathBuf> {
        let mut paths = disk::children(&self.folder.join(part));
        paths.retain(|path| {
            path.extension().is_some_and(|extension| extension == "jsonl")
                && path.symlink_metadata().is_ok_and(|it| it.is_file())
        });
        paths.sort();
        paths
    }
}

fn documents(memory_dir: &MemoryDir, warnings: &mut Vec<String>) -> Vec<(String, Document)> {
    let files = memory_dir.list(warnings);
    let read = |file: ListedFile| {
        let document = Document::read(&memory_dir.dir.join(&file.path));
        Some((file.path, document.map_err(|error| warnings.push(format!("left out: {}", error.message))).ok()??))
    };
    files.into_iter().filter_map(read).collect()
}
