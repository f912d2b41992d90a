//! Wires dreamkeep into the agents' own configuration, and takes it out again.
//!
//! Each client lists what it wants in which file. A [`Plan`] is the difference between that and the disk, so
//! setting up, removing and `doctor` rest on one comparison. No agent's program is ever run.

mod bundle;
mod clients;
mod config_edit;
mod document;
mod files;
mod launch;
mod pins;
mod plan;
mod program;
mod record;

pub use clients::{Client, claude_has_hooks, claude_has_plugin, claude_has_server};
pub use document::read_settings;
pub use launch::Launch;
use launch::Shell;
pub use pins::Pins;
pub use plan::{Change, Plan};
pub use program::Program;
pub use record::Record;

/// The name of our MCP server, plugins and program.
const NAME: &str = "dreamkeep";
