//! The one check of Host, Origin, token, rate and size that stands before every route.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use dreamkeep_core::config::HttpSettings;
use dreamkeep_core::limits;

use super::Callers;
use crate::serving::requests;
use crate::serving::site::{Site, bearer_token, value};

pub struct Guard {
    callers: Arc<Callers>,
    site: Site,
}

impl Guard {
    pub fn new(callers: Arc<Callers>, bound: IpAddr, settings: HttpSettings) -> Self {
        Self { callers, site: Site { bound, settings } }
    }
}

pub async fn answer(State(guard): State<Arc<Guard>>, request: Request) -> Response {
    if let Some(refusal) = guard.site.refusal(request.headers()) {
        return refuse(&request, refusal);
    }
    // Load balancers have no token, and this tells nothing of the memory.
    if request.uri().path() == "/health" {
        return "ok\n".into_response();
    }
    let token = bearer_token(request.headers()).map(str::to_owned);
    let found = match token {
        Some(token) => guard.callers.find(&token).await,
        None => Ok(None),
    };
    let caller = match found {
        Ok(Some(caller)) => caller,
        Ok(None) => {
            let reason = "Send the header `Authorization: Bearer TOKEN`, with the server's own token or one from `dreamkeep token create`.\n";
            return refuse(&request, (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], reason));
        }
        Err(error) => {
            tracing::warn!("cannot check a token: {error}");
            return refuse(
                &request,
                (StatusCode::SERVICE_UNAVAILABLE, "The token cannot be checked. The server's log says why.\n"),
            );
        }
    };
    if let Some(seconds) = caller.wait() {
        let reason = "This token has sent too many requests. Try again shortly.\n";
        return refuse(&request, (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, seconds.to_string())], reason));
    }
    let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "A request may be at most 4 MiB.\n");
    let length = value(request.headers(), header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > limits::REQUEST_BYTES as u64) {
        return refuse(&request, too_large);
    }
    match requests::without_lone_surrogates(request).await {
        Ok(request) => caller.answer(request).await,
        Err(_) => too_large.into_response(),
    }
}

fn refuse(request: &Request, refusal: impl IntoResponse) -> Response {
    let response = refusal.into_response();
    tracing::info!("refused {} {:?}: {}", request.method(), request.uri().path(), response.status());
    response
}
