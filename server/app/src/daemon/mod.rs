//! The daemon as a process: its loop, starting and stopping it, and the system's service that keeps it running.

mod contact;
mod run;
mod service;
mod start;
mod units;

use dreamkeep_core::daemon::is_alive;
use dreamkeep_core::{Places, Result};

pub use contact::stop;
pub use run::{once, run};
pub use service::Service;
pub use start::start;

/// The steps that [`uninstall`] would take, in words.
pub fn removal(places: &Places) -> Vec<String> {
    let service = Service::installed(places).map(|service| format!("remove the service {}", service.file.display()));
    is_alive(places).then(|| "stop it".to_owned()).into_iter().chain(service).collect()
}

/// Removes the service and stops the daemon. Gives what the user should know.
pub fn uninstall(places: &Places) -> Result<Vec<String>> {
    let notices = Service::installed(places).map(|service| service.remove(places)).transpose()?;
    stop(places)?;
    Ok(notices.unwrap_or_default())
}
