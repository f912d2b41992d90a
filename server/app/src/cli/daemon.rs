//! `dreamkeep daemon`: its subcommands, and its status as text.

use clap::Subcommand;
use dreamkeep_core::clock::format_local;
use dreamkeep_core::daemon::{DaemonStatus, Watching};
use dreamkeep_core::{Memory, Result};
use serde_json::json;

use super::output::Output;
use crate::daemon::{self, Service};

#[derive(Debug, Clone, Copy, Subcommand)]
pub enum DaemonAction {
    /// Run in the foreground until stopped
    #[command(after_help = "Examples:\n  dreamkeep daemon run\n  dreamkeep daemon run --once")]
    Run {
        /// Do what is due, and end
        #[arg(long)]
        once: bool,
    },
    /// Start it in the background
    #[command(after_help = "Example:\n  dreamkeep daemon start")]
    Start,
    /// Stop it, and wait for that
    #[command(after_help = "Example:\n  dreamkeep daemon stop")]
    Stop,
    /// Show whether it runs, what it last did in each project, and why it is quiet
    #[command(after_help = "Example:\n  dreamkeep daemon status")]
    Status,
    /// Start it now and at each login, as a systemd user unit or a launchd agent
    #[command(after_help = "Example:\n  dreamkeep daemon install")]
    Install,
    /// Stop it and remove that service
    #[command(after_help = "Example:\n  dreamkeep daemon uninstall")]
    Uninstall,
}

pub fn run(memory: &Memory, action: DaemonAction, output: &Output) -> Result<()> {
    let places = memory.places();
    let mut notices = Vec::new();
    let said = |is_done: bool, done: &str, needless: &str| Some(if is_done { done } else { needless }.to_owned());
    let text = match action {
        DaemonAction::Run { once: false } => return daemon::run(memory),
        DaemonAction::Run { once: true } => {
            daemon::once(memory, &output.progress)?;
            Some(format!("Did what was due.\n{}", describe_work(&DaemonStatus::read(places)).join("\n")))
        }
        DaemonAction::Status => None,
        DaemonAction::Start => said(daemon::start(memory)?, "Started the daemon.", "The daemon is already running."),
        DaemonAction::Stop => said(daemon::stop(places)?, "Stopped the daemon.", "The daemon is not running."),
        DaemonAction::Install => {
            let service;
            (service, notices) = Service::install(memory)?;
            Some(format!("Installed {}.", service.file.display()))
        }
        DaemonAction::Uninstall => {
            let has_steps = !daemon::removal(places).is_empty();
            notices = daemon::uninstall(places)?;
            said(
                has_steps,
                "The daemon is stopped, and has no service.",
                "The daemon has no service, and is not running.",
            )
        }
    };
    let status = DaemonStatus::read(places);
    let service = Service::installed(places).map(|service| service.file);
    let mut result = json!(status);
    result["service"] = json!(service.as_ref().map(|file| file.to_string_lossy()));
    output.print(&result, &text.unwrap_or_else(|| describe(&status, service.is_some())), &notices)
}

fn describe(status: &DaemonStatus, has_service: bool) -> String {
    let service = if has_service { "It is installed as a service." } else { "It has no service." };
    let mut lines = vec![match (status.pid, status.started) {
        (Some(pid), Some(started)) => {
            format!("The daemon is running since {}, as process {pid}. {service}", format_local(started))
        }
        _ if status.running => format!("The daemon is starting. {service}"),
        _ => format!("The daemon is not running. {service}"),
    }];
    if status.running && status.watching == Watching::Partly {
        lines.push("The system gives no more file watches, so some changes are seen only at the next tick.".to_owned());
    }
    lines.extend((!status.running && !status.projects.is_empty()).then(|| "\nAt its last tick:".to_owned()));
    [lines, describe_work(status)].concat().join("\n")
}

fn describe_work(status: &DaemonStatus) -> Vec<String> {
    let mut lines = Vec::from_iter(status.problems.iter().map(|problem| format!("Problem: {problem}")));
    for project in &status.projects {
        lines.push(format!("\n{}\n  Quiet: {}", project.project, project.reason));
        lines.extend(
            project.last_action.iter().map(|it| format!("  Last acted {}: {}", format_local(it.time), it.what)),
        );
        lines.extend(project.problems.iter().map(|problem| format!("  Problem: {problem}")));
        lines.extend(project.warnings.iter().map(|warning| format!("  Note: {warning}")));
    }
    lines.extend((!status.notifications.is_empty()).then(|| "\nLatest notices:".to_owned()));
    lines
        .extend(status.notifications.iter().map(|it| format!("  {} {}. {}", format_local(it.time), it.title, it.body)));
    lines
}
