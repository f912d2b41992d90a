//! Just enough HTTP/1.1 to send any headers at all, and to read a stream of events.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use crate::DEADLINE;

pub struct Response {
    pub status: u16,
    headers: Vec<(String, String)>,
    body: Box<dyn BufRead + Send>,
}

/// Sends one request on a new connection. `Host` and `Content-Length` are added unless `headers` has them.
pub fn send(address: SocketAddr, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Response {
    let host = address.to_string();
    let length = body.len().to_string();
    let defaults = [("Host", host.as_str()), ("Content-Length", &length), ("Connection", "close")];
    let missing = defaults.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
    let head: String = missing.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream.write_all(format!("{method} {path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).unwrap();

    let mut stream = BufReader::new(stream);
    let mut lines = (&mut stream).lines().map(Result::unwrap);
    let status = lines.next().expect("a status line").split(' ').nth(1).unwrap().parse().unwrap();
    let header = |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let headers: Vec<(String, String)> = lines.map_while(header).collect();
    let is_chunked = headers.iter().any(|(name, value)| name == "transfer-encoding" && value == "chunked");
    let body: Box<dyn BufRead + Send> =
        if is_chunked { Box::new(BufReader::new(Chunks { stream, left: 0 })) } else { Box::new(stream) };
    Response { status, headers, body }
}

impl Response {
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn text(self) -> String {
        io::read_to_string(self.body).unwrap()
    }

    /// The data of each server-sent event as it arrives, or else the lines of a plain body.
    pub fn messages(self) -> impl Iterator<Item = String> + Send {
        let is_stream = self.header("content-type").is_some_and(|kind| kind.starts_with("text/event-stream"));
        let prefix = if is_stream { "data:" } else { "" };
        let lines = self.body.lines().map_while(Result::ok);
        lines.filter_map(move |line| Some(line.strip_prefix(prefix)?.trim().to_owned())).filter(|data| !data.is_empty())
    }
}

struct Chunks {
    stream: BufReader<TcpStream>,
    left: u64,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 {
            // The line end that closes a chunk reads as an empty line.
            let size = (&mut self.stream).lines().map_while(Result::ok).find(|line| !line.is_empty());
            self.left = size.map_or(Ok(0), |size| u64::from_str_radix(&size, 16)).map_err(io::Error::other)?;
        }
        let count = (&mut self.stream).take(self.left).read(buffer)?;
        self.left -= count as u64;
        Ok(count)
    }
}
