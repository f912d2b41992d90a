use std::cell::RefCell;

use super::*;
use crate::language::dates::vocabulary::VOCABULARIES;

/// A Wednesday.
fn written_on(_line: &str) -> NaiveDate {
    NaiveDate::from_ymd_opt(2025, 3, 12).unwrap()
}

/// Each line is a sample with its changes marked as `{old→new}`.
fn check(samples: &str) {
    let wrong: Vec<_> = samples.lines().filter_map(|sample| mismatch(&sample.trim().replace('¶', "\n"))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn mismatch(sample: &str) -> Option<String> {
    let side = |index| -> String {
        sample.split(['{', '}']).map(|piece| piece.split('→').nth(index).unwrap_or(piece)).collect()
    };
    let (old, new) = (side(0), side(1));
    let once = make_absolute(&old, &written_on);
    assert_eq!(make_absolute(&once, &written_on), once);
    (once != new).then(|| format!("{sample}  GAVE  {once}"))
}

#[test]
fn english() {
    check(
        "It crashed {yesterday→on 2025-03-11}, and was mended {today→on 2025-03-12}.
        {Yesterday→On 2025-03-11} we met.
        {Tomorrow→2025-03-13} is the deadline.
        - {Yesterday→2025-03-11}: paired on the parser
        Frozen until {the day after tomorrow→2025-03-14}.
        Moved from {last night→the night of 2025-03-11} to **{this afternoon→the afternoon of 2025-03-12}**.
        We turned it on {yesterday→on 2025-03-11}.
        Seen {twelve days ago→on 2025-02-28} and {a month ago→in 2025-02}.
        Agreed {last week→in the week of 2025-03-03}, due early {next month→in 2025-04}.
        Ana is away {this week→in the week of 2025-03-10}.
        Rewritten {last year→in 2024}, broken {last weekend→on the weekend of 2025-03-08}.
        It left {last Friday→on 2025-03-07} and is back {next Monday→on 2025-03-17}.
        The demo is {this Friday→on 2025-03-14}, not {Tuesday next week→on 2025-03-18}.
        The cutover is due {in 3 days→on 2025-03-15}.
        {Yesterday's→The 2025-03-11} deploy failed like {last week's→the 2025-W10} one.
        The nightly job failed {yesterday→on 2025-03-11}.
        As of {today→2025-03-12}, always squash.
        Always pin it, because it broke {yesterday→on 2025-03-11}.
        We cut the release {today→on 2025-03-12}, begun {twenty-one days ago→on 2025-02-19}.
        The slow queries on carts were fixed {yesterday→on 2025-03-11}.
        She said {yesterday→on 2025-03-11} that she always wants tabs.
        {Today→2025-03-12}: finish the move. The audit is {in 3 weeks→in the week of 2025-03-31}.
        It shipped {TODAY→on 2025-03-12}.
        The users' export didn't run {yesterday→on 2025-03-11}.",
    );
}

#[test]
fn spanish_french_and_indonesian() {
    check(
        "{Ayer→El 2025-03-11} falló; lo arreglamos {hoy→el 2025-03-12}.
        La reunión {de mañana→del 2025-03-13} por la mañana.
        Falla desde {hace dos días→el 2025-03-10}, como {el mes pasado→en 2025-02}.
        Es el informe {del año pasado→de 2024}, para {la semana que viene→la semana del 2025-03-17}.
        Se cayó {anoche→la noche del 2025-03-11} y {el viernes pasado→el 2025-03-07}.
        La panne {d'hier→du 2025-03-11} dure jusqu'{à demain→au 2025-03-13}.
        On a livré {aujourd’hui→le 2025-03-12}, pas {avant-hier→le 2025-03-10}.
        Corrigé {hier soir→le 2025-03-11 au soir}, vu {il y a deux ans→en 2023}.
        Signé {l'an dernier→en 2024}, revu {le mois dernier→en 2025-02}, livré {dans 2 jours→le 2025-03-14}.
        Server mati {kemarin→pada 2025-03-11} sore dan {tadi pagi→pada 2025-03-12 pagi}.
        Lambat sejak {dua minggu yang lalu→pekan 2025-W09}, diganti {bulan depan→pada bulan 2025-04}.
        Dipasang {seminggu lalu→pada pekan 2025-W10}, dicek {Jumat lalu→pada 2025-03-07}.",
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
        We renamed from_yesterday, Date.today, yesterday(), $tomorrow and ran --since yesterday.
        We moved the Yesterday list, the Next Week group and the tomorrow tab.
        ## Yesterday
        | Yesterday's runs | Seen last week |¶|--|--|¶| 1 | 2 |",
    );
}

#[test]
fn leaves_what_is_no_one_date() {
    check(
        "Each morning, list what was merged yesterday.
        Every Friday the mail¶recaps last week.
        The job deletes files modified 30 days ago.
        Orders placed today ship tomorrow.
        The options are today, yesterday and last week.
        The chart compares this week with last week.
        Yesterday's rows are archived at dawn.
        Today the service talks to one database.
        Sessions are stored in a shared cache today.
        It slowed over the last week, and on the last Friday of the month.
        It broke a few days ago, about 2 weeks ago, 2-3 days ago, 1.5 years ago or a hundred and two days ago.
        It broke 99999999999999999999 days ago, 9999 years ago and 2 hours ago.
        It broke last Monday and returns next Friday.
        It launched a year ago today.
        We built it in 3 days. Links expire in 7 days.
        It broke yesterday (2025-03-11), on 2025-03-11 (yesterday), and last Friday, March 7.
        It broke last¶week.
        Der Schlüssel liegt hier. Klik hier voor de handleiding.
        Trabaja toda la mañana. Hoy usamos colas. Hace 3 días que falla.
        Il y a 2 jours de retard. Aujourd'hui le service est stable.
        Tutup hari Minggu lalu. Tunggu 2 hari lalu hapus. Terjadi beberapa minggu lalu.",
    );
}

#[test]
fn each_line_has_its_own_day_and_keeps_its_end() {
    let asked = RefCell::new(Vec::new());
    let day_of_line = |line: &str| {
        asked.borrow_mut().push(line.to_owned());
        NaiveDate::from_ymd_opt(2024, if line.contains("leap") { 3 } else { 1 }, 1).unwrap()
    };
    let rewritten = make_absolute("- A leap yesterday\r\n- None\r\n- Cold yesterday\r\n", &day_of_line);
    assert_eq!(rewritten, "- A leap on 2024-02-29\r\n- None\r\n- Cold on 2023-12-31\r\n");
    assert_eq!(*asked.borrow(), ["- A leap yesterday", "- Cold yesterday"]);
}

#[test]
fn every_day_in_the_vocabulary_has_an_anchor() {
    for words in &VOCABULARIES {
        for phrase in
            words.days.iter().map(|(phrases, _)| phrases).chain(&words.weekdays).flat_map(|list| list.split('|'))
        {
            assert!(anchors(phrase).next().is_some(), "{phrase}");
        }
    }
}

#[test]
fn any_mixture_keeps_its_lines_and_settles() {
    let pieces: Vec<_> = "yesterday|today|last week|hier|d'|de |ayer|broke| | | | |\n|\r\n|. |'s|\"|`|*|[|](x)|<b>|</b>|> |İ|e\u{301}|今|3 days ago|(|\\|&amp;"
        .split('|')
        .collect();
    let mut seed = 1_usize;
    for _ in 0..3_000 {
        let mut piece = || {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
            pieces[(seed >> 16) % pieces.len()]
        };
        let text: String = (0..12).map(|_| piece()).collect();
        let once = make_absolute(&text, &written_on);
        assert_eq!(once.lines().count(), text.lines().count(), "{text:?}");
        assert_eq!(make_absolute(&once, &written_on), once, "{text:?}");
    }
}
