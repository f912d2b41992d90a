//! What a write and a rules dream cost for each note, with many notes against few.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::measure::median_seconds;
use crate::prose::Prose;
use crate::report::Report;
use crate::world::Bench;

const FEW: usize = 1_000;
const MANY: usize = 10_000;
const JOBS: [&str; 3] = ["the first dream", "a write", "a later dream"];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let few = seconds(bench, FEW)?;
    let many = seconds(bench, MANY)?;
    for ((job, few), many) in JOBS.iter().zip(few).zip(many) {
        report.note(&format!("Scale: {job} among {FEW} notes, s"), few);
        report.note(&format!("Scale: {job} among {MANY} notes, s"), many);
        report.at_most("  for each note, as a ratio", (many / MANY as f64) / (few / FEW as f64), 1.0);
    }
    Ok(())
}

/// No note has a pointer at first, one in 20 has a relative date, and one in 20 is a copy.
fn seconds(bench: &Bench, notes: usize) -> Result<[f64; 3]> {
    let world = bench.world(&format!("scale-{notes}"))?;
    let mut prose = Prose::new(9);
    let memory = world.home.join("memory");
    let mut text = String::new();
    std::fs::create_dir(&memory)?;
    for number in 0..notes {
        if number % 20 != 1 {
            let title = format!("{} {} {number}", prose.word(), prose.word());
            let body = prose.sentences(400);
            let dated = if number % 20 == 2 { " We changed it yesterday." } else { "" };
            text = format!("---\nname: {title}\ntype: project\nmodified: 2026-03-04\n---\n\n{body}{dated}\n");
        }
        std::fs::write(memory.join(format!("note-{number}.md")), &text)?;
    }
    world.json(&["config", "set", "memory_dir", &memory.to_string_lossy()])?;
    world.json(&["index", "--mode", "keyword"])?;

    let started = Instant::now();
    ensure!(world.json(&["dream"])?["status"] == "applied", "the first dream changed nothing");
    let first = started.elapsed().as_secs_f64();
    let write = median_seconds(9, |_| world.json(&["remember", &prose.sentences(200)]).map(drop))?;
    Ok([first, write, median_seconds(3, |_| world.json(&["dream"]).map(drop))?])
}
