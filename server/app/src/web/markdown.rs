//! Markdown as a flat list of steps, from which the page builds elements. No HTML is ever made of a user's text.

use dreamkeep_core::limits;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

/// Browsers crash on very deep trees. What is nested deeper keeps its text and loses its form.
const DEEPEST: usize = 40;

/// A string is text, `{"tag": …}` opens an element, and null closes the latest.
pub fn steps(text: &str) -> Value {
    let (mut steps, mut depth) = (Vec::new(), 0_usize);
    let leaf = |tag: &str, text: &str| [json!({ "tag": tag }), json!(text), Value::Null];
    let mut options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    // Frontmatter would read as a rule and a heading.
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, text.starts_with("---"));
    if text.len() > limits::PARSED_BYTES {
        return leaf("pre", text).to_vec().into();
    }
    for event in Parser::new_ext(text, options) {
        match event {
            Event::Start(tag) => {
                depth += 1;
                steps.extend((depth <= DEEPEST).then(|| opening(&tag)));
            }
            Event::End(_) => {
                steps.extend((depth <= DEEPEST).then_some(Value::Null));
                depth = depth.saturating_sub(1);
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => steps.push(json!(&*text)),
            Event::Code(code) => steps.extend(leaf("code", &code)),
            Event::SoftBreak => steps.push(json!("\n")),
            Event::HardBreak => steps.extend(leaf("br", "")),
            Event::Rule => steps.extend(leaf("hr", "")),
            // The rest belong to extensions that are off.
            _ => {}
        }
    }
    steps.into()
}

fn opening(tag: &Tag) -> Value {
    let name = match tag {
        // An image is shown as a link, since loading it would tell its host that the note was read.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => return json!({ "tag": "a", "to": &**dest_url }),
        Tag::List(Some(start)) => return json!({ "tag": "ol", "start": start }),
        // The page's own headings take the first two levels.
        Tag::Heading { level, .. } => ["h3", "h3", "h4", "h5", "h6", "h6"][*level as usize - 1],
        Tag::Paragraph => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    };
    json!({ "tag": name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_stays_text() {
        assert_eq!(steps("a <b>"), json!([{ "tag": "p" }, "a ", "<b>", null]));
    }

    #[test]
    fn frontmatter_is_shown_as_it_is() {
        assert_eq!(steps("---\nname: a\n---\n"), json!([{ "tag": "pre" }, "name: a\n", null]));
    }

    #[test]
    fn deep_nesting_is_flattened_and_keeps_its_text() {
        let steps = steps(&format!("{} deep", ">".repeat(5000)));
        assert_eq!((steps.as_array().map(Vec::len), &steps[DEEPEST]), (Some(2 * DEEPEST + 1), &json!("deep")));
    }
}
