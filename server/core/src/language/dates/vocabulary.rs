//! The words for time in English, Spanish, French and Indonesian, spelled as [`Cursor`] reads them.

use chrono::Weekday;

use super::calendar::Unit;
use super::cursor::Cursor;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Language {
    English,
    Spanish,
    French,
    Indonesian,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DayPart {
    Morning,
    Afternoon,
    Evening,
    Night,
}

/// Phrases that come before a noun, and phrases that come after it.
pub(super) type Around = (&'static str, &'static str);

/// One language's words. An empty list matches nothing.
pub(super) struct Vocabulary {
    pub language: Language,
    /// Days by their distance from today.
    pub days: &'static [(&'static str, (i32, Option<DayPart>))],
    pub units: &'static [(&'static str, Unit)],
    /// From Monday on.
    pub weekdays: [&'static str; 7],
    /// From one on, with a comma between two numbers.
    numbers: &'static str,
    /// From twenty on, likewise.
    tens: &'static str,
    pub few: &'static str,
    pub article: &'static str,
    pub last: Around,
    pub this: Around,
    pub next: Around,
    pub ago: Around,
    pub ahead: Around,
    /// A stretch that ends today: "the past 3 days".
    pub recent: Around,
}

use DayPart::{Afternoon, Evening, Morning, Night};

