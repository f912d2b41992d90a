//! Decides whether a text is about what a prompt is about. Nobody asked for a hit, so the best is not enough.
//!
//! Search weighs a word by its rarity alone, and in a memory of three notes every known word is common. Here all
//! words but the common ones weigh the same, so that the first note is recalled as readily as the thousandth.

use std::collections::{HashMap, HashSet};

use crate::base::text::head;
use crate::language::topic::is_chatter;
use crate::language::{Analyzer, Shape};

/// Beyond this a prompt is a pasted document.
const PROMPT_CHARS: usize = 2_000;
const MOST_TERMS: usize = 96;
/// With fewer, it is a name such as `utf-8`.
const CODE_DIGITS: usize = 3;
/// A word in at most one passage of this many has full weight. A small memory is counted as that much larger.
const RARE_AMONG: f32 = 50.0;

/// What a text must hold of a prompt, or of one of its sentences. Meeting any one bar of a list is enough.
pub(super) struct Bar {
    /// The weight of the words that it holds; a rare word weighs 1.
    weight: f32,
    /// Their share of the weight of all the words.
    share: f32,
}

const FOR_NOTES: &[Bar] = &[Bar { weight: 1.4, share: 0.6 }, Bar { weight: 2.5, share: 0.5 }];
/// Among many conversations, a few words meet by chance. So do they among the sentences of a long prompt.
const FOR_CHANCY: &[Bar] = &[Bar { weight: 1.9, share: 0.99 }, Bar { weight: 2.7, share: 0.7 }];
/// A name such as `max_retries` is one word that counts for several.
const FOR_NAMES: Bar = Bar { weight: 0.9, share: 0.4 };
/// A request has many words that no note holds. So a note needs less where its title and description hold the weight.
const FOR_SUBJECTS: Bar = Bar { weight: 1.3, share: 0.33 };
/// The same where it holds a code such as `PL-4021`.
const FOR_CODES: Bar = Bar { weight: 0.9, share: 0.25 };

/// The terms of the prompt that a text holds.
pub(super) type Terms = HashSet<String>;

#[derive(Default)]
struct Part {
    words: Vec<String>,
    /// Identifiers of several parts.
    names: Vec<String>,
}

pub(super) struct Judge {
    analyzer: Analyzer,
    /// The prompt without its chatter.
    pub query: String,
    whole: Part,
    codes: Vec<String>,
    /// Where it has more than one.
    sentences: Vec<Part>,
    /// Whether it is a single word, as one types into a search box.
    is_lookup: bool,
    holders: HashMap<String, u64>,
    weights: HashMap<String, f32>,
}

impl Judge {
    /// `None` for a prompt that has no subject.
    pub(super) fn of(prompt: &str) -> Option<Self> {
        let prompt = head(prompt.trim(), PROMPT_CHARS);
        let mut analyzer = Analyzer::default();
        let mut said = prompt.split_whitespace().collect::<Vec<_>>();
        let is_lookup = said.len() == 1 && !prompt.starts_with('/');
        said.retain(|word| !Part::of(word, &mut analyzer).words.is_empty());
        let lines =
            prompt.lines().flat_map(|line| line.split(". ").flat_map(|rest| rest.split(['?', '!', '。', '？'])));
        let mut sentences: Vec<Part> = lines.map(|sentence| Part::of(sentence, &mut analyzer)).collect();
        sentences.retain(|sentence| !sentence.words.is_empty());
        if sentences.len() == 1 {
            sentences.clear();
        }
        let whole = Part::of(prompt, &mut analyzer);
        let query = said.join(" ");
        let mut codes = Vec::new();
        analyzer.analyze(prompt, true, &mut |term, shape| {
            let is_code =
                term.starts_with(char::is_alphabetic) && term.matches(char::is_numeric).count() >= CODE_DIGITS;
            if is_code && matches!(shape, Shape::Pair | Shape::Identifier) && codes.len() < MOST_TERMS {
                codes.push(term.to_owned());
            }
        });
        (!said.is_empty()).then(|| Self {
            analyzer,
            query,
            whole,
            codes,
            sentences,
            is_lookup,
            holders: HashMap::new(),
            weights: HashMap::new(),
        })
    }

    pub(super) fn terms_of(&mut self, text: &str) -> Terms {
        let mut terms = Terms::new();
        self.analyzer.analyze(text, true, &mut |term, _| {
            if self.whole.words.iter().chain(&self.whole.names).chain(&self.codes).any(|wanted| wanted == term) {
                terms.insert(term.to_owned());
            }
        });
        terms
    }

    /// Learns how common each word is: `holders` says in how many of the `passages` it stands.
    pub(super) fn weigh(&mut self, passages: u64, holders: impl Fn(&str) -> u64) {
        let weight =
            |count: u64| ((passages as f32 + RARE_AMONG) / count.max(1) as f32).log(RARE_AMONG).clamp(0.0, 1.0);
        let terms = self.whole.words.iter().chain(&self.whole.names).chain(&self.codes);
        self.holders = terms.map(|term| (term.clone(), holders(term))).collect();
        self.weights = self.holders.iter().map(|(term, count)| (term.clone(), weight(*count))).collect();
    }

