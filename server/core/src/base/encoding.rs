//! Text files as people save them: read in any usual encoding, and written back in the same one.

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const SNIFFED_BYTES: usize = 512;

/// How a file's text is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16 {
        big_endian: bool,
        bom: bool,
    },
    Windows1252,
}

/// The text of `bytes`, without any byte order mark, and how it was stored.
pub(crate) fn decode(bytes: &[u8]) -> (String, Encoding) {
    if let Some(rest) = bytes.strip_prefix(UTF8_BOM) {
        return (String::from_utf8_lossy(rest).into_owned(), Encoding::Utf8WithBom);
    }
    if let Some((big_endian, bom)) = sniff_utf16(bytes) {
        let codec = if big_endian { UTF_16BE } else { UTF_16LE };
        let (text, _) = codec.decode_without_bom_handling(&bytes[if bom { 2 } else { 0 }..]);
        return (text.into_owned(), Encoding::Utf16 { big_endian, bom });
    }
    match std::str::from_utf8(bytes) {
        Ok(text) => (text.to_owned(), Encoding::Utf8),
        Err(_) if is_western(bytes) => {
            (WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned(), Encoding::Windows1252)
        }
        // What is lost here shows as U+FFFD, which gets the file named and keeps it from being edited.
        Err(_) => (String::from_utf8_lossy(bytes).into_owned(), Encoding::Utf8),
    }
}

/// Whether `bytes` start as UTF-16: (big-endian, has a byte order mark).
pub(crate) fn sniff_utf16(bytes: &[u8]) -> Option<(bool, bool)> {
    match bytes {
        [0xFF, 0xFE, ..] => Some((false, true)),
        [0xFE, 0xFF, ..] => Some((true, true)),
        [1..=127, 0, 1..=127, 0, ..] => Some((false, false)),
        [0, 1..=127, 0, 1..=127, ..] => Some((true, false)),
        _ => {
            // Whatever its script, text has spaces or line ends, and in UTF-16 each comes with a zero.
            let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
            if !start.contains(&0) {
                return None;
            }
            let gaps = start.iter().filter(|byte| b" \n".contains(byte)).count();
            let is_utf16 = |big_endian: &bool| {
                let is_gap = |unit: &&[u8]| b" \n".contains(&unit[usize::from(*big_endian)]) && unit.contains(&0);
                2 * start.chunks_exact(2).filter(is_gap).count() > gaps
            };
            [false, true].into_iter().find(is_utf16).map(|big_endian| (big_endian, false))
        }
    }
}

/// Whether bytes that are not UTF-8 can be taken for Windows-1252. That hardly ever forms a character of UTF-8, as a
/// mixed file does, and its accents stand among plain letters, where other scripts have whole words of high bytes.
fn is_western(bytes: &[u8]) -> bool {
    const UNASSIGNED: &[u8] = b"\x81\x8D\x8F\x90\x9D";
    let is_foreign_word = |run: &[u8]| run.len() >= 4 && run.chunk_by(u8::eq).count() >= 3;
    bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
        && !bytes.iter().any(|byte| UNASSIGNED.contains(byte))
        && !bytes.split(u8::is_ascii).any(is_foreign_word)
}

impl Encoding {
    /// `text` in this encoding. Text that would not read back from Windows-1252 is written as UTF-8 instead.
    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => [UTF8_BOM, text.as_bytes()].concat(),
            Self::Utf16 { big_endian, bom } => bom
                .then_some(0xFEFF)
                .into_iter()
                .chain(text.encode_utf16())
                .flat_map(|unit| if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() })
                .collect(),
            Self::Windows1252 => match WINDOWS_1252.encode(text) {
                (bytes, _, false) if is_western(&bytes) => bytes.into_owned(),
                _ => text.into(),
            },
        }
    }
}

/// The line end that most of `text` uses.
pub(crate) fn line_end(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_the_same_and_writes_back_the_same_bytes() {
        let text = "Ça va — 5 €\r\nnext\n";
        let utf16 = |big_endian, bom| Encoding::Utf16 { big_endian, bom };
        for encoding in [
            Encoding::Utf8,
            Encoding::Utf8WithBom,
            Encoding::Windows1252,
            utf16(true, true),
            utf16(false, true),
            utf16(false, false),
            utf16(true, false),
        ] {
            assert_eq!(decode(&encoding.encode(text)), (text.to_owned(), encoding));
        }
    }

    #[test]
    fn text_that_windows_1252_cannot_hold_is_not_lost() {
        for text in ["é 日本", "“¿É…”", "CAFÉ”"] {
            assert_eq!(decode(&Encoding::Windows1252.encode(text)).0, text);
        }
    }

    #[test]
    fn one_stray_byte_does_not_garble_utf8() {
        let bytes = ["日本語".as_bytes(), b"\xFF"].concat();
        assert_eq!(decode(&bytes).0, "日本語\u{FFFD}");
    }
}
