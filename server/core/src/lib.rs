//! Long-term memory for coding agents: notes, past conversations, search and the dream.
//!
//! [`Memory`] has one method for each thing that a user can do. This crate knows no protocol and no terminal.
//!
//! ```
//! use dreamkeep_core::memory::{NewNote, Search};
//! use dreamkeep_core::{Clock, ErrorKind, Memory, Places, Unwatched};
//!
//! # let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! // `Places::from_env()` gives the user's own folders.
//! let memory = Memory::new(Places::under(home.path()), Clock::default(), project.path(), None);
//! memory.write(&NewNote::new("Redis port", "The compose Redis listens on host port 6380."))?;
//!
//! let found = memory.search(&Search::new("redis ports"), &Unwatched)?;
//! assert_eq!(found.hits[0].path, "redis-port.md");
//!
//! // Every change is an operation, which can be undone.
//! let forgotten = memory.forget("redis-port.md", false)?;
//! let again = memory.forget("redis-port.md", false);
//! assert_eq!(again.unwrap_err().kind, ErrorKind::NotFound);
//! memory.undo(forgotten.operation.as_deref(), None)?;
//! assert_eq!(memory.status(&Unwatched)?.notes, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - Every call blocks, so async code calls from `spawn_blocking`. A [`Memory`] is cheap to clone, and many threads
//!   and processes can use one memory at once.
//! - A read first catches up with the files. [`Memory::index`] also waits for a large backlog.
//! - A long call takes a [`Progress`], which is told how far it is and can cancel it. [`Unwatched`] does neither.
//! - An [`Error`] has a kind for the program, and a message and a hint for the person.
//! - The requests and results are in [`memory`]. [`tools`] offers the same as tools for a model.
//! - What these pages show stays compatible in later releases. Hidden modules serve the `dreamkeep` binary, and may change.
//! - The feature `milvus` lets a team share notes through Milvus.

mod capture;
#[doc(hidden)]
pub mod child;
pub mod clock;
pub mod config;
#[doc(hidden)]
pub mod daemon;
mod database;
mod digest;
#[doc(hidden)]
pub mod disk;
pub mod dream;
mod drift;
mod encoding;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod history;
mod inspect;
pub mod limits;
pub mod memory;
#[doc(hidden)]
pub mod model;
mod notes;
mod parallel;
mod places;
mod progress;
pub mod project;
#[doc(hidden)]
pub mod recall;
#[doc(hidden)]
pub mod redact;
mod search;
#[doc(hidden)]
pub mod secret;
pub mod sessions;
mod shell;
mod team;
#[doc(hidden)]
pub mod text;
mod tombstones;
pub mod tools;
mod upkeep;

pub use clock::Clock;
#[doc(hidden)]
pub use database::check_format;
pub use drift::{Drift, Renamed};
pub use error::{Error, ErrorKind, Result};
pub use memory::Memory;
pub use notes::NoteType;
pub use places::Places;
pub use progress::{Progress, Unwatched};
pub use search::Source;
