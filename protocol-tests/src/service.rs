//! A stand-in on loopback for an outside HTTP service.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    headers: Vec<(String, String)>,
    /// Null where it is no JSON.
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

pub struct Reply {
    status: u16,
    headers: String,
    body: String,
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: "content-type: application/json\r\n".into(), body: body.to_string() }
    }

    pub fn empty(status: u16) -> Self {
        Self { status, headers: String::new(), body: String::new() }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

/// Serves until the test program ends.
pub struct Service {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Service {
    /// Each request is answered on a thread of its own, so `answer` may wait.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let service = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let answer = Arc::new(answer);
        let requests = service.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let answer = answer.clone();
                let requests = requests.clone();
                std::thread::spawn(move || {
                    let request = read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    let Reply { status, headers, body } = answer(&request);
                    let length = body.len();
                    let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\nconnection: close");
                    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()
                });
            }
        });
        service
    }

    /// The requests since the last call of this.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut first = head.first()?.split(' ').map(str::to_owned);
    let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
    let mut request = Request {
        method: first.next()?,
        path: first.next()?,
        headers: headers.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect(),
        body: Value::Null,
    };
    let mut body = vec![0; request.header("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    request.body = serde_json::from_slice(&body).unwrap_or_default();
    Some(request)
}