    /// The rarest words of the query, as many as stand in `most` passages together, and at least one that stands in any.
    pub(super) fn rarest_words(&mut self, most: u64) -> String {
        let mut words = Vec::new();
        for (place, word) in self.query.split(' ').enumerate() {
            let mut cost = 0;
            self.analyzer.analyze(word, false, &mut |term, _| cost += self.holders.get(term).unwrap_or(&0));
            words.push((cost, place, word));
        }
        words.sort_unstable();
        let mut spent = 0;
        words.retain(|&(cost, ..)| {
            let fits = spent == 0 || spent + cost <= most;
            spent += cost;
            fits
        });
        words.sort_unstable_by_key(|&(_, place, _)| place);
        words.into_iter().map(|(.., word)| word).collect::<Vec<_>>().join(" ")
    }

    /// Whether even a conversation that held every word could be recalled.
    pub(super) fn could_accept_conversation(&self) -> bool {
        self.accepts(&self.weights.keys().cloned().collect(), true)
    }

    pub(super) fn accepts(&self, terms: &Terms, is_conversation: bool) -> bool {
        let meets = |part: &Part, bars: &[Bar]| {
            let weight = self.held(&part.words, terms);
            let share = self.share(part, terms);
            let is_named = part.names.iter().any(|name| terms.contains(name) && self.weight(name) >= FOR_NAMES.weight);
            bars.iter().any(|bar| weight >= bar.weight && share >= bar.share) || (is_named && share >= FOR_NAMES.share)
        };
        let is_looked_up =
            self.is_lookup && self.whole.words.iter().all(|word| terms.contains(word)) && self.strength(terms) >= 1.0;
        meets(&self.whole, if is_conversation { FOR_CHANCY } else { FOR_NOTES })
            || self.sentences.iter().any(|sentence| meets(sentence, FOR_CHANCY))
            || (is_looked_up && !is_conversation)
    }

    /// Whether the prompt names what a note is about. `subject` are the terms of its title and description.
    pub(super) fn names_note(&self, terms: &Terms, subject: &Terms) -> bool {
        let share = self.share(&self.whole, terms);
        // A subject that has been talked about a lot weighs little, and a prompt of nothing else still names it.
        let is_all_of_it = self.whole.words.len() >= 2 && self.whole.words.iter().all(|word| subject.contains(word));
        is_all_of_it
            || [(self.held(&self.whole.words, subject), FOR_SUBJECTS), (self.held(&self.codes, terms), FOR_CODES)]
                .iter()
                .any(|(weight, bar)| *weight >= bar.weight && share >= bar.share)
    }

    fn share(&self, part: &Part, terms: &Terms) -> f32 {
        self.held(&part.words, terms) / part.words.iter().map(|word| self.weight(word)).sum::<f32>()
    }

    /// How much of the prompt a text holds.
    pub(super) fn strength(&self, terms: &Terms) -> f32 {
        self.held(&self.whole.words, terms) + self.held(&self.whole.names, terms)
    }

    fn held(&self, wanted: &[String], terms: &Terms) -> f32 {
        wanted.iter().filter(|term| terms.contains(*term)).map(|term| self.weight(term)).sum()
    }

    fn weight(&self, term: &str) -> f32 {
        self.weights.get(term).copied().unwrap_or(1.0)
    }
}

impl Part {
    fn of(text: &str, analyzer: &mut Analyzer) -> Self {
        let mut part = Self::default();
        analyzer.analyze(text, false, &mut |term, shape| {
            let terms = match shape {
                Shape::Word if !is_chatter(term) => &mut part.words,
                Shape::Identifier => &mut part.names,
                _ => return,
            };
            if terms.len() < MOST_TERMS && !terms.iter().any(|known| known == term) {
                terms.push(term.to_owned());
            }
        });
        part
    }
}

#[cfg(test)]
mod tests {
    use super::Judge;

    #[test]
    fn a_prompt_of_nothing_but_a_notes_subject_names_it_however_common_its_words() {
        for (prompt, is_named) in [("What is the kiosk port?", true), ("Close the kiosk port", false), ("port?", false)]
        {
            let mut judge = Judge::of(prompt).unwrap();
            judge.weigh(1000, |_| 400);
            let subject = judge.terms_of("Kiosk port");
            assert_eq!(judge.names_note(&subject, &subject), is_named, "{prompt}");
        }
    }

    #[test]
    fn the_commonest_words_are_left_out_of_a_costly_query() {
        let mut judge = Judge::of("Please test the wombat kiosk on port zebra").unwrap();
        let holders = |term: &str| match term {
            "test" => 900,
            "port" => 80,
            "kiosk" => 30,
            "wombat" => 5,
            _ => 0,
        };
        judge.weigh(1000, holders);
        assert_eq!(judge.rarest_words(10_000), "test wombat kiosk port zebra");
        assert_eq!(judge.rarest_words(100), "wombat kiosk zebra");
        assert_eq!(judge.rarest_words(1), "wombat zebra");
    }
}
