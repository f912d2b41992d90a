//! A raw JSON-RPC client. It uses no SDK, so it sees exactly what is on the wire.

pub mod http;
mod network;
mod stdio;

use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::{DEADLINE, Json, Process};
pub use network::{HttpServer, TOKEN};

/// Clients cut or hide longer tool results, so every result is held against this.
const RESULT_CHARS: usize = 24_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Handshake {
    /// `initialize`, with this protocol version.
    Initialize(&'static str),
    /// `server/discover`; each request then describes the client in its `_meta`.
    Discover,
}

impl Handshake {
    pub const USUAL: Self = Self::Initialize("2025-11-25");

    pub fn version(self) -> &'static str {
        match self {
            Self::Initialize(version) => version,
            Self::Discover => "2026-07-28",
        }
    }
}

pub struct Client {
    /// The result of the handshake.
    pub greeting: Value,
    /// What has arrived and was not waited for.
    pub unclaimed: Vec<Value>,
    handshake: Handshake,
    send: Box<dyn FnMut(&str) + Send>,
    inbox: Receiver<String>,
    requests: u64,
    process: Option<Process>,
}

#[derive(Debug)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    pub structured: Option<Value>,
}

impl Client {
    fn connect(
        handshake: Handshake,
        send: impl FnMut(&str) + Send + 'static,
        inbox: Receiver<String>,
        process: Option<Process>,
    ) -> Self {
        let send = Box::new(send);
        let unclaimed = Vec::new();
        let mut client = Self { greeting: Value::Null, unclaimed, handshake, send, inbox, requests: 0, process };
        if let Handshake::Initialize(version) = handshake {
            let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": client_info() });
            client.greeting = client.result("initialize", params);
            client.notify("notifications/initialized", json!({}));
        } else {
            client.greeting = client.result("server/discover", json!({}));
        }
        client
    }

    pub fn send_raw(&mut self, message: &str) {
        (self.send)(message);
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub fn start(&mut self, method: &str, mut params: Value) -> u64 {
        if self.handshake == Handshake::Discover {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = self.handshake.version().into();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = client_info();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        self.requests += 1;
        self.send_raw(
            &json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }).to_string(),
        );
        self.requests
    }

    /// The first message that `is_wanted`. Anything that is not JSON-RPC fails the test.
    #[track_caller]
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.unclaimed.iter().position(&is_wanted) {
                return self.unclaimed.remove(place);
            }
            let Ok(line) = self.inbox.recv_timeout(DEADLINE) else {
                panic!("no reply came; the server said {:?}", self.process.as_ref().map(Process::stderr));
            };
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            assert_eq!(message["jsonrpc"], "2.0", "not a protocol message: {line}");
            self.unclaimed.push(message);
        }
    }

    /// The whole response, be it a result or an error.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        self.wait_for(|message| message["id"] == id)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    pub fn tools(&mut self) -> Value {
        self.result("tools/list", json!({}))["tools"].take()
    }

    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        let result = self.result("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = result["content"].each("text").join("\n");
        assert!(text.chars().count() <= RESULT_CHARS, "{tool} gave {} characters", text.chars().count());
        ToolResult { text, is_error: result["isError"] == true, structured: result.get("structuredContent").cloned() }
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.try_call(tool, arguments);
        assert!(!result.is_error, "{tool}: {}", result.text);
        result.text
    }

    /// The data of a call that must succeed, from a server that was started with `--json`.
    #[track_caller]
    pub fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.try_call(tool, arguments);
        assert!(!result.is_error, "{tool}: {}", result.text);
        result.structured.expect("the result has structuredContent")
    }

    /// The text of a call that must give an error which the model can read.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.try_call(tool, arguments.clone());
        assert!(result.is_error, "{tool} took {:.300}: {:.300}", arguments.to_string(), result.text);
        result.text
    }

    /// The text of every page, following the cursor that each names, as a model would.
    #[track_caller]
    pub fn pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut pages = Vec::new();
        loop {
            let page = self.call(tool, arguments.clone());
            let cursor = page.rsplit_once("cursor \"").and_then(|(_, rest)| Some(rest.split_once('"')?.0.to_owned()));
            pages.push(page);
            let Some(cursor) = cursor else { return pages };
            assert_ne!(arguments["cursor"], cursor, "the cursor does not advance");
            arguments["cursor"] = cursor.into();
        }
    }
}

fn client_info() -> Value {
    json!({ "name": "protocol-tests", "version": "1" })
}
