//! A quick test for patterns that hold no fixed text, such as `[0-9a-f]{40}`.
//!
//! Every match holds a run of at least so many bytes from a set. Looking at one byte in so many finds all such
//! runs, and rules out most turns several times faster than the regex could.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A run that ordinary text holds more often than this, for each byte, rules out too little.
const USEFUL_CHANCE: f64 = 1e-3;
const SHORTEST: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct ByteRun {
    holds: [bool; 256],
    length: usize,
}

impl ByteRun {
    /// The rarest run that all matches of `tree` hold, where that is worth looking for.
    pub(super) fn needed_by(tree: &Hir) -> Option<Self> {
        let parts = match tree.kind() {
            HirKind::Capture(capture) => return Self::needed_by(&capture.sub),
            HirKind::Concat(parts) => parts.iter().map(Self::of).collect(),
            _ => vec![Self::of(tree)],
        };
        // Longer runs of parts allow nearly every byte.
        let runs = (0..parts.len()).flat_map(|start| {
            parts[start..].iter().take(16).scan(Self::nothing(), |run, part| {
                *run = run.joined(part, usize::saturating_add);
                Some(run.clone())
            })
        });
        runs.filter(|run| run.length >= SHORTEST && run.chance() < USEFUL_CHANCE)
            .min_by(|a, b| a.chance().total_cmp(&b.chance()))
    }

    pub(super) fn is_in(&self, text: &[u8]) -> bool {
        let holds = |byte: &&u8| self.holds[usize::from(**byte)];
        let mut start = 0;
        while let Some(window) = text.get(start..).and_then(|rest| rest.get(..self.length)) {
            // The next run can only begin after the last byte that does not belong.
            match window.iter().rev().take_while(holds).count() {
                held if held == self.length => return true,
                held => start += self.length - held,
            }
        }
        false
    }

    fn nothing() -> Self {
        Self { holds: [false; 256], length: 0 }
    }

    /// The bytes that a match of `tree` can hold, and its least length.
    fn of(tree: &Hir) -> Self {
        let mut own = Self { length: 1, ..Self::nothing() };
        let mut allow = |first: u32, last: u32| own.holds[first as usize..=last as usize].fill(true);
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) => own.length = 0,
            HirKind::Literal(literal) => {
                literal.0.iter().for_each(|&byte| allow(byte.into(), byte.into()));
                own.length = literal.0.len();
            }
            HirKind::Class(Class::Bytes(class)) => {
                class.iter().for_each(|range| allow(range.start().into(), range.end().into()));
            }
            HirKind::Class(Class::Unicode(class)) => class.iter().for_each(|range| {
                allow(
                    u32::from(range.start()).min(0x80),
                    if range.end().is_ascii() { range.end().into() } else { 0xFF },
                );
            }),
            HirKind::Capture(capture) => own = Self::of(&capture.sub),
            HirKind::Repetition(repetition) => {
                own = Self::of(&repetition.sub);
                own.length = own.length.saturating_mul(repetition.min as usize);
            }
            HirKind::Concat(parts) => {
                own =
                    parts.iter().fold(Self::nothing(), |all, part| all.joined(&Self::of(part), usize::saturating_add));
            }
            HirKind::Alternation(choices) => {
                own = choices.iter().map(Self::of).reduce(|a, b| a.joined(&b, usize::min)).unwrap_or(own);
            }
        }
        own
    }

    fn joined(&self, other: &Self, length: fn(usize, usize) -> usize) -> Self {
        let holds = std::array::from_fn(|byte| self.holds[byte] || other.holds[byte]);
        Self { holds, length: length(self.length, other.length) }
    }

    /// A rough guess, from how common each kind of byte is in code and prose.
    fn chance(&self) -> f64 {
        let share = |byte: u8| match byte {
            b' ' => 0.15,
            b'a'..=b'z' => 0.025,
            b'0'..=b'9' => 0.005,
            0x80.. => 0.0001,
            _ => 0.0015,
        };
        let held: f64 = (0..=u8::MAX).filter(|&byte| self.holds[usize::from(byte)]).map(share).sum();
        held.min(1.0).powf(self.length as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_out_text_without_a_match_and_never_text_with_one() {
        for (pattern, matching, other) in [
            (r"(?i)[A-Z]{3}[0-9]{5}[A-Z]{3}", "qxv40417\u{212A}PZ", "port 6379 of 12"),
            (r"\b\d{3}-\d{4}\b", "٣٣٣-4444", "33-44 and 555"),
            (r"([0-9a-f]{7,40})", "3fa9c01", "a faded cafe"),
            (r"(?:\d\d:|[A-Z]{4}){2}x?", "12:34:", "12:3 AB"),
        ] {
            let byte_run = ByteRun::needed_by(&regex_syntax::parse(pattern).unwrap()).unwrap();
            let regex = regex::Regex::new(pattern).unwrap();
            for text in (0..12).map(|lead| format!("{}{matching}", " ".repeat(lead))) {
                assert!(regex.is_match(&text) && byte_run.is_in(text.as_bytes()), "{pattern} in {text:?}");
            }
            assert!(!byte_run.is_in(other.as_bytes()), "{pattern}");
        }
        for common in [r"\w+ \w+", r"\d*", r".{20}"] {
            assert!(ByteRun::needed_by(&regex_syntax::parse(common).unwrap()).is_none(), "{common}");
        }
    }
}
