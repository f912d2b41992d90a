//! What an idle daemon costs, with many projects that each have a repository, notes and conversations.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::measure;
use crate::prose::Prose;
use crate::report::Report;
use crate::world::{Bench, World};

pub const PROJECTS: usize = 50;
/// Four ticks at the default pace.
pub const SECONDS: u64 = 120;
const NOTES: usize = 60;
const CONVERSATIONS: usize = 40;
/// Linux reports CPU time in hundredths of a second on every usual processor.
const TICKS_A_SECOND: f64 = 100.0;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn run(bench: &Bench, projects: usize, seconds: u64, report: &mut Report) -> Result<()> {
    let world = bench.world("daemon")?;
    world.json(&["config", "set", "notify.desktop", "false"])?;
    lay_project(&world, &world.project, 0)?;
    (1..projects).try_for_each(|number| lay_project(&world, &world.home.join(format!("project{number}")), number))?;
    let mut command = world.command(&["daemon", "run"]);
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).stdout(Stdio::null());
    let daemon = Running(command.spawn()?);

    // The same process does the first indexing, so that what it keeps of that is measured too.
    let process = daemon.0.id();
    let started = Instant::now();
    loop {
        std::thread::sleep(Duration::from_secs(1));
        let status = world.json(&["daemon", "status"])?;
        let known = status["projects"].as_array().map_or(&[][..], Vec::as_slice);
        let is_quiet =
            |it: &serde_json::Value| it["reason"].as_str().is_some_and(|it| it.starts_with("nothing has changed"));
        if known.len() == projects && known.iter().all(is_quiet) {
            ensure!(known.iter().all(|project| project["problems"] == json!([])), "the daemon has problems: {status}");
            break;
        }
        ensure!(status["running"] == true || started.elapsed().as_secs() < 10, "the daemon has ended");
        ensure!(started.elapsed().as_secs() < 1800, "the daemon does not become quiet: {status}");
    }
    measure::wait_until_idle(process)?;
    let held = world.json(&["status"])?;
    ensure!(held["notes"] == NOTES && held["sessions"] == CONVERSATIONS, "the projects were not read: {held}");
    measure::wait_until_idle(process)?;

    let before = measure::cpu_ticks(process)?;
    std::thread::sleep(Duration::from_secs(seconds));
    let share = (measure::cpu_ticks(process)? - before) as f64 / TICKS_A_SECOND / seconds as f64;
    report.at_most(&format!("Idle daemon, {projects} projects: per cent of a core"), 100.0 * share, 0.5);
    report.at_most("  resident megabytes", measure::resident_megabytes(process)?, 60.0);
    report.note("  of which private", measure::private_megabytes(process)?);
    Ok(())
}

/// Its texts are those of every other project, so that few vectors have to be made.
fn lay_project(world: &World, root: &Path, number: usize) -> Result<()> {
    let name = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let claude = world.home.join(".claude/projects").join(name);
    let mut prose = Prose::new(1);
    fs::create_dir_all(claude.join("memory"))?;
    fs::create_dir_all(root.join("src"))?;
    fs::write(root.join("src/main.py"), "def main():\n    return 0\n")?;
    let identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
    for step in
        [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message", &format!("Start {number}")]]
    {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", &world.home);
        ensure!(git.current_dir(root).args(identity).args(step).status()?.success(), "git {step:?} failed");
    }
    for note in 0..NOTES {
        fs::write(
            claude.join(format!("memory/note-{note}.md")),
            format!("{} See `src/main.py`.\n", prose.sentences(200)),
        )?;
    }
    for conversation in 0..CONVERSATIONS {
        let session = format!("talk-{number}-{conversation}");
        let record = |role: &str| {
            let message = json!({ "role": role, "content": [{ "type": "text", "text": prose.sentences(120) }] });
            let record = json!({ "type": role, "uuid": format!("{session}-{role}"), "sessionId": session, "cwd": root,
                                 "timestamp": "2025-06-01T09:00:00Z", "message": message });
            format!("{record}\n")
        };
        fs::write(claude.join(format!("{session}.jsonl")), ["user", "assistant"].map(record).concat())?;
    }
    Ok(())
}
