//! Ninety days of commits, conversations, notes and ticks, on a fixed clock.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use super::*;
use crate::drift::commit_all;

const DAYS: i64 = 90;

fn at(day: i64, hour: i64) -> DateTime<Utc> {
    NaiveDate::from_ymd_opt(2027, 2, 1).unwrap().and_time(Default::default()).and_utc()
        + TimeDelta::hours(24 * day + hour)
}

/// A word that nothing else has.
fn code_word(kind: &str, day: i64) -> String {
    let letter = |number: i64| char::from(b"bcdfghjklm"[number as usize]);
    format!("{kind}{}o{}ix", letter(day / 10), letter(day % 10))
}

/// A busy day now and then, and two weeks away.
fn conversations_on(day: i64) -> i64 {
    match day {
        40..54 => 0,
        _ if day % 9 == 4 => 6,
        _ => 1,
    }
}

/// Each day has a commit that adds a module, and notes. One note cites the module, and is saved through dreamkeep.
fn work(world: &World, day: i64) {
    let morning = world.when(&at(day, 9).to_rfc3339());
    let module = format!("src/part{day}.py");
    let source = |day: i64| format!("def step_{day}():\n    return '{}'\n", code_word("value", day).repeat(8));
    files::write(world.project.join(&module), source(day));
    match (day >= 15, day % 15) {
        (true, 0) => fs::remove_file(world.project.join(format!("src/part{}.py", day - 15))).unwrap(),
        (true, 3) => _ = world.git(&["mv", &format!("src/part{}.py", day - 15), &format!("src/moved{}.py", day - 15)]),
        _ => {}
    }
    commit_all(world, &format!("Add {}", code_word("commit", day)));
    for number in 0..conversations_on(day) {
        let answer =
            format!("It was the {} setting, which the deployment of the shop had left out.", code_word("said", day));
        morning
            .conversation(&format!("talk-{day}-{number}"))
            .user("Why did the nightly job of the shop fail?")
            .assistant(&answer);
    }
    if day % 3 == 0 {
        morning.remember(
            &format!("Part {day}"),
            &format!("The {} is in `step_{day}` of `{module}`.", code_word("cited", day)),
        );
    }
    for number in 0..3 {
        world.put(
            &format!("fact-{day}-{number}.md"),
            format!("Fact {number}: we chose {} yesterday.\n", code_word("noted", day)),
        );
    }
    // Files are stamped by the system's clock, which is not the story's.
    let is_new = |file: &fs::DirEntry| {
        file.metadata()
            .is_ok_and(|it| it.is_file() && it.modified().unwrap().elapsed().is_ok_and(|age| age.as_secs() < 3600))
    };
    // Notes of the very same moment would look copied.
    for (file, place) in fs::read_dir(world.memory()).unwrap().flatten().filter(is_new).zip(0..) {
        files::set_modified(file.path(), &(at(day, 9) - std::time::Duration::from_secs(10 * place)).to_rfc3339());
    }
}

#[test]
fn ninety_days_end_with_dreams_only_when_due_the_caps_met_drift_marked_and_every_fact_found() {
    let world = World::new().when(&at(0, 0).to_rfc3339());
    tick(&world);
    let mut last_dream = at(0, 0);
    let mut sessions = 0;
    let mut dreams = 0;
    for day in 0..DAYS {
        work(&world, day);
        sessions += conversations_on(day);
        // After a busy day the tick comes early, when the sessions are there and the 24 hours may not be.
        let now = at(day, if day % 9 == 4 { 10 } else { 20 });
        let status = tick(&world.when(&now.to_rfc3339()));
        assert_eq!(status["problems"], json!([]), "day {day}");
        let is_due = sessions >= 5 && now - last_dream >= TimeDelta::hours(24);
        assert_eq!(status["last_action"]["what"].text().contains("Dream"), is_due, "day {day}: {status}");
        if is_due {
            (last_dream, sessions, dreams) = (now, 0, dreams + 1);
        }
        if day == 60 {
            let transcripts = fs::read_dir(world.claude_folder()).unwrap().flatten().map(|file| file.path());
            transcripts.filter(|path| path.is_file()).for_each(|path| fs::remove_file(path).unwrap());
        }
    }
    let world = world.when(&at(DAYS, 9).to_rfc3339());
    assert!(dreams > 10);
    assert_eq!(world.logged_kinds().iter().filter(|kind| *kind == "dream").count(), dreams);
    assert_eq!(world.json(&["compact"])["digests"].items().len(), 3);

    let index = world.read("MEMORY.md");
    assert!(index.lines().count() <= 200 && index.len() <= 25_000 && index.contains("MEMORY-2.md"));
    assert!(index.lines().all(|line| line.chars().count() <= 150));
    assert_has(&world.read("fact-0-0.md"), "2027-01-31");

    for (kind, source) in
        [("noted", "note"), ("commit", "log"), ("said", "session"), ("said", "log"), ("cited", "note")]
    {
        let days =
            (0..DAYS).filter(|day| (kind != "said" || conversations_on(*day) > 0) && (kind != "cited" || day % 3 == 0));
        // Ten facts a search keep the test short. Each word is in only one day's text.
        for days in days.collect::<Vec<_>>().chunks(10) {
            let words: Vec<String> = days.iter().map(|day| code_word(kind, *day)).collect();
            let hits = world.search(&words.join(" "), &["--source", source, "-k", "100"]);
            for (day, word) in days.iter().zip(&words) {
                let hit = hits.items().iter().find(|hit| hit["text"].text().contains(word));
                let hit = hit.unwrap_or_else(|| panic!("{word} is not found in a {source}"));
                let module = format!("src/part{day}.py");
                let fate = (kind == "cited" && day + 15 < DAYS).then_some(day % 15);
                let stale = if fate == Some(0) { json!([module, format!("step_{day}")]) } else { json!([]) };
                let renamed = if fate == Some(3) {
                    json!([{ "from": module, "to": format!("src/moved{day}.py") }])
                } else {
                    json!([])
                };
                assert_eq!((&hit["stale"], &hit["renamed"], &hit["changed"]), (&stale, &renamed, &json!([])), "{word}");
            }
        }
    }
}
