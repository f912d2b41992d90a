//! A transcript file as lines of UTF-8, whether it is plain, UTF-16 or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, IoContext, Result};
use crate::base::{digest, limits};

const BUFFER_BYTES: usize = 128 * 1024;
const FINGERPRINT_BYTES: usize = 1024;

/// A place in the decoded text, with a hash of the bytes before it to show that they are still the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    offset: u64,
    fingerprint: u64,
}

/// A line that was read and not yet accepted.
pub(crate) struct Line {
    /// With its line end. Of an oversized line, only the last bytes.
    pub bytes: Vec<u8>,
    pub is_oversized: bool,
    length: u64,
}

pub(crate) struct Stream {
    input: Input,
    offset: u64,
    recent: Vec<u8>,
}

enum Input {
    Plain(BufReader<File>),
    Decoded(BufReader<Box<dyn Read>>),
}

impl Stream {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        file.by_ref().take(4).read_to_end(&mut start)?;
        file.rewind()?;
        let decoded = |inner: Box<dyn Read>| Input::Decoded(BufReader::with_capacity(BUFFER_BYTES, inner));
        let input = if path.extension().is_some_and(|extension| extension == "zst") {
            let room = file.metadata()?.len().saturating_mul(limits::EXPANSION);
            decoded(Box::new(Bounded(
                zstd::Decoder::new(file)?.take(room.saturating_add(5 * limits::TRANSCRIPT_LINE_BYTES as u64 / 4)),
            )))
        } else if let Some((codec, _)) = Encoding::for_bom(&start).filter(|(codec, _)| *codec != UTF_8) {
            decoded(Box::new(Utf16 {
                file,
                decoder: codec.new_decoder_without_bom_handling(),
                ready: Cursor::default(),
            }))
        } else {
            Input::Plain(BufReader::with_capacity(BUFFER_BYTES, file))
        };
        Ok(Self { input, offset: 0, recent: Vec::new() })
    }

    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.input, Input::Plain(_))
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { offset: self.offset, fingerprint: digest::hash64(&[&self.recent]) }
    }

    /// Moves a newly opened stream to `mark`. False when the text before it has changed.
    pub(crate) fn resume(&mut self, mark: Mark) -> bool {
        let start = mark.offset.saturating_sub(FINGERPRINT_BYTES as u64);
        let moved = match &mut self.input {
            Input::Plain(file) => file.seek(SeekFrom::Start(start)),
            Input::Decoded(text) => io::copy(&mut text.take(start), &mut io::sink()),
        };
        self.offset = mark.offset;
        self.recent = vec![0; (mark.offset - start) as usize];
        moved.is_ok() && self.input.reader().read_exact(&mut self.recent).is_ok() && self.mark() == mark
    }

    /// Reads the next line into `buffer`. It has no bytes at the end of the file.
    pub(crate) fn next_line(&mut self, mut buffer: Vec<u8>) -> io::Result<Line> {
        buffer.clear();
        let mut line = Line { bytes: buffer, is_oversized: false, length: 0 };
        let reader = self.input.reader();
        loop {
            let available = reader.fill_buf()?;
            let end = memchr::memchr(b'\n', available);
            let taken = end.map_or(available.len(), |end| end + 1);
            line.length += taken as u64;
            line.is_oversized = line.length > limits::TRANSCRIPT_LINE_BYTES as u64;
            if line.is_oversized {
                keep_last(&mut line.bytes, &available[..taken]);
            } else {
                line.bytes.extend_from_slice(&available[..taken]);
            }
            reader.consume(taken);
            if end.is_some() || taken == 0 {
                return Ok(line);
            }
        }
    }

    /// Moves the mark past `line`. After a line that is not accepted, the stream is of no further use.
    pub(crate) fn accept(&mut self, line: &Line) {
        self.offset += line.length;
        keep_last(&mut self.recent, &line.bytes);
    }
}

impl Line {
    pub(crate) fn length(&self) -> usize {
        usize::try_from(self.length).unwrap_or(usize::MAX)
    }
}

fn keep_last(recent: &mut Vec<u8>, more: &[u8]) {
    let more = &more[more.len().saturating_sub(FINGERPRINT_BYTES)..];
    recent.drain(..(recent.len() + more.len()).saturating_sub(FINGERPRINT_BYTES));
    recent.extend_from_slice(more);
}

impl Input {
    fn reader(&mut self) -> &mut dyn BufRead {
        match self {
            Self::Plain(file) => file,
            Self::Decoded(text) => text,
        }
    }
}

/// Fails at its limit, where a plain `Take` would seem to end.
struct Bounded<R>(io::Take<R>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            return Err(io::Error::other(format!("it expands to more than {} times its size", limits::EXPANSION)));
        }
        self.0.read(buffer)
    }
}

/// Gives UTF-8. Half a character at the end of the file is held back, as the writer may yet complete it.
struct Utf16 {
    file: File,
    decoder: encoding_rs::Decoder,
    ready: Cursor<Vec<u8>>,
}

impl Read for Utf16 {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut units = [0; 8192];
        while self.ready.fill_buf()?.is_empty() {
            let count = self.file.read(&mut units)?;
            if count == 0 {
                break;
            }
            // Two bytes give at most three, so all of the input is used.
            let mut text = String::with_capacity(2 * count + 16);
            let _ = self.decoder.decode_to_string(&units[..count], &mut text, false);
            self.ready = Cursor::new(text.into_bytes());
        }
        self.ready.read(buffer)
    }
}

/// Visits each line of a file that is no transcript, by its number.
pub(crate) fn each_line(path: &Path, mut visit: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
    let mut stream = Stream::open(path).at("read", path)?;
    for number in 1.. {
        let line = stream.next_line(Vec::new()).at("read", path)?;
        if line.is_oversized {
            return Err(Error::invalid(format!(
                "line {number} is longer than {} MiB",
                limits::TRANSCRIPT_LINE_BYTES >> 20
            )));
        } else if line.bytes.is_empty() {
            break;
        }
        visit(number, &crate::base::text::decode(&line.bytes))?;
    }
    Ok(())
}

/// Whether the first bytes of the file name `folder`, as a header with the working directory does.
pub(crate) fn start_mentions(path: &Path, folder: &Path) -> bool {
    let mut start = Vec::with_capacity(2048);
    let escaped = folder.to_string_lossy().replace('\\', r"\\");
    File::open(path).and_then(|file| file.take(2048).read_to_end(&mut start)).is_ok()
        && memchr::memmem::find(&start, escaped.as_bytes()).is_some()
}

/// The first `cwd` near the start of a plain transcript. Inside a JSON string, the quotes would be escaped.
pub(crate) fn first_cwd(path: &Path) -> Option<String> {
    const KEY: &[u8] = b"\"cwd\":";
    let mut start = Vec::new();
    File::open(path).ok()?.take(BUFFER_BYTES as u64).read_to_end(&mut start).ok()?;
    let value = &start[memchr::memmem::find(&start, KEY)? + KEY.len()..];
    serde_json::Deserializer::from_slice(value).into_iter().next()?.ok()
}
