//! Keeps a user who has both the Claude Code plugin and `setup` from getting everything twice.

use std::process::ExitCode;

use dreamkeep_core::Places;

use super::arguments::{Arguments, Command};
use crate::agents::claude;
use crate::mcp;

/// Does nothing, in the manner of the command, where the user's own settings already run it. `None` where they do not.
pub fn stand_down(arguments: &Arguments) -> Option<ExitCode> {
    let places = Places::from_env().ok()?;
    match arguments.command {
        Command::Serve { .. } if claude::has_server(&places) => {
            Some(mcp::serve_nothing().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
        }
        Command::Serve { .. } => None,
        _ => claude::has_hooks(&places).then_some(ExitCode::SUCCESS),
    }
}
