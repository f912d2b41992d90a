//! Wires dreamkeep into the agents' own configuration, and takes it out again.
//!
//! Each client lists what it wants in which file. A [`Plan`] is the difference between that and the disk, so
//! setting up, removing and `doctor` rest on one comparison. No agent's program is ever run.

pub mod bundle;
mod config_edit;
mod document;
mod files;
mod launch;
mod pins;
mod plan;
mod program;
mod record;
pub mod target;

pub use config_edit::{ConfigEdit, hooks_by};
pub use document::read_settings;
use launch::Shell;
pub use launch::{Author, Launch};
pub use pins::Pins;
pub use plan::{Change, Plan};
pub use program::Program;
pub use record::Record;

/// The name of our MCP server, plugins and program.
pub const NAME: &str = "dreamkeep";
