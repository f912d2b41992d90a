use super::*;

/// A Wednesday.
fn written_on(_line: &str) -> NaiveDate {
    NaiveDate::from_ymd_opt(2025, 3, 12).unwrap()
}

/// Each line is a sample, with what is to be added in braces and `¶` for a line end.
fn check(samples: &str) {
    let mismatch = |sample: &str| {
        let sample = sample.trim().replace('¶', "\n");
        let old: String = sample.split(['{', '}']).step_by(2).collect();
        let once = make_absolute(&old, &written_on);
        assert_eq!(make_absolute(&once, &written_on), once);
        (once != sample.replace('{', " (").replace('}', ")")).then(|| once.into_owned())
    };
    assert_eq!(samples.lines().filter_map(mismatch).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn adds_the_date_in_each_language() {
    check(
        "It crashed yesterday{2025-03-11}, and was mended this morning{2025-03-12}.
        Yesterday{2025-03-11} we met. Frozen until **the day after tomorrow{2025-03-14}**.
        Seen 3 days ago{2025-03-09}, and it first broke two weeks ago{~2025-02-26}.
        Agreed last week{2025-03-03..2025-03-09}, and is due next month{2025-04}.
        It left last Friday{2025-03-07} and is back next Monday{2025-03-17}.
        # 2025-03-12¶¶Rewritten last year{2024}.
        We rolled it back today{2025-03-12}. The review is booked for tomorrow{2025-03-13}.
        Ayer{2025-03-11} falló. Se cayó el mes pasado{2025-02}.
        On a livré avant-hier{2025-03-10}.
        Server mati kemarin{2025-03-11}.",
    );
}

#[test]
fn leaves_what_is_not_the_authors_prose() {
    check(
        "It failed with `since yesterday`.¶¶```¶it broke yesterday¶```¶¶    it broke yesterday
        > It broke yesterday¶and again last week.
        He wrote \"it broke¶yesterday\" and 'see you tomorrow' and « vu hier ».
        We opened https://example.com/a,yesterday and [notes from yesterday](yesterday.md) and [[last week]].
        It broke <!-- yesterday --> in <code>run yesterday now</code>.
        We renamed from_yesterday, then a call yesterday(), then we ran --since yesterday.
        We removed Yesterday from the list.¶## Tomorrow
        | Seen last week |¶|--|¶| 1 |",
    );
}

#[test]
fn leaves_what_may_be_no_one_date() {
    check(
        "Each morning, list what was merged yesterday.
        The job deletes files modified 30 days ago.
        Orders placed today ship tomorrow. Cancel before tomorrow and the fee is waived.
        The options were today, yesterday and last week.
        The chart shows last week. Yesterday's rows are archived at dawn.
        We kept the helper (no callers today). Sessions are stored in a cache today.
        It slowed over the last week, and on the last Friday of the month.
        It broke a few days ago, then about 2 weeks ago, and then 2-3 days ago.
        It broke last Monday and then returns next Friday. Links expire in 3 days.
        It broke yesterday, 11 March.
        ## Notes of 2024-06-01¶¶It broke yesterday.
        - 2024-06-01¶  - It broke yesterday.
        Der Schlüssel liegt hier. Trabaja toda la mañana. Tunggu 2 hari lalu hapus.",
    );
}

#[test]
fn without_a_judge_only_a_plain_report_gets_its_date() {
    let is_dated = |text: &&str| date_events(text, &written_on) != *text;
    let plain = [
        "Update: the nightly export crashed yesterday on a full disk.",
        "We also moved the queue last week, and it was mended this morning.",
        "Backups have been failing since yesterday.",
        "Yesterday we met.",
        "Postgres restarted yesterday.",
        "The backups failed yesterday.",
        "The audit starts tomorrow.",
        "We will ship it next Monday.",
        "2025-03-12: it broke yesterday.\n\n2025-02-01: set up.",
    ];
    assert_eq!(Vec::from_iter(plain.into_iter().filter(|text| !is_dated(text))), [""; 0]);
    let unsure = [
        "The digest covers issues opened yesterday.",
        "The feed shows anything posted today.",
        "We highlight rows changed yesterday.",
        "Skip builds started last week.",
        "Parcels packed yesterday leave at dawn.",
        "Standup: say what you finished yesterday.",
        "Columns: opened today.",
        "We added a tab for tickets closed yesterday.",
        "Fixed the view where tasks due tomorrow were missing.",
        "The board lists tasks due tomorrow.",
        "Salaries go out next month.",
        "Orders ship tomorrow.",
        "Archived chats vanish tomorrow.",
        "- Orders placed yesterday",
        "It caught all 3 yesterday templates.",
        "It broke yesterday.\n\nUpdate 2025-03-12: mended.",
        "El panel muestra los pedidos creados ayer.",
        "Les commandes passées hier sont en tête.",
        "Laporan memuat pesanan yang dibuat kemarin.",
    ];
    assert_eq!(Vec::from_iter(unsure.into_iter().filter(is_dated)), [""; 0]);
}

#[test]
fn each_line_has_its_own_day_and_keeps_its_end() {
    let day_of_line = |line: &str| NaiveDate::from_ymd_opt(2024, if line.contains("leap") { 3 } else { 1 }, 1).unwrap();
    assert_eq!(
        make_absolute("- A leap came yesterday\r\n- It snowed yesterday\r\n", &day_of_line),
        "- A leap came yesterday (2024-02-29)\r\n- It snowed yesterday (2023-12-31)\r\n"
    );
}

#[test]
fn every_day_in_a_vocabulary_has_an_anchor() {
    let days = VOCABULARIES.iter().flat_map(|words| words.days).flat_map(|(phrases, _)| phrases.split('|'));
    assert_eq!(days.filter(|phrase| !has_anchor(phrase)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn any_mixture_keeps_its_words_and_settles() {
    let pieces =
        "yesterday|last week|hier|ayer|broke| | | | |\n|\r\n|. |'s|\"|`|*|[|](x)|<b>|</b>|> |İ|e\u{301}|今|(|\\|&amp;";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let text: String = (0..12).map(|_| pieces[dice.usize(..pieces.len())]).collect();
        let once = make_absolute(&text, &written_on);
        assert_eq!(without_added_dates(&once), text);
        assert_eq!(make_absolute(&once, &written_on), once, "{text:?}");
    }
}
