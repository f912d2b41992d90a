//! The reasons to leave a phrase as it is.

use super::Phrase;
use super::clause::Clause;
use crate::language::dates::calendar::Unit;
use crate::language::dates::relative::Relative;
use crate::language::dates::vocabulary::Language;
use crate::language::dates::written::Written;

/// After these, a date says from when something holds, even in a standing rule.
const STARTING: &str =
    "as of|starting|starting from|effective|a partir de|a partir del|a partir d'|a compter de|a compter d'|mulai";
const SINCE: &str = "since|from|desde|depuis|sejak";

pub(super) fn is_doubtful(phrase: &Phrase, clause: &Clause) -> bool {
    let lead = &phrase.start.before()[clause.range.start.min(phrase.start.at)..];
    let dates_a_rule =
        phrase.start.follows(STARTING) || (phrase.start.follows(SINCE) && lead.len() <= " depuis ".len());
    is_code(phrase)
        || is_label(phrase)
        || is_inexact(phrase)
        || has_its_date(phrase)
        || is_false_friend(phrase, clause)
        || (!dates_a_rule && (clause.is_standing_rule(phrase.language) || needs_missing_event(phrase, clause)))
}

fn is_code(phrase: &Phrase) -> bool {
    let previous =
        phrase.start.before().trim_end().chars().rev().take(40).take_while(|c| *c != ' ').collect::<Vec<_>>();
    let follows_flag = previous.last() == Some(&'-') && previous.iter().any(char::is_ascii_alphabetic);
    follows_flag || phrase.start.is_inside_token(phrase.end) || phrase.start.follows("=") || phrase.end.sees("=|+|<|>")
}

fn is_label(phrase: &Phrase) -> bool {
    const WIDGETS: &str = "widget|tab|button|view|filter|label|column|page|screen|panel|section|option|preset|\
        card|badge|menu|link|header|heading|chip|shortcut|toggle|keyword|variable|field|function|helper|\
        parameter|folder";
    const NAMING: &str = "word|words|term|phrase|label|labelled|labeled|named|titled|says|reads|click|tap|\
        select|choose|palabra|boton|pestana|etiqueta|filtro|mot|bouton|onglet|libelle|filtre|kata|tombol|tab";
    let written = phrase.as_written();
    let is_capital = |word: &str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let has_weekday = matches!(phrase.meaning, Relative::Weekday(..) | Relative::WeekdayOfWeek(..));
    let is_title =
        (is_capital(written) && !phrase.opens_sentence() && (!has_weekday || phrase.start.sees("last|next|this")))
            || (!has_weekday && written.split(' ').skip(1).any(is_capital));
    let stands_alone = !phrase.start.before().chars().rev().any(|c| !matches!(c, ' ' | '*'))
        && phrase.end.rest().chars().all(|c| matches!(c, ' ' | '*' | ':' | '?'));
    is_title
        || stands_alone
        || phrase.start.follows(NAMING)
        || (phrase.start.follows("like") && !phrase.is_possessive())
        || (phrase.language == Language::English && phrase.end.sees(WIDGETS))
}

fn is_inexact(phrase: &Phrase) -> bool {
    const BEFORE: &str = "about|around|roughly|approximately|almost|nearly|over|under|than|least|most|\
        maybe|some|or|to|half|–|hundred|hundred and|years|years and|months|months and|weeks|weeks and|\
        casi|environ|presque|sekitar|hampir|kira-kira|lebih dari|atau|puluh|ratus|\
        tunggu|menunggu|selama|setelah|dalam";
    const AFTER: &str =
        "or so|or more|or two|y medio|y media|o mas|aproximadamente|mas o menos|et demi|et demie|environ";
    let follows_number = phrase.start.before().trim_end().ends_with(|c: char| c.is_ascii_digit());
    match phrase.meaning {
        Relative::Counted(..) => phrase.start.follows(BEFORE) || phrase.end.sees(AFTER),
        Relative::Adjacent(..) => {
            phrase.language == Language::Indonesian
                && (follows_number || phrase.start.follows("puluh|belas|berapa|setengah"))
        }
        _ => false,
    }
}

