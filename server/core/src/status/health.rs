//! The facts that a check of the installation rests on.

use std::path::PathBuf;

use super::Status;
use crate::base::config::Settings;
use crate::base::error::Result;
use crate::context::Context;
use crate::dream::DreamState;
use crate::history::History;
use crate::notes::{self, Changeset, INDEX_BYTES, INDEX_LINES, ListedFile, MemoryDir, Note, resolve_links};
use crate::sessions::{Coverage, Placement};
use crate::store::repair;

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

impl Health {
    /// `has_folder_flag` says whether `--memory-dir` was given.
    pub(crate) fn gather(
        context: &Context,
        placement: Placement,
        history: &History,
        status: Status,
        dream: DreamState,
        has_folder_flag: bool,
    ) -> Result<Self> {
        let Context { places, project, memory_dirs, settings, .. } = context;
        let is_read = |folder: &PathBuf| memory_dirs.iter().any(|it| it.dir == resolve_links(folder));
        let is_chosen = has_folder_flag || !settings.memory_dir.is_empty();
        // A folder that is followed is read as soon as it exists.
        let followed = crate::project::trusted_relocation(places, project);
        let relocation =
            crate::project::claude_relocation(places, project).filter(|(_, folder)| Some(folder) != followed.as_ref());
        let loaded = project.folder_that_claude_loads(places);
        let displaced = memory_dirs.iter().filter_map(|memory_dir| history.displaced_folder(memory_dir));
        Ok(Self {
            unfollowed_relocation: relocation.filter(|(_, folder)| !is_chosen && !is_read(folder)),
            excluded_sessions: placement.excluded_sessions()?,
            readers: placement.archive.coverage()?,
            is_index_over_caps: status.index_lines > INDEX_LINES || status.index_bytes > INDEX_BYTES,
            is_loaded_by_claude: loaded.is_some_and(|folder| resolve_links(&folder) == memory_dirs.main.dir),
            flawed_files: memory_dirs.iter().flat_map(|memory_dir| flaws_in(context, memory_dir)).collect(),
            kept_copies: repair::copies(places).into_iter().chain(displaced).collect(),
            settings: settings.clone(),
            dream,
            status,
        })
    }
}

fn flaws_in(context: &Context, memory_dir: &MemoryDir) -> Vec<String> {
    let flaw = |file: ListedFile| match memory_dir.read(&file.path) {
        Ok(document) => Note::flaw(&memory_dir.label(&file.path), &document?),
        Err(error) => Some(error.message),
    };
    let conflicts = notes::conflicts_in(&mut Changeset::new(memory_dir));
    context.list(memory_dir).into_iter().filter_map(flaw).chain(conflicts).collect()
}
