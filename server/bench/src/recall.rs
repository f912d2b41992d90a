//! The recall set in `data/recall`, whose README defines the metric.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::report::Report;
use crate::world::{Bench, World, copy_folder, repository};

const TOP: usize = 5;

#[derive(Deserialize)]
pub struct Query {
    pub kind: String,
    pub query: String,
    now: String,
    pub relevant: Vec<Label>,
    #[serde(default)]
    outdated: Vec<Label>,
}

#[derive(Deserialize)]
pub struct Label {
    pub file: String,
    pub contains: String,
}

fn folder() -> PathBuf {
    repository().join("server/bench/data/recall")
}

/// A world that holds the set's memory, not yet indexed, and the queries.
pub fn lay(bench: &Bench, name: &str) -> Result<(World, Vec<Query>)> {
    let queries: Vec<Query> = fs::read_to_string(folder().join("queries.jsonl"))?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let mut world = bench.world(name)?;
    world.now = queries.first().map(|query| format!("{}T12:00:00Z", query.now));
    copy_folder(
        &folder().join("memory"),
        world.json(&["status"])?["memory_dir"].as_str().context("no memory folder")?.as_ref(),
    )?;
    Ok((world, queries))
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (world, queries) = lay(bench, "recall")?;
    world.index(&[])?;
    let mut client = Client::start(&world)?;
    let mut by_kind = BTreeMap::<&str, (u32, u32)>::new();
    let mut current_first = 0;
    let mut all_weak = 0;
    let mut some_strong = 0;
    for query in &queries {
        let hits = client.search(&query.query, TOP)?;
        let is_strong = hits.iter().any(|hit| hit["weak"] == false);
        let mut faults = Vec::new();
        if query.relevant.is_empty() {
            all_weak += u32::from(!is_strong);
            faults.extend(is_strong.then_some("not weak"));
        } else {
            let found = place(&mut client, &hits, &query.relevant)?;
            let outdated = place(&mut client, &hits, &query.outdated)?;
            let is_current_first = found.is_some_and(|found| outdated.is_none_or(|outdated| found < outdated));
            let (hits, all) = by_kind.entry(&query.kind).or_default();
            (*hits, *all) = (*hits + u32::from(found.is_some()), *all + 1);
            some_strong += u32::from(is_strong);
            current_first += u32::from(query.kind == "update" && is_current_first);
            faults.extend(
                [
                    (found.is_none(), "missed"),
                    (found.is_some() && !is_current_first, "outdated first"),
                    (!is_strong, "all weak"),
                ]
                .into_iter()
                .filter_map(|(is, fault)| is.then_some(fault)),
            );
        }
        if bench.verbose && !faults.is_empty() {
            eprintln!("{}: {} ({})", faults.join(", "), query.query, query.kind);
        }
    }
    report.at_least(
        "Recall set: hits in the top 5, of 90",
        by_kind.values().map(|(hits, _)| f64::from(*hits)).sum(),
        85.0,
    );
    for (kind, (hits, all)) in by_kind {
        report.note(&format!("  {kind}, of {all}"), hits.into());
    }
    report.at_least("Recall set: updates with the current fact first, of 8", current_first.into(), 7.0);
    report.at_least("Recall set: unanswerable queries with only weak hits, of 10", all_weak.into(), 9.0);
    report.at_least("Recall set: other queries with a hit that is not weak, of 90", some_strong.into(), 72.0);
    Ok(())
}

/// The place of the first hit whose entry holds a labelled phrase.
fn place(client: &mut Client, hits: &[Value], labels: &[Label]) -> Result<Option<usize>> {
    for (place, hit) in hits.iter().enumerate() {
        for label in labels.iter().filter(|label| hit["path"] == label.file) {
            let entry = client.call("memory_expand", json!({ "id": hit["id"] }))?;
            if entry["text"].as_str().is_some_and(|text| text.contains(&label.contains)) {
                return Ok(Some(place));
            }
        }
    }
    Ok(None)
}
