//! A request to purge, and what it names.

use super::plan::{Period, PurgePlan};
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::context::Context;
use crate::notes::split_part;
use crate::project::{Project, Registry};
use crate::sessions::{self, Archive, Session};
use crate::store::tombstones::{Mark, Tombstones};

/// What to purge. With nothing set, it names the purge that is not finished.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purge {
    /// A note's path or id, a log's path, a log entry's id, a session's or turn's id, or a project's id.
    pub id: Option<String>,
    /// All of this project.
    pub whole_project: bool,
    /// What the project has from this time on, or up to and including this time.
    pub since: Option<String>,
    pub until: Option<String>,
    /// A person's word that pinned notes may go.
    pub force: bool,
}

pub(crate) enum Subject {
    /// A note or a log, or an entry of one, by its path or id.
    Markdown(String),
    Session(Box<Session>),
    Period(Period),
    /// An earlier purge took it.
    Gone,
}

impl Purge {
    /// A hash, by which the same command is known when it is run again.
    pub(crate) fn digest(&self, project: &Project) -> String {
        let Self { id, whole_project, since, until, .. } = self;
        digest::revision(format!("{} {id:?} {whole_project} {since:?} {until:?}", project.id).as_bytes())
    }

    /// The plan of this purge where it was cut short. No other may start until that one is finished.
    pub(crate) fn unfinished_plan(&self, context: &Context) -> Result<Option<PurgePlan>> {
        let names_nothing = *self == Self { force: self.force, ..Self::default() };
        match PurgePlan::unfinished(context.places)? {
            Some(plan) if names_nothing || plan.request == self.digest(context.project) => Ok(Some(plan)),
            Some(_) => Err(earlier_is_unfinished()),
            None if names_nothing => Err(Error::invalid("nothing is named to purge, and no purge is unfinished")
                .hint("give a note, a session's id, --since or --until, or --whole-project")),
            None => Ok(None),
        }
    }

    /// What it names, after the id of its project where that may be another.
    pub(crate) fn subject(
        &self,
        context: &Context,
        registry: &Registry,
        archive: &Archive,
    ) -> Result<(Option<String>, Subject)> {
        let (since, until) = context.period(self.since.as_deref(), self.until.as_deref())?;
        let period = Period { since, until };
        let Some(id) = self.id.as_deref().map(str::trim) else { return Ok((None, Subject::Period(period))) };
        if registry.projects()?.iter().any(|project| project.id == id) {
            return Ok((Some(id.to_owned()), Subject::Period(period)));
        }
        if self.whole_project || !period.is_whole() {
            return Err(Error::invalid(format!("`{id}` is no project, and only a project is purged whole or by date"))
                .hint("give either the id, or --since, --until or --whole-project"));
        }
        let own_id = sessions::parse_id(split_part(id).0).map(|(session, _)| session);
        let session = match own_id {
            Some(id) => archive.session(id)?,
            None => archive.session_by_native_id(id)?,
        };
        let Some(session) = session else {
            let marks = own_id.map(Mark::session).into_iter().chain([Mark::native_session(id)]);
            return match own_id {
                _ if Tombstones::open(context.places)?.has_any(marks)? => Ok((None, Subject::Gone)),
                Some(_) => Err(Error::unknown_id(id)),
                None => Ok((None, Subject::Markdown(id.to_owned()))),
            };
        };
        let remote = archive.every_session()?.into_iter().find(|(it, _)| it.id == session.id).and_then(|it| it.1);
        Ok((registry.place(&session.directory, remote.as_deref())?, Subject::Session(session.into())))
    }
}

pub(super) fn earlier_is_unfinished() -> Error {
    Error::conflict("an earlier purge is not finished")
        .hint("finish it with `dreamkeep forget --purge`, then try again")
}
