//! Tells whether a memory is in English, to know whether an English model suits it.

use super::store::{Address, Snapshot};
use crate::base::error::Result;

const SAMPLE: usize = 200;
const ENGLISH: [&str; 20] = [
    "the", "and", "is", "to", "of", "for", "with", "that", "it", "are", "not", "we", "be", "this", "from", "when",
    "must", "use", "never", "after",
];
/// The commonest short words of Spanish, Portuguese, French, Italian, German, Dutch, Polish, Turkish and Indonesian.
const OTHERS: &str = "el la los las de del que en una un por para con se es le les des du et est pour dans une pas sur il di che non não uma com em \
    der die das und ist nicht mit für ein wir het een van niet się nie jest ve bir için yang dan untuk dengan tidak ini itu dari ke";

/// False where more than a third of a sample of the passages is in another language.
pub(crate) fn is_mostly_english(markdown: &Snapshot) -> Result<bool> {
    let segments = markdown.segments.iter().enumerate();
    let addresses: Vec<Address> =
        segments.flat_map(|(place, segment)| segment.live().map(move |doc| Address::new(place, doc))).collect();
    let sample = addresses.iter().step_by(addresses.len() / SAMPLE + 1);
    let verdicts =
        sample.map(|&address| Ok(is_foreign(&markdown.passage(address)?.text))).collect::<Result<Vec<bool>>>()?;
    Ok(verdicts.iter().filter(|&&is_foreign| is_foreign).count() * 3 <= verdicts.len())
}

fn is_foreign(text: &str) -> bool {
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    let text = text.to_lowercase();
    let words = || text.split(|c: char| !c.is_alphanumeric());
    let others = words().filter(|word| OTHERS.split_whitespace().any(|other| other == *word)).count();
    letters().filter(|&c| c > '\u{24F}').count() * 4 > letters().count()
        || (others >= 2 && others > words().filter(|word| ENGLISH.contains(word)).count())
}

#[cfg(test)]
mod tests {
    use super::is_foreign;

    #[test]
    fn tells_other_languages_from_terse_english() {
        for text in [
            "El despliegue se hace los martes.",
            "Die Tests laufen mit der Datenbank.",
            "キャッシュ削除は make clean で行う",
            "Перезапустить сервер",
        ] {
            assert!(is_foreign(text), "{text}");
        }
        for text in ["Redis: port 6380", "The café uses de facto rules for en-US.", "`cargo fmt`"] {
            assert!(!is_foreign(text), "{text}");
        }
    }
}
