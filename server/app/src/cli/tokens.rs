//! `dreamkeep token`: its flags, and its results as text.

use clap::Subcommand;
use dreamkeep_core::memory::Grant;
use dreamkeep_core::{Memory, Result};
use serde_json::json;

use super::output::Output;

#[derive(Debug, Subcommand)]
pub enum TokenAction {
    /// Make a token for this project, and print it once
    #[command(
        after_help = "Examples:\n  dreamkeep token create cloud-agent\n  dreamkeep token create ci --role read-only --rate 60"
    )]
    Create {
        /// Whose it is. Their writes carry this name
        name: String,
        /// Which tools it may use
        #[arg(long, default_value = "agent", value_parser = ["agent", "read-only"])]
        role: String,
        /// Let it read this project's conversations and daily logs too
        #[arg(long)]
        sessions: bool,
        /// Requests a minute; 0 is no limit [default: the setting http.requests_per_minute]
        #[arg(long, value_name = "N")]
        rate: Option<u32>,
    },
    /// List the tokens of all projects
    #[command(after_help = "Example:\n  dreamkeep token list")]
    List,
    /// End a token, also in servers that are running
    #[command(after_help = "Example:\n  dreamkeep token revoke ci")]
    Revoke {
        /// As `token list` names it
        name: String,
    },
}

pub fn run(memory: &Memory, action: TokenAction, output: &Output) -> Result<()> {
    match action {
        TokenAction::Create { name, role, sessions, rate } => {
            let mut grant = Grant::default();
            (grant.name, grant.writes, grant.sessions, grant.rate) = (name, role == "agent", sessions, rate);
            let (grant, secret) = memory.create_token(grant)?;
            let mut result = json!(grant);
            result["token"] = secret.as_str().into();
            output.print(&result, &secret, &[format!("{}. The token is not shown again.", describe(&grant))])
        }
        TokenAction::List => {
            let tokens = memory.tokens()?;
            let lines: Vec<String> = tokens.iter().map(describe).collect();
            let text = if lines.is_empty() { "No tokens yet.".to_owned() } else { lines.join("\n") };
            output.print(&json!({ "tokens": tokens }), &text, &[])
        }
        TokenAction::Revoke { name } => {
            let grant = memory.revoke_token(&name)?;
            output.print(&grant, &format!("Revoked {}.", grant.name), &[])
        }
    }
}

fn describe(grant: &Grant) -> String {
    let sessions = if grant.sessions { "with" } else { "without" };
    format!("{}: {} in {}, {sessions} its sessions", grant.name, grant.role(), grant.project)
}
