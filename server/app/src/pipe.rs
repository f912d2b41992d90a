//! The Python package's process: one JSON call a line on standard input, one reply a line on standard output.
//!
//! The package ships with this binary, so the two change together and the format is no public contract.

use std::collections::HashMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dreamkeep_core::{Error, Memory, Progress, Result, tools};
use serde::Deserialize;
use serde_json::{Value, json};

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
            Ok(Request { id, call, arguments }) => {
                let memory = memory.clone();
                let cancellation = Arc::clone(running.entry(id).or_default());
                std::thread::spawn(move || {
                    let work = AssertUnwindSafe(|| answer(&memory, id, &call, arguments, &*cancellation));
                    send(&match catch_unwind(work).unwrap_or_else(|_| Err(crate::serving::unexpected())) {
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

/// `watch` is no call of the registry, since it sends events until it is cancelled.
fn answer(memory: &Memory, id: u64, name: &str, arguments: Value, progress: &dyn Progress) -> Result<Value> {
    if name != "watch" {
        return tools::answer_python(memory, name, arguments, progress);
    }
    crate::watch::run(memory, progress, |status, notices| {
        let mut event = json!(status);
        event["notices"] = json!(notices);
        send(&json!({ "id": id, "event": event }));
        Ok(())
    })?;
    Ok(Value::Null)
}

/// A reader that is gone has closed our input too, and that ends the process.
fn send(reply: &Value) {
    let _ = std::io::stdout().lock().write_all(format!("{reply}\n").as_bytes());
}
