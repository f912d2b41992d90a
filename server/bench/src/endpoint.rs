//! A stand-in for Ollama that answers with random vectors.
//!
//! Really embedding 200,000 passages takes hours, and scanning them takes the same time whatever they hold.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use anyhow::Result;
use serde_json::{Value, json};

const DIMENSIONS: usize = 384;

/// Serves on loopback until the process ends, and gives its address.
pub fn start() -> Result<String> {
    start_with(|_| None)
}

/// The same, where texts with one `subject` get one vector.
pub fn start_with(subject: fn(&str) -> Option<u64>) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(stream, subject))));
    Ok(url)
}

fn answer(mut stream: TcpStream, subject: fn(&str) -> Option<u64>) -> Result<()> {
    let mut reader = BufReader::new(&stream);
    let mut length = 0;
    let mut line = String::new();
    while reader.read_line(&mut line)? > 2 {
        length =
            line.to_lowercase().strip_prefix("content-length:").map_or(Ok(length), |value| value.trim().parse())?;
        line.clear();
    }
    let request: Value = serde_json::from_reader(reader.take(length))?;
    let vector = |text: &Value| {
        let mut random = text.as_str().and_then(subject).map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        (0..DIMENSIONS).map(|_| random.i8(..)).collect::<Vec<_>>()
    };
    let body =
        json!({ "embeddings": request["input"].as_array().into_iter().flatten().map(vector).collect::<Vec<_>>() })
            .to_string();
    let head = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.len()
    );
    Ok(stream.write_all((head + &body).as_bytes())?)
}
