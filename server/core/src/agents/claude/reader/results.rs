//! Tool results that hold the user's words, or that stand for a file.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::agents::{json, lines, replies};
use crate::base::limits;

pub(super) const QUESTION_TOOL: &str = "AskUserQuestion";
const REFUSALS: [&str; 2] =
    ["The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied."];
const ADVICE_TO_MODEL: &str = "\n\nNote: The user's next message may contain a correction";

/// The client's sentence and the user's words in a failed result, if it is a refusal with a reason.
pub(super) fn refusal<'a>(tool: &str, text: &'a str) -> Option<(&'a str, String)> {
    let (sentence, words) = text.split_once("he user said:")?;
    if sentence.contains('\n') || !REFUSALS.iter().any(|start| sentence.starts_with(start)) {
        return None;
    }
    let words = words.rsplit_once(ADVICE_TO_MODEL).map_or(words, |(words, _)| words);
    let words = match words.split_once("Questions asked").filter(|_| tool == QUESTION_TOOL) {
        // The user left the questions to talk about them, and the client lists what was answered so far.
        Some((_, list)) => {
            replies::joined(list.split("\n- \"").filter_map(|item| Some(item.split_once("\n  Answer: ")?.1.to_owned())))
        }
        None => words.to_owned(),
    };
    let sentence = sentence.rfind(". ").map_or(sentence, |end| &sentence[..=end]);
    (!words.trim().is_empty()).then_some((sentence, words))
}

/// The answers, each with the user's note on it, in the result of the question tool that the record `line` holds.
pub(super) fn answers(line: &[u8], text: &str) -> String {
    let record: Value = json::parse(line).unwrap_or_default();
    let result = &record["toolUseResult"];
    let Some(answers) = result["answers"].as_object() else { return replies::in_sentence(text) };
    let notes = result["annotations"].as_object().into_iter().flatten();
    let notes = notes.map(|(question, annotation)| (question, &annotation["notes"]));
    let mut said: Vec<_> = answers.iter().chain(notes).collect();
    said.sort_by_key(|(question, _)| text.find(question.as_str()));
    said.dedup();
    replies::joined(said.into_iter().map(|(_, words)| replies::lines_of(words)))
}

/// The name of the file that `text` is a preview of.
pub(super) fn saved_name(text: &str) -> Option<&str> {
    let notice = text.strip_prefix("<persisted-output>")?.trim_start().lines().next()?;
    notice.split_once("saved to: ")?.1.trim_end().rsplit(['/', '\\']).next()
}

/// The output that was saved as `name`. Any tool can print a path, so only the session's own folder is looked in,
/// and no link is followed.
pub(super) fn saved_output(transcript: &Path, name: &str) -> Option<String> {
    let subagents = transcript.ancestors().take(4).find(|folder| folder.ends_with("subagents"));
    let session = match subagents {
        Some(folder) => folder.parent()?.to_owned(),
        None => transcript.with_file_name(lines::stem(transcript)),
    };
    let folder = session.join("tool-results");
    let path = folder.join(Path::new(name).file_name()?);
    if !fs::symlink_metadata(&folder).ok()?.is_dir() || !fs::symlink_metadata(&path).ok()?.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(&path).ok()?.take(limits::TRANSCRIPT_LINE_BYTES as u64).read_to_end(&mut bytes).ok()?;
    // A result that came in parts is saved as their list.
    let parts = name.ends_with(".json").then(|| json::parse::<Value>(&bytes)).flatten();
    let parts = parts.filter(|parts| parts[0]["type"] == "text");
    Some(parts.map_or_else(|| String::from_utf8_lossy(&bytes).into_owned(), |parts| json::text(&parts).into_owned()))
}
