//! One user of the command line, who keeps track of what each of their commands may have left behind.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::Value;

use super::Export;
use super::killer::{Ending, Killer};

const NOTES: usize = 30;
/// Some writes come from a clock that has jumped back. Their copies then expire, which gives `compact` work.
const LONG_AGO: &str = "2020-02-03T10:00:00Z";

/// What may be there: a text's marker, or nothing. A killed command leaves two possibilities.
pub type Possible = BTreeSet<Option<String>>;

pub struct Tracked {
    pub possible: Possible,
    /// The last operation, where it can be undone, and what may have been there before it.
    undoable: Option<(String, Possible)>,
}

impl Tracked {
    fn absent() -> Self {
        Self { possible: [None].into(), undoable: None }
    }

    /// Takes in how a command ended that would leave `result`. Gives its operation.
    fn follow(&mut self, ending: Ending, result: Possible) -> Option<String> {
        self.undoable = None;
        match ending {
            Ending::Killed => self.possible.extend(result),
            Ending::Refused(_) => {}
            Ending::Done(reply) => {
                let before = std::mem::replace(&mut self.possible, result);
                let operation = reply["operation"].as_str().map(str::to_owned);
                self.undoable = operation.clone().map(|operation| (operation, before));
                return operation.or(reply["operations"][0]["id"].as_str().map(str::to_owned));
            }
        }
        None
    }
}

pub struct Worker<'a> {
    number: usize,
    killer: &'a Killer<'a>,
    dice: Rng,
    steps: usize,
    /// By path.
    pub notes: Vec<(String, Tracked)>,
    pub export: Export,
    pub import: Tracked,
    pub turns: Vec<String>,
    pub operations: Vec<String>,
}

impl<'a> Worker<'a> {
    pub fn new(number: usize, killer: &'a Killer<'a>, export: Export, dice: Rng) -> Self {
        let (notes, turns, operations) = Default::default();
        Self { number, killer, dice, steps: 0, notes, export, import: Tracked::absent(), turns, operations }
    }

    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        let marker = format!("w{}s{}x", self.number, self.steps);
        // The latest notes are the likeliest to have an operation to undo.
        let first = self.notes.len().saturating_sub(if self.dice.bool() { 2 } else { NOTES });
        let note = self.dice.choice(first..self.notes.len());
        match (self.dice.u8(..20), note) {
            (0..=3, _) | (4..=10, None) if self.notes.len() < NOTES => self.create(marker),
            (0..=5, Some(note)) => self.change(note, Some(marker)),
            (6, Some(note)) => self.change(note, None),
            (7..=10, Some(note)) => self.undo(note),
            (11..=13, _) => self.talk(&marker),
            (14..=15, _) => self.import_or_undo(),
            (16..=17, _) => self.tidy("dream", "id"),
            _ => self.tidy("compact", "operation"),
        }
    }

    /// `refusals` are the kinds of error that are right at this point.
    fn run(&mut self, arguments: &[&str], now: Option<&str>, refusals: &[&str]) -> Result<Ending> {
        let ending = self.killer.run(arguments, now, &mut self.dice)?;
        if let Ending::Refused(error) = &ending {
            ensure!(refusals.iter().any(|kind| error["kind"] == *kind), "{arguments:?} failed: {error}");
        }
        Ok(ending)
    }

    fn create(&mut self, marker: String) -> Result<()> {
        let title = format!("fact-{marker}");
        let now = (self.dice.u8(..5) == 0).then_some(LONG_AGO);
        let ending = self.run(&["remember", &format!("Quokka ({marker})."), "--title", &title], now, &[])?;
        let mut note = Tracked::absent();
        self.operations.extend(note.follow(ending, [Some(marker)].into()));
        note.undoable.take_if(|_| now.is_some());
        self.notes.push((format!("{title}.md"), note));
        Ok(())
    }

    /// Gives a note a new marker, or forgets it.
    fn change(&mut self, note: usize, marker: Option<String>) -> Result<()> {
        let path = self.notes[note].0.clone();
        let may_be_gone = self.notes[note].1.possible.contains(&None);
        let text = marker.as_ref().map(|marker| format!("Quokka ({marker})."));
        let arguments = text.as_ref().map_or(vec!["forget", &path], |text| vec!["remember", text, "--path", &path]);
        let ending = self.run(&arguments, None, if may_be_gone { &["not_found"] } else { &[] })?;
        self.operations.extend(self.notes[note].1.follow(ending, [marker].into()));
        Ok(())
    }

    fn undo(&mut self, note: usize) -> Result<()> {
        let Some((operation, before)) = self.notes[note].1.undoable.take() else { return Ok(()) };
        let ending = self.run(&["undo", &operation], None, &[])?;
        self.operations.extend(self.notes[note].1.follow(ending, before));
        Ok(())
    }

    fn talk(&mut self, marker: &str) -> Result<()> {
        for turn in (0..self.dice.usize(1..20)).map(|turn| format!("said-{marker}{turn}")) {
            super::say(self.killer.world, &format!("talk-{}-{}", self.number, self.steps / 30), &turn)?;
            self.turns.push(turn);
        }
        self.run(&["index"], None, &[]).map(drop)
    }

    fn import_or_undo(&mut self) -> Result<()> {
        let folder = self.export.folder.to_string_lossy().into_owned();
        let project = self.export.project.clone();
        let (ending, result) = match self.import.undoable.take() {
            Some((operation, _)) => (self.run(&["undo", &operation], None, &[])?, None),
            None => (self.run(&["import", &folder, "--only", &project], None, &[])?, Some(self.export.marker.clone())),
        };
        self.operations.extend(self.import.follow(ending, [result].into()));
        Ok(())
    }

    /// Now and then it is undone at once, which a later edit may refuse.
    fn tidy(&mut self, command: &str, key: &str) -> Result<()> {
        let Ending::Done(reply) = self.run(&[command], None, &[])? else { return Ok(()) };
        let has_changed = reply["status"] == "applied" || reply["status"] == Value::Null;
        let Some(operation) = reply[key].as_str().filter(|_| has_changed) else { return Ok(()) };
        self.operations.push(operation.to_owned());
        if self.dice.u8(..3) == 0 {
            self.run(&["undo", operation], None, &["conflict"])?;
        }
        Ok(())
    }
}
