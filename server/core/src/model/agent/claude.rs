//! Claude Code, as `claude --print`.

use std::process::Command;

use serde_json::{Value, json};

use super::{AgentOutput, Launch, Recipe, SERVER};
use crate::base::error::{IoContext, Result};
use crate::model::api::Anthropic;

pub(in crate::model) struct Claude;

impl Recipe for Claude {
    const PROGRAM: &str = "claude";

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<String> {
        let servers = launch.server.as_ref().map_or(json!({}), |server| {
            let command = server.program.to_string_lossy();
            let args = &server.arguments;
            let env = &server.environment;
            json!({ SERVER: { "command": command, "args": args, "env": env, "alwaysLoad": true } })
        });
        // Not `--bare`, which would also switch off a subscription's login.
        command.args(["--print", "--verbose", "--output-format", "stream-json", "--no-session-persistence"]);
        command.args(["--tools", "", "--disable-slash-commands", "--strict-mcp-config"]);
        command.args(["--allowedTools", &format!("mcp__{SERVER}"), "--permission-mode", "dontAsk"]);
        // Files, since Windows starts it through a batch file, whose arguments cannot hold such text.
        for (flag, content) in [
            ("--mcp-config", json!({ "mcpServers": servers }).to_string()),
            ("--settings", json!({ "disableAllHooks": true, "autoMemoryEnabled": false }).to_string()),
            ("--system-prompt-file", launch.question.system.to_owned()),
        ] {
            let path = launch.scratch.join(flag.trim_start_matches('-'));
            std::fs::write(&path, content).at("write", &path)?;
            command.arg(flag).arg(path);
        }
        command.env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
        Ok(launch.question.prompt.to_owned())
    }

    fn read(&self, event: &Value, heard: &mut AgentOutput) {
        match event["type"].as_str() {
            Some("system") if event["mcp_servers"][0]["status"] == "failed" => {
                heard.failure = Some("it could not start dreamkeep's server".to_owned());
            }
            // Each block of a message repeats the message's usage.
            Some("assistant") if event["message"]["id"] != heard.counted => {
                heard.counted = event["message"]["id"].clone();
                heard.tokens = heard.tokens.saturating_add(Anthropic::tokens(&event["message"]["usage"]));
            }
            Some("result") => {
                heard.tokens = heard.tokens.max(Anthropic::tokens(&event["usage"]));
                heard.text = event["result"].as_str().unwrap_or_default().to_owned();
                heard.is_finished = event["is_error"] != true;
                if event["stop_reason"] == "max_tokens" {
                    heard.failure = Some("its answer was cut short".to_owned());
                } else if !heard.is_finished {
                    heard.failure = Some(event["result"].as_str().map_or(event["subtype"].to_string(), str::to_owned));
                }
            }
            _ => {}
        }
    }
}
