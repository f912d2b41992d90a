//! `.dreamkeep/team/` in the checkout: one file for each fact, and nothing generated.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Guard, Leak, TeamNote};
use crate::base::disk;
use crate::base::error::{Error, IoContext, Result};
use crate::base::git::Git;
use crate::base::places::Places;
use crate::notes::{self, Document, FileKind, ListedFile, MemoryDir, TEAM_PREFIX};

pub(crate) const FOLDER: &str = ".dreamkeep/team";

pub(crate) struct Folder {
    pub memory_dir: MemoryDir,
    checkout: PathBuf,
    /// A cloned repository may have linked it to anywhere, and is then neither read nor written.
    is_linked: bool,
}

impl Folder {
    pub(crate) fn of(places: &Places, checkout: &Path) -> Self {
        let is_linked = Path::new(FOLDER).ancestors().take(2).any(|part| checkout.join(part).is_symlink());
        Self {
            memory_dir: MemoryDir::new(places, &checkout.join(FOLDER), TEAM_PREFIX),
            checkout: checkout.to_owned(),
            is_linked,
        }
    }

    pub(crate) fn notes(&self, warnings: &mut Vec<String>) -> Vec<(ListedFile, TeamNote)> {
        if self.is_linked || !self.memory_dir.dir.is_dir() {
            return Vec::new();
        }
        let files = self.memory_dir.list(warnings).into_iter().filter(|file| file.kind != FileKind::Index);
        let read = |file: ListedFile| {
            let document = Document::read(&self.memory_dir.dir.join(&file.path));
            let text = document.map_err(|error| warnings.push(error.message)).ok()??.text;
            let note = TeamNote::new(&file.path, &text);
            Some((file, note))
        };
        files.filter_map(read).collect()
    }

    pub(crate) fn read(&self, name: &str) -> Result<Option<TeamNote>> {
        Ok(Document::read(&self.place(name)?)?.map(|document| TeamNote::new(name, &document.text)))
    }

    pub(crate) fn write(&self, note: &TeamNote) -> Result<()> {
        let place = self.place(&note.name)?;
        fs::create_dir_all(&self.memory_dir.dir).at("create", &self.memory_dir.dir)?;
        disk::write_private(&place, note.text.as_bytes())
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let place = self.place(name)?;
        if place.exists() { fs::remove_file(&place).at("remove", &place) } else { Ok(()) }
    }

    /// The number of files and their leaks. Every file counts, since git would commit it.
    pub(crate) fn check(&self, guard: &Guard) -> Result<(usize, Vec<Leak>)> {
        self.refuse_link()?;
        let mut count = 0;
        let mut leaks = Vec::new();
        let mut walk = ignore::WalkBuilder::new(&self.memory_dir.dir);
        for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build() {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => continue,
                Ok(entry) => entry,
                Err(_) if !self.memory_dir.dir.exists() => break,
                Err(cause) => return Err(Error::failed(format!("cannot list {FOLDER}: {cause}"))),
            };
            let name = entry.path().strip_prefix(&self.memory_dir.dir).unwrap_or(entry.path());
            let name = name.to_string_lossy().replace('\\', "/");
            let path = format!("{FOLDER}/{name}");
            count += usize::from(notes::is_markdown(&name));
            if entry.path_is_symlink() {
                leaks.push(Leak::of_file(&path, "a link, which no teammate's dreamkeep follows"));
                continue;
            }
            match Document::read(entry.path()) {
                Ok(read) => {
                    leaks.extend(read.iter().flat_map(|it| guard.leaks(&path, &TeamNote::new(&name, &it.text))))
                }
                Err(error) => leaks.push(Leak::of_file(&path, error.message)),
            }
        }
        // A file that was mended after `git add` would still be committed as it was.
        for (path, note) in self.staged_otherwise() {
            if leaks.iter().all(|leak| leak.path != path) {
                let found = guard.leaks(&path, &note).into_iter();
                leaks.extend(found.map(|leak| Leak { reason: format!("{}, as staged in git", leak.reason), ..leak }));
            }
        }
        Ok((count, leaks))
    }

    /// What git's index has for the files that differ from it, by their paths in the checkout.
    fn staged_otherwise(&self) -> Vec<(String, TeamNote)> {
        let git = Git::at(&self.checkout);
        let staged = |path: &str| {
            let name = path.strip_prefix(FOLDER)?.strip_prefix('/')?;
            let bytes = git.bytes(&["cat-file", "blob", &format!(":./{path}")]).ok()?;
            Some((path.to_owned(), TeamNote::new(name, &crate::base::encoding::decode(&bytes).0)))
        };
        let paths = git.text(&["ls-files", "-z", "--modified", "--", FOLDER]);
        paths.unwrap_or_default().split_terminator('\0').filter_map(staged).collect()
    }

    fn place(&self, name: &str) -> Result<PathBuf> {
        self.refuse_link()?;
        Ok(self.memory_dir.dir.join(self.memory_dir.locate(name)?))
    }

    fn refuse_link(&self) -> Result<()> {
        if self.is_linked {
            return Err(Error::refused(format!("{FOLDER} is a link")).hint("make it a plain folder in the checkout"));
        }
        Ok(())
    }
}
