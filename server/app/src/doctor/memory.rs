//! This project's indexes and dreams.

use dreamkeep_core::config::AutoDream;
use dreamkeep_core::dream::Status;
use dreamkeep_core::memory::Health;
use dreamkeep_core::text::counted;

use super::Check;

pub fn examine(health: &Health) -> Vec<Check> {
    let mut checks = vec![search_index(health), memory_index(health), dream(health)];
    // Notices that a check of its own has already reported.
    let problems: Vec<_> = health.readers.iter().flat_map(|reader| &reader.problems).collect();
    let is_new = |notice: &&String| !problems.contains(notice) && !health.flawed_files.contains(notice);
    let notices = health.status.notices.iter().filter(is_new);
    checks.extend(notices.map(|notice| Check::warning("notice", notice, "mend that, then run `dreamkeep index`")));
    checks
}

fn search_index(Health { status, .. }: &Health) -> Check {
    match status.pending {
        0 => Check::ok(
            "search index",
            format!("{} and {}", counted(status.notes, "note"), counted(status.sessions, "session")),
        ),
        pending => {
            Check::warning("search index", format!("{pending} transcripts and passages are pending"), "dreamkeep index")
        }
    }
}

fn memory_index(health: &Health) -> Check {
    let status = &health.status;
    let size =
        format!("{}, {} bytes, in {}", counted(status.index_lines, "line"), status.index_bytes, status.memory_dir);
    if health.is_index_over_caps {
        Check::warning("MEMORY.md", format!("{size}; agents load only its start"), "dreamkeep dream")
    } else if status.index_lines == 0 && status.notes > 0 {
        Check::warning(
            "MEMORY.md",
            format!("it points to none of the notes in {}", status.memory_dir),
            "dreamkeep dream",
        )
    } else {
        Check::ok("MEMORY.md", size)
    }
}

fn dream(health: &Health) -> Check {
    let latest = &health.dream.latest;
    let gates = &health.dream.gates;
    let reason = latest.reason.as_deref().unwrap_or("no reason was recorded");
    match latest.status {
        Status::Failed => Check::fault("dream", format!("the last one failed: {reason}"), "dreamkeep dream"),
        Status::Held => {
            let fix = "`dreamkeep dream show`, then `dreamkeep dream apply` or `dreamkeep dream discard`";
            Check::warning("dream", format!("one is held: {reason}"), fix)
        }
        Status::Running => Check::ok("dream", "one is running"),
        _ if health.settings.dream.auto == AutoDream::Off => {
            Check::ok("dream", "only when asked, since dream.auto is off")
        }
        _ => Check::ok("dream", gates.reason.as_deref().unwrap_or("one is due, and the next server runs it")),
    }
}
