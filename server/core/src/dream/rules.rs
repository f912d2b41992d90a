//! The rules tier: its phases, in order.

use std::path::Path;

use super::plan::{Outcome, Plan};
use super::{consolidate, prune};
use crate::base::error::Result;

/// Plans the rules tier into the files of `plan`. Links of the index may lead into `checkout`.
pub(super) fn apply(mut plan: Plan, checkout: &Path) -> Result<Outcome> {
    let may_edit_index = check_indexes(&mut plan)?;
    if may_edit_index {
        consolidate::merge_duplicates(&mut plan)?;
    }
    consolidate::resolve_dates(&mut plan)?;
    if may_edit_index {
        prune::repair_pointers(&mut plan, checkout)?;
        prune::list_orphans(&mut plan)?;
        prune::meet_caps(&mut plan);
        plan.catalog.save(plan.files)?;
    }
    Ok(plan.outcome)
}

/// Whether every index file can be read for sure. Otherwise nobody knows which notes are listed.
fn check_indexes(plan: &mut Plan) -> Result<bool> {
    let mut flaws = Vec::new();
    for page in &plan.catalog.pages {
        if page.has_conflict {
            flaws.push((page.path.clone(), "it has the markers of a merge conflict; resolve that first"));
        } else if page.is_overflow() && plan.files.read(&page.path)?.is_some_and(|index| !index.is_editable()) {
            flaws.push((page.path.clone(), "it holds bytes that are not text; save it as UTF-8"));
        }
    }
    flaws.iter().for_each(|(path, why)| plan.reject(path, why));
    Ok(flaws.is_empty())
}
