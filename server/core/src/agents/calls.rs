//! Pairs tool results with their calls, where the two are separate records and may come in separate imports.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batch::{self, Record};
use super::own_tools;
use crate::base::digest;

/// Calls that never get a result would otherwise pile up in the cursor.
const REMEMBERED: usize = 1024;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// The hashed id and the tool of each call that awaits its result.
    open: VecDeque<(u64, String)>,
    /// Calls to dreamkeep. They stay after their result, which may be written again.
    ours: VecDeque<u64>,
}

impl Calls {
    pub(super) fn call(&mut self, record: &mut Record, slot: usize, id: &str, tool: &str, arguments: &Value) {
        self.expect(id, tool, record.call(slot, tool, arguments));
    }

    /// Notes a call whose result is to come.
    pub(super) fn expect(&mut self, id: &str, tool: &str, is_archived: bool) {
        let id = digest::hash64(&[id.as_bytes()]);
        self.open.retain(|call| call.0 != id);
        self.ours.retain(|call| *call != id);
        if is_archived {
            remember(&mut self.open, (id, batch::name(tool)));
        } else {
            remember(&mut self.ours, id);
        }
    }

    /// Ends a call, and gives its tool, which is empty where the call is missing. `None` for a call to dreamkeep.
    pub(super) fn close(&mut self, id: &str) -> Option<String> {
        let id = digest::hash64(&[id.as_bytes()]);
        let call = self.open.iter().rposition(|call| call.0 == id).and_then(|index| self.open.remove(index));
        (!self.ours.contains(&id)).then(|| call.map(|call| call.1).unwrap_or_default())
    }

    pub(super) fn result(&mut self, record: &mut Record, slot: usize, id: &str, text: &str, failed: bool) {
        if let Some(tool) = self.close(id) {
            record.output(slot, Some(&tool), text, failed);
        }
    }

    /// For a result that names its tool, and so can be known as ours even when the call is missing.
    pub(super) fn is_our_tool(tool: &str) -> bool {
        own_tools::classify(tool, &Value::Null) != own_tools::Use::Other
    }
}

fn remember<T>(calls: &mut VecDeque<T>, call: T) {
    if calls.len() >= REMEMBERED {
        calls.pop_front();
    }
    calls.push_back(call);
}
