//! Merges two edits of one text, line by line.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::text::composed;
use crate::base::{digest, encoding};
use crate::notes::Frontmatter;

/// A hash of each line. That is all that a merge needs of its base, so no old text is kept or sent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Outline(Vec<u64>);

impl Outline {
    pub(super) fn of(text: &str) -> Self {
        let body_start = Frontmatter::parse(text).body_start;
        let mut offset = 0;
        let hash_of = |line: &str| {
            offset += line.len();
            // Every save changes it, so it would make a conflict of any two edits.
            let is_stamp = offset <= body_start && line.trim_start().starts_with("modified:");
            if is_stamp { 0 } else { hash(line) }
        };
        Self(text.split_inclusive('\n').map(hash_of).collect())
    }

    /// The lines that two texts share. As a base, it makes every other line an addition.
    pub(super) fn common(one: &str, other: &str) -> Self {
        let one = Self::of(one).0;
        let steps = capture_diff_slices(Algorithm::Patience, &one, &Self::of(other).0);
        let equal = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
        Self(equal.flat_map(|step| &one[step.old_range()]).copied().collect())
    }

    pub(super) fn has(&self, line: &str) -> bool {
        self.0.contains(&hash(line))
    }
}

fn hash(line: &str) -> u64 {
    digest::hash64(&[composed(line.trim_end_matches(['\r', '\n'])).as_bytes()])
}

/// What to do where both sides changed the same place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    Refuse,
    /// Keep both where both only added lines to the body.
    KeepAdditions,
    /// Keep every line that either wrote, for a list whose lines stand alone.
    KeepAll,
}

/// The lines `old` of the base became the lines `new` of one side.
struct Edit<'a> {
    old: Range<usize>,
    new: &'a [u64],
    is_ours: bool,
}

/// One side, read from the top.
struct Reader<'a> {
    lines: Vec<&'a str>,
    hashes: &'a [u64],
    at: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Vec<(u64, &'a str)> {
        self.at += count;
        (self.at - count..self.at).map(|at| (self.hashes[at], self.lines[at])).collect()
    }
}

/// Both sides' edits of `base`, in our line ends. `None` where `overlap` does not settle them.
pub(super) fn merge(base: &Outline, ours: &str, theirs: &str, overlap: Overlap) -> Option<String> {
    let our_outline = Outline::of(ours);
    let their_outline = Outline::of(theirs);
    let mut our_side = Reader { lines: ours.split_inclusive('\n').collect(), hashes: &our_outline.0, at: 0 };
    let mut their_side = Reader { lines: theirs.split_inclusive('\n').collect(), hashes: &their_outline.0, at: 0 };
    let head_lines = ours[..Frontmatter::parse(ours).body_start].lines().count();

    let mut merged = Vec::new();
    let mut done = 0;
    for (old, edits) in regions(&base.0, &our_outline.0, &their_outline.0) {
        merged.extend(our_side.take(old.start - done));
        their_side.take(old.start - done);
        done = old.end;
        let is_in_body = our_side.at >= head_lines;
        let length = |is_ours: bool| {
            let own = edits.iter().filter(|edit| edit.is_ours == is_ours);
            own.fold(old.len(), |length, edit| length + edit.new.len() - edit.old.len())
        };
        let mut our_lines = our_side.take(length(true));
        let mut their_lines = their_side.take(length(false));
        let old = &base.0[old];
        let holds = |lines: &[(u64, &str)], hash: &u64| lines.iter().any(|(own, _)| own == hash);
        let shared = our_lines.iter().zip(&their_lines).take_while(|(our, their)| our.0 == their.0).count();

        if edits.iter().all(|edit| !edit.is_ours) {
            our_lines.clear();
        } else if edits.iter().all(|edit| edit.is_ours) || (shared == our_lines.len() && shared == their_lines.len()) {
            their_lines.clear();
        } else if overlap == Overlap::KeepAll {
            our_lines.retain(|(hash, _)| !old.contains(hash) || holds(&their_lines, hash));
            their_lines.retain(|(hash, _)| !old.contains(hash) && !holds(&our_lines, hash));
        } else if overlap == Overlap::KeepAdditions && old.is_empty() && is_in_body {
            let is_prefix = shared == our_lines.len().min(their_lines.len());
            their_lines.drain(..if is_prefix { shared } else { 0 });
        } else {
            return None;
        }
        merged.extend(our_lines.into_iter().chain(their_lines));
    }
    merged.extend(our_side.take(base.0.len() - done));

    let end = encoding::line_end(if ours.is_empty() { theirs } else { ours });
    Some(merged.iter().flat_map(|(_, line)| [line.trim_end_matches(['\r', '\n']), end]).collect())
}

