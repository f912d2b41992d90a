//! What an import would archive, by project.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Agent;
use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::project::{Exclusion, Registry, Repository, literal_glob};

/// The transcripts of one project that lie on disk.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct TranscriptGroup {
    pub project: String,
    pub transcripts: usize,
    /// Their size in the agents' folders. The archive is smaller.
    pub bytes: u64,
    pub agents: BTreeSet<Agent>,
    pub excluded: bool,
    /// The globs for `sessions.exclude` that cover the project, with its worktrees elsewhere.
    pub globs: BTreeSet<String>,
}

/// Largest first, as if `exclude` were added to the setting. It writes nothing.
pub(crate) fn transcript_groups(
    places: &Places,
    exclude: &[String],
    progress: &dyn Progress,
) -> Result<Vec<TranscriptGroup>> {
    let registry = Registry::open(&places.read_only())?;
    let exclusion = Exclusion::with(places, &registry, exclude)?;
    let mut roots = HashMap::new();
    let mut groups = BTreeMap::new();
    for transcript in super::survey::survey(places, progress)? {
        let directory = Path::new(&transcript.directory);
        let root: &PathBuf = roots.entry(directory.to_owned()).or_insert_with(|| {
            let repository = directory.is_absolute().then(|| Repository::around(directory)).flatten();
            repository.map_or_else(|| directory.to_owned(), |repository| repository.root)
        });
        let group = groups.entry(root.clone()).or_insert_with(|| TranscriptGroup {
            project: root.to_string_lossy().into_owned(),
            excluded: true,
            ..TranscriptGroup::default()
        });
        group.transcripts += 1;
        group.bytes += transcript.bytes;
        group.agents.insert(transcript.agent);
        group.excluded &= exclusion.covers(&transcript.directory, None);
        group.globs.insert(literal_glob(root));
        group.globs.extend((!directory.starts_with(root)).then(|| literal_glob(directory)));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse(group.bytes));
    Ok(groups)
}
