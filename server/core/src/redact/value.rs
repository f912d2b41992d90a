//! Tells a secret from the code, placeholders and words that stand in the same places.

use super::MARKER;
use super::label::is_european;

/// Whether a key is blanked out or marked as a sample.
pub(super) fn is_masked(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["xxxxxx", "your-", "your_", "-here", "_here", "placeholder", "redacted"].iter().any(|sign| lower.contains(sign))
}

/// Whether `value` stands for a secret instead of being one.
pub(super) fn is_placeholder(value: &str) -> bool {
    const STAND_INS: [&str; 18] = [
        "option",
        "argument",
        "password",
        "passwd",
        "pass",
        "pwd",
        "pw",
        "secret",
        "token",
        "changeme",
        "example",
        "none",
        "null",
        "string",
        "true",
        "false",
        "required",
        "undefined",
    ];
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| is_words(name) || name.bytes().all(|b| b.is_ascii_digit()));
    let Some(first) = value.chars().next() else { return true };
    let is_template = matches!(first, '<' | '{' | '[')
        || (first == '%' && (value.ends_with('%') || value.len() == 2 || value.starts_with("%(")))
        || ["${", "$(", "{{", "#{", "***"].iter().any(|sign| value.contains(sign));
    let is_hash = ["$2a$", "$2b$", "$2y$", "$argon2"].iter().any(|start| value.starts_with(start));
    is_variable
        || is_hash
        || (first == '^' && value.ends_with('$'))
        // A generator draws these characters too.
        || (is_template && !is_noise(value))
        || ["$env:", "...", "…", MARKER].iter().any(|sign| value.contains(sign))
        || value.chars().all(|c| c == first)
        || STAND_INS.iter().any(|word| value.eq_ignore_ascii_case(word))
        || (is_words(value) && is_variable_name(value))
        || is_masked(value)
}

fn is_variable_name(value: &str) -> bool {
    value.contains('_') && !value.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether `value` reads as an identifier, a path or a slug: words, each with at most a short number.
pub(super) fn is_words(value: &str) -> bool {
    value.split(['_', '-', '.', '/', ':', '\\', '~']).all(|part| {
        let bytes = part.as_bytes();
        let count = |test: fn(&u8) -> bool| bytes.iter().filter(|byte| test(byte)).count();
        let humps =
            bytes.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
        let numbers =
            bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).filter(|run| run[0].is_ascii_digit());
        part.chars().all(char::is_alphanumeric)
            && numbers.count() <= 1
            && count(u8::is_ascii_digit) <= 5
            && (humps < 3 || humps * 4 < bytes.len())
    })
}

/// Whether `value` is at least `shortest` bytes that a machine drew.
pub(super) fn is_random(value: &str, shortest: usize) -> bool {
    value.len() >= shortest
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+/=.~%:|!@#$^*".contains(&byte))
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !value.split(['=', '+', '|', '@', '*', '!', '$', '#', '%', '^']).all(is_words)
        && !is_location(value)
}

/// Whether `value` is a number as only source code writes it: `0x1f`, `257u32`.
pub(super) fn is_number_literal(value: &str) -> bool {
    let suffix = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
    (value.starts_with("0x") && value.len() <= 24)
        || matches!(suffix, "u8" | "u16" | "u32" | "u64" | "i16" | "i32" | "i64")
}

pub(super) fn is_location(value: &str) -> bool {
    value.contains("://")
        || ["./", "../", "~/", "arn:"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && value.split('/').nth(1).is_some_and(is_words))
}

/// Whether `value` has the form of a commit hash, a digest or a UUID.
pub(super) fn is_digest(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether an unquoted `value` is a password that a person chose, and neither a word nor an expression.
pub(super) fn is_chosen(value: &str) -> bool {
    let is_number = value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    let inner = value.trim_start_matches(['&', '*', '!', '@', '#']).trim_end_matches(['!', '?']);
    let is_member = (inner.contains(['.', '_']) || inner.contains("::")) && is_words(&inner.replace(['?', '!'], ""));
    let is_mixed = inner.bytes().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(&byte));
    let has_letter = value.chars().any(is_european) && value.chars().all(|c| c.is_ascii() || is_european(c));
    let ends_in_number = inner.ends_with(|c: char| c.is_ascii_digit()) && !inner.contains('.');
    let is_code = ["sha", "aes", "rsa", "oauth", "argon", "pbkdf", "base64", "utf", "uint", "password1", "password2"]
        .iter()
        .any(|name| {
            inner.len() <= name.len() + 3 && inner.to_ascii_lowercase().starts_with(name) && !inner.ends_with("123")
        });
    is_number
        || is_random(value, 16)
        || (value.len() >= 6
            && has_letter
            && is_mixed
            && !is_code
            && !is_bracketed(value)
            && (!is_member || ends_in_number))
}

pub(super) fn has_cases_and_digit(value: &str) -> bool {
    [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase]
        .iter()
        .all(|is| value.as_bytes().iter().any(is))
}

