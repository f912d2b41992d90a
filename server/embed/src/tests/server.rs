//! A scripted HTTP server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: serde_json::Value,
}

#[derive(Default)]
pub struct Reply {
    pub status: u16,
    pub header: Option<String>,
    pub body: Vec<u8>,
    /// Closes the connection after this much of the body.
    pub cut_at: Option<usize>,
    /// Sends nothing until the client gives up.
    pub hangs: bool,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Reply {
        Reply { status, body: body.into(), ..Reply::default() }
    }

    pub fn with_header(self, header: &str) -> Reply {
        Reply { header: Some(header.to_owned()), ..self }
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` is also told how many requests came before.
    pub fn start(answer: impl Fn(&Request, usize) -> Reply + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for (count, stream) in listener.incoming().flatten().enumerate() {
                let request = read_request(&stream);
                let reply = answer(&request, count);
                requests.lock().unwrap().push(request);
                // A client that cancels is gone before the reply is written.
                let _ = write_reply(stream, reply);
            }
        });
        server
    }

    /// An address that a server of ours has just left.
    pub fn closed_url() -> String {
        format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let path = head[0].split(' ').nth(1).unwrap().to_owned();
    Request { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() }
}

fn write_reply(mut stream: TcpStream, reply: Reply) -> std::io::Result<()> {
    if reply.hangs {
        return stream.read_to_end(&mut Vec::new()).map(drop);
    }
    let status = reply.status;
    let length = reply.body.len();
    let header = reply.header.map_or_else(String::new, |header| header + "\r\n");
    let head = format!("HTTP/1.1 {status} \r\n{header}Content-Length: {length}\r\nConnection: close\r\n\r\n");
    stream.write_all(&[head.as_bytes(), &reply.body[..reply.cut_at.unwrap_or(length)]].concat())
}
