//! The processes that hooks leave behind. In each project one works, one waits for what came later, and the rest end.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::disk::{self, Lock};
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::{digest, locks};
use crate::project::Project;

/// Claude Code still writes to its transcript after it has called the hook.
const TRANSCRIPT_SETTLES: Duration = Duration::from_millis(400);
const QUEUE_TIMEOUT: Duration = Duration::from_secs(120);

/// Leaves word that a turn of the conversation `ended` is over, and waits to be the process that works.
///
/// Gives that one its lock, and the conversations of which any process has left word.
pub(crate) fn wait_in_line(
    places: &Places,
    project: &Project,
    ended: Option<&str>,
) -> Result<Option<(Lock, Vec<String>)>> {
    let folder = places.data.join("capture").join(&project.id);
    if let Some(conversation) = ended {
        let name = digest::short_id(&[conversation.as_bytes()], 12);
        disk::write_private(&folder.join(name).with_extension("ended"), conversation.as_bytes())?;
    }
    let Some(next_in_line) = locks::next_background_job(places, &project.id).take(Duration::ZERO)? else {
        return Ok(None);
    };
    let Some(working) = locks::background_job(places, &project.id).take(QUEUE_TIMEOUT)? else { return Ok(None) };
    std::thread::sleep(TRANSCRIPT_SETTLES);
    drop(next_in_line);

    let take = |file: PathBuf| {
        let taken = std::fs::read_to_string(&file).and_then(|ended| std::fs::remove_file(&file).map(|()| ended));
        taken.map_err(|cause| tracing::warn!("cannot take {}: {cause}", file.display())).ok()
    };
    let files = disk::children(&folder).into_iter().filter(|file| file.extension().is_some_and(|it| it == "ended"));
    Ok(Some((working, files.filter_map(take).collect())))
}
