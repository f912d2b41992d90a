//! Words an absolute date so that it fits where the relative one stood.

use std::ops::Range;

use chrono::NaiveDate;

use super::Phrase;
use super::clause::Clause;
use crate::language::dates::calendar::{self, Unit};
use crate::language::dates::relative::Relative;
use crate::language::dates::vocabulary::{DayPart, Language};

/// The range of the block to replace, and its new words. `None` if the phrase has no one date.
pub(super) fn replacement(phrase: &Phrase, clause: &Clause, today: NaiveDate) -> Option<(Range<usize>, String)> {
    let date = Date::of(phrase, clause, today)?;
    let (range, mut words) = match phrase.language {
        Language::English => english(phrase, date),
        Language::Spanish => spanish(phrase, date),
        Language::French => french(phrase, date),
        Language::Indonesian => (phrase.start.at..phrase.end.at, indonesian(phrase, date)),
    };
    let takes_word_before = range.start < phrase.start.at;
    let range = phrase.folded.source(range);
    if phrase.text[range.clone()].starts_with(char::is_uppercase) && (takes_word_before || phrase.opens_sentence()) {
        let first = words.remove(0);
        words.insert_str(0, &first.to_uppercase().to_string());
    }
    Some((range, words))
}

#[derive(Clone, Copy)]
struct Date {
    first_day: NaiveDate,
    unit: Unit,
    part: Option<DayPart>,
}

impl Date {
    fn of(phrase: &Phrase, clause: &Clause, today: NaiveDate) -> Option<Self> {
        let first_day = *phrase.meaning.days(today)?.start();
        let (unit, part) = match phrase.meaning {
            Relative::Day(_, part) => (Unit::Day, part),
            // Hours need the time of writing, and a quarter may be fiscal.
            Relative::Adjacent(unit, _) | Relative::Counted(unit, _) => {
                (!matches!(unit, Unit::Minute | Unit::Hour | Unit::Quarter)).then_some((unit, None))?
            }
            Relative::Weekday(_, 0) => {
                let fits_tense = first_day == today || (first_day < today) == clause.is_past(phrase.language);
                fits_tense.then_some((Unit::Day, None))?
            }
            // On a Thursday, "last Tuesday" is two days ago for some and nine for others.
            Relative::Weekday(weekday, weeks) => (calendar::in_week(Unit::Week.shift(today, weeks)?, weekday)?
                == first_day)
                .then_some((Unit::Day, None))?,
            Relative::WeekdayOfWeek(..) => (Unit::Day, None),
            Relative::Vague(_) | Relative::Recent(..) => return None,
        };
        // "This weekend" in the past tense is the one before, and "next weekend" may be the coming one.
        let is_open = unit == Unit::Weekend
            && first_day > today
            && (clause.is_past(phrase.language) || phrase.meaning != Relative::Adjacent(unit, 0));
        (!is_open).then_some(Self { first_day, unit, part })
    }

    /// A week is given by its Monday, and a weekend by its Saturday.
    fn iso(self) -> String {
        let pattern = match self.unit {
            Unit::Month => "%Y-%m",
            Unit::Year => "%Y",
            _ => "%Y-%m-%d",
        };
        self.first_day.format(pattern).to_string()
    }

    fn compact(self) -> String {
        if self.unit == Unit::Week { self.first_day.format("%G-W%V").to_string() } else { self.iso() }
    }

    fn is_month_or_year(self) -> bool {
        matches!(self.unit, Unit::Month | Unit::Year)
    }
}

/// Whether the phrase heads a line or is the subject, and so takes no preposition.
fn stands_as_noun(phrase: &Phrase, verbs: &str) -> bool {
    phrase.opens_sentence() && (phrase.end.sees(verbs) || phrase.end.sees(":|**:|)"))
}

fn english(phrase: &Phrase, mut date: Date) -> (Range<usize>, String) {
    const PREPOSITIONS: &str =
        "since|until|till|for|by|from|of|before|after|to|through|between|during|around|effective";
    let (start, mut end) = (phrase.start, phrase.end);
    if phrase.is_possessive() {
        end.eat("'s");
        return (start.at..end.at, format!("the {}", date.compact()));
    }
    if date.unit == Unit::Day && date.part.is_none() {
        let parts = [
            ("morning", DayPart::Morning),
            ("afternoon", DayPart::Afternoon),
            ("evening", DayPart::Evening),
            ("night", DayPart::Night),
        ];
        date.part = end.pick(&parts);
    }
    let iso = date.iso();
    let (preposition, noun) = match (date.unit, date.part) {
        (Unit::Week, _) => ("in", format!("the week of {iso}")),
        (Unit::Weekend, _) => ("on", format!("the weekend of {iso}")),
        (Unit::Month | Unit::Year, _) => ("in", iso),
        (_, Some(part)) => {
            ("on", format!("the {} of {iso}", ["morning", "afternoon", "evening", "night"][part as usize]))
        }
        (_, None) => ("on", iso),
    };
    // In "turned on yesterday" the "on" belongs to the verb.
    let has_on = start.follows("on") && matches!(phrase.meaning, Relative::Weekday(..) | Relative::WeekdayOfWeek(..));
    let ends_between = start.follows("and") && start.before().rsplit(' ').take(8).any(|word| word == "between");
    let is_noun = has_on
        || ends_between
        || start.follows(PREPOSITIONS)
        || stands_as_noun(phrase, "is|was|will be|has been|marks");
    (start.at..end.at, if is_noun { noun } else { format!("{preposition} {noun}") })
}

