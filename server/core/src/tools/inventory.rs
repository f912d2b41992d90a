//! Every tool, with the roles that have it. Rewording a description changes how agents behave.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{parse, schema};
use super::render_dream::Assignment;
use super::{Render, Reply, Role, Surface, Tool};
use crate::base::error::{Error, Result};
use crate::base::limits::RESULT_CHARS;
use crate::base::progress::Progress;
use crate::dream::{Proposal, Status};
use crate::memory::{Expand, Grep, Inspect, Memory, NewNote, Search};

const READERS: &[Role] = &[Role::Agent, Role::ReadOnly, Role::Dream];
/// A result's share for its content. The rest is for its heading and notices.
const BODY_CHARS: usize = RESULT_CHARS - 3_000;

pub(super) static TOOLS: &[Tool] = &[
    Tool {
        name: "memory_read_index",
        title: "Read the memory index",
        description: "Lists what is remembered about this project and user, one line per note, and the latest sessions of any agent. Call it when a task starts.",
        read_only: true,
        destructive: false,
        open_world: false,
        always_load: false,
        roles: READERS,
        schema: schema::<ReadIndex>,
        run: |memory, arguments, progress| {
            Ok(Reply::of(&memory.read_index(parse::<ReadIndex>(arguments)?.cursor.as_deref(), progress)?))
        },
    },
    Tool {
        name: "memory_search",
        title: "Search memory",
        description: "Searches notes, logs and past conversations of every coding agent. Use it before asking the user or debugging something that may have come up before, e.g. \"redis port conflict\". Gives previews with ids for memory_expand.",
        read_only: true,
        destructive: false,
        open_world: true,
        always_load: true,
        roles: READERS,
        schema: schema::<Search>,
        run: search,
    },
    Tool {
        name: "memory_expand",
        title: "Expand a hit",
        description: "Opens a hit, a session or a note in full, or the conversation it came from.",
        read_only: true,
        destructive: false,
        open_world: false,
        always_load: true,
        roles: READERS,
        schema: schema::<Expand>,
        run: |memory, arguments, progress| {
            Ok(Reply::of(&memory.expand(&Expand { page_chars: Some(BODY_CHARS), ..parse(arguments)? }, progress)?))
        },
    },
    Tool {
        name: "transcript_grep",
        title: "Grep past conversations",
        description: "Finds exact text, such as an error message or a command, in past conversations and their tool output. Newest first, with ids for memory_expand.",
        read_only: true,
        destructive: false,
        open_world: false,
        always_load: false,
        roles: READERS,
        schema: schema::<Grep>,
        run: grep,
    },
    Tool {
        name: "memory_write",
        title: "Save a note",
        description: "Saves a lasting fact, decision, preference or correction for future sessions of every agent. One topic per note; not what the code already shows. To change a note, expand it and pass its path and revision.",
        read_only: false,
        destructive: true,
        open_world: false,
        always_load: true,
        roles: &[Role::Agent],
        schema: schema::<NewNote>,
        run: |memory, arguments, _| Ok(Reply::of(&memory.write_within_rights(&parse(arguments)?)?)),
    },
    Tool {
        name: "memory_forget",
        title: "Forget a note",
        description: "Retires a whole note that is wrong or no longer wanted. The user can undo it.",
        read_only: false,
        destructive: true,
        open_world: false,
        always_load: false,
        roles: &[Role::Agent],
        schema: schema::<Forget>,
        run: |memory, arguments, _| Ok(Reply::of(&memory.forget(&parse::<Forget>(arguments)?.id, false)?)),
    },
    Tool {
        name: "dream",
        title: "Consolidate memory",
        description: "Tidies the memory, and can be undone: fixes relative dates, merges duplicates, repairs the index, and lists what needs judgement. Use it when asked to dream or to clean up memory.",
        read_only: false,
        destructive: true,
        open_world: true,
        always_load: false,
        roles: &[Role::Agent],
        schema: schema::<Dream>,
        run: dream,
    },
    Tool {
        name: "dream_propose",
        title: "Propose a change",
        description: "During a dream, checks one change to a note against quoted evidence and adds it to the draft. Changes no memory until the dream is finished.",
        read_only: false,
        destructive: false,
        open_world: false,
        always_load: false,
        roles: &[Role::Agent, Role::Dream],
        schema: schema::<Proposal>,
        run: |memory, arguments, progress| Ok(Reply::of(&memory.propose(&parse(arguments)?, progress)?)),
    },
    Tool {
        name: "project_inspect",
        title: "Look at the project",
        description: "Reads the project's files, to check a note against the code. Skips .git and ignored files.",
        read_only: true,
        destructive: false,
        open_world: false,
        always_load: false,
        roles: &[Role::Dream],
        schema: schema::<Inspect>,
        run: |memory, arguments, progress| {
            memory
                .inspect(&parse(arguments)?, progress)
                .map(|text| Reply { json: serde_json::json!({ "text": text }), text })
        },
    },
];

