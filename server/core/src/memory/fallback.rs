//! Keeps the memory readable while `data/` is damaged, or the disk is full or read-only.

use super::{Memory, OpenMemory};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::{Fallback, Places};
use crate::store::repair;
use crate::{project, sessions};

const MEANWHILE: &str = "Until then, the newest conversations are not searched";

impl Memory {
    /// Runs `read`. Where nothing can be written, it runs again on what is there.
    pub(super) fn read_even_if_unwritable<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match read(self) {
            Err(error) if error.kind == ErrorKind::Unwritable && self.places.fallback.is_none() => {
                let notice = format!("{}; {}. {MEANWHILE}.", error.message, error.hint.unwrap_or_default());
                read(&self.falling_back(Fallback { notice, left_out: Vec::new() }))
            }
            outcome => outcome,
        }
    }

    /// The same, and it also runs again without a damaged database. So its result must carry the notices.
    pub(super) fn read_with_fallback<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match self.read_even_if_unwritable(&read) {
            // What a guest may see rests on the records.
            Err(error)
                if error.kind == ErrorKind::Damaged && self.places.fallback.is_none() && self.guest.is_none() =>
            {
                // What is not found may lie in the damaged file, so the damage is the answer.
                let second_try = self.without_damaged(&error).and_then(|memory| read(&memory));
                second_try.map_err(|second| if second.kind == ErrorKind::Cancelled { second } else { error })
            }
            outcome => outcome,
        }
    }

    fn without_damaged(&self, error: &Error) -> Result<Self> {
        let remedy = error.hint.as_deref().unwrap_or_default();
        let mut left_out = repair::damaged_files(&self.places)?;
        let notice = match left_out.join(", ").as_str() {
            "" => format!("{}; {remedy}. {MEANWHILE}.", error.message),
            names => {
                format!("Damaged: {names}; {remedy}. Until then, notes are read, and other things may be missing.")
            }
        };
        let lacks_registry = left_out.contains(&project::SCHEMA.file_in_use(&self.places));
        // Only the registry knows whose conversations are whose, and the way to the notes of a project that has moved.
        left_out.extend(lacks_registry.then_some(sessions::SCHEMA.file));
        let memory = self.falling_back(Fallback { notice, left_out });
        if lacks_registry && !OpenMemory::reading(&memory)?.context.memory_dirs.main.dir.is_dir() {
            return Err(error.clone());
        }
        Ok(memory)
    }

    fn falling_back(&self, fallback: Fallback) -> Self {
        let places = Places { fallback: Some(fallback.into()), ..self.places.read_only() };
        Self { places: places.into(), ..self.read_only() }
    }
}
