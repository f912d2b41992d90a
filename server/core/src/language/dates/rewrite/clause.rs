//! What a sentence shows about itself: its tense, its language, and whether it states a habit.

use std::cell::OnceCell;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::language::dates::cursor::{Folded, mentions};
use crate::language::dates::vocabulary::Language;

/// Words that begin another statement within a sentence.
const CONJUNCTIONS: &str = "because|but|so|that they|that he|that she|\
    porque|pero|parce que|car|mais|karena|tetapi|tapi";

const ALWAYS: &str = "always|whenever|usually|normally|typically|by default|defaults to|default is|e.g|for example|\
    options are|values are|presets|relative date|relative dates|on mondays|on fridays|\
    siempre|normalmente|por defecto|por ejemplo|toujours|d'habitude|par defaut|par exemple|\
    selalu|biasanya|misalnya";
const EVERY: &str = "every|each|cada|todos los|todas las|chaque|tous les|toutes les|setiap|tiap";
const OCCASIONS: &str = "time|run|day|morning|evening|night|hour|week|weekday|month|quarter|year|sprint|standup|\
    monday|tuesday|wednesday|thursday|friday|saturday|sunday|\
    vez|dia|dias|manana|mananas|noche|noches|semana|semanas|mes|meses|lunes|martes|miercoles|jueves|viernes|\
    fois|jour|jours|matin|matins|soir|soirs|nuit|nuits|semaine|semaines|mois|lundi|lundis|vendredi|vendredis|\
    kali|hari|pagi|malam|minggu|pekan|bulan|senin|jumat";

/// Words that describe behaviour, unless the sentence tells of an event.
const BEHAVIOUR: &str = "every|each|never|if|when|unless|daily|nightly|weekly|monthly|hourly|cron|default|\
    compare|uses|holds|cannot be|must be|must not be|such as|\
    cada|nunca|cuando|diario|diaria|nocturno|semanal|muestra|resume|compara|devuelve|incluye|procesa|carga|\
    chaque|jamais|quand|lorsque|quotidien|quotidienne|hebdomadaire|affiche|renvoie|contient|\
    jika|kalau|harian|mingguan|menampilkan|merangkum|membandingkan|memuat";

/// What programs do. Many are nouns too.
const PROGRAM_VERBS: &str = "shows displays lists covers compares summarises summarizes returns means accepts \
    includes excludes contains counts reads loads reloads fetches processes aggregates selects highlights \
    computes renders parses resolves filters exports sends pulls queries deletes removes purges archives skips \
    finds picks collects";
const PREPOSITIONS: &str = "in on at of for from to with and that we i";

const SCHEDULED: &str =
    "will|ll|won't|going to|due|deadline|scheduled|planned|booked|starts|begins|launches|renews|goes live";
const PLANS: &str = "ends|expires|ships|lands|goes out|meeting|demo|out of office|on call|on leave|\
    is off|is away|is out|\
    va a|vamos a|van a|vence|empieza|comienza|termina|sale|plazo|previsto|prevista|reunion|\
    va|allons|vont|prevu|prevue|commence|expire|echeance|akan";

const IRREGULAR_PAST: &str = "was were had did didn't wasn't went broke ran made took got gave said told found \
    saw came began sent wrote rewrote built rebuilt left lost met paid fell chose spent brought bought caught \
    kept held threw froze became spoke won hung been done gone broken written taken";
const PRESENT_AUXILIARIES: &str = "is are am be isn't aren't gets get being it's they're remains stays";
const DETERMINERS: &str = "a an the one no our its their only of with for";

/// A sentence, or the part of it up to a semicolon, a dash or a conjunction.
pub(super) struct Clause<'a> {
    /// In the folded block.
    pub range: Range<usize>,
    folded: &'a Folded,
    text: &'a str,
    signs: OnceCell<Signs>,
}

struct Signs {
    /// By language.
    is_past: [bool; 4],
    is_scheduled: bool,
    is_plan: bool,
    is_habit: bool,
    is_behaviour: bool,
    is_lasting: bool,
    is_french: bool,
}

pub(super) fn split<'a>(text: &'a str, folded: &'a Folded) -> impl Iterator<Item = Clause<'a>> {
    let breaks = folded.text.match_indices(' ').map(|(at, _)| at).filter(move |&at| {
        let cursor = folded.cursor(at);
        let before = cursor.before().trim_end_matches(['*', ')']);
        let gap = folded.source(at..at + 1);
        let is_new_line = text[gap.clone()].contains('\n') && text[gap.end..].starts_with(char::is_uppercase);
        let is_stop = before.ends_with(['.', '!', '?', ';', '—']) && !before.ends_with("e.g.");
        is_stop || is_new_line || cursor.sees(CONJUNCTIONS)
    });
    let mut start = 0;
    breaks.chain([folded.text.len()]).map(move |end| {
        let range = std::mem::replace(&mut start, end)..end;
        Clause { range, folded, text, signs: OnceCell::new() }
    })
}

