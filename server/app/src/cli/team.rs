//! `dreamkeep share` and `dreamkeep team`: their flags, and their results as text.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use dreamkeep_core::memory::{Leak, Synced};
use dreamkeep_core::text::counted;
use dreamkeep_core::{Memory, Result};

use super::output::Output;

#[derive(Debug, Args)]
pub struct ShareArguments {
    /// A note's path, or a hit's id
    note: String,
    /// Withdraw it from the team. Your own note stays
    #[arg(long)]
    remove: bool,
    /// Replace the team's file even if somebody has edited it
    #[arg(long, conflicts_with = "remove")]
    force: bool,
}

#[derive(Debug, Subcommand)]
pub enum TeamAction {
    /// Run the leak guard over .dreamkeep/team, for a pre-commit hook or CI
    #[command(after_help = "Example:\n  dreamkeep team check")]
    Check,
    /// Publish what is shared to the team's Milvus, and fetch the team's notes
    #[command(after_help = "Example:\n  dreamkeep team sync")]
    Sync,
    /// Write the team's Milvus collection out as Markdown files
    #[command(after_help = "Example:\n  dreamkeep team export ~/team-notes")]
    Export {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

pub fn share(memory: &Memory, arguments: &ShareArguments, output: &Output) -> Result<()> {
    let ShareArguments { note, remove, force } = arguments;
    let shared = if *remove { memory.unshare(note) } else { memory.share(note, *force) }?;
    let text = match (shared.withdrawn, shared.changed) {
        (true, _) => format!("Withdrew {}. If {} was committed, commit its removal.", shared.path, shared.file),
        (false, true) => format!("Wrote {}. Commit it, and every clone has it.", shared.file),
        (false, false) => format!("{} already says this.", shared.file),
    };
    output.print(&shared, &text, &shared.notices)
}

pub fn run(memory: &Memory, action: TeamAction, output: &Output) -> Result<ExitCode> {
    let listed = |leaks: &[Leak]| leaks.iter().map(|leak| format!("{leak}\n")).collect::<String>();
    let leaks = match action {
        TeamAction::Check => {
            let check = memory.check_team()?;
            let notes = counted(check.notes, "team note");
            let leaks = counted(check.leaks.len(), "leak");
            output.print(&check, &format!("{}Checked {notes}: {leaks}.", listed(&check.leaks)), &check.notices)?;
            check.leaks
        }
        TeamAction::Sync => {
            let synced = memory.sync_team(&output.progress)?;
            let Synced { published, withdrawn, received, leaks, notices, .. } = &synced;
            let kept =
                if leaks.is_empty() { String::new() } else { format!("{}These were kept back. ", listed(leaks)) };
            let text = format!("{kept}Published {published}, withdrew {withdrawn}, received {received}.");
            output.print(&synced, &text, notices)?;
            synced.leaks
        }
        TeamAction::Export { folder } => {
            let export = memory.export_team(&folder)?;
            let text = format!("Wrote {} to {}.", counted(export.files, "file"), folder.display());
            output.print(&export, &text, &export.notices)?;
            Vec::new()
        }
    };
    Ok(if leaks.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
