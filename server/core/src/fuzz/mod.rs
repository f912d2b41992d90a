//! What must hold for any input to each parser of ours. `server/bench/fuzz` runs these under libFuzzer, and the tests
//! run them on seeded changes to the samples, and on all that the fuzzer has found.

mod dates;
mod markdown;
#[cfg(test)]
mod tests;

use crate::sessions::fuzz as sessions;

pub struct Target {
    pub name: &'static str,
    /// Panics where a property does not hold.
    pub check: fn(&[u8]),
    pub samples: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 5] = [
    Target { name: "transcripts", check: sessions::check_transcript, samples: sessions::transcripts },
    Target { name: "archive", check: sessions::check_archive, samples: sessions::archives },
    Target { name: "frontmatter", check: markdown::check_note, samples: markdown::notes },
    Target { name: "index", check: markdown::check_index, samples: markdown::indexes },
    Target { name: "dates", check: dates::check, samples: dates::samples },
];
