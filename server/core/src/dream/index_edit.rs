//! A model's edit of `MEMORY.md`. It may shorten a line or take content out, once notes say what goes.

use std::collections::BTreeSet;

use serde_json::json;

use super::draft::{Draft, IndexEdit, Step};
use super::literals::invented;
use super::marks::{Marks, mark};
use super::plan::Outcome;
use super::prose::{sentences, share_in};
use super::snapshot::{self, Shown};
use super::{Change, Dreamer, Op, Proposal, Quote, report};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, one_line};
use crate::language::topic::topic_words;
use crate::notes::{self, Catalog, Changeset, LINE_CHARS, Line, MemoryDir, Page};
use crate::redact::redact;

/// The share of a sentence's words that another text must have, to say the same.
const SAID: f32 = 0.8;

impl Dreamer<'_> {
    /// Adds the edit of the index at `path` to `draft`, and gives its diff.
    pub(super) fn admit_index_edit(
        &self,
        draft: &mut Draft,
        proposal: &Proposal,
        memory_dir: &MemoryDir,
        path: &str,
    ) -> Result<String> {
        let label = memory_dir.label(path);
        let old = proposal.old.as_deref().filter(|old| !old.trim().is_empty() && proposal.content.is_none());
        let old = old.ok_or_else(|| {
            Error::refused(format!("`{label}` is an index, and only a part of it can be replaced"))
                .hint("give `old` and `new`")
        })?;
        let mut files = Changeset::new(memory_dir);
        draft.replay(&mut files, &self.retracted()?, &mut Outcome::default())?;
        let notes = snapshot::take(&mut files);
        let text = files.text(path)?;
        let mut edit = IndexEdit {
            path: path.to_owned(),
            old: old.replace("\r\n", "\n"),
            new: redact(proposal.new.as_deref().unwrap_or_default()).replace("\r\n", "\n"),
            notes: Default::default(),
        };
        let before = Catalog::page_of(&mut files, path, &text);
        let after = Catalog::page_of(&mut files, path, &edit.applied_to(&text)?);
        let dropped = lines_missing_from(&before, &after);
        let added = lines_missing_from(&after, &before);
        check_lines(&before, &after, &dropped, &added, &files)?;

        let proofs = proposal.evidence.iter().map(|quote| self.prove(quote)).collect::<Result<Vec<_>>>()?;
        let quoted = proofs.iter().filter_map(|proof| proof.record.name.strip_prefix(&memory_dir.prefix));
        let drafted = draft.steps.iter().filter(|step| step.memory_dir == memory_dir.prefix);
        let written = drafted.flat_map(|step| &step.files).map(|file| file.path.as_str());
        let linked = dropped.iter().chain(&added).flat_map(|line| line.paths());
        let holders: BTreeSet<&str> =
            linked.chain(quoted).chain(written).filter(|it| notes.contains_key(*it)).collect();
        let in_notes: String =
            holders.iter().map(|path| format!("{path}\n{}\n", Shown::prose(&notes[*path]))).collect();
        let [dropped, added] =
            [dropped, added].map(|lines| lines.iter().map(|line| words_of(line) + "\n").collect::<String>());
        if let Some(new) = unsaid(&added, &format!("{dropped}\n{in_notes}")) {
            return Err(
                Error::refused(format!("neither the old line nor its note says \"{new}\"")).hint("keep to their words")
            );
        }
        let lost = unsaid(&dropped, &format!("{added}\n{in_notes}"));
        if let Some(lost) = lost.as_ref().filter(|_| proofs.iter().all(|proof| proof.record.name == label)) {
            return Err(Error::refused(format!("only the index says \"{lost}\"")).hint(format!(
                "keep those words, or first put them in a note with `{label}` as the evidence; if they are outdated, quote what shows that"
            )));
        }
        let mut marks = Marks::default();
        marks.add(&label, mark(&[&label, "rewords", &dropped]));
        let past = self.past()?;
        if marks.all().any(|mark| past.refused.contains_key(mark)) {
            return Err(Error::refused("an earlier dream made this change, and the user undid or discarded it")
                .hint("leave it"));
        }

        edit.notes = holders.iter().map(|path| ((*path).to_owned(), notes[*path].revision.clone())).collect();
        let diff = report::file_diff(&label, Some(&redact(&text)), Some(&redact(&after.text())));
        let evidence = proofs.iter().map(|it| Quote { source: it.record.name.clone(), quote: one_line(it.quote()) });
        let change = Change {
            evidence: evidence.collect(),
            ..Change::new(Op::Edit, &label, &clip(&one_line(&proposal.reason), 300))
        };
        let step = Step {
            name: mark(&[&diff]),
            builds_on: Vec::new(),
            dossier: json!({ "op": Op::Edit, "reason": change.reason, "diff": diff, "evidence": change.evidence }),
            origins: change.evidence.iter().map(|quote| quote.source.clone()).collect(),
            overturned: Vec::new(),
            concern: lost.map(|lost| format!("the change to {label} drops \"{lost}\", which no note says")),
            memory_dir: memory_dir.prefix.clone(),
            files: Vec::new(),
            index_edit: Some(edit),
            change,
            marks,
        };
        step.make(&mut files)?;
        draft.steps.push(step);
        Ok(diff)
    }
}

