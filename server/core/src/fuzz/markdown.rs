//! Notes and indexes: reading one and writing it back changes no byte, and an edit changes only its own part.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use encoding_rs::{UTF_8, UTF_16LE, WINDOWS_1252};

use crate::base::encoding::Encoding;
use crate::base::places::Places;
use crate::notes::{self, Anchor, Catalog, Changeset, Document, Frontmatter, MemoryDir, Note, Page, Pointer};
use crate::redact::redact;

fn in_every_encoding(texts: &[&str]) -> Vec<Vec<u8>> {
    let encodings = [Encoding::Marked(UTF_8), Encoding::Guessed(WINDOWS_1252), Encoding::Marked(UTF_16LE)];
    let others = encodings.map(|encoding| encoding.encode(&texts[0].replace('\n', "\r\n")));
    texts.iter().map(|text| Vec::from(*text)).chain(others).collect()
}

pub(super) fn notes() -> Vec<Vec<u8>> {
    in_every_encoding(&[
        "---\nname: Café\ndescription: \"Rule: retry\"\ntype: feedback\nmodified: 2026-12-21\npinned: true\n---\n\nText.\n",
        "# Title\n\n---\nname: 'It''s' # why\nmetadata:\n  type: user\n  when:\n    - path:*.rs\nsources: [a, b]\n...\nbody",
        "---\ndescription: >\n  one\n  two\nsupersedes:\n- a.md\n---\n## 09:30 Log\n<!-- session:a turns:sabc-1..2 -->\n",
        "## Keys\n```sh\n# no heading\nexport API_TOKEN=\"q8Zr2Lx9Vb4Nc7Mk\"\n```\nhttps://me:s3cr3tpw@host/\n[a](b.md)\n",
    ])
}

pub(super) fn indexes() -> Vec<Vec<u8>> {
    in_every_encoding(&[
        "# Memory\n\n## Build\n- [Café](café.md) — hook\n* **[B](<b c.md> \"t\")**: more\nprose\n",
        "1. [x] [A \\[1\\]](./a%20b.md#top) - hook\r- [More](MEMORY-2.md)\r\n<!--\n- [C](c.md)\n-->\n```\n- [D](d.md)",
        "- Group\n  - [[a#top|A]] — one\n    wrapped `b.md`\n- [B](b.md), [C][c] and [A](a.md)\n\n| N | S |\n|-|-|\n| [[d\\|D]] | e.md |\n\n[c]: c.md\n",
    ])
}

/// The document, unless it holds bytes that an edit refuses to lose.
fn round_trip(bytes: &[u8]) -> Option<Document> {
    let document = Some(Document::new(bytes.to_vec(), SystemTime::UNIX_EPOCH)).filter(Document::is_editable)?;
    assert_eq!(document.encode(&document.text), bytes);
    Some(document)
}

pub(super) fn check_note(bytes: &[u8]) {
    let Some(document) = round_trip(bytes) else { return };
    let text = &document.text;
    let note = Note::parse("a.md", &document);
    note.summary(&document);
    let block = Frontmatter::parse(text);
    for key in ["name", "description", "type", "modified"] {
        if let Some(value) = block.get(key) {
            assert_eq!(block.with_text(key, &value), *text);
        }
        let edited = block.with_text(key, "new: value");
        let new = Frontmatter::parse(&edited);
        assert_eq!(new.get(key).as_deref(), Some("new: value"), "{edited:?}");
        assert!(edited[new.body_start..].ends_with(&text[block.body_start..]), "{edited:?}");
        assert_eq!(new.get("pinned"), block.get("pinned"), "{edited:?}");
    }

    let mut end = 0;
    for entry in notes::entries(text, note.body_start) {
        assert!(end <= entry.span.start);
        end = entry.span.end;
        Anchor::find(&text[entry.span.clone()]).map(Anchor::turns);
        entry.time(None);
    }
    // What an agent was shown, and sends back as it was, is the file again or is refused.
    if let Ok(restored) = notes::restore_secrets(text, &redact(text)) {
        assert_eq!(restored, *text);
    }
}

pub(super) fn check_index(bytes: &[u8]) {
    let Some(document) = round_trip(bytes) else { return };
    let page = Page::parse("MEMORY.md", &document.text);
    assert_eq!(page.text(), document.text);
    notes::linked_paths(&document.text);
    check_unlinking(&page);
    for (line, pointer) in page.lines.iter().filter_map(|line| Some((line, line.pointer.as_ref()?))) {
        let path_of = |line: &str| Pointer::parse(line).and_then(|pointer| pointer.link.path);
        assert_eq!(path_of(&Pointer::line(&pointer.title, "é (1).md", &pointer.summary)).as_deref(), Some("é (1).md"));
        if pointer.link.path.is_some() {
            let redirected = Page::parse("", &pointer.redirect(line.text(), "new.md"));
            assert!(redirected.lines[0].paths().any(|path| path == "new.md"), "{line:?}");
        }
    }

    // No pointer is lost to a new one, however full the index is. That is slow to check, so one input in eight is.
    if !bytes.len().is_multiple_of(8) || page.has_conflict {
        return;
    }
    let paths = |catalog: &Catalog| {
        let pages = catalog.pages.iter().map(|page| Page::parse(&page.path, &page.text())).collect();
        let mut paths =
            Vec::from_iter(Catalog { pages, notices: Vec::new() }.pointers().map(|(path, _)| path.to_owned()));
        paths.sort();
        paths
    };
    let mut catalog = Catalog { pages: vec![page], notices: Vec::new() };
    let mut expected = paths(&catalog);
    let added = Vec::from_iter((0..notes::INDEX_LINES - 1).map(|number| format!("~{number}.md")));
    expected.extend(added.iter().cloned());
    expected.sort();
    let lines = Vec::from_iter(added.iter().map(|path| Pointer::line("New", path, "")));
    catalog.add(&Vec::from_iter(lines.iter().map(String::as_str)));
    let nowhere = Path::new("/no such folder");
    catalog.meet_caps(&mut Changeset::new(&MemoryDir::new(&Places::under(nowhere), nowhere, "")));
    assert_eq!(paths(&catalog), expected);
}

/// Taking one note out leaves a link to each of the others.
fn check_unlinking(page: &Page) {
    let mut page = page.clone();
    page.resolve_by_spelling(|_| None);
    let paths = |page: &Page| BTreeSet::from_iter(page.links().filter_map(|link| link.path.clone()));
    let mut others = paths(&page);
    let Some(gone) = others.pop_first() else { return };
    page.unlink(&|path| path == gone, &|_| true);
    assert!(others.is_subset(&paths(&page)), "{:?}", page.text());
}
