//! The legacy HTTP+SSE transport, which the SDK no longer has: replies stream from `GET /sse`,
//! and requests arrive by `POST /message`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use dreamkeep_core::limits;
use futures::channel::mpsc;
use futures::{SinkExt, Stream, StreamExt, stream};
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use serde::Deserialize;

use super::Handler;

const QUEUE: usize = 16;

struct Sessions {
    handler: Handler,
    inboxes: Mutex<HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>>,
}

impl Sessions {
    fn inboxes(&self) -> MutexGuard<'_, HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>> {
        self.inboxes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends a session when its stream is dropped.
struct Open {
    sessions: Arc<Sessions>,
    id: String,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.sessions.inboxes().remove(&self.id);
    }
}

#[derive(Deserialize)]
struct Address {
    #[serde(rename = "sessionId")]
    session: String,
}

pub fn routes(handler: Handler) -> Router {
    let sessions = Arc::new(Sessions { handler, inboxes: Mutex::default() });
    Router::new()
        .route("/sse", get(open))
        .route("/message", post(deliver))
        .layer(DefaultBodyLimit::max(limits::REQUEST_BYTES))
        .with_state(sessions)
}

async fn open(
    State(sessions): State<Arc<Sessions>>,
) -> Result<Sse<impl Stream<Item = Result<Event, Infallible>>>, StatusCode> {
    let id = dreamkeep_core::secret::unguessable().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    let (inbox, requests) = mpsc::channel(QUEUE);
    let (outbox, replies) = mpsc::channel::<ServerJsonRpcMessage>(QUEUE);
    sessions.inboxes().insert(id.clone(), inbox);
    let handler = sessions.handler.clone();
    tokio::spawn(async move {
        if let Ok(running) = handler.serve((outbox, requests)).await {
            let _ = running.waiting().await;
        }
    });

    let endpoint = Event::default().event("endpoint").data(format!("/message?sessionId={id}"));
    let open = Open { sessions, id };
    let replies = replies.map(move |reply| {
        let _lives_with_the_stream = &open;
        Event::default().event("message").data(serde_json::json!(reply).to_string())
    });
    Ok(Sse::new(stream::iter([endpoint]).chain(replies).map(Ok)).keep_alive(KeepAlive::default()))
}

async fn deliver(
    State(sessions): State<Arc<Sessions>>,
    Query(address): Query<Address>,
    Json(message): Json<ClientJsonRpcMessage>,
) -> (StatusCode, &'static str) {
    let inbox = sessions.inboxes().get(&address.session).cloned();
    if let Some(mut inbox) = inbox
        && inbox.send(message).await.is_ok()
    {
        return (StatusCode::ACCEPTED, "Accepted\n");
    }
    (StatusCode::NOT_FOUND, "There is no such session. GET /sse opens one.\n")
}
