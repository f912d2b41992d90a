//! Blocks: runs of one session's turns, compressed together.

use std::cell::RefCell;
use std::ops::Range;

use rusqlite::{Connection, OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use super::filter;
use crate::agents::turn::MAX_TURN_NUMBER;
use crate::base::error::{Error, Result};
use crate::base::{clock, limits};
use crate::sessions::{Session, Speaker, Turn, TurnKind};
use crate::store::Sql;

/// A block takes no more turns once it is this large.
pub(in crate::sessions) const FULL_BYTES: usize = 128 * 1024;
/// No block is written larger, so a block that claims to be is damaged.
const MAX_BYTES: usize = limits::TRANSCRIPT_LINE_BYTES + 4 * FULL_BYTES;
const TURN_HEADER_BYTES: usize = 20;
const COMPRESSION_LEVEL: i32 = 1;

thread_local! {
    // Setting up a context costs as much as working through a small block.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// A turn inside a decompressed block.
pub(in crate::sessions) struct PackedTurn<'a> {
    pub number: u32,
    pub millis: i64,
    pub speaker: Speaker,
    kind: TurnKind,
    tool: &'a [u8],
    pub text: &'a [u8],
}

/// A block as the database holds it.
pub(super) struct Stored {
    pub key: i64,
    pub first_number: u32,
    pub last_number: u32,
    size: i64,
    data: Vec<u8>,
}

impl Stored {
    pub(super) fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let key = row.get(0)?;
        let first_number = row.get(1)?;
        let last_number = row.get(2)?;
        let size = row.get(3)?;
        Ok(Self { key, first_number, last_number, size, data: row.get(4).unwrap_or_default() })
    }

    /// `None` when the block is damaged.
    pub(super) fn turns(&self) -> Option<Vec<Turn>> {
        self.turns_among(0..u32::MAX)
    }

    pub(super) fn turns_among(&self, numbers: Range<u32>) -> Option<Vec<Turn>> {
        let bytes = decompress(&self.data, self.size)?;
        let own = |packed: PackedTurn<'_>| Turn {
            number: packed.number,
            time: clock::from_millis(packed.millis),
            speaker: packed.speaker,
            kind: packed.kind,
            tool: (!packed.tool.is_empty()).then(|| String::from_utf8_lossy(packed.tool).into_owned()),
            // The strict check is many times faster.
            text: str::from_utf8(packed.text)
                .map_or_else(|_| String::from_utf8_lossy(packed.text).into(), str::to_owned),
        };
        Some(unpack(&bytes)?.into_iter().filter(|turn| numbers.contains(&turn.number)).map(own).collect())
    }
}

/// The session's first block that holds turn `number` or a later one.
pub(super) fn reaching(connection: &Connection, session: i64, number: u32) -> Result<Option<Stored>> {
    let mut select = connection.prepare_cached(
        "SELECT key, first_number, last_number, size, data FROM blocks LEFT JOIN block_data ON block = key
         WHERE session = ? AND last_number >= ? ORDER BY last_number LIMIT 1",
    )?;
    Ok(select.query_row(params![session, number], Stored::from_row).optional()?)
}

/// `None` when `data` is damaged or does not give exactly `size` bytes.
pub(in crate::sessions) fn decompress(data: &[u8], size: i64) -> Option<Vec<u8>> {
    let size = usize::try_from(size).ok().filter(|size| *size <= MAX_BYTES)?;
    let mut bytes = Vec::with_capacity(size);
    let written = DECOMPRESSOR.with_borrow_mut(|context| context.decompress_to_buffer(data, &mut bytes)).ok()?;
    (written == size).then_some(bytes)
}

/// The turns of a decompressed block, or `None` when it is damaged.
pub(in crate::sessions) fn unpack(mut bytes: &[u8]) -> Option<Vec<PackedTurn<'_>>> {
    fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
        bytes.split_off(..N)?.try_into().ok()
    }
    let mut turns = Vec::new();
    while !bytes.is_empty() {
        let number = take(&mut bytes).map(u32::from_le_bytes).filter(|number| *number <= MAX_TURN_NUMBER)?;
        let millis = i64::from_le_bytes(take(&mut bytes)?);
        let [speaker, kind] = take(&mut bytes)?;
        let tool_length = usize::from(u16::from_le_bytes(take(&mut bytes)?));
        let text_length = u32::from_le_bytes(take(&mut bytes)?) as usize;
        turns.push(PackedTurn {
            number,
            millis,
            speaker: *Speaker::ALL.get(usize::from(speaker))?,
            kind: *TurnKind::ALL.get(usize::from(kind))?,
            tool: bytes.split_off(..tool_length)?,
            text: bytes.split_off(..text_length)?,
        });
    }
    Some(turns)
}

