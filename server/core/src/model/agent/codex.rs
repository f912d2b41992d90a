//! Codex, as `codex exec`.

use std::process::Command;

use serde_json::{Map, Value, json};

use super::{AgentOutput, Launch, Recipe, SERVER};
use crate::base::error::{Error, Result};
use crate::base::places::Places;
use crate::base::{disk, text};
use crate::model::{billed, count, tokens_in};

/// The user's settings are ignored, servers and hooks with them. These say how to reach the model, and are passed on.
const KEPT: [&str; 10] = [
    "model",
    "model_provider",
    "model_reasoning_effort",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "check_for_update_on_startup",
    "analytics",
];
const FEATURES_OFF: [&str; 11] = [
    "hooks",
    "shell_tool",
    "view_image",
    "apps",
    "plugins",
    "goals",
    "image_generation",
    "sleep_tool",
    "memories",
    "daemon_auto_start",
    "daemon_updates",
];
const TOKEN_VARIABLE: &str = "DREAMKEEP_CODEX_TOKEN";

pub(in crate::model) struct Codex {
    settings: Map<String, Value>,
    /// A token or a header from the settings goes by the environment, since any user can read a command line.
    secrets: Vec<(String, String)>,
}

impl Codex {
    pub(in crate::model) fn new(places: &Places) -> Result<Self> {
        let path = places.codex.join("config.toml");
        let user: Value = toml::from_str(&text::decode(&disk::read_if_present(&path)?.unwrap_or_default()))
            .map_err(|cause| Error::failed(format!("cannot read {}: {}", path.display(), cause.message())))?;
        let mut settings: Map<_, _> =
            KEPT.into_iter().filter_map(|key| Some((key.to_owned(), user.get(key)?.clone()))).collect();
        let mut secrets = Vec::new();
        if let Some(name) = user["model_provider"].as_str()
            && let Some(mut provider) = user["model_providers"][name].as_object().cloned()
        {
            if let Some(Value::String(written)) = provider.remove("experimental_bearer_token") {
                provider.insert("env_key".to_owned(), TOKEN_VARIABLE.into());
                secrets.push((TOKEN_VARIABLE.to_owned(), written));
            }
            if let Some(Value::Object(headers)) = provider.remove("http_headers") {
                let mut named =
                    provider.get("env_http_headers").and_then(Value::as_object).cloned().unwrap_or_default();
                for (header, value) in headers {
                    let variable = format!("{TOKEN_VARIABLE}_{}", secrets.len());
                    named.entry(header).or_insert(variable.clone().into());
                    secrets.push((variable, value.as_str().unwrap_or_default().to_owned()));
                }
                provider.insert("env_http_headers".to_owned(), named.into());
            }
            settings.insert("model_providers".to_owned(), json!({ name: provider }));
        }
        Ok(Self { settings, secrets })
    }
}

impl Recipe for Codex {
    const PROGRAM: &str = "codex";

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<String> {
        command.args(["exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules"]);
        // `apply_patch` cannot be switched off, and this sandbox refuses it.
        command.args(["--skip-git-repo-check", "--sandbox", "read-only"]);
        let mut settings = self.settings.clone();
        let fixed = [
            ("approval_policy", json!("never")),
            ("web_search", json!("disabled")),
            ("project_doc_max_bytes", json!(0)),
            ("agents.enabled", json!(false)),
        ];
        settings.extend(fixed.map(|(key, value)| (key.to_owned(), value)));
        settings.extend(FEATURES_OFF.map(|feature| (format!("features.{feature}"), json!(false))));
        settings.extend(launch.server.as_ref().map(|server| {
            let entry = json!({
                "command": server.program.to_string_lossy(),
                "args": server.arguments,
                "env": server.environment,
                "required": true,
                "default_tools_approval_mode": "approve",
            });
            (format!("mcp_servers.{SERVER}"), entry)
        }));
        for (key, value) in settings {
            let value = toml::Value::try_from(value)
                .map_err(|cause| Error::failed(format!("cannot pass `{key}` to Codex: {cause}")))?;
            command.arg("-c").arg(format!("{key}={value}"));
        }
        command.envs(self.secrets.iter().cloned());
        Ok(format!("{}\n\n{}", launch.question.system, launch.question.prompt))
    }

    fn read(&self, event: &Value, heard: &mut AgentOutput) {
        match event["type"].as_str() {
            Some("item.completed") => {
                // Codex counts only at the end, and the budget has to stop a run before that.
                heard.tokens = heard.tokens.saturating_add(tokens_in(event["item"].to_string().len()));
                if event["item"]["type"] == "agent_message" {
                    heard.text = event["item"]["text"].as_str().unwrap_or_default().to_owned();
                }
            }
            Some("turn.completed") => {
                let cached = count(event, &["/usage/cached_input_tokens"]);
                let fresh = count(event, &["/usage/input_tokens", "/usage/output_tokens"]).saturating_sub(cached);
                (heard.tokens, heard.is_finished) = (billed(fresh, cached), true);
            }
            Some("turn.failed") => heard.failure = event["error"]["message"].as_str().map(str::to_owned),
            _ => {}
        }
    }
}
