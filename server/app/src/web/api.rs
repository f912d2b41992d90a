//! `POST /api/CALL?project=ID`: converts the page's calls, and their results.

use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use dreamkeep_core::memory::{INDEX_BYTES, INDEX_LINES};
use dreamkeep_core::tools::{Role, Toolbox};
use dreamkeep_core::{ErrorKind, Memory, Result, Unwatched};
use serde::Deserialize;
use serde_json::{Value, json};

use super::markdown;
use crate::calls::{self, Call};
use crate::serving::{Background, requests};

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
        answer(&memory, &Call { name, arguments })
    };
    match tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(calls::unexpected())) {
        Ok(result) => {
            background.follow(&result);
            Json(result).into_response()
        }
        Err(error) => (status_of(error.kind), Json(json!({ "error": error.redacted() }))).into_response(),
    }
}

fn answer(memory: &Memory, call: &Call) -> Result<Value> {
    Ok(match call.name.as_str() {
        "projects" => json!(memory.projects(&Unwatched)?),
        "overview" => json!({
            "status": memory.status(&Unwatched)?,
            "home": memory.places().home.to_string_lossy(),
            "activity": memory.activity(&Unwatched)?,
            "dream": memory.dream_status(&Unwatched)?,
            "held": memory.held_dream()?,
            "caps": { "lines": INDEX_LINES, "bytes": INDEX_BYTES },
        }),
        "notes" => json!(memory.note_cards()?),
        "stale" => json!(memory.stale_notes(&Unwatched)?),
        "note" => with_steps(json!(memory.note(&call.text("path")?, &Unwatched)?)),
        "entry" => with_steps(json!(memory.expand(&call.get("request")?, &Unwatched)?)),
        "share" => json!(memory.share(&call.text("path")?, false)?),
        "unshare" => json!(memory.unshare(&call.text("path")?)?),
        "transcript" => {
            let mut transcript = json!(memory.transcript(&call.text("id")?, call.get("numbers")?, &Unwatched)?);
            let turns = transcript["turns"].as_array_mut().into_iter().flatten();
            turns.filter(|turn| turn["role"] == "assistant").for_each(|turn| *turn = with_steps(turn.take()));
            transcript
        }
        "dreams" => json!({
            "dreams": memory.dreams(call.get("limit")?)?,
            "held": memory.held_dream()?,
            "model": memory.settings()?.dream.model,
        }),
        "show_dream" => json!(memory.show_dream(Some(&call.text("id")?), &Unwatched)?),
        "apply_dream" => json!(memory.apply_dream(Some(&call.text("id")?), &Unwatched)?),
        "discard_dream" => json!(memory.discard_dream(Some(&call.text("id")?), &Unwatched)?),
        "log" => json!(memory.log(call.get("limit")?)?),
        "operation" => json!(memory.show_operation(&call.text("id")?)?),
        _ => call.answer(memory, &Unwatched)?,
    })
}

fn with_steps(mut result: Value) -> Value {
    result["steps"] = markdown::steps(result["text"].as_str().unwrap_or_default());
    result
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
