//! A person's editor, which takes no lock: it saves notes that a dream wants to change, and adds to the index and logs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;

const NOTES: usize = 8;
/// The index starts nearly full, so that operations soon span several of its files.
const FIRST_LINES: usize = 190;

pub struct Editor {
    folder: PathBuf,
    dice: Rng,
    pub saves: usize,
    /// The last marker in each note, by its path.
    pub notes: BTreeMap<String, String>,
    /// The markers of the lines that were added to the index or to a log.
    pub lines: Vec<String>,
}

impl Editor {
    pub fn new(folder: &Path, dice: Rng) -> Result<Self> {
        let mut editor = Self { folder: folder.to_owned(), dice, saves: 0, notes: BTreeMap::new(), lines: Vec::new() };
        fs::create_dir_all(folder.join("logs/2021/03"))?;
        (0..FIRST_LINES).try_for_each(|number| editor.link(format!("(first{number}x)")))?;
        Ok(editor)
    }

    pub fn step(&mut self) -> Result<()> {
        std::thread::sleep(Duration::from_millis(self.dice.u64(..200)));
        self.saves += 1;
        let marker = format!("(edit{}x)", self.saves);
        let note = format!("mine-{}.md", self.dice.usize(..NOTES));
        let text = format!("I saved {marker} yesterday.\n");
        match self.dice.u8(..6) {
            0 => return self.link(marker),
            1 => {
                let log = format!("logs/2021/03/2021-03-{:02}.md", self.dice.u8(1..29));
                super::append(&self.folder.join(log), &format!("\n## 10:00 Entry {marker}\n\nText.\n"))?;
                self.lines.push(marker);
                return Ok(());
            }
            2 | 3 => while !self.write(&note, File::options().write(true).truncate(true), &text)? {},
            _ => {
                let spare = self.folder.join(".editor.swp");
                fs::write(&spare, text).and_then(|()| fs::rename(&spare, self.folder.join(&note)))?;
            }
        }
        self.notes.insert(note, marker);
        Ok(())
    }

    fn link(&mut self, marker: String) -> Result<()> {
        let line = format!("- [Link](https://example.com/) — {marker}\n");
        if self.write("MEMORY.md", File::options().append(true), &line)? {
            self.lines.push(marker);
        }
        Ok(())
    }

    /// False where the file was replaced between opening and writing. No program can save what goes to the old one.
    fn write(&self, name: &str, options: &mut fs::OpenOptions, text: &str) -> Result<bool> {
        let path = self.folder.join(name);
        let mut file = options.create(true).open(&path)?;
        file.write_all(text.as_bytes())?;
        Ok(path.metadata().is_ok_and(|now| file.metadata().is_ok_and(|own| identity(&own) == identity(&now))))
    }
}

#[cfg(unix)]
fn identity(file: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

#[cfg(not(unix))]
fn identity(file: &fs::Metadata) -> u64 {
    file.len()
}
