//! How far the daemon has come with each project, and its notices.

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::places::Places;
use crate::base::text::any_string;
use crate::purge::blank_if_purged;
use crate::store::{self, Purge, PurgeScope, Redact, Schema, Sql, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("daemon.db"),
    holds: "the daemon's progress and notices",
    sql: "
        CREATE TABLE marks (project TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (project, name));
        CREATE TABLE notices (id TEXT PRIMARY KEY, project TEXT NOT NULL, notice TEXT NOT NULL);
        CREATE TABLE deliveries (notice TEXT NOT NULL, channel TEXT NOT NULL, attempts INTEGER NOT NULL,
                                 tried INTEGER NOT NULL, is_open INTEGER NOT NULL, PRIMARY KEY (notice, channel));
        CREATE INDEX open_deliveries ON deliveries (notice) WHERE is_open;
    ",
    tables: &[
Table::with_text("marks", Purge::With(purge_marks), Redact::Json { column: "value", except: &[] }),
Table::with_text("notices", Purge::With(purge_notices), Redact::Json { column: "notice", except: &[] }),
Table::without_text("deliveries"),
],
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);

/// Stands for the project of a mark that concerns them all.
pub(crate) const EVERY_PROJECT: &str = "";

pub(crate) const DRIFTED: &str = "drifted";
pub(crate) const HELD: &str = "held";
pub(crate) const JUDGE: &str = "judge";
pub(crate) const GITHUB_PAGES: &str = "github pages";
/// The marks that hold text, and not just how far the daemon has come. A purge looks through these alone.
const TEXT_MARKS: [&str; 4] = [DRIFTED, HELD, JUDGE, GITHUB_PAGES];

pub(crate) struct Store {
    pub db: store::Database,
}

impl Store {
    pub(crate) fn open(places: &Places) -> Result<Self> {
        Ok(Self { db: store::open(places, &SCHEMA)? })
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, project: &str, name: &str) -> Result<Option<T>> {
        let value: Option<String> =
            self.db.first("SELECT value FROM marks WHERE project = ? AND name = ?", [project, name])?;
        // A purge leaves a null in place of a value of any type, which then reads as no mark.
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

/// A notice keeps its row, or it would be sent again.
fn purge_notices(db: &Connection, scope: &PurgeScope) -> Result<()> {
    for (id, mut notice) in json_rows(db, "SELECT id, notice FROM notices WHERE project = ?", scope.project)? {
        if blank_if_purged(&mut notice, scope) {
            db.execute("UPDATE notices SET notice = ? WHERE id = ?", [&notice.to_string(), &id])?;
            db.execute("UPDATE deliveries SET is_open = 0 WHERE notice = ?", [&id])?;
        }
    }
    Ok(())
}

fn purge_marks(db: &Connection, scope: &PurgeScope) -> Result<()> {
    let is_named = |json: &Value| any_string(json, scope.is_named);
    for (name, mut value) in json_rows(db, "SELECT name, value FROM marks WHERE project = ?", scope.project)? {
        if !TEXT_MARKS.contains(&&*name) {
            continue;
        }
        // The judge's events have no dates.
        let goes_whole = scope.is_whole || (scope.is_in_period.is_some() && name == JUDGE);
        match &mut value {
            Value::Object(fields) if !goes_whole => fields.retain(|key, it| !(scope.is_named)(key) && !is_named(it)),
            other if goes_whole || is_named(other) => *other = Value::Null,
            _ => {}
        }
        let sql = "UPDATE marks SET value = ? WHERE project = ? AND name = ?";
        db.execute(sql, [&value.to_string(), scope.project, &name])?;
    }
    Ok(())
}

fn json_rows(db: &Connection, sql: &str, project: &str) -> Result<Vec<(String, Value)>> {
    store::rows(db, sql, [project], |row| {
        Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?).unwrap_or_default()))
    })
}