pub(super) static VOCABULARIES: [Vocabulary; 4] = [
    Vocabulary {
        language: Language::English,
        days: &[
            ("the day before yesterday|day before yesterday", (-2, None)),
            ("the night before last", (-2, Some(Night))),
            ("yesterday", (-1, None)),
            ("yesterday morning", (-1, Some(Morning))),
            ("yesterday afternoon", (-1, Some(Afternoon))),
            ("yesterday evening", (-1, Some(Evening))),
            ("last night|yesterday night", (-1, Some(Night))),
            ("today", (0, None)),
            ("this morning", (0, Some(Morning))),
            ("this afternoon", (0, Some(Afternoon))),
            ("this evening", (0, Some(Evening))),
            ("tonight", (0, Some(Night))),
            ("tomorrow", (1, None)),
            ("tomorrow morning", (1, Some(Morning))),
            ("tomorrow afternoon", (1, Some(Afternoon))),
            ("tomorrow evening", (1, Some(Evening))),
            ("tomorrow night", (1, Some(Night))),
            ("the day after tomorrow|day after tomorrow", (2, None)),
        ],
        units: &[
            ("minute|minutes|min|mins", Unit::Minute),
            ("hour|hours|hr|hrs", Unit::Hour),
            ("day|days", Unit::Day),
            ("weekend", Unit::Weekend),
            ("week|weeks", Unit::Week),
            ("month|months", Unit::Month),
            ("quarter|quarters", Unit::Quarter),
            ("year|years", Unit::Year),
        ],
        weekdays: ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"],
        numbers: "one|a|an,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve,thirteen,fourteen,fifteen,\
            sixteen,seventeen,eighteen,nineteen",
        tens: "twenty,thirty,forty,fifty,sixty,seventy,eighty,ninety",
        few: "a few|few|a couple of|a couple|couple of|several|some",
        article: "",
        last: ("last|this past", ""),
        this: ("this|this coming", ""),
        next: ("next", ""),
        ago: ("", "ago"),
        ahead: ("in", "from now|from today"),
        recent: ("the last|the past|the previous|past|last", ""),
    },
    Vocabulary {
        language: Language::Spanish,
        days: &[
            ("anteayer|antier|antes de ayer", (-2, None)),
            ("anteanoche|antes de anoche", (-2, Some(Night))),
            ("ayer|el dia de ayer", (-1, None)),
            ("anoche|ayer noche", (-1, Some(Night))),
            ("hoy|el dia de hoy|hoy mismo", (0, None)),
            ("esta manana", (0, Some(Morning))),
            ("esta tarde", (0, Some(Afternoon))),
            ("esta noche", (0, Some(Night))),
            ("manana|manana mismo", (1, None)),
            ("pasado manana", (2, None)),
        ],
        units: &[
            ("minuto|minutos", Unit::Minute),
            ("hora|horas", Unit::Hour),
            ("dia|dias", Unit::Day),
            ("fin de semana", Unit::Weekend),
            ("semana|semanas", Unit::Week),
            ("mes|meses", Unit::Month),
            ("trimestre", Unit::Quarter),
            ("ano|anos", Unit::Year),
        ],
        weekdays: ["lunes", "martes", "miercoles", "jueves", "viernes", "sabado", "domingo"],
        numbers: "un|una,dos,tres,cuatro,cinco,seis,siete,ocho,nueve,diez,once,doce,trece,catorce,quince,\
            dieciseis,diecisiete,dieciocho,diecinueve",
        tens: "veinte,treinta,cuarenta,cincuenta,sesenta,setenta,ochenta,noventa",
        few: "unos|unas|unos pocos|unas pocas|pocos|pocas|algunos|algunas|varios|varias|un par de",
        article: "el|la|los|las",
        last: ("pasado|pasada", "pasado|pasada"),
        this: ("este|esta", ""),
        next: ("proximo|proxima", "proximo|proxima|que viene|entrante"),
        ago: ("hace", ""),
        ahead: ("dentro de", ""),
        recent: ("ultimo|ultima|ultimos|ultimas", ""),
    },
    Vocabulary {
        language: Language::French,
        days: &[
            ("avant-hier|avant hier", (-2, None)),
            ("hier", (-1, None)),
            ("hier matin", (-1, Some(Morning))),
            ("hier soir", (-1, Some(Evening))),
            ("la nuit derniere", (-1, Some(Night))),
            ("aujourd'hui|aujourdhui|aujourd hui", (0, None)),
            ("ce matin", (0, Some(Morning))),
            ("cet apres-midi|cet apres midi|cette apres-midi", (0, Some(Afternoon))),
            ("ce soir", (0, Some(Evening))),
            ("demain", (1, None)),
            ("demain matin", (1, Some(Morning))),
            ("demain soir", (1, Some(Evening))),
            ("apres-demain|apres demain", (2, None)),
        ],
        units: &[
            ("minute|minutes", Unit::Minute),
            ("heure|heures", Unit::Hour),
            ("jour|jours", Unit::Day),
            ("week-end|weekend", Unit::Weekend),
            ("semaine|semaines", Unit::Week),
            ("mois|mois-ci", Unit::Month),
            ("trimestre", Unit::Quarter),
            ("an|ans|annee|annees", Unit::Year),
        ],
        weekdays: ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"],
        numbers: "un|une,deux,trois,quatre,cinq,six,sept,huit,neuf,dix,onze,douze,treize,quatorze,quinze,\
            seize,dix-sept,dix-huit,dix-neuf",
        tens: "vingt,trente,quarante,cinquante,soixante",
        few: "quelques|plusieurs",
        article: "le|la|l'|les|ces",
        last: ("", "dernier|derniere|passe|passee"),
        this: ("ce|cet|cette", ""),
        next: ("", "prochain|prochaine"),
        ago: ("il y a", ""),
        ahead: ("dans", ""),
        recent: ("derniers|dernieres", ""),
    },
    Vocabulary {
        language: Language::Indonesian,
        days: &[
            ("kemarin lusa|kemarin dulu", (-2, None)),
            ("kemarin|hari kemarin", (-1, None)),
            ("tadi malam|semalam", (-1, Some(Night))),
            ("hari ini", (0, None)),
            ("tadi pagi|pagi ini|pagi tadi", (0, Some(Morning))),
            ("tadi siang|siang ini|siang tadi|nanti siang", (0, Some(Afternoon))),
            ("tadi sore|sore ini|sore tadi|nanti sore", (0, Some(Evening))),
            ("malam ini|nanti malam", (0, Some(Night))),
            ("besok", (1, None)),
            ("lusa|besok lusa", (2, None)),
        ],
        units: &[
            ("menit", Unit::Minute),
            ("jam", Unit::Hour),
            ("hari", Unit::Day),
            ("akhir pekan", Unit::Weekend),
            ("minggu|pekan", Unit::Week),
            ("bulan", Unit::Month),
            ("kuartal", Unit::Quarter),
            ("tahun", Unit::Year),
        ],
        weekdays: [
            "senin|hari senin",
            "selasa|hari selasa",
            "rabu|hari rabu",
            "kamis|hari kamis",
            "jumat|jum'at|hari jumat",
            "sabtu|hari sabtu",
            "hari minggu",
        ],
        numbers: "satu,dua,tiga,empat,lima,enam,tujuh,delapan,sembilan,sepuluh,sebelas,dua belas,tiga belas,\
            empat belas,lima belas,enam belas,tujuh belas,delapan belas,sembilan belas",
        tens: "dua puluh,tiga puluh,empat puluh,lima puluh,enam puluh",
        few: "beberapa",
        article: "",
        last: ("", "lalu|yang lalu|yg lalu|kemarin"),
        this: ("", "ini"),
        next: ("", "depan"),
        ago: ("", "lalu|yang lalu|yg lalu"),
        ahead: ("", "lagi"),
        recent: ("", "terakhir"),
    },
];

