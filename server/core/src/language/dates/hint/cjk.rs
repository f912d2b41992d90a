//! Reads the basic Chinese and Japanese ways to name a time.

use chrono::{Datelike, NaiveDate, Weekday};

use super::{Bound, bounded};
use crate::language::dates::calendar::{self, Days};
use crate::language::dates::cursor::Cursor;
use crate::language::dates::relative::Relative;
use crate::language::dates::written;
use crate::language::vocabulary::Unit;

const NAMED: &[(&str, Relative)] = &[
    ("前天|一昨日|おととい", Relative::Day(-2)),
    ("昨天|昨日|昨晚|昨夜|昨晩|きのう", Relative::Day(-1)),
    ("今天|今日|今早|今朝|今晚|今夜|本日", Relative::Day(0)),
    ("明天|明日", Relative::Day(1)),
    ("上上周|上上週|先々週", Relative::Adjacent(Unit::Week, -2)),
    ("上周|上週|上星期|上个星期|上個星期|上礼拜|先週", Relative::Adjacent(Unit::Week, -1)),
    ("本周|这周|這週|本週|这个星期|这星期|今週", Relative::Adjacent(Unit::Week, 0)),
    ("下周|下週|来週", Relative::Adjacent(Unit::Week, 1)),
    ("上周末|上週末|先週末", Relative::Adjacent(Unit::Weekend, -1)),
    ("上上个月|先々月", Relative::Adjacent(Unit::Month, -2)),
    ("上个月|上個月|上月|先月", Relative::Adjacent(Unit::Month, -1)),
    ("这个月|這個月|本月|今月", Relative::Adjacent(Unit::Month, 0)),
    ("下个月|下個月|来月", Relative::Adjacent(Unit::Month, 1)),
    ("一昨年|前年", Relative::Adjacent(Unit::Year, -2)),
    ("去年|昨年", Relative::Adjacent(Unit::Year, -1)),
    ("今年", Relative::Adjacent(Unit::Year, 0)),
    ("几天前|幾天前|前几天|数日前|先日", Relative::Vague(Unit::Day)),
    ("几周前|数週間前", Relative::Vague(Unit::Week)),
];

const UNITS: &[(&str, Unit)] = &[
    ("小时|个小时|時間", Unit::Hour),
    ("天|日|日間", Unit::Day),
    ("周|週|週間|星期|个星期|個星期", Unit::Week),
    ("个月|個月|ヶ月|か月|カ月|ヵ月|ケ月", Unit::Month),
    ("年", Unit::Year),
];

pub(super) fn read(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    if cursor.rest().starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let readers = [counted, dated, named, weekday];
    let days = readers.into_iter().find_map(|read| cursor.attempt(|cursor| read(cursor, today)))?;
    let bounds = [
        ("以来|以來|以降|から", Bound::Since),
        ("之后|以后", Bound::After),
        ("之前|以前", Bound::Before),
        ("まで", Bound::Until),
    ];
    let bound = cursor.pick(&bounds).unwrap_or(Bound::Within);
    cursor.eat("的|の|に|は");
    bounded(bound, days, today)
}

/// A number in digits, or below a hundred in characters.
fn number(cursor: &mut Cursor) -> Option<u32> {
    const FIGURES: &[(&str, u32)] =
        &[("一", 1), ("二|两|兩", 2), ("三", 3), ("四", 4), ("五", 5), ("六", 6), ("七", 7), ("八", 8), ("九", 9)];
    cursor.digits(1, 3).or_else(|| {
        let first = cursor.pick(FIGURES);
        if cursor.eat("十") { Some(first.unwrap_or(1) * 10 + cursor.pick(FIGURES).unwrap_or(0)) } else { first }
    })
}

fn counted(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    let is_recent = cursor.eat("最近|过去|過去|直近");
    let count = number(cursor)?.cast_signed();
    let unit = cursor.pick(UNITS)?;
    if is_recent {
        return Relative::Recent(unit, count).days(today);
    }
    cursor.need("前|之前|以前")?;
    unit.period(today, -count)
}

fn dated(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    let year = cursor.attempt(|cursor| written::year(cursor).filter(|_| cursor.eat("年"))).or_else(|| {
        cursor.attempt(|cursor| match cursor.pick(NAMED)? {
            Relative::Adjacent(Unit::Year, distance) => Some(today.year() + distance),
            _ => None,
        })
    });
    let month = cursor.attempt(|cursor| {
        cursor.eat("の|的");
        number(cursor).filter(|_| cursor.eat("月|月份"))
    });
    let Some(month) = month else { return calendar::months(year?, 1, 12) };
    let day = cursor.attempt(|cursor| number(cursor).filter(|_| cursor.eat("日|号|號")));
    let in_year = |year| match day {
        Some(day) => NaiveDate::from_ymd_opt(year, month, day).map(|day| day..=day),
        None => calendar::months(year, month, 1),
    };
    year.map_or_else(|| calendar::latest_yearly(today, in_year), in_year)
}

fn named(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    let phrase = cursor.pick(NAMED)?;
    if let Relative::Adjacent(Unit::Week, weeks) = phrase
        && let Some(day) = cursor.attempt(japanese_weekday).or_else(|| cursor.attempt(chinese_weekday))
    {
        return Relative::WeekdayOfWeek(day, weeks).days(today);
    }
    phrase.days(today)
}

fn weekday(cursor: &mut Cursor, today: NaiveDate) -> Option<Days> {
    if cursor.follows("每|毎週") {
        return None;
    }
    let weekday = if cursor.eat("周|週|星期|礼拜") { chinese_weekday(cursor) } else { japanese_weekday(cursor) };
    calendar::latest_weekday(today, weekday?).map(|day| day..=day)
}

fn chinese_weekday(cursor: &mut Cursor) -> Option<Weekday> {
    // 一起 is "together", and 日志 is "log".
    let is_other_word = cursor.sees("一起|一直|一共|一些|一个|一次|日志");
    one_of_seven(cursor, ["一", "二", "三", "四", "五", "六", "日|天"]).filter(|_| !is_other_word)
}

fn japanese_weekday(cursor: &mut Cursor) -> Option<Weekday> {
    if cursor.before().ends_with('週') {
        cursor.eat("の");
    }
    one_of_seven(cursor, ["月", "火", "水", "木", "金", "土", "日"]).filter(|_| cursor.eat("曜日|曜"))
}

fn one_of_seven(cursor: &mut Cursor, names: [&str; 7]) -> Option<Weekday> {
    let place = names.iter().position(|name| cursor.eat(name))?;
    Weekday::try_from(u8::try_from(place).ok()?).ok()
}
