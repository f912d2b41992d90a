//! Follows what is to be purged to everything that holds it, and makes the plan. It changes nothing.

mod exchanges;
mod logs;
mod remainder;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::KnownNote;
use super::known::is_telling;
use super::plan::{Folder, Period, PurgePlan, PurgedSession};
use super::traces::{Traces, start_of};
use crate::base::digest;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::text::{clip, one_line};
use crate::dream::sentences;
use crate::history::History;
use crate::index::MarkdownFile;
use crate::notes::{Changeset, Document, FileKind, MemoryDir};
use crate::redact::redact;
use crate::sessions::{Archive, Erasure, Session};
use crate::store::tombstones::Mark;

const EXCERPT_CHARS: usize = 160;
/// A longer line is looked for by its start.
const NAME_BYTES: usize = 1000;

pub(crate) struct Survey<'a> {
    pub plan: PurgePlan,
    pub history: &'a History,
    pub archive: &'a Archive,
    pub home: &'a Path,
    pub progress: &'a dyn Progress,
    pub notes: &'a [KnownNote],
    /// The places in `notes` of those that go.
    pub chosen: BTreeSet<usize>,
    /// The sessions that lose turns, by their ids.
    pub touched: BTreeMap<String, Session>,
}

impl<'a> Survey<'a> {
    pub(crate) fn add_folder(&mut self, memory_dir: &MemoryDir) {
        self.plan.folders.push(Folder {
            sub_indexes: BTreeSet::new(),
            link_targets: BTreeMap::new(),
            memory_dir: memory_dir.clone(),
            files: BTreeSet::new(),
            revisions: BTreeMap::new(),
            quoting: BTreeSet::new(),
        });
    }

    /// Takes notes, and with them the retired ones that said the same or that `merges` names as taken into them.
    pub(crate) fn take_notes(&mut self, mut wanted: Vec<usize>, merges: &[(String, String)]) {
        let notes = self.notes;
        while let Some(place) = wanted.pop() {
            if !self.chosen.insert(place) {
                continue;
            }
            let note = &notes[place];
            let label = notes[place].label();
            let is_part = |other: &KnownNote| {
                let is_same =
                    other.versions.last().is_some_and(|it| note.versions.iter().any(|own| own.body() == it.body()));
                is_same || merges.iter().any(|(from, into)| *into == label && *from == other.label())
            };
            let is_retired = |other: &KnownNote| !other.is_live && other.memory_dir.key == note.memory_dir.key;
            wanted.extend((0..notes.len()).filter(|&other| is_retired(&notes[other]) && is_part(&notes[other])));
            self.mark_note(note);
        }
    }

    /// Takes the notes, turns and log entries that are dated within `period`. Global notes are no project's.
    pub(crate) fn take_period(&mut self, period: Period, sessions: &[Session]) -> Result<()> {
        self.plan.period = Some(period);
        let mut wanted = Vec::new();
        for (place, note) in self.notes.iter().enumerate().filter(|(_, note)| !note.memory_dir.is_global()) {
            if period.is_whole() || note.versions.last().is_some_and(|last| period.holds(last.note.date)) {
                wanted.push(place);
            } else if note.versions.iter().any(|version| period.holds(version.note.date)) {
                self.plan.summary.unreached.derived.insert(note.label());
            }
        }
        self.take_notes(wanted, &[]);
        for session in sessions {
            self.progress.check()?;
            if period.is_whole() {
                self.take_session(session);
                continue;
            }
            let turns = self.archive.turn_times(session)?.into_iter().filter(|(_, time)| period.holds(*time));
            self.take_turns(session, turns.map(|(number, _)| number).collect(), true);
        }
        Ok(())
    }

    pub(crate) fn take_session(&mut self, session: &Session) {
        self.plan.marks.extend([Mark::session(&session.id), Mark::native_session(&session.native_id)]);
        self.plan.names.insert(session.id.clone());
        self.plan.sessions.insert(session.id.clone(), Erasure { is_whole: true, ..Erasure::default() });
        self.touched.insert(session.id.clone(), session.clone());
    }