/// Units that count as one by themselves, in any language.
pub(super) const COUNTED_UNITS: &[(&str, (i32, Unit))] = &[
    ("a fortnight", (2, Unit::Week)),
    ("sehari", (1, Unit::Day)),
    ("seminggu|sepekan", (1, Unit::Week)),
    ("sebulan", (1, Unit::Month)),
    ("setahun", (1, Unit::Year)),
];

pub(super) const MONTHS: &[(&str, u32)] = &[
    ("january|enero|janvier|januari", 1),
    ("february|febrero|fevrier|februari", 2),
    ("march|marzo|mars|maret", 3),
    ("april|abril|avril", 4),
    ("may|mayo|mai|mei", 5),
    ("june|junio|juin|juni", 6),
    ("july|julio|juillet|juli", 7),
    ("august|agosto|aout|agustus", 8),
    ("september|septiembre|setiembre|septembre", 9),
    ("october|octubre|octobre|oktober", 10),
    ("november|noviembre|novembre", 11),
    ("december|diciembre|decembre|desember", 12),
];

pub(super) const SHORT_MONTHS: &[(&str, u32)] = &[
    ("jan|ene|janv", 1),
    ("feb|fev|fevr", 2),
    ("mar", 3),
    ("apr|abr|avr", 4),
    ("jun", 6),
    ("jul|juil", 7),
    ("aug|agu", 8),
    ("sep|sept", 9),
    ("oct|okt", 10),
    ("nov", 11),
    ("dec|dic", 12),
];

impl Vocabulary {
    pub fn weekday(&self, cursor: &mut Cursor) -> Option<Weekday> {
        let place = self.weekdays.iter().position(|names| cursor.eat(names))?;
        Weekday::try_from(u8::try_from(place).ok()?).ok()
    }

    /// A number in digits, or below a hundred in words.
    pub fn count(&self, cursor: &mut Cursor) -> Option<i32> {
        if let Some(number) = cursor.digits(1, 4) {
            return Some(number.cast_signed());
        }
        let Some(tens) = place_in(self.tens, cursor) else { return place_in(self.numbers, cursor) };
        let ones = cursor.attempt(|cursor| {
            cursor.eat("-|y|et");
            place_in(self.numbers, cursor)
        });
        Some((tens + 1) * 10 + ones.unwrap_or(0))
    }
}

/// The place in `list`, counted from one, of the longest entry that comes next.
fn place_in(list: &str, cursor: &mut Cursor) -> Option<i32> {
    let mut table = [("", 0); 20];
    for (row, entry) in table.iter_mut().zip(list.split(',').zip(1..)) {
        *row = entry;
    }
    cursor.pick(&table)
}
