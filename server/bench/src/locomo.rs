//! Retrieval on LoCoMo (Maharana et al., ACL 2024). docs/reference/benchmarks.md gives the protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;

use crate::client::Client;
use crate::report::Report;
use crate::world::Bench;

const BUDGET_CHARS: usize = 4000;
const FILES: usize = 5;
const HITS: usize = 50;

/// A session's number and a turn's number in it.
type TurnId = (u32, u32);

pub fn run(bench: &Bench, data: Option<&Path>, report: &mut Report) -> Result<()> {
    let Some(data) = data else {
        report.skip("LoCoMo", "give its file with --locomo");
        return Ok(());
    };
    let conversations: Vec<Value> =
        serde_json::from_slice(&fs::read(data).with_context(|| format!("cannot read {}", data.display()))?)?;
    let turn_id = Regex::new(r"D:?(\d+):(\d+)")?;
    let ids_in = |text: &str| {
        turn_id
            .captures_iter(text)
            .filter_map(|id| Some((id[1].parse().ok()?, id[2].parse().ok()?)))
            .collect::<Vec<TurnId>>()
    };
    let mut scores = Vec::new();
    for (number, conversation) in conversations.iter().enumerate() {
        let world = bench.world(&format!("locomo-{number}"))?;
        let paragraphs = write_sessions(&conversation["conversation"], &world.project, &ids_in)?;
        world.index(&["."])?;
        let mut client = Client::start(&world)?;
        for question in conversation["qa"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|question| question["category"].as_u64().is_some_and(|category| category <= 4))
        {
            let evidence: BTreeSet<TurnId> = ids_in(&question["evidence"].to_string())
                .into_iter()
                .filter(|id| paragraphs.contains_key(id))
                .collect();
            if !evidence.is_empty() {
                scores.push(score(
                    &client.search(question["question"].as_str().unwrap_or_default(), HITS)?,
                    &evidence,
                    &paragraphs,
                ));
            }
        }
    }
    let percent = |metric: usize| 100.0 * scores.iter().map(|score| score[metric]).sum::<f64>() / scores.len() as f64;
    report.at_least(&format!("LoCoMo: turn recall in 4,000 characters, {} questions", scores.len()), percent(0), 84.0);
    report.note("  any evidence session among the first five", percent(1));
    report.note("  all of them", percent(2));
    Ok(())
}

fn file_name(session: u32) -> String {
    format!("session_{session:02}.md")
}

/// Writes each session as Markdown, and gives each turn's paragraph.
fn write_sessions(
    conversation: &Value,
    folder: &Path,
    ids_in: &dyn Fn(&str) -> Vec<TurnId>,
) -> Result<BTreeMap<TurnId, String>> {
    let mut paragraphs = BTreeMap::new();
    for (key, turns) in conversation.as_object().into_iter().flatten() {
        let Some(session) = key.strip_prefix("session_").and_then(|number| number.parse().ok()) else { continue };
        let mut text = format!("# {}\n", conversation[format!("{key}_date_time")].as_str().unwrap_or_default());
        for turn in turns.as_array().into_iter().flatten() {
            let field = |name: &str| turn[name].as_str().unwrap_or_default();
            let paragraph =
                format!("{}: {}", field("speaker"), field("text")).split_whitespace().collect::<Vec<_>>().join(" ");
            text += &format!("\n{paragraph}\n");
            paragraphs.extend(ids_in(field("dia_id")).into_iter().map(|id| (id, paragraph.clone())));
        }
        fs::write(folder.join(file_name(session)), text)?;
    }
    Ok(paragraphs)
}

/// Turn recall, and whether any and all of the evidence sessions are among the first files.
fn score(hits: &[Value], evidence: &BTreeSet<TurnId>, paragraphs: &BTreeMap<TurnId, String>) -> [f64; 3] {
    let mut room = BUDGET_CHARS;
    let mut shown = Vec::new();
    let mut files = Vec::new();
    for hit in hits {
        let path = hit["path"].as_str().unwrap_or_default();
        let text = hit["text"].as_str().unwrap_or_default();
        let kept: String = text.chars().take(room).collect();
        room -= kept.chars().count();
        shown.push((path, kept));
        if files.len() < FILES && !files.contains(&path) {
            files.push(path);
        }
    }
    let is_found = |id: &&TurnId| {
        let paragraph: Vec<char> = paragraphs[id].chars().collect();
        let over_half = paragraph.len() / 2 + 1;
        let halves = [&paragraph[..over_half], &paragraph[paragraph.len() - over_half..]].map(String::from_iter);
        shown.iter().any(|(path, text)| *path == file_name(id.0) && halves.iter().any(|half| text.contains(half)))
    };
    let is_listed = |id: &TurnId| files.contains(&file_name(id.0).as_str());
    [
        evidence.iter().filter(is_found).count() as f64 / evidence.len() as f64,
        evidence.iter().any(is_listed).into(),
        evidence.iter().all(is_listed).into(),
    ]
}
