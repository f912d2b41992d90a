//! The commands and flags. Their names are a public contract.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use dreamkeep_core::memory::{Depth, Mode, Scope};
use dreamkeep_core::sessions::{Agent, Speaker};
use dreamkeep_core::tools::Role;
use dreamkeep_core::{NoteType, Source};

use super::values::named;

/// One long-term memory for every coding agent.
#[derive(Debug, Parser)]
#[command(
    name = "dreamkeep",
    version,
    subcommand_value_name = "COMMAND",
    after_help = "Examples:\n  dreamkeep demo\n  dreamkeep setup\n  dreamkeep search \"redis port conflict\"\n  dreamkeep ui"
)]
pub struct Arguments {
    /// Use the project around this folder [default: the current folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub project: Option<PathBuf>,
    /// Keep the notes in this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub memory_dir: Option<PathBuf>,
    /// Print JSON, for programs
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// Take all folders from this file, which `setup` writes, whatever the environment says
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub places: Option<PathBuf>,
    /// Started by the Claude Code plugin: do nothing that `setup` has wired too
    #[arg(long, hide = true)]
    pub plugin: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Serve the memory to agents over MCP
    #[command(after_help = "Examples:\n  dreamkeep serve\n  dreamkeep serve --role read-only --http 127.0.0.1:7077")]
    Serve {
        /// Which tools to offer
        #[arg(long, default_value = "agent", value_parser = named::<Role>())]
        role: Role,
        /// Listen on HTTP (/mcp and /sse) instead of stdio. Clients need the bearer token
        #[arg(long, value_name = "ADDR")]
        http: Option<String>,
        /// Add proposals to the draft of this running dream
        #[arg(long, hide = true)]
        draft: Option<String>,
    },
    /// Search notes, logs and past conversations
    #[command(
        after_help = "Examples:\n  dreamkeep search \"why did we remap the redis port\"\n  dreamkeep search handleTimeout --source session --since 2w"
    )]
    Search(SearchArguments),
    /// Open a hit, a note or a session in full
    #[command(
        after_help = "Examples:\n  dreamkeep expand redis-port.md\n  dreamkeep expand s4k2m9x1a-17 --depth transcript"
    )]
    Expand {
        /// A hit's id, or a note's path
        id: String,
        /// How much to show [default: entry]
        #[arg(long, value_parser = named::<Depth>())]
        depth: Option<Depth>,
        /// Neighbouring entries or turns to show on each side
        #[arg(long, value_name = "N")]
        context: Option<usize>,
        /// Continue where the last result ended
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Find exact text in past conversations, newest first
    #[command(
        after_help = "Examples:\n  dreamkeep grep \"port is already allocated\"\n  dreamkeep grep --regex 'E[0-9]{4}' --role tool"
    )]
    Grep(GrepArguments),
    /// Show the index and the latest sessions, as an agent first sees them
    #[command(after_help = "Example:\n  dreamkeep read-index")]
    ReadIndex {
        /// Continue where the last result ended
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Save a note
    #[command(
        after_help = "Examples:\n  dreamkeep remember \"Use pnpm, not npm\" --type feedback\n  dreamkeep remember - --title \"Release steps\" < steps.md"
    )]
    Remember(RememberArguments),
    /// Retire a note, which `undo` brings back; or erase a note, a session or a project for good
    #[command(
        after_help = "Examples:\n  dreamkeep forget redis-port.md\n  dreamkeep forget s4k2m9x1a --purge\n  dreamkeep forget --purge --since yesterday --dry-run"
    )]
    Forget(super::forget::ForgetArguments),
    /// Consolidate the memory, as one operation that can be undone
    #[command(
        after_help = "Examples:\n  dreamkeep dream --dry-run\n  dreamkeep dream --model claude:haiku\n  dreamkeep dream show"
    )]
    Dream {
        /// Only if the gates are open
        #[arg(long)]
        if_due: bool,
        /// Show the diff and change nothing
        #[arg(long)]
        dry_run: bool,
        /// claude, codex or opencode, each with :MODEL if you like; anthropic:MODEL, openai:MODEL, ollama:MODEL; or
        /// none [default: the setting dream.model, and none in a dry run]
        #[arg(long, value_name = "M")]
        model: Option<String>,
        #[command(subcommand)]
        action: Option<DreamAction>,
    },
    /// Roll old logs into monthly digests, and apply the retention settings
    #[command(after_help = "Examples:\n  dreamkeep compact --dry-run\n  dreamkeep compact --older-than 90")]
    Compact(super::compact::CompactArguments),
    /// Look after every project in the background. Everything else works without it
    #[command(subcommand, after_help = "Examples:\n  dreamkeep daemon install\n  dreamkeep daemon status")]
    Daemon(super::daemon::DaemonAction),
    /// Write notes, logs and archived conversations to a folder, as Markdown and JSON Lines
    #[command(
        after_help = "Examples:\n  dreamkeep export ~/memory-export\n  dreamkeep export ~/shop-memory --this-project"
    )]
    Export(super::transfer::ExportArguments),
    /// Merge another machine's export, as one operation that can be undone
    #[command(after_help = "Example:\n  dreamkeep import ~/memory-export")]
    Import(super::transfer::ImportArguments),
    /// Give a note to the team, as a file in .dreamkeep/team
    #[command(after_help = "Examples:\n  dreamkeep share redis-port.md\n  dreamkeep share --remove redis-port.md")]
    Share(super::team::ShareArguments),
    /// Look after what the team shares
    #[command(subcommand, after_help = "Examples:\n  dreamkeep team check\n  dreamkeep team sync")]
    Team(super::team::TeamAction),
    /// Make, list and revoke the named tokens that `serve --http` takes
    #[command(
        subcommand,
        after_help = "Examples:\n  dreamkeep token create ci --role read-only\n  dreamkeep token revoke ci"
    )]
    Token(super::tokens::TokenAction),
    /// List the changes to the memory, newest first
    #[command(after_help = "Example:\n  dreamkeep log -n 10")]
    Log {
        /// The most operations to list [default: all]
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Reverse an operation
    #[command(after_help = "Examples:\n  dreamkeep undo\n  dreamkeep undo o7d2k9x1ab --path redis-port.md")]
    Undo {
        /// From `log` [default: the latest that is not undone]
        id: Option<String>,
        /// Only its change to this note
        #[arg(long, value_name = "NOTE")]
        path: Option<String>,
    },
    /// Bring everything up to date, and wait for it
    #[command(after_help = "Examples:\n  dreamkeep index\n  dreamkeep index docs/ --mode keyword")]
    Index {
        /// Markdown folders to add to the project's sources
        paths: Vec<PathBuf>,
        /// keyword skips the model; deep also fetches the reranker [default: hybrid]
        #[arg(long, value_parser = named::<Mode>())]
        mode: Option<Mode>,
        /// Take the folders off the sources instead
        #[arg(long, requires = "paths")]
        remove: bool,
    },
    /// Keep everything indexed as files change, until stopped
    #[command(after_help = "Example:\n  dreamkeep watch docs/")]
    Watch {
        /// Markdown folders to add to the project's sources
        paths: Vec<PathBuf>,
    },
    /// Show what the memory holds, and where
    #[command(after_help = "Example:\n  dreamkeep status")]
    Status,
    /// Read and change settings
    #[command(subcommand, after_help = "Examples:\n  dreamkeep config list\n  dreamkeep config set dream.auto review")]
    Config(ConfigAction),
    /// List projects, and give them the sessions of folders that are gone
    #[command(after_help = "Examples:\n  dreamkeep project list\n  dreamkeep project link '/old/place/shop*'")]
    Project {
        #[command(subcommand)]
        action: Option<ProjectAction>,
    },
    /// Answer an agent's hook event, given as JSON on standard input. Always exits 0
    #[command(after_help = "Example:\n  echo '{\"hook_event_name\": \"SessionStart\"}' | dreamkeep hook --agent codex")]
    Hook(crate::hooks::HookArguments),
    /// Wire the memory into every agent on this machine
    #[command(
        after_help = "Examples:\n  dreamkeep setup\n  dreamkeep setup --dry-run\n  dreamkeep setup --yes --exclude '~/clients/*'\n  dreamkeep setup --remove --agent cursor"
    )]
    Setup(super::setup::SetupArguments),
    /// Take dreamkeep out of every agent, and list the data that remains
    #[command(after_help = "Example:\n  dreamkeep uninstall --dry-run")]
    Uninstall(super::setup::Consent),
    /// Check the installation, repair damaged data, and say how to mend each other fault
    #[command(after_help = "Examples:\n  dreamkeep doctor\n  dreamkeep doctor --reread codex")]
    Doctor {
        /// First read this agent's transcripts again from their start, as after an upgrade
        #[arg(long, value_name = "AGENT", value_parser = named::<Agent>())]
        reread: Option<Agent>,
        /// Name damaged data, and leave it as it is
        #[arg(long, conflicts_with = "reread")]
        dry_run: bool,
    },
    /// See and steer the memory in a browser
    #[command(after_help = "Examples:\n  dreamkeep ui\n  dreamkeep ui --port 7078 --no-open")]
    Ui {
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long)]
        port: Option<u16>,
        /// Only print the address
        #[arg(long)]
        no_open: bool,
    },
    /// Answer the Python package's calls on standard input, until that closes
    #[command(hide = true)]
    Pipe,
    /// Print the completions for a shell
    #[command(
        after_help = "Examples:\n  source <(dreamkeep completions bash)\n  dreamkeep completions fish > ~/.config/fish/completions/dreamkeep.fish"
    )]
    Completions {
        /// The shell that reads them
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    #[command(
        after_help = "Examples:\n  dreamkeep man | man -l -\n  dreamkeep man > ~/.local/share/man/man1/dreamkeep.1"
    )]
    Man,
    /// Try search, expand, grep and a dream on a sample project in a temporary folder
    #[command(after_help = "Example:\n  dreamkeep demo")]
    Demo,
}

