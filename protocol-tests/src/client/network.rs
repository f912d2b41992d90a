//! A server on loopback, and its two transports: streamable HTTP and legacy SSE.

use std::net::SocketAddr;
use std::process::Stdio;
use std::sync::mpsc::{self, Sender};

use serde_json::Value;

use super::{Client, Handshake, http};
use crate::{Process, World, eventually};

pub const TOKEN: &str = "open-sesame-for-tests";

pub struct HttpServer {
    pub address: SocketAddr,
    /// What its clients send.
    pub token: String,
    pub process: Process,
}

impl World {
    /// Starts a server that takes [`TOKEN`].
    pub fn serve_http(&self, flags: &[&str]) -> HttpServer {
        HttpServer::start(&self.with_variable("DREAMKEEP_TOKEN", Some(TOKEN)), flags)
    }
}

impl HttpServer {
    /// Starts a server on a free port, which it must announce along with the place of its token.
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let mut command = world.dreamkeep(&["serve", "--http", "127.0.0.1:0"]);
        let mut process = Process::spawn(command.args(flags).stdin(Stdio::null()).stdout(Stdio::null()));
        eventually("the server listens", || {
            assert!(!process.has_ended(), "{}", process.stderr());
            process.stderr().split_once("token").is_some_and(|(_, rest)| rest.contains('\n'))
        });
        let said = process.stderr();
        let address = said.split_once("http://").and_then(|(_, rest)| rest.split('/').next()?.parse().ok());
        Self { address: address.expect(&said), token: TOKEN.into(), process }
    }

    pub fn streamable(&self, handshake: Handshake) -> Client {
        Client::streamable(self.address, &self.token, handshake)
    }

    pub fn legacy_sse(&self) -> Client {
        let address = self.address;
        let bearer = format!("Bearer {}", self.token);
        let stream =
            http::send(address, "GET", "/sse", &[("Authorization", &bearer), ("Accept", "text/event-stream")], "");
        assert_eq!(stream.status, 200);
        let mut events = stream.messages();
        let endpoint = events.next().expect("the first event names the endpoint");
        let (outbox, inbox) = mpsc::channel();
        forward(events, outbox);
        let send = move |body: &str| {
            let headers = [("Authorization", bearer.as_str()), ("Content-Type", "application/json")];
            assert_eq!(http::send(address, "POST", &endpoint, &headers, body).status, 202);
        };
        Client::connect(Handshake::Initialize("2024-11-05"), send, inbox, None)
    }
}

impl Client {
    pub fn streamable(address: SocketAddr, token: &str, handshake: Handshake) -> Self {
        let bearer = format!("Bearer {token}");
        let (outbox, inbox) = mpsc::channel();
        let mut session: Option<String> = None;
        let send = move |body: &str| {
            let message: Value = serde_json::from_str(body).unwrap_or_default();
            let mut headers = vec![
                ("Authorization", bearer.as_str()),
                ("Content-Type", "application/json"),
                ("Accept", "application/json, text/event-stream"),
                ("MCP-Protocol-Version", handshake.version()),
            ];
            headers.extend(session.as_deref().map(|id| ("Mcp-Session-Id", id)));
            if handshake == Handshake::Discover {
                let params = &message["params"];
                headers.extend(message["method"].as_str().map(|method| ("Mcp-Method", method)));
                headers.extend(params["name"].as_str().or(params["uri"].as_str()).map(|name| ("Mcp-Name", name)));
            }
            let response = http::send(address, "POST", "/mcp", &headers, body);
            session = response.header("mcp-session-id").map(str::to_owned).or(session.take());
            forward(response.messages(), outbox.clone());
        };
        Self::connect(handshake, send, inbox, None)
    }
}

fn forward(mut messages: impl Iterator<Item = String> + Send + 'static, outbox: Sender<String>) {
    std::thread::spawn(move || messages.try_for_each(|message| outbox.send(message)));
}
