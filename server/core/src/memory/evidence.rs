//! Finds the text that a proposal names as its source.

use std::ops::ControlFlow;

use super::Visit;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::progress::Unwatched;
use crate::base::text;
use crate::dream::inspect;
use crate::dream::{Record, Voice};
use crate::index::Source;
use crate::notes::{self, Anchor, Document, FileKind, Note, TurnSpan, split_part};
use crate::sessions::{self, Archive, Session, Speaker, TurnKind, anchored};

impl Visit<'_> {
    /// A turn, a note or a project file, or the entries of a log.
    pub(super) fn records(&self, archive: &Archive, source: &str) -> Result<Vec<Record>> {
        let id = split_part(source).0;
        if let Some((session, turn)) = sessions::parse_id(id) {
            let session = archive.session(session)?.ok_or_else(|| Error::unknown_id(source))?;
            if !self.directories(archive)?.contains(&session.directory) {
                return Err(Error::refused(format!("`{source}` is from another project")).hint("leave it"));
            }
            return turn_record(archive, &session, turn, source).map(|record| vec![record]);
        }
        // A file is often cited with its line.
        let path =
            source.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').strip_suffix(':').unwrap_or(source);
        match self.find(path, &Unwatched) {
            Ok(target) => {
                let entry = Some(id).filter(|id| notes::is_entry_id(id));
                self.markdown_records(archive, &target.label, &target.document, entry)
            }
            Err(error) if notes::is_entry_id(id) => Err(error),
            Err(_) => self.file_record(path).map(|record| vec![record]),
        }
    }

    fn markdown_records(
        &self,
        archive: &Archive,
        label: &str,
        document: &Document,
        entry: Option<&str>,
    ) -> Result<Vec<Record>> {
        let shown = document.redacted();
        let (text, note) = (shown.text.as_str(), Note::parse(label, &shown));
        let is_index = self.memory_dirs.locate(label).is_ok_and(|(_, path)| FileKind::of(&path) == FileKind::Index);
        // Content that was written into an index may stand nowhere else.
        let content = is_index.then(|| notes::Page::parse(label, text)).map(|page| {
            page.wordy_parts().into_iter().map(|part| notes::text_of(&page.lines[part])).collect::<String>()
        });
        if let Some(text) = content.filter(|content| !content.is_empty()) {
            return Ok(vec![Record { name: label.to_owned(), text, time: note.date, voice: Voice::Note, turns: None }]);
        }
        if is_index || notes::log::is_digest(label) {
            return Err(
                Error::refused(format!("`{label}` only repeats other files")).hint("quote the note or the entry")
            );
        }
        let first_turn = |(session, turn): (Session, Option<u32>)| Some(TurnSpan::single(&session.id, turn?));
        let source = self.markdown_files()?.into_iter().find(|file| file.label == label).map(|file| file.source);
        let whole =
            |voice, turns| Record { name: label.to_owned(), text: text.to_owned(), time: note.date, voice, turns };
        match source {
            Some(Source::Log) => {}
            Some(Source::Note) => {
                return Ok(vec![whole(
                    Voice::Note,
                    sessions::origin(archive, &self.directories(archive)?, &note, text, &Unwatched)?
                        .and_then(first_turn),
                )]);
            }
            Some(Source::Team) => return Ok(vec![whole(Voice::Outside, None)]),
            _ => return Ok(vec![whole(Voice::File, None)]),
        }
        // Another tool's logs lie in the checkout, where anyone may have committed them.
        let is_ours = self.memory_dirs.locate(label).is_ok_and(|(_, path)| FileKind::of(&path) == FileKind::Log);
        let mut records = Vec::new();
        for part in notes::entries(text, note.body_start) {
            let (name, text) = (notes::entry_id(label, &part), &text[part.span.clone()]);
            if entry.is_none_or(|entry| entry == name) {
                records.push(Record {
                    time: part.time(notes::day_in_name(label)).unwrap_or(note.date),
                    turns: Anchor::find(text).and_then(Anchor::turns).or(anchored(archive, text)?.and_then(first_turn)),
                    voice: if is_ours { Voice::Log } else { Voice::Agent },
                    text: text.to_owned(),
                    name,
                });
            }
        }
        Ok(records)
    }

    fn file_record(&self, path: &str) -> Result<Record> {
        let checkout = &self.project.checkout;
        let text = inspect::read(checkout, path).map_err(|error| match error.kind {
            ErrorKind::NotFound => Error::not_found(format!("`{}` is no source", text::clip(path, 200)))
                .hint("give the id of a turn or a log entry, a note's path, or a file's path in the project"),
            _ => error,
        })?;
        let (file, now) = (checkout.join(path), self.memory.clock.now());
        let time = file.metadata().and_then(|metadata| metadata.modified()).map_or(now, |time| now.min(time.into()));
        let name =
            file.strip_prefix(checkout).map_or(path.into(), |inside| inside.to_string_lossy().replace('\\', "/"));
        let is_teams = notes::resolve_links(&file).starts_with(&self.team.memory_dir.dir);
        Ok(Record { name, text, time, voice: if is_teams { Voice::Outside } else { Voice::File }, turns: None })
    }
}

fn turn_record(archive: &Archive, session: &Session, number: Option<u32>, source: &str) -> Result<Record> {
    let number = number.ok_or_else(|| {
        Error::invalid(format!("`{source}` is a whole conversation")).hint(format!("name the turn, such as {source}-4"))
    })?;
    let mut found = None;
    archive.read_turns(session, number..number.saturating_add(1), &mut |turn| {
        found = Some(turn);
        ControlFlow::Break(())
    })?;
    let turn = found.ok_or_else(|| Error::unknown_id(source))?;
    if turn.kind == TurnKind::NoteWrite {
        return Err(
            Error::refused(format!("`{source}` only saves a note")).hint("quote the note, or what the user said")
        );
    }
    let voice = match turn.speaker {
        // A sub-agent's prompt is its parent's.
        Speaker::User if session.parent.is_none() => Voice::User,
        Speaker::User | Speaker::Assistant => Voice::Agent,
        Speaker::Tool => Voice::Tool,
    };
    let turns = Some(TurnSpan::single(&session.id, number));
    Ok(Record { name: session.turn_id(number), text: turn.text, time: turn.time, voice, turns })
}