fn has_its_date(phrase: &Phrase) -> bool {
    let mut after = phrase.end;
    after.eat("'s");
    after.eat("**|*");
    after.eat("(|,|:|-|—|–|is|was");
    after.eat("on|the|el|le|i.e.|week of|the week of|tanggal");
    after.eat("mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday");
    after.eat(",");
    let is_year = matches!(phrase.meaning, Relative::Adjacent(Unit::Year, _)) && { after }.digits(4, 4).is_some();
    // Only a date that the phrase explains in brackets: any other may be the date of another thing.
    let before = phrase.start.before().strip_suffix(" (").unwrap_or_default();
    let is_gloss = phrase.end.sees(")")
        && (before.len().saturating_sub(24)..before.len()).filter(|&at| before.is_char_boundary(at)).any(|at| {
            let mut date = phrase.folded.cursor(at);
            Written::read(&mut date).is_some() && date.at == before.len()
        });
    is_year || is_gloss || Written::read(&mut after).is_some()
}

fn is_false_friend(phrase: &Phrase, clause: &Clause) -> bool {
    let (start, end) = (phrase.start, phrase.end);
    let is_counted = matches!(phrase.meaning, Relative::Counted(..));
    match phrase.language {
        Language::English => {
            // "the last week", "her next Monday", "last Friday of the month"
            let is_ordinal = start.sees("last|next")
                && (start.follows("the|a|its|their|our|my|your|his|her|'s|every|each|very|first or|first and")
                    || end.sees("of"));
            let is_duration = start.sees("in")
                && (end.sees("of|from|after|or|at most|flat")
                    || clause.is_past(Language::English)
                    || !(clause.is_scheduled() || start.follows("is"))
                    || start.follows("done|finish|complete|it|once|expire|expires|deleted"));
            is_ordinal || is_duration || start.follows("no|the|a|this time")
        }
        Language::Spanish => {
            let is_morning = start.sees("manana")
                && (start.follows(
                    "la|una|cada|media|esa|aquella|misma|otra|el|del|buena|turno de|horario de|muy de|primera",
                ) || end.sees("y tarde|o tarde"));
            let is_nowadays = start.sees("hoy") && (end.sees("en dia|dia|por hoy") || start.follows("hoy por|dia de"));
            // "está tarde" is "is late".
            let is_verb = phrase.as_written().to_lowercase().starts_with("está");
            is_morning || is_nowadays || is_verb || (is_counted && end.sees("que|habiles|laborables"))
        }
        Language::French => {
            // "il y a 3 jours de retard" counts days.
            let is_amount = is_counted && end.sees("de|d'|que|qu'|entre|par|dans|pour|ou|ouvres|ouvrables|feries|type");
            let is_foreign = phrase.as_written().eq_ignore_ascii_case("hier") && !clause.is_french();
            is_amount || is_foreign || (start.sees("dans") && start.follows("jours|heures|fois"))
        }
        Language::Indonesian => {
            let is_sunday =
                start.sees("hari minggu") || (start.sees("minggu") && start.follows("sabtu|sabtu dan|sabtu atau"));
            is_sunday || (start.sees("semalam") && (end.sees("suntuk") || start.follows("dalam|selama|sehari")))
        }
    }
}

/// "Today" may mean nowadays and "yesterday's data" any day's, unless something happened or is planned.
fn needs_missing_event(phrase: &Phrase, clause: &Clause) -> bool {
    const DATING: &str = "since|until|till|by|earlier|later|before|end of|is|desde|hasta|depuis|jusqu'a|d'ici";
    let is_event = clause.tells_of_event(phrase.language);
    if phrase.is_possessive() {
        return !is_event
            && !phrase.end.sees("'s outage|'s incident|'s meeting|'s call|'s release|'s deploy|'s decision|'s fix");
    }
    let is_today = phrase.meaning == Relative::Day(0, None) && phrase.language != Language::Indonesian;
    let mut after = phrase.end;
    let has_hour = after.eat("at|a las|a") && (after.digits(1, 2).is_some() || after.sees("noon"));
    let heads_line = phrase.opens_sentence() && phrase.end.sees(":|**:");
    let is_dated = has_hour
        || heads_line
        || phrase.end.sees("and tomorrow|or tomorrow|y manana|et demain")
        || (phrase.start.follows(DATING) && !phrase.start.follows("it is|that is"));
    is_today && !is_dated && (!is_event || clause.is_lasting())
}
