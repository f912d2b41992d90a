//! `dreamkeep export` and `dreamkeep import`: their flags, and their results as text.

use std::path::PathBuf;

use clap::Args;
use dreamkeep_core::memory::Tally;
use dreamkeep_core::text::counted;
use dreamkeep_core::{Memory, Result};

use super::output::Output;

#[derive(Debug, Args)]
pub struct ExportArguments {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Leave out the other projects and the global notes
    #[arg(long)]
    this_project: bool,
}

#[derive(Debug, Args)]
pub struct ImportArguments {
    /// A folder that `export` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Take only this project of the export, into the current project, whatever their remotes
    #[arg(long, value_name = "ID")]
    only: Option<String>,
}

pub fn export(memory: &Memory, arguments: &ExportArguments, output: &Output) -> Result<()> {
    let exported = memory.export(&arguments.folder, arguments.this_project, &output.progress)?;
    let text = format!(
        "Wrote {} of {} to {}. It is as private as the memory itself.",
        describe(exported.tally),
        counted(exported.projects, "project"),
        exported.folder.display()
    );
    output.print(&exported, &text, &exported.notices)
}

pub fn import(memory: &Memory, arguments: &ImportArguments, output: &Output) -> Result<()> {
    let imported = memory.import(&arguments.folder, arguments.only.as_deref(), &output.progress)?;
    let mut lines = vec![match &imported.operation {
        Some(id) => format!("Imported {}. `dreamkeep undo {id}` takes it all back.", describe(imported.tally)),
        None => "There was nothing new to import.".to_owned(),
    }];
    for (what, notes) in [("Updated", &imported.updated), ("Removed, as on the other machine", &imported.removed)] {
        lines.extend((!notes.is_empty()).then(|| format!("{what}: {}.", notes.join(", "))));
    }
    let conflicts = imported.conflicts.iter();
    lines.extend(conflicts.map(|it| format!("{} differs: the other machine's is now {}.", it.path, it.copy)));
    output.print(&imported, &lines.join("\n"), &imported.notices)
}

fn describe(Tally { notes, logs, sessions, .. }: Tally) -> String {
    format!("{}, {} and {}", counted(notes, "note"), counted(logs, "log"), counted(sessions, "session"))
}
