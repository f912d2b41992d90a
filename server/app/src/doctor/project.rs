//! What of this project lies where dreamkeep does not look, or should not.

use dreamkeep_core::memory::Health;
use dreamkeep_core::text::counted;

use super::Check;

pub fn examine(health: &Health) -> Vec<Check> {
    let relocation = health.unfollowed_relocation.as_ref().map(|(file, folder)| {
        let detail = format!(
            "`autoMemoryDirectory` in {} names {}, which is not read, since a repository can bring that file along",
            file.display(),
            folder.display()
        );
        Check::warning("memory folder", detail, "if you trust it, run `dreamkeep config set --local memory_dir FOLDER`")
    });
    let excluded = (health.excluded_sessions > 0).then(|| {
        let sessions = counted(health.excluded_sessions as usize, "session");
        let detail = format!("the archive holds {sessions} from before the exclusion, hidden from searches");
        Check::warning("sessions.exclude", detail, "`dreamkeep forget --purge` erases a session, a period or a project")
    });
    relocation.into_iter().chain(excluded).collect()
}
