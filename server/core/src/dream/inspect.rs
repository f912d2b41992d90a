//! A read-only look at the project for a dreaming model: in process, with no shell.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, IoContext, Result};
use crate::base::progress::Progress;
use crate::base::text::clip;
use crate::base::{clock, encoding, limits};
use crate::redact::redact;

const MOST_LINES: usize = 400;
const LINE_CHARS: usize = 400;
const FILE_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InspectCommand {
    Ls,
    Find,
    Grep,
    Cat,
    Stat,
    Wc,
    Head,
    Tail,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Inspect {
    pub command: InspectCommand,
    /// Relative to the project. Default: its root
    pub path: Option<String>,
    /// A glob for find, a regex for grep
    pub pattern: Option<String>,
    /// For head and tail. Default 20
    pub lines: Option<usize>,
}

/// A checkout. Files are opened through its handle, so not even a link swapped in midway leads out of it.
struct View {
    root: PathBuf,
    handle: Dir,
}

pub(crate) fn inspect(checkout: &Path, request: &Inspect, progress: &dyn Progress) -> Result<String> {
    let view = View::of(checkout)?;
    let path = view.resolve(request.path.as_deref().unwrap_or("."))?;
    let count = request.lines.unwrap_or(20);
    let lines_of = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    let lines = match request.command {
        InspectCommand::Ls => {
            view.walk(&path, Some(1)).take(MOST_LINES + 1).map(|(path, is_dir)| name(&path, is_dir)).collect()
        }
        InspectCommand::Find => view.find(&path, request.pattern.as_deref().unwrap_or("*"))?,
        InspectCommand::Grep => view.grep(&path, request.pattern.as_deref().unwrap_or_default(), progress)?,
        InspectCommand::Cat => lines_of(&view.read(&path)?),
        InspectCommand::Head => lines_of(&view.read(&path)?).into_iter().take(count).collect(),
        InspectCommand::Tail => {
            let mut lines = lines_of(&view.read(&path)?);
            lines.split_off(lines.len().saturating_sub(count.min(MOST_LINES)))
        }
        InspectCommand::Stat => vec![view.stat(&path)?],
        InspectCommand::Wc => {
            let text = view.read(&path)?;
            let bytes = view.handle.metadata(&path).at("read", &path)?.len();
            vec![format!("{} lines, {} words, {bytes} bytes", text.lines().count(), text.split_whitespace().count())]
        }
    };

    let mut shown = String::new();
    for (number, line) in lines.iter().enumerate() {
        if number == MOST_LINES || shown.len() > limits::RESULT_CHARS - 5 * LINE_CHARS {
            return Ok(shown + &format!("[cut after {number} lines; narrow the path, or use grep or tail]"));
        }
        shown += &(clip(line, LINE_CHARS) + "\n");
    }
    Ok(if shown.is_empty() { "Nothing found.".to_owned() } else { shown })
}

/// The whole redacted text of a file that `inspect` may show.
pub(crate) fn read(checkout: &Path, path: &str) -> Result<String> {
    let view = View::of(checkout)?;
    view.read(&view.resolve(path)?)
}

impl View {
    fn of(checkout: &Path) -> Result<Self> {
        let handle = Dir::open_ambient_dir(checkout, cap_std::ambient_authority()).at("open", checkout)?;
        Ok(Self { root: checkout.to_owned(), handle })
    }

    /// The real path of `given` within the project, where the project's ignore rules let it be seen.
    fn resolve(&self, given: &str) -> Result<PathBuf> {
        let refused = |why: &str| {
            Error::refused(format!("`{given}` {why}"))
                .hint("give a path inside the project; `ls` shows what can be seen")
        };
        let relative = Path::new(given).strip_prefix(&self.root).unwrap_or(Path::new(given));
        let relative = if relative.as_os_str().is_empty() { Path::new(".") } else { relative };
        let real = self.handle.canonicalize(relative).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
                Error::not_found(format!("`{given}` does not exist in the project"))
                    .hint("`find` looks for a file by name")
            }
            _ => refused("is outside the project"),
        })?;
        let real: PathBuf = real.components().filter(|part| *part != Component::CurDir).collect();
        if !self.walker(&real, Some(0)).any(|entry| entry.path() == self.root.join(&real)) {
            return Err(refused("is ignored by the project, or part of .git"));
        }
        Ok(real)
    }

    /// Walks from the root, so that the rules of every folder on the way apply.
    fn walker(&self, under: &Path, depth: Option<usize>) -> impl Iterator<Item = ignore::DirEntry> {
        let start = self.root.join(under);
        let mut builder = ignore::WalkBuilder::new(&self.root);
        builder
            .hidden(false)
            .parents(false)
            .require_git(false)
            .sort_by_file_name(Ord::cmp)
            .max_depth(depth.map(|depth| depth + under.components().count()));
        builder.filter_entry(move |entry| {
            !entry.file_name().eq_ignore_ascii_case(".git")
                && (entry.path().starts_with(&start) || start.starts_with(entry.path()))
        });
        builder.build().flatten()
    }

    /// What lies under the folder `under`, or the file `under` itself, and whether each is a folder.
    fn walk(&self, under: &Path, depth: Option<usize>) -> impl Iterator<Item = (PathBuf, bool)> {
        self.walker(under, depth).filter_map(move |entry| {
            let path = entry.path().strip_prefix(&self.root).ok()?;
            let is_dir = entry.file_type()?.is_dir();
            (path.starts_with(under) && (path != under || !is_dir)).then(|| (path.to_owned(), is_dir))
        })
    }

    fn find(&self, under: &Path, pattern: &str) -> Result<Vec<String>> {
        limits::check_query("pattern", pattern)?;
        let glob = globset::Glob::new(pattern)
            .map_err(|cause| Error::invalid(cause.to_string()).hint("give a glob such as *.py"))?
            .compile_matcher();
        let is_match = |path: &Path| glob.is_match(path) || path.file_name().is_some_and(|name| glob.is_match(name));
        Ok(self
            .walk(under, None)
            .filter(|(path, _)| is_match(path))
            .take(MOST_LINES + 1)
            .map(|(path, is_dir)| name(&path, is_dir))
            .collect())
    }

    fn grep(&self, under: &Path, pattern: &str, progress: &dyn Progress) -> Result<Vec<String>> {
        limits::check_query("pattern", pattern)?;
        let regex = regex::Regex::new(pattern).map_err(|cause| {
            Error::invalid(format!("the pattern is not a valid regex: {cause}"))
                .hint("escape special characters with \\")
        })?;
        let mut found = Vec::new();
        for (path, _) in self.walk(under, None).filter(|(path, is_dir)| !is_dir && !self.root.join(path).is_symlink()) {
            progress.check()?;
            // Matching the redacted text keeps a secret from being guessed letter by letter.
            let Ok(text) = self.read(&path) else { continue };
            let matches = (1..).zip(text.lines()).filter(|(_, line)| regex.is_match(line)).take(MOST_LINES + 1);
            found.extend(matches.map(|(number, line)| format!("{}:{number}:{line}", name(&path, false))));
            if found.len() > MOST_LINES {
                break;
            }
        }
        Ok(found)
    }

    fn stat(&self, path: &Path) -> Result<String> {
        let metadata = self.handle.metadata(Path::new(".").join(path)).at("read", path)?;
        let modified = metadata.modified().at("read", path)?.into_std();
        let kind = if metadata.is_dir() { "folder".to_owned() } else { format!("file, {} bytes", metadata.len()) };
        Ok(format!("{}: {kind}, modified {}", name(&Path::new(".").join(path), false), clock::format(modified.into())))
    }

    /// The redacted text of a file.
    fn read(&self, path: &Path) -> Result<String> {
        let unfit =
            |why: &str| Error::invalid(format!("`{}` {why}", name(path, false))).hint("use `ls` or `stat` on it");
        let metadata = self.handle.metadata(Path::new(".").join(path)).at("read", path)?;
        if !metadata.is_file() || metadata.len() > FILE_BYTES {
            return Err(unfit(if metadata.is_file() { "is over 8 MiB" } else { "is not a file" }));
        }
        let mut bytes = Vec::new();
        self.handle.open(path).and_then(|file| file.take(FILE_BYTES).read_to_end(&mut bytes)).at("read", path)?;
        let (text, _) = encoding::decode(&bytes);
        if text.contains('\0') { Err(unfit("is not text")) } else { Ok(redact(&text).into_owned()) }
    }
}

fn name(path: &Path, is_dir: bool) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/") + if is_dir { "/" } else { "" }
}
