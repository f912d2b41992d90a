//! Claude Code: `projects/<folder>/<session>.jsonl`, and sub-agents in `<session>/subagents/`.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Speaker;
use super::batch::{self, Batch, Copies, Header, Record};
use super::calls::Calls;
use super::json;
use super::lines::{self, LineFormat};
use crate::base::disk;

/// Record types that hold no conversation, or only repeat it.
const NOISE: [&str; 24] = [
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attachment",
    "call-started",
    "cost-state",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tag",
    "tools-used",
    "worktree-state",
];
/// The client writes these in the user's name.
const NOT_TYPED: [&str; 4] = ["<command-name>", "<command-message>", "<local-command-", "[Request interrupted by user"];
/// Pairs a command that the user ran with `!` with its output, as the two have no id.
const USER_COMMAND: &str = "!";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Claude {
    header: Option<Header>,
    /// The first time in the file. A fork may write one of its own before the records that it copies.
    first_time: Option<i64>,
    title: Option<String>,
    has_custom_title: bool,
    calls: Calls,
}

/// Only the fields that are used, so that the rest is passed over without being built.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    uuid: Option<String>,
    session_id: Option<String>,
    timestamp: Value,
    cwd: Option<String>,
    git_branch: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    forked_from: Value,
    ai_title: Option<String>,
    custom_title: Option<String>,
    message: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Value,
}

impl LineFormat for Claude {
    fn read_line(&mut self, bytes: &[u8], path: &Path, batch: &mut Batch) -> Option<()> {
        if self.first_time.is_some() && starts_as_noise(bytes) {
            return Some(());
        }
        let Some(line) = json::parse::<Line>(bytes) else {
            // Another type of record is free to use our field names in other ways.
            let value: Value = json::parse(bytes)?;
            let kind = value["type"].as_str().filter(|kind| !matches!(*kind, "user" | "assistant"))?;
            if !NOISE.contains(&kind) {
                batch.count_unknown(kind);
            }
            return Some(());
        };
        let time = json::millis(&line.timestamp);
        // A marked copy has its parent's times, and must still count as the younger.
        self.first_time = self.first_time.or(time.map(|time| time + i64::from(!line.forked_from.is_null())));
        match line.r#type.as_str() {
            "user" | "assistant" => self.read_message(&line, time, path, batch),
            "custom-title" => {
                self.has_custom_title = true;
                self.set_title(line.custom_title);
            }
            "ai-title" if !self.has_custom_title => self.set_title(line.ai_title),
            kind if kind == "ai-title" || NOISE.contains(&kind) => {}
            kind => batch.count_unknown(kind),
        }
        Some(())
    }

    fn header(&self) -> Option<&Header> {
        self.header.as_ref()
    }
}

impl Claude {
    fn set_title(&mut self, title: Option<String>) {
        self.title = title.as_deref().and_then(batch::label);
        if let Some(header) = &mut self.header {
            header.title.clone_from(&self.title);
        }
    }

    fn header_for(&mut self, line: &Line, time: Option<i64>, path: &Path) -> Header {
        let stem = lines::stem(path);
        let recorded = line.session_id.clone().filter(|id| !id.is_empty());
        let (native_id, parent) = match recorded {
            // A sub-agent's records carry the id of its parent.
            Some(parent) if stem.starts_with("agent-") => (format!("{parent}/{stem}"), Some(parent)),
            Some(id) => (id, None),
            None => self.header.as_ref().map_or((stem, None), |h| (h.native_id.clone(), h.parent.clone())),
        };
        let mut header = match self.header.take() {
            Some(header) if header.native_id == native_id => header,
            previous => Header {
                native_id,
                parent,
                directory: line.cwd.clone().unwrap_or_else(|| lines::folder_of(path)),
                title: self.title.clone(),
                born: if previous.is_some() { time } else { self.first_time },
                file_created: path.metadata().and_then(|m| m.created().or(m.modified())).map_or(0, disk::nanoseconds),
                ..Header::default()
            },
        };
        if line.git_branch != header.branch {
            header.branch = line.git_branch.as_deref().and_then(batch::label).or(header.branch);
        }
        header
    }

    fn read_message(&mut self, line: &Line, time: Option<i64>, path: &Path, batch: &mut Batch) {
        let header = self.header_for(line, time, path);
        let is_written_by_client =
            [line.is_meta, line.is_compact_summary, line.is_api_error_message].contains(&Some(true));
        if let Some(message) = line.message.as_ref().filter(|_| !is_written_by_client) {
            let mut record = Record::new(line.uuid.as_deref().unwrap_or_default(), time);
            if !record.id.is_empty() {
                record.copies = Copies::Share(format!("{} {}", record.id, line.cwd.as_deref().unwrap_or_default()));
            }
            let text = json::text(&message.content);
            if line.r#type == "assistant" {
                record.message(0, Speaker::Assistant, &text);
            } else {
                let speaker = if line.is_sidechain == Some(true) { Speaker::Assistant } else { header.prompter() };
                self.read_prompt(&mut record, speaker, text.trim_start());
            }
            for (index, block) in json::items(&message.content).iter().enumerate() {
                self.read_block(&mut record, index + 1, block, batch);
            }
            batch.add(&header, record);
        }
        self.header = Some(header);
    }

    fn read_prompt(&mut self, record: &mut Record, speaker: Speaker, text: &str) {
        if let Some(command) = text.strip_prefix("<bash-input>") {
            let arguments = json!({ "command": command.trim_end().trim_end_matches("</bash-input>") });
            self.calls.call(record, 0, USER_COMMAND, "Bash", &arguments);
        } else if text.starts_with("<bash-stdout>") || text.starts_with("<bash-stderr>") {
            let tags = ["<bash-stdout>", "</bash-stdout>", "<bash-stderr>", "</bash-stderr>"];
            let output = tags.into_iter().fold(text.to_owned(), |text, tag| text.replace(tag, "\n"));
            self.calls.result(record, 0, USER_COMMAND, &output, false);
        } else if !NOT_TYPED.iter().any(|start| text.starts_with(start)) {
            record.message(0, speaker, text);
        }
    }

    fn read_block(&mut self, record: &mut Record, slot: usize, block: &Value, batch: &mut Batch) {
        match json::string(block, "type") {
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                self.calls.call(record, slot, json::string(block, "id"), json::string(block, "name"), &block["input"]);
            }
            "tool_result" | "mcp_tool_result" => {
                let (id, failed) = (json::string(block, "tool_use_id"), block["is_error"] == true);
                self.calls.result(record, slot, id, &json::text(&block["content"]), failed);
            }
            "text" | "thinking" | "redacted_thinking" | "image" | "document" => {}
            kind => batch.count_unknown(&format!("content/{kind}")),
        }
    }
}

/// Most noise names its type first, and need not be parsed at all.
fn starts_as_noise(line: &[u8]) -> bool {
    let kind = line.strip_prefix(br#"{"type":""#).and_then(|rest| rest.split(|byte| *byte == b'"').next());
    kind.is_some_and(|kind| NOISE.iter().any(|noise| noise.as_bytes() == kind)) && line.ends_with(b"}")
}

/// Goes by the folder's name, which holds the letters and digits of the launch directory.
pub(super) fn seems_to_be_under(transcript: &Path, root: &Path) -> bool {
    let root = root.to_string_lossy();
    let dashed = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    let prefix: Vec<u8> = root.encode_utf16().take(200).map(dashed).collect();
    transcript.iter().any(|folder| folder.as_encoded_bytes().starts_with(&prefix))
}
