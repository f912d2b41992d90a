//! BERT's tokenizer: clean the text, split at spaces and punctuation, match the longest pieces.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::vocabulary::Vocabulary;

/// `BertNormalizer` in `tokenizer.json`.
#[derive(Serialize, Deserialize)]
pub struct Cleaning {
    clean_text: bool,
    handle_chinese_chars: bool,
    strip_accents: Option<bool>,
    lowercase: bool,
}

impl Cleaning {
    pub fn apply(&self, text: &str) -> String {
        let mut cleaned = String::with_capacity(text.len());
        for letter in text.chars().filter(|&letter| !(self.clean_text && is_noise(letter))) {
            if self.handle_chinese_chars && is_ideograph(letter) {
                cleaned.extend([' ', letter, ' ']);
            } else {
                cleaned.push(letter);
            }
        }
        if self.strip_accents.unwrap_or(self.lowercase) && !cleaned.is_ascii() {
            cleaned =
                cleaned.nfd().filter(|letter| letter.general_category() != GeneralCategory::NonspacingMark).collect();
        }
        if self.lowercase {
            // Letter by letter: `str::to_lowercase` has a rule for a final sigma that BERT lacks.
            cleaned = cleaned.chars().flat_map(char::to_lowercase).collect();
        }
        cleaned
    }
}

fn is_noise(letter: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    match letter {
        '\t' | '\n' | '\r' | ' '..='~' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(letter.general_category(), Control | Format | PrivateUse),
    }
}

fn is_ideograph(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2B81F | 0x2B920..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}

fn is_punctuation(letter: char) -> bool {
    if letter.is_ascii() {
        letter.is_ascii_punctuation()
    } else {
        letter.general_category_group() == GeneralCategoryGroup::Punctuation
    }
}

#[derive(Serialize, Deserialize)]
pub struct WordPiece {
    pub unknown: u32,
    /// Marks a piece that does not start its word.
    pub prefix: String,
    pub longest_word: usize,
}

impl WordPiece {
    pub fn encode(&self, text: &str, vocabulary: &Vocabulary, limit: usize, ids: &mut Vec<u32>) {
        let runs = text.split_whitespace().flat_map(|run| run.split_inclusive(is_punctuation));
        let words = runs.flat_map(|run| <[&str; 2]>::from(run.split_at(run.trim_end_matches(is_punctuation).len())));
        for word in words {
            if ids.len() >= limit {
                return;
            }
            let start = ids.len();
            if word.chars().count() > self.longest_word || self.push_pieces(word, vocabulary, ids).is_none() {
                ids.truncate(start);
                ids.push(self.unknown);
            }
        }
    }

    fn push_pieces(&self, mut rest: &str, vocabulary: &Vocabulary, ids: &mut Vec<u32>) -> Option<()> {
        let mut prefix = "";
        while !rest.is_empty() {
            let spelling = [prefix, rest].concat();
            let mut lengths = (1..=rest.len()).rev().filter(|&length| rest.is_char_boundary(length));
            let (id, length) = lengths
                .find_map(|length| Some((vocabulary.id(&spelling.as_bytes()[..prefix.len() + length])?, length)))?;
            ids.push(id);
            rest = &rest[length..];
            prefix = &self.prefix;
        }
        Some(())
    }
}
