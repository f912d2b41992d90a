//! Digests of old logs, and retention.

use chrono::{Days, NaiveDate};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Memory, Mode, Visit};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::progress::Progress;
use crate::compact::digests::{self, Month, Standing};
use crate::compact::{Pruned, Retention};
use crate::history::{Intent, OperationKind};
use crate::model;
use crate::notes::Changeset;
use crate::store::tombstones::Tombstones;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Compact {
    /// In place of the setting `compact.after_days`.
    pub older_than_days: Option<u32>,
    /// Leaves the summaries to code, even where `dream.model` is set.
    pub without_model: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Digest {
    pub path: String,
    pub entries: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Compaction {
    /// What `undo` takes to remove the digests. Absent where none was written.
    pub operation: Option<String>,
    pub digests: Vec<Digest>,
    #[serde(flatten)]
    pub pruned: Pruned,
    pub dry_run: bool,
    pub notices: Vec<String>,
}

impl Memory {
    pub fn compact(&self, request: &Compact, progress: &dyn Progress) -> Result<Compaction> {
        let visit = Visit::reading(self)?;
        let purges = Tombstones::stamp(&self.places);
        let age = Days::new(request.older_than_days.unwrap_or(visit.settings.compact.after_days).into());
        let mut months = visit.due_months(self.clock.today().checked_sub_days(age).unwrap_or(NaiveDate::MIN));
        let mut operation = None;
        if !request.dry_run && !months.is_empty() {
            if !request.without_model {
                visit.summarise_months(&mut months, progress)?;
            }
            let writer = Visit::writing(self)?;
            let write = |changes: &mut Changeset| {
                if Tombstones::stamp(&self.places) != purges {
                    return Err(Error::conflict("a purge ran while the logs were summed up").hint("try again"));
                }
                for month in &months {
                    if month.standing(changes)? == Standing::Due {
                        changes.write(&month.path, &month.text())?;
                    }
                }
                Ok(())
            };
            operation =
                writer.history.transact(&writer.memory_dirs.main, &Intent::new(OperationKind::Compact), write)?.1;
            months.retain(|month| operation.as_ref().is_some_and(|operation| operation.paths.contains(&month.path)));
        }

        let (archive, _) = visit.import(None, progress)?;
        let retention =
            Retention { settings: &visit.settings.retention, now: self.clock.now(), dry_run: request.dry_run };
        // Sessions that an exclusion hides expire too.
        let directories: Vec<_> = visit.own_directories(&archive)?.into_iter().map(|it| it.path).collect();
        let pruned = retention.apply(&archive, &archive.sessions(&directories)?, &visit.history, &visit.memory_dirs)?;
        if pruned.sessions > 0 && !request.dry_run {
            // Hooks take the index as it is, so it must not wait for the next search.
            visit
                .status(Mode::Keyword, super::refresh::BRIEFLY, progress)
                .map(|status| visit.notify(status.notices))?;
        }
        Ok(Compaction {
            operation: operation.map(|operation| operation.id),
            digests: months.iter().map(|month| Digest { path: month.path.clone(), entries: month.len() }).collect(),
            pruned,
            dry_run: request.dry_run,
            notices: visit.take_notices(),
        })
    }
}

impl Visit<'_> {
    fn due_months(&self, cutoff: NaiveDate) -> Vec<Month> {
        let (memory_dir, mut warnings) = (&self.memory_dirs.main, Vec::new());
        let mut months = digests::months(memory_dir, cutoff, &mut warnings);
        months.retain(|month| {
            let standing =
                month.standing(&mut Changeset::new(memory_dir)).map_err(|error| warnings.push(error.message));
            if standing == Ok(Standing::Edited) {
                warnings
                    .push(format!("{} was edited, and is left as it is; delete it to have it made anew", month.path));
            }
            standing == Ok(Standing::Due)
        });
        self.notify(warnings);
        months
    }

    /// Asks `dream.model`, with no lock held. After a failure, code does the rest.
    fn summarise_months(&self, months: &mut [Month], progress: &dyn Progress) -> Result<()> {
        let (name, total) = (&self.settings.dream.model, months.len() as u64);
        for (done, month) in (0..).zip(months).filter(|_| !name.is_empty()) {
            progress.report("summarising months", done, total);
            let (places, now) = (&self.memory.places, self.memory.clock.now());
            let material = month.material();
            let why = match model::complete(
                places,
                &self.settings,
                name,
                "compact",
                digests::INSTRUCTIONS,
                &material,
                now,
                progress,
            ) {
                Ok(reply) if month.adopt(&reply) => continue,
                Ok(_) => format!("{name} answered with no summary"),
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                Err(error) => error.message,
            };
            self.notify([format!("{} and later digests have no summary by a model: {why}", month.path)]);
            break;
        }
        Ok(())
    }
}
