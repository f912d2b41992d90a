//! Grep, held against a plain scan of the turns.

use std::cmp::Reverse;

use regex::RegexBuilder;

use super::*;
use crate::ErrorKind;

const SYLLABLES: [&str; 24] = [
    "ka",
    "KA",
    "\u{212A}a",
    "so",
    "ſo",
    "SO",
    "mi",
    "re",
    "tu",
    "é",
    "É",
    "ß",
    "ẞ",
    "σς",
    "Σ",
    "ош",
    "ОШ",
    "İ",
    "ı",
    "支",
    "😀",
    "7",
    ".",
    "(",
];

fn word(random: &mut fastrand::Rng) -> String {
    (0..2 + random.usize(..4)).map(|_| random.choice(SYLLABLES).unwrap()).collect()
}

/// Many small sessions whose times overlap and tie, and one of several blocks.
fn seeded_world(random: &mut fastrand::Rng) -> World {
    let mut world = World::new();
    for index in 0..24 {
        let session = format!("s{index}");
        let mut text = String::new();
        for turn in 0..8 {
            let mut words: String =
                (0..6).map(|_| word(random) + random.choice([" ", " ", "\n", "\r\n"]).unwrap()).collect();
            if index == 0 {
                words.insert_str(0, &"-".repeat(40_000));
            }
            let record =
                line(&session, random.usize(..60) as i64, random.choice(["user", "assistant"]).unwrap(), words.into());
            let record = record.replace("\"uuid\":\"", &format!("\"uuid\":\"{turn}"));
            text += &record.replace(SHOP, if index % 3 == 0 { "/other" } else { SHOP });
        }
        write(&world.transcript(&session), text);
    }
    world.import_cleanly();
    world
}

fn random_query(random: &mut fastrand::Rng, words: &[&str]) -> GrepQuery {
    let shapes = ["A", "^A", "A$", r"A\s+\S", "A|B", "(A)?B", "(?:A|B)+ ", "(?i)A", "(?-i:A)", "[kK7]a.*A", "(A){0}B"];
    let mut piece = || {
        let word: String =
            random.choice(words).unwrap().chars().skip(random.usize(..2)).take(2 + random.usize(..8)).collect();
        [word.to_uppercase(), word.to_lowercase(), word.clone(), word][random.usize(..4)].clone()
    };
    let a = piece();
    let b = piece();
    let regex = random.usize(..2) == 0;
    let fill = |part| match part {
        'A' => regex::escape(&a),
        'B' => regex::escape(&b),
        other => other.to_string(),
    };
    let mut time = || (random.usize(..5) == 0).then(|| clock::from_millis(START + 1000 * random.usize(..60) as i64));
    let since = time();
    let until = time();
    GrepQuery {
        pattern: if regex { random.choice(shapes).unwrap().chars().map(fill).collect() } else { a },
        regex,
        case_sensitive: random.usize(..3) == 0,
        speaker: random.choice([None, None, None, Some(Speaker::User)]).unwrap(),
        agent: random.choice([None, Some(Agent::ClaudeCode)]).unwrap(),
        since,
        until,
        directories: (random.usize(..4) == 0).then(|| vec![SHOP.to_owned()]),
        limit: random.choice([7, 50]).unwrap(),
        cursor: None,
    }
}

fn plain_scan(contents: &[(Session, Vec<Turn>)], query: &GrepQuery) -> Vec<String> {
    let literal =
        || Vec::from_iter(crate::base::text::spellings(&query.pattern).iter().map(|it| regex::escape(it))).join("|");
    let source = if query.regex { query.pattern.clone() } else { literal() };
    let regex = RegexBuilder::new(&source).case_insensitive(!query.case_sensitive).multi_line(true).crlf(true).build();
    let regex = regex.unwrap();
    let turns = contents.iter().flat_map(|(session, turns)| turns.iter().map(move |turn| (session, turn)));
    let mut found: Vec<_> = turns
        .filter(|(session, _)| query.directories.as_ref().is_none_or(|all| all.contains(&session.directory)))
        .filter(|(_, turn)| query.speaker.is_none_or(|speaker| speaker == turn.speaker))
        .filter(|(_, turn)| query.since.is_none_or(|at| turn.time >= at) && query.until.is_none_or(|at| turn.time < at))
        .filter(|(_, turn)| regex.is_match(&turn.text))
        .collect();
    found.sort_by_key(|(session, turn)| Reverse((turn.time, &session.id, turn.number)));
    found.into_iter().map(|(session, turn)| session.turn_id(turn.number)).collect()
}

