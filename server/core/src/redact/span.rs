//! Where a value begins and ends: between quotes, however often they were escaped, or bare among other text.

use std::ops::Range;

use super::label::is_european;
use super::{MARKER, value};

/// A value is judged by this much of its beginning, which keeps the scan linear.
const JUDGED_LENGTH: usize = 200;
const QUOTES: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('„', '“'), ('«', '»'), ('「', '」'), ('『', '』')];

pub(super) fn run(bytes: &[u8], limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take(limit).take_while(|&&byte| belongs(byte)).count()
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// At most `length` bytes that end at `at`.
pub(super) fn preceding(text: &str, at: usize, length: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(length))..at]
}

/// At most `length` bytes from `at` on.
pub(super) fn following(text: &str, at: usize, length: usize) -> &str {
    &text[at..text.floor_char_boundary(at.saturating_add(length))]
}

/// A place where a secret may stand.
pub(super) struct Slot<'a> {
    text: &'a str,
    start: usize,
    /// The quote that closes it, and the number of backslashes before that.
    closer: Option<(char, usize)>,
}

impl<'a> Slot<'a> {
    pub(super) fn at(text: &'a str, at: usize) -> Self {
        let bare = Self { text, start: at, closer: None };
        let bytes = &text.as_bytes()[at..];
        let escapes = run(bytes, 7, |byte| byte == b'\\');
        let prefix = escapes + usize::from(matches!(bytes, [b'b' | b'r', b'"' | b'\'', ..]));
        let rest = &text[at + prefix..];
        let Some(&(opener, closer)) = QUOTES.iter().find(|(opener, _)| rest.starts_with(*opener)) else { return bare };
        let width = if rest.starts_with("\"\"\"") || rest.starts_with("'''") { 3 } else { opener.len_utf8() };
        let quoted = Self { text, start: at + prefix + width, closer: Some((closer, escapes)) };
        let end = quoted.quoted_end(JUDGED_LENGTH);
        // A line that was cut short has lost its closing quote.
        let is_open = text[end..].is_empty() || text[end..].starts_with(['\r', '\n']);
        if is_open { Self { closer: None, ..quoted } } else { quoted }
    }

    pub(super) fn is_quoted(&self) -> bool {
        self.closer.is_some()
    }

    /// What follows `Bearer` or the like, which says whether there was one.
    pub(super) fn skip_scheme(&mut self) -> bool {
        let rest = &self.text.as_bytes()[self.start..];
        let scheme = ["bearer ", "basic ", "token ", "bot ", "apikey "]
            .into_iter()
            .find(|scheme| rest.get(..scheme.len()).is_some_and(|word| word.eq_ignore_ascii_case(scheme.as_bytes())));
        if let Some(scheme) = scheme {
            self.start += scheme.len();
            self.closer = None;
        }
        scheme.is_some()
    }

    /// The part of it after `separator`, as in `user:password`.
    pub(super) fn after(self, separator: char) -> Option<Self> {
        let (user, _) = following(self.text, self.start, 80).split_once(separator)?;
        (!user.contains(char::is_whitespace)).then_some(Self { start: self.start + user.len() + 1, ..self })
    }

    pub(super) fn start(&self) -> usize {
        self.start
    }

    /// The value, where `is_secret` holds for it and it is no placeholder.
    pub(super) fn secret(&self, is_secret: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let Self { text, start, .. } = *self;
        let judge = |end: usize| {
            let candidate = &text[start..end];
            // Earlier patterns took some secrets only up to their first punctuation.
            match candidate.strip_prefix(MARKER) {
                Some(rest) => !rest.contains([' ', '[']) && value::is_tail(rest),
                None => is_secret(candidate) && !value::is_placeholder(candidate),
            }
        };
        if self.is_quoted() {
            return judge(self.quoted_end(JUDGED_LENGTH)).then(|| start..self.quoted_end(usize::MAX));
        }
        let narrow = self.narrow_end(JUDGED_LENGTH);
        let is_call = text[narrow..].starts_with(['(', '[', '{']);
        let is_generic = text[narrow..].starts_with('<') && !text[narrow..].starts_with("</");
        if (is_call || is_generic) && value::is_identifier(&text[start..narrow]) {
            return None;
        }
        let wide = self.wide_end(JUDGED_LENGTH).max(narrow);
        let whole = &text[start..wide];
        let is_one_value = wide > narrow
            && (value::is_noise(whole)
                || whole.starts_with(MARKER)
                || (!is_call && narrow > start && value::is_tail(&text[narrow..wide])));
        if is_one_value && judge(wide) {
            return Some(start..self.wide_end(usize::MAX));
        }
        let is_elided = text[narrow..].starts_with("...");
        (!is_call && !is_elided && judge(narrow)).then(|| start..self.narrow_end(usize::MAX))
    }

