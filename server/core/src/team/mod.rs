//! Memory that leaves the machine for a team: shared notes, the guard before them, Milvus, and a shared server's tokens.

mod folder;
mod guard;
mod guests;
mod ledger;
mod milvus;
mod note;
mod personal;
mod tokens;

pub(crate) use folder::{FOLDER, Folder};
pub(crate) use guard::Guard;
pub use guard::Leak;
pub(crate) use guests::{hide_personal_sessions, keep_readable, read_visible};
pub(crate) use ledger::{Ledger, Share};
pub use milvus::Synced;
pub(crate) use milvus::{Cache, Collection, Consistency, Syncer, Timeout, Wanted};
pub(crate) use note::{Author, TeamNote, author_of, is_copy_of, stem_of};
pub(crate) use personal::Personal;
pub use tokens::Grant;
pub(crate) use tokens::Tokens;