    /// Completes the plan with what stays: `files` are all that the project searches.
    pub(crate) fn finish(mut self, files: &[MarkdownFile]) -> Result<PurgePlan> {
        let traces = self.traces_of_chosen()?;
        self.follow_index_links()?;
        self.find_quoting_versions(&traces);
        self.find_derived_notes()?;
        self.look_through(files, &traces);
        let summary = &mut self.plan.summary;
        summary.notes = self.chosen.iter().map(|&place| self.notes[place].label()).collect();
        for (id, erasure) in &self.plan.sessions {
            let session = &self.touched[id];
            let turns = if erasure.is_whole { self.archive.turn_times(session)?.len() } else { erasure.turns.len() };
            let agent = session.agent;
            let title = Some(session.title.clone());
            summary.sessions.push(PurgedSession { id: id.clone(), agent, title, turns, whole: erasure.is_whole });
        }
        summary.unreached.transcripts =
            self.archive.transcripts_of(&self.touched.keys().map(String::as_str).collect())?;
        for Folder { memory_dir, files, revisions, .. } in &mut self.plan.folders {
            let revision = |path: &String| Some(digest::revision(memory_dir.read(path).ok()??.text.as_bytes()));
            revisions.extend(files.iter().filter_map(|path| Some((path.clone(), revision(path)?))));
            let others = files.iter().filter(|path| FileKind::of(path) != FileKind::Note);
            summary.files.extend(others.map(|path| memory_dir.label(path)));
        }
        let mut lines = Vec::new();
        for folder in &self.plan.folders {
            lines.extend(self.rehearse(folder)?);
        }
        self.plan.summary.excerpts.extend(lines);
        Ok(self.plan)
    }

    /// Gives the index lines that would go. What cannot be done is refused now, before anything has gone.
    fn rehearse(&self, folder: &Folder) -> Result<Vec<String>> {
        let mut changes = Changeset::new(&folder.memory_dir);
        let mut lines = Vec::new();
        self.plan.filter_folder(folder, &mut changes)?;
        for change in changes.into_changes().into_iter().filter(|it| self.plan.filter(folder).is_index(&it.path)) {
            let Some((before, after)) = change.before.zip(change.after) else { continue };
            let after = Document::new(after, before.modified).text;
            let staying: BTreeSet<&str> = after.lines().collect();
            let gone = before.text.lines().filter(|line| !staying.contains(line));
            lines.extend(gone.map(|line| excerpt(&folder.memory_dir.label(&change.path), line)));
        }
        Ok(lines)
    }

    fn traces_of_chosen(&self) -> Result<Traces<'a>> {
        Traces::of(self.notes, self.chosen.iter().copied(), self.home)
    }

    fn mark_note(&mut self, note: &KnownNote) {
        let PurgePlan { project, folders, marks, names, .. } = &mut self.plan;
        let scope = note.memory_dir.scope(project);
        let folder = folders.iter_mut().filter(|folder| folder.memory_dir.key == note.memory_dir.key);
        folder.for_each(|folder| _ = folder.files.insert(note.path.clone()));
        marks.insert(Mark::path(scope, &note.path));
        names.extend(note.entry_ids().chain([note.label()]));
        for version in &note.versions {
            let mut said = sentences(version.body());
            let is_brief = said.len() == 1;
            said.retain(|sentence| is_brief || is_telling(sentence));
            let is_label = |line: &&str| line.starts_with("description:") && is_telling(line);
            let lines = version.telling_lines().chain(version.text.lines().filter(is_label));
            marks.extend(lines.chain(said.iter().map(String::as_str)).map(|line| Mark::line(scope, line)));
            marks.insert(Mark::body(scope, version.body()));
            let telling = version.telling_title().into_iter().chain(version.telling_lines());
            let telling = telling.map(|line| if line.len() > NAME_BYTES { start_of(line) } else { line });
            names.extend(telling.filter(|name| !name.is_empty()).map(str::to_owned));
        }
    }

    fn take_turns(&mut self, session: &Session, turns: BTreeSet<u32>, is_nameless: bool) {
        if turns.is_empty() {
            return;
        }
        self.plan.marks.extend(turns.iter().map(|number| Mark::turn(&session.id, *number)));
        self.plan.marks.extend(is_nameless.then(|| Mark::nameless(&session.id)));
        self.plan.names.extend(turns.iter().map(|number| session.turn_id(*number)));
        let erasure = self.plan.sessions.entry(session.id.clone()).or_default();
        erasure.turns.extend(turns);
        erasure.is_nameless |= is_nameless;
        self.touched.insert(session.id.clone(), session.clone());
    }
}

fn excerpt(place: &str, text: &str) -> String {
    format!("{place}: {}", clip(&one_line(&redact(text)), EXCERPT_CHARS))
}
