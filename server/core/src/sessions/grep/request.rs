//! Grep as a caller asks for it, and the page that it gets back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GrepMatch, GrepQuery};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::progress::Progress;
use crate::context::Context;
use crate::sessions::{Agent, Placement, Speaker};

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

    /// Checks the request. The query is not yet limited to any directories.
    pub(crate) fn query(&self, context: &Context) -> Result<GrepQuery> {
        limits::check_query("pattern", &self.pattern)?;
        let limit = limits::checked_limit(self.limit, DEFAULT_LIMIT, MOST_MATCHES)?;
        let (since, until) = context.period(self.since.as_deref(), self.until.as_deref())?;
        let Self { pattern, regex, case_sensitive, role: speaker, agent, cursor, .. } = self.clone();
        Ok(GrepQuery { pattern, regex, case_sensitive, speaker, agent, since, until, directories: None, limit, cursor })
    }

    /// Runs `query`, which [`Self::query`] gave, on the sessions that the request covers.
    pub(crate) fn run(
        &self,
        query: GrepQuery,
        context: &Context,
        placement: Placement,
        progress: &dyn Progress,
    ) -> Result<Matches> {
        let directories = if self.all_projects {
            context.caller.check_other_projects()?;
            placement.without_excluded(placement.archive.directories()?)?
        } else {
            placement.directories(context.project)?
        };
        let page = placement.archive.grep(&GrepQuery { directories: Some(directories), ..query }, progress)?;
        let cursor = page.next_cursor();
        context.notices.add(page.warnings);
        Ok(Matches {
            matches: page.matches,
            truncated: page.truncated,
            cursor,
            pending: 0,
            notices: context.notices.take(),
        })
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Matches {
    /// Newest first.
    pub matches: Vec<GrepMatch>,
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
