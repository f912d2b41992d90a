//! Reads JSON requests, one a line, and turns away those that are too long or too deep to be parsed.

use std::io::{self, BufRead, Read};

use dreamkeep_core::{Error, limits};
use serde::Deserialize;
use serde_json::Value;

/// What the JSON parser allows.
const DEEPEST: usize = 128;

pub struct Refusal {
    /// Null where the request has none.
    pub id: Value,
    pub error: Error,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    id: Value,
}

/// The lines of `input`, each with its end.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = Result<Vec<u8>, Refusal>> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line).ok()?;
        if line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n") {
            // Some clients put the id last. Passing over the other values keeps none of them.
            let mut rest = RestOfLine { input: &mut input, is_done: false };
            let envelope = serde_json::from_reader(io::BufReader::new(line.chain(&mut rest)));
            io::copy(&mut rest, &mut io::sink()).ok()?;
            let id = envelope.map_or(Value::Null, |Envelope { id }| id);
            return Some(Err(Refusal { id, error: limits::oversized_request() }));
        }
        if line.iter().filter(|byte| b"[{".contains(byte)).count() >= DEEPEST
            && let Ok(Envelope { id }) = serde_json::from_slice(&line)
            && let Err(cause) = serde_json::from_slice::<Value>(&line)
        {
            let error = Error::invalid(format!("the request cannot be read: {cause}"));
            return Some(Err(Refusal { id, error: error.hint(format!("nest it less than {DEEPEST} levels deep")) }));
        }
        (!line.is_empty()).then_some(Ok(line))
    })
}

struct RestOfLine<R> {
    input: R,
    is_done: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_done {
            return Ok(0);
        }
        let mut piece = Vec::new();
        self.input.by_ref().take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        self.is_done = piece.ends_with(b"\n");
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