/// The number of letters in `value` that could be spoken as words, and of all its letters and digits.
fn spoken_share(value: &str) -> (usize, usize) {
    let is_vowel = |byte: &u8| b"aeiouyAEIOUY".contains(byte);
    let goes_on = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && (a.is_ascii_uppercase() || b.is_ascii_lowercase())
    };
    let is_word = |piece: &&[u8]| {
        let capitals = piece.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        let is_cased = capitals <= 1 || capitals == piece.len() || piece.len() - capitals >= 3;
        piece.len() >= 3 && is_cased && piece.iter().any(is_vowel) && piece.split(is_vowel).all(|run| run.len() <= 4)
    };
    let spoken = value.as_bytes().chunk_by(goes_on).filter(is_word).map(<[u8]>::len).sum();
    (spoken, value.bytes().filter(u8::is_ascii_alphanumeric).count())
}

/// Whether `value` is a name that somebody would give a field.
pub(super) fn is_spoken(value: &str) -> bool {
    let (spoken, all) = spoken_share(value);
    (spoken > 0 && 4 * spoken >= 3 * all) || ["id", "db"].iter().any(|name| value.eq_ignore_ascii_case(name))
}

/// Whether `value` reads as the name of a function or a type.
pub(super) fn is_identifier(value: &str) -> bool {
    let name = value.trim_start_matches(['&', '*']).trim_end_matches('!');
    let (spoken, all) = spoken_share(name);
    name.len() >= 5 && is_words(name) && 2 * spoken >= all
}

/// Whether `value` is characters drawn at random, punctuation among them, and no expression, template or pattern.
pub(super) fn is_noise(value: &str) -> bool {
    if value.len() < 8 || !value.is_ascii() || value.matches(' ').count() > value.len() / 16 {
        return false;
    }
    let (spoken, all) = spoken_share(value);
    let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
    let kinds = kinds.iter().filter(|is| value.as_bytes().iter().any(is)).count();
    // Chance spells a few words in a value of any length, but fills only a short one with them.
    let signs = "!@#$%^&*".chars().filter(|sign| value.contains(*sign)).count();
    let most_spoken = if signs >= 4 {
        85
    } else if kinds == 3 {
        65
    } else {
        55
    };
    let is_pattern = ["a-z", "A-Z", "0-9", "a-f", r"\s*", r"\s+", r"\S+", r"\w+", r"\d+", "(.*", "(.+", "([^"];
    kinds >= 2
        && 3 * all >= value.len()
        && 100 * spoken < most_spoken * all
        && !is_bracketed(value)
        && !is_pattern.iter().any(|sign| value.contains(sign))
}

/// Whether `value` is a name or a `$` with brackets after it that close in order, as in `f(x)[0].y` and `${PW}`.
fn is_bracketed(value: &str) -> bool {
    let Some(first) = value.find(['(', '[', '{', '<']) else { return false };
    let is_code = |byte: u8| byte.is_ascii_alphanumeric() || b"_.,:-+*/$%&'\"".contains(&byte);
    let mut open = Vec::new();
    let is_nested = value.bytes().all(|byte| match byte {
        b'(' | b'[' | b'{' | b'<' => {
            open.push(if byte == b'(' { b')' } else { byte + 2 });
            true
        }
        b')' | b']' | b'}' | b'>' => open.pop() == Some(byte),
        _ => is_code(byte),
    });
    let names = value.split(|c: char| !c.is_ascii_alphanumeric());
    is_nested && (open.is_empty() || first + 1 == value.len()) && names.into_iter().all(is_words)
}

/// Whether a machine drew `value` from letters, digits and any punctuation.
pub(super) fn is_generated(value: &str) -> bool {
    let is_name_or_path = value.split(['@', '=', '+', ',']).all(is_words) || value.contains("://");
    value.len() >= 10 && (!is_name_or_path || is_scrambled(value)) && is_noise(value)
}

/// Letters of both cases that spell little, which is no name although it has no punctuation and few digits.
fn is_scrambled(value: &str) -> bool {
    let (spoken, all) = spoken_share(value);
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    all == value.len() && all >= 12 && 4 * capitals >= all && 2 * spoken <= all
}

/// Whether `rest`, which begins with punctuation, belongs to the secret before it.
pub(super) fn is_tail(rest: &str) -> bool {
    let has_number = rest.bytes().any(|byte| byte.is_ascii_digit()) && !rest.contains(['=', '/', ':', '"', '\\', '>']);
    is_noise(rest) || (rest.len() >= 3 && has_number)
}

/// Whether `value` would be taken for a password even with no label right before it.
pub(super) fn is_unmistakable(value: &str) -> bool {
    let is_decorated =
        value.contains(['!', '#', '$', '%', '&', '*', '@']) && !value.contains(['.', '/', '=', '(', ':']);
    value.len() >= 8 && has_cases_and_digit(value) && !value.contains(' ') && (is_decorated || is_drawn(value))
}

/// Whether `value` is generated, and no digest, path or id with a word in front.
pub(super) fn is_drawn(value: &str) -> bool {
    let has_word =
        value.split(['/', '_', '-', '.', ':', '=']).any(|part| part.len() > 3 && is_words(part) && is_spoken(part));
    is_generated(value) && !has_word && !is_digest(value)
}
