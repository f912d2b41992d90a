//! Files as people save them give the same results as clean ones, or a message that names the cause.

use crate::prelude::*;

const NOTE: &str =
    "---\nname: Café port\ntype: feedback\nmodified: 2026-03-04\npinned: true\n---\n\nThe crème server is on 6380.\n";
const INDEX: &str = "# Mémoire\n\n- [Café port](port.md) — the brûlée one\n- [Other](other.md) — stays\nMy prose\n";

type Saving = fn(&str) -> Vec<u8>;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn decomposed(text: &str) -> String {
    text.replace('é', "e\u{301}").replace('è', "e\u{300}").replace('û', "u\u{302}")
}

/// Those that an edit must keep, to the byte.
const ENCODINGS: [(&str, Saving); 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("BOM", |text| format!("\u{FEFF}{text}").into()),
    ("UTF-16", |text| utf16(&format!("\u{FEFF}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes)),
    ("Windows-1252", |text| text.chars().map(|c| if c == '—' { 0x97 } else { u8::try_from(c).unwrap() }).collect()),
    ("CR", |text| text.replace('\n', "\r").into()),
];
const LAYOUTS: [(&str, Saving); 2] =
    [("decomposed", |text| decomposed(text).into()), ("blank lines on top", |text| format!("\n\n{text}").into())];

#[test]
fn notes_and_indexes_are_read_alike() {
    let titled: [(&str, Saving); 1] = [("a title on top", |text| format!("## Notes\n\n{text}").into())];
    for (name, save) in ENCODINGS.into_iter().chain(LAYOUTS).chain(titled) {
        let world = World::new();
        world.put("port.md", save(NOTE));
        world.put("other.md", "Text.\n");
        world.put("MEMORY.md", save(INDEX));
        let before = Tree::of(world.memory());
        for query in ["crème", "brûlée"] {
            let hit = &world.search(query, &[])[0];
            assert_eq!((hit["path"].text(), &hit["date"].text()[..10]), ("port.md", "2026-03-04"), "{name}");
        }
        assert_eq!(world.json(&["read-index"])["entries"].each("path"), ["port.md", "other.md"], "{name}");
        assert_has(&world.fails(&["forget", "port.md"]), "pinned");
        assert_eq!(world.json(&["dream"])["status"], "unchanged", "{name}");
        before.assert_same_as(world.memory());
    }
}

#[test]
fn an_edit_keeps_the_encoding_and_the_line_ends_of_notes_indexes_and_settings() {
    for (name, save) in ENCODINGS {
        let world = World::new();
        world.put("port.md", save(NOTE));
        world.put("other.md", "Text.\n");
        world.put("MEMORY.md", save(INDEX));
        world.succeeds(&["pin", "port.md", "--remove"]);
        world.succeeds(&["forget", "other.md"]);
        let saved = Tree::of(world.memory()).0;
        assert_eq!(saved["port.md"], save(&NOTE.replace("pinned: true\n", "")), "{name}");
        assert_eq!(saved["MEMORY.md"], save(&INDEX.replace("- [Other](other.md) — stays\n", "")), "{name}");

        let settings = world.home.join("dreamkeep/config/config.toml");
        let text = "# Réglages\n[dream]\nauto = \"off\"\n";
        files::write(&settings, save(text));
        if name == "CR" {
            assert_has(&world.fails(&["status"]), "config.toml");
            continue;
        }
        assert_eq!(world.succeeds(&["config", "get", "dream.auto"]), "off\n", "{name}");
        world.succeeds(&["config", "set", "dream.auto", "review"]);
        assert_eq!(fs::read(settings).unwrap(), save(&text.replace("off", "review")), "{name}");
    }
}

#[test]
fn transcripts_are_read_alike() {
    for (name, save) in ENCODINGS.into_iter().chain(LAYOUTS).filter(|(name, _)| *name != "CR") {
        let world = World::new();
        let mut talk = world.conversation("talk");
        let lines = talk.line("user", "Où est le café?".into()) + &talk.line("assistant", "Le café est là.".into());
        // The folder's name has an accent too, and stays as the system has it.
        files::write(&talk.path, save(&lines.replace("dév", "d\\u00e9v")));
        assert_eq!(world.grep("café", &[]).items().len(), 2, "{name}");
        assert_eq!(world.search("café", &[]).items().len(), 2, "{name}");
    }
}

#[test]
fn a_name_with_decomposed_accents_or_capitals_is_the_same_name() {
    let world = World::new();
    world.put(&decomposed("café.md"), "The old port is 6379.\n");
    world.put("LOUD.MD", "The walrus is loud.\n");
    world.put("logs/2026/03/2026-03-04.MD", "## 10:00 Walrus\n\nFed it.\n");
    world.put("MEMORY.md", "- [Café](café.md) — brûlée\n- [Loud](LOUD.MD)\n");
    assert_eq!(world.search("brûlée", &["--path", "café.md"]).items().len(), 1);
    assert_eq!(world.search("walrus", &[]).items().len(), 2);
    assert_eq!(world.json(&["compact"])["digests"].items().len(), 1);

    world.succeeds(&["remember", "The port is 6380.", "--path", "café.md"]);
    assert_eq!(world.read("MEMORY.md").lines().count(), 2);
    assert_eq!(world.remember("Café", "Another one.")["path"], "café-2.md");
    world.succeeds(&["forget", "café.md"]);
    assert_eq!(world.json(&["read-index"])["entries"].each("path"), ["LOUD.MD", "café-2.md"]);
}

#[test]
fn an_ambiguous_date_is_refused_and_dates_nothing() {
    let world = World::new();
    assert_has(&world.fails(&["search", "x", "--since", "01/02/2026"]), "2026-02-01 or 2026-01-02");
    let note = "---\nmodified: 01/02/2026\n---\nThe deploy broke yesterday.\n";
    world.put("deploy.md", note);
    assert_has(&world.run(&["search", "deploy"]).stderr, "`deploy.md`: under `modified`, `01/02/2026` is ambiguous");
    assert_has(&world.json(&["dream"])["rejected"].to_string(), "ambiguous");
    assert_eq!(world.read("deploy.md"), note);
    assert_has(&crate::doctor::findings(&world, "markdown"), "2026-02-01 or 2026-01-02");

    for date in ["4 March 2026", "4.3.26", "'2026/03/04'", "Mar 4, 2026 9:30 am"] {
        world.put("deploy.md", note.replace("01/02/2026", date));
        assert_eq!(world.search("deploy", &["--since", date, "--until", "2026-03-04"]).items().len(), 1, "{date}");
    }
}

#[test]
fn what_cannot_be_read_as_meant_is_named() {
    let world = World::new();
    world.put("mixed.md", [&b"Plain start, "[..], &utf16("and more", u16::to_le_bytes)].concat());
    files::write(world.home.join(".claude/settings.json"), r#"{"autoMemoryDirectory": "~/elsewhere",}"#);
    let said = world.run(&["search", "start"]).stderr;
    assert_has(&said, "`mixed.md`: it holds bytes that are not text, mixes two encodings");
    assert_has(&said, "`autoMemoryDirectory` is not followed");
    if cfg!(target_os = "linux") {
        world.put("memory.md", "- [Mixed](mixed.md)\n");
        assert_has(&world.run(&["search", "start"]).stderr, "rename it MEMORY.md");
    }
}

#[test]
fn a_file_in_another_encoding_is_named_and_never_rewritten() {
    let utf32: Vec<u8> = "\u{FEFF}# Notes\n".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    let unmarked = utf16("# Notes\n", u16::to_be_bytes);
    for bytes in [&b"The caf\xC3\xA9 opened yesterday.\nna\xEFve\n"[..], &unmarked, &utf32] {
        let world = World::new();
        ["MEMORY.md", "note.md"].iter().for_each(|path| world.put(path, bytes));
        let before = Tree::of(world.memory());
        assert_has(&crate::doctor::findings(&world, "markdown"), "`note.md`: it holds bytes that are not text");
        assert_has(&world.fails(&["remember", "端口"]), "save it as UTF-8");
        assert_has(&world.fails(&["remember", "New.", "--path", "note.md"]), "save it as UTF-8");
        world.succeeds(&["dream"]);
        before.assert_same_as(world.memory());
    }
}

#[test]
fn a_guessed_encoding_is_named_and_never_converted() {
    let world = World::new();
    world.put(
        "start.md",
        b"---\nname: Serwer w\xB3\xB9cza si\xEA p\xF3\x9Fniej\n---\nBaza ju\xBF dzia\xB3a. It broke yesterday.\n",
    );
    let before = Tree::of(world.memory()).0;
    let found = world.run(&["search", "baza"]);
    assert_has(&found.stdout, "już działa");
    assert_has(&found.stderr, "`start.md`: it is not UTF-8, and was read as windows-1250");
    assert_has(&world.fails(&["remember", "端口", "--path", "start.md"]), "save it as UTF-8");
    world.succeeds(&["dream"]);
    assert_eq!(Tree::of(world.memory()).0["start.md"], before["start.md"]);
}

#[test]
fn what_may_be_misread_is_copied_to_no_other_file() {
    let world = World::new();
    world.put("rent.md", b"# Rent\n\nIt is \xA3900.\n");
    world.put("mixed.md", b"# Menu\n\nThe caf\xC3\xA9 is na\xEFve.\n");
    world.put("wide.md", utf16("Plain words\n", u16::to_le_bytes));
    assert_has(&world.succeeds(&["expand", "rent.md"]), "£900");
    world.succeeds(&["dream"]);
    assert_eq!(world.read("MEMORY.md"), "- [mixed.md](mixed.md)\n- [Rent](rent.md)\n- [wide.md](wide.md)\n");
    assert_has(&world.fails(&["share", "rent.md"]), "save it as UTF-8");
}

#[test]
fn slips_on_the_command_line_are_refused() {
    let world = World::new();
    assert_has(&world.fails(&["remember", "--typo"]), "no flag");
    assert_has(&world.fails(&["config", "set", "--local", "daemon.tick_seconds", "5"]), "all projects");

    // Only a model's `finish` says that the worklist was judged.
    world.remember("Redis port", "The compose Redis listens on host port 6380.");
    world.remember("Redis port now", "The compose Redis listens on host port 6381.");
    assert_eq!(world.json(&["dream"])["worklist"].each("kind"), ["pair"]);
    assert_eq!(world.json(&["dream", "finish"])["worklist"].each("kind"), ["pair"]);
}

#[cfg(unix)]
#[test]
fn a_linked_memory_folder_works_and_a_broken_link_is_named() {
    use std::os::unix::fs::symlink;
    let world = World::new();
    let real = world.home.join("synced/memory");
    files::write(real.join("index.md"), "# Mine\n");
    fs::create_dir_all(world.claude_folder()).unwrap();
    symlink(&real, world.memory()).unwrap();
    symlink("index.md", real.join("MEMORY.md")).unwrap();
    symlink(&world.project, real.join("logs")).unwrap();
    world.remember("Redis port", "Redis listens on 6380.");
    assert!(world.memory().is_symlink() && real.join("MEMORY.md").is_symlink());
    assert_has(&files::read(real.join("index.md")), "(redis-port.md)");
    assert_has(&world.run(&["search", "6380"]).stderr, "`logs` is a link that leads outside");

    symlink("gone.md", real.join("alias.md")).unwrap();
    assert_has(&world.run(&["search", "6380"]).stderr, "`alias.md` is a link to a file that is missing");

    fs::rename(world.home.join("synced"), world.home.join("unmounted")).unwrap();
    assert_has(&world.run(&["search", "redis"]).stderr, "which is missing");
    assert_has(&world.fails(&["remember", "A fact."]), "which is missing");
}

#[cfg(unix)]
#[test]
fn permissions_outlive_edits_forgetting_and_undo() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    world.succeeds(&["config", "set", "dream.auto", "off"]);
    let settings = world.home.join("dreamkeep/config/config.toml");
    let files =
        [(world.memory().join("redis-port.md"), 0o600), (world.memory().join("MEMORY.md"), 0o664), (settings, 0o640)];
    files.iter().for_each(|(file, mode)| fs::set_permissions(file, fs::Permissions::from_mode(*mode)).unwrap());
    world.succeeds(&["remember", "Redis listens on 6381.", "--path", "redis-port.md"]);
    world.succeeds(&["forget", "redis-port.md"]);
    world.succeeds(&["undo"]);
    world.succeeds(&["config", "set", "dream.auto", "review"]);
    files.iter().for_each(|(file, mode)| assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, *mode));
}
