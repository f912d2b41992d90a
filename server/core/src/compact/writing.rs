//! Finds the months that are due a digest, has them summed up, and writes them as one operation.

use chrono::{Days, NaiveDate};

use super::digests::{self, INSTRUCTIONS, Month, Standing};
use super::{Compact, Digest};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::progress::Progress;
use crate::context::Context;
use crate::history::{History, Intent, OperationKind};
use crate::model;
use crate::notes::{Changeset, MemoryDir};
use crate::store::tombstones::Tombstones;

/// Gives the operation's id and the digests. `settle_memory_dir` is called only where there is something to write.
pub(crate) fn write_digests(
    context: &Context,
    history: &History,
    request: &Compact,
    settle_memory_dir: impl FnOnce() -> Result<MemoryDir>,
    progress: &dyn Progress,
) -> Result<(Option<String>, Vec<Digest>)> {
    let purges = Tombstones::stamp(context.places);
    let age = Days::new(request.older_than_days.unwrap_or(context.settings.compact.after_days).into());
    let mut months = due_months(context, context.clock.today().checked_sub_days(age).unwrap_or(NaiveDate::MIN));
    let mut operation = None;
    if !request.dry_run && !months.is_empty() {
        if !request.without_model && !context.settings.dream.model.is_empty() {
            summarise(context, &mut months, progress)?;
        }
        let write = |changes: &mut Changeset| {
            if Tombstones::stamp(context.places) != purges {
                return Err(Error::conflict("a purge ran while the logs were summed up").hint("try again"));
            }
            for month in &months {
                if month.standing(changes)? == Standing::Due {
                    changes.write(&month.path, &month.text())?;
                }
            }
            Ok(())
        };
        operation = history.transact(&settle_memory_dir()?, &Intent::new(OperationKind::Compact), write)?.1;
        months.retain(|month| operation.as_ref().is_some_and(|operation| operation.paths.contains(&month.path)));
    }
    let digests = months.iter().map(|month| Digest { path: month.path.clone(), entries: month.len() }).collect();
    Ok((operation.map(|operation| operation.id), digests))
}

fn due_months(context: &Context, cutoff: NaiveDate) -> Vec<Month> {
    let memory_dir = &context.memory_dirs.main;
    let mut warnings = Vec::new();
    let mut months = digests::months(memory_dir, cutoff, &mut warnings);
    months.retain(|month| {
        let standing = month.standing(&mut Changeset::new(memory_dir)).map_err(|error| warnings.push(error.message));
        if standing == Ok(Standing::Edited) {
            warnings.push(format!("{} was edited, and is left as it is; delete it to have it made anew", month.path));
        }
        standing == Ok(Standing::Due)
    });
    context.notices.add(warnings);
    months
}

/// Asks `dream.model`, with no lock held. After a failure, code does the rest.
fn summarise(context: &Context, months: &mut [Month], progress: &dyn Progress) -> Result<()> {
    let Context { places, settings, clock, notices, .. } = context;
    let name = &settings.dream.model;
    let total = months.len() as u64;
    for (done, month) in (0..).zip(months) {
        progress.report("summarising months", done, total);
        let material = month.material();
        let why =
            match model::complete(places, settings, name, "compact", INSTRUCTIONS, &material, clock.now(), progress) {
                Ok(reply) if month.adopt(&reply) => continue,
                Ok(_) => format!("{name} answered with no summary"),
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                Err(error) => error.message,
            };
        notices.add([format!("{} and later digests have no summary by a model: {why}", month.path)]);
        break;
    }
    Ok(())
}
