//! The record of known projects, and of the working directories that belong to each.

use std::path::{Path, PathBuf};

use rusqlite::{OptionalExtension, params};

use super::Project;
use super::git::{Repository, normalize_remote};
use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::{digest, disk};
use crate::store;

pub(crate) const SCHEMA: store::Schema = store::Schema {
    file: "projects.db",
    holds: "which folders and sessions belong to which project",
    tables: "
        CREATE TABLE projects (id TEXT PRIMARY KEY, root TEXT NOT NULL UNIQUE, remote TEXT, birthmark TEXT,
                               first_commit TEXT, memory_dir TEXT);
        CREATE TABLE directories (path TEXT PRIMARY KEY, project TEXT NOT NULL, is_checkout INTEGER NOT NULL);
        CREATE INDEX directories_by_project ON directories (project);
        CREATE TABLE links (glob TEXT PRIMARY KEY, project TEXT NOT NULL);
        CREATE TABLE claude_folders (path TEXT PRIMARY KEY, project TEXT NOT NULL);
        CREATE TABLE sources (project TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (project, path));
    ",
    migrations: &[],
};

/// `data/projects.db`.
pub(crate) struct Registry {
    pub(super) db: store::Database,
}

impl Registry {
    pub(crate) fn open(places: &Places) -> Result<Self> {
        let db = store::open(places, &SCHEMA)?;
        // Placing a folder records it. On a copy, a reader gets the answers that a writer would.
        Ok(Self { db: if places.is_read_only { store::scratch_copy(&db, &SCHEMA)? } else { db } })
    }

    /// The project of an existing folder, recorded if it is new.
    pub(crate) fn project_at(&self, folder: &Path) -> Result<Project> {
        let working_dir = dunce::canonicalize(folder).ok().filter(|path| path.is_dir()).ok_or_else(|| {
            Error::not_found(format!("{} is not a folder", folder.display()))
                .hint("give --project the project's folder, or run dreamkeep inside it")
        })?;
        let repository = Repository::around(&working_dir);
        let (root, checkout) = match &repository {
            Some(repository) => (repository.root.clone(), repository.checkout.clone()),
            None => (working_dir.clone(), working_dir.clone()),
        };
        let id = self.identify(&root, repository.as_ref())?;
        if let Some(repository) = &repository {
            // Known checkouts place the sessions that were held in them, also once they are removed.
            for worktree in repository.worktrees().iter().chain([&root, &checkout]) {
                self.record_checkout(worktree, &id)?;
            }
        }
        Ok(Project { id, root, checkout, working_dir })
    }

    /// The id of the project at `root`: its own, that of a project that moved here, or a new one.
    fn identify(&self, root: &Path, repository: Option<&Repository>) -> Result<String> {
        let remote = repository.and_then(Repository::remote);
        let lookup = || {
            self.db
                .query_row("SELECT id, remote FROM projects WHERE root = ?", [text(root)], |row| {
                    Ok((row.get::<_, String>(0)?, row.get::<_, Option<String>>(1)?))
                })
                .optional()
        };
        if let Some((id, recorded_remote)) = lookup()? {
            if remote.is_some() && remote != recorded_remote {
                self.db.execute("UPDATE projects SET remote = ? WHERE id = ?", params![remote, id])?;
            }
            return Ok(id);
        }

        let birthmark = birthmark(root);
        let first_commit = repository.filter(|_| remote.is_none()).and_then(Repository::first_commit);
        let transaction = store::begin_write(&self.db)?;
        if let Some((id, _)) = lookup()? {
            return Ok(id);
        }
        let lookalikes = self.pairs(
            "SELECT id, root FROM projects WHERE birthmark = ?1 OR remote = ?2 OR (remote IS NULL AND first_commit = ?3)
             ORDER BY birthmark IS ?1 DESC, rowid",
            params![birthmark, remote, first_commit],
        )?;
        let id = match lookalikes.into_iter().find(|(_, old_root)| !Path::new(old_root).exists()) {
            Some((moved, _)) => moved,
            None => self.unused_id(root)?,
        };
        transaction.execute(
            "INSERT INTO projects (id, root, remote, birthmark, first_commit) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (id) DO UPDATE SET root = ?2, remote = ?3, birthmark = ?4, first_commit = ?5",
            params![id, text(root), remote, birthmark, first_commit],
        )?;
        transaction.commit()?;
        Ok(id)
    }

    /// A readable id. A project that moved away keeps the one made from this path.
    fn unused_id(&self, root: &Path) -> Result<String> {
        let name = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let mut hash = digest::short_id(&[text(root).as_bytes()], 8);
        loop {
            let id = if name.is_empty() { hash.clone() } else { format!("{name}-{hash}") };
            if self.value("SELECT id FROM projects WHERE id = ?", &id)?.is_none() {
                return Ok(id);
            }
            hash = digest::short_id(&[id.as_bytes()], 8);
        }
    }

