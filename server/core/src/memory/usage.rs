//! What the memory costs: room on disk, and room in the agents' context.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::Visit;
use crate::base::disk;
use crate::notes::resolve_links;
use crate::recall::{Injected, Ledger};
use crate::{sessions, store};

/// Bytes on disk. All but `memory` are shared by every project.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DiskUse {
    /// This project's notes and logs.
    pub memory: u64,
    pub archive: u64,
    /// The rest of the data folder: history, global notes and records.
    pub other_data: u64,
    pub indexes: u64,
    pub models: u64,
}

impl Visit<'_> {
    pub(super) fn disk_use(&self) -> DiskUse {
        let places = &self.memory.places;
        let files = self.memory_dirs.main.list(&mut Vec::new());
        let memory = files.iter().map(|file| file.metadata.len()).sum();
        let archive = store::disk_size(places, &sessions::SCHEMA);
        // The key of a memory folder is relative where it lies in the data folder.
        let counted = archive + if Path::new(&self.memory_dirs.main.key).is_relative() { memory } else { 0 };
        let models = disk::size(&places.cache.join("models"));
        DiskUse {
            memory,
            archive,
            other_data: disk::size(&resolve_links(&places.data)).saturating_sub(counted),
            indexes: disk::size(&resolve_links(&places.cache)).saturating_sub(models),
            models,
        }
    }

    pub(super) fn injected(&self) -> Injected {
        Ledger::totals(&self.memory.places, self.project, self.memory.clock.now())
    }
}
