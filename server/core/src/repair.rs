//! Finds damage in `data/`, and repairs it. A damaged file is kept, as it was, under `data/damaged/`.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::Serialize;

use crate::base::clock::Time;
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::places::Places;
use crate::daemon::records;
use crate::store::salvage::Spare;
use crate::store::tombstones::{self, Tombstones};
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
    /// The second copy of its record of what was forgotten. With that, the caution does not apply.
    spare: Option<&'static Spare>,
}

impl Kept {
    fn is_purges(&self) -> bool {
        self.schema.file == tombstones::SCHEMA.file
    }

    fn has_sound_spare(&self, places: &Places) -> Result<bool> {
        self.spare.map_or(Ok(false), |spare| spare.exists(places))
    }

    /// What is wrong with the file. `inspect` adds what only its owner can tell.
    fn flaw(&self, places: &Places, inspect: fn(&Connection) -> Result<Option<String>>) -> Result<Option<String>> {
        let file = self.schema.path(places);
        if !file.exists() {
            let has_spare_rows = self.spare.map_or(Ok(false), |spare| spare.has_rows(places))?;
            let is_missed = has_spare_rows || (self.is_purges() && Tombstones::is_missing(places));
            return Ok(is_missed.then(|| "it is missing".to_owned()));
        }
        salvage::flaw(&file, self.schema, |db| match self.spare {
            Some(spare) if spare.is_ahead_of(places, db)? => {
                Ok(Some("it has lost records of what was forgotten".into()))
            }
            _ => inspect(db),
        })
    }

    /// Makes a sound database at `file` of all that is left of this one, and counts the rows that could be read.
    fn rebuild(
        &self,
        places: &Places,
        file: &Path,
        scratch: &Path,
        mend: fn(&Connection) -> Result<()>,
    ) -> Result<u64> {
        let original = self.schema.path(places);
        let empty = tempfile::NamedTempFile::new_in(scratch).at("create", scratch)?;
        let copy = scratch.join(format!("{}.salvaged", self.schema.file));
        let rows = salvage::salvage(if original.exists() { &original } else { empty.path() }, self.schema, &copy)?;
        let restore = |db: &Connection| self.spare.map_or(Ok(()), |spare| spare.restore(places, db));
        salvage::replace(file, &copy, |db| mend(db).and_then(|()| restore(db))).map(|()| rows)
    }
}

const fn plain(schema: &'static Schema) -> Kept {
    Kept { schema, inspect: |_| Ok(None), mend: |_| Ok(()), caution: None, spare: None }
}

const DATABASES: [Kept; 11] = [
    Kept { inspect: sessions::inspect, mend: sessions::mend, ..plain(&sessions::SCHEMA) },
    Kept { inspect: history::inspect, mend: history::mend, ..plain(&history::SCHEMA) },
    Kept {
        caution: Some("A repository that was moved may have lost the way to its notes, which stay in their old folder"),
        ..plain(&project::SCHEMA)
    },
    Kept {
        caution: Some("Turns that a forgotten note came from may be injected again; purge those that must not be"),
        spare: Some(&dream::State::RETRACTIONS),
        ..plain(&dream::SCHEMA)
    },
    Kept {
        caution: Some("Some purges may be lost from it, so no conversation is archived until you say so"),
        spare: Some(&tombstones::SPARE),
        ..plain(&tombstones::SCHEMA)
    },
    plain(&capture::SCHEMA),
    plain(&drift::SCHEMA),
    plain(&model::SCHEMA),
    plain(&records::SCHEMA),
    Kept {
        caution: Some("Run `dreamkeep team sync` to learn again what the team has withdrawn"),
        spare: Some(&team::Ledger::RETIRED),
        ..plain(&team::LEDGER_SCHEMA)
    },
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
    for kept in &DATABASES {
        let file = kept.schema.path(places);
        if let Some(flaw) = kept.flaw(places, kept.inspect)? {
            let repair = repair_at.map(|now| repair(places, kept, now));
            found.push(Damage { file, holds: kept.schema.holds, flaw, repair });
        } else if let Some(spare) = kept.spare.filter(|_| repair_at.is_some() && marked.is_ok() && file.exists()) {
            match store::open(places, kept.schema).and_then(|db| spare.check(&db)) {
                Err(error) if error.kind == ErrorKind::Unwritable => tracing::warn!("{error}"),
                outcome => outcome?,
            }
        }
    }
    if let Some(error) = Tombstones::loss(places) {
        let Schema { holds, .. } = tombstones::SCHEMA;
        let flaw = "it had no spare copy to be repaired from".to_owned();
        found.push(Damage { file: tombstones::SCHEMA.path(places), holds, flaw, repair: Some(Err(error)) });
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

fn repair(places: &Places, kept: &Kept, now: Time) -> Result<Repair> {
    let _alone = kept.schema.seize(places)?;
    let file = kept.schema.path(places);
    let has_spare = kept.has_sound_spare(places)?;
    if kept.is_purges() && !has_spare {
        Tombstones::declare_loss(places)?;
    }
    // An empty file is set aside for one that is missing.
    if !file.exists() {
        disk::open_private(&file)?;
    }
    let kept_as = set_aside(places, &file, now)?;
    let rows_saved = kept.rebuild(places, &file, &places.data.join(DAMAGED), kept.mend)?;
    Ok(Repair { kept_as, rows_saved, caution: kept.caution.filter(|_| !has_spare) })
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
    for kept in &DATABASES {
        if kept.flaw(places, |_| Ok(None))?.is_some() {
            // A part of what was purged must not pass for all of it.
            if !kept.is_purges() || kept.has_sound_spare(places)? {
                kept.rebuild(places, &folder.path().join(kept.schema.file), folder.path(), |_| Ok(()))?;
            }
            names.push(kept.schema.file);
        }
    }
    Ok((folder, names))
}

/// Removes the stand-ins that a killed process left.
pub(crate) fn drop_stand_ins(places: &Places) -> Result<()> {
    disk::remove_if_present(&places.cache.join(STAND_INS))
}