#[derive(Debug, Args)]
pub struct SearchArguments {
    /// A question, keywords or an identifier
    #[arg(allow_hyphen_values = true)]
    pub query: String,
    /// The most hits to show [default: 5]
    #[arg(short = 'k', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
    /// By words alone, also by meaning, or also with a reranker [default: hybrid]
    #[arg(long, value_parser = named::<Mode>())]
    pub mode: Option<Mode>,
    /// Only hits of this kind
    #[arg(long, value_parser = named::<Source>())]
    pub source: Option<Source>,
    /// Only hits in, or else citing, this file, folder or glob
    #[arg(long)]
    pub path: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Args)]
pub struct GrepArguments {
    /// Literal text, unless --regex is given
    #[arg(allow_hyphen_values = true)]
    pub pattern: String,
    /// Read the pattern as a regular expression
    #[arg(long)]
    pub regex: bool,
    /// Tell capitals from small letters
    #[arg(long)]
    pub case_sensitive: bool,
    /// Only the turns of this speaker
    #[arg(long, value_parser = named::<Speaker>())]
    pub role: Option<Speaker>,
    /// The most matches to show [default: 50]
    #[arg(short = 'k', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
    /// Continue where the last result ended
    #[arg(long)]
    pub cursor: Option<String>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Args)]
