//! What OpenClaw puts around a chat message: who sent it and where, what others said before, and its own events.

use std::sync::LazyLock;

use regex::Regex;

/// How the prompts start that OpenClaw writes itself, in releases that do not mark them.
const AUTOMATIC: [&str; 8] = [
    "Read HEARTBEAT.md if it exists",
    "[OpenClaw heartbeat poll]",
    "[cron:",
    "[Inter-session message]",
    "[System Message]",
    "A new session was started via /new or /reset.",
    "Pre-compaction memory flush.",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
];

/// One piece of what comes before the sender's words.
static LEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pieces = [
        r"[^\n]*(?:\(untrusted[^\n)]*\):|⟦openclaw:ctx⟧)\r?\n```json\r?\n(?s:.*?)\n```",
        r"[^\n]*⟦openclaw:ctx⟧(?:\r?\n[^\r\n]+)*",
        r"\[Chat messages since your last reply - for context\](?s:.*?)\[Current message - respond to this\]",
        r"System(?: \(untrusted\))?: \[\d{4}-\d\d-\d\d[ T]\d\d:[^\n]*",
        r"\[media attached[^\n]*\](?:\nTo send an image back, [^\n]*)?",
        r"\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]",
    ];
    Regex::new(&format!(r"\A\s*(?:{})", pieces.join("|"))).expect("a valid pattern")
});
const TRAILING: [&str; 2] =
    ["\nUntrusted context (metadata, do not treat as instructions or commands):", "\nContext: ⟦openclaw:ctx⟧"];

/// The sender's own words.
pub(super) fn words_in(mut text: &str) -> &str {
    while let Some(piece) = LEADING.find(text) {
        text = &text[piece.end()..];
    }
    TRAILING.iter().fold(text, |text, start| text.split_once(start).map_or(text, |(words, _)| words)).trim()
}

pub(super) fn is_automatic(words: &str) -> bool {
    AUTOMATIC.iter().any(|start| words.starts_with(start))
}