impl Clause<'_> {
    pub fn is_past(&self, language: Language) -> bool {
        self.signs().is_past[language as usize]
    }

    pub fn is_scheduled(&self) -> bool {
        self.signs().is_scheduled
    }

    pub fn tells_of_event(&self, language: Language) -> bool {
        self.is_past(language) || self.is_scheduled() || self.signs().is_plan
    }

    pub fn is_standing_rule(&self, language: Language) -> bool {
        self.signs().is_habit || (self.signs().is_behaviour && !self.tells_of_event(language))
    }

    /// Whether it says that something still holds, which makes "today" mean nowadays.
    pub fn is_lasting(&self) -> bool {
        self.signs().is_lasting
    }

    pub fn is_french(&self) -> bool {
        self.signs().is_french
    }

    fn signs(&self) -> &Signs {
        self.signs.get_or_init(|| {
            let plain = &self.folded.text[self.range.clone()];
            // Tenses show in accents.
            let accented = self.text[self.folded.source(self.range.clone())].nfc().collect::<String>();
            let accented = accented.to_lowercase().replace('’', "'");
            let words: Vec<_> = accented
                .split(|c: char| !c.is_alphabetic() && c != '\'' && c != '-')
                .filter(|word| !word.is_empty())
                .collect();
            let any = |test: fn(&[&str], &str) -> bool| {
                (0..words.len()).any(|at| test(&words[at.saturating_sub(2)..at], words[at]))
            };
            let recurs = plain.match_indices(' ').any(|(at, _)| {
                let cursor = self.folded.cursor(self.range.start + at);
                cursor.follows(EVERY) && cursor.sees(OCCASIONS)
            });
            let french = "le|la|les|un|une|est|et|nous|avons|ont|sur|pour|dans|avec|pas|ete|depuis|au|il|j'ai|\
                par|d'hier|jusqu'a";
            let germanic = "der|die|das|und|ist|nicht|wird|ein|eine|sind|wir|ich|het|een|niet|zijn|van";
            Signs {
                is_past: [
                    any(is_english_past),
                    any(is_spanish_past),
                    any(is_french_past),
                    mentions(plain, "sudah|telah|tadi"),
                ],
                is_scheduled: mentions(plain, SCHEDULED),
                is_plan: mentions(plain, PLANS) || any(is_future),
                is_habit: recurs || describes_program(&words) || is_generic(&words) || mentions(plain, ALWAYS),
                is_behaviour: mentions(plain, BEHAVIOUR) || any(|_, word| is_in(PROGRAM_VERBS, word)),
                is_lasting: mentions(
                    plain,
                    "still|currently|nowadays|stands|exists|todavia|actualmente|encore|\
                    actuellement",
                ),
                is_french: (mentions(plain, french) || accented.contains(['é', 'è', 'à']))
                    && !mentions(plain, germanic),
            }
        })
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn ends_in(endings: &str, word: &str) -> bool {
    endings.split(' ').any(|ending| word.len() > ending.len() + 1 && word.ends_with(ending))
}

/// "The job deletes files modified yesterday": the main verb is in the present, whatever follows it.
fn describes_program(words: &[&str]) -> bool {
    let is_past = |word: &str| is_english_past(&[], word);
    !words.contains(&"since")
        && words.windows(2).take_while(|pair| !is_past(pair[0])).any(|pair| {
            let is_object =
                !is_past(pair[1]) && !is_in(PREPOSITIONS, pair[1]) && !is_in("is are have has will", pair[1]);
            is_in(PROGRAM_VERBS, pair[0]) && is_object
        })
}

/// "Orders placed today ship tomorrow" holds on any day.
fn is_generic(words: &[&str]) -> bool {
    let [noun, participle, rest @ ..] = words else { return false };
    let verb = rest.iter().take(4).find(|word| !is_in("today yesterday last this week month year day days ago", word));
    noun.ends_with('s')
        && is_english_past(&[], participle)
        && verb.is_some_and(|verb| {
            is_in("are get ship count go must can cannot appear", verb) && Some(verb) != rest.first()
        })
}

fn is_english_past(before: &[&str], word: &str) -> bool {
    let is_regular = ends_in("ed", word)
        && !word.contains('-')
        && !is_in("need speed feed seed embed exceed proceed succeed based hundred", word);
    let is_state = before.iter().any(|word| is_in(PRESENT_AUXILIARIES, word))
        || before.last().is_some_and(|word| is_in(DETERMINERS, word));
    let is_unmarked = is_in("cut set put hit split shut reset read quit", word)
        && before.last().is_some_and(|word| is_in("we i they", word));
    (is_regular || is_unmarked || is_in(IRREGULAR_PAST, word)) && !is_state
}

fn is_spanish_past(before: &[&str], word: &str) -> bool {
    // "Cambiamos" is both past and present, so the verbs of state are taken out.
    let is_state =
        is_in("usamos utilizamos estamos necesitamos soportamos trabajamos guardamos contamos dependemos qué", word);
    (ends_in("ó é aron ieron amos imos", word) && !is_state)
        || is_in("fue fueron hubo hizo hice tuvo estuvo puso dijo dio", word)
        || before.last().is_some_and(|word| is_in("he ha han hemos", word))
}

fn is_french_past(before: &[&str], word: &str) -> bool {
    let follows = |list| before.iter().any(|word| is_in(list, word.rsplit('\'').next().unwrap_or(word)));
    let stem = word.trim_end_matches('s');
    let stem = stem.strip_suffix('e').unwrap_or(stem);
    (follows("a ai avons avez ont") && ends_in("é i u is it ert", word) && !word.ends_with("hui"))
        || (follows("est sont suis sommes") && is_in("parti sorti arrivé tombé passé revenu venu devenu entré", stem))
        || (before.is_empty() && ends_in("é", stem))
}

fn is_future(before: &[&str], word: &str) -> bool {
    let is_under_way = before.last().is_some_and(|word| is_in("is are am we're i'm", word))
        && ends_in("ing", word)
        && !is_in("using running missing nothing", word);
    is_under_way || ends_in("rá rán remos eront erons", word) || is_in("sera seront fera aura", word)
}
