//! MCP on standard input and output. The server never outlives its client.

use dreamkeep_core::{Error, Result};
use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use tokio::io::{AsyncWriteExt, DuplexStream, Stdout};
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

/// The SDK's transport, which by itself leaves a request that is too long or too deep without a reason or a reply.
struct Screened {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    refusals: mpsc::Receiver<Refusal>,
}

impl Screened {
    fn start() -> Self {
        let ((mut passed, input), (refused, refusals)) = (tokio::io::duplex(1 << 16), mpsc::channel(1));
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            requests::read(std::io::stdin().lock()).all(|request| match request {
                Ok(line) => runtime.block_on(passed.write_all(&line)).is_ok(),
                Err(refusal) => refused.blocking_send(refusal).is_ok(),
            })
        });
        Self { inner: AsyncRwTransport::new_server(input, tokio::io::stdout()), refusals }
    }
}

impl Transport<RoleServer> for Screened {
    type Error = std::io::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.inner.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            let Refusal { id, error } = tokio::select! {
                biased;
                Some(refusal) = self.refusals.recv() => refusal,
                message = self.inner.receive() => return message,
            };
            // A notification gets no reply.
            if let Ok(id) = serde_json::from_value(id) {
                let error = ErrorData::invalid_request(error.to_string(), None);
                tokio::spawn(self.inner.send(TxJsonRpcMessage::<RoleServer>::error(error, Some(id))));
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.inner.close().await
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
