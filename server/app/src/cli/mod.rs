//! The command line: converts flags to requests, and prints the results.

mod arguments;
mod compact;
mod daemon;
mod demo;
mod doctor;
mod forget;
mod manual;
mod output;
mod plugin;
mod progress;
mod setup;
mod summaries;
mod team;
mod tokens;
mod transfer;
mod usage;
mod values;

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use dreamkeep_core::dream::Status;
use dreamkeep_core::memory::{Expand, Grep, NewNote, Search};
use dreamkeep_core::tools::Toolbox;
use dreamkeep_core::{Clock, Error, Memory, Places, Progress, Result, limits};
use serde_json::json;

use crate::mcp;
pub use arguments::Arguments;
use arguments::{Command, ConfigAction, DreamAction, GrepArguments, ProjectAction, RememberArguments, SearchArguments};
use output::Output;
pub use plugin::stand_down;

pub fn run(arguments: Arguments) -> ExitCode {
    if let Command::Hook(hook) = arguments.command {
        let Arguments { project, memory_dir, .. } = arguments;
        crate::hooks::run(hook, move |folder| open(project.as_deref().or(Some(folder)), memory_dir.as_deref()));
        return ExitCode::SUCCESS;
    }
    let output = Output::new(arguments.json);
    let outcome = open(arguments.project.as_deref(), arguments.memory_dir.as_deref())
        .and_then(|memory| execute(arguments.command, &memory, &output));
    outcome.unwrap_or_else(|error| {
        output.error(&error.redacted());
        ExitCode::FAILURE
    })
}

fn open(project: Option<&Path>, memory_dir: Option<&Path>) -> Result<Memory> {
    let here = || {
        std::env::current_dir()
            .map_err(|cause| Error::io("read", Path::new("the current folder"), &cause).hint("give --project a folder"))
    };
    let folder = project.map_or_else(here, |folder| Ok(folder.to_owned()))?;
    // Checked here so that a server fails at its start, where the client shows why.
    if !folder.is_dir() {
        return Err(Error::not_found(format!("{} is not a folder", folder.display()))
            .hint("give --project the project's folder"));
    }
    Ok(Memory::new(Places::from_env()?, Clock::from_env()?, &folder, memory_dir))
}

fn execute(command: Command, memory: &Memory, output: &Output) -> Result<ExitCode> {
    let progress = &output.progress;
    match command {
        Command::Serve { role, http, draft } => {
            mcp::serve(Toolbox::new(&memory.with_draft(draft), role), http.as_deref(), output.is_json)?
        }
        Command::Search(arguments) => output.show(&memory.search(&search(arguments), progress)?)?,
        Command::Expand { id, depth, context, cursor } => {
            let mut request = Expand::new(id);
            (request.depth, request.context, request.cursor) = (depth, context, cursor);
            output.show(&memory.expand(&request, progress)?)?;
        }
        Command::Grep(arguments) => output.show(&memory.grep(&grep(arguments), progress)?)?,
        Command::ReadIndex { cursor } => output.show(&memory.read_index(cursor.as_deref(), progress)?)?,
        Command::Remember(arguments) => output.show(&memory.write(&note(arguments)?)?)?,
        Command::Forget(arguments) => forget::run(memory, arguments, output)?,
        Command::Dream { if_due, dry_run, model, action } => {
            return dream(memory, if_due, dry_run, model.as_deref(), action, output);
        }
        Command::Compact(arguments) => compact::run(memory, &arguments, output)?,
        Command::Daemon(action) => daemon::run(memory, action, output)?,
        Command::Export(arguments) => transfer::export(memory, &arguments, output)?,
        Command::Import(arguments) => transfer::import(memory, &arguments, output)?,
        Command::Share(arguments) => team::share(memory, &arguments, output)?,
        Command::Team(action) => return team::run(memory, action, output),
        Command::Token(action) => tokens::run(memory, action, output)?,
        Command::Log { limit } => output.show(&memory.log(limit)?)?,
        Command::Undo { id, path } => output.show(&memory.undo(id.as_deref(), path.as_deref())?)?,
        Command::Watch { paths } => memory.add_sources(&paths).and_then(|()| watch(memory, output))?,
        Command::Index { paths, mode, remove } => {
            if remove { memory.remove_sources(&paths) } else { memory.add_sources(&paths) }?;
            let status = memory.index(mode, progress)?;
            output.print(&status, &summaries::indexed(&status), &status.notices)?;
        }
        Command::Status => {
            let status = memory.status(progress)?;
            output.print(&status, &summaries::status(&status), &status.notices)?;
        }
        Command::Config(action) => config(memory, action, output)?,
        Command::Project { action: None | Some(ProjectAction::List) } => {
            let list = memory.projects(progress)?;
            output.print(&list, &summaries::projects(&list), &list.notices)?;
        }
        Command::Project { action: Some(ProjectAction::Link { glob }) } => {
            let linked = memory.link(&glob, progress)?;
            output.print(&json!({ "linked": linked }), &summaries::linked(&linked), &[])?;
        }
        // Answered in `run`, since the event names the project.
        Command::Hook(_) => {}
        Command::Setup(arguments) => return setup::run(memory, &arguments, output),
        Command::Uninstall(consent) => return setup::uninstall(memory, consent, output),
        Command::Doctor { reread, dry_run } => return doctor::run(memory, reread, dry_run, output),
        Command::Ui { port, no_open } => crate::web::serve(memory, port.unwrap_or(0), !no_open, |url| {
            output.print(&json!({ "url": url }), url, &[]).map(|()| output.say("Press Ctrl-C to stop.\n"))
        })?,
        Command::Pipe => crate::pipe::serve(memory),
        Command::Completions { shell } => output.print_text(&manual::completions(shell))?,
        Command::Man => output.print_text(&manual::page()?)?,
        Command::Demo => return demo::run(output),
    }
    Ok(ExitCode::SUCCESS)
}

