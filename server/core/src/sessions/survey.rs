//! What an import would find, learnt without archiving or writing anything.

use super::{Agent, readers};
use crate::error::Result;
use crate::places::Places;
use crate::progress::Progress;

/// One transcript on disk.
pub(crate) struct Sighting {
    pub agent: Agent,
    pub directory: String,
    pub bytes: u64,
}

pub(crate) fn survey(places: &Places, progress: &dyn Progress) -> Result<Vec<Sighting>> {
    let found = readers::discover(places);
    let mut sources = found.files;
    for database in &found.databases {
        let sessions = readers::list_sessions(database).sessions;
        // Measuring one session means reading it, so each gets an equal share of its database.
        let share = database.size / sessions.len().max(1) as u64;
        sources.extend(sessions.into_iter().map(|mut session| {
            session.size = share;
            session
        }));
    }
    let mut sightings = Vec::new();
    for (done, source) in sources.iter().enumerate() {
        progress.check()?;
        progress.report("Looking at transcripts", done as u64, sources.len() as u64);
        sightings.extend(source.directory().map(|directory| Sighting {
            agent: source.agent,
            directory,
            bytes: source.size,
        }));
    }
    Ok(sightings)
}
