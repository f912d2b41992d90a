//! One Markdown file, read whole, that remembers how it was stored.

use std::fs::File;
use std::io::{ErrorKind as Io, Read};
use std::path::Path;
use std::time::SystemTime;

use crate::base::encoding::{self, Encoding};
use crate::base::error::{Error, IoContext, Result};
use crate::base::{digest, disk, limits};
use crate::redact::redact;

#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub bytes: Vec<u8>,
    /// The decoded bytes, with their own line ends. Only where all are a lone CR, it has LF for them.
    pub text: String,
    pub modified: SystemTime,
    /// When the file was made, where the system says so.
    pub created: Option<SystemTime>,
    /// Its permissions, where it was read from a system that has them.
    pub mode: Option<u32>,
    encoding: Encoding,
    ends_lines_in_cr: bool,
}

impl Document {
    /// `None` where there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        // Asked before opening, since opening a named pipe would block.
        let metadata = match path.metadata() {
            Err(cause) if matches!(cause.kind(), Io::NotFound | Io::NotADirectory) => return Ok(None),
            other => other.at("read", path)?,
        };
        if !metadata.is_file() {
            return Err(Error::invalid(format!("{} is not a file", path.display())).hint("name a Markdown file"));
        }
        if metadata.len() > limits::MARKDOWN_BYTES as u64 {
            return Err(Error::invalid(format!(
                "{} is over {} MiB and was not read",
                path.display(),
                limits::MARKDOWN_BYTES >> 20
            ))
            .hint("split it into smaller files"));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        match File::open(path).and_then(|file| file.take(limits::MARKDOWN_BYTES as u64).read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() == Io::NotFound => Ok(None),
            Err(cause) => Err(Error::io("read", path, &cause)),
            Ok(_) => {
                let document = Self::new(bytes, metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH));
                Ok(Some(Self { created: metadata.created().ok(), ..document.with_mode(disk::mode_of(&metadata)) }))
            }
        }
    }

    pub(crate) fn new(bytes: Vec<u8>, modified: SystemTime) -> Self {
        let (text, encoding) = encoding::decode(&bytes);
        let ends_lines_in_cr = !text.contains('\n') && text.contains('\r');
        let text = if ends_lines_in_cr { text.replace('\r', "\n") } else { text };
        Self { bytes, text, modified, created: None, mode: None, encoding, ends_lines_in_cr }
    }

    pub(crate) fn with_mode(self, mode: Option<u32>) -> Self {
        Self { mode, ..self }
    }

    /// The file as it may be shown or indexed.
    pub(crate) fn redacted(&self) -> Self {
        Self::new(redact(&self.text).as_bytes().to_vec(), self.modified)
    }

    pub(crate) fn revision(&self) -> String {
        digest::revision(&self.bytes)
    }

    /// Whether the text holds all the bytes. Writing back one that does not would destroy the rest.
    pub(crate) fn is_editable(&self) -> bool {
        let is_guess = self.guessed_encoding().is_some();
        // Whatever is written into a file that is partly UTF-8 is wrong for one of its parts.
        let is_mixed = is_guess && self.bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
        let may_be_lossy = is_guess || self.text.contains('\u{FFFD}');
        !self.text.contains('\0') && !is_mixed && (!may_be_lossy || self.encode(&self.text) == self.bytes)
    }

    /// Whether its text is surely what its author wrote, and so may be copied into another file.
    pub(crate) fn is_certain(&self) -> bool {
        self.guessed_encoding().is_none() && self.is_editable()
    }

    /// The same for a part of its text. Every guess reads ASCII alike.
    pub(crate) fn is_surely_read(&self, part: &str) -> bool {
        (part.is_ascii() || self.guessed_encoding().is_none()) && self.is_editable()
    }

    /// Whether `text` can be written in its place without harm.
    pub(crate) fn can_become(&self, text: &str) -> bool {
        self.is_editable() && self.encoding.can_replace(&self.bytes, text)
    }

    /// The name of its encoding, where that is a guess.
    pub(crate) fn guessed_encoding(&self) -> Option<&'static str> {
        if let Encoding::Guessed(codec) = self.encoding { Some(codec.name()) } else { None }
    }

    /// `text`, stored as this file is.
    pub(crate) fn encode(&self, text: &str) -> Vec<u8> {
        if self.ends_lines_in_cr {
            return self.encoding.encode(&text.replace("\r\n", "\n").replace('\n', "\r"));
        }
        self.encoding.encode(text)
    }
}