#[derive(Deserialize, JsonSchema)]
struct ReadIndex {
    /// From the previous result
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Forget {
    /// A note's path, or a hit's id
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Dream {
    /// Default run. finish applies the proposals
    action: Option<DreamAction>,
    /// For show and undo. Default: the latest
    id: Option<String>,
    /// Show the diff and change nothing
    #[serde(default)]
    dry_run: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DreamAction {
    Run,
    Status,
    Finish,
    Show,
    Undo,
}

fn search(memory: &Memory, arguments: Value, progress: &dyn Progress) -> Result<Reply> {
    let mut found = memory.search(&parse(arguments)?, progress)?;
    let all = found.hits.len();
    found.hits.truncate(fitting(&found.hits));
    if found.hits.len() < all {
        found.notices.insert(
            0,
            format!("Only {} of {all} hits fit; narrow the search with source, since or path.", found.hits.len()),
        );
    }
    Ok(Reply::of(&found))
}

fn grep(memory: &Memory, arguments: Value, progress: &dyn Progress) -> Result<Reply> {
    let mut found = memory.grep_within_rights(&parse(arguments)?, progress)?;
    found.truncate(fitting(&found.matches));
    Ok(Reply::of(&found))
}

fn fitting(items: &[impl Render]) -> usize {
    let mut chars = 0;
    let fits = |item: &&_| {
        chars += Render::render(*item, Surface::Tool).chars().count() + 2;
        chars <= BODY_CHARS
    };
    items.iter().take_while(fits).count()
}

fn dream(memory: &Memory, arguments: Value, progress: &dyn Progress) -> Result<Reply> {
    let Dream { action, id, dry_run } = parse(arguments)?;
    let report = match action.unwrap_or(DreamAction::Run) {
        DreamAction::Run => memory.start_dream(dry_run, progress)?,
        DreamAction::Finish => return Ok(Reply::of(&memory.finish_draft(dry_run, true, progress)?)),
        DreamAction::Show => return Ok(Reply::of(&memory.show_dream(id.as_deref(), progress)?)),
        DreamAction::Status => return Ok(Reply::of(&memory.dream_status(progress)?)),
        DreamAction::Undo if dry_run => {
            return Err(
                Error::invalid("an undo has no dry run").hint("action `show` gives the diff that it would reverse")
            );
        }
        DreamAction::Undo => return Ok(Reply::of(&memory.undo_dream(id.as_deref())?)),
    };
    match report.status {
        Status::Failed => Err(Error::failed(report.render(Surface::Tool))),
        Status::Applied | Status::Unchanged if report.model.is_none() && report.reason.is_none() => {
            Ok(Reply::of(&Assignment(&report)))
        }
        _ => Ok(Reply::of(&report)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn import_knows_every_tool_as_ours() {
        assert_eq!(Vec::from_iter(super::TOOLS.iter().map(|tool| tool.name)), crate::sessions::RECOGNISED_TOOLS);
    }
}
