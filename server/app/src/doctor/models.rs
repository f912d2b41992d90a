//! Whether the models are at hand. None is called, so the check spends nothing.

use dreamkeep_core::memory::{Embedding, Health};
use dreamkeep_core::text::counted;
use dreamkeep_core::{Places, model};

use super::Check;

pub fn examine(places: &Places, Health { status, settings, .. }: &Health) -> Vec<Check> {
    vec![
        embedding_model(places, &status.embedding),
        language_model(places, "dream", &settings.dream.model, "dreams follow fixed rules"),
        language_model(places, "capture", &settings.capture.model, "code writes the log"),
        language_model(places, "daemon", &settings.daemon.model, "a daemon's notices follow fixed rules"),
    ]
}

fn embedding_model(places: &Places, Embedding { model, ready, embedded, .. }: &Embedding) -> Check {
    const SUBJECT: &str = "embedding model";
    match (model.as_str(), ready) {
        ("none", _) => Check::ok(SUBJECT, "none, so search is by keyword"),
        (_, true) => Check::ok(SUBJECT, format!("{model}, {} embedded", counted(*embedded, "passage"))),
        (_, false) => {
            let fix =
                if places.offline { "unset DREAMKEEP_OFFLINE, then run `dreamkeep index`" } else { "dreamkeep index" };
            Check::warning(SUBJECT, format!("{model} is not at hand, so search is by keyword"), fix)
        }
    }
}

/// `job` is the table of the setting, and `fallback` what does the job with no model.
fn language_model(places: &Places, job: &str, name: &str, fallback: &str) -> Check {
    let subject = &format!("{job} model");
    if name.is_empty() {
        return Check::ok(subject, format!("none, so {fallback} and nothing is spent"));
    }
    match model::check(places, name) {
        Ok(()) => Check::ok(subject, name),
        Err(error) => {
            let mend = error.hint.map(|hint| format!("{hint}; or run ")).unwrap_or_default();
            Check::fault(
                subject,
                format!("{name}: {}", error.message),
                format!("{mend}dreamkeep config unset {job}.model"),
            )
        }
    }
}