pub struct Filters {
    /// From this time on: 2026-07-08, yesterday, 7d
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Up to and including this time
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
    /// Only the sessions of this agent
    #[arg(long, value_parser = named::<Agent>())]
    pub agent: Option<Agent>,
    /// Look in every project
    #[arg(long)]
    pub all_projects: bool,
}

#[derive(Debug, Args)]
pub struct RememberArguments {
    /// The note, in Markdown; - reads it from standard input
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Also names its file [default: its first words]
    #[arg(long)]
    pub title: Option<String>,
    /// Who the user is, how to work, a fact or decision, or where a thing is [default: project]
    #[arg(long = "type", value_name = "TYPE", value_parser = named::<NoteType>())]
    pub kind: Option<NoteType>,
    /// One line for the index [default: its first paragraph]
    #[arg(long)]
    pub description: Option<String>,
    /// A global note follows you into every project [default: project]
    #[arg(long, value_parser = named::<Scope>())]
    pub scope: Option<Scope>,
    /// Keep it in the index, out of the reach of agents and dreams
    #[arg(long)]
    pub pin: bool,
    /// Take the pin off the note that --path names
    #[arg(long, conflicts_with = "pin", requires = "path")]
    pub unpin: bool,
    /// When it applies: command:GLOB or path:GLOB
    #[arg(long)]
    pub when: Option<String>,
    /// The path or id of what it makes outdated
    #[arg(long, value_name = "ID")]
    pub supersedes: Option<String>,
    /// Replace this existing note
    #[arg(long, value_name = "NOTE")]
    pub path: Option<String>,
    /// Refuse if the note is no longer at this revision
    #[arg(long, requires = "path")]
    pub revision: Option<String>,
    /// Replace it even if it is pinned
    #[arg(long, requires = "path")]
    pub force: bool,
}

