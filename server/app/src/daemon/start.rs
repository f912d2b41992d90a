//! Starts the daemon from another process.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use dreamkeep_core::daemon::{DaemonStatus, is_alive};
use dreamkeep_core::{Error, Memory, Places, Result, disk};

use super::Service;
use super::contact::{TIMEOUT, introduce, wait_until, write_pins};
use crate::lifetime;

/// Starts the service, or else a detached process, and waits until it is at work. False where one ran already.
pub fn start(memory: &Memory) -> Result<bool> {
    introduce(memory)?;
    let places = memory.places();
    if is_alive(places) {
        return Ok(false);
    }
    if let Some(service) = Service::installed(places) {
        service.start()?;
        let hint = "`dreamkeep daemon run` shows why, and `dreamkeep daemon install` renews the service";
        return wait_until(TIMEOUT, || is_alive(places))
            .then_some(true)
            .ok_or_else(|| Error::failed("the service does not start").hint(hint));
    }
    let log = places.daemon_log();
    let failed = |cause| Error::io("start", Path::new("the daemon"), &cause);
    disk::create_private_dir(&places.daemon())?;
    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    // It must not keep the user's folder in use, nor find it gone.
    command.args(["daemon", "run"]).current_dir(places.home.ancestors().last().unwrap_or(&places.home));
    command.env(Places::PIN_VARIABLE, write_pins(places)?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).map_err(failed)?);
    lifetime::detach(&mut command);
    let mut child = command.spawn().map_err(failed)?;
    let pid = Some(child.id());
    wait_until(TIMEOUT, || DaemonStatus::read(places).pid == pid || !matches!(child.try_wait(), Ok(None)));
    if is_alive(places) {
        return Ok(true);
    }
    let said = std::fs::read_to_string(&log).unwrap_or_default();
    Err(Error::failed(format!("the daemon has ended at once: {}", said.trim().trim_start_matches("error: "))))
}
