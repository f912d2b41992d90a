//! Speed and memory on a generated history, in units of R: ripgrep's time for one rare word on the raw files.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dreamkeep_embed::{Preset, Spec, Store};
use serde_json::json;

use crate::client::Client;
use crate::endpoint;
use crate::history::{self, History, OLDEST_ONLY, RARE_WORD};
use crate::measure::{self, Usage, median_seconds, wait_until_idle};
use crate::prose::Prose;
use crate::report::Report;
use crate::world::{Bench, World};

pub const MEGABYTES: u64 = 1000;
const RUNS: usize = 21;
const VECTORS: u64 = 200_000;
const IDLE: Duration = Duration::from_secs(10);

pub fn run(bench: &Bench, megabytes: u64, report: &mut Report) -> Result<()> {
    let (_, _, small) = first_index(bench, "history-small", megabytes.div_ceil(10))?;
    let (world, history, large) = first_index(bench, "history", megabytes)?;
    let r = ripgrep_seconds(&history)?;
    report.note("History: megabytes", history.bytes as f64 / 1e6);
    report.note("  per cent conversation", 100.0 * history.conversation_bytes as f64 / history.bytes as f64);
    report.note("  per cent tool output", 100.0 * history.tool_bytes as f64 / history.bytes as f64);
    report.note("R, in seconds", r);
    report.at_most("First keyword index: CPU time, in R", large.cpu_seconds / r, 170.0);
    report.at_most("First keyword index: peak megabytes", large.peak_megabytes, 300.0);
    report.at_most("Ten times the history: growth of indexing time", large.cpu_seconds / small.cpu_seconds, 12.0);
    report.at_most("Ten times the history: growth of memory", large.peak_megabytes / small.peak_megabytes, 2.0);

    let mut prose = Prose::new(1);
    let queries: Vec<String> = (0..=RUNS).map(|_| prose.sentences(36)).collect();
    let finds = |arguments: &[&str], key: &str, count: usize| {
        let found = world.json(arguments)?;
        ensure!(
            found[key].as_array().map(Vec::len) == Some(count) && found["pending"] == 0,
            "{arguments:?} gave {found}"
        );
        Ok(())
    };
    let cold = median_seconds(RUNS, |run| finds(&["search", "--mode", "keyword", &queries[run]], "hits", 5))?;
    report.at_most("Cold keyword search, whole process, in R", cold / r, 0.2);
    report.at_most(
        "Grep for a rare literal, in R",
        median_seconds(RUNS, |_| finds(&["grep", RARE_WORD], "matches", 1))? / r,
        0.5,
    );
    let scan = median_seconds(5, |_| finds(&["grep", "--regex", "--case-sensitive", OLDEST_ONLY], "matches", 1))?;
    report.at_most("Grep for a regex with no literal, oldest session, in R", scan / r, 4.0);

    let vectors = fill_vectors(bench, &world)?;
    report.at_most(
        "Start to tools/list, in R",
        median_seconds(RUNS, |_| Client::start(&world)?.request("tools/list", json!({})).map(drop))? / r,
        0.1,
    );
    let mut client = Client::start(&world)?;
    wait_until_idle(client.process_id())?;
    let warm = median_seconds(RUNS, |run| {
        let found = client.call("memory_search", json!({ "query": queries[run] }))?;
        ensure!(found["mode"] == "hybrid" && found["pending"] == 0, "the search was not a whole hybrid one: {found}");
        Ok(())
    })?;
    report.at_most(&format!("Warm hybrid search over {vectors} vectors, median, in R"), warm / r, 0.3);

    wait_until_idle(client.process_id())?;
    let before = measure::cpu_ticks(client.process_id())?;
    std::thread::sleep(IDLE);
    report.at_most(
        "Idle server, after those searches: private megabytes",
        measure::private_megabytes(client.process_id())?,
        25.0,
    );
    report.at_most(
        "Idle server: CPU ticks in 10 seconds",
        (measure::cpu_ticks(client.process_id())? - before) as f64,
        0.0,
    );
    report.note("R again at the end, in seconds", ripgrep_seconds(&history)?);
    Ok(())
}

fn first_index(bench: &Bench, name: &str, megabytes: u64) -> Result<(World, History, Usage)> {
    let world = bench.world(name)?;
    let history = history::write(&world, megabytes)?;
    let usage = measure::usage(world.command(&["index", "--mode", "keyword"]))?;
    ensure!(world.json(&["status"])?["sessions"] == megabytes, "not every session was imported");
    Ok((world, history, usage))
}

fn ripgrep_seconds(history: &History) -> Result<f64> {
    median_seconds(11, |_| {
        let output = Command::new("rg")
            .args(["--no-config", "-j2", RARE_WORD])
            .arg(&history.folder)
            .output()
            .context("the speed benchmark needs ripgrep (`rg`)")?;
        ensure!(output.status.success(), "ripgrep did not find the rare word");
        Ok(())
    })
}

/// Gives the newest passages random vectors under the default model's name, and says how many.
fn fill_vectors(bench: &Bench, world: &World) -> Result<u64> {
    let store = Store::new(bench.models.clone(), false);
    let default = Spec::Preset(Preset::English);
    store.fetch(&default, &|_, _| true)?;
    let url = endpoint::start()?;
    let stand_in = Spec::Ollama { url: url.clone(), model: "random".into() };
    let _ = std::fs::remove_dir_all(world.vectors());
    for (key, value) in [
        ("embedding.model", "ollama:random"),
        ("embedding.url", &url),
        ("embedding.session_passages", &VECTORS.to_string()),
    ] {
        world.json(&["config", "set", key, value])?;
    }
    world.index(&[])?;
    std::fs::rename(world.vectors().join(stand_in.id()), world.vectors().join(default.id()))?;
    for key in ["embedding.model", "embedding.url"] {
        world.json(&["config", "unset", key])?;
    }
    world.json(&["status"])?["embedding"]["embedded"].as_u64().context("no count of vectors")
}
