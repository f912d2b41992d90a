//! Takes what is purged out of the daemon's records.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use super::{Names, PurgePlan};
use crate::base::disk;
use crate::base::error::{IoContext, Result};
use crate::base::places::Places;
use crate::base::text::any_string;
use crate::daemon::{presence, records};
use crate::store;

/// Clears `daemon.db`, the daemon's status and its log of what `names` names, and of the notices from the period.
pub(crate) fn clean_daemon(plan: &PurgePlan, places: &Places, names: &Names) -> Result<()> {
    if !records::SCHEMA.path(places).exists() {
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

    let db = records::Store::open(places)?.db;
    let transaction = store::begin_write(&db)?;
    let rows = |sql: &str| -> Result<Vec<(String, Value)>> {
        store::rows(&transaction, sql, [&plan.project], |row| {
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
        if !records::TEXT_MARKS.contains(&&*name) {
            continue;
        }
        // The judge's events have no dates.
        let goes_whole = plan.is_whole() || (plan.period.is_some() && name == records::JUDGE);
        match &mut value {
            Value::Object(fields) if !goes_whole => fields.retain(|key, it| !names.are_in(key) && !is_named(it)),
            other if goes_whole || is_named(other) => *other = Value::Null,
            _ => {}
        }
        let sql = "UPDATE marks SET value = ? WHERE project = ? AND name = ?";
        transaction.execute(sql, [&value.to_string(), &plan.project, &name])?;
    }
    transaction.commit()?;
    store::erase_remains(&db)?;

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
