//! Finds damage in `data/`, and repairs it. A damaged file is kept, as it was, under `data/damaged/`.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::Serialize;

use crate::base::clock::Time;
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::places::Places;
use crate::daemon::records;
use crate::store::tombstones;
use crate::store::{self, DAMAGED, DATA_FORMAT, FORMAT_FILE, Schema, salvage};
use crate::{capture, dream, drift, history, model, project, sessions, team};

/// The folder in the cache for copies that stand in for damaged databases during one call.
const STAND_INS: &str = "salvaged";

/// A database, with what only its owner knows of it.
struct Kept {
    schema: &'static Schema,
    inspect: fn(&Connection) -> Result<Option<String>>,
    mend: fn(&Connection) -> Result<()>,
    /// What follows from lost rows, where that is more than their loss.
    caution: Option<&'static str>,
}

const fn plain(schema: &'static Schema) -> Kept {
    Kept { schema, inspect: |_| Ok(None), mend: |_| Ok(()), caution: None }
}

const DATABASES: [Kept; 11] = [
    Kept { inspect: sessions::inspect, mend: sessions::mend, ..plain(&sessions::SCHEMA) },
    Kept { inspect: history::inspect, mend: history::mend, ..plain(&history::SCHEMA) },
    Kept {
        caution: Some("A repository that was moved may have lost the way to its notes, which stay in their old folder"),
        ..plain(&project::SCHEMA)
    },
    plain(&dream::SCHEMA),
    Kept { caution: Some("What was purged may be imported again"), ..plain(&tombstones::SCHEMA) },
    plain(&capture::SCHEMA),
    plain(&drift::SCHEMA),
    plain(&model::SCHEMA),
    plain(&records::SCHEMA),
    plain(&team::LEDGER_SCHEMA),
    plain(&team::TOKENS_SCHEMA),
];

/// One damaged file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Damage {
    pub file: PathBuf,
    /// What the file is for.
    pub holds: &'static str,
    pub flaw: String,
    /// Absent where no repair was asked for.
    pub repair: Option<std::result::Result<Repair, Error>>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// The file as it was.
    pub kept_as: PathBuf,
    pub rows_saved: u64,
    /// What follows where rows are lost.
    pub caution: Option<&'static str>,
}

/// Reads every database through. With `repair_at`, it repairs those that are damaged.
pub(crate) fn check(places: &Places, repair_at: Option<Time>) -> Result<Vec<Damage>> {
    let (mut found, mut marked) = (Vec::new(), store::check_format(places));
    match &marked {
        Err(error) if error.kind == ErrorKind::Unwritable => marked = Ok(()),
        Err(error) if error.kind != ErrorKind::Damaged => return Err(error.clone()),
        _ => {}
    }
    for kept in present(places) {
        let file = kept.schema.path(places);
        if let Some(flaw) = salvage::flaw(&file, kept.schema, kept.inspect)? {
            let repair = repair_at.map(|now| repair(places, kept, now));
            found.push(Damage { file, holds: kept.schema.holds, flaw, repair });
        }
    }
    // Last, since a newer release's database would have been refused above.
    if marked.is_err() {
        let file = places.data.join(FORMAT_FILE);
        let repair = repair_at.map(|now| {
            let kept_as = set_aside(places, &file, now)?;
            store::mark_format(places, DATA_FORMAT).map(|()| Repair { kept_as, rows_saved: 0, caution: None })
        });
        found.push(Damage { file, holds: "the format version", flaw: "it holds no number".to_owned(), repair });
    }
    Ok(found)
}

fn present(places: &Places) -> impl Iterator<Item = &'static Kept> {
    DATABASES.iter().filter(|kept| kept.schema.path(places).exists())
}

fn repair(places: &Places, kept: &Kept, now: Time) -> Result<Repair> {
    let _alone = kept.schema.seize(places)?;
    let file = kept.schema.path(places);
    let kept_as = set_aside(places, &file, now)?;
    let copy = kept_as.with_file_name(format!("{}.salvaged", kept.schema.file));
    let rows_saved = salvage::salvage(&file, kept.schema, &copy)?;
    salvage::replace(&file, &copy, kept.mend)?;
    Ok(Repair { kept_as, rows_saved, caution: kept.caution })
}

fn set_aside(places: &Places, file: &Path, now: Time) -> Result<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let kept_as = store::unused(&places.data.join(DAMAGED), &format!("{}-{name}", now.format("%Y-%m-%d")));
    salvage::copy_with_log(file, &kept_as).map(|()| kept_as)
}

/// The folders that hold whole copies of databases, which nothing reads or cleans.
pub(crate) fn copies(places: &Places) -> Vec<PathBuf> {
    let folders = [DAMAGED, store::BACKUPS].map(|name| places.data.join(name));
    folders.into_iter().filter(|folder| !disk::children(folder).is_empty()).collect()
}

/// Salvaged copies of the damaged databases, and their names. The databases themselves are not changed.
pub(crate) fn stand_ins(places: &Places) -> Result<(tempfile::TempDir, Vec<&'static str>)> {
    let (parent, mut names) = (places.cache.join(STAND_INS), Vec::new());
    disk::create_private_dir(&parent)?;
    let folder = tempfile::tempdir_in(&parent).at("create", &parent)?;
    for Kept { schema, .. } in present(places) {
        if salvage::flaw(&schema.path(places), schema, |_| Ok(None))?.is_some() {
            salvage::salvage(&schema.path(places), schema, &folder.path().join(schema.file))?;
            names.push(schema.file);
        }
    }
    Ok((folder, names))
}

/// Removes the stand-ins that a killed process left.
pub(crate) fn drop_stand_ins(places: &Places) -> Result<()> {
    disk::remove_if_present(&places.cache.join(STAND_INS))
}
