//! Text files as people save them: read in any usual encoding, and written back in the same one.

use std::collections::HashSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1252};

/// How a file's text is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    /// UTF-8 or UTF-16, as its byte order mark says.
    Marked(&'static encoding_rs::Encoding),
    /// An older encoding, which no file declares. The shorter the text, the likelier a wrong guess.
    Guessed(&'static encoding_rs::Encoding),
}

/// The text of `bytes`, without any byte order mark, and how it was stored.
pub(crate) fn decode(bytes: &[u8]) -> (String, Encoding) {
    let encoding = Encoding::of(bytes);
    let codec = match encoding {
        Encoding::Utf8 => UTF_8,
        Encoding::Marked(codec) | Encoding::Guessed(codec) => codec,
    };
    (codec.decode(bytes).0.into_owned(), encoding)
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(bytes) {
            Some((codec, _)) => Self::Marked(codec),
            None if str::from_utf8(bytes).is_ok() => Self::Utf8,
            None => {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(bytes, true);
                Self::Guessed(detector.guess(region(bytes), Utf8Detection::Deny))
            }
        }
    }

    /// `text` in this encoding, or in UTF-8 where this one cannot hold it.
    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let units = || [0xFEFF].into_iter().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Marked(codec) if codec == UTF_16BE => units().flat_map(u16::to_be_bytes).collect(),
            Self::Marked(codec) if codec == UTF_16LE => units().flat_map(u16::to_le_bytes).collect(),
            Self::Marked(_) => format!("\u{FEFF}{text}").into(),
            Self::Guessed(codec) => match codec.encode(text) {
                (bytes, _, false) => bytes.into_owned(),
                _ => text.into(),
            },
        }
    }

    /// Whether `text` can replace the file of `old` bytes without harm, even if the encoding was guessed wrongly.
    pub(crate) fn can_replace(self, old: &[u8], text: &str) -> bool {
        let Self::Guessed(codec) = self else { return true };
        let old_text = codec.decode(old).0;
        let (new, _, is_lossy) = codec.encode(text);
        if is_lossy {
            // Turning it into UTF-8 would make a wrong guess final. These two are the ones that get mixed up.
            return codec == WINDOWS_1252 && WINDOWS_1250.decode(old).0 == old_text;
        }
        let known: HashSet<char> = old_text.chars().collect();
        text.chars().all(|c| c.is_ascii() || known.contains(&c)) || decode(&new).0 == text
    }
}

/// The detector's hint. A Western one rules out Central European text, so it is given only where a file has too few
/// special characters to tell a language by. The bytes up to 0x97 are mostly punctuation, which code pages share.
fn region(bytes: &[u8]) -> Option<&'static [u8]> {
    (HashSet::<&u8>::from_iter(bytes.iter().filter(|byte| **byte > 0x97)).len() <= 3).then_some(b"uk")
}

/// The line end that most of `text` uses.
pub(crate) fn line_end(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_right_and_writes_back_the_same_bytes() {
        use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251};
        for (text, encoding) in [
            ("Ça va — 5 €\r\n", Encoding::Utf8),
            ("Ça va — 5 €\r\n", Encoding::Marked(UTF_8)),
            ("Ça va — 5 €\r\n", Encoding::Marked(UTF_16LE)),
            ("Ça va — 5 €\r\n", Encoding::Marked(UTF_16BE)),
            ("La clé est à côté de la fenêtre — 5 €", Encoding::Guessed(WINDOWS_1252)),
            ("Rent is £900, or €4", Encoding::Guessed(WINDOWS_1252)),
            ("Within ±3 µm at 40°", Encoding::Guessed(WINDOWS_1252)),
            ("It’s a “naïve” sort", Encoding::Guessed(WINDOWS_1252)),
            ("Serwer włącza się później, gdy baza już działa.", Encoding::Guessed(WINDOWS_1250)),
            ("Сервер запускается после базы данных.", Encoding::Guessed(WINDOWS_1251)),
            ("サーバーはデータベースの後に起動します。", Encoding::Guessed(SHIFT_JIS)),
            ("服务器在数据库之后启动，请不要修改端口。", Encoding::Guessed(GBK)),
        ] {
            assert_eq!(decode(&encoding.encode(text)), (text.to_owned(), encoding));
        }
    }

    #[test]
    fn a_guess_that_may_be_wrong_is_not_made_final() {
        let western = Encoding::Guessed(WINDOWS_1252);
        assert!(western.can_replace(b"caf\xE9", "café 日本"));
        assert!(western.can_replace(b"has\xB3o", "has³o 2"));
        assert!(!western.can_replace(b"has\xB3o", "has³o 日本"));
    }
}
