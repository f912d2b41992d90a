//! Finds a pattern in the archived turns, newest first.

mod byte_run;
mod pattern;
mod request;

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{self, TrySendError};

use parking_lot::Mutex;
use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use self::pattern::{Finder, Needs};
pub use self::request::{Grep, Matches};
use super::archive::block;
use super::{Agent, Archive, Session, Speaker, parse_id};
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::redact::redact;

const EXCERPT_CHARS: usize = 400;
const CHARS_BEFORE_MATCH: usize = 120;
/// Most searches end within this many blocks, before another thread would pay off.
const BLOCKS_SCANNED_ALONE: usize = 4;
const MAX_THREADS: usize = 4;

#[derive(Debug, Clone, Default)]
pub(crate) struct GrepQuery {
    pub pattern: String,
    pub regex: bool,
    pub case_sensitive: bool,
    pub speaker: Option<Speaker>,
    pub agent: Option<Agent>,
    pub since: Option<Time>,
    /// Exclusive.
    pub until: Option<Time>,
    /// `None` searches all.
    pub directories: Option<Vec<String>>,
    pub limit: usize,
    pub cursor: Option<String>,
}

/// A turn that matches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Match")]
pub struct GrepMatch {
    pub id: String,
    pub agent: Agent,
    /// The agent's own id for the session.
    pub session: String,
    /// The session's working directory.
    pub directory: String,
    #[serde(serialize_with = "crate::base::clock::serialize")]
    pub time: Time,
    pub role: Speaker,
    /// A short turn whole, else the part around its first match.
    pub text: String,
    /// Continues after this match.
    #[serde(skip)]
    pub cursor: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct GrepPage {
    pub matches: Vec<GrepMatch>,
    /// More turns match.
    pub truncated: bool,
    pub warnings: Vec<String>,
}

impl GrepPage {
    /// Gives the next page, where there is one.
    pub(crate) fn next_cursor(&self) -> Option<String> {
        self.matches.last().filter(|_| self.truncated).map(|last| last.cursor.clone())
    }
}

/// Orders all turns: time, session id, number. Results run from the greatest down.
type Position<'a> = (i64, &'a str, u32);

/// A block that the query's conditions do not rule out.
struct Candidate<'a> {
    key: i64,
    session: &'a Session,
    first_number: u32,
    last_number: u32,
    latest: i64,
    size: i64,
}

impl<'a> Candidate<'a> {
    /// No turn in the block lies above this.
    fn ceiling(&self) -> Position<'a> {
        (self.latest, &self.session.id, self.last_number)
    }
}

/// What the scanning threads share.
struct Scan<'a> {
    speaker: Option<Speaker>,
    since: i64,
    /// Matches lie below this: the cursor or `until`.
    below: Position<'a>,
    /// One more than the limit, to learn whether the page is the last.
    wanted: usize,
    may_hold_secrets: bool,
    best: Mutex<BTreeMap<Position<'a>, GrepMatch>>,
    warnings: Mutex<Vec<String>>,
}

impl Archive {
    pub(crate) fn grep(&self, query: &GrepQuery, progress: &dyn Progress) -> Result<GrepPage> {
        let (finder, needs) = pattern::compile(&query.pattern, query.regex, query.case_sensitive)?;
        let until = (query.until.map_or(i64::MAX, millis_rounded_up), "", 0);
        let cursor = query.cursor.as_deref().map(parse_cursor).transpose()?;
        // One snapshot, since an import may replace blocks meanwhile.
        let _snapshot = self.connection.unchecked_transaction()?;
        let mut sessions = self.keyed_sessions(query.directories.as_deref())?;
        sessions.retain(|(_, session)| query.agent.is_none_or(|agent| agent == session.agent));
        let sessions: HashMap<i64, Session> = sessions.into_iter().collect();
        let scan = Scan {
            speaker: query.speaker,
            since: query.since.map_or(i64::MIN, millis_rounded_up),
            below: cursor.map_or(until, |cursor| cursor.min(until)),
            wanted: query.limit.saturating_add(1),
            may_hold_secrets: self.may_hold_secrets(),
            best: Mutex::default(),
            warnings: Mutex::default(),
        };
        self.scan_blocks(&self.candidates(&sessions, &scan)?, &scan, &finder, &needs, progress)?;

        let mut matches: Vec<_> = scan.best.into_inner().into_values().rev().collect();
        let truncated = matches.len() > query.limit;
        matches.truncate(query.limit);
        let mut warnings = scan.warnings.into_inner();
        warnings.sort();
        Ok(GrepPage { matches, truncated, warnings })
    }

    /// Newest first.
    fn candidates<'a>(&self, sessions: &'a HashMap<i64, Session>, scan: &Scan<'_>) -> Result<Vec<Candidate<'a>>> {
        let mut select = self.connection.prepare_cached(
            "SELECT session, key, first_number, last_number, latest, size FROM blocks
             WHERE latest >= ? AND earliest <= ? AND speakers & ?",
        )?;
        let mut rows = select.query(params![scan.since, scan.below.0, scan.speaker.map_or(u8::MAX, Speaker::bit)])?;
        let mut candidates = Vec::new();
        while let Some(row) = rows.next()? {
            let (session, key, first_number, last_number, latest, size): (i64, _, _, _, _, _) = row.try_into()?;
            if let Some(session) = sessions.get(&session) {
                candidates.push(Candidate { key, session, first_number, last_number, latest, size });
            }
        }
        candidates.sort_unstable_by_key(|candidate| std::cmp::Reverse(candidate.ceiling()));
        Ok(candidates)
    }

