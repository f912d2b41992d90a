//! `data/daemon.db`: how far the daemon has come with each project, and its notices.

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::Result;
use crate::base::places::Places;
use crate::store;

pub(crate) const SCHEMA: store::Schema = store::Schema {
    file: "daemon.db",
    holds: "the daemon's progress and notices",
    tables: "
        CREATE TABLE marks (project TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (project, name));
        CREATE TABLE notices (id TEXT PRIMARY KEY, project TEXT NOT NULL, notice TEXT NOT NULL);
        CREATE TABLE deliveries (notice TEXT NOT NULL, channel TEXT NOT NULL, attempts INTEGER NOT NULL,
                                 tried INTEGER NOT NULL, is_open INTEGER NOT NULL, PRIMARY KEY (notice, channel));
        CREATE INDEX open_deliveries ON deliveries (notice) WHERE is_open;
    ",
    migrations: &[],
};

/// Stands for the project of a mark that concerns them all.
pub(crate) const EVERY_PROJECT: &str = "";

pub(crate) const DRIFTED: &str = "drifted";
pub(crate) const HELD: &str = "held";
pub(crate) const JUDGE: &str = "judge";
pub(crate) const GITHUB_PAGES: &str = "github pages";
/// The marks that hold text, and not just how far the daemon has come. A purge looks through these alone.
pub(crate) const TEXT_MARKS: [&str; 4] = [DRIFTED, HELD, JUDGE, GITHUB_PAGES];

pub(crate) struct Store {
    pub db: store::Database,
}

impl Store {
    pub(crate) fn open(places: &Places) -> Result<Self> {
        Ok(Self { db: store::open(places, &SCHEMA)? })
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, project: &str, name: &str) -> Result<Option<T>> {
        let mut select = self.db.prepare_cached("SELECT value FROM marks WHERE project = ? AND name = ?")?;
        let value: Option<String> = select.query_row([project, name], |row| row.get(0)).optional()?;
        Ok(value.and_then(|value| serde_json::from_str(&value).ok()))
    }

    /// Writes nothing where the mark has this value already.
    pub(crate) fn set(&self, project: &str, name: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::json!(value);
        if self.get(project, name)?.as_ref() != Some(&value) {
            self.db.execute("REPLACE INTO marks VALUES (?, ?, ?)", [project, name, &value.to_string()])?;
        }
        Ok(())
    }
}
