//! One fuzzer for every parser, so that the crates are built once. `FUZZ_PARSER` names the parser.

#![cfg_attr(fuzzing, no_main)]

#[cfg(any(test, fuzzing))]
mod hook;

#[cfg(fuzzing)]
mod fuzzer {
    use std::sync::LazyLock;

    use dreamkeep_core::fuzz::{TARGETS, Target};

    static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
        let hook = Target { name: "hook", check: super::hook::check, samples: super::hook::samples };
        let name = std::env::var("FUZZ_PARSER").unwrap_or_default();
        TARGETS.into_iter().chain([hook]).find(|target| target.name == name).expect("FUZZ_PARSER names a parser")
    });

    /// Puts the samples into the corpus, which is the first folder among the arguments.
    fn sow() {
        let corpus = std::env::args().skip(1).map(std::path::PathBuf::from).find(|path| path.is_dir());
        for (corpus, (number, sample)) in corpus.iter().cycle().zip((CHOSEN.samples)().into_iter().enumerate()) {
            std::fs::write(corpus.join(format!("sample-{number}")), sample).expect("the corpus can be written");
        }
    }

    libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| (CHOSEN.check)(bytes));
}

#[cfg(not(fuzzing))]
fn main() {
    println!("server/bench/fuzz/run builds this for libFuzzer.");
}

#[test]
fn the_hook_answers_every_sample_and_every_start_of_one() {
    for sample in hook::samples() {
        (0..=sample.len()).for_each(|end| hook::check(&sample[..end]));
    }
}
