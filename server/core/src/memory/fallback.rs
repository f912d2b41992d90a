//! Keeps the memory readable while `data/` is damaged, or the disk is full or read-only.

use super::Memory;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{Fallback, Places};
use crate::repair;

impl Memory {
    /// Runs `read`. Where such a fault stops it, it runs again on what is there, and writes nothing.
    pub(super) fn despite_faults<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        const MEANWHILE: &str = "Until then, the newest conversations are not searched";
        let error = match read(self) {
            Err(error) if self.places.fallback.is_none() => error,
            outcome => return outcome,
        };
        let remedy = error.hint.as_deref().unwrap_or_default();
        let fallback = match error.kind {
            ErrorKind::Unwritable => {
                Fallback { notice: format!("{}; {remedy}. {MEANWHILE}.", error.message), copies: None }
            }
            ErrorKind::Damaged => {
                let Ok((copies, names)) = repair::stand_ins(&self.places) else { return Err(error) };
                let cause =
                    if names.is_empty() { error.message.clone() } else { format!("Damaged: {}", names.join(", ")) };
                Fallback {
                    notice: format!("{cause}; {remedy}. {MEANWHILE}, and some may be missing."),
                    copies: Some(copies),
                }
            }
            _ => return Err(error),
        };
        let places = Places { fallback: Some(fallback.into()), ..self.places.read_only() };
        read(&Self { places: places.into(), ..self.read_only() })
    }
}
