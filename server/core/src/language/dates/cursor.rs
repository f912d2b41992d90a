//! Reads phrases from text without regard to case, accents or spacing.
//!
//! A list of phrases is one string with `|` between them, in lower case and without accents.

use std::ops::Range;

use chrono::Weekday;
use unicode_normalization::char::decompose_compatible;

use crate::language::vocabulary::{VOCABULARIES, Vocabulary};

/// Text in lower case, without accents and with single spaces, that remembers where each byte came from.
pub(super) struct Folded {
    pub text: String,
    origins: Vec<usize>,
}

impl Folded {
    pub fn new(source: &str) -> Self {
        let mut text = String::with_capacity(source.len());
        let mut origins = Vec::with_capacity(source.len() + 1);
        for (origin, letter) in source.char_indices() {
            match fold(letter) {
                Some(' ') if text.ends_with(' ') => {}
                Some(plain) => text.push(plain),
                None => {}
            }
            origins.resize(text.len(), origin);
        }
        origins.push(source.len());
        Self { text, origins }
    }

    pub fn cursor(&self, at: usize) -> Cursor<'_> {
        Cursor { text: &self.text, at }
    }

    /// The place in the source of a range of the folded text.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }

    /// A cursor at each word. In scripts without spaces, each character may begin one.
    pub fn words(&self) -> impl Iterator<Item = Cursor<'_>> {
        self.text
            .char_indices()
            .filter(|&(at, letter)| letter.is_alphanumeric() && !splits_word(&self.text, at))
            .map(|(at, _)| self.cursor(at))
    }
}

fn fold(letter: char) -> Option<char> {
    match letter {
        _ if letter.is_whitespace() => Some(' '),
        '\0'..='\x7f' => Some(letter.to_ascii_lowercase()),
        '’' => Some('\''),
        '\u{300}'..='\u{36f}' => None,
        // Accented Latin and full-width forms
        'ª' | 'º' | 'À'..='ɏ' | '！'..='～' => {
            let mut base = None;
            decompose_compatible(letter, |part| base = base.or(Some(part)));
            base.map(|base| base.to_ascii_lowercase())
        }
        _ => Some(letter),
    }
}

fn splits_word(text: &str, at: usize) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() && letter < '\u{2e80}';
    text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
}

/// A place in folded text. A method that finds nothing leaves the cursor where it was.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn before(self) -> &'a str {
        &self.text[..self.at]
    }

    pub fn rest(self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn is_done(self) -> bool {
        self.rest().trim_start().is_empty()
    }

    /// Runs `read`, and goes back if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// Passes the longest of `phrases` that comes next as whole words.
    pub fn eat(&mut self, phrases: &str) -> bool {
        self.need(phrases).is_some()
    }

    pub fn need(&mut self, phrases: &str) -> Option<()> {
        self.pick(&[(phrases, ())])
    }

    pub fn sees(mut self, phrases: &str) -> bool {
        self.eat(phrases)
    }

    /// Passes the longest phrase of `table` that comes next, and gives its meaning.
    pub fn pick<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.pick_from(table.iter().copied())
    }

    /// As [`Self::pick`], over the rows that each language gives.
    pub fn pick_in_any_language<T: Copy, Rows: Iterator<Item = (&'static str, T)>>(
        &mut self,
        rows: impl Fn(&'static Vocabulary) -> Rows,
    ) -> Option<T> {
        self.pick_from(VOCABULARIES.iter().flat_map(rows))
    }

    fn pick_from<'t, T: Copy>(&mut self, table: impl Iterator<Item = (&'t str, T)>) -> Option<T> {
        let start = self.next_word();
        let rest = &self.text.as_bytes()[start..];
        let mut best = (0, None);
        for (phrases, meaning) in table {
            for phrase in phrases.as_bytes().split(|&byte| byte == b'|') {
                let is_next = phrase.first() == rest.first() && rest.starts_with(phrase);
                if is_next && phrase.len() > best.0 && !splits_word(self.text, start + phrase.len()) {
                    best = (phrase.len(), Some(meaning));
                }
            }
        }
        best.1.inspect(|_| self.at = start + best.0)
    }

    /// Passes `sign` if it comes at once.
    pub fn sign(&mut self, sign: char) -> Option<()> {
        self.rest().starts_with(sign).then(|| self.at += sign.len_utf8())
    }

    /// Passes a run of `fewest` to `most` digits.
    pub fn digits(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let start = self.next_word();
        let length = self.text[start..].bytes().take(most + 1).take_while(u8::is_ascii_digit).count();
        let number = self.text[start..start + length].parse().ok().filter(|_| (fewest..=most).contains(&length))?;
        self.at = start + length;
        Some(number)
    }

    /// Passes a number in digits, or below a hundred in words.
    pub fn count(&mut self, words: &Vocabulary) -> Option<i32> {
        if let Some(number) = self.digits(1, 4) {
            return Some(number.cast_signed());
        }
        let place_in = |list: &str, cursor: &mut Self| cursor.pick_from(list.split(',').zip(1..));
        let Some(tens) = place_in(words.tens, self) else { return place_in(words.numbers, self) };
        let ones = self.attempt(|cursor| {
            cursor.eat("-|y|et");
            place_in(words.numbers, cursor)
        });
        Some((tens + 1) * 10 + ones.unwrap_or(0))
    }

    pub fn weekday(&mut self, words: &Vocabulary) -> Option<Weekday> {
        Weekday::try_from(self.pick_from(words.weekdays.into_iter().zip(0_u8..))?).ok()
    }

    pub fn month(&mut self) -> Option<u32> {
        self.pick_in_any_language(|words| words.months.split(',').zip(1..))
    }

    pub fn short_month(&mut self) -> Option<u32> {
        self.pick_in_any_language(|words| words.short_months.split(',').zip(1..))
    }

    /// Whether one of `phrases` comes just before, across spaces and emphasis.
    pub fn follows(self, phrases: &str) -> bool {
        let before = self.before().trim_end_matches([' ', '*']);
        phrases
            .split_terminator('|')
            .any(|phrase| before.ends_with(phrase) && !splits_word(self.text, before.len() - phrase.len()))
    }

    /// Whether the text from here to `end` is part of an identifier, a flag, a path, a version or a URL.
    pub fn is_inside_token(self, end: Self) -> bool {
        let mut before = self.before().chars().rev();
        let joined_before = match (before.next(), before.next()) {
            (Some('.' | ':' | ',' | '?' | '+'), Some(letter)) => {
                letter.is_ascii_alphanumeric() || ":)".contains(letter)
            }
            (Some(sign), _) => "_-./\\=$@#<>{%&~".contains(sign),
            (None, _) => false,
        };
        let mut after = end.rest().chars();
        let joined_after = match (after.next(), after.next()) {
            (Some('.' | ':' | '?' | '+'), Some(letter)) => letter.is_ascii_alphanumeric() || letter == ':',
            (Some(sign), _) => "_-/\\=(<>}@%".contains(sign) || splits_word(end.text, end.at),
            (None, _) => false,
        };
        joined_before || joined_after
    }

    fn next_word(self) -> usize {
        self.at + usize::from(self.rest().starts_with(' '))
    }
}

/// Whether one of `phrases` stands anywhere in the folded `text` as whole words.
pub(super) fn mentions(text: &str, phrases: &str) -> bool {
    phrases.split_terminator('|').any(|phrase| {
        text.match_indices(phrase).any(|(at, _)| !splits_word(text, at) && !splits_word(text, at + phrase.len()))
    })
}
