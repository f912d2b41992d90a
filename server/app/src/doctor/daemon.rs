//! The daemon, where the user has one.

use dreamkeep_core::Places;
use dreamkeep_core::daemon::{DaemonStatus, Watching};

use super::Check;
use crate::daemon::Service;

const SUBJECT: &str = "daemon";

pub fn examine(places: &Places) -> Vec<Check> {
    let status = DaemonStatus::read(places);
    let service = Service::installed(places);
    let service = service.map(|service| format!("the service {}", service.file.display()));
    if !status.running {
        let fix = "run `dreamkeep daemon start`; if the program has moved, `dreamkeep daemon install`";
        return vec![match service {
            Some(service) => Check::warning(SUBJECT, format!("{service} is not running"), fix),
            None => Check::ok(SUBJECT, "not in use; everything works without it"),
        }];
    }
    let mut checks = vec![Check::ok(SUBJECT, format!("running, with {}", service.as_deref().unwrap_or("no service")))];
    if let Some(version) = status.version.as_deref().filter(|version| *version != env!("CARGO_PKG_VERSION")) {
        let fix = if service.is_some() { "run `dreamkeep daemon install`" } else { "stop it and start it again" };
        checks.push(Check::warning(SUBJECT, format!("it is version {version}"), fix));
    }
    if status.watching == Watching::Partly {
        let fix = "on Linux, raise fs.inotify.max_user_watches";
        checks.push(Check::warning(SUBJECT, "some folders cannot be watched, so their changes wait for a tick", fix));
    }
    checks.extend(
        status.all_problems().map(|problem| Check::warning(SUBJECT, problem, "mend that; the daemon tries again")),
    );
    checks
}
