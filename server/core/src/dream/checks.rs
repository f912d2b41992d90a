//! Holds what a proposal adds and drops against its evidence.

use super::Op;
use super::draft::Step;
use super::evidence::{Proof, Voice};
use super::literals::invented;
use super::marks::{Marks, Past, mark, saying};
use super::prose::{Words, sentences, share_in, shared, words_of};
use super::snapshot::{Shown, Snapshot};
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, has_any_phrase, one_line};
use crate::language::dates;
use crate::language::overlap;
use crate::language::topic::topic_words;

/// The share of a new sentence's words that must come from the quotes or the old text. It leaves room for
/// rewording, and none for a claim that rides on an unrelated quote.
const GROUNDED_BY_QUOTES: f32 = 0.3;
/// The same, where notes are merged or described with no quote.
const GROUNDED_BY_NOTES: f32 = 0.5;
/// Fewer words are a heading or a label.
const CLAIM_WORDS: usize = 3;
/// The share of a dropped sentence's words that the evidence, or what replaces it, must have to speak of it.
const OVERTURNED: f32 = 0.33;
/// Two sentences with this overlap say the same.
const SAME_FACT: f32 = 0.6;
const RULE_WORDS: &[&str] = &["always", "never", "must", "should", "do not", "don't", "from now on", "make sure"];

/// A note that the user forgot, and when.
pub(super) struct Forgotten {
    pub label: String,
    pub time: Time,
    pub body: String,
}

/// What a proposal does to the text, and what it rests on.
pub(super) struct Claim<'a> {
    /// The notes that it starts from, by label.
    pub inputs: &'a [(String, &'a Shown)],
    /// The sentences of the note that results.
    pub result: Vec<String>,
    /// Those of them that no input has.
    pub added: Vec<String>,
    /// A new title and description.
    pub labels: Vec<String>,
    pub proofs: &'a [Proof],
}