/// The changed parts of `base` in order, each with the edits that bear on it. Edits to neighbouring lines are apart.
fn regions<'a>(base: &[u64], ours: &'a [u64], theirs: &'a [u64]) -> Vec<(Range<usize>, Vec<Edit<'a>>)> {
    let mut edits = Vec::new();
    for (side, is_ours) in [(ours, true), (theirs, false)] {
        let steps = capture_diff_slices(Algorithm::Patience, base, side);
        let mut old_at = 0;
        let mut new_at = 0;
        for step in steps {
            let old = old_at..old_at + step.old_range().len();
            let new = &side[new_at..new_at + step.new_range().len()];
            old_at = old.end;
            new_at += new.len();
            edits.extend((step.tag() != DiffTag::Equal).then_some(Edit { old, new, is_ours }));
        }
    }
    edits.sort_by_key(|edit| (edit.old.start, edit.old.end));

    let mut regions: Vec<(Range<usize>, Vec<Edit>)> = Vec::new();
    for edit in edits {
        // A line that both wrote at one place must not come twice.
        let repeats = |other: &Edit| other.new.iter().any(|line| *line != hash("") && edit.new.contains(line));
        let overlaps = |old: &Range<usize>, others: &[Edit]| {
            edit.old.start < old.end || edit.old == *old || (edit.old.start == old.end && others.iter().any(repeats))
        };
        match regions.last_mut().filter(|(old, others)| overlaps(old, others)) {
            Some((old, others)) => {
                old.end = old.end.max(edit.old.end);
                others.push(edit);
            }
            None => regions.push((edit.old.clone(), vec![edit])),
        }
    }
    regions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn merged(base: &str, ours: &str, theirs: &str, overlap: Overlap) -> Option<String> {
        let text = |letters: &str| String::from_iter(letters.chars().flat_map(|letter| [letter, '\n']));
        merge(&Outline::of(&text(base)), &text(ours), &text(theirs), overlap).map(|text| text.replace('\n', ""))
    }

    #[test]
    fn edits_to_different_lines_merge_and_to_one_line_do_not() {
        for (ours, theirs, expected) in [
            ("Abc", "aBc", Some("ABc")),
            ("bc", "abcd", Some("bcd")),
            ("aBc", "aBcd", Some("aBcd")),
            ("abcx", "abcy", Some("abcxy")),
            ("abcx", "abcxy", Some("abcxy")),
            ("aXc", "aYc", None),
            ("ac", "aYc", None),
        ] {
            assert_eq!(merged("abc", ours, theirs, Overlap::KeepAdditions).as_deref(), expected, "{ours} {theirs}");
        }
    }

    #[test]
    fn no_line_that_either_side_wrote_is_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut edited = |own: &str| {
                let mut letters: Vec<char> = "abcabdef".chars().filter(|_| random.u8(..4) > 0).collect();
                own.chars().for_each(|letter| letters.insert(random.usize(..=letters.len()), letter));
                String::from_iter(letters)
            };
            let ours = edited("PQ");
            let theirs = edited("QR");
            let all = merged("abcabdef", &ours, &theirs, Overlap::KeepAll).unwrap();
            for result in merged("abcabdef", &ours, &theirs, Overlap::KeepAdditions).into_iter().chain([all]) {
                assert!("PQR".chars().all(|letter| result.contains(letter)), "{ours} {theirs} {result}");
            }
        }
    }
}
