//! MCP on standard input and output. The server never outlives its client.

use dreamkeep_core::{Error, Result};
use rmcp::model::JsonRpcMessage;
use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

use crate::serving::requests::{self, Refusal};

pub async fn serve(handler: impl rmcp::ServerHandler) -> Result<()> {
    // Before the first reply, after which a client may be gone at once.
    let parent_gone = parent_gone();
    let transport = Screened::start();
    let session = async {
        match handler.serve(transport).await {
            Ok(running) => {
                running.waiting().await.map(drop).map_err(|cause| Error::failed(format!("the server stopped: {cause}")))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Error::failed(format!("the MCP handshake failed: {cause}"))
                .hint("`dreamkeep serve` is meant to be started by an MCP client")),
        }
    };
    tokio::select! {
        outcome = session => outcome,
        () = parent_gone => Ok(()),
    }
}

/// The SDK's transport for replies. Requests are read here, since it leaves some that it cannot parse without a reply.
struct Screened {
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
    requests: mpsc::Receiver<std::result::Result<Value, Refusal>>,
}

impl Screened {
    fn start() -> Self {
        let (sender, requests) = mpsc::channel(1);
        std::thread::spawn(move || {
            requests::read(std::io::stdin().lock()).all(|request| sender.blocking_send(request).is_ok())
        });
        Self { output: AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::stdout()), requests }
    }
}

impl Transport<RoleServer> for Screened {
    type Error = std::io::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.output.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            let (id, error) = match self.requests.recv().await? {
                Ok(request) => match RxJsonRpcMessage::<RoleServer>::deserialize(&request) {
                    // A request with an id of no known kind would pass for a notification.
                    Ok(JsonRpcMessage::Notification(_)) if !request["id"].is_null() => {
                        (Some(Value::Null), ErrorData::invalid_request("an id is a string or a whole number", None))
                    }
                    Ok(message) => return Some(message),
                    Err(_) => {
                        let id = request.get("id").cloned().or(request.get("method").is_none().then_some(Value::Null));
                        (id, ErrorData::invalid_request("this is not one JSON-RPC 2.0 request of MCP", None))
                    }
                },
                Err(Refusal { id: Some(Value::Null), error }) => {
                    (Some(Value::Null), ErrorData::parse_error(error.to_string(), None))
                }
                Err(Refusal { id, error }) => (id, ErrorData::invalid_request(error.to_string(), None)),
            };
            // A notification gets no reply.
            if let Some(id) = id {
                let reply = TxJsonRpcMessage::<RoleServer>::error(error, serde_json::from_value(id).ok());
                // A task of its own, since this call may be dropped at any wait.
                let _ = tokio::spawn(self.output.send(reply)).await;
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.output.close().await
    }
}

/// The end of input is not enough: a killed client's other children can keep the pipe open.
/// Polled, because Linux's signal for this comes when the parent's *thread* ends.
#[cfg(unix)]
fn parent_gone() -> impl Future<Output = ()> {
    let parent = std::os::unix::process::parent_id();
    async move {
        while std::os::unix::process::parent_id() == parent {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }
}

#[cfg(not(unix))]
async fn parent_gone() {
    std::future::pending().await
}
