//! Seeded text with the statistics of real sessions: a Zipf vocabulary, identifiers, paths, numbers and hashes.

use std::fmt::Write;

use fastrand::Rng;

const VOCABULARY: usize = 60_000;
const COMMON: &str = "the to a of and in is it that for this with on we be not as can i you if are from but so by or an have when should will now \
    file test error function value type return data user request config build run fix change add use call check update set get code line name \
    path server client response string list index key token cache query database table column migration deploy branch commit merge review log \
    port timeout retry queue worker job handler route model view state event message session auth password schema field input output parse \
    format import export module package version install dependency script docker container image volume network redis postgres api endpoint \
    failed passed missing invalid expected found returns throws because instead before after already still again first last new old default";
const ONSETS: &str = "b br c ch cl cr d dr f fl g gr h j k l m n p pl pr qu r s sc sh sp st str t th tr v w z";
const VOWELS: &str = "a e i o u a e i o ea ou ai io y";
const ENDINGS: &str = ",,,,s,ed,ing,er,tion,ly,ment,able,n,r,t,l,st,nd";
const EXTENSIONS: [&str; 6] = ["rs", "py", "ts", "json", "md", "yml"];

pub struct Prose {
    words: Vec<String>,
    pub random: Rng,
}

impl Prose {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let [onsets, vowels, endings] = [(ONSETS, ' '), (VOWELS, ' '), (ENDINGS, ',')]
            .map(|(list, separator)| list.split(separator).collect::<Vec<_>>());
        let mut words: Vec<String> = COMMON.split_whitespace().map(str::to_owned).collect();
        while words.len() < VOCABULARY {
            let syllables = if words.len() < 2000 { random.usize(1..=2) } else { random.usize(2..=3) };
            let mut pick = |list: &[&'static str]| list[random.usize(..list.len())];
            let stem: String = (0..syllables).flat_map(|_| [pick(&onsets), pick(&vowels)]).collect();
            words.push(stem + pick(&endings));
        }
        Self { words, random }
    }

    /// A word, the one of rank r with a chance in proportion to 1/r.
    pub fn word(&mut self) -> String {
        self.words[(VOCABULARY as f64).powf(self.random.f64()) as usize - 1].clone()
    }

    pub fn hex(&mut self, length: usize) -> String {
        (0..length).map(|_| self.random.digit(16)).collect()
    }

    pub fn path(&mut self) -> String {
        format!("src/{}/{}.{}", self.word(), self.word(), EXTENSIONS[self.random.usize(..EXTENSIONS.len())])
    }

    /// A length with a long tail, as those of messages and outputs have.
    pub fn length(&mut self, mean: usize) -> usize {
        let exponential = -(1.0 - self.random.f64()).ln();
        mean / 4 + (exponential * exponential * mean as f64 * 0.375) as usize
    }

    pub fn sentences(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            text += &match self.random.u8(..40) {
                0 => format!("`{}`", self.identifier()),
                1 => self.path(),
                _ => self.word(),
            };
            text += match self.random.u8(..60) {
                0 => ".\n\n",
                1..=4 => ". ",
                5..=7 => ", ",
                _ => " ",
            };
        }
        text
    }

    /// Source code, a log, or a listing.
    pub fn tool_output(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        let kind = self.random.u8(..4);
        let mut line = 0;
        while text.len() < bytes {
            line += 1;
            let _ = match (kind, self.random.u8(..4)) {
                (0 | 1, 0) => writeln!(text, "{line}\t    // {}", self.sentences(50).trim()),
                (0 | 1, 1) => writeln!(
                    text,
                    "{line}\t    if {}.{}({}) {{",
                    self.word(),
                    self.identifier(),
                    self.random.u16(..500)
                ),
                (0 | 1, _) => writeln!(
                    text,
                    "{line}\t    let {} = {}({}, \"{}\");",
                    self.identifier(),
                    self.identifier(),
                    self.word(),
                    self.word()
                ),
                (2, 0) => writeln!(text, "{} {}", self.hex(7), self.sentences(40).trim()),
                (2, _) => writeln!(
                    text,
                    "12:{:02}:{:02} INFO {} took {}ms",
                    self.random.u8(..60),
                    self.random.u8(..60),
                    self.sentences(40).trim(),
                    self.random.u16(..2000)
                ),
                _ => writeln!(text, "{}:{}: {}", self.path(), self.random.u16(1..900), self.sentences(30).trim()),
            };
        }
        text
    }

    fn identifier(&mut self) -> String {
        let first = self.word();
        let second = self.word();
        if self.random.bool() {
            format!("{first}_{second}")
        } else {
            format!("{first}{}{}", second[..1].to_uppercase(), &second[1..])
        }
    }
}
