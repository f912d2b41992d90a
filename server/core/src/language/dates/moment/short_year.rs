//! Dates whose year has two digits, which are read only where no other reading is possible.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;

use crate::base::error::{Error, Result};

/// `text` with the year of the date that it starts with written out. `None` where it starts with no such date.
pub(super) fn widened(text: &str) -> Result<Option<String>> {
    static FIGURES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{1,2})([-/.])([0-9]{1,2})[-/.]([0-9]{2})($|[ ,].*)").expect("a valid pattern")
    });
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{1,2}[- /][^- /0-9]+[- /]|[^ 0-9]+ [0-9]{1,2}, ?)([0-9]{2})($|[ ,].*)")
            .expect("a valid pattern")
    });
    // Headings are tried too, and most have no figures.
    if text.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return Ok(None);
    }
    if let Some((_, [before, year, rest])) = NAMED.captures(text).map(|found| found.extract()) {
        return Ok(Some(format!("{before}{}{rest}", full_year(number(year)))));
    }
    let Some((_, [start, sign, middle, end, rest])) = FIGURES.captures(text).map(|found| found.extract()) else {
        return Ok(None);
    };
    let [first, second, third] = [start, middle, end].map(number);
    let day = |year, month, day| NaiveDate::from_ymd_opt(full_year(year), month, day);
    // Whoever writes dots puts the day first.
    let others = [day(third, first, second), day(first, second, third).filter(|_| start.len() == 2)];
    let others = others.into_iter().filter(|_| sign != ".");
    let readings: BTreeSet<NaiveDate> = others.chain([day(third, second, first)]).flatten().collect();
    match &Vec::from_iter(readings.iter().map(NaiveDate::to_string))[..] {
        [] => Ok(None),
        [only] => Ok(Some(format!("{only}{rest}"))),
        several => Err(Error::invalid(format!("`{text}` is ambiguous: its figures can be read in several orders"))
            .hint(format!("write {}", several.join(" or ")))),
    }
}

fn number(digits: &str) -> u32 {
    digits.parse().unwrap_or_default()
}

/// As POSIX has it.
fn full_year(year: u32) -> i32 {
    year.cast_signed() + if year < 69 { 2000 } else { 1900 }
}
