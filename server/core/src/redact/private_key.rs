//! Private keys in PEM, OpenSSH and PGP armour: whole, cut short, indented, numbered or inside a string.

use std::ops::Range;

pub(super) const KEYWORD: &str = "-----BEGIN";

/// A shorter run of Base64 may be a word.
const SHORTEST_LINE: usize = 20;
/// Room between two lines of a key for indentation, quotes, escapes and line numbers.
const WIDEST_GAP: usize = 80;
const HEADERS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];

/// The key that begins at `keyword`, armour included. Armour around no key, as in a parser's source, stays.
pub(super) fn find(text: &str, keyword: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = armour_end(bytes, keyword.end)?;
    let mut last_line_end = None;
    let mut gap_start = at;
    let mut headers = 0;
    let mut short_lines = 0;
    while at < bytes.len() && at - gap_start <= WIDEST_GAP {
        let rest = &bytes[at..];
        if rest.starts_with(b"-----END") && last_line_end.is_some() {
            return Some(keyword.start..armour_end(bytes, at + "-----END".len()).unwrap_or(at));
        }
        if headers < HEADERS.len() && HEADERS.iter().any(|header| rest.starts_with(header.as_bytes())) {
            at += rest.iter().take(WIDEST_GAP).take_while(|byte| !matches!(byte, b'\n' | b'\\')).count();
            gap_start = at;
            headers += 1;
            continue;
        }
        if rest.starts_with(KEYWORD.as_bytes()) {
            break;
        }
        let run = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)).count();
        let is_cut = run >= 8 && (rest.starts_with(b"MI") || rest.starts_with(b"b3Bl"));
        if run >= SHORTEST_LINE || is_cut {
            (last_line_end, gap_start, short_lines) = (Some(at + run), at + run, 0);
        } else if rest[..run].iter().any(u8::is_ascii_alphabetic) {
            // The last line and a checksum may be short; more than that is prose.
            short_lines += 1;
            if short_lines > 2 {
                break;
            }
        }
        at += if matches!(rest, [b'\\', b'n' | b'r', ..]) { 2 } else { run.max(1) };
    }
    last_line_end.map(|end| keyword.start..end)
}

/// The end of ` RSA PRIVATE KEY-----` at `at`.
fn armour_end(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = &bytes[at..];
    let length = rest.iter().take(40).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b' ').count();
    let (label, after) = rest.split_at(length);
    let is_private = label.ends_with(b"PRIVATE KEY") || label.ends_with(b"PRIVATE KEY BLOCK");
    (is_private && after.starts_with(b"-----")).then_some(at + length + 5)
}
