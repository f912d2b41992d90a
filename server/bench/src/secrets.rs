//! Redaction: what it misses among generated secrets, and what it takes out of real transcripts.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dreamkeep_core::redact::{redact, secrets};
use fastrand::Rng;
use serde_json::Value;

use crate::report::Report;

const DRAWS: usize = 20;
/// A secret is missed where this many of its characters survive in a row.
const TELLING_LENGTH: usize = 5;
/// A line is a kind and a text. `§` is the secret; `'§'` and `"§"` are escaped as in a string, and `¶` is a new line.
const SURROUNDINGS: &str = include_str!("surroundings.txt");

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;

type Generator = fn(&mut Rng) -> String;

const GENERATORS: [(&str, Generator); 8] = [
    ("Django's 50 characters", |rng| draw(rng, 50, &[LOWER, DIGITS, "!@#$%^&*(-_=+)"])),
    ("20 of all printable characters", |rng| draw(rng, 20, &[LOWER, UPPER, DIGITS, PUNCTUATION])),
    ("14 with !@#$%^&*", |rng| draw(rng, 14, &[LOWER, UPPER, DIGITS, "!@#$%^&*"])),
    ("16 letters and digits", |rng| draw(rng, 16, &[LOWER, UPPER, DIGITS])),
    ("32 hexadecimal digits", |rng| draw(rng, 32, &[DIGITS, "abcdef"])),
    ("Base64 of 32 bytes", |rng| draw(rng, 43, &[LOWER, UPPER, DIGITS, "+/"]) + "="),
    ("URL-safe Base64 of 32 bytes", |rng| draw(rng, 43, &[LOWER, UPPER, DIGITS, "-_"])),
    ("a word, a year and a sign", |rng| {
        let word = ["Walrus", "Autumn", "Lisbon", "Maple", "Falcon"][rng.usize(..5)];
        format!("{word}{}{}", rng.u32(1950..2030), draw(rng, 1, &["!#$*"]))
    }),
];

fn draw(rng: &mut Rng, length: usize, alphabets: &[&str]) -> String {
    let alphabet = alphabets.concat().into_bytes();
    (0..length).map(|_| char::from(alphabet[rng.usize(..alphabet.len())])).collect()
}

pub fn run(transcripts: Option<&Path>, verbose: bool, report: &mut Report) -> Result<()> {
    generated(verbose, report)?;
    match transcripts {
        Some(folder) => real(folder, verbose, report)?,
        None => report.skip("secrets: redactions in real transcripts", "no folder was given"),
    }
    Ok(())
}

fn generated(verbose: bool, report: &mut Report) -> Result<()> {
    let mut rng = Rng::with_seed(1);
    // The missed and the tried.
    let mut tallies = BTreeMap::<String, (u32, u32)>::new();
    for line in SURROUNDINGS.lines() {
        let (kind, surrounding) = line.split_once(' ').context("a surrounding has no kind")?;
        for (generator, generate) in GENERATORS {
            for round in 0..DRAWS {
                let (text, secret) = place(surrounding, &generate(&mut rng), round % 4 == 3);
                let clean = redact(&text);
                let survives = |part: &[u8]| clean.as_bytes().windows(TELLING_LENGTH).any(|kept| kept == part);
                let is_missed = secret.as_bytes().windows(TELLING_LENGTH).any(survives);
                if is_missed && verbose {
                    writeln!(std::io::stdout(), "missed: {clean:?}")?;
                }
                for group in ["all".to_owned(), format!("in {kind}"), format!("of {generator}")] {
                    let tally = tallies.entry(group).or_default();
                    tally.0 += u32::from(is_missed);
                    tally.1 += 1;
                }
            }
        }
    }
    for (group, (missed, tried)) in tallies {
        report.note(&format!("secrets: % missed, {group} ({tried})"), 100.0 * f64::from(missed) / f64::from(tried));
    }
    Ok(())
}

/// The text, and the secret as it stands there. `as_json` puts all of it into a JSON string, as a tool may print it.
fn place(surrounding: &str, secret: &str, as_json: bool) -> (String, String) {
    let quote = ['"', '\''].into_iter().find(|quote| surrounding.contains(&format!("§{quote}")));
    let secret = quote.map_or(secret.to_owned(), |it| secret.replace('\\', r"\\").replace(it, &format!("\\{it}")));
    let text = surrounding.replace('¶', "\n").replace('§', &secret);
    if !as_json {
        return (text, secret);
    }
    let escaped = Value::from(secret).to_string();
    (serde_json::json!({ "output": text }).to_string(), escaped[1..escaped.len() - 1].to_owned())
}

/// Looks at every string in the `.jsonl` files of `folder`, which is more than the archive keeps.
fn real(folder: &Path, verbose: bool, report: &mut Report) -> Result<()> {
    // For each distinct value, how often it was taken, and one place.
    let mut taken = BTreeMap::<String, (u32, String)>::new();
    let mut bytes = 0;
    let mut time = Duration::ZERO;
    for file in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = file?.path();
        if path.extension().is_none_or(|extension| extension != "jsonl") {
            continue;
        }
        let content = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        for record in content.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            each_string(&record, &mut |text| {
                let started = Instant::now();
                let found = secrets(text);
                time += started.elapsed();
                bytes += text.len();
                for span in found {
                    let before = &text[text.floor_char_boundary(span.start.saturating_sub(50))..span.start];
                    taken.entry(text[span].to_owned()).or_insert_with(|| (0, before.to_owned())).0 += 1;
                }
            });
        }
    }
    for (value, (count, before)) in taken.iter().filter(|_| verbose) {
        writeln!(std::io::stdout(), "taken {count} times: {before:?} {value:?}")?;
    }
    let megabytes = bytes as f64 / 1e6;
    report.note("secrets: MB of real text", megabytes);
    report.note("secrets: MB a second", megabytes / time.as_secs_f64());
    report.note("secrets: redactions", taken.values().map(|(count, _)| f64::from(*count)).sum());
    report.note("secrets: distinct values among them", taken.len() as f64);
    Ok(())
}

fn each_string(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| each_string(field, visit)),
        _ => {}
    }
}
