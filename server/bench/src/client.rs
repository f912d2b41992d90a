//! A minimal MCP client on stdio. Unlike the protocol tests' one it has no reader thread, which would be timed too.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::world::World;

pub struct Client {
    /// What the server tells an agent at the start.
    pub instructions: String,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Client {
    /// Starts `serve --json` and shakes hands.
    pub fn start(world: &World) -> Result<Self> {
        let mut child = world.command(&["serve", "--json"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = child.stdin.take().context("no input")?;
        let output = child.stdout.take().context("no output")?;
        let mut client = Self { instructions: String::new(), child, input, output: BufReader::new(output) };
        let greeting = client.request("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "bench", "version": "0" } }))?;
        client.instructions = greeting["instructions"].as_str().unwrap_or_default().to_owned();
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let result = self.try_request(method, params)?;
        ensure!(result["isError"] != true, "{method} failed: {result}");
        Ok(result)
    }

    /// Also gives a result that is a tool's error.
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        let mut reply: Value = serde_json::from_str(&line).context("the server gave no reply")?;
        ensure!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
        Ok(reply["result"].take())
    }

    /// The JSON of a tool's result.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        Ok(self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?["structuredContent"].take())
    }

    /// The hits for `query`.
    pub fn search(&mut self, query: &str, limit: usize) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(
            self.call("memory_search", json!({ "query": query, "limit": limit }))?["hits"].take(),
        )?)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