#[test]
fn the_pages_of_grep_equal_a_plain_scan() {
    let mut random = fastrand::Rng::with_seed(0x5EED);
    let world = seeded_world(&mut random);
    assert!(world.count("blocks") > world.count("sessions"));
    let contents = world.contents();
    let turns = contents.iter().flat_map(|(_, turns)| turns);
    let words: Vec<_> = turns.flat_map(|turn| turn.text.trim_start_matches('-').split_whitespace()).collect();
    let mut with_matches = 0;
    for _ in 0..300 {
        let mut query = random_query(&mut random, &words);
        let mut paged = Vec::new();
        loop {
            let page = world.archive.grep(&query, &Unwatched).unwrap();
            assert!(page.warnings.is_empty() && (!page.truncated || page.matches.len() == query.limit));
            query.cursor = page.matches.last().map(|last| last.cursor.clone());
            paged.extend(page.matches.into_iter().map(|found| found.id));
            if !page.truncated {
                break;
            }
        }
        assert_eq!(paged, plain_scan(&contents, &query), "{query:?}");
        with_matches += usize::from(!paged.is_empty());
    }
    assert!(with_matches > 100, "{with_matches}");
}

#[test]
fn a_long_turn_is_shown_around_its_first_match() {
    let mut world = World::new();
    let long = format!("{} needle {} needle", "é".repeat(1000), "日".repeat(1000));
    write(&world.transcript("a"), prompt("a", 1, &long) + &prompt("a", 2, "a needle, a needle"));
    world.import_cleanly();
    let matches = world.grep("NEEDLE");
    assert_eq!(matches[0].text, "a needle, a needle");
    assert_eq!(matches[1].text, format!("…{} needle {}…", "é".repeat(119), "日".repeat(273)));
    let other_agent = GrepQuery { agent: Some(Agent::Codex), ..query("needle") };
    assert_eq!(world.archive.grep(&other_agent, &Unwatched).unwrap(), GrepPage::default());
}

#[test]
fn bad_patterns_and_cursors_are_refused() {
    let world = World::new();
    for bad in [
        GrepQuery { regex: true, ..query("(unclosed") },
        GrepQuery { regex: true, ..query("(a{1000}){1000}") },
        GrepQuery { cursor: Some("page 2".into()), ..query("x") },
        query(""),
        query(&"x".repeat(5000)),
    ] {
        let error = world.archive.grep(&bad, &Unwatched).unwrap_err();
        assert!(error.kind == ErrorKind::Invalid && error.hint.is_some(), "{error}");
    }
}

#[test]
fn a_damaged_block_is_a_warning_and_the_rest_stays_readable() {
    for damage in [
        "UPDATE block_data SET data = CAST(substr(data, 1, length(data) - 1) || 'x' AS BLOB) WHERE block = 1",
        "DELETE FROM block_data WHERE block = 1",
        "UPDATE blocks SET size = 1 << 40 WHERE key = 1",
        "UPDATE blocks SET size = 10 WHERE key = 1",
    ] {
        let mut world = World::new();
        write(&world.transcript("a"), prompt("a", 1, "needle one"));
        world.import_cleanly();
        world.archive.connection.execute_batch(damage).unwrap();
        append(&world.transcript("a"), prompt("a", 2, "needle two"));
        world.import_cleanly();
        let page = world.archive.grep(&query("needle"), &Unwatched).unwrap();
        assert_eq!((page.matches.len(), page.warnings.len()), (1, 1), "{damage}");
        assert_eq!(world.texts("a"), ["needle two"]);
        // A block that the filter rules out is not even opened.
        assert_eq!(world.archive.grep(&query("marmalade"), &Unwatched).unwrap(), GrepPage::default());
    }
}

#[test]
fn a_range_of_turns_is_read_across_blocks_and_stops_on_request() {
    let mut world = World::new();
    write(&world.transcript("a"), (0..10).map(|at| prompt("a", at, &"- ".repeat(25_000))).collect::<String>());
    world.import_cleanly();
    for (range, stop, expected) in [(2..8, 99, 2..8), (2..8, 4, 2..5), (9..50, 99, 9..10), (10..50, 99, 0..0)] {
        let mut numbers = Vec::new();
        let mut visit = |turn: Turn| {
            numbers.push(turn.number);
            if turn.number == stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        world.archive.read_turns(&world.session("a"), range, &mut visit).unwrap();
        assert_eq!(numbers, expected.collect::<Vec<_>>());
    }
}

#[test]
fn only_session_and_turn_ids_parse() {
    assert_eq!(parse_id("s0123abcd"), Some(("s0123abcd", None)));
    assert_eq!(parse_id("s0123abcd-12"), Some(("s0123abcd", Some(12))));
    for other in ["", "s0123abc", "n0123abcd", "s0123abcd-", "s0123abcd-+1", "s0123abcd-99999999999", "setup-1.md"] {
        assert_eq!(parse_id(other), None, "{other}");
    }
}
