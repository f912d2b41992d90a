//! MCP on HTTP: streamable at `/mcp` and legacy at `/sse`, behind one guard.

mod callers;
mod guard;
mod listener;
mod sse;
mod token;

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use dreamkeep_core::{Error, Result};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Handler;
use callers::Callers;
use guard::Guard;
use listener::Capped;

/// How long running calls get to finish once the server is told to stop. Service managers kill after 30 s or more.
const GRACE: Duration = Duration::from_secs(20);
/// Longer than proxies and HTTP clients usually keep a connection for reuse.
const IDLE_TIME: Duration = Duration::from_secs(300);
const MOMENT: Duration = Duration::from_millis(250);

pub async fn serve(handler: Handler, address: &str) -> Result<()> {
    // A port alone means loopback: listening any wider must be spelt out.
    let address =
        address.trim_start_matches(':').parse::<u16>().map_or(address.to_owned(), |port| format!("127.0.0.1:{port}"));
    let cannot_listen = |cause| {
        Error::failed(format!("cannot listen on {address}: {cause}"))
            .hint("give --http a free address, such as 127.0.0.1:7077")
    };
    let listener = TcpListener::bind(&address).await.map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;

    let memory = handler.toolbox.memory();
    let (token, place) = token::load(memory.places())?;
    let settings = memory.settings()?.http;
    let calls = handler.calls.clone();
    let ended = CancellationToken::new();
    let callers = Arc::new(Callers::new(&token, handler, settings.requests_per_minute, ended.clone()));
    tokio::spawn(callers.clone().sweep());
    let listener = Capped::new(listener, settings.max_connections, IDLE_TIME);
    let routes = Router::new().fallback(guard::answer).with_state(Arc::new(Guard::new(callers, bound.ip(), settings)));

    let stop = crate::lifetime::stop_signal()?;
    announce(bound, &place);
    let stopping = CancellationToken::new();
    let server = axum::serve(listener, routes).with_graceful_shutdown(stopping.clone().cancelled_owned());
    let wind_down = async {
        stop.await;
        stopping.cancel();
        let finish = async {
            // Requests that have just arrived become calls, and the last replies reach their streams.
            tokio::time::sleep(MOMENT).await;
            drop(calls.write().await);
            tokio::time::sleep(MOMENT).await;
        };
        let _ = tokio::time::timeout(GRACE, finish).await;
        ended.cancel();
        tokio::time::sleep(MOMENT).await;
    };
    tokio::select! {
        outcome = server => outcome.map_err(|cause| Error::failed(format!("the server stopped: {cause}"))),
        () = wind_down => Ok(()),
    }
}

fn announce(bound: SocketAddr, token_place: &str) {
    let mut text = format!(
        "dreamkeep listens on http://{bound}/mcp (legacy SSE: http://{bound}/sse)\nThe bearer token is in {token_place}\n"
    );
    if !bound.ip().is_loopback() {
        text += "This address is not loopback, and the traffic is not encrypted: put TLS in front of it.\n";
    }
    // A server whose log reader has gone keeps serving.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
