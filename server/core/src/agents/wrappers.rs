//! Removes the tagged spans that must not be archived: what the user marked private, and what was injected.

use std::borrow::Cow;

const PRIVATE: usize = 0;
const NAMES: [&str; 21] = [
    "private",
    "dreamkeep-memory",
    "system-reminder",
    "system_reminder",
    "hook_context",
    "session_context",
    "state_snapshot",
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "subagent_notification",
    "oai-mem-citation",
    "task-notification",
    "user-prompt-submit-hook",
    "session-start-hook",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];
const MAX_ATTRIBUTE_BYTES: usize = 256;

struct Tag {
    name: usize,
    is_closing: bool,
    start: usize,
    end: usize,
}

/// `text` without the wrappers and their content.
///
/// A wrapper that is never closed runs to the end if it starts a line, as one cut short by a client does;
/// elsewhere it is only a mention. In text that `is_authored`, an unclosed `<private>` always runs to the end.
pub(crate) fn strip(text: &str, is_authored: bool) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let tags: Vec<Tag> = memchr::memchr2_iter(b'<', b'&', bytes).filter_map(|start| tag_at(bytes, start)).collect();
    let mut last_closing = [None; NAMES.len()];
    for (index, tag) in tags.iter().enumerate().filter(|(_, tag)| tag.is_closing) {
        last_closing[tag.name] = Some(index);
    }
    let (mut kept, mut position) = (String::new(), 0);
    for (index, tag) in tags.iter().enumerate() {
        if tag.is_closing || tag.start < position {
            continue;
        }
        let last = last_closing[tag.name].filter(|last| *last > index);
        let end = match last.map(|last| (closing(&tags[index..=last]), last)) {
            Some((Some(end), _)) => end,
            _ if tag.name == PRIVATE && is_authored => text.len(),
            Some((None, last)) => tags[last].end,
            None if tag.start == 0 || bytes[tag.start - 1] == b'\n' => text.len(),
            None => continue,
        };
        kept.push_str(&text[position..tag.start]);
        position = end;
    }
    if position == 0 { text.into() } else { (kept + &text[position..]).into() }
}

/// Where the wrapper that `tags` start with ends. Only `<private>` nests: the others may mention themselves.
fn closing(tags: &[Tag]) -> Option<usize> {
    let name = tags.first()?.name;
    let mut depth = 0;
    for tag in tags.iter().filter(|tag| tag.name == name) {
        depth += if tag.is_closing { -1 } else { 1 };
        if tag.is_closing && (depth == 0 || name != PRIVATE) {
            return Some(tag.end);
        }
    }
    None
}

/// One of our tags, plain or HTML-escaped, in any case.
fn tag_at(bytes: &[u8], start: usize) -> Option<Tag> {
    let (rest, bracket): (_, &[u8]) = match &bytes[start..] {
        [b'<', rest @ ..] => (rest, b">"),
        escaped => (escaped.strip_prefix(b"&lt;")?, b"&gt;"),
    };
    let (is_closing, rest) = rest.strip_prefix(b"/").map_or((false, rest), |rest| (true, rest));
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte)).count();
    let (word, rest) = rest.split_at(length);
    let name = NAMES.iter().position(|name| word.eq_ignore_ascii_case(name.as_bytes()))?;
    let attributes = memchr::memmem::find(&rest[..rest.len().min(MAX_ATTRIBUTE_BYTES)], bracket)?;
    let is_tag = match &rest[..attributes] {
        [] | [b' '] => true,
        [b' ', inner @ ..] => inner.contains(&b'=') && !inner.contains(&b'\n') && !inner.ends_with(b"/"),
        _ => false,
    };
    is_tag.then_some(Tag { name, is_closing, start, end: bytes.len() - rest.len() + attributes + bracket.len() })
}

#[cfg(test)]
mod tests {
    use super::strip;

    #[test]
    fn wrappers_go_and_the_text_around_them_stays() {
        for (text, kept) in [
            ("a <private>é</private>b<PRIVATE>y</Private>", "a b"),
            ("a<private>x<private>y</private>z</private>b", "ab"),
            ("a <private>never closed", "a "),
            ("a<private>x<private>y</private>z", "a"),
            ("&lt;dreamkeep-memory&gt;x&lt;/dreamkeep-memory&gt;b", "b"),
            ("<dreamkeep-memory project=\"shop\">use <private> tags</dreamkeep-memory>b", "b"),
            ("<system-reminder>about <system-reminder> tags</system-reminder>b", "b"),
            ("a\n<dreamkeep-memory>cut short", "a\n"),
            ("what is a <system-reminder> for?", "what is a <system-reminder> for?"),
            (
                "Vec<private_key> <private key> </private> a && b <",
                "Vec<private_key> <private key> </private> a && b <",
            ),
        ] {
            assert_eq!(strip(text, true), kept);
        }
    }

    #[test]
    fn a_log_that_prints_the_word_private_in_brackets_is_kept() {
        assert_eq!(strip("user <private> logged in", false), "user <private> logged in");
        assert_eq!(strip("a <private>x</private>b", false), "a b");
    }
}
