//! The daily brief: one Markdown file with what was logged since the last one, and what needs a person.

use chrono::{Days, Local, NaiveDate, Timelike};

use super::dreams::DreamOutlook;
use super::{Shared, WatchedProject};
use crate::base::config::DaemonSettings;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::daemon::records::EVERY_PROJECT;
use crate::notes::brief;
use crate::notes::log;

const MARK: &str = "brief";
/// After a longer pause, the brief still starts this far back.
const LONGEST: Days = Days::new(7);

/// A day with nothing to tell has no file, and a file that exists is left alone.
pub(super) fn write_if_due<'a>(
    shared: &Shared,
    settings: &DaemonSettings,
    projects: impl Iterator<Item = &'a WatchedProject>,
) -> Result<()> {
    let today = shared.clock.today();
    let hour = shared.clock.now().with_timezone(&Local).hour();
    if settings.brief_dir.is_empty() || hour < settings.brief_hour.min(23).into() {
        return Ok(());
    }
    let last: Option<NaiveDate> = shared.store.get(EVERY_PROJECT, MARK)?;
    if last == Some(today) {
        return Ok(());
    }
    let folder = shared.places.expand_home(&settings.brief_dir);
    if !folder.is_absolute() {
        return Err(Error::invalid("the setting `daemon.brief_dir` is a relative path").hint("start it with / or ~"));
    }
    let first = last.filter(|last| *last < today).unwrap_or(today - Days::new(1)).max(today - LONGEST);
    let days: Vec<NaiveDate> = first.iter_days().take_while(|day| *day < today).collect();
    let mut text = String::new();
    for watched in projects.filter(|watched| watched.why_left_alone().is_none()) {
        let lines = lines_of(watched, shared, &days)
            .unwrap_or_else(|error| vec![format!("It cannot be read: {}", error.message)]);
        if !lines.is_empty() {
            text += &format!("\n{}\n\n", brief::project_heading(&watched.project.root));
            text.extend(lines.iter().map(|line| format!("- {}\n", log::inline(line))));
        }
    }
    let file = folder.join(format!("{today}.md"));
    if !text.is_empty() && !file.exists() {
        disk::write_private(&file, format!("{}{today}\n{text}", brief::TITLE).as_bytes())?;
    }
    shared.store.set(EVERY_PROJECT, MARK, &today)
}

fn lines_of(watched: &WatchedProject, shared: &Shared, days: &[NaiveDate]) -> Result<Vec<String>> {
    let held =
        DreamOutlook::of(&watched.memory)?.held.map(|_| "**A dream is held:** see `dreamkeep dream show`.".to_owned());
    let mut lines = Vec::from_iter(held);
    for day in days {
        lines.extend(
            super::daily_log::headings(&watched.memory, *day)?.iter().map(|heading| format!("{day} {heading}")),
        );
    }
    // On their own, the same stale notes would make a brief every day.
    if !lines.is_empty() {
        lines.extend(watched.drifted(shared)?.iter().map(|(path, remark)| brief::check_line(path, remark)));
    }
    Ok(lines)
}
