//! Properties of the whole library, on seeded memories.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dreamkeep_core::dream::Status;
use dreamkeep_core::memory::{Compact, Mode, NewNote, Search};
use dreamkeep_core::{Clock, ErrorKind, Memory, NoteType, Places, Unwatched};
use fastrand::Rng;

const WORDS: [&str; 12] = [
    "redis",
    "port",
    "deploy",
    "café",
    "cache",
    "支付",
    "timeout",
    "pnpm",
    "queue",
    "yesterday",
    "last week",
    "`a::b`",
];

struct World {
    home: tempfile::TempDir,
    folder: PathBuf,
    memory: Memory,
    dice: Rng,
}

impl World {
    /// A folder as people leave one: copies, orphans, dead and long pointers, prose, and at times a full index.
    fn untidy(seed: u64) -> Self {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("memory");
        let clock = Clock::fixed("2027-01-15T09:00:00Z".parse().unwrap());
        let memory = Memory::new(Places::under(home.path()), clock, home.path(), Some(&folder));
        let mut world = Self { home, folder, memory, dice: Rng::with_seed(seed) };
        let mut index = String::from("# Memory\n");
        let mut note = String::new();
        for number in 0..if seed.is_multiple_of(4) { 230 } else { 12 } {
            let path = format!("{}{number}.md", world.dice.choice(["n", "n", "sub/n", "a b", "~é"]).unwrap());
            if number == 0 || world.dice.u8(..5) > 0 {
                let front = ["", "---\nmodified: 2026-12-01\n---\n", "---\ntype: feedback\npinned: true\n---\n"];
                note = format!("{}Note {number}: {}.\n", world.dice.choice(front).unwrap(), world.words(8));
            }
            world.save(&path, &note);
            let pointer = format!("- [Note {number}](<./{path}>)");
            let hook = world.words(3);
            index += &match world.dice.u8(..12) {
                0 => String::new(),
                1 => format!("{pointer} — {hook}\n{pointer} — {}\n", world.words(2)),
                2 => format!("{pointer} — {}\n", world.words(40)),
                3 => format!("- [Gone](gone{number}.md) — {hook}\n\n## {}\n", world.words(1)),
                4 if number < 12 => {
                    format!("{pointer}\n\nWe found that {}.\nAlso {}.\n\n", world.words(30), world.words(9))
                }
                _ => format!("{pointer} — {hook}\n"),
            };
        }
        world.save("MEMORY.md", &index);
        let entry = format!("## 10:00 Work\n\n{}\n", world.words(9));
        world.save("logs/2026/03/2026-03-04.md", &entry);
        world
    }

    fn words(&mut self, count: usize) -> String {
        Vec::from_iter((0..count).map(|_| self.dice.choice(WORDS).unwrap())).join(" ")
    }

    fn save(&mut self, path: &str, text: &str) {
        fs::create_dir_all(self.folder.join(path).parent().unwrap()).unwrap();
        let text = if self.dice.u8(..4) == 0 { text.replace('\n', "\r\n") } else { text.to_owned() };
        fs::write(self.folder.join(path), text).unwrap();
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        fn gather(path: &Path, files: &mut BTreeMap<PathBuf, String>) {
            match path.read_dir() {
                Ok(entries) => entries.for_each(|entry| gather(&entry.unwrap().path(), files)),
                Err(_) => drop(files.insert(path.to_owned(), fs::read_to_string(path).unwrap())),
            }
        }
        let mut files = BTreeMap::new();
        gather(&self.folder, &mut files);
        files
    }

    /// Does any one operation. It may be refused, but only for a reason that a user could have.
    fn step(&mut self) {
        let notes = self.memory.notes(0, usize::MAX).unwrap();
        let path = self.dice.choice(&notes).unwrap().path.clone();
        let mut note = NewNote::new(self.words(2), self.words(12));
        note.kind = self.dice.choice([NoteType::Feedback, NoteType::Project]);
        let outcome = match self.dice.u8(..10) {
            0..=2 => self.memory.write(&note).map(drop),
            3 => {
                note.path = Some(path);
                self.memory.write(&note).map(drop)
            }
            4 => self.memory.forget(&path, true).map(drop),
            5 => self.memory.pin(&path, self.dice.bool()).map(drop),
            6 => self.memory.dream(false, false, &Unwatched).map(drop),
            7 => self.memory.compact(&Compact::default(), &Unwatched).map(drop),
            _ => {
                let operation = self.dice.choice(self.memory.log(None).unwrap().operations);
                let only =
                    operation.as_ref().and_then(|it| self.dice.choice(&it.paths)).filter(|_| self.dice.u8(..3) == 0);
                self.memory.undo(operation.as_ref().map(|it| &*it.id), only.map(String::as_str)).map(drop)
            }
        };
        if let Err(error) = outcome {
            assert!(matches!(error.kind, ErrorKind::Conflict | ErrorKind::Refused | ErrorKind::NotFound), "{error}");
        }
    }
}

#[test]
fn any_sequence_of_operations_undoes_to_the_start() {
    for seed in 0..seeds() {
        let mut world = World::untidy(seed);
        let start = world.files();
        (0..20).for_each(|_| world.step());
        assert_ne!(world.files(), start);
        for operation in world.memory.log(None).unwrap().operations {
            world.memory.undo(Some(&operation.id), None).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        assert_eq!(world.files(), start, "seed {seed}");
    }
}

#[test]
fn a_rules_dream_leaves_nothing_for_the_next() {
    for seed in 0..2 * seeds() {
        let world = World::untidy(seed);
        assert_eq!(world.memory.dream(false, false, &Unwatched).unwrap().status, Status::Applied);
        let second = world.memory.dream(false, false, &Unwatched).unwrap();
        assert_eq!(second.status, Status::Unchanged, "seed {seed}: {:?}", second.changes);
    }
}

#[test]
fn a_rebuilt_index_gives_the_same_hits() {
    for seed in 0..seeds() {
        let mut world = World::untidy(seed);
        let transcript = world.memory.places().claude.join("projects/p/talk.jsonl");
        fs::create_dir_all(transcript.parent().unwrap()).unwrap();
        let mut lines = Vec::new();
        for _ in 0..8 {
            world.step();
            // A repeated id replaces its turn.
            let record = serde_json::json!({
                "type": "user", "uuid": world.dice.u8(..6).to_string(), "sessionId": "talk", "cwd": world.home.path(),
                "timestamp": "2026-12-01T10:00:00Z", "message": { "role": "user", "content": world.words(9) },
            });
            lines.push(format!("{record}\n"));
            fs::write(&transcript, lines.concat()).unwrap();
            world.memory.index(Some(Mode::Keyword), &Unwatched).unwrap();
        }
        let queries = Vec::from_iter((0..4).map(|_| world.words(2)));
        let hits = |query: &String| {
            let mut search = Search::new(query);
            (search.mode, search.limit) = (Some(Mode::Keyword), Some(20));
            serde_json::json!(world.memory.search(&search, &Unwatched).unwrap().hits)
        };
        let before = Vec::from_iter(queries.iter().map(hits));
        assert!(before.iter().any(|hits| hits[0].is_object()));
        fs::remove_dir_all(&world.memory.places().cache).unwrap();
        world.memory.index(Some(Mode::Keyword), &Unwatched).unwrap();
        assert_eq!(Vec::from_iter(queries.iter().map(hits)), before, "seed {seed}");
    }
}

/// `DREAMKEEP_TEST_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("DREAMKEEP_TEST_SEEDS").map_or(6, |count| count.parse().unwrap())
}