#[derive(Debug, Subcommand)]
pub enum DreamAction {
    /// Show the latest dream, the gates, the spend and the last failure
    #[command(after_help = "Example:\n  dreamkeep dream status")]
    Status,
    /// Show a dream's changes, their reasons and the diff
    #[command(after_help = "Examples:\n  dreamkeep dream show\n  dreamkeep dream show o7d2k9x1ab")]
    Show {
        /// From `dream status` or `log` [default: the latest]
        id: Option<String>,
    },
    /// Apply, or hold, the proposals that an agent left in the project's draft
    #[command(after_help = "Example:\n  dreamkeep dream finish")]
    Finish,
    /// Apply the held dream
    #[command(after_help = "Example:\n  dreamkeep dream apply")]
    Apply {
        /// Refuse unless this is the held dream
        id: Option<String>,
    },
    /// Turn the held dream down, or else stop the running one
    #[command(after_help = "Example:\n  dreamkeep dream discard")]
    Discard {
        /// Refuse unless this is that dream
        id: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum ConfigAction {
    /// Show every setting in force
    #[command(after_help = "Example:\n  dreamkeep config list")]
    List,
    /// Show one setting
    #[command(after_help = "Example:\n  dreamkeep config get dream.auto")]
    Get {
        /// As `config list` names it
        key: String,
    },
    /// Change a setting. The value is read as TOML, else as a string
    #[command(
        after_help = "Examples:\n  dreamkeep config set dream.auto review\n  dreamkeep config set search.mode keyword --local"
    )]
    Set {
        /// As `config list` names it
        key: String,
        /// Such as true, 30, review or '["a", "b"]'
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// For this project only
        #[arg(long)]
        local: bool,
    },
    /// Return a setting to its default
    #[command(after_help = "Example:\n  dreamkeep config unset dream.auto")]
    Unset {
        /// As `config list` names it
        key: String,
        /// For this project only
        #[arg(long)]
        local: bool,
    },
}

#[derive(Debug, Subcommand)]
pub enum ProjectAction {
    /// List the projects, and the folders whose sessions have none
    #[command(after_help = "Example:\n  dreamkeep project list")]
    List,
    /// Give this project the sessions of the unplaced folders that match
    #[command(after_help = "Example:\n  dreamkeep project link '/old/place/shop*'")]
    Link {
        /// Matches the folders that `project list` shows as unplaced
        glob: String,
    },
}
