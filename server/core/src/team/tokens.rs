//! The named tokens of a shared server. Only their hashes are kept.

use rusqlite::{Row, params};
use serde::Serialize;

use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::store::{self, Schema, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("tokens.db"),
    holds: "a shared server's tokens",
    sql: "
        CREATE TABLE tokens (name TEXT PRIMARY KEY COLLATE NOCASE, hash BLOB NOT NULL UNIQUE, project TEXT NOT NULL,
                             writes INTEGER NOT NULL, sessions INTEGER NOT NULL, rate INTEGER, created INTEGER NOT NULL);
    ",
    tables: &[Table::without_text("tokens"),
],
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);
const COLUMNS: &str = "name, project, writes, sessions, rate, created";
const NAME_CHARS: usize = 48;

/// What the holder of a named token may do.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Grant {
    pub name: String,
    /// The id of its one project.
    #[serde(rename = "project_id")]
    pub project: String,
    #[serde(rename = "role", serialize_with = "role")]
    pub writes: bool,
    /// Whether it reaches the project's conversations, and the daily logs that are made from them.
    pub sessions: bool,
    /// Requests a minute, where that is not the setting `http.requests_per_minute`.
    pub rate: Option<u32>,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub created: Time,
}

impl Grant {
    pub fn role(&self) -> &'static str {
        role_name(self.writes)
    }
}

fn role_name(writes: bool) -> &'static str {
    if writes { "agent" } else { "read-only" }
}

fn role<S: serde::Serializer>(writes: &bool, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(role_name(*writes))
}

pub(crate) struct Tokens(store::Database);

impl Tokens {
    pub(crate) fn open(places: &Places) -> Result<Self> {
        store::open(places, &SCHEMA).map(Self)
    }

    /// A secret is long and random, so a quick hash protects it as well as a slow one would.
    pub(crate) fn add(&self, grant: &Grant, secret: &str) -> Result<()> {
        let Grant { name, project, writes, sessions, rate, created } = grant;
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.@".contains(c));
        if !is_plain || !(1..=NAME_CHARS).contains(&name.chars().count()) {
            return Err(Error::invalid(format!("`{name}` is no name for a token"))
                .hint(format!("use at most {NAME_CHARS} letters, digits and - _ . @")));
        }
        let hash = blake3::hash(secret.as_bytes());
        let values = params![name, project, writes, sessions, rate, created.timestamp_millis(), hash.as_bytes()];
        match self
            .0
            .execute(&format!("INSERT OR IGNORE INTO tokens ({COLUMNS}, hash) VALUES (?, ?, ?, ?, ?, ?, ?)"), values)?
        {
            0 => {
                Err(Error::conflict(format!("there is a token `{name}` already"))
                    .hint("revoke it, or choose another name"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn all(&self) -> Result<Vec<Grant>> {
        store::rows(&self.0, &format!("SELECT {COLUMNS} FROM tokens ORDER BY name"), [], grant)
    }

    pub(crate) fn find(&self, secret: &str) -> Result<Option<Grant>> {
        let sql = format!("SELECT {COLUMNS} FROM tokens WHERE hash = ?");
        Ok(store::rows(&self.0, &sql, [blake3::hash(secret.as_bytes()).as_bytes()], grant)?.pop())
    }

    pub(crate) fn revoke(&self, name: &str) -> Result<Grant> {
        let sql = format!("DELETE FROM tokens WHERE name = ? RETURNING {COLUMNS}");
        store::rows(&self.0, &sql, [name], grant)?.pop().ok_or_else(|| {
            Error::not_found(format!("there is no token `{name}`")).hint("`dreamkeep token list` names them")
        })
    }
}

fn grant(row: &Row) -> rusqlite::Result<Grant> {
    let (name, project, writes, sessions, rate, created) = row.try_into()?;
    Ok(Grant { name, project, writes, sessions, rate, created: clock::from_millis(created) })
}
