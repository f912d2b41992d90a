//! The room that the memory takes on disk.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::disk;
use crate::base::places::Places;
use crate::notes::{ListedFile, MemoryDir, resolve_links};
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

impl DiskUse {
    /// `files` are those in `memory_dir`.
    pub(super) fn measure(places: &Places, memory_dir: &MemoryDir, files: &[ListedFile]) -> Self {
        let memory = files.iter().map(|file| file.metadata.len()).sum();
        let archive = store::disk_size(places, &sessions::SCHEMA);
        // The key of a memory folder is relative where it lies in the data folder.
        let counted = archive + if Path::new(&memory_dir.key).is_relative() { memory } else { 0 };
        let models = disk::size(&places.cache.join("models"));
        Self {
            memory,
            archive,
            other_data: disk::size(&resolve_links(&places.data)).saturating_sub(counted),
            indexes: disk::size(&resolve_links(&places.cache)).saturating_sub(models),
            models,
        }
    }
}
