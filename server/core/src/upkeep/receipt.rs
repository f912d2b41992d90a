//! `data/imports/ID.jsonl`: the parts of one import, which spans memory folders and the archive, so that one
//! `undo` finds them all. Each part is noted before it is done.
//!
//! While the import or its undo is under way, `data/importing/ID` is locked. One that is left unlocked tells the next
//! command to take the parts out.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::disk::{self, Lock};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::places::Places;
use crate::sessions::Addition;

const MARKERS: &str = "importing";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// An operation on one of a project's memory folders.
    Notes {
        project: String,
        /// The folder's key.
        folder: String,
        operation: String,
    },
    Turns(Addition),
}

pub(crate) struct Receipt {
    file: PathBuf,
    marker: PathBuf,
}

/// The right to work at an import.
pub(crate) struct Work {
    _lock: Lock,
    marker: PathBuf,
}

impl Work {
    /// Without this, the import counts as interrupted.
    pub(crate) fn finish(self) -> Result<()> {
        disk::remove_if_present(&self.marker)
    }
}

impl Receipt {
    /// That of the import which the operation `id` is, or is a part of.
    pub(crate) fn of(places: &Places, id: &str) -> Self {
        let import: String = id.chars().take_while(char::is_ascii_alphanumeric).collect();
        let file = places.data.join("imports").join(format!("{import}.jsonl"));
        Self { file, marker: places.data.join(MARKERS).join(import) }
    }

    /// The imports whose processes ended before they did.
    pub(crate) fn interrupted(places: &Places) -> impl Iterator<Item = (Self, Work)> {
        disk::children(&places.data.join(MARKERS)).into_iter().filter_map(|marker| {
            let receipt = Self::of(places, marker.file_name()?.to_str().filter(|name| !name.starts_with('.'))?);
            let lock = Lock::acquire(File::open(&marker).ok()?, &marker, Duration::ZERO).ok()??;
            // Its holder may have finished since it was opened.
            marker.exists().then_some((receipt, Work { _lock: lock, marker }))
        })
    }

    /// The marker is locked before it gets its name, so that nobody takes it for an interrupted one.
    pub(crate) fn begin(&self) -> Result<Work> {
        let folder = self.marker.parent().unwrap_or(&self.marker);
        disk::create_private_dir(folder)?;
        let (file, unnamed) = tempfile::NamedTempFile::new_in(folder).at("write", folder)?.into_parts();
        let lock = Lock::acquire(file, &self.marker, Duration::ZERO)?;
        let busy = || Error::new(ErrorKind::Busy, "another process is at work on that import").hint("try again");
        let lock = lock.filter(|_| unnamed.persist_noclobber(&self.marker).is_ok()).ok_or_else(busy)?;
        Ok(Work { _lock: lock, marker: self.marker.clone() })
    }

    pub(crate) fn add(&self, part: &Part) -> Result<()> {
        self.file.parent().into_iter().try_for_each(disk::create_private_dir)?;
        let mut file = File::options().create(true).append(true).open(&self.file).at("open", &self.file)?;
        file.write_all(format!("{}\n", serde_json::json!(part)).as_bytes()).at("write", &self.file)
    }

    /// None where the operation is no import, or has been undone. A last line that a crash cut short was never done.
    pub(crate) fn parts(&self) -> Result<Vec<Part>> {
        let bytes = disk::read_if_present(&self.file)?.unwrap_or_default();
        Ok(serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(std::result::Result::ok).collect())
    }

    pub(crate) fn discard(&self) -> Result<()> {
        disk::remove_if_present(&self.file)
    }
}
