//! Named tokens, and the part of the memory that the holder of one sees.

use std::sync::Arc;

use super::{Access, Memory, Visit};
use crate::base::error::{Error, Result};
use crate::index::{MarkdownFile, Source};
use crate::notes::{FileKind, TEAM_PREFIX};
use crate::project::Registry;
use crate::team::{Grant, Tokens};

impl Memory {
    /// Makes a token for this project, with the name and the rights of `grant`. Only its hash is kept.
    pub fn create_token(&self, grant: Grant) -> Result<(Grant, String)> {
        let secret = crate::base::secret::new_token()?;
        let grant = Grant { project: self.project()?.id.clone(), created: self.clock.now(), ..grant };
        Tokens::open(&self.places)?.add(&grant, &secret).map(|()| (grant, secret))
    }

    /// The tokens of all projects.
    pub fn tokens(&self) -> Result<Vec<Grant>> {
        self.despite_faults(|memory| Tokens::open(&memory.places)?.all())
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

    pub(crate) fn guest(&self) -> Option<&Grant> {
        self.guest.as_deref()
    }

    pub(crate) fn sees_sessions(&self) -> bool {
        self.guest().is_none_or(|guest| guest.sessions)
    }

    /// Tells apart the indexes of those who see different things.
    pub(super) fn view(&self) -> &'static str {
        self.guest().map_or("", |guest| if guest.sessions { "-guest" } else { "-guest-notes" })
    }
}

impl Visit<'_> {
    /// A guest sees none of the host's personal rule files, and logs only along with the sessions that they quote.
    pub(super) fn may_read(&self, file: &MarkdownFile) -> bool {
        let places = &self.memory.places;
        let is_personal = || {
            !file.location.starts_with(&self.project.checkout)
                || [&places.claude, &places.codex, &places.gemini, &places.opencode_config]
                    .iter()
                    .any(|own| file.location.starts_with(own))
                || [".local.md", ".override.md"].iter().any(|end| file.label.ends_with(end))
        };
        match file.source {
            Source::Rules => self.memory.guest().is_none() || !is_personal(),
            Source::Log => self.memory.sees_sessions(),
            Source::Team if FileKind::of(file.label.trim_start_matches(TEAM_PREFIX)) == FileKind::Log => {
                self.memory.sees_sessions()
            }
            _ => true,
        }
    }
}
