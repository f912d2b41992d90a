//! Signs that a model is careless or mistaken. Code cannot be sure of them, so they hold a draft and refuse nothing.

use chrono::TimeDelta;

use super::checks::Claim;
use super::evidence::{Proof, Voice};
use super::literals::invented;
use super::prose::{Words, sentences, share_in};
use super::{Proposal, ProposalOp};
use crate::base::text::{clip, has_any_phrase, one_line};
use crate::language::overlap;
use crate::language::topic::topic_words;
use crate::search::tells_of_change;

/// A sentence is kept where this share of its words is.
const KEPT: f32 = 0.5;
/// A new text may leave out so many sentences without a reason. More is a part that was given for the whole.
const FREE_OMISSIONS: usize = 2;
/// Two clauses with this overlap differ in little but their sign.
const SAME_CLAUSE: f32 = 0.8;
/// Copying a folder stamps its files moments apart.
const OLDER: TimeDelta = TimeDelta::days(1);
/// Each turns a clause round, so two cancel out, as in "never skip".
const NEGATIONS: &str = "not no never don't doesn't didn't cannot can't won't isn't aren't shouldn't mustn't avoid \
    skip stop forget forbidden without unless until before nunca jamais pas jangan tidak";

impl Claim<'_> {
    /// Why a person should look at the proposal, if there is a reason.
    pub(super) fn concern(&self, proposal: &Proposal, label: &str) -> Option<String> {
        let is_merge = proposal.op == ProposalOp::Merge;
        let concern = (self.reversal())
            .or_else(|| self.step_back(is_merge))
            .or_else(|| self.mere_question())
            .or_else(|| self.unrelated_quotes().filter(|_| !is_merge))
            .or_else(|| self.omission(proposal))?;
        Some(format!("the change to {label} {concern}"))
    }

    /// Tells the model what it drops without a trace, and what to do about it.
    pub(super) fn warning(&self) -> Option<String> {
        let lost: Vec<String> = self.unexplained().iter().map(|sentence| cited(sentence)).collect();
        (!lost.is_empty()).then(|| {
            format!(
                "This drops {}, which no quote speaks of. If you mean that, as where the code already shows it, do \
                 nothing. Otherwise use op `withdraw`, and propose the change again with those words kept.",
                clip(&lost.join(", "), 1_000)
            )
        })
    }

    /// The dropped sentences that neither the evidence nor the new text speaks of.
    fn unexplained(&self) -> Vec<String> {
        let kept = topic_words(&self.result.join("\n"));
        let overturned = self.overturned();
        let is_lost = |it: &String| !overturned.contains(it) && share_in(&topic_words(it), &kept) < KEPT;
        self.dropped().into_iter().map(|(_, sentence)| sentence).filter(is_lost).collect()
    }

    /// "Never do X" became "Do X", in an edit or by a quote that starts after the "never".
    fn reversal(&self) -> Option<String> {
        let quoted = topic_words(&self.quotes());
        let said: Vec<Clause> = self.proofs.iter().flat_map(|proof| clauses(proof.lines())).collect();
        let old: Vec<Clause> = self.inputs.iter().flat_map(|(_, note)| clauses(note.body())).collect();
        self.added.iter().filter(|sentence| negations(sentence) == 0).find_map(|sentence| {
            let words = topic_words(sentence);
            let is_same = |clause: &&Clause| words.len() >= 2 && overlap(&words, &clause.words) >= SAME_CLAUSE;
            let is_affirmed = said.iter().chain(&old).filter(is_same).any(|clause| !clause.is_denied);
            let standing = old.iter().filter(|clause| clause.words.is_disjoint(&quoted));
            let denial = said.iter().chain(standing).find(is_same).filter(|_| !is_affirmed)?;
            Some(format!("says {} where its source says {}", cited(sentence), cited(&denial.text)))
        })
    }

    /// The older fact won. A note's date may be that of an unrelated edit, so one date alone does not show it.
    fn step_back(&self, is_merge: bool) -> Option<String> {
        let overturned = self.overturned();
        let mut dropped = self.dropped().into_iter().filter(|(_, sentence)| overturned.contains(sentence));
        dropped.find_map(|(label, sentence)| {
            let date = self.inputs.iter().find(|(input, _)| input == label)?.1.note.date;
            let is_behind = |proof: &Proof| {
                let is_rival = proof.voice == Voice::Note || (proof.voice != Voice::File && tells_of_change(&sentence));
                is_rival && proof.record.time + OLDER < date && !tells_of_change(proof.lines())
            };
            let remains = [self.quotes(), self.result.join("\n")].join("\n");
            let says_more = !invented(std::slice::from_ref(&sentence), &remains).is_empty()
                || (!is_merge && !topic_words(&sentence).is_subset(&topic_words(&remains)));
            (says_more && self.proofs.iter().all(is_behind))
                .then(|| format!("drops {} on evidence that is older than {label}", cited(&sentence)))
        })
    }

    fn mere_question(&self) -> Option<String> {
        let question = self.proofs.first().filter(|_| self.proofs.iter().all(Proof::is_question))?;
        Some(format!("rests only on a question, {}", cited(question.quote())))
    }

    /// The old text lends a changed sentence most of its words, so any true quote would pass for evidence.
    fn unrelated_quotes(&self) -> Option<String> {
        let old: Vec<String> = self.dropped().into_iter().map(|(_, sentence)| sentence).collect();
        let old = old.join("\n");
        let new = topic_words(&self.added.join("\n"));
        let is_unrelated = !new.is_subset(&topic_words(&old))
            && new.is_disjoint(&topic_words(&self.quotes()))
            && invented(&self.added, &old).is_empty();
        let sentence = self.added.first().filter(|_| is_unrelated)?;
        Some(format!("says {}, and no quote has a word of that", cited(sentence)))
    }

    /// What `old` names is dropped on purpose. What a whole new text lacks may have been overlooked.
    fn omission(&self, proposal: &Proposal) -> Option<String> {
        let is_merge = proposal.op == ProposalOp::Merge;
        let is_rewrite = proposal.content.is_some() && self.proofs.iter().all(|proof| proof.voice != Voice::File);
        let is_quoted = |sentence: &String| self.proofs.iter().any(|proof| proof.overlaps(sentence));
        let lost: Vec<String> = self.unexplained().into_iter().filter(|sentence| !is_quoted(sentence)).collect();
        let loses_detail = || proposal.content.is_none() || !invented(&lost, &self.result.join("\n")).is_empty();
        let first =
            lost.first().filter(|_| (is_rewrite && lost.len() > FREE_OMISSIONS) || (is_merge && loses_detail()))?;
        Some(format!("leaves out what no quote speaks of, such as {}", cited(first)))
    }

    /// A file's path says what its lines are about.
    fn quotes(&self) -> String {
        let path = |proof: &Proof| if proof.voice == Voice::File { proof.record.name.clone() } else { String::new() };
        self.proofs.iter().map(|proof| format!("{} {}\n", path(proof), proof.quote())).collect()
    }
}

struct Clause {
    text: String,
    /// Without the negations.
    words: Words,
    is_denied: bool,
}

fn clauses(text: &str) -> Vec<Clause> {
    let signs = topic_words(NEGATIONS);
    let clause = |text: &str| Clause {
        text: text.to_owned(),
        words: &topic_words(text) - &signs,
        is_denied: negations(text) % 2 == 1,
    };
    sentences(text).iter().flat_map(|sentence| sentence.split([',', ';', ':'])).map(clause).collect()
}

fn negations(text: &str) -> usize {
    NEGATIONS.split_whitespace().filter(|word| has_any_phrase(text, &[word])).count()
}

fn cited(text: &str) -> String {
    format!("\"{}\"", clip(&one_line(text), 160))
}
