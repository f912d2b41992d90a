//! Transcripts that grow, move, fork and break, and several importers at once.

use std::time::Duration;

use super::*;
use crate::base::limits;
use crate::{ErrorKind, Progress};

/// More than one batch of noise.
fn filler() -> String {
    format!("{{\"type\":\"progress\",\"data\":\"{}\"}}\n", "x".repeat(1 << 20)).repeat(5)
}

#[test]
fn half_a_line_waits_and_appends_keep_the_generation() {
    let mut world = World::new();
    let path = world.transcript("a");
    let second = prompt("a", 2, "second");
    append(&path, prompt("a", 1, "first") + &second[..40]);
    assert_eq!(world.import_cleanly(), 1);
    let generation = world.session("a").generation;
    append(&path, second[40..].trim_end());
    assert_eq!(world.import_cleanly(), 1);
    append(&path, format!("\n{}", prompt("a", 3, "third")));
    assert_eq!(world.import_cleanly(), 1);
    assert_eq!(world.texts("a"), ["first", "second", "third"]);
    assert_eq!((world.session("a").generation, world.session("a").next_number), (generation, 3));
}

#[test]
fn only_the_tail_is_read_even_after_a_move() {
    let mut world = World::new();
    let path = world.transcript("a");
    let rest = prompt("a", 2, &"padding ".repeat(500));
    write(&path, prompt("a", 1, "first") + &rest);
    world.import_cleanly();
    // Reading the head again would notice that it changed.
    let tampered = prompt("a", 1, "FIRST") + &rest + &prompt("a", 3, "third");
    write(&path, &tampered);
    assert_eq!(world.import_cleanly(), 1);
    fs::remove_file(&path).unwrap();
    write(&world.places.claude.join("projects/elsewhere/a.jsonl"), tampered + &prompt("a", 4, "fourth"));
    assert_eq!(world.import_cleanly(), 1);
    assert_eq!((world.texts("a")[0].as_str(), world.texts("a").len(), world.count("sources")), ("first", 4, 1));
}

#[test]
fn turns_outlive_a_truncated_rewritten_or_deleted_transcript() {
    let mut world = World::new();
    let path = world.transcript("a");
    write(&path, prompt("a", 1, "first") + &prompt("a", 2, "second"));
    world.import_cleanly();
    write(&path, prompt("a", 3, "third"));
    assert_eq!(world.import_cleanly(), 1);
    write(&path, prompt("a", 4, "fourth") + &prompt("a", 1, "first, revised") + &prompt("a", 3, "third"));
    assert_eq!(world.import_cleanly(), 2);
    fs::remove_file(&path).unwrap();
    world.import_cleanly();
    assert_eq!(world.texts("a"), ["first, revised", "second", "third", "fourth"]);
    assert_eq!(world.session("a").title, "first, revised");
}

#[test]
fn a_copied_record_ends_up_with_the_parent_whichever_is_read_first() {
    let parent = prompt("a", 1, "shared");
    let copy = parent.replace(r#""sessionId":"a""#, r#""sessionId":"b","forkedFrom":{"sessionId":"a"}"#);
    let files = [("a", parent), ("b", copy + &prompt("b", 2, "own"))];
    for order in [[0, 1], [1, 0]] {
        let mut world = World::new();
        for (session, text) in order.map(|index| &files[index]) {
            write(&world.transcript(session), text);
            world.import_cleanly();
        }
        assert_eq!([world.texts("a"), world.texts("b")], [["shared"], ["own"]]);
        assert_eq!(world.session("b").title, "own");
    }
}

#[test]
fn bad_lines_warn_once_and_unknown_records_are_counted() {
    let mut world = World::new();
    let surrogate = prompt("a", 2, "cut HALF, whole PAIR").replace("HALF", r"\ud83d").replace("PAIR", r"\ud83d\ude00");
    let unknown = "{\"type\":\"hologram\",\"message\":7}\n{\"type\":\"hologram\"}\n";
    write(&world.transcript("a"), prompt("a", 1, "first") + "{oops\n\n42\n" + unknown + &surrogate);
    let warnings = world.import().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("line 2 (malformed) and 1 more")), "{warnings:?}");
    append(&world.transcript("a"), prompt("a", 3, "last"));
    world.import_cleanly();
    assert_eq!(world.texts("a"), ["first", "cut \u{FFFD}, whole 😀", "last"]);
    assert_eq!(world.archive.coverage().unwrap()[0].unknown_records, [("hologram".to_owned(), 2)].into());
}

#[test]
fn a_damaged_compressed_file_warns_once_and_stops_nothing_else() {
    let mut world = World::new();
    write(&world.places.codex.join("sessions/rollout-1.jsonl.zst"), "not zstd");
    write(&world.transcript("a"), prompt("a", 1, "first"));
    let report = world.import();
    assert_eq!((report.turns, report.warnings.len()), (1, 1));
    world.import_cleanly();
}

