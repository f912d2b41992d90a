//! Forgiving access to the JSON in transcripts.

use std::borrow::Cow;

use chrono::DateTime;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::limits;

/// Arguments that say what a call does, and need no label.
const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "code"];

/// Parses `bytes`, which may be Windows-1252. The lone surrogates that JavaScript leaves when it cuts a string
/// become U+FFFD.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    if is_too_intricate(bytes) {
        return None;
    }
    serde_json::from_slice(bytes).ok().or_else(|| serde_json::from_slice(&mend(bytes)).ok())
}

/// Whether it has more values than the limit, going by its commas and brackets outside strings.
pub(super) fn is_too_intricate(bytes: &[u8]) -> bool {
    let mut in_string = false;
    let mut is_escaped = false;
    let starts_value = |byte: &&u8| {
        in_string ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !in_string && matches!(byte, b',' | b'[' | b'{')
    };
    bytes.len() > 2 * limits::JSON_VALUES && bytes.iter().filter(starts_value).count() > limits::JSON_VALUES
}

fn mend(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = crate::base::text::decode(bytes).into_bytes();
    crate::base::text::replace_lone_surrogates(&mut bytes);
    bytes
}

/// The string at `key`, or an empty one.
pub(super) fn string<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// The string at `key`, unless it is missing or empty.
pub(super) fn present<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value[key].as_str().filter(|text| !text.is_empty())
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An RFC 3339 time or a count of milliseconds, as the latter.
pub(super) fn millis(value: &Value) -> Option<i64> {
    match value {
        Value::String(text) => DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis()),
        other => other.as_i64().filter(|millis| DateTime::from_timestamp_millis(*millis).is_some()),
    }
}

/// The text of content that is a string or a list of parts. Images and thoughts give none.
pub(super) fn text(content: &Value) -> Cow<'_, str> {
    fn of_part(part: &Value) -> Option<&str> {
        let is_thought = part["thought"] == true || matches!(string(part, "type"), "thinking" | "reasoning");
        part.as_str().or_else(|| part["text"].as_str().filter(|_| !is_thought))
    }
    let texts: Vec<_> =
        content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter().filter_map(of_part).collect();
    match texts[..] {
        [only] => only.into(),
        _ => texts.join("\n").into(),
    }
}

/// A call's arguments as a person would write them: the command, then one `name: value` line each.
pub(super) fn readable(arguments: &Value) -> String {
    let mut lines = String::new();
    match arguments {
        Value::Object(fields) => {
            let (commands, others): (Vec<_>, Vec<_>) =
                fields.iter().partition(|(key, _)| COMMAND_KEYS.contains(&key.as_str()));
            commands.into_iter().for_each(|(_, value)| write_lines("", value, &mut lines));
            others.into_iter().for_each(|(key, value)| write_lines(key, value, &mut lines));
        }
        other => write_lines("", other, &mut lines),
    }
    lines
}

fn write_lines(key: &str, value: &Value, lines: &mut String) {
    let text = match value {
        Value::Null => return,
        Value::Object(fields) => return fields.iter().for_each(|(key, value)| write_lines(key, value, lines)),
        Value::Array(values) => return values.iter().for_each(|value| write_lines(key, value, lines)),
        Value::String(text) => Cow::from(text),
        scalar => scalar.to_string().into(),
    };
    if !key.is_empty() {
        // Capped, since a list repeats its name on every line.
        lines.extend([&key[..key.floor_char_boundary(64)], if text.contains('\n') { ":\n" } else { ": " }]);
    }
    lines.extend([&*text, "\n"]);
}
