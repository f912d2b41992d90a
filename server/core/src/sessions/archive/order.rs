//! The order of a conversation, where it is not that of its turns' numbers.
//!
//! A number never changes, so a turn that a better reader finds in an old transcript gets the next free one. Its
//! *place* is the number of the turn that it stands before. Every other turn's place is its own number.

use std::collections::{HashMap, VecDeque};
use std::ops::{ControlFlow, Range};

use rusqlite::{Connection, params};

use super::{Archive, has_table};
use crate::base::error::Result;
use crate::notes::TurnSpan;
use crate::sessions::{Session, Turn};
use crate::store::Sql;

/// Made when it is first needed, so that an archive of an older format is read as it is, and is not copied to migrate.
/// A turn has no place while a second reading has met no known turn after it.
pub(super) const TABLE: &str = "CREATE TABLE IF NOT EXISTS late_turns (
    session TEXT NOT NULL, number INTEGER NOT NULL, time INTEGER NOT NULL, place INTEGER,
    PRIMARY KEY (session, number)) WITHOUT ROWID";

/// The number and the place of each turn that was found late, in order.
pub(super) fn late_turns(db: &Connection, session: &str) -> Result<Vec<(u32, u32)>> {
    let sql =
        "SELECT number, place FROM late_turns WHERE session = ? AND place IS NOT NULL ORDER BY place, time, number";
    if has_table(db, "late_turns")? { db.all(sql, [session]) } else { Ok(Vec::new()) }
}

pub(super) fn add(db: &Connection, session: &str, number: u32, time: i64, place: Option<u32>) -> Result<()> {
    db.run(TABLE, [])?;
    db.run("REPLACE INTO late_turns VALUES (?, ?, ?, ?)", params![session, number, time, place])?;
    Ok(())
}

/// Puts the turns that have no place before the turn `number` of `time`, and says whether there were any.
pub(super) fn place_before(db: &Connection, session: &str, number: u32, time: i64) -> Result<bool> {
    // The time tells a turn that follows from an earlier one that the agent has written again.
    let sql =
        "UPDATE late_turns SET place = coalesce((SELECT place FROM late_turns WHERE session = ?1 AND number = ?2), ?2)
               WHERE session = ?1 AND place IS NULL AND time <= ?3
                 AND NOT EXISTS (SELECT 1 FROM late_turns WHERE session = ?1 AND number = ?2 AND place IS NULL)";
    Ok(has_table(db, "late_turns")? && db.run(sql, params![session, number, time])? > 0)
}

/// The turns that are left without a place were said last, and so stand where their numbers put them.
pub(super) fn settle(db: &Connection, session: &str) -> Result<()> {
    if has_table(db, "late_turns")? {
        db.run("DELETE FROM late_turns WHERE session = ? AND place IS NULL", [session])?;
    }
    Ok(())
}

pub(super) fn forget(db: &Connection, session: &str) -> Result<()> {
    if has_table(db, "late_turns")? {
        db.execute("DELETE FROM late_turns WHERE session = ?", [session])?;
    }
    Ok(())
}

impl Archive {
    pub(crate) fn place_of(&self, session: &Session, number: u32) -> Result<u32> {
        let late = late_turns(&self.connection, &session.id)?;
        Ok(late.into_iter().find(|(late, _)| *late == number).map_or(number, |(_, place)| place))
    }

    /// The turns that stand within `spans`, though their numbers lie outside.
    pub(crate) fn late_turns_in(&self, spans: &[TurnSpan]) -> Result<Vec<TurnSpan>> {
        let mut within = Vec::new();
        for span in spans {
            let late = late_turns(&self.connection, &span.session)?.into_iter();
            let late = late.filter(|(_, place)| span.numbers.contains(place));
            within.extend(late.map(|(number, _)| TurnSpan::single(&span.session, number)));
        }
        Ok(within)
    }

    /// Visits the turns at `places` as they were said, each with its place.
    pub(crate) fn read_in_order(
        &self,
        session: &Session,
        places: Range<u32>,
        visit: &mut dyn FnMut(u32, Turn) -> ControlFlow<()>,
    ) -> Result<()> {
        let order = late_turns(&self.connection, &session.id)?;
        let mut late: HashMap<u32, Option<Turn>> = order.iter().map(|(number, _)| (*number, None)).collect();
        let wanted = || order.iter().filter(|(_, place)| places.contains(place));
        let numbers = || wanted().map(|(number, _)| *number);
        if let Some((first, last)) = numbers().min().zip(numbers().max()) {
            self.read_turns(session, first..last.saturating_add(1), &mut |turn| {
                late.entry(turn.number).and_modify(|found| *found = Some(turn));
                ControlFlow::Continue(())
            })?;
        }
        let mut waiting: VecDeque<(u32, Turn)> =
            wanted().filter_map(|(number, place)| Some((*place, late.get_mut(number)?.take()?))).collect();
        let mut flow = ControlFlow::Continue(());
        self.read_turns(session, places.clone(), &mut |turn| {
            if !late.contains_key(&turn.number) {
                let due = waiting.partition_point(|(place, _)| *place <= turn.number);
                flow = waiting.drain(..due).chain([(turn.number, turn)]).try_for_each(|(at, turn)| visit(at, turn));
            }
            flow
        })?;
        if flow.is_continue() {
            // Nothing follows, so it is all one whether the visitor stops early.
            let _ = waiting.into_iter().try_for_each(|(place, turn)| visit(place, turn));
        }
        Ok(())
    }
}
