//! Named tokens, and the part of the memory that the holder of one sees.

use std::collections::HashSet;
use std::sync::Arc;

use super::compose::missing;
use super::{Access, Grep, Matches, Memory, NewNote, Saved, Visit};
use crate::base::error::{Error, Result};
use crate::base::progress::{Progress, Unwatched};
use crate::index::{MarkdownFile, Source};
use crate::notes::{self, Document, FileKind, MemoryDir, TEAM_PREFIX};
use crate::project::Registry;
use crate::sessions::{Archive, parse_id};
use crate::team::{Grant, Personal, Tokens};

const MATCHES_READ_ON: usize = 1000;

impl Memory {
    /// Makes a token for this project, with the name and the rights of `grant`. Only its hash is kept.
    pub fn create_token(&self, grant: Grant) -> Result<(Grant, String)> {
        let secret = crate::base::secret::new_token()?;
        let grant = Grant { project: self.project()?.id.clone(), created: self.clock.now(), ..grant };
        Tokens::open(&self.places)?.add(&grant, &secret).map(|()| (grant, secret))
    }

    /// The tokens of all projects.
    pub fn tokens(&self) -> Result<Vec<Grant>> {
        self.despite_full_disk(|memory| Tokens::open(&memory.places)?.all())
    }

    pub fn revoke_token(&self, name: &str) -> Result<Grant> {
        Tokens::open(&self.places)?.revoke(name)
    }

    /// What `secret` grants at this moment.
    pub fn grant_of(&self, secret: &str) -> Result<Option<Grant>> {
        Tokens::open(&self.places)?.find(secret)
    }

    /// The memory as `grant` shows it. It never allows more than this one does.
    pub(crate) fn for_guest(&self, grant: &Grant) -> Result<Self> {
        let memory = if self.project()?.id == grant.project {
            self.clone()
        } else {
            let projects = Registry::open(&self.places)?.projects()?;
            let project = projects.into_iter().find(|project| project.id == grant.project);
            self.neighbour(project.ok_or_else(|| Error::not_found("this token's project is no longer known"))?)
        };
        let access = Access { writes: self.access.writes && grant.writes, other_projects: false };
        Ok(Self { access, guest: Some(Arc::new(grant.clone())), draft: None, ..memory })
    }

    /// As [`Self::write`], where a guest neither replaces a note that it may not read, nor learns its name.
    pub(crate) fn write_within_rights(&self, request: &NewNote) -> Result<Saved> {
        if self.guest.is_none() {
            return self.write(request);
        }
        let visit = Visit::reading(self)?;
        if let Some(label) = &request.path {
            let (memory_dir, path) = visit.note_at(label)?;
            visit.read_visible(memory_dir, &path)?.ok_or_else(|| missing(memory_dir, &path))?;
        }
        let mut saved = self.write(request)?;
        let readable = visit.markdown_files()?;
        saved.similar.retain(|label| readable.iter().any(|file| file.label == *label));
        let personal = visit.personal();
        saved.notices.retain(|notice| !personal.is_named_in(notice));
        Ok(saved)
    }

    /// As [`Self::grep`], where a guest gets no match in a conversation that holds a `user` note.
    pub(crate) fn grep_within_rights(&self, request: &Grep, progress: &dyn Progress) -> Result<Matches> {
        let mut found = self.grep(request, progress)?;
        if self.guest.is_none() {
            return Ok(found);
        }
        let visit = Visit::reading(self)?;
        let hidden = visit.personal_sessions(&visit.personal(), &Archive::open(&self.places)?, progress)?;
        let page_size = found.matches.len();
        // That there are more would give a hidden match away, so it reads on until a visible one shows it.
        loop {
            found.matches.retain(|it| parse_id(&it.id).is_some_and(|(session, _)| !hidden.contains(session)));
            let Some(cursor) = found.cursor.take().filter(|_| found.matches.len() <= page_size) else { break };
            let next =
                self.grep(&Grep { cursor: Some(cursor), limit: Some(MATCHES_READ_ON), ..request.clone() }, progress)?;
            found.matches.extend(next.matches);
            found.cursor = next.cursor;
        }
        found.truncated = false;
        found.truncate(page_size);
        Ok(found)
    }

    pub(crate) fn guest(&self) -> Option<&Grant> {
        self.guest.as_deref()
    }

    pub(crate) fn sees_sessions(&self) -> bool {
        self.guest().is_none_or(|guest| guest.sessions)
    }
}

