//! `POST /api/CALL?project=ID`: passes the page's calls to the core's registry.

use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use dreamkeep_core::tools::{self, Role, Toolbox};
use dreamkeep_core::{ErrorKind, Memory};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::serving::{Background, requests, unexpected};

#[derive(Clone)]
struct Api {
    memory: Memory,
    background: Background,
}

#[derive(Deserialize)]
struct Target {
    project: Option<String>,
}

pub fn routes(memory: &Memory) -> Router {
    // This role reads the backlog, and never dreams.
    let background = Background::start(Toolbox::new(memory, Role::ReadOnly));
    Router::new().route("/api/{call}", post(handle)).with_state(Api { memory: memory.clone(), background })
}

async fn handle(
    State(Api { memory, background }): State<Api>,
    Path(name): Path<String>,
    Query(Target { project }): Query<Target>,
    request: Request,
) -> Response {
    let request = match requests::without_lone_surrogates(request).await {
        Ok(request) => request,
        Err(error) => return (StatusCode::PAYLOAD_TOO_LARGE, Json(json!({ "error": error }))).into_response(),
    };
    let arguments = match Json::<Value>::from_request(request, &()).await {
        Ok(Json(arguments)) => arguments,
        Err(refusal) => return refusal.into_response(),
    };
    let work = move || {
        let memory = project.map_or(Ok(memory.clone()), |id| memory.switch_to(&id))?;
        tools::answer_web(&memory, &name, arguments)
    };
    match tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(unexpected())) {
        Ok(result) => {
            background.follow(&result);
            Json(result).into_response()
        }
        Err(error) => (status_of(error.kind), Json(json!({ "error": error.redacted() }))).into_response(),
    }
}

fn status_of(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::Invalid => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::Refused => StatusCode::FORBIDDEN,
        ErrorKind::Busy => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
