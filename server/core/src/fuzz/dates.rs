//! Dates in flags, queries and prose.

use crate::base::clock;
use crate::language::dates;

pub(super) fn samples() -> Vec<Vec<u8>> {
    let samples = "2026-12-21T09:00:00.25+01:00|Mon, 21 Dec 2026 1:56 pm GMT|21.12.26|Dec 21, 26|2026-W51|7d|3 weeks ago|\
        2026年12月21日|上周|先月の|1797843600|what did we do last Friday, or in early May 2025?|\
        We shipped it yesterday; the freeze ends next Thursday.\n> today\n`tomorrow` and in two months|\
        - la semaine dernière, avant-hier |\n- Ayer por la mañana, hace 3 días\n**Besok** pagi, minggu lalu";
    samples.split('|').chain(["| a | yesterday |"]).map(Vec::from).collect()
}

pub(super) fn check(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let now = clock::from_millis(1_798_000_000_000);
    let today = clock::day_of(now);
    if let Ok(time) = dates::parse_moment(&text) {
        clock::format_local(time);
    }
    if let Ok(span) = dates::parse_span(&text, now) {
        assert!(span.start <= span.end);
    }
    dates::time_hint(&text, today);
    dates::days_written(&text, today);

    let absolute = dates::make_absolute(&text, &|_| today);
    assert_eq!(absolute.matches('\n').count(), text.matches('\n').count());
    assert_eq!(dates::make_absolute(&absolute, &|_| today), absolute, "a second pass changed it");
}
