//! Finds damage in `data/`, and repairs it. A damaged file is kept, as it was, under `data/damaged/`.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::Serialize;

use super::file::{DatabaseFile, unused};
use super::format::{DATA_FORMAT, FORMAT_FILE, check_format, mark_format};
use super::tombstones::{self, Tombstones};
use super::{BACKUPS, DAMAGED, Schema, Spare, TIMEOUT, salvage};
use crate::base::clock::Time;
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::places::Places;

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
    let is_format_damaged = match check_format(places) {
        Ok(()) | Err(Error { kind: ErrorKind::Unwritable, .. }) => false,
        Err(Error { kind: ErrorKind::Damaged, .. }) => true,
        Err(error) => return Err(error),
    };
    let mut found = Vec::new();
    for file in DatabaseFile::all(places) {
        let damage = |flaw: String, repair| Damage { file: file.path(places), holds: file.holds(), flaw, repair };
        let marker = file.deletion_marker(places);
        if marker.exists() {
            let repair = repair_at.map(|now| {
                let kept_as = kept_place(places, &file.path(places), now);
                std::fs::rename(&marker, &kept_as).at("move", &marker)?;
                Ok(Repair { kept_as, rows_saved: 0, caution: None })
            });
            found.push(damage("it was deleted, and was begun again empty".to_owned(), repair));
        }
        if let Some(flaw) = flaw(places, &file, true)? {
            found.push(damage(flaw, repair_at.map(|now| repair(places, &file, now))));
        }
    }
    if let Some(error) = Tombstones::loss(places) {
        let schema = &tombstones::SCHEMA;
        let flaw = "it had no spare copy to be repaired from".to_owned();
        found.push(Damage { file: schema.path(places), holds: schema.holds, flaw, repair: Some(Err(error)) });
    }
    // Last, since a newer release's database would have been refused above.
    if is_format_damaged {
        let file = places.data.join(FORMAT_FILE);
        let repair = repair_at.map(|now| {
            let kept_as = set_aside(places, &file, now)?;
            mark_format(places, DATA_FORMAT).map(|()| Repair { kept_as, rows_saved: 0, caution: None })
        });
        found.push(Damage { file, holds: "the format version", flaw: "it holds no number".to_owned(), repair });
    }
    if repair_at.is_some() {
        bring_up_to_date(places);
    }
    Ok(found)
}

/// Finishes the migrations, and renews the spare copies.
fn bring_up_to_date(places: &Places) {
    for schema in Schema::all().into_iter().filter(|schema| schema.path(places).exists()) {
        let outcome = super::open(places, schema).and_then(|db| schema.spares().try_for_each(|spare| spare.check(&db)));
        if let Err(error) = outcome {
            tracing::warn!("{error}");
        }
    }
}

/// The names of the files that a read cannot rely on.
pub(crate) fn damaged_files(places: &Places) -> Result<Vec<&'static str>> {
    let mut names = Vec::new();
    for file in DatabaseFile::all(places) {
        names.extend(flaw(places, &file, false)?.map(|_| file.name));
    }
    Ok(names)
}

/// A sentence for each database that was deleted, until `doctor` has dealt with it.
pub(crate) fn deletions(places: &Places) -> Vec<String> {
    let mut files = DatabaseFile::all(places);
    files.retain(|file| file.is_deleted(places) || file.deletion_marker(places).exists());
    let notice = |file: &DatabaseFile| {
        let path = file.path(places);
        format!(
            "{} ({}) was deleted. Restore it from a backup if you have one, then run `dreamkeep doctor`.",
            path.display(),
            file.holds()
        )
    };
    files.iter().map(notice).collect()
}

/// The folders that hold whole copies of databases, which nothing reads.
pub(crate) fn copies(places: &Places) -> Vec<PathBuf> {
    let folders = [DAMAGED, BACKUPS].map(|name| places.data.join(name));
    folders.into_iter().filter(|folder| !disk::children(folder).is_empty()).collect()
}

/// With `is_thorough`, the modules that own the tables look too.
fn flaw(places: &Places, file: &DatabaseFile, is_thorough: bool) -> Result<Option<String>> {
    let has_existed = if is_purges(file) { Tombstones::has_existed(places) } else { file.has_existed(places) };
    let path = file.path(places);
    if !path.exists() {
        let mut is_missed = has_existed;
        for spare in spares(places, file) {
            is_missed |= spare.has_rows(places)?;
        }
        return Ok(is_missed.then(|| "it is missing".to_owned()));
    }
    salvage::flaw(&path, file, |db| {
        for spare in spares(places, file) {
            if spare.is_ahead_of(places, db)? {
                return Ok(Some("it has lost records of what was forgotten".into()));
            }
        }
        let mut owners = file.schemas.iter().filter(|_| is_thorough);
        owners.find_map(|schema| (schema.inspect)(db).transpose()).transpose()
    })
}

/// Replaces the file with a sound one of all that is left of it.
fn repair(places: &Places, file: &DatabaseFile, now: Time) -> Result<Repair> {
    let _alone = file.seize(places, TIMEOUT)?;
    let mut cautions = Vec::new();
    for schema in &file.schemas {
        let has_spare = schema.spares().try_fold(false, |found, spare| spare.exists(places).map(|it| found || it))?;
        cautions.extend(schema.caution.filter(|_| !has_spare));
        if is_purges(file) && !has_spare {
            Tombstones::declare_loss(places)?;
        }
    }
    let path = file.path(places);
    // An empty file is set aside for one that is missing.
    if !path.exists() {
        disk::open_private(&path)?;
    }
    let kept_as = set_aside(places, &path, now)?;
    let copy = places.data.join(DAMAGED).join(format!("{}.salvaged", file.name));
    let rows_saved = salvage::salvage(&path, file, &copy)?;
    salvage::replace(&path, &copy, |db: &Connection| {
        file.schemas.iter().try_for_each(|schema| (schema.mend)(db))?;
        spares(places, file).into_iter().try_for_each(|spare| spare.restore(places, db))
    })?;
    // The public type promises a static text, and repairs are rare.
    let caution = (!cautions.is_empty()).then(|| &*cautions.join(". ").leak());
    Ok(Repair { kept_as, rows_saved, caution })
}

/// The spare copies of the tables whose rows are in `file` at present.
fn spares(places: &Places, file: &DatabaseFile) -> Vec<&'static Spare> {
    let in_use = file.schemas.iter().filter(|schema| schema.file_in_use(places) == file.name);
    in_use.flat_map(|schema| schema.spares()).collect()
}

fn is_purges(file: &DatabaseFile) -> bool {
    file.name == tombstones::SCHEMA.file
}

fn set_aside(places: &Places, file: &Path, now: Time) -> Result<PathBuf> {
    let kept_as = kept_place(places, file, now);
    salvage::copy_with_log(file, &kept_as).map(|()| kept_as)
}

fn kept_place(places: &Places, file: &Path, now: Time) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    unused(&places.data.join(DAMAGED), &format!("{}-{name}", now.format("%Y-%m-%d")))
}
