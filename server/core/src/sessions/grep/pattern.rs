//! Compiles a pattern, and works out which text a block must hold for it to match.

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::byte_run::ByteRun;
use crate::base::error::{Error, Result};
use crate::base::{limits, text};
use crate::sessions::archive::filter::{self, Gram};

/// A letter has at most four spellings when case is ignored. A wider class says too little to be worth trying.
const MAX_SPELLINGS: usize = 4;

pub(super) fn compile(pattern: &str, is_regex: bool, case_sensitive: bool) -> Result<(Finder, Needs)> {
    limits::check_query("pattern", pattern)?;
    let source = if is_regex {
        pattern.to_owned()
    } else {
        Vec::from_iter(text::spellings(pattern).iter().map(|it| regex::escape(it))).join("|")
    };
    let broken = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("the pattern is not a usable regular expression: {cause}"))
            .hint("correct it, or turn `regex` off to look for the text as it is")
    };
    let regex = RegexBuilder::new(&source)
        .case_insensitive(!case_sensitive)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|cause| broken(&cause))?;
    let tree = ParserBuilder::new()
        .case_insensitive(!case_sensitive)
        .multi_line(true)
        .crlf(true)
        .utf8(false)
        .build()
        .parse(&source)
        .map_err(|cause| broken(&cause))?;
    let needs = Needs::of(&tree);
    // The regex finds fixed text quickly by itself.
    let byte_run = if needs.is_selective() { None } else { ByteRun::needed_by(&tree) };
    Ok((Finder { regex, byte_run }, needs))
}

#[derive(Clone)]
pub(super) struct Finder {
    regex: Regex,
    byte_run: Option<ByteRun>,
}

impl Finder {
    /// Where the first match starts.
    pub(super) fn find(&self, text: &[u8]) -> Option<usize> {
        let may_match = self.byte_run.as_ref().is_none_or(|byte_run| byte_run.is_in(text));
        may_match.then(|| self.regex.find(text)).flatten().map(|found| found.start())
    }
}

/// The byte strings that can stand at one place of a match.
type Spellings = Vec<Vec<u8>>;

/// A condition that all matching text meets.
#[derive(Debug)]
pub(super) enum Needs {
    All(Vec<Needs>),
    Any(Vec<Needs>),
    /// One spelling of each place, with nothing between them.
    Run(Vec<Spellings>),
}

impl Needs {
    fn of(tree: &Hir) -> Self {
        let mut all = Vec::new();
        let mut run = Vec::new();
        gather(tree, &mut all, &mut run);
        all.push(Self::Run(run));
        all.retain(Self::is_selective);
        Self::All(all)
    }

    /// Whether any filter could fail this, so that filters are worth reading.
    pub(super) fn is_selective(&self) -> bool {
        match self {
            Self::All(parts) => parts.iter().any(Self::is_selective),
            Self::Any(parts) => parts.iter().all(Self::is_selective),
            Self::Run(places) => {
                let shortest = places.iter().filter_map(|place| place.iter().map(Vec::len).min());
                shortest.sum::<usize>() >= Gram::BYTES
            }
        }
    }

    /// False only when the block with this filter cannot match.
    pub(super) fn may_be_met(&self, bits: &[u8]) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.may_be_met(bits)),
            Self::Any(parts) => parts.iter().any(|part| part.may_be_met(bits)),
            Self::Run(places) => may_hold_run(places, bits),
        }
    }
}

/// Extends `run` with what `tree` matches. Where the text is not fixed, the run ends and goes to `all`.
fn gather(tree: &Hir, all: &mut Vec<Needs>, run: &mut Vec<Spellings>) {
    let mut interrupt = |needs: Option<Needs>| {
        all.push(Needs::Run(std::mem::take(run)));
        all.extend(needs);
    };
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => run.push(vec![literal.0.to_vec()]),
        HirKind::Class(class) => match spellings(class) {
            Some(place) => run.push(place),
            None => interrupt(None),
        },
        HirKind::Capture(capture) => gather(&capture.sub, all, run),
        HirKind::Concat(parts) => parts.iter().for_each(|part| gather(part, all, run)),
        HirKind::Repetition(repetition) => interrupt((repetition.min > 0).then(|| Needs::of(&repetition.sub))),
        HirKind::Alternation(choices) => interrupt(Some(Needs::Any(choices.iter().map(Needs::of).collect()))),
    }
}

fn spellings(class: &Class) -> Option<Spellings> {
    let members: Spellings = match class {
        Class::Unicode(class) => {
            let characters = class.iter().flat_map(|range| range.start()..=range.end());
            characters.take(MAX_SPELLINGS + 1).map(|character| character.to_string().into_bytes()).collect()
        }
        Class::Bytes(class) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            bytes.take(MAX_SPELLINGS + 1).map(|byte| vec![byte]).collect()
        }
    };
    (1..=MAX_SPELLINGS).contains(&members.len()).then_some(members)
}

/// Follows all spellings at once, dropping each as soon as the filter lacks one of its grams.
fn may_hold_run(places: &[Spellings], bits: &[u8]) -> bool {
    // The last bytes of each surviving spelling, and how many of them there are.
    let mut alive = vec![(Gram::default(), 0)];
    let mut next = Vec::new();
    for place in places {
        for start in alive.drain(..) {
            for spelling in place {
                let end = spelling.iter().try_fold(start, |(gram, length), &byte| {
                    let gram = gram.followed_by(byte);
                    if length + 1 < Gram::BYTES {
                        return Some((gram, length + 1));
                    }
                    filter::may_hold(bits, gram).then_some((gram.overlap(), length))
                });
                next.extend(end.filter(|end| !next.contains(end)));
            }
        }
        if next.is_empty() {
            return false;
        }
        std::mem::swap(&mut alive, &mut next);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_rule_blocks_out_for_literals_and_for_regexes_that_hold_one() {
        let text = "Bind for 0.0.0.0:6379 FAILED; ОШИБКА соединения; 今天修复支付回调; 300 \u{212A}elvin";
        let bits = filter::build([text.as_bytes()].into_iter());
        let passes = |pattern| compile(pattern, true, false).unwrap().1.may_be_met(&bits);
        for present in [r"failed", r"bind\s+for", "ошибка", "支付", "kelvin", "zeppelin|failed", "(zeppelin)?x"]
        {
            assert!(passes(present), "{present}");
        }
        for absent in ["zeppelin", r"\w+ zeppelins? \d", "предупреждение", "削除の手順", "zeppelin|marmalade"]
        {
            assert!(!passes(absent), "{absent}");
        }
    }
}
