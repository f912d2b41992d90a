//! A tour for newcomers: the real commands, on a sample project in a private temporary world.

mod sample;

use std::process::ExitCode;

use dreamkeep_core::memory::{Depth, Expand, Grep, Search};
use dreamkeep_core::tools::{Render, Surface};
use dreamkeep_core::{Clock, Error, Memory, Places, Result, Source, Unwatched};
use serde::Serialize;
use serde_json::{Value, json};

use super::output::Output;

#[derive(Default)]
struct Tour {
    text: String,
    steps: Vec<Value>,
}

impl Tour {
    fn step(&mut self, about: &str, command: &str, result: &(impl Render + Serialize)) {
        self.text += &format!("# {about}\n$ dreamkeep {command}\n{}\n\n", result.render(Surface::Terminal));
        self.steps.push(json!({ "command": command, "result": result }));
    }
}

pub fn run(output: &Output) -> Result<ExitCode> {
    let home = tempfile::Builder::new()
        .prefix("dreamkeep-demo-")
        .tempdir()
        .map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
    let (places, clock) = (Places::under(home.path()), Clock::from_env()?);
    let (project, memory_dir) = (home.path().join("shop"), home.path().join("memory"));
    sample::lay(&places, &project, &memory_dir, clock.now())?;
    let memory = Memory::new(places, clock, &project, Some(&memory_dir));
    memory.set("embedding.model", Some("none"), false)?;

    let mut tour = Tour::default();
    let found = memory.search(&Search::new("redis port conflicts"), &Unwatched)?;
    tour.step(
        "A sample shop has four notes and one past conversation. Search covers both.",
        "search \"redis port conflicts\"",
        &found,
    );
    tour.step(
        "Expand opens a hit in full.",
        "expand redis-port.md",
        &memory.expand(&Expand::new("redis-port.md"), &Unwatched)?,
    );
    if let Some(hit) = found.hits.iter().find(|hit| hit.source == Source::Session) {
        let mut request = Expand::new(&hit.id);
        request.depth = Some(Depth::Transcript);
        tour.step(
            "One level deeper is the conversation itself.",
            &format!("expand {} --depth transcript", hit.id),
            &memory.expand(&request, &Unwatched)?,
        );
    }
    tour.step(
        "Grep finds exact text, tool output included.",
        "grep \"already allocated\"",
        &memory.grep(&Grep::new("already allocated"), &Unwatched)?,
    );
    tour.step(
        "A dream tidies the memory, with no model. A dry run shows what it would do.",
        "dream --dry-run",
        &memory.dream(false, true, &Unwatched)?,
    );
    tour.step("A real one is one operation...", "dream", &memory.dream(false, false, &Unwatched)?);
    tour.step("...which can be undone, byte for byte.", "undo", &memory.undo(None, None)?);

    tour.text += "The sample is gone again, and your own memory was not touched.\nNext: `dreamkeep setup` gives your agents this memory.";
    output.print(&json!({ "steps": tour.steps }), &tour.text, &[])?;
    Ok(ExitCode::SUCCESS)
}
