//! Keeps `MEMORY.md` within what agents load, by moving pointers to linked sub-indexes.

use super::{Catalog, Changeset, FileKind, Note, NoteType, Page, Pointer};
use crate::base::clock::Time;

pub const INDEX_LINES: usize = 200;
pub const INDEX_BYTES: usize = 25_000;

/// Room for a byte order mark, which counts on disk but is not in the text.
const BOM_BYTES: usize = 3;

pub(crate) fn is_within_caps(page: &Page) -> bool {
    fits(page.lines.len(), page.bytes())
}

fn fits(lines: usize, bytes: usize) -> bool {
    lines <= INDEX_LINES && bytes <= INDEX_BYTES
}

/// How strong a pointer's claim to `MEMORY.md` is. The weakest moves first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
struct Claim {
    pinned: bool,
    feedback: bool,
    user: bool,
    date: Time,
}

impl Page {
    /// The places of the pointers that may leave this page, in the order in which they should.
    pub(crate) fn weakest_first(&self, changes: &mut Changeset) -> Vec<usize> {
        let mut movable: Vec<(Claim, usize)> = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            if line.pointer.is_some() && line.path().is_none_or(|path| FileKind::of(path) != FileKind::Index) {
                movable.push((line.path().and_then(|path| claim(changes, path)).unwrap_or_default(), at));
            }
        }
        movable.sort();
        movable.into_iter().map(|(_, at)| at).collect()
    }
}

impl Catalog {
    /// Moves pointers out of `MEMORY.md` until it is within the caps, and says how many moved.
    /// Where its other text is too long by itself, moving pointers would not help, and none move.
    pub(crate) fn meet_caps(&mut self, changes: &mut Changeset) -> usize {
        let has_bom = changes
            .read(&self.pages[0].path)
            .ok()
            .flatten()
            .is_some_and(|index| index.bytes.starts_with("\u{FEFF}".as_bytes()));
        let is_done = |page: &Page| fits(page.lines.len(), page.bytes() + if has_bom { BOM_BYTES } else { 0 });
        if is_done(&self.pages[0]) {
            return 0;
        }
        let movable = self.pages[0].weakest_first(changes);

        // Each sub-index costs a line of its own, so the count is found by trying.
        let excess = self.pages[0].lines.len().saturating_sub(INDEX_LINES);
        let mut count = excess.clamp(1, movable.len().max(1));
        while count <= movable.len() {
            let mut trial = self.clone();
            trial.move_out(movable[..count].iter().copied().collect());
            if is_done(&trial.pages[0]) {
                *self = trial;
                return count;
            }
            let longest_line = 4 * super::LINE_CHARS;
            let step = trial.pages[0]
                .lines
                .len()
                .saturating_sub(INDEX_LINES)
                .max(trial.pages[0].bytes().saturating_sub(INDEX_BYTES) / longest_line);
            count = if count == movable.len() { count + 1 } else { (count + step.max(1)).min(movable.len()) };
        }
        0
    }

    /// Moves the lines of `MEMORY.md` at `places`, each under the heading that it had.
    fn move_out(&mut self, places: std::collections::BTreeSet<usize>) {
        let lines = std::mem::take(&mut self.pages[0].lines);
        let (mut moving, mut heading) = (Vec::new(), None);
        let mut at = 0;
        for section in lines.chunk_by(|_, next| next.heading().is_none()) {
            if let Some((level, _)) = section[0].heading() {
                heading = (level > 1).then(|| section[0].text().to_owned());
            }
            let (gone, kept): (Vec<_>, Vec<_>) = (at..).zip(section).partition(|(at, _)| places.contains(at));
            at += section.len();
            let is_emptied =
                heading.is_some() && !gone.is_empty() && kept.iter().skip(1).all(|(_, line)| line.is_blank());
            if !is_emptied {
                self.pages[0].lines.extend(kept.into_iter().map(|(_, line)| line.clone()));
            }
            moving.extend(gone.into_iter().map(|(_, line)| (heading.clone(), line.text().to_owned())));
        }
        for (heading, text) in moving {
            let page = self.page_with_room(text.len() + heading.as_ref().map_or(0, String::len));
            let current = page
                .lines
                .iter()
                .rfind(|line| line.heading().is_some_and(|(level, _)| level > 1))
                .map(|line| line.text().to_owned());
            if let Some(heading) = heading
                .or(current.as_ref().map(|_| "## Other".to_owned()))
                .filter(|heading| current.as_ref() != Some(heading))
            {
                page.push(&heading);
            }
            page.push(&text);
        }
        self.link_sub_indexes();
    }

    fn page_with_room(&mut self, bytes: usize) -> &mut Page {
        const HEADING_AND_LINE_ENDS: usize = 16;
        let has_room = |page: &Page| fits(page.lines.len() + 2, page.bytes() + bytes + HEADING_AND_LINE_ENDS);
        if self.pages.len() == 1 || !self.pages.last().is_some_and(has_room) {
            let last = self
                .pages
                .iter()
                .filter_map(|page| page.path.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().ok())
                .max();
            let number = last.unwrap_or(1) + 1;
            let mut page = Page::parse(&format!("MEMORY-{number}.md"), "");
            page.line_end = self.pages[0].line_end;
            page.push(&format!("# Memory index, part {number}"));
            self.pages.push(page);
        }
        let last = self.pages.len() - 1;
        &mut self.pages[last]
    }

    /// Gives each sub-index that lacks one a line in `MEMORY.md`, and names those.
    pub(crate) fn link_sub_indexes(&mut self) -> Vec<String> {
        let linked: std::collections::HashSet<&str> =
            self.pages.iter().flat_map(|page| &page.lines).filter_map(super::Line::path).collect();
        let unlinked: Vec<String> =
            self.pages[1..].iter().map(|page| page.path.clone()).filter(|path| !linked.contains(&**path)).collect();
        for path in &unlinked {
            self.add(&[&Pointer::line("More notes", path, "older pointers that did not fit here")]);
        }
        unlinked
    }
}

fn claim(changes: &mut Changeset, path: &str) -> Option<Claim> {
    let note = Note::parse(path, changes.read(path).ok()??);
    let is = |kind| note.kind == Some(kind);
    Some(Claim { pinned: note.pinned, feedback: is(NoteType::Feedback), user: is(NoteType::User), date: note.date })
}
