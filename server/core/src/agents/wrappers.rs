//! Removes the tagged spans that must not be archived: what the user marked private, and what was injected.

use std::borrow::Cow;

use super::Agent;

const PRIVATE: usize = 0;
const RECALLED: usize = 1;
/// The agents' own wrappers follow these in a list of names.
const OURS: [&str; 2] = ["private", "dreamkeep-memory"];
const MAX_ATTRIBUTE_BYTES: usize = 256;

struct Tag {
    name: usize,
    is_closing: bool,
    start: usize,
    end: usize,
}

/// `text` without our wrappers, those that `agents` add, and their content.
///
/// In text that `is_authored`, an unclosed `<private>` runs to the end, and so does recalled text that a client cut
/// short. Any other unclosed tag there is only a mention. In output, one that starts a line runs to the end.
pub(crate) fn strip<'a>(text: &'a str, agents: &[Agent], is_authored: bool) -> Cow<'a, str> {
    let bytes = text.as_bytes();
    let names: Vec<_> =
        OURS.iter().chain(agents.iter().flat_map(|agent| agent.adapter().wrappers())).copied().collect();
    let tags = memchr::memchr2_iter(b'<', b'&', bytes).filter_map(|start| tag_at(bytes, start, &names));
    let starts_line = |tag: &Tag| tag.start == 0 || bytes[tag.start - 1] == b'\n';
    let ends_line = |tag: &Tag| text[tag.end..].starts_with(['\r', '\n']);
    let mut tags: Vec<Tag> = tags.collect();
    // A mention must not pair with the end of a wrapper that the client adds after it.
    let mut is_reopened = vec![false; names.len()];
    tags.reverse();
    tags.retain(|tag| {
        let is_mention = (is_reopened[tag.name] && !ends_line(tag))
            || text[..tag.start].ends_with('`') && text[tag.end..].starts_with('`');
        is_reopened[tag.name] = !tag.is_closing && (is_reopened[tag.name] || starts_line(tag));
        tag.name == PRIVATE || tag.is_closing || !is_mention
    });
    tags.reverse();
    let mut last_closing = vec![None; names.len()];
    for (index, tag) in tags.iter().enumerate().filter(|(_, tag)| tag.is_closing) {
        last_closing[tag.name] = Some(index);
    }
    let mut kept = String::new();
    let mut position = 0;
    for (index, tag) in tags.iter().enumerate() {
        if tag.is_closing || tag.start < position {
            continue;
        }
        let last = last_closing[tag.name].filter(|last| *last > index);
        let end = match last.map(|last| (closing(&tags[index..=last]), last)) {
            Some((Some(end), _)) => end,
            _ if tag.name == PRIVATE && is_authored => text.len(),
            Some((None, last)) => tags[last].end,
            None if starts_line(tag) && (!is_authored || (tag.name == RECALLED && ends_line(tag))) => text.len(),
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

/// A tag with one of `names`, plain or HTML-escaped, in any case.
fn tag_at(bytes: &[u8], start: usize, names: &[&str]) -> Option<Tag> {
    let (rest, bracket): (_, &[u8]) = match &bytes[start..] {
        [b'<', rest @ ..] => (rest, b">"),
        escaped => (escaped.strip_prefix(b"&lt;")?, b"&gt;"),
    };
    let (is_closing, rest) = rest.strip_prefix(b"/").map_or((false, rest), |rest| (true, rest));
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte)).count();
    let (word, rest) = rest.split_at(length);
    let name = names.iter().position(|name| word.eq_ignore_ascii_case(name.as_bytes()))?;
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
    use super::{Agent, Cow};

    fn strip(text: &str, is_authored: bool) -> Cow<'_, str> {
        super::strip(text, &[Agent::ClaudeCode], is_authored)
    }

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
            ("a\n<dreamkeep-memory>\ncut short", "a\n"),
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
    fn a_mention_of_a_tag_takes_no_words_with_it() {
        for typed in [
            "why is\n<system-reminder> in my log?",
            "my log has\n<system-reminder>\nand no end",
            "<dreamkeep-memory> is new to me",
            "from `<system-reminder>` up to `</system-reminder>`",
        ] {
            assert_eq!(strip(typed, true), typed);
        }
        let typed = "is <system-reminder> or\n<system-reminder> right?\n";
        assert_eq!(strip(&format!("{typed}<system-reminder>\nadded\n</system-reminder>"), true), typed);
    }

    #[test]
    fn a_wrapper_goes_only_from_the_text_of_the_agent_that_adds_it() {
        let text = "a<user_instructions>b</user_instructions><hook_context>c</hook_context>";
        assert_eq!(strip(text, true), text);
        assert_eq!(super::strip(text, &[Agent::Codex], true), "a<hook_context>c</hook_context>");
        assert_eq!(super::strip(text, &[Agent::Gemini], true), "a<user_instructions>b</user_instructions>");
    }

    #[test]
    fn a_log_that_prints_the_word_private_in_brackets_is_kept() {
        assert_eq!(strip("user <private> logged in", false), "user <private> logged in");
        assert_eq!(strip("a <private>x</private>b", false), "a b");
    }
}
