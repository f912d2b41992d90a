//! How another process reaches the daemon: through the registry, a pin file and a request to stop.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use dreamkeep_core::daemon::is_alive;
use dreamkeep_core::{Error, Memory, Places, Result, disk};

pub(super) const TIMEOUT: Duration = Duration::from_secs(60);

/// The file whose presence asks the daemon to stop. Unlike a signal, it cannot reach the wrong process.
pub(super) fn stop_request(places: &Places) -> PathBuf {
    places.daemon().join("stop")
}

/// Makes the project that the user stands in a known one, as `daemon run` does.
pub(super) fn introduce(memory: &Memory) -> Result<()> {
    if memory.opened_at().1.is_some() {
        return Err(Error::invalid("--memory-dir goes only with `daemon run`")
            .hint("use `dreamkeep config set --local memory_dir DIR`, which every process sees"));
    }
    if is_in_project(memory) { memory.project().map(drop) } else { Ok(()) }
}

/// Asks the daemon to stop, and waits for it. False where none ran.
pub fn stop(places: &Places) -> Result<bool> {
    if !is_alive(places) {
        return Ok(false);
    }
    let request = stop_request(places);
    disk::write_private(&request, b"")?;
    // A daemon that is only starting clears the request.
    let has_stopped =
        wait_until(TIMEOUT, || !is_alive(places) || (!request.exists() && disk::write_private(&request, b"").is_err()));
    disk::remove_if_present(&request)?;
    if has_stopped && !is_alive(places) {
        return Ok(true);
    }
    Err(Error::failed("the daemon does not stop")
        .hint("`dreamkeep daemon status` shows its process; ending that loses nothing"))
}

pub(super) fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    true
}

/// Writes this shell's folders to the daemon's own pin file, and gives its path.
pub(super) fn write_pins(places: &Places) -> Result<PathBuf> {
    let file = places.daemon().join(Places::PIN_FILE);
    disk::write_private(&file, places.pins()?.as_bytes()).map(|()| file)
}

/// Services start in the root folder or the home folder, which does not make a project of either.
pub(super) fn is_in_project(memory: &Memory) -> bool {
    let real = |folder| dunce::canonicalize(folder).ok();
    let folder = real(memory.opened_at().0);
    folder != real(&memory.places().home) && folder.is_some_and(|folder| folder.parent().is_some())
}
