//! Takes what is purged out of the tables that declare how, and out of the daemon's files.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use super::{Names, PurgePlan};
use crate::base::disk;
use crate::base::error::{IoContext, Result};
use crate::base::places::Places;
use crate::base::text::any_string;
use crate::notes::MemoryDirs;
use crate::store::{self, PurgeScope};

/// `names` finds what goes in the project's records, and `global_names` in those of other projects.
pub(crate) fn clean_records(
    plan: &PurgePlan,
    places: &Places,
    memory_dirs: &MemoryDirs,
    names: &Names,
    global_names: &Names,
) -> Result<()> {
    let is_in_period = |time| plan.period.is_some_and(|period| period.holds(time));
    let scope = PurgeScope {
        project: &plan.project,
        root: &plan.summary.project,
        folder: &memory_dirs.main.key,
        global_folder: &memory_dirs.global.key,
        is_whole: plan.is_whole(),
        is_in_period: if plan.period.is_some() { Some(&is_in_period) } else { None },
        is_named: &|text| names.are_in(text),
        is_named_elsewhere: &|text| global_names.are_in(text),
        is_purged_file: &|key, path| plan.folders.iter().any(|it| it.memory_dir.key == key && it.files.contains(path)),
    };
    store::purge_tables(places, &scope)?;
    clean_status(&places.daemon_status(), &scope)?;
    blank_lines(&places.daemon_log(), names)
}

fn clean_status(file: &Path, scope: &PurgeScope) -> Result<()> {
    let status = disk::read_if_present(file)?.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let Some(mut status) = status else { return Ok(()) };
    let is_named = |json: &Value| any_string(json, scope.is_named);
    for notice in status.get_mut("notifications").and_then(Value::as_array_mut).into_iter().flatten() {
        blank_if_purged(notice, scope);
    }
    if let Some(problems) = status.get_mut("problems").and_then(Value::as_array_mut) {
        problems.retain(|problem| !is_named(problem));
    }
    if let Some(projects) = status.get_mut("projects").and_then(Value::as_array_mut) {
        projects.retain(|it| !(is_named(it) || (scope.is_in_period.is_some() && it["project"] == scope.root)));
    }
    disk::write_private(file, status.to_string().as_bytes())
}

/// Empties a notice that names what is purged, or dates from its period, and says whether it did.
pub(crate) fn blank_if_purged(notice: &mut Value, scope: &PurgeScope) -> bool {
    let time = notice["time"].as_str().and_then(|time| time.parse().ok());
    let is_in_period = scope.is_in_period.zip(time).is_some_and(|(is_in_period, time)| is_in_period(time));
    let is_purged = notice["project"] == scope.root && (is_in_period || any_string(notice, scope.is_named));
    if is_purged {
        notice["title"] = "(purged)".into();
        notice["body"] = "".into();
        notice["url"] = Value::Null;
    }
    is_purged
}

/// In place and at the same length, since a daemon may be writing on.
fn blank_lines(file: &Path, names: &Names) -> Result<()> {
    let Some(mut bytes) = disk::read_if_present(file)? else { return Ok(()) };
    let lines = bytes.split_mut(|byte| *byte == b'\n');
    if lines.filter(|line| names.are_in(&String::from_utf8_lossy(line))).map(|line| line.fill(b' ')).count() > 0 {
        disk::open_private(file)?.write_all(&bytes).at("write", file)?;
    }
    Ok(())
}
