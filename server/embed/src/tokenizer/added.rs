//! Tokens that are matched whole before the text is split into words: markers, runs of spaces.

use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// As in `tokenizer.json`.
#[derive(Serialize, Deserialize)]
pub struct AddedToken {
    pub id: u32,
    pub content: String,
    pub normalized: bool,
    single_word: bool,
    lstrip: bool,
    rstrip: bool,
}

#[derive(Serialize, Deserialize)]
pub struct AddedTokens {
    /// Longest first, as the longest match wins.
    tokens: Vec<AddedToken>,
    first_bytes: Vec<u8>,
}

pub enum Piece<'a> {
    Text(&'a str),
    Token(u32),
}

impl AddedTokens {
    pub fn new(mut tokens: Vec<AddedToken>) -> AddedTokens {
        tokens.retain(|token| !token.content.is_empty());
        tokens.sort_by_key(|token| std::cmp::Reverse(token.content.len()));
        let mut first_bytes: Vec<u8> = tokens.iter().map(|token| token.content.as_bytes()[0]).collect();
        first_bytes.sort_unstable();
        first_bytes.dedup();
        AddedTokens { tokens, first_bytes }
    }

    pub fn split<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut plain_start = 0;
        let mut at = 0;
        while at < text.len() {
            let Some(token) = self.token_at(&text.as_bytes()[at..]) else {
                at += 1;
                continue;
            };
            let start = at;
            let end = at + token.content.len();
            at = end;
            if token.single_word && (text[..start].ends_with(is_word) || text[end..].starts_with(is_word)) {
                continue;
            }
            let before = &text[plain_start..start];
            pieces.push(Piece::Text(if token.lstrip { before.trim_end() } else { before }));
            pieces.push(Piece::Token(token.id));
            if token.rstrip {
                at = text.len() - text[end..].trim_start().len();
            }
            plain_start = at;
        }
        pieces.push(Piece::Text(&text[plain_start..]));
        pieces
    }

    fn token_at(&self, rest: &[u8]) -> Option<&AddedToken> {
        if !self.first_bytes.contains(rest.first()?) {
            return None;
        }
        self.tokens.iter().find(|token| rest.starts_with(token.content.as_bytes()))
    }
}

/// `\w` of a regular expression.
fn is_word(letter: char) -> bool {
    use GeneralCategory::*;
    letter.is_alphabetic()
        || matches!(letter, '\u{200c}' | '\u{200d}')
        || matches!(
            letter.general_category(),
            DecimalNumber | ConnectorPunctuation | NonspacingMark | SpacingMark | EnclosingMark
        )
}
