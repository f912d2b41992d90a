//! What a module declares about its tables. Creation, migration, purge, redaction and repair follow from it.
//!
//! A module registers its [`Schema`] with `inventory::submit!`, so there is no list of them.

use std::path::PathBuf;

use rusqlite::Connection;

use super::Spare;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::places::Places;

/// The database that all modules share, but for the archive, the history and the record of purges.
pub(crate) const STATE: &str = "state.db";

/// One module's tables, as this release has them.
pub(crate) struct Schema {
    pub file: &'static str,
    /// The database of their own in which data format 1 kept them.
    pub former_file: Option<&'static str>,
    /// What a person loses with them.
    pub holds: &'static str,
    /// Runs once, when the file is new.
    pub sql: &'static str,
    /// Each data format that changed them, in order, with the SQL that leads there from the one before.
    pub migrations: &'static [(u32, &'static str)],
    pub tables: &'static [Table],
    /// Names damage that SQLite cannot see.
    pub inspect: fn(&Connection) -> Result<Option<String>>,
    /// Makes the rows that a repair has saved agree with each other.
    pub mend: fn(&Connection) -> Result<()>,
    /// What follows from lost rows, where that is more than their loss. It does not apply with a sound spare copy.
    pub caution: Option<&'static str>,
}

inventory::collect!(Schema);

impl Schema {
    /// For the fields that a module need not set.
    pub(crate) const DEFAULT: Self = Self {
        file: STATE,
        former_file: None,
        holds: "",
        sql: "",
        migrations: &[],
        tables: &[],
        inspect: |_| Ok(None),
        mend: |_| Ok(()),
        caution: None,
    };

    /// Always in the same order, so that every new `state.db` has the layout that a salvage expects.
    pub(crate) fn all() -> Vec<&'static Self> {
        let mut all = Vec::from_iter(inventory::iter::<Self>);
        all.sort_by_key(|schema| schema.tables.first().map(|table| table.name));
        all
    }

    /// The file that has the rows at present: the former one, for as long as it is not merged.
    pub(crate) fn file_in_use(&self, places: &Places) -> &'static str {
        self.former_file.filter(|former| places.data.join(former).exists()).unwrap_or(self.file)
    }

    pub(crate) fn path(&self, places: &Places) -> PathBuf {
        places.data.join(self.file_in_use(places))
    }

    pub(super) fn spares(&self) -> impl Iterator<Item = &'static Spare> + use<> {
        self.tables.iter().filter_map(|table| table.spare)
    }
}

pub(crate) struct Table {
    pub name: &'static str,
    pub purge: Purge,
    pub redact: Redact,
    /// Whether an export draws on it, and so is refused while it is damaged.
    pub is_exported: bool,
    /// For a record of what was forgotten: the second copy that shows a loss of rows, and makes it good.
    pub spare: Option<&'static Spare>,
    /// The statement of a table that its module makes when it first needs it, and that a sound file may lack.
    pub on_demand: Option<&'static str>,
}

impl Table {
    /// It holds ids, hashes, numbers or folders' paths, and no word of a note or a conversation.
    pub(crate) const fn without_text(name: &'static str) -> Self {
        Self::with_text(name, Purge::Nothing, Redact::Nothing)
    }

    pub(crate) const fn with_text(name: &'static str, purge: Purge, redact: Redact) -> Self {
        Self { name, purge, redact, is_exported: false, spare: None, on_demand: None }
    }

    pub(crate) const fn exported(self) -> Self {
        Self { is_exported: true, ..self }
    }

    pub(crate) const fn with_spare(self, spare: &'static Spare) -> Self {
        Self { spare: Some(spare), ..self }
    }

    pub(crate) const fn made_on_demand(self, sql: &'static str) -> Self {
        Self { on_demand: Some(sql), ..self }
    }
}

/// How a purge reaches a table.
pub(crate) enum Purge {
    Nothing,
    /// Runs in a transaction, and may run twice.
    With(fn(&Connection, &PurgeScope) -> Result<()>),
    /// In a step of the purge's own, since it must keep in step with files or with a server.
    OwnStep,
}

/// How the secrets that older patterns missed leave a table.
pub(crate) enum Redact {
    /// It holds none, or its text must keep its bytes.
    Nothing,
    /// From the strings in this column's JSON, but for those under the keys in `except`.
    Json { column: &'static str, except: &'static [&'static str] },
    /// In a step of the redaction's own.
    OwnStep,
}

/// What a purge erases, as far as a table needs to know.
pub(crate) struct PurgeScope<'a> {
    /// The project's id and root.
    pub project: &'a str,
    pub root: &'a str,
    /// The keys of the project's memory folder and of the global one.
    pub folder: &'a str,
    pub global_folder: &'a str,
    /// Whether all of the project goes.
    pub is_whole: bool,
    /// Tells the times in the period that goes, if one does.
    pub is_in_period: Option<&'a dyn Fn(Time) -> bool>,
    /// Tells a text of this project's that names something purged.
    pub is_named: &'a dyn Fn(&str) -> bool,
    /// The same for another project's text, which can name only global notes.
    pub is_named_elsewhere: &'a dyn Fn(&str) -> bool,
    /// Tells a purged file by its folder's key and its path.
    pub is_purged_file: &'a dyn Fn(&str, &str) -> bool,
}
