//! What has happened to the things that a note cites, and how that is worded.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::text::clip;

/// How many references one remark names.
const NAMED: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Renamed {
    pub from: String,
    pub to: String,
}

/// How a note stands to the code.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Drift {
    /// The files and symbols that it cites and that are gone.
    pub stale: Vec<String>,
    pub renamed: Vec<Renamed>,
    /// The files that it cites and that have changed since.
    pub changed: Vec<String>,
    /// The branch that it was written on, where that is another one and is not merged.
    pub unmerged_branch: Option<String>,
}

impl Drift {
    /// Whether the note itself needs mending. A file that changes seldom makes a note wrong.
    pub(crate) fn is_outdated(&self) -> bool {
        !self.stale.is_empty() || !self.renamed.is_empty()
    }

    /// What concerns one passage of the note.
    pub(crate) fn within(mut self, passage: &str) -> Self {
        let passage = passage.replace('\\', "/");
        self.stale.retain(|reference| passage.contains(reference));
        self.renamed.retain(|renamed| passage.contains(&renamed.from));
        self.changed.retain(|reference| passage.contains(reference));
        self
    }

    /// In words, on one line. `None` where there is nothing to say.
    pub fn remark(&self) -> Option<String> {
        let listed = |references: &[String], one: &str, many: &str| {
            let more = references.len().saturating_sub(NAMED);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let verb = if references.len() == 1 { one } else { many };
            (!references.is_empty())
                .then(|| format!("{}{more} {verb}", references[..references.len().min(NAMED)].join(", ")))
        };
        let branch =
            self.unmerged_branch.iter().map(|name| format!("written on the unmerged branch {}", clip(name, 80)));
        let renamed = self.renamed.iter().take(NAMED).map(|it| format!("{} was renamed to {}", it.from, it.to));
        let parts: Vec<String> = branch
            .chain(listed(&self.stale, "is gone", "are gone"))
            .chain(renamed)
            .chain(listed(&self.changed, "has changed since", "have changed since"))
            .collect();
        (!parts.is_empty()).then(|| crate::base::text::one_line(&parts.join("; ")))
    }
}
