//! The tokens and time that models took, and the limits on both.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::Spec;
use crate::base::clock::{self, Time};
use crate::base::config::DreamSettings;
use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::progress::Progress;
use crate::store::{self, Schema, Sql, Table};

const SCHEMA: Schema = Schema {
    former_file: Some("spend.db"),
    holds: "what models have spent",
    sql: "
        CREATE TABLE runs (number INTEGER PRIMARY KEY, day TEXT NOT NULL, purpose TEXT NOT NULL, model TEXT NOT NULL,
                           tokens INTEGER NOT NULL, millis INTEGER NOT NULL);
        CREATE INDEX runs_by_day ON runs (day);
    ",
    tables: &[Table::without_text("runs")],
    ..Schema::DEFAULT
};
inventory::submit!(SCHEMA);
/// How often a wait looks at the clock and for a cancellation.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// No count that a model reports can overflow the sums.
const MOST_TOKENS: u64 = 1 << 40;

/// What models took, in all projects.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spend {
    pub today_tokens: u64,
    pub today_seconds: u64,
    pub total_tokens: u64,
}

pub fn spent(places: &Places, now: Time) -> Result<Spend> {
    if !SCHEMA.path(places).exists() {
        return Ok(Spend::default());
    }
    spent_beside(&*store::open(places, &SCHEMA)?, &clock::day_of(now).to_string(), 0)
}

fn spent_beside(db: &Connection, day: &str, run: i64) -> Result<Spend> {
    let sql =
        "SELECT total(tokens * (day = ?1)), total(millis * (day = ?1)), total(tokens) FROM runs WHERE number != ?2";
    let (tokens, millis, total): (f64, f64, f64) = db.one(sql, params![day, run])?;
    Ok(Spend { today_tokens: tokens as u64, today_seconds: (millis / 1000.0) as u64, total_tokens: total as u64 })
}

/// Counts one run, which may hold several conversations at once. Each charge is stored at once, so a kill loses none.
pub(crate) struct Meter {
    limits: DreamSettings,
    day: String,
    run: i64,
    started: Instant,
    account: Mutex<Account>,
}

struct Account {
    db: store::Database,
    tokens: u64,
    /// What other runs have spent, as of the last charge.
    others: Spend,
}

impl Meter {
    /// Fails as `Refused` where the day's budget is used up.
    pub(crate) fn open(places: &Places, limits: &DreamSettings, spec: &Spec, purpose: &str, now: Time) -> Result<Self> {
        let db = store::open(places, &SCHEMA)?;
        let day = clock::day_of(now).to_string();
        let account = Account { others: spent_beside(&db, &day, 0)?, db, tokens: 0 };
        let mut meter = Self { limits: limits.clone(), day, run: 0, started: Instant::now(), account: account.into() };
        meter.check(100, 1)?;
        let sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, 0, 0) RETURNING number";
        let run = meter.account.lock().db.one(sql, params![meter.day, purpose, spec.to_string()])?;
        meter.run = run;
        Ok(meter)
    }

    /// Leave to go on until `percent` of the run's budget is spent.
    pub(crate) fn allowance<'a>(&'a self, percent: u64, progress: &'a dyn Progress) -> Allowance<'a> {
        Allowance { meter: self, percent, progress }
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.account.lock().tokens
    }

    /// The most tokens that this run may take.
    pub(crate) fn token_limit(&self) -> u64 {
        self.limits.max_tokens.min(self.limits.daily_tokens.saturating_sub(self.account.lock().others.today_tokens))
    }

    fn check(&self, percent: u64, upcoming: u64) -> Result<()> {
        let seconds_left = self.limits.daily_seconds.saturating_sub(self.account.lock().others.today_seconds);
        let tokens = self.token_limit();
        let seconds = self.limits.max_seconds.min(seconds_left);
        let used_up = |what: String, setting: &str, is_daily: bool| {
            let (whose, prefix) = if is_daily { ("today's", "daily") } else { ("the", "max") };
            Err(Error::refused(format!("the model was stopped at {whose} budget: {what}"))
                .hint(format!("the setting `dream.{prefix}_{setting}` raises it")))
        };
        if self.tokens().saturating_add(upcoming) > tokens.saturating_mul(percent) / 100 {
            let what = format!("{} tokens spent, of {tokens} to be had", self.tokens());
            return used_up(what, "tokens", tokens < self.limits.max_tokens);
        }
        if self.started.elapsed() >= Duration::from_millis(seconds.saturating_mul(10 * percent)) {
            let what = format!("no answer in the {seconds} seconds to be had");
            return used_up(what, "seconds", seconds < self.limits.max_seconds);
        }
        Ok(())
    }

    fn charge(&self, tokens: u64) -> Result<()> {
        let mut account = self.account.lock();
        account.tokens = account.tokens.saturating_add(tokens).min(MOST_TOKENS);
        let spent = params![account.tokens as i64, self.started.elapsed().as_millis() as i64, self.run];
        account.db.execute("UPDATE runs SET tokens = ?, millis = ? WHERE number = ?", spent)?;
        account.others = spent_beside(&account.db, &self.day, self.run)?;
        Ok(())
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Err(error) = self.charge(0) {
            tracing::warn!("the model's time is not recorded: {}", error.message);
        }
    }
}

/// A part of a run's budget. Going over it is an error of the kind `Refused`.
pub(crate) struct Allowance<'a> {
    meter: &'a Meter,
    percent: u64,
    pub(super) progress: &'a dyn Progress,
}

impl Allowance<'_> {
    /// Fails where the caller has cancelled, the time is up, or `upcoming` more tokens are too many.
    pub(super) fn check(&self, upcoming: u64) -> Result<()> {
        self.progress.check()?;
        self.meter.check(self.percent, upcoming)
    }

    pub(super) fn tokens_left(&self) -> u64 {
        (self.meter.token_limit().saturating_mul(self.percent) / 100).saturating_sub(self.meter.tokens())
    }

    pub(super) fn charge(&self, tokens: u64) -> Result<()> {
        self.meter.charge(tokens)
    }

    pub(super) fn sleep(&self, pause: Duration) -> Result<()> {
        let started = Instant::now();
        while let Some(left) = pause.checked_sub(started.elapsed()) {
            self.check(0)?;
            std::thread::sleep(left.min(TICK));
        }
        Ok(())
    }
}
