//! The server's background thread: reads the backlog, and dreams when that is due.

use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use dreamkeep_core::Unwatched;
use dreamkeep_core::tools::Toolbox;

use crate::process_tuning;

/// Lets the handshake have the machine first, and spares it a client that only probes the server.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const AFTER_FAILURE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Background {
    nudges: SyncSender<()>,
}

impl Background {
    pub fn start(toolbox: Toolbox) -> Self {
        let (nudges, nudged) = sync_channel(1);
        std::thread::spawn(move || {
            process_tuning::lower_priority();
            let mut wait = FIRST_WAIT;
            let mut told = Vec::new();
            while nudged.recv_timeout(wait) != Err(RecvTimeoutError::Disconnected) {
                let notices;
                (wait, notices) = match toolbox.upkeep(&Unwatched) {
                    Ok(upkeep) => (upkeep.again_in, upkeep.notices),
                    Err(error) => (AFTER_FAILURE, vec![error.to_string()]),
                };
                notices.iter().filter(|notice| !told.contains(*notice)).for_each(|notice| tracing::warn!("{notice}"));
                told = notices;
                process_tuning::return_memory();
            }
        });
        Self { nudges }
    }

    /// Starts a round where `result` leaves work, so that a note which was just saved gets its vector before anybody
    /// searches for it.
    pub fn follow(&self, result: &serde_json::Value) {
        if result["pending"].as_u64().is_some_and(|pending| pending > 0) || result["operation"].is_string() {
            // A full channel means that a round is due anyway.
            let _ = self.nudges.try_send(());
        }
    }
}
