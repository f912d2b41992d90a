//! `data/imports/ID.jsonl`: the parts of one import, which spans memory folders and the archive, so that one
//! `undo` finds them all. Each part is noted before it is done.
//!
//! While the import or its undo is under way, `data/importing/ID` exists. One that is left behind tells the next
//! command to take the parts out.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::base::error::{IoContext, Result};
use crate::base::places::Places;
use crate::sessions::Addition;
use crate::store::tombstones::Marks;

const MARKERS: &str = "importing";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    /// An operation on one of a project's memory folders.
    Notes {
        project: String,
        /// The folder's key.
        folder: String,
        operation: String,
    },
    Turns(Addition),
    /// The marks of purges that came with it.
    Marks {
        marks: Marks,
        /// How many purges this machine had made by then.
        purges: u32,
    },
}

pub(super) struct Receipt {
    file: PathBuf,
    marker: PathBuf,
}

impl Receipt {
    /// That of the import which the operation `id` is, or is a part of.
    pub(super) fn of(places: &Places, id: &str) -> Self {
        let import: String = id.chars().take_while(char::is_ascii_alphanumeric).collect();
        let file = places.data.join("imports").join(format!("{import}.jsonl"));
        Self { file, marker: places.data.join(MARKERS).join(import) }
    }

    /// The imports that are not finished. To the holder of the lock on transfers, those were interrupted.
    pub(super) fn unfinished(places: &Places) -> Vec<Self> {
        let markers = disk::children(&places.data.join(MARKERS));
        markers.iter().filter_map(|marker| Some(Self::of(places, marker.file_name()?.to_str()?))).collect()
    }

    pub(super) fn begin(&self) -> Result<()> {
        disk::open_private(&self.marker).map(drop)
    }

    pub(super) fn finish(&self) -> Result<()> {
        disk::remove_if_present(&self.marker)
    }

    pub(super) fn add(&self, part: &Part) -> Result<()> {
        self.file.parent().into_iter().try_for_each(disk::create_private_dir)?;
        let mut file = File::options().create(true).append(true).open(&self.file).at("open", &self.file)?;
        file.write_all(format!("{}\n", serde_json::json!(part)).as_bytes()).at("write", &self.file)
    }

    /// None where the operation is no import, or has been undone. A last line that a crash cut short was never done.
    pub(super) fn parts(&self) -> Result<Vec<Part>> {
        let bytes = disk::read_if_present(&self.file)?.unwrap_or_default();
        Ok(serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(std::result::Result::ok).collect())
    }

    pub(super) fn discard(&self) -> Result<()> {
        disk::remove_if_present(&self.file)
    }
}
