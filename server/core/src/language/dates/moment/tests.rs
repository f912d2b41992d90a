use super::*;

fn local(text: &str) -> Time {
    let wall: chrono::NaiveDateTime = text.parse().unwrap();
    local_moment(wall.date(), wall.time())
}

#[test]
fn reads_the_usual_spellings() {
    let utc = |text: &str| text.parse::<Time>().unwrap();
    for (spellings, expected) in [
        (
            "2026-12-21|'2026/12/21'|21 Dec 2026|December 21st, 2026|21.12.2026|12/21/2026|21/12/2026|20261221|\
             Monday, 21 December 2026|21 de diciembre de 2026|21-Dec-2026|2026年12月21日|\
             12/21/26|21.12.26|21-Dec-26|21 Dec 26|Dec 21, 26|2026-Dec-21|2026–12–21|12.21.2026",
            local("2026-12-21T00:00:00"),
        ),
        (
            "1:56 pm on 8 May, 2023|2023-05-08 13:56|2023-05-08T13:56:00|May 8, 2023 at 1:56PM|\
             20230508135600|8 May 23 13:56",
            local("2023-05-08T13:56:00"),
        ),
        ("2023-05-08 12 am", local("2023-05-08T00:00:00")),
        (
            "2026-12-21T09:00:00Z|2026-12-21 10:00:00 +0100|2026-12-21T04:00-05:00|2026-12-21 09:00 UTC|20261221T090000Z|\
             Mon, 21 Dec 2026 09:00:00 GMT|Mon Dec 21 10:00:00 2026 +0100|Mon Dec 21 09:00:00 UTC 2026|1797843600|@1797843600|1797843600.0|\
             Mon Dec 21 2026 10:00:00 GMT+0100 (Central European Time)",
            utc("2026-12-21T09:00:00Z"),
        ),
        ("2026-12-21 09:00:00.25 Z", utc("2026-12-21T09:00:00.250Z")),
    ] {
        for text in spellings.split('|') {
            assert_eq!(parse_moment(text).ok(), Some(expected), "{text}");
        }
    }
}

#[test]
fn refuses_with_a_reason() {
    for (text, reason) in [
        ("03/04/2026", "2026-04-03 or 2026-03-04"),
        ("01/02/26", "2026-02-01 or 2026-01-02 or 2001-02-26"),
        ("25/03/26", "2026-03-25 or 2025-03-26"),
        ("2026-02-30", "calendar"),
        ("2026-12-21 25:00", "not a date"),
        ("21 December", "not a date"),
        ("2026-12-21 or so", "not a date"),
        ("", "not a date"),
    ] {
        assert!(parse_moment(text).unwrap_err().to_string().contains(reason), "{text}");
    }
}

#[test]
fn spans_cover_whole_periods_and_ages_are_instants() {
    let now = local("2025-03-12T15:00:00");
    for (text, first, after) in [
        ("2026-12-21", "2026-12-21", "2026-12-22"),
        ("2026-12", "2026-12-01", "2027-01-01"),
        ("2026-W51", "2026-12-14", "2026-12-21"),
        ("2024", "2024-01-01", "2025-01-01"),
        ("Yesterday", "2025-03-11", "2025-03-12"),
        ("last week", "2025-03-03", "2025-03-10"),
        ("3 days ago", "2025-03-09", "2025-03-10"),
        ("may", "2024-05-01", "2024-06-01"),
    ] {
        let midnight = |day| local(&format!("{day}T00:00:00"));
        assert_eq!(parse_span(text, now).unwrap(), midnight(first)..midnight(after), "{text}");
    }
    for (text, hours) in [("now", 0), ("120m", 2), ("12h", 12), ("an hour ago", 1), ("7d", 168), ("2 weeks", 336)] {
        let then = now - TimeDelta::hours(hours);
        assert_eq!(parse_span(text, now).unwrap(), then..then, "{text}");
    }
    for text in ["soon", "7", "9999999y", "99999999999999999999d", "2026-13", "2026-W60", "03/04/2026"] {
        assert!(parse_span(text, now).is_err(), "{text}");
    }
}