impl Claim<'_> {
    /// Each sentence that goes, with the label of its note.
    pub(super) fn dropped(&self) -> Vec<(&str, String)> {
        let of = |body| sentences(body).into_iter().filter(|sentence| !self.result.contains(sentence));
        self.inputs.iter().flat_map(|(label, note)| of(note.body()).map(|gone| (label.as_str(), gone))).collect()
    }

    /// `may_reword` is for a merge, whose inputs are its evidence.
    pub(super) fn check_support(&self, may_reword: bool) -> Result<()> {
        let is_new = |proof: &&Proof| may_reword || !self.is_input(proof);
        let proofs: Vec<&Proof> = self.proofs.iter().filter(is_new).collect();
        if let Some(sentence) = self.added.first().filter(|_| proofs.is_empty() && !may_reword) {
            return Err(Error::refused(format!("\"{}\" is new, and has no evidence", clip(sentence, 160))).hint(
                "give `evidence` from a turn, a log entry, another note or a project file; a note is no evidence for itself",
            ));
        }
        let mut known = Vec::new();
        for (label, note) in self.inputs {
            known.push(format!("{label} {}", note.prose()));
            known.extend(dates::days_written(note.body(), clock::day_of(note.note.date)));
        }
        for proof in &proofs {
            let day = clock::day_of(proof.record.time);
            known.push(format!("{} {day}", proof.record.name));
            known.extend([proof.quote().to_owned(), dates::make_absolute(proof.quote(), &|_| day).into_owned()]);
            known.extend(dates::days_written(proof.quote(), day));
        }
        let known = known.join("\n");
        let new = [&self.added[..], &self.labels].concat();
        let invented = invented(&new, &known);
        if !invented.is_empty() {
            return Err(Error::refused(format!("`{}` is in no quote and not in the old text", invented.join("`, `")))
                .hint("add a quote that holds it, spell it as the quote does, or leave it out"));
        }
        if let Some(comment) = new.iter().find(|sentence| sentence.contains("<!--")) {
            return Err(Error::refused(format!("a dream may not write a comment: {comment}")).hint("leave it out"));
        }
        let least = if proofs.is_empty() { GROUNDED_BY_NOTES } else { GROUNDED_BY_QUOTES };
        let known = topic_words(&known);
        let body = topic_words(&self.result.join("\n"));
        let claims = [(&self.added, &known, least), (&self.labels, &(&known | &body), GROUNDED_BY_QUOTES)];
        for (sentences, known, least) in claims {
            let mut claims = sentences.iter().zip(words_of(sentences.iter().map(String::as_str)));
            if let Some((loose, _)) =
                claims.find(|(_, words)| words.len() >= CLAIM_WORDS && share_in(words, known) < least)
            {
                return Err(Error::refused(format!("neither a quote nor the old text says \"{}\"", clip(loose, 160)))
                    .hint("quote what does say it, keep to the source's words and language, or leave it out"));
            }
        }
        Ok(())
    }

    /// `is_personal` is for a note that says who the user is or how to work, or that reaches every project.
    pub(super) fn check_voices(&self, is_personal: bool) -> Result<()> {
        let is_rule = self.added.iter().chain(&self.labels).any(|sentence| has_any_phrase(sentence, RULE_WORDS));
        let is_unfit = |proof: &&Proof| {
            (is_personal && !proof.voice.speaks_for_the_user()) || (is_rule && proof.voice == Voice::Outside)
        };
        self.proofs.iter().find(is_unfit).map_or(Ok(()), |proof| {
            Err(Error::refused(format!(
                "the quote from `{}` is {}, which is never evidence for a rule or for a user, feedback or global note",
                proof.record.name,
                proof.voice.describe()
            ))
            .hint("quote the user's own words; if the user never said it, leave it out"))
        })
    }

    /// Memory that comes back as evidence would confirm itself. `notes` are those on disk.
    pub(super) fn check_echoes(&self, past: &Past, notes: &Snapshot, drafted: &Marks) -> Result<()> {
        for proof in self.proofs.iter().filter(|proof| !self.is_input(proof)) {
            let name = &proof.record.name;
            let quote = one_line(proof.quote());
            let is_dreamt = |sentence: &String| {
                let said = saying(sentence);
                proof.overlaps(sentence) && (past.standing.contains(&said) || drafted.all().any(|mark| *mark == said))
            };
            // The whole note, since its description may repeat what a dream wrote.
            if proof.voice == Voice::Note && sentences(&proof.record.text).iter().any(is_dreamt) {
                return Err(Error::refused(format!("a dream wrote that part of `{name}`, so it is no new evidence"))
                    .hint("quote what the note's `sources` name"));
            }
            let is_recalled = |(_, note): &(&String, &Shown)| {
                note.note.date <= proof.record.time && one_line(&note.prose()).contains(&quote)
            };
            if proof.voice == Voice::Agent
                && topic_words(&quote).len() >= CLAIM_WORDS
                && let Some((path, _)) = notes.iter().find(is_recalled)
            {
                return Err(Error::refused(format!(
                    "in `{name}` an agent only repeats {path}, which is no new evidence"
                ))
                .hint("find where the fact was first stated, or leave it"));
            }
        }
        Ok(())
    }

    /// Else two notes could each be retired because of the other, and the fact would be in neither.
    pub(super) fn check_standing(&self, earlier: &[Step]) -> Result<()> {
        let is_dropped = |proof: &&Proof| {
            earlier.iter().filter(|step| step.change.path == proof.record.name).any(|step| match step.change.op {
                Op::Retire => true,
                Op::Edit => step.overturned.iter().any(|sentence| proof.overlaps(sentence)),
                Op::Create | Op::Merge => false,
            })
        };
        self.proofs.iter().filter(|proof| !self.is_input(proof)).find(is_dropped).map_or(Ok(()), |proof| {
            Err(Error::refused(format!(
                "the draft drops those words of `{}`, so they are no evidence",
                proof.record.name
            ))
            .hint("quote something that stays; to keep them, withdraw that proposal and merge the notes"))
        })
    }

    /// What a person turned down comes back only with evidence from after that.
    pub(super) fn check_past(&self, marks: &Marks, past: &Past, forgotten: &[Forgotten]) -> Result<()> {
        let newest = self.proofs.iter().filter(|proof| !self.is_input(proof)).map(|proof| proof.record.time).max();
        let still_holds = |time: &Time| newest.is_none_or(|newest| newest <= *time);
        let hint = "leave it; only evidence from after that can bring it back";
        if marks.all().filter_map(|mark| past.refused.get(mark)).any(still_holds) {
            return Err(
                Error::refused("an earlier dream made this change, and the user undid or discarded it").hint(hint)
            );
        }
        let added = words_of(self.added.iter().map(String::as_str));
        for note in forgotten.iter().filter(|note| still_holds(&note.time)) {
            let old = words_of(sentences(&note.body).iter().map(String::as_str));
            let is_same =
                |a: &Words, b: &Words| shared(a, b) >= 2 && overlap(a, b).max(share_in(b, a) - 0.2) >= SAME_FACT;
            if added.iter().any(|new| old.iter().any(|old| is_same(new, old))) {
                return Err(Error::refused(format!("{} said this, and the user forgot it", note.label)).hint(hint));
            }
        }
        Ok(())
    }

    /// `label` is the note that results. A model words a change anew each time, so its sources are marked too.
    pub(super) fn marks(&self, label: &str) -> Marks {
        let mut marks = Marks::default();
        for (from, sentence) in self.dropped() {
            marks.add(from, mark(&[from, "drops", &sentence]));
        }
        for (from, _) in self.inputs.iter().filter(|(from, _)| from != label) {
            marks.add(from, mark(&[from, "is merged"]));
        }
        if self.added.is_empty() && !self.labels.is_empty() {
            marks.add(label, mark(&[label, "is described"]));
        }
        self.added.iter().for_each(|sentence| marks.add(label, saying(sentence)));
        for proof in self.proofs.iter().filter(|proof| !self.added.is_empty() && !self.is_input(proof)) {
            marks.add(label, mark(&["quotes", &one_line(proof.quote())]));
            if !matches!(proof.record.voice, Voice::Note | Voice::File) {
                marks.add(label, mark(&["draws on", &proof.turn().unwrap_or(proof.record.name.clone())]));
            }
        }
        marks
    }

    /// The dropped sentences that the evidence speaks of.
    pub(super) fn overturned(&self) -> Vec<String> {
        let is_overturned = |(label, sentence): &(&str, String)| {
            let proofs = self.proofs.iter().filter(|proof| proof.record.name != *label);
            let quotes: Vec<String> = proofs.map(|proof| format!("{} {}", proof.record.name, proof.quote())).collect();
            let own = topic_words(sentence);
            let said = topic_words(&[&quotes[..], &self.added].concat().join("\n"));
            !quotes.is_empty() && share_in(&own, &said) >= OVERTURNED
        };
        self.dropped().into_iter().filter(is_overturned).map(|(_, sentence)| sentence).collect()
    }

    fn is_input(&self, proof: &Proof) -> bool {
        self.inputs.iter().any(|(label, _)| *label == proof.record.name)
    }
}
