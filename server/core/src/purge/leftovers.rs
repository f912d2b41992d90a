//! The small places that may repeat what is purged: displaced bytes and the daily briefs.

use std::path::Path;

use super::PurgePlan;
use crate::base::disk;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::context::Context;
use crate::history::{History, TextFilter};
use crate::notes::{self, Document, MemoryDir, brief};
use crate::project::Project;
use crate::store::tombstones::Mark;

/// Sifts the bytes that were displaced from the folders of `plan`. Each revision has a folder, and in it its path.
pub(crate) fn clean_displaced(plan: &PurgePlan, context: &Context, history: &History) -> Result<()> {
    for folder in &plan.folders {
        for revision in history.displaced_folder(&folder.memory_dir).iter().flat_map(|kept| disk::children(kept)) {
            let kept = MemoryDir::new(context.places, &revision, "");
            for path in context.list(&kept).into_iter().map(|file| file.path) {
                let Ok(Some(document)) = kept.read(&path) else { continue };
                let left = plan.filter(folder).apply(&path, &document.text).filter(|_| !folder.files.contains(&path));
                save_if_changed(&kept.dir.join(path), &document, left)?;
            }
        }
    }
    Ok(())
}

/// Takes the purged entries' headings, and the lines on purged notes, out of the project's part of each brief.
pub(crate) fn clean_briefs(plan: &PurgePlan, folder: &Path, project: &Project) -> Result<()> {
    let own_heading = brief::project_heading(&project.root);
    let is_gone = |line: &str| {
        let item = line.strip_prefix("- ").unwrap_or_default().replace("&lt;!--", "<!--");
        let checked = brief::checked_note(&item);
        plan.is_whole()
            || checked.is_some_and(|path| plan.summary.notes.iter().any(|label| label == path))
            || [&item, line.trim_start_matches("- ")]
                .iter()
                .any(|it| plan.marks.contains(&Mark::heading(&project.id, it)))
    };
    for file in disk::children(folder).iter().filter(|file| notes::day_in_name(&file.to_string_lossy()).is_some()) {
        let Ok(Some(document)) = Document::read(file) else { continue };
        let mut left = String::new();
        let mut is_own = false;
        for line in document.text.split_inclusive('\n') {
            is_own = if line.starts_with('#') { one_line(line) == own_heading } else { is_own };
            left += if is_own && is_gone(line) { "" } else { line };
        }
        if document.text.starts_with(brief::TITLE) {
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
