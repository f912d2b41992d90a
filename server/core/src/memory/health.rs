//! The facts that a check of the installation rests on.

use std::path::PathBuf;

use super::refresh::BRIEFLY;
use super::{Memory, Status, Visit};
use crate::base::config::Settings;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::dream::DreamState;
use crate::notes::{self, Changeset, INDEX_BYTES, INDEX_LINES, ListedFile, MemoryDir, Note, resolve_links};
use crate::sessions::{Agent, Archive, Coverage};
use crate::store::repair::{self, Damage};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Health {
    pub status: Status,
    pub settings: Settings,
    /// What import made of each agent's transcripts, in all projects.
    pub readers: Vec<Coverage>,
    /// Whether `MEMORY.md` is longer than what agents load of it.
    pub is_index_over_caps: bool,
    pub dream: DreamState,
    /// Whether the memory folder is the one whose index Claude Code loads by itself.
    pub is_loaded_by_claude: bool,
    /// A settings file of Claude Code's whose `autoMemoryDirectory` is not followed, and the folder that it names.
    pub unfollowed_relocation: Option<(PathBuf, PathBuf)>,
    /// How many sessions were archived before `sessions.exclude` came to cover them.
    pub excluded_sessions: u64,
    /// Each Markdown file that is not read as its author meant it, with the remedy.
    pub flawed_files: Vec<String>,
    /// The folders of files that were kept when they might have been lost, and that only a person removes.
    pub kept_copies: Vec<PathBuf>,
}

impl Memory {
    pub fn health(&self, progress: &dyn Progress) -> Result<Health> {
        let visit = Visit::reading(self)?;
        visit.stores().verify()?;
        let status = visit.status(visit.settings.search.mode, BRIEFLY, progress)?;
        let archive = Archive::open(&self.places)?;
        let is_read = |folder: &PathBuf| visit.memory_dirs.iter().any(|it| it.dir == resolve_links(folder));
        let is_chosen = self.memory_dir.is_some() || !visit.settings.memory_dir.is_empty();
        Ok(Health {
            unfollowed_relocation: crate::project::claude_relocation(&self.places, visit.project)
                .filter(|(_, folder)| !is_chosen && !is_read(folder)),
            excluded_sessions: visit.excluded_sessions(&archive)?,
            dream: self.dream_status(progress)?,
            readers: archive.coverage()?,
            is_index_over_caps: status.index_lines > INDEX_LINES || status.index_bytes > INDEX_BYTES,
            is_loaded_by_claude: (visit.project.folder_that_claude_loads(&self.places))
                .is_some_and(|folder| resolve_links(&folder) == visit.memory_dirs.main.dir),
            flawed_files: visit.memory_dirs.iter().flat_map(flaws_in).collect(),
            kept_copies: (repair::copies(&self.places).into_iter())
                .chain(visit.memory_dirs.iter().filter_map(|memory_dir| visit.history.displaced_folder(memory_dir)))
                .collect(),
            settings: visit.context.settings,
            status,
        })
    }

    /// Reads all of `data/` through, and names what is damaged. With `repair`, it keeps a copy of each such file and
    /// then replaces it with all that could be read of it.
    pub fn check_data(&self, repair: bool) -> Result<Vec<Damage>> {
        repair::check(&self.places, repair.then(|| self.clock.now()))
    }

    /// Reads `agent`'s transcripts again from their start, for the records that an older release skipped.
    pub fn reread(&self, agent: Agent, progress: &dyn Progress) -> Result<()> {
        let visit = Visit::reading(self)?;
        Archive::open(&self.places)?.rewind(agent)?;
        visit.import(None, progress).map(drop)
    }
}

fn flaws_in(memory_dir: &MemoryDir) -> Vec<String> {
    let flaw = |file: ListedFile| match memory_dir.read(&file.path) {
        Ok(document) => Note::flaw(&memory_dir.label(&file.path), &document?),
        Err(error) => Some(error.message),
    };
    let conflicts = notes::conflicts_in(&mut Changeset::new(memory_dir));
    memory_dir.list(&mut Vec::new()).into_iter().filter_map(flaw).chain(conflicts).collect()
}