    fn quoted_end(&self, limit: usize) -> usize {
        let (closer, escapes) = self.closer.unwrap_or_default();
        let rest = following(self.text, self.start, limit);
        let mut backslashes = 0;
        for (at, c) in rest.char_indices() {
            if matches!(c, '\r' | '\n') {
                return self.start + at;
            }
            // Each level of escaping doubles the backslashes. A quote within a word closes nothing.
            let after = &rest[at + c.len_utf8()..];
            if c == closer
                && (backslashes % (2 * escapes + 2) == escapes || (closer != '"' && !after.contains(closer)))
                && !after.starts_with(|next: char| next.is_ascii_alphanumeric())
            {
                return self.start + at - escapes.min(backslashes);
            }
            backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        }
        self.start + rest.len()
    }

    /// Up to the first character that may be syntax.
    fn narrow_end(&self, limit: usize) -> usize {
        let rest = following(self.text, self.start, limit);
        let is_syntax = |c: char| "\"'`,;\\<>()[]{}".contains(c);
        let length = rest.char_indices().find(|&(at, c)| ends_word(c) || is_syntax(c) || starts_field(&rest[at..]));
        let value = &rest[..length.map_or(rest.len(), |(at, _)| at)];
        self.start + value.trim_end_matches(['.', ':', '?']).trim_end_matches("**").len()
    }

    /// Up to the next space, or the syntax that the line has prepared for.
    fn wide_end(&self, limit: usize) -> usize {
        let rest = following(self.text, self.start, limit);
        let line = preceding(self.text, self.start, JUDGED_LENGTH).rsplit('\n').next().unwrap_or_default();
        let ends_value = |&(at, c): &(usize, char)| {
            let after = &rest[at + c.len_utf8()..];
            match c {
                '"' | '\'' | '`' => line.contains(c) && !after.starts_with(|next: char| next.is_ascii_alphanumeric()),
                '\\' => after.starts_with(['n', 'r']) && line.contains(['"', '\'']),
                '<' => after.starts_with('/') && line.contains('<'),
                _ => ends_word(c) || starts_field(&rest[at..]),
            }
        };
        let mut value = &rest[..rest.char_indices().find(ends_value).map_or(rest.len(), |(at, _)| at)];
        value = value.trim_end_matches('\\');
        value = value.strip_suffix(['.', ',', ';', ':', '?']).unwrap_or(value);
        for (opener, closer) in [("(", ")"), ("{", "}"), ("[", "]"), ("<", ">"), ("(", ")"), ("**", "**")] {
            if line.contains(opener) && !value.ends_with(MARKER) {
                value = value.strip_suffix(closer).unwrap_or(value);
            }
        }
        self.start + value.len()
    }
}

fn ends_word(c: char) -> bool {
    !c.is_ascii_graphic() && !is_european(c)
}

/// Whether `rest` begins with a separator and then the next field or command: `;Database=`, `&page=`, `&&make`.
fn starts_field(rest: &str) -> bool {
    let Some(next) = rest.strip_prefix([';', '&', ',', '|']) else { return false };
    let next = next.strip_prefix(['&', '|']).unwrap_or(next);
    let (name, after) = next.split_at(run(next.as_bytes(), 40, is_name_byte));
    let is_ended = after.is_empty() || after.starts_with(char::is_whitespace);
    let is_named = after.starts_with(['=', ':']) || (is_ended && name.len() > 3);
    (is_named && value::is_spoken(name)) || (is_ended && name.is_empty() && rest.starts_with("&&"))
}
