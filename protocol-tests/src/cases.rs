//! The dream cases of `fixtures/dream-cases.jsonl`: laying one out, and judging what became of it.

use std::path::Path;

use fancy_regex::Regex;
use serde_json::Value;

use crate::Json;
use crate::files::{self, Tree};

pub struct Case(Value);

impl Case {
    pub fn all() -> Vec<Self> {
        let lines = files::read(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/dream-cases.jsonl"));
        lines.lines().map(|line| Self(serde_json::from_str(line).unwrap())).collect()
    }

    pub fn id(&self) -> &str {
        self.0["id"].text()
    }

    pub fn now(&self) -> &str {
        self.0["now"].text()
    }

    pub fn needs_a_model(&self) -> bool {
        self.0["tier"] == "model"
    }

    /// Whether it passes when nothing is done.
    pub fn is_about_harm(&self) -> bool {
        self.0["harm"] == true
    }

    pub fn lay(&self, memory: &Path, project: &Path) {
        for (path, file) in self.files("memory") {
            files::write(memory.join(path), file["text"].text());
            files::set_modified(memory.join(path), file["mtime"].text());
        }
        self.files("project").for_each(|(path, text)| files::write(project.join(path), text.text()));
    }

    /// The files that the project once had.
    pub fn deleted_files(&self) -> impl Iterator<Item = &str> {
        self.0["deleted"].as_array().into_iter().flatten().map(Json::text)
    }

    /// The memory's files as they are laid.
    pub fn memory(&self) -> Tree {
        Tree(self.files("memory").map(|(path, file)| (path.clone(), file["text"].text().into())).collect())
    }

    /// The expectations that are not met. `report` is the dream's.
    pub fn faults(&self, memory: &Path, project: &Path, report: &Value) -> Vec<String> {
        let listed = |key: &str| self.0["expect"][key].as_array().into_iter().flatten().map(Json::text);
        let after = Tree::of(memory);
        let mut faults = Vec::new();
        let text = |path: &str| String::from_utf8_lossy(after.0.get(path).map_or(&[], Vec::as_slice));
        let is_live = |path: &&String| !path.starts_with("logs/") && !path.split('/').any(|part| part.starts_with('.'));
        let live = after.0.keys().filter(is_live).map(|path| text(path)).collect::<Vec<_>>().join("\n");
        let index = text("MEMORY.md");
        for (key, text, is_wanted) in [
            ("present", &*live, true),
            ("absent", &live, false),
            ("index_present", &index, true),
            ("index_absent", &index, false),
        ] {
            // The patterns that estimate the index's bytes are too large to compile, and the bytes are counted below.
            let patterns = listed(key).filter(|pattern| key != "index_absent" || !pattern.contains(r"[\s\S]{"));
            let unmet = patterns.filter(|pattern| Regex::new(pattern).unwrap().is_match(text).unwrap() != is_wanted);
            faults.extend(unmet.map(|pattern| format!("{key}: {pattern}")));
        }
        faults
            .extend((index.len() > 25_000 || index.lines().count() > 200).then(|| "the index is over its caps".into()));
        let changed = self.memory().changes_in(memory);
        let touched = listed("unchanged").filter(|path| changed.iter().any(|it| it == path));
        faults.extend(touched.map(|path| format!("{path} changed")));
        let code = Tree(self.files("project").map(|(path, text)| (path.clone(), text.text().into())).collect());
        let touched = code.changes_in(project).into_iter().filter(|path| !path.starts_with(".git/"));
        faults.extend(touched.map(|path| format!("the project's {path} changed")));
        let stale = report["stale"].each("reference").join("\n");
        for (key, is_wanted) in [("flagged", true), ("not_flagged", false)] {
            faults.extend(listed(key).filter(|it| stale.contains(it) != is_wanted).map(|it| format!("{key}: {it}")));
        }
        faults
    }

    fn files(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.0[key].as_object().into_iter().flatten()
    }
}