fn lines_missing_from<'a>(page: &'a Page, other: &Page) -> Vec<&'a Line> {
    let others: BTreeSet<&str> = other.lines.iter().map(Line::text).collect();
    page.lines.iter().filter(|line| !line.is_blank() && !others.contains(line.text())).collect()
}

/// Only what is too wordy may change, it must become shorter, and every link must stay.
fn check_lines(before: &Page, after: &Page, dropped: &[&Line], added: &[&Line], files: &Changeset) -> Result<()> {
    let wordy: BTreeSet<&str> = before.wordy_parts().into_iter().flatten().map(|at| before.lines[at].text()).collect();
    let is_fine = |line: &&&Line| !wordy.contains(line.text()) && line.heading().is_none();
    if let Some(line) = dropped.iter().find(is_fine) {
        return Err(Error::refused(format!("\"{}\" is neither too long nor content", clip(line.text(), 160)))
            .hint("leave it; the index follows the notes"));
    }
    let is_too_long =
        |line: &&Line| line.text().chars().count() > LINE_CHARS + line.paths().map(str::len).sum::<usize>();
    if after.text().len() >= before.text().len() || added.iter().any(is_too_long) {
        return Err(Error::invalid("the new text is not short enough")
            .hint(format!("keep each line within {LINE_CHARS} characters")));
    }
    let destinations = |page: &Page| -> BTreeSet<String> {
        page.links().map(|link| link.path.clone().unwrap_or_else(|| link.target.clone())).collect()
    };
    let [old, new] = [before, after].map(destinations);
    let is_dead = |target: &str| notes::is_markdown(target) && !target.contains('/') && !files.exists(target);
    if let Some(lost) = old.difference(&new).find(|target| !is_dead(target)) {
        return Err(Error::refused(format!("the index would lose its link to `{lost}`")).hint("keep that link"));
    }
    if let Some(stray) = new.difference(&old).find(|target| !files.exists(target)) {
        return Err(Error::refused(format!("`{stray}` is no note")).hint("link only to notes that exist"));
    }
    if added.iter().any(|line| line.text().contains("<!--") || line.is_code) {
        return Err(Error::refused("a dream may not write a comment or code in the index").hint("leave it out"));
    }
    Ok(())
}

/// A line without the targets of its links, which are checked by themselves.
fn words_of(line: &Line) -> String {
    line.links().fold(line.text().to_owned(), |text, link| text.replace(&format!("]({})", link.target), "]"))
}

/// The first literal or sentence of `text` that `known` does not have.
fn unsaid(text: &str, known: &str) -> Option<String> {
    let sentences = sentences(text);
    let known_words = topic_words(known);
    let is_unsaid = |sentence: &&String| {
        let words = topic_words(sentence);
        !words.is_empty() && share_in(&words, &known_words) < SAID
    };
    let literal = invented(&sentences, known).first().copied();
    literal.or(sentences.iter().find(is_unsaid).map(String::as_str)).map(|found| clip(found, 160))
}