    /// This thread reads the database and hands blocks to the others; when they are busy, it scans too.
    fn scan_blocks<'a>(
        &self,
        candidates: &[Candidate<'a>],
        scan: &Scan<'a>,
        finder: &Finder,
        needs: &Needs,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mut select_filter = self.connection.prepare_cached("SELECT bits FROM block_filters WHERE block = ?")?;
        let mut select_data = self.connection.prepare_cached("SELECT data FROM block_data WHERE block = ?")?;
        let (sender, receiver) = mpsc::sync_channel::<(&Candidate<'a>, Vec<u8>)>(2 * MAX_THREADS);
        let receiver = Mutex::new(receiver);
        let next_block = || receiver.lock().recv().ok();
        let scan_handed_blocks = || {
            // A clone has its own scratch space, which threads would otherwise contend for.
            let finder = finder.clone();
            while let Some((candidate, data)) = next_block() {
                scan.block(candidate, &data, &finder);
            }
        };
        let use_filters = needs.is_selective();
        std::thread::scope(|threads| {
            let mut scanned = 0;
            for (done, candidate) in candidates.iter().enumerate() {
                progress.check()?;
                if done % 256 == 255 {
                    progress.report("Searching transcripts", done as u64, candidates.len() as u64);
                }
                if !scan.has_room_for(candidate.ceiling()) {
                    break;
                }
                let passes = |row: &rusqlite::Row<'_>| {
                    Ok(row.get_ref(0)?.as_blob().ok().is_none_or(|bits| needs.may_be_met(bits)))
                };
                if use_filters && matches!(select_filter.query_row([candidate.key], passes), Ok(false)) {
                    continue;
                }
                // A block that cannot be read is reported as damaged when it is scanned.
                let data: Vec<u8> = select_data.query_row([candidate.key], |row| row.get(0)).unwrap_or_default();
                scanned += 1;
                if scanned <= BLOCKS_SCANNED_ALONE {
                    scan.block(candidate, &data, finder);
                    continue;
                }
                if scanned == BLOCKS_SCANNED_ALONE + 1 {
                    for _ in 1..crate::base::parallel::all_threads().min(MAX_THREADS) {
                        // Without the thread, this one does the work.
                        let _ = std::thread::Builder::new().spawn_scoped(threads, scan_handed_blocks);
                    }
                }
                if let Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) =
                    sender.try_send((candidate, data))
                {
                    scan.block(job.0, &job.1, finder);
                }
            }
            drop(sender);
            scan_handed_blocks();
            Ok(())
        })
    }
}

impl<'a> Scan<'a> {
    fn has_room_for(&self, position: Position<'a>) -> bool {
        let best = self.best.lock();
        best.len() < self.wanted || best.first_key_value().is_some_and(|(worst, _)| position > *worst)
    }

    fn block(&self, candidate: &Candidate<'a>, data: &[u8], finder: &Finder) {
        let session = candidate.session;
        let bytes = block::decompress(data, candidate.size);
        let Some(turns) = bytes.as_deref().and_then(block::unpack) else {
            self.warnings.lock().push(block::damage_warning(session, candidate.first_number, candidate.last_number));
            return;
        };
        for turn in turns.iter().rev() {
            let position = (turn.millis, session.id.as_str(), turn.number);
            let is_asked_for = turn.millis >= self.since
                && position < self.below
                && self.speaker.is_none_or(|speaker| speaker == turn.speaker);
            if !is_asked_for {
                continue;
            }
            let Some(found) = finder.find(turn.text).filter(|_| self.has_room_for(position)) else { continue };
            let stored = String::from_utf8_lossy(turn.text);
            let text = if self.may_hold_secrets { redact(&stored) } else { stored.as_ref().into() };
            // A match within a secret is no match, or the secret could be guessed letter by letter.
            let found = if self.may_hold_secrets { finder.find(text.as_bytes()) } else { Some(found) };
            let Some(found) = found else { continue };
            let id = session.turn_id(turn.number);
            let found = GrepMatch {
                cursor: format!("{id}.{}", turn.millis),
                id,
                agent: session.agent,
                session: session.native_id.clone(),
                directory: session.directory.clone(),
                time: clock::from_millis(turn.millis),
                role: turn.speaker,
                text: excerpt(&text, found),
            };
            let mut best = self.best.lock();
            best.insert(position, found);
            if best.len() > self.wanted {
                best.pop_first();
            }
        }
    }
}

/// Turns are timed to the millisecond, so a finer bound acts as the next whole one.
fn millis_rounded_up(time: Time) -> i64 {
    time.timestamp_millis() + i64::from(!time.timestamp_subsec_nanos().is_multiple_of(1_000_000))
}

fn parse_cursor(cursor: &str) -> Result<Position<'_>> {
    let parse = || {
        let (id, millis) = cursor.split_once('.')?;
        let (session, number) = parse_id(id)?;
        Some((millis.parse().ok()?, session, number?))
    };
    parse().ok_or_else(|| {
        Error::invalid("the cursor is not one that grep gave")
            .hint("pass the cursor of the previous page unchanged, or leave it out to start again")
    })
}

fn excerpt(text: &str, match_start: usize) -> String {
    let back = |from: usize, count: usize| text[..from].char_indices().rev().nth(count - 1).map_or(0, |(at, _)| at);
    let start = back(text.floor_char_boundary(match_start), CHARS_BEFORE_MATCH).min(back(text.len(), EXCERPT_CHARS));
    let end = text[start..].char_indices().nth(EXCERPT_CHARS).map_or(text.len(), |(at, _)| start + at);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
}