    fn record_checkout(&self, checkout: &Path, project: &str) -> Result<()> {
        let path = text(checkout);
        if self.value("SELECT project FROM directories WHERE path = ? AND is_checkout", &path)?.as_deref()
            != Some(project)
        {
            self.db.execute("INSERT OR REPLACE INTO directories VALUES (?, ?, 1)", [&path, project])?;
        }
        Ok(())
    }

    /// The id of the project that a session's working directory belongs to. An answer, once given, is kept.
    pub(crate) fn place(&self, directory: &str, remote: Option<&str>) -> Result<Option<String>> {
        if let Some(project) = self.value("SELECT project FROM directories WHERE path = ?", directory)? {
            return Ok(Some(project));
        }
        let path = Path::new(directory);
        let project = match self.linked(directory)? {
            Some(project) => Some(project),
            None if !path.is_absolute() => None,
            None if path.is_dir() => self.project_at(path).ok().map(|project| project.id),
            None => self.place_gone(path, remote)?,
        };
        if let Some(project) = &project {
            self.db.execute("INSERT OR IGNORE INTO directories VALUES (?, ?, 0)", [directory, project])?;
        }
        Ok(project)
    }

    fn place_gone(&self, directory: &Path, remote: Option<&str>) -> Result<Option<String>> {
        if let Some(remote) = remote
            && let Some(project) =
                self.value("SELECT id FROM projects WHERE remote = ? ORDER BY rowid", &normalize_remote(remote))?
        {
            return Ok(Some(project));
        }
        for ancestor in directory.ancestors() {
            if let Some(project) =
                self.value("SELECT project FROM directories WHERE path = ? AND is_checkout", &text(ancestor))?
            {
                return Ok(Some(project));
            }
            if ancestor.is_dir() {
                let repository = Repository::around(ancestor);
                return Ok(repository
                    .and_then(|found| self.project_at(&found.checkout).ok())
                    .map(|project| project.id));
            }
        }
        Ok(None)
    }

    fn linked(&self, directory: &str) -> Result<Option<String>> {
        let links = self.pairs("SELECT glob, project FROM links ORDER BY rowid DESC", [])?;
        Ok(links
            .into_iter()
            .find(|(glob, _)| matcher(glob).is_ok_and(|glob| glob.is_match(directory)))
            .map(|(_, project)| project))
    }

    /// Gives `project` the directories that match `glob`, now and later, unless they have a project.
    pub(crate) fn link(&self, glob: &str, project: &Project) -> Result<()> {
        matcher(glob)?;
        self.db.execute("INSERT OR REPLACE INTO links VALUES (?, ?)", [glob, &project.id])?;
        Ok(())
    }

    /// Every known project, as seen from its root, which may be gone.
    pub(crate) fn projects(&self) -> Result<Vec<Project>> {
        let rows = self.pairs("SELECT id, root FROM projects ORDER BY root", [])?;
        let project = |(id, root): (String, String)| {
            let root = PathBuf::from(root);
            Project { id, checkout: root.clone(), working_dir: root.clone(), root }
        };
        Ok(rows.into_iter().map(project).collect())
    }

    /// The remote that `project` had when it was last opened.
    pub(crate) fn remote(&self, project: &Project) -> Result<Option<String>> {
        self.value("SELECT remote FROM projects WHERE id = ?", &project.id)
    }

    /// The Markdown folders and files that were added to `project`.
    pub(crate) fn sources(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let rows = self.pairs("SELECT project, path FROM sources WHERE project = ? ORDER BY path", [&project.id])?;
        Ok(rows.into_iter().map(|(_, path)| path.into()).collect())
    }

    pub(crate) fn add_source(&self, project: &Project, path: &Path) -> Result<()> {
        self.db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", [&project.id, &text(path)])?;
        Ok(())
    }

    /// Whether `path` was a source.
    pub(crate) fn remove_source(&self, project: &Project, path: &Path) -> Result<bool> {
        Ok(self.db.execute("DELETE FROM sources WHERE project = ? AND path = ?", [&project.id, &text(path)])? > 0)
    }

    pub(super) fn value(&self, sql: &str, key: &str) -> Result<Option<String>> {
        Ok(self.db.prepare_cached(sql)?.query_row([key], |row| row.get(0)).optional()?.flatten())
    }

    pub(super) fn pairs(&self, sql: &str, keys: impl rusqlite::Params) -> Result<Vec<(String, String)>> {
        store::rows(&self.db, sql, keys, |row| row.try_into())
    }
}

pub(super) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn matcher(glob: &str) -> Result<globset::GlobMatcher> {
    globset::Glob::new(glob)
        .map(|glob| glob.compile_matcher())
        .map_err(|cause| Error::invalid(cause.to_string()).hint("quote a pattern such as '/old/place/shop*'"))
}

/// What a folder keeps when it is renamed. Inodes are reused, so the time of its creation is part of it.
fn birthmark(root: &Path) -> Option<String> {
    let metadata = root.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode}:{}", disk::nanoseconds(metadata.created().ok()?)))
}
