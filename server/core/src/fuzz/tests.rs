use std::path::Path;

use super::TARGETS;

/// Splices, repeats, drops and changes bytes, mostly with the signs that formats are made of.
fn mutated(samples: &[Vec<u8>], dice: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = dice.choice(samples).unwrap().clone();
    for _ in 0..dice.usize(1..4) {
        let at = dice.usize(..=bytes.len());
        let other = dice.choice(samples).unwrap();
        let start = dice.usize(..=other.len());
        let new = match dice.u8(..4) {
            0 => Vec::new(),
            1 => vec![dice.u8(..)],
            2 => vec![*dice.choice(b"\n\r -:#[]()\"\\`<{0").unwrap()],
            _ => other[start..other.len().min(start + dice.usize(..40))].to_vec(),
        };
        bytes.splice(at..bytes.len().min(at + dice.usize(..4)), new);
    }
    bytes
}

#[test]
fn every_parser_keeps_its_properties_on_changed_samples() {
    let mut dice = fastrand::Rng::with_seed(9);
    for target in TARGETS {
        let samples = (target.samples)();
        let changed = Vec::from_iter((0..150).map(|_| mutated(&samples, &mut dice)));
        for bytes in samples.iter().chain(&changed) {
            let held = std::panic::catch_unwind(|| (target.check)(bytes));
            assert!(held.is_ok(), "{}: {:?}", target.name, String::from_utf8_lossy(bytes));
        }
    }
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let files = crate::base::disk::children(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzzed"));
    assert!(!files.is_empty());
    for file in files {
        let name = file.file_name().unwrap().to_string_lossy();
        let target = TARGETS.iter().find(|target| name.starts_with(target.name)).unwrap();
        let held = std::panic::catch_unwind(|| (target.check)(&std::fs::read(&file).unwrap()));
        assert!(held.is_ok(), "{name}");
    }
}
