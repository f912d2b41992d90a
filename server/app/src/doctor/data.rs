//! Damage in the data folder and in the Markdown, and the copies that are kept of it.

use dreamkeep_core::memory::{Damage, Health};
use dreamkeep_core::text::counted;

use super::Check;

const SUBJECT: &str = "data";

pub fn examine(damages: &[Damage]) -> Vec<Check> {
    if damages.is_empty() {
        return vec![Check::ok(SUBJECT, "every database was read through, and is sound")];
    }
    damages.iter().map(damage).collect()
}

fn damage(Damage { file, holds, flaw, repair, .. }: &Damage) -> Check {
    let found = |tense: &str| format!("{} ({holds}) {tense} damaged: {flaw}", file.display());
    match repair {
        None => Check::fault(SUBJECT, found("is"), "restore it from a backup, or run `dreamkeep doctor` to repair it"),
        Some(Err(error)) => {
            let fix = error.hint.clone().unwrap_or("restore it from a backup".into());
            Check::fault(SUBJECT, format!("{}. It was not repaired: {}", found("is"), error.message), fix)
        }
        Some(Ok(repair)) => Check::warning(
            SUBJECT,
            format!(
                "{}. It is repaired with all that could be read ({}), and the damaged file is kept as {}{}",
                found("was"),
                counted(repair.rows_saved as usize, "row"),
                repair.kept_as.display(),
                repair.caution.map(|caution| format!(". {caution}")).unwrap_or_default()
            ),
            "if something is missing, restore the file from a backup",
        ),
    }
}

pub fn files(health: &Health) -> impl Iterator<Item = Check> {
    let flawed = health.flawed_files.iter().map(|flaw| Check::warning("markdown", flaw, "mend that file in an editor"));
    let kept = health.kept_copies.iter().map(|folder| {
        let detail = format!("{} holds files from a repair, a migration or an interrupted change", folder.display());
        Check::warning("kept copies", detail, "delete that folder once you miss nothing")
    });
    flawed.chain(kept)
}