/// Ends quietly once its reader has left, as in `dreamkeep watch | head -1`.
fn watch(memory: &Memory, output: &Output) -> Result<()> {
    struct WhileRead<'a>(&'a Output);
    impl Progress for WhileRead<'_> {
        fn is_cancelled(&self) -> bool {
            self.0.is_closed()
        }
    }
    let outcome = crate::watch::run(memory, &WhileRead(output), |status, notices| {
        output.print(status, &summaries::indexed(status), notices)
    });
    if output.is_closed() { Ok(()) } else { outcome }
}

fn search(arguments: SearchArguments) -> Search {
    let (mut request, filters) = (Search::new(arguments.query), arguments.filters);
    request.limit = arguments.limit.map(|limit| limit as usize);
    (request.mode, request.source, request.path) = (arguments.mode, arguments.source, arguments.path);
    (request.since, request.until, request.agent, request.all_projects) =
        (filters.since, filters.until, filters.agent, filters.all_projects);
    request
}

fn grep(arguments: GrepArguments) -> Grep {
    let (mut request, filters) = (Grep::new(arguments.pattern), arguments.filters);
    request.limit = arguments.limit.map(|limit| limit as usize);
    (request.regex, request.case_sensitive, request.role, request.cursor) =
        (arguments.regex, arguments.case_sensitive, arguments.role, arguments.cursor);
    (request.since, request.until, request.agent, request.all_projects) =
        (filters.since, filters.until, filters.agent, filters.all_projects);
    request
}

fn note(arguments: RememberArguments) -> Result<NewNote> {
    let mut content = arguments.text;
    if content == "-" {
        let mut bytes = Vec::new();
        // Enough to tell that even UTF-16 is over the limit.
        let read = std::io::stdin().take(2 * limits::NOTE_BYTES as u64 + 4).read_to_end(&mut bytes);
        read.map_err(|cause| Error::io("read", Path::new("standard input"), &cause))?;
        content = dreamkeep_core::text::decode(&bytes);
    }
    let mut note = NewNote::new(arguments.title.unwrap_or_default(), content);
    (note.kind, note.description, note.scope, note.when) =
        (arguments.kind, arguments.description, arguments.scope, arguments.when);
    (note.supersedes, note.path, note.revision) = (arguments.supersedes, arguments.path, arguments.revision);
    note.pin = (arguments.pin || arguments.unpin).then_some(arguments.pin);
    note.force = arguments.force || arguments.unpin;
    Ok(note)
}

fn dream(
    memory: &Memory,
    if_due: bool,
    dry_run: bool,
    model: Option<&str>,
    action: Option<DreamAction>,
    output: &Output,
) -> Result<ExitCode> {
    if action.is_some() && (if_due || dry_run || model.is_some()) {
        clap::Error::raw(
            clap::error::ErrorKind::ArgumentConflict,
            "--if-due, --dry-run and --model go with `dream` alone\n",
        )
        .exit();
    }
    let progress = &output.progress;
    let report = match &action {
        None => memory.dream_with(model, if_due, dry_run, progress)?,
        Some(DreamAction::Finish) => memory.finish_dream(false, progress)?,
        Some(DreamAction::Status) => return output.show(&memory.dream_status(progress)?).map(|()| ExitCode::SUCCESS),
        Some(DreamAction::Show { id }) => memory.show_dream(id.as_deref(), progress)?,
        Some(DreamAction::Apply { id }) => memory.apply_dream(id.as_deref(), progress)?,
        Some(DreamAction::Discard { id }) => memory.discard_dream(id.as_deref(), progress)?,
    };
    output.show(&report)?;
    Ok(if action.is_none() && report.status == Status::Failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn config(memory: &Memory, action: ConfigAction, output: &Output) -> Result<()> {
    let (key, is_edit) = match action {
        ConfigAction::List => {
            let values = memory.setting_values()?;
            let lines: Vec<String> = values.iter().map(|(key, value)| format!("{key} = {value}")).collect();
            return output.print(&values, &lines.join("\n"), &[]);
        }
        ConfigAction::Get { key } => (key, false),
        ConfigAction::Set { key, value, local } => memory.set(&key, Some(&value), local).map(|()| (key, true))?,
        ConfigAction::Unset { key, local } => memory.set(&key, None, local).map(|()| (key, true))?,
    };
    // Unsetting is how a key that is no setting gets out of the file.
    let value = if is_edit { memory.setting(&key).unwrap_or_default() } else { memory.setting(&key)? };
    let text = if is_edit {
        format!("{key} = {value}")
    } else {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    };
    output.print(&json!({ "key": key, "value": value }), &text, &[])
}
