//! Who calls. Each token has routes of its own, so that no session's id is of use with another token.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::Method;
use axum::response::Response;
use dreamkeep_core::{Error, Result, limits};
use futures::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use super::{Handler, sse};

/// How soon the idle streams of a revoked token are closed. Its requests are refused at once.
const SWEEP: Duration = Duration::from_secs(2);

pub struct Caller {
    routes: Router,
    ended: CancellationToken,
    allowance: Mutex<Allowance>,
}

impl Caller {
    fn new(handler: Handler, per_minute: u32, ended: CancellationToken) -> Self {
        // The guard checks Host and Origin for every route, so the SDK's checks of this one are not needed.
        let mut config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(limits::REQUEST_BYTES);
        config.cancellation_token = ended.clone();
        let own = handler.clone();
        let sessions = Arc::new(LocalSessionManager::default());
        let streamable = StreamableHttpService::new(move || Ok(own.clone()), sessions, config);
        let routes = Router::new().nest_service("/mcp", streamable).merge(sse::routes(handler));
        Self { routes, ended, allowance: Allowance::new(per_minute, Instant::now()).into() }
    }

    /// Counts a request. Where it is one too many, gives the seconds until the next is allowed.
    pub fn wait(&self) -> Option<u64> {
        locked(&self.allowance).take(Instant::now())
    }

    pub async fn answer(&self, request: Request) -> Response {
        let is_stream = request.method() == Method::GET;
        let answering = self.routes.clone().call(request);
        let Ok(response) = answering.await;
        if !is_stream {
            return response;
        }
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(self.ended.clone().cancelled_owned())))
    }
}

pub struct Callers {
    /// Hashes are compared in constant time, and give away no length.
    host_token: blake3::Hash,
    host: Arc<Caller>,
    /// By their tokens.
    guests: Mutex<HashMap<String, Arc<Caller>>>,
    handler: Handler,
    per_minute: u32,
    ended: CancellationToken,
}

impl Callers {
    /// `ended` closes every stream.
    pub fn new(host_token: &str, handler: Handler, per_minute: u32, ended: CancellationToken) -> Self {
        let host = Arc::new(Caller::new(handler.clone(), 0, ended.clone()));
        Self {
            host_token: blake3::hash(host_token.as_bytes()),
            host,
            guests: Mutex::default(),
            handler,
            per_minute,
            ended,
        }
    }

    /// The holder of `token`. A named one is looked up each time, so a revocation needs no restart.
    pub async fn find(&self, token: &str) -> Result<Option<Arc<Caller>>> {
        if blake3::hash(token.as_bytes()) == self.host_token {
            return Ok(Some(self.host.clone()));
        }
        let toolbox = self.handler.toolbox.clone();
        let secret = token.to_owned();
        let look_up = move || {
            let grant = toolbox.memory().grant_of(&secret)?;
            grant.map(|grant| Ok::<_, Error>((toolbox.for_guest(&grant)?, grant.rate))).transpose()
        };
        let found = tokio::task::spawn_blocking(look_up).await.map_err(|cause| Error::failed(cause.to_string()))??;
        let mut guests = locked(&self.guests);
        let Some((toolbox, rate)) = found else {
            guests.remove(token).inspect(|revoked| revoked.ended.cancel());
            return Ok(None);
        };
        let caller = guests.entry(token.to_owned()).or_insert_with(|| {
            let handler = Handler { toolbox, ..self.handler.clone() };
            Arc::new(Caller::new(handler, rate.unwrap_or(self.per_minute), self.ended.child_token()))
        });
        Ok(Some(caller.clone()))
    }

    /// Keeps looking for tokens that were revoked.
    pub async fn sweep(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SWEEP).await;
            let tokens: Vec<String> = locked(&self.guests).keys().cloned().collect();
            for token in tokens {
                let _ = self.find(&token).await;
            }
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A bucket that holds a minute's requests, and fills evenly.
struct Allowance {
    per_minute: f64,
    left: f64,
    counted: Instant,
}

impl Allowance {
    fn new(per_minute: u32, now: Instant) -> Self {
        Self { per_minute: per_minute.into(), left: per_minute.into(), counted: now }
    }

    fn take(&mut self, now: Instant) -> Option<u64> {
        if self.per_minute == 0.0 {
            return None;
        }
        let minutes = now.duration_since(std::mem::replace(&mut self.counted, now)).as_secs_f64() / 60.0;
        self.left = (self.left + minutes * self.per_minute).min(self.per_minute);
        if self.left < 1.0 {
            return Some(((1.0 - self.left) * 60.0 / self.per_minute).ceil() as u64);
        }
        self.left -= 1.0;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_fills_evenly_and_no_further_than_a_minutes() {
        let start = Instant::now();
        let mut allowance = Allowance::new(2, start);
        let waits =
            [0, 0, 0, 15, 30, 900, 900, 900].map(|seconds| allowance.take(start + Duration::from_secs(seconds)));
        assert_eq!(waits, [None, None, Some(30), Some(15), None, None, None, Some(30)]);
    }
}