impl Visit<'_> {
    /// Empty for the host.
    pub(super) fn personal(&self) -> Personal {
        self.memory.guest().map(|guest| Personal::find(&self.memory_dirs, &guest.name)).unwrap_or_default()
    }

    /// A guest sees none of the host's `user` notes and personal rule files, and logs only along with the sessions that they quote.
    pub(super) fn keep_readable(&self, files: &mut Vec<MarkdownFile>) -> Result<()> {
        if self.memory.guest().is_none() {
            return Ok(());
        }
        let personal = self.personal();
        let hidden = self.hidden_sessions(&personal)?;
        let text = |file: &MarkdownFile| Document::read(&file.location).ok().flatten().map(|document| document.text);
        files.retain(|file| match file.source {
            Source::Rules => !self.is_personal_rule_file(file),
            Source::Log => {
                self.memory.sees_sessions()
                    && text(file).is_some_and(|text| !tells_of(&personal, &hidden, &file.label, &text))
            }
            Source::Team if FileKind::of(file.label.trim_start_matches(TEAM_PREFIX)) == FileKind::Log => {
                self.memory.sees_sessions()
            }
            Source::Note if FileKind::of(file.label.rsplit(':').next().unwrap_or_default()) == FileKind::Index => {
                text(file).is_some_and(|text| !personal.is_named_in(&text))
            }
            _ => !personal.withholds(&file.location),
        });
        Ok(())
    }

    /// The file `path` as the caller may see it, if at all.
    pub(super) fn read_visible(&self, memory_dir: &MemoryDir, path: &str) -> Result<Option<Document>> {
        if self.memory.guest().is_none() {
            return memory_dir.read(path);
        }
        if FileKind::of(path) == FileKind::Index {
            let stripped =
                |index: Document| Document::new(self.personal().strip_index(&index.text).into(), index.modified);
            return Ok(memory_dir.read(path)?.map(stripped));
        }
        let label = memory_dir.label(path);
        if self.markdown_files()?.iter().any(|file| file.label == label) { memory_dir.read(path) } else { Ok(None) }
    }

    /// `archive`, which for a guest lacks the conversations that hold a `user` note.
    pub(super) fn without_personal_sessions(&self, archive: Archive, progress: &dyn Progress) -> Result<Archive> {
        if self.memory.guest().is_some() {
            archive.hide(&self.personal_sessions(&self.personal(), &archive, progress)?)?;
        }
        Ok(archive)
    }

    /// `path` is `AGENT/SESSION`.
    pub(super) fn is_hidden_conversation(&self, path: &str) -> Result<bool> {
        let anchor = format!("session:{}", path.split_once('/').unwrap_or_default().1);
        Ok(self.memory.guest().is_some() && self.hidden_sessions(&self.personal())?.contains(&anchor))
    }

    /// Each by our id and by its agent's, since a log may give either.
    fn hidden_sessions(&self, personal: &Personal) -> Result<Vec<String>> {
        if !self.memory.sees_sessions() {
            return Ok(Vec::new());
        }
        let archive = Archive::open(&self.memory.places)?;
        let mut names = Vec::new();
        for id in self.personal_sessions(personal, &archive, &Unwatched)? {
            names.extend(archive.session(&id)?.map(|session| format!("session:{}", session.native_id)));
            names.push(id);
        }
        Ok(names)
    }

    /// Whole conversations, since the fact is said and repeated around the turn that saves it.
    fn personal_sessions(
        &self,
        personal: &Personal,
        archive: &Archive,
        progress: &dyn Progress,
    ) -> Result<HashSet<String>> {
        let mut sessions = personal.sessions(archive, self.directories(archive)?, progress)?;
        for (note, text) in &personal.notes {
            sessions.extend(self.origin(archive, note, text, progress)?.map(|(session, _)| session.id));
        }
        Ok(sessions)
    }

    fn is_personal_rule_file(&self, file: &MarkdownFile) -> bool {
        let places = &self.memory.places;
        !file.location.starts_with(&self.project.checkout)
            || [&places.claude, &places.codex, &places.gemini, &places.opencode_config]
                .iter()
                .any(|own| file.location.starts_with(own))
            || [".local.md", ".override.md"].iter().any(|end| file.label.ends_with(end))
    }
}

/// Whether the log `label` names a personal note, is the source of one, or quotes one of the `hidden` sessions.
fn tells_of(personal: &Personal, hidden: &[String], label: &str, text: &str) -> bool {
    let is_source = |id: String| personal.notes.iter().any(|(note, _)| note.sources.contains(&id));
    // A digest no longer says which conversation each line came from.
    (notes::log::is_digest(label) && !(hidden.is_empty() && personal.notes.is_empty()))
        || personal.is_named_in(text)
        || hidden.iter().any(|session| text.contains(session.as_str()))
        || is_source(label.to_owned())
        || notes::entries(text, 0).iter().any(|entry| is_source(notes::entry_id(label, entry)))
}
