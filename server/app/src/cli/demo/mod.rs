//! A tour for newcomers: the real commands, on a sample project in a private temporary world.

mod sample;

use std::process::ExitCode;

use dreamkeep_core::memory::{Depth, Expand, Grep, Hit, Search};
use dreamkeep_core::recall::{Conversation, Occasion, ToolUse};
use dreamkeep_core::sessions::Agent;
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

    /// Shows the text in a hook's reply, as the agent gets it.
    fn hook(&mut self, about: &str, memory: &Memory, occasion: &Occasion) -> Result<()> {
        let conversation =
            Conversation { agent: Agent::Codex, id: "tour".to_owned(), helper: String::new(), transcript: None };
        let context = memory.recall(&conversation, occasion)?.map(|injection| injection.context).unwrap_or_default();
        self.text += &format!("# {about}\n{context}\n\n");
        self.steps.push(json!({ "command": "hook --agent codex", "result": { "context": context } }));
        Ok(())
    }
}

pub fn run(output: &Output) -> Result<ExitCode> {
    let home = tempfile::Builder::new()
        .prefix("dreamkeep-demo-")
        .tempdir()
        .map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
    let places = Places::under(home.path());
    let clock = Clock::from_env()?;
    let project = home.path().join("shop");
    let memory_dir = home.path().join("memory");
    sample::lay(&places, &project, &memory_dir, clock.now())?;
    let memory = Memory::new(places, clock, &project, Some(&memory_dir));
    memory.set("embedding.model", Some("none"), false)?;
    memory.index(None, &Unwatched)?;

    let mut tour = Tour::default();
    tour.text += "A sample shop has five notes, and one conversation with Claude Code. Today you work in Codex.\n";
    tour.text += "This tour downloads no model, so it searches by keyword.\n\n";
    show_hooks(&mut tour, &memory)?;
    show_search(&mut tour, &memory)?;
    sample::move_code(&project)?;
    search(
        &mut tour,
        &memory,
        "Someone moves src/auth to src/accounts. A note that cites the old place says so.",
        "where are logins checked?",
    )?;
    show_dream(&mut tour, &memory)?;

    tour.text += "The sample is gone again, and your own memory was not touched.\nNext: `dreamkeep setup` gives your agents this memory.";
    output.print(&json!({ "steps": tour.steps }), &tour.text, &[])?;
    Ok(ExitCode::SUCCESS)
}

fn show_hooks(tour: &mut Tour, memory: &Memory) -> Result<()> {
    let prompt = "Connect the tests to Redis on the right port";
    tour.hook(&format!("You type \"{prompt}\". A hook tells Codex:"), memory, &Occasion::Prompt(prompt.to_owned()))?;
    let command = "npm install ioredis";
    let call = ToolUse::of("Bash", &json!({ "command": command }));
    tour.hook(&format!("Codex calls `{command}`. A hook tells it:"), memory, &Occasion::Tool(call))
}

fn search(tour: &mut Tour, memory: &Memory, about: &str, query: &str) -> Result<Vec<Hit>> {
    const LIMIT: usize = 2;
    let mut request = Search::new(query);
    request.limit = Some(LIMIT);
    let found = memory.search(&request, &Unwatched)?;
    tour.step(about, &format!("search \"{query}\" -k {LIMIT}"), &found);
    Ok(found.hits)
}

fn show_search(tour: &mut Tour, memory: &Memory) -> Result<()> {
    let about = "You, or any agent, can search the notes and every agent's conversations.";
    let hits = search(tour, memory, about, "why is Redis on port 6380?")?;
    if let Some(hit) = hits.iter().find(|hit| hit.source == Source::Session) {
        let mut request = Expand::new(&hit.id);
        request.depth = Some(Depth::Transcript);
        tour.step(
            "A hit leads to the conversation itself.",
            &format!("expand {} --depth transcript", hit.id),
            &memory.expand(&request, &Unwatched)?,
        );
    }
    tour.step(
        "Grep finds exact text, tool output included.",
        "grep \"already allocated\"",
        &memory.grep(&Grep::new("already allocated"), &Unwatched)?,
    );
    Ok(())
}

fn show_dream(tour: &mut Tour, memory: &Memory) -> Result<()> {
    tour.step(
        "A dream tidies the memory. With no model, it rewords nothing. A dry run shows what it would do.",
        "dream --dry-run",
        &memory.dream(false, true, &Unwatched)?,
    );
    tour.step("A real one is one operation...", "dream", &memory.dream(false, false, &Unwatched)?);
    tour.step("...which can be undone, byte for byte.", "undo", &memory.undo(None, None)?);
    Ok(())
}
