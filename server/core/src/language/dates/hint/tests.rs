use super::*;

/// A Wednesday.
fn today() -> NaiveDate {
    NaiveDate::from_ymd_opt(2025, 3, 12).unwrap()
}

#[test]
fn finds_the_days() {
    let table = "yesterday|hier|ayer|kemarin|last night|on Tuesday|昨天|昨日 = 2025-03-11
        this morning|aujourd'hui|3 hours ago|hari ini = 2025-03-12
        on Friday|last Friday|el viernes|vendredi dernier|Friday last week|上周五|先週の金曜日 = 2025-03-07
        antes de ayer|two days ago|hace 2 dias|il y a deux jours|两天前|２日前 = 2025-03-10
        last week|la semana pasada|la semaine derniere|minggu lalu|先週|in the week of March 5 = 2025-03-03 2025-03-09
        over the weekend|last weekend = 2025-03-08 2025-03-09
        two months ago|in January|en enero|1月|2025-01|in Jan = 2025-01-01 2025-01-31
        last month|bulan lalu|le mois dernier|上个月 = 2025-02-01 2025-02-28
        a few days ago|hace unos días|the other day = 2025-03-05 2025-03-11
        in the past 3 days|en los últimos 3 días|les 3 derniers jours|3 hari terakhir = 2025-03-09 2025-03-12
        in July|last July|en juillet|bulan Juli|July last year|去年7月 = 2024-07-01 2024-07-31
        in May|last May = 2024-05-01 2024-05-31
        early September|in early September|début septembre|a principios de septiembre = 2024-09-01 2024-09-10
        at the end of August|akhir Agustus = 2024-08-21 2024-08-31
        in May 2023|en mayo de 2023|2023年5月 = 2023-05-01 2023-05-31
        on 8 May, 2023|May 8th 2023|2023-05-08|el 8 de mayo de 2023|2023-05-08T10:00:00Z = 2023-05-08
        in 2023|tahun 2023|2023年|two years ago = 2023-01-01 2023-12-31
        last summer|l'été dernier|el verano pasado = 2024-06-01 2024-08-31
        in Q4|last quarter = 2024-10-01 2024-12-31
        from May to July 2023 = 2023-05-01 2023-07-31
        the week before 9 June 2023 = 2023-06-02 2023-06-08
        since June|desde junio|6月以降 = 2024-06-01 2025-03-12
        before June|avant juin = 1970-01-01 2024-05-31
        between November and February|from November to February = 2024-11-01 2025-02-28";
    let mut wrong = Vec::new();
    for row in table.lines() {
        let (phrases, days) = row.trim().split_once(" = ").unwrap();
        let (first, last) = days.split_once(' ').unwrap_or((days, days));
        let expected = TimeHint { days: first.parse().unwrap()..=last.parse().unwrap(), rest: "what broke?".into() };
        for phrase in phrases.split('|') {
            let hint = time_hint(&format!("what broke {phrase}?"), today());
            if hint.as_ref() != Some(&expected) {
                wrong.push(format!("{phrase}: {hint:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn keeps_the_other_words_as_written() {
    for (query, rest) in [
        ("Yesterday, who paged Zoë?", "who paged Zoë?"),
        ("last week's OOM", "OOM"),
        ("the crash from October in CI", "the crash in CI"),
        ("昨日のデプロイ", "デプロイ"),
        ("yesterday", ""),
    ] {
        assert_eq!(time_hint(query, today()).unwrap().rest, rest);
    }
}

#[test]
fn finds_nothing_in_lookalikes() {
    let queries = "why may the build fail|this may break|step 2 may hang|we march on|listens on 2024|port 2023|version 2024.1.5|\
        CVE-2024-12|ADR-2023-05|done in 2000 ms|orders_today|Date.today|git log --since yesterday|the \"today\" label|\
        beans in Spring|fall back|every Monday|Black Friday sale|the Friday rule|last week of each quarter|por la mañana|\
        was ist hier falsch|expires in 3 days|last minute change|03/04/2024|99999999999 days ago|2025-02-30|";
    let found: Vec<_> = queries.split('|').filter(|query| time_hint(query, today()).is_some()).collect();
    assert!(found.is_empty(), "{found:#?}");
}
