//! The small places that may repeat what is purged: displaced bytes, the daily briefs and the daemon's records.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use super::{Names, PurgePlan};
use crate::error::{IoContext, Result};
use crate::history::{History, Sift};
use crate::notes::{self, Document, Shelf, log};
use crate::places::Places;
use crate::project::Project;
use crate::text::{any_string, one_line};
use crate::tombstones::Mark;
use crate::upkeep::{daemon_store, presence};
use crate::{database, disk};

/// Sifts the bytes that were displaced from the folders of `plan`. Each revision has a folder, and in it its path.
pub(crate) fn clean_displaced(plan: &PurgePlan, places: &Places, history: &History) -> Result<()> {
    for folder in &plan.folders {
        for revision in history.displaced_folder(&folder.shelf).iter().flat_map(|kept| disk::children(kept)) {
            let kept = Shelf::new(places, &revision, "");
            for path in kept.list(&mut Vec::new()).into_iter().map(|file| file.path) {
                let Ok(Some(document)) = kept.read(&path) else { continue };
                let left = plan.sieve(folder).sift(&path, &document.text).filter(|_| !folder.files.contains(&path));
                save_if_changed(&kept.dir.join(path), &document, left)?;
            }
        }
    }
    Ok(())
}

/// Takes the purged entries' headings, and the lines on purged notes, out of the project's part of each brief.
pub(crate) fn clean_briefs(plan: &PurgePlan, folder: &Path, project: &Project) -> Result<()> {
    let own_heading = format!("## {}", log::inline(&project.root.to_string_lossy()));
    let is_gone = |line: &str| {
        let item = line.strip_prefix("- ").unwrap_or_default().replace("&lt;!--", "<!--");
        let checked = item.strip_prefix("**Check ").and_then(|rest| rest.split_once(":**"));
        plan.is_whole()
            || checked.is_some_and(|(path, _)| plan.summary.notes.iter().any(|label| label == path))
            || [&item, line.trim_start_matches("- ")]
                .iter()
                .any(|it| plan.marks.contains(&Mark::heading(&project.id, it)))
    };
    for file in disk::children(folder).iter().filter(|file| notes::day_in_name(&file.to_string_lossy()).is_some()) {
        let Ok(Some(document)) = Document::read(file) else { continue };
        let (mut left, mut is_own) = (String::new(), false);
        for line in document.text.split_inclusive('\n') {
            is_own = if line.starts_with('#') { one_line(line) == own_heading } else { is_own };
            left += if is_own && is_gone(line) { "" } else { line };
        }
        if document.text.starts_with("# Brief of ") {
            save_if_changed(file, &document, Some(left))?;
        }
    }
    Ok(())
}

fn save_if_changed(file: &Path, document: &Document, left: Option<String>) -> Result<()> {
    match left {
        Some(left) if left == document.text => Ok(()),
        Some(left) => disk::write_private(file, &document.encode(&left)),
        None => disk::remove_if_present(file),
    }
}

/// Clears `daemon.db`, the daemon's status and its log of what `names` names, and of the notices from the period.
pub(crate) fn clean_daemon(plan: &PurgePlan, places: &Places, names: &Names) -> Result<()> {
    /// The marks that hold text, and not just how far the daemon has come.
    const TEXTS: [&str; 4] = ["drifted", "held", "judge", "github pages"];
    if !daemon_store::SCHEMA.path(places).exists() {
        return Ok(());
    }
    let is_named = |json: &Value| any_string(json, &|text| names.are_in(text));
    let is_purged = |notice: &Value| {
        let time = notice["time"].as_str().and_then(|time| time.parse().ok());
        notice["project"] == plan.summary.project
            && (is_named(notice) || plan.period.zip(time).is_some_and(|(period, time)| period.holds(time)))
    };
    // A notice keeps its row, or it would be sent again.
    let blank = |notice: &mut Value| {
        if is_purged(notice) {
            (notice["title"], notice["body"], notice["url"]) = ("(purged)".into(), "".into(), Value::Null);
        }
    };

    let db = daemon_store::Store::open(places)?.db;
    let transaction = database::begin_write(&db)?;
    let rows = |sql: &str| -> Result<Vec<(String, Value)>> {
        database::rows(&transaction, sql, [&plan.project], |row| {
            Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?).unwrap_or_default()))
        })
    };
    for (id, mut notice) in rows("SELECT id, notice FROM notices WHERE project = ?")? {
        if is_purged(&notice) {
            blank(&mut notice);
            transaction.execute("UPDATE notices SET notice = ? WHERE id = ?", [&notice.to_string(), &id])?;
            transaction.execute("UPDATE deliveries SET is_open = 0 WHERE notice = ?", [&id])?;
        }
    }
    for (name, mut value) in rows("SELECT name, value FROM marks WHERE project = ?")? {
        if !TEXTS.contains(&&*name) {
            continue;
        }
        // The judge's events have no dates.
        let goes_whole = plan.is_whole() || (plan.period.is_some() && name == "judge");
        match &mut value {
            Value::Object(fields) if !goes_whole => fields.retain(|key, it| !names.are_in(key) && !is_named(it)),
            other if goes_whole || is_named(other) => *other = Value::Null,
            _ => {}
        }
        let sql = "UPDATE marks SET value = ? WHERE project = ? AND name = ?";
        transaction.execute(sql, [&value.to_string(), &plan.project, &name])?;
    }
    transaction.commit()?;
    database::erase_remains(&db)?;

    let file = presence::status_file(places);
    let status = disk::read_if_present(&file)?.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    if let Some(mut status) = status {
        let items =
            |list: Option<&mut Value>| list.and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
        let (mut notices, mut projects) = (items(status.get_mut("notifications")), items(status.get_mut("projects")));
        let mut problems = items(status.get_mut("problems"));
        notices.iter_mut().for_each(blank);
        problems.retain(|problem| !is_named(problem));
        projects.retain(|it| !(is_named(it) || (plan.period.is_some() && it["project"] == plan.summary.project)));
        if let Some(fields) = status.as_object_mut() {
            let lists = [("notifications", notices), ("projects", projects), ("problems", problems)];
            fields.extend(lists.map(|(key, list)| (key.to_owned(), list.into())));
        }
        disk::write_private(&file, status.to_string().as_bytes())?;
    }
    blank_lines(&presence::log_file(places), names)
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
