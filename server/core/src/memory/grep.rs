//! Exact text in past conversations.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refresh::BRIEFLY;
use super::{Memory, Visit};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::progress::Progress;
use crate::sessions::{Agent, GrepQuery, Speaker};

const DEFAULT_LIMIT: usize = 50;
const MOST_MATCHES: usize = 100_000;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grep {
    /// Literal text, unless regex is true
    pub pattern: String,
    #[serde(default)]
    pub regex: bool,
    #[serde(default)]
    pub case_sensitive: bool,
    pub role: Option<Speaker>,
    pub agent: Option<Agent>,
    /// A date such as 2026-07-08, or 7d
    pub since: Option<String>,
    /// Inclusive
    pub until: Option<String>,
    /// Default 50
    pub limit: Option<usize>,
    /// From the previous result
    pub cursor: Option<String>,
    #[serde(default)]
    pub all_projects: bool,
}

impl Grep {
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Match {
    pub id: String,
    pub agent: Agent,
    /// The agent's own id for the session.
    pub session: String,
    /// The session's working directory.
    pub directory: String,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub role: Speaker,
    /// The turn, or the part of a long one around the match.
    pub text: String,
    /// Continues after this match.
    #[serde(skip)]
    pub(crate) cursor: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Matches {
    /// Newest first.
    pub matches: Vec<Match>,
    /// Whether there are more, which `cursor` gives.
    pub truncated: bool,
    pub cursor: Option<String>,
    pub pending: u64,
    pub notices: Vec<String>,
}

impl Matches {
    /// Keeps the first `count` matches, and leaves the rest to the cursor.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.truncated |= count < self.matches.len();
        self.matches.truncate(count);
        self.cursor = self.matches.last().filter(|_| self.truncated).map(|last| last.cursor.clone());
    }
}

impl Memory {
    pub fn grep(&self, request: &Grep, progress: &dyn Progress) -> Result<Matches> {
        self.despite_faults(|memory| memory.try_grep(request, progress))
    }

    fn try_grep(&self, request: &Grep, progress: &dyn Progress) -> Result<Matches> {
        limits::check_query("pattern", &request.pattern)?;
        let limit = super::checked_limit(request.limit, DEFAULT_LIMIT, MOST_MATCHES)?;
        let visit = Visit::reading(self)?;
        let (since, until) = visit.period(request.since.as_deref(), request.until.as_deref())?;
        let (archive, pending) = visit.import(BRIEFLY, progress)?;
        let directories = if request.all_projects {
            visit.check_other_projects()?;
            Some(visit.without_excluded(archive.directories()?)?)
        } else {
            Some(visit.directories(&archive)?)
        };
        let Grep { pattern, regex, case_sensitive, role: speaker, agent, cursor, .. } = request.clone();
        let page = archive.grep(
            &GrepQuery { pattern, regex, case_sensitive, speaker, agent, since, until, directories, limit, cursor },
            progress,
        )?;
        visit.notify(page.warnings);
        let matches = page.matches.into_iter().map(|found| Match {
            id: found.id,
            agent: found.agent,
            session: found.session,
            directory: found.directory,
            time: found.time,
            role: found.role,
            text: found.text,
            cursor: found.cursor,
        });
        let mut matches = Matches {
            matches: matches.collect(),
            truncated: page.truncated,
            cursor: None,
            pending,
            notices: visit.take_notices(),
        };
        matches.truncate(limit);
        Ok(matches)
    }
}
