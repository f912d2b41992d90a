//! What a tool call does, whichever agent names it: runs a command, or changes files.

use std::path::Path;

use super::{Speaker, Turn, TurnKind};

const SHELLS: [&str; 9] = [
    "bash",
    "exec",
    "exec_command",
    "local_shell",
    "powershell",
    "run_shell_command",
    "run_terminal_cmd",
    "shell",
    "shell_command",
];
const EDITORS: [&str; 6] = ["edit", "multiedit", "notebookedit", "replace", "write", "write_file"];
const PATCHERS: [&str; 2] = ["apply_patch", "patch"];
/// The arguments that name a file, the least ambiguous first.
pub(crate) const PATH_KEYS: [&str; 6] = ["file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path"];

pub(crate) fn is_patcher(tool: &str) -> bool {
    is_one_of(&PATCHERS, tool)
}

fn is_one_of(names: &[&str], tool: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(tool))
}

/// The files that a patch adds, changes, moves or deletes.
pub(crate) fn patched_paths(patch: &str) -> impl Iterator<Item = &str> {
    const MARKS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch.lines().filter_map(|line| {
        // Codex records an applied patch as `update PATH`, with the diff below it.
        let applied = || {
            let path = ["add ", "update ", "delete "].iter().find_map(|verb| line.strip_prefix(verb));
            path.filter(|path| Path::new(path).has_root())
        };
        MARKS.iter().find_map(|mark| line.strip_prefix(mark)).or_else(applied).map(str::trim)
    })
}

/// What the tools did in a run of turns.
#[derive(Debug, Clone, Default)]
pub(crate) struct Activity {
    calls: Vec<Call>,
    /// Where the latest unbroken run of calls starts, and whether each result since then was a failure.
    run_start: usize,
    results: Vec<bool>,
}

#[derive(Debug, Clone, Default)]
struct Call {
    command: Option<String>,
    changes: Vec<String>,
    has_failed: bool,
}

impl Activity {
    pub(crate) fn add(&mut self, turn: &Turn) {
        match turn.kind {
            TurnKind::ToolCall => {
                if !self.results.is_empty() {
                    self.close_run();
                }
                self.calls.push(Call::of(turn.tool.as_deref().unwrap_or_default(), &turn.text));
            }
            TurnKind::ToolOutput | TurnKind::ToolFailure => {
                // Parallel calls are answered in order. One that printed nothing has no result, so count from the end.
                self.results.push(turn.kind == TurnKind::ToolFailure);
                for (call, has_failed) in self.calls[self.run_start..].iter_mut().rev().zip(self.results.iter().rev()) {
                    call.has_failed = *has_failed;
                }
            }
            // A reason for a refusal stands among the results of parallel calls.
            TurnKind::Message if turn.speaker == Speaker::User && !turn.is_prompt() => {}
            TurnKind::Message | TurnKind::NoteWrite => self.close_run(),
        }
    }

    /// Adds what a sub-agent did.
    pub(crate) fn include(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.close_run();
    }

    fn close_run(&mut self) {
        self.run_start = self.calls.len();
        self.results.clear();
    }

    pub(crate) fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// Each once, in the order of their first change.
    pub(crate) fn changed_files(&self) -> Vec<&str> {
        distinct(self.calls.iter().filter(|call| !call.has_failed).flat_map(|call| &call.changes))
    }

    /// Each once, with whether its last run succeeded.
    pub(crate) fn failed_commands(&self) -> Vec<(&str, bool)> {
        let failed = distinct(self.calls.iter().filter(|call| call.has_failed).flat_map(|call| &call.command));
        let last_run = |command: &str| self.calls.iter().rfind(|call| call.command.as_deref() == Some(command));
        failed.into_iter().map(|command| (command, last_run(command).is_some_and(|call| !call.has_failed))).collect()
    }
}

impl Call {
    /// `text` is the call as the archive holds it: the command, then a `name: value` line for each argument.
    fn of(tool: &str, text: &str) -> Self {
        let argument = |key: &&str| text.lines().find_map(|line| line.strip_prefix(*key)?.strip_prefix(": "));
        let changes = if is_one_of(&EDITORS, tool) {
            PATH_KEYS.iter().find_map(argument).into_iter().map(str::to_owned).collect()
        } else if is_patcher(tool) || (is_one_of(&SHELLS, tool) && text.starts_with("apply_patch")) {
            patched_paths(text).map(str::to_owned).collect()
        } else {
            Vec::new()
        };
        let command = text.lines().next().filter(|_| is_one_of(&SHELLS, tool));
        Self { command: command.map(|line| crate::base::text::clip(line, 200)), changes, has_failed: false }
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    texts.map(String::as_str).filter(|text| seen.insert(*text)).collect()
}