/// A preposition as written, standing alone, and fused with the masculine article.
type Contraction = (&'static str, &'static str, &'static str);

/// Puts `noun` after the preposition that stands before the phrase, fusing the two where grammar asks.
fn contracted(phrase: &Phrase, noun: &str, article: &str, table: &[Contraction]) -> Option<(Range<usize>, String)> {
    let before = phrase.start.before();
    let (start, alone, fused) = table.iter().find_map(|&(written, alone, fused)| {
        let start = before.trim_end().strip_suffix(written).filter(|_| phrase.start.follows(written))?.len();
        Some((start, alone, fused))
    })?;
    // French "a" without its accent is a verb.
    let is_verb = alone == "à" && phrase.text[phrase.folded.source(start..before.len())].trim_end() == "a";
    let words = noun.strip_prefix(article).map_or_else(|| format!("{alone} {noun}"), |rest| format!("{fused} {rest}"));
    (!is_verb).then_some((start..phrase.end.at, words))
}

fn spanish(phrase: &Phrase, date: Date) -> (Range<usize>, String) {
    const CONTRACTIONS: &[Contraction] =
        &[("de", "de", "del"), ("del", "de", "del"), ("a", "a", "al"), ("al", "a", "al")];
    let iso = date.iso();
    let noun = match (date.unit, date.part) {
        (Unit::Week, _) => format!("la semana del {iso}"),
        (Unit::Weekend, _) => format!("el fin de semana del {iso}"),
        (Unit::Month | Unit::Year, _) => iso,
        (_, Some(part)) => format!("la {} del {iso}", ["mañana", "tarde", "tarde", "noche"][part as usize]),
        (_, None) => format!("el {iso}"),
    };
    contracted(phrase, &noun, "el ", CONTRACTIONS).unwrap_or_else(|| {
        let is_noun = phrase.start.follows("desde|hasta|para|en|durante|entre|por|hacia")
            || stands_as_noun(phrase, "es|fue|sera");
        (phrase.start.at..phrase.end.at, if date.is_month_or_year() && !is_noun { format!("en {noun}") } else { noun })
    })
}

fn french(phrase: &Phrase, date: Date) -> (Range<usize>, String) {
    const CONTRACTIONS: &[Contraction] = &[
        ("de", "de", "du"),
        ("d'", "de", "du"),
        ("du", "de", "du"),
        ("a", "à", "au"),
        ("au", "à", "au"),
        ("jusqu'", "jusqu'à", "jusqu'au"),
        ("qu'", "que", "que le"),
    ];
    let iso = date.iso();
    let noun = match (date.unit, date.part) {
        (Unit::Week, _) => format!("la semaine du {iso}"),
        (Unit::Weekend, _) => format!("le week-end du {iso}"),
        (Unit::Month | Unit::Year, _) => iso,
        (_, Some(DayPart::Night)) => format!("la nuit du {iso}"),
        (_, Some(part)) => format!("le {iso} {}", ["au matin", "après-midi", "au soir"][part as usize]),
        (_, None) => format!("le {iso}"),
    };
    contracted(phrase, &noun, "le ", CONTRACTIONS).unwrap_or_else(|| {
        let is_noun = phrase.start.follows("depuis|pour|avant|apres|des|d'ici|pendant|entre|vers|en")
            || stands_as_noun(phrase, "est|etait|sera");
        (phrase.start.at..phrase.end.at, if date.is_month_or_year() && !is_noun { format!("en {noun}") } else { noun })
    })
}

fn indonesian(phrase: &Phrase, date: Date) -> String {
    const PREPOSITIONS: &str =
        "sejak|sampai|hingga|dari|untuk|pada|mulai|sebelum|sesudah|setelah|per|di|ke|selama|awal|akhir|pertengahan";
    let iso = date.compact();
    let noun = match (date.unit, date.part) {
        (Unit::Week, _) => format!("pekan {iso}"),
        (Unit::Weekend, _) => format!("akhir pekan {iso}"),
        (Unit::Month, _) => format!("bulan {iso}"),
        (Unit::Year, _) => format!("tahun {iso}"),
        (_, Some(part)) => format!("{iso} {}", ["pagi", "siang", "sore", "malam"][part as usize]),
        (_, None) => iso,
    };
    if phrase.start.follows(PREPOSITIONS) || stands_as_noun(phrase, "adalah") { noun } else { format!("pada {noun}") }
}