#[test]
fn a_transcript_that_cannot_be_opened_warns_once_and_is_tried_again() {
    // Permissions do not stop an administrator, so the file turns into a folder once it has been found.
    struct Obstruct(PathBuf);
    impl Progress for Obstruct {
        fn report(&self, _: &str, _: u64, _: u64) {
            if fs::remove_file(&self.0).is_ok() {
                fs::create_dir(&self.0).unwrap();
            }
        }
    }
    let mut world = World::new();
    let path = world.transcript("a");
    write(&world.transcript("b"), prompt("b", 1, "readable"));
    for (turns, warnings) in [(1, 1), (0, 0)] {
        write(&path, prompt("a", 1, "first"));
        let report = world.archive.import(&world.places, &options(), &Obstruct(path.clone())).unwrap();
        assert_eq!((report.turns, report.warnings.len(), report.pending), (turns, warnings, 0));
        fs::remove_dir(&path).unwrap();
    }
    write(&path, prompt("a", 1, "first"));
    assert_eq!(world.import_cleanly(), 1);
}

#[test]
fn an_oversized_line_is_skipped_and_long_output_keeps_its_ends() {
    let mut world = World::new();
    let path = world.transcript("a");
    append(&path, result("a", 1, &format!("head {} tail", "é ".repeat(200_000))));
    append(&path, "x".repeat(limits::TRANSCRIPT_LINE_BYTES) + "x\n");
    append(&path, prompt("a", 2, "the answer"));
    let warnings = world.import().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("line 2 (longer than 64 MiB)")), "{warnings:?}");
    let texts = world.texts("a");
    assert!(texts[0].starts_with("head é") && texts[0].ends_with("é  tail") && texts[0].contains("bytes left out"));
    assert!(texts[0].len() < limits::TOOL_OUTPUT_BYTES + 100);
    assert_eq!(texts[1], "the answer");
}

#[test]
fn an_excluded_directory_is_picked_up_when_the_exclusion_is_lifted() {
    for sample in ["claude-code", "opencode"] {
        let mut world = World::with(sample);
        for _ in 0..2 {
            let report = world.import_with(&ImportOptions { excluded: &|directory, _| directory == SHOP, ..options() });
            assert_eq!((report, world.count("sessions")), (ImportReport::default(), 0));
        }
        assert!(world.import_cleanly() > 0);
    }
}

#[test]
fn with_nothing_new_an_import_needs_no_lock_and_writes_nothing() {
    let mut world = World::with("claude-code");
    world.import_cleanly();
    let changes = world.archive.connection.total_changes();
    let other = Archive::open(&world.places).unwrap();
    let _held = other.begin_write(Duration::ZERO).unwrap().unwrap();
    let hurried = ImportOptions { budget: Some(Duration::ZERO), ..options() };
    assert_eq!(world.import_with(&hurried), ImportReport::default());
    assert_eq!(world.archive.connection.total_changes(), changes);
    append(&world.transcript("a"), prompt("a", 1, "waits for the lock"));
    assert_eq!(world.import_with(&hurried), ImportReport { pending: 1, ..ImportReport::default() });
}

#[test]
fn a_small_budget_takes_fresh_appends_first_then_the_callers_project() {
    let mut world = World::new();
    let elsewhere = |name: &str| world.places.claude.join(format!("projects/-other/{name}.jsonl"));
    let live = elsewhere("live");
    let other = elsewhere("other");
    write(&live, prompt("live", 1, "old").replace(SHOP, "/other"));
    world.import_cleanly();
    append(&live, prompt("live", 2, "fresh"));
    write(&world.transcript("own"), prompt("own", 1, "own start") + &filler() + &prompt("own", 2, "own end"));
    write(&other, prompt("other", 1, "unrelated").replace(SHOP, "/other"));
    for (text, pending) in [("fresh", 2), ("own start", 2), ("own end", 1), ("unrelated", 0)] {
        let report = world.import_with(&ImportOptions { budget: Some(Duration::ZERO), ..options() });
        assert_eq!((report.turns, report.pending, world.grep(text).len()), (1, pending, 1), "{text}");
    }
}

#[test]
fn importers_that_run_at_once_write_each_turn_once() {
    let world = World::new();
    let mut alone = World::new();
    for session in (0..12).map(|index| format!("s{index}")) {
        let mut text: String = (0..30).map(|second| prompt(&session, second, &format!("turn {second}"))).collect();
        if session == "s3" {
            text += &(filler() + &prompt(&session, 99, "after the filler"));
        }
        write(&world.transcript(&session), &text);
        write(&alone.transcript(&session), &text);
    }
    let places = &world.places;
    let import = || Archive::open(places).unwrap().import(places, &options(), &Unwatched).unwrap().turns;
    let written: u64 = std::thread::scope(|threads| {
        [(); 4].map(|()| threads.spawn(import)).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(written, alone.import_cleanly());
    assert_eq!(world.contents(), alone.contents());
}

#[test]
fn import_and_grep_can_be_cancelled() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let mut world = World::with("codex");
    assert_eq!(world.archive.import(&world.places, &options(), &Cancelled).unwrap_err().kind, ErrorKind::Cancelled);
    assert!(world.import_cleanly() > 0);
    assert_eq!(world.archive.grep(&query("JWT"), &Cancelled).unwrap_err().kind, ErrorKind::Cancelled);
}
