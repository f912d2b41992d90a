//! Whether each agent would start dreamkeep, and with the right folders.

use dreamkeep_core::{Places, Result};
use serde_json::{Value, json};

use super::Check;
use crate::agents::Client;
use crate::setup::{Change, Pins, Plan, Program, Record};

const SETUP: &str = "dreamkeep setup";

pub fn examine(places: &Places) -> Result<Vec<Check>> {
    let record = Record::read(places)?;
    let clients = Client::found(places);
    if clients.is_empty() {
        return Ok(vec![Check::warning(
            "agents",
            "no agent's folder was found",
            format!("start your agent once, then run `{SETUP}`"),
        )]);
    }
    let running = Program::choose(places)?;
    // Entries are held against the program that they were written for, whichever copy runs this check.
    let wired = record.program.clone().unwrap_or_else(|| running.path.clone());
    let program = Program { path: wired.clone(), source: None };
    let plan = Plan::wire(places, &clients, program, record.allows_reads.unwrap_or(false))?;

    let mut checks = Vec::new();
    if record.program.is_some() {
        checks.push(match wired.display() {
            path if !wired.is_file() => Check::fault("program", format!("agents run {path}, which is gone"), SETUP),
            path if wired != running.path || running.source.is_some() => {
                Check::warning("program", format!("agents run {path}, which is not this copy of dreamkeep"), SETUP)
            }
            path => Check::ok("program", format!("agents run {path}")),
        });
        checks.push(folders(places));
    }
    for changes in plan.changes.chunk_by(|a, b| a.client == b.client) {
        checks.extend(client(places, changes, record.has(changes[0].client, places)));
    }
    Ok(checks)
}

fn folders(places: &Places) -> Check {
    let pinned = match places.pinned_by(&Pins::file_in_use(places)) {
        Ok(pinned) => pinned,
        Err(error) => return Check::fault("folders", error.message, SETUP),
    };
    let [here, there] = [places, &pinned].map(|places| serde_json::to_value(places).unwrap_or(json!({})));
    let moved = there.as_object().into_iter().flatten().filter(|(name, path)| path.is_string() && here[name] != **path);
    let text = |path: &Value| path.as_str().unwrap_or_default().to_owned();
    let moved: Vec<_> = moved
        .map(|(name, path)| format!("{name} is {} for agents, but {} here", text(path), text(&here[name])))
        .collect();
    if moved.is_empty() {
        return Check::ok("folders", "agents and this shell use the same");
    }
    Check::warning("folders", moved.join("; "), format!("`{SETUP}` gives agents the folders of this shell"))
}

fn client(places: &Places, changes: &[Change], is_set_up: bool) -> Vec<Check> {
    let client = changes[0].client;
    let subject = client.id();
    let setup = format!("{SETUP} --agent {subject}");
    let mut checks = Vec::new();
    for change in changes {
        let path = change.path.display();
        let steps: Vec<_> = change.steps.iter().map(|step| format!("{} {}", step.action, step.what)).collect();
        if let Some(problem) = &change.problem {
            checks.push(Check::fault(
                subject,
                format!("{path}: {problem}"),
                format!("mend that file, then run `{setup}`"),
            ));
        } else if is_set_up && !steps.is_empty() {
            checks.push(Check::fault(subject, format!("{path} is out of date: {}", steps.join(", ")), &setup));
        }
    }
    let is_plugged_in = !is_set_up && client.has_marketplace_plugin(places);
    if is_plugged_in && dreamkeep_core::child::on_path("dreamkeep").next().is_none() {
        checks.push(Check::fault(subject, "its plugin runs `dreamkeep`, which is not on PATH", &setup));
    } else if !is_set_up && !is_plugged_in && changes.iter().any(|change| !change.steps.is_empty()) {
        checks.push(Check::warning(subject, "found, but `setup` has not wired it", &setup));
    }
    checks.extend(client.obstacles(places).into_iter().map(|found| Check::warning(subject, found.detail, found.fix)));
    if checks.is_empty() {
        let kept: String = changes.iter().flat_map(|change| &change.kept).map(|reason| format!("; {reason}")).collect();
        checks.push(Check::ok(subject, format!("wired{}{kept}", if is_plugged_in { " by its plugin" } else { "" })));
    }
    checks
}
