//! The Python package's process: one JSON call a line on standard input, one reply a line on standard output.
//!
//! The package ships with this binary, so the two change together and the format is no public contract.

use std::collections::HashMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dreamkeep_core::memory::Compact;
use dreamkeep_core::{Error, Memory, Progress, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::{self, Call};
use crate::serving::requests::{self, Refusal};

#[derive(Deserialize)]
struct Request {
    id: u64,
    /// `cancel` stops the call that has the same id.
    call: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Default)]
struct Cancellation(AtomicBool);

impl Progress for Cancellation {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Calls run side by side. It returns when the input closes; work that is cut short is safe, as after a kill.
pub fn serve(memory: &Memory) {
    let mut running: HashMap<u64, Arc<Cancellation>> = HashMap::new();
    for request in requests::read(std::io::stdin().lock()) {
        let Ok(request) = request.map_err(|Refusal { id, error }| send(&json!({ "id": id, "error": error }))) else {
            continue;
        };
        running.retain(|_, cancellation| Arc::strong_count(cancellation) > 1);
        match Request::deserialize(&request) {
            Ok(Request { id, call, .. }) if call == "cancel" => {
                running.get(&id).inspect(|cancellation| cancellation.0.store(true, Ordering::Relaxed));
            }
            Ok(Request { id, call: name, arguments }) => {
                let (memory, cancellation) = (memory.clone(), Arc::clone(running.entry(id).or_default()));
                std::thread::spawn(move || {
                    let work = AssertUnwindSafe(|| answer(&memory, id, &Call { name, arguments }, &*cancellation));
                    send(&match catch_unwind(work).unwrap_or_else(|_| Err(calls::unexpected())) {
                        Ok(result) => json!({ "id": id, "result": result }),
                        Err(error) => json!({ "id": id, "error": error.redacted() }),
                    });
                    crate::process_tuning::return_memory();
                });
            }
            Err(cause) => {
                send(&json!({ "id": request["id"], "error": Error::invalid(format!("not a call: {cause}")) }))
            }
        }
    }
}

fn answer(memory: &Memory, id: u64, call: &Call, progress: &dyn Progress) -> Result<Value> {
    Ok(match call.name.as_str() {
        "open" => json!(memory.add_sources(&call.get::<Vec<PathBuf>>("paths")?)?),
        "index" => json!(memory.index(call.get("mode")?, progress)?),
        "compact" => {
            let mut request = Compact::default();
            (request.older_than_days, request.without_model, request.dry_run) =
                (call.get("older_than")?, call.flag("no_model")?, call.flag("dry_run")?);
            json!(memory.compact(&request, progress)?)
        }
        "watch" => json!(crate::watch::run(memory, progress, |status, notices| {
            let mut event = json!(status);
            event["notices"] = json!(notices);
            send(&json!({ "id": id, "event": event }));
            Ok(())
        })?),
        _ => call.answer(memory, progress)?,
    })
}

/// A reader that is gone has closed our input too, and that ends the process.
fn send(reply: &Value) {
    let _ = std::io::stdout().lock().write_all(format!("{reply}\n").as_bytes());
}