fn tool_bytes(turn: &Turn) -> &[u8] {
    let tool = turn.tool.as_deref().unwrap_or_default();
    &tool.as_bytes()[..tool.floor_char_boundary(u16::MAX.into())]
}

fn pack(turn: &Turn, bytes: &mut Vec<u8>) {
    let tool = tool_bytes(turn);
    bytes.extend(turn.number.to_le_bytes());
    bytes.extend(turn.time.timestamp_millis().to_le_bytes());
    bytes.extend([turn.speaker as u8, turn.kind as u8]);
    bytes.extend((tool.len() as u16).to_le_bytes());
    bytes.extend((turn.text.len() as u32).to_le_bytes());
    bytes.extend_from_slice(tool);
    bytes.extend_from_slice(turn.text.as_bytes());
}

/// Stores `turns`, which are in order, in as many new blocks as they fill.
pub(super) fn insert(connection: &Connection, session: i64, turns: &[Turn]) -> Result<()> {
    let mut start = 0;
    let mut size = 0;
    for (index, turn) in turns.iter().enumerate() {
        size += TURN_HEADER_BYTES + tool_bytes(turn).len() + turn.text.len();
        if size >= FULL_BYTES || index + 1 == turns.len() {
            insert_one(connection, session, &turns[start..=index], size)?;
            (start, size) = (index + 1, 0);
        }
    }
    Ok(())
}

fn insert_one(connection: &Connection, session: i64, turns: &[Turn], size: usize) -> Result<()> {
    let mut bytes = Vec::with_capacity(size);
    turns.iter().for_each(|turn| pack(turn, &mut bytes));
    let data = COMPRESSOR
        .with_borrow_mut(|context| {
            context.set_compression_level(COMPRESSION_LEVEL)?;
            context.include_checksum(true)?;
            context.compress(&bytes)
        })
        .map_err(|cause| Error::failed(format!("cannot compress turns for the archive: {cause}")))?;
    drop(bytes);
    let key = describe(connection, None, session, turns, size as i64)?;
    let sql = "REPLACE INTO block_data
               SELECT ?, json_array(key, agent, native_id, parent, directory, remote, born, file_created), ?
               FROM sessions WHERE key = ?";
    connection.run(sql, params![key, data, session])?;
    let bits = filter::build(turns.iter().map(|turn| turn.text.as_bytes()));
    connection.run("INSERT OR REPLACE INTO block_filters VALUES (?, ?)", params![key, bits])?;
    Ok(())
}

/// Adds the row in `blocks`, under `key` or a new one.
pub(super) fn describe(
    connection: &Connection,
    key: Option<i64>,
    session: i64,
    turns: &[Turn],
    size: i64,
) -> Result<i64> {
    let times = || turns.iter().map(|turn| turn.time.timestamp_millis());
    Ok(connection.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.insert(params![
        key,
        session,
        turns.first().map(|turn| turn.number),
        turns.last().map(|turn| turn.number),
        times().min(),
        times().max(),
        turns.iter().fold(0, |set, turn| set | turn.speaker.bit()),
        size,
    ])?)
}

/// The turns in `data` and their size, where the row in `blocks` is lost. `None` when it is damaged.
pub(super) fn read_alone(data: Vec<u8>) -> Option<(Vec<Turn>, i64)> {
    let size = zstd::zstd_safe::get_frame_content_size(&data).ok()??.try_into().ok()?;
    Some((Stored { key: 0, first_number: 0, last_number: 0, size, data }.turns()?, size))
}

pub(super) fn delete(connection: &Connection, key: i64) -> Result<()> {
    for sql in [
        "DELETE FROM blocks WHERE key = ?",
        "DELETE FROM block_data WHERE block = ?",
        "DELETE FROM block_filters WHERE block = ?",
    ] {
        connection.run(sql, [key])?;
    }
    Ok(())
}

pub(in crate::sessions) fn damage_warning(session: &Session, first_number: u32, last_number: u32) -> String {
    format!(
        "turns {} to {} are damaged in the archive and were skipped; `dreamkeep doctor` repairs what it can",
        session.turn_id(first_number),
        session.turn_id(last_number)
    )
}
