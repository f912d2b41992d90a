//! What the MCP server, the web page, the pipe and the daemon have in common as long-running processes.

mod background;
pub mod requests;
pub mod site;

use std::time::Duration;

use dreamkeep_core::{Error, Result};

pub use background::Background;

/// Stands for a panic, which would otherwise leave the caller without a reply.
pub fn unexpected() -> Error {
    Error::failed("dreamkeep failed unexpectedly").hint("its standard error has the cause")
}

pub fn run(server: impl Future<Output = Result<()>>) -> Result<()> {
    // Tools run on blocking threads, so one thread is enough for the protocol.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_millis(500))
        .build()
        .map_err(|cause| Error::failed(format!("cannot start the server: {cause}")))?;
    let outcome = runtime.block_on(server);
    // A read of standard input cannot be interrupted. Work that is cut short is safe, as after a kill.
    runtime.shutdown_timeout(Duration::from_millis(100));
    outcome
}
