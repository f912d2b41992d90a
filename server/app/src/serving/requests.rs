//! Reads JSON requests, so that each one is either parsed or turned away with a reason.

use std::io::{self, BufRead, Read};

use axum::body::Body;
use axum::extract::Request;
use dreamkeep_core::{Error, limits, text};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

pub struct Refusal {
    /// `None` for a notification, and null where the id cannot be read.
    pub id: Option<Value>,
    pub error: Error,
}

/// The requests in `input`, one a line.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = Result<Value, Refusal>> {
    let warn = |cause| tracing::warn!("cannot read further requests: {cause}");
    std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line).map_err(warn).ok()?;
            if line.is_empty() {
                return None;
            }
            if line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n") {
                let mut rest = RestOfLine { input: &mut input, is_done: false };
                let id = id_in(io::BufReader::new(line.chain(&mut rest)));
                io::copy(&mut rest, &mut io::sink()).map_err(warn).ok()?;
                return Some(Err(Refusal { id, error: limits::oversized_request() }));
            }
            text::replace_lone_surrogates(&mut line);
            let json = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !json.is_empty() {
                return Some(serde_json::from_slice(json).map_err(|cause| {
                    Refusal {
                        id: id_in(json),
                        error: Error::invalid(format!("the request cannot be read: {cause}"))
                            .hint("send one line of JSON in UTF-8, nested less than 128 levels deep"),
                    }
                }));
            }
        }
    })
}

/// The same request over HTTP, with no lone surrogate in its body. Fails where the body is too long or breaks off.
pub async fn without_lone_surrogates(request: Request) -> Result<Request, Error> {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, limits::REQUEST_BYTES).await;
    let mut body = Vec::from(body.map_err(|_| limits::oversized_request())?);
    text::replace_lone_surrogates(&mut body);
    Ok(Request::from_parts(parts, Body::from(body)))
}

/// The id of a request that cannot be parsed as a whole. Some clients put it last, so all else is passed over.
fn id_in(request: impl Read) -> Option<Value> {
    let mut id = None;
    let is_object = serde_json::Deserializer::from_reader(request).deserialize_map(IdFinder(&mut id)).is_ok();
    id.or((!is_object).then_some(Value::Null))
}

/// Keeps the id even where the text after it is broken.
struct IdFinder<'a>(&'a mut Option<Value>);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a request")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<(), M::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "id" {
                *self.0 = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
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
