//! Markdown memory: notes, the index, logs and rule files, parsed and edited without touching other bytes.
//!
//! Nothing here writes to disk. Edits gather in a [`Changeset`], which `history` applies.

mod anchor;
mod catalog;
mod changeset;
mod document;
mod entries;
mod frontmatter;
pub(crate) mod log;
mod memory_dir;
mod note;
mod overflow;
mod pointer;
mod rules;
mod secrets;

pub(crate) use anchor::{Anchor, TurnSpan};
pub(crate) use catalog::{Catalog, Line, Page};
pub(crate) use changeset::{Changeset, FileChange};
pub(crate) use document::Document;
pub(crate) use entries::{Entry, Fences, day_in_name, entries, entry_id, heading, is_entry_id};
pub(crate) use frontmatter::Frontmatter;
pub(crate) use memory_dir::{
    FileKind, GLOBAL_PREFIX, INDEX, ListedFile, MemoryDir, MemoryDirs, TEAM_CAUTION, TEAM_PREFIX, is_markdown,
    resolve_links,
};
pub use note::NoteType;
pub(crate) use note::{Note, file_name_for, summary_line};
pub(crate) use overflow::is_within_caps;
pub use overflow::{INDEX_BYTES, INDEX_LINES};
pub(crate) use pointer::{LINE_CHARS, Pointer, linked_paths};
pub(crate) use rules::{markdown_under, nested_rule_folders, rule_files};
pub(crate) use secrets::restore_secrets;
