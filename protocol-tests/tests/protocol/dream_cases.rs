//! The `rules` cases of `fixtures/dream-cases.jsonl`: each passes, is idempotent, and is undone exactly.

use dreamkeep_protocol_tests::Case;

use crate::index_file::reachable_notes;
use crate::prelude::*;

const GROUPS: [&str; 5] = ["rules-date-", "rules-index-", "rules-duplicate-", "rules-stale-", "rules-keep-"];

#[test]
fn relative_dates_become_absolute() {
    check_group(GROUPS[0]);
}

#[test]
fn the_index_is_repaired() {
    check_group(GROUPS[1]);
}

#[test]
fn exact_duplicates_are_merged() {
    check_group(GROUPS[2]);
}

#[test]
fn stale_references_are_flagged() {
    check_group(GROUPS[3]);
}

#[test]
fn doubtful_text_is_left_alone() {
    check_group(GROUPS[4]);
}

#[test]
fn every_rules_case_is_in_a_group() {
    for case in Case::all().iter().filter(|case| !case.needs_a_model()) {
        assert!(GROUPS.iter().any(|group| case.id().starts_with(group)), "{}", case.id());
    }
}

/// Runs all of a group's cases, so that one failure does not hide the next.
fn check_group(group: &str) {
    let mut cases = Case::all();
    cases.retain(|case| case.id().starts_with(group));
    assert!(!cases.is_empty());
    let failed = cases.iter().filter(|case| std::panic::catch_unwind(|| check(case)).is_err());
    assert_eq!(failed.map(Case::id).collect::<Vec<_>>(), NOTHING);
}

pub fn lay(case: &Case) -> World {
    let world = World::new().when(case.now());
    for path in case.deleted_files() {
        crate::drift::commit(&world, path, path);
        world.git(&["rm", "--quiet", path]);
    }
    case.lay(&world.memory(), &world.project);
    world
}

/// Holds what the dream of `report` left against the case, dreams again, and undoes it.
pub fn check_outcome(case: &Case, world: &World, report: &Value) {
    let after = Tree::of(world.memory());
    assert_eq!(case.faults(&world.memory(), &world.project, report), NOTHING, "{}", case.id());
    reachable_notes(world);

    assert_eq!(world.json(&["dream"])["status"], "unchanged");
    after.assert_same_as(world.memory());
    if report["status"] != "unchanged" {
        world.succeeds(&["undo", report["id"].text()]);
    }
    case.memory().assert_same_as(world.memory());
}

fn check(case: &Case) {
    let world = lay(case);
    check_outcome(case, &world, &world.json(&["dream"]));
}
