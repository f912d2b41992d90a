//! The HTTP client that downloads, embedding endpoints, language models and GitHub share.

use std::io::Read;
use std::net::IpAddr;
use std::ops::Deref;
use std::time::{Duration, SystemTime};

pub use reqwest::Url;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, blocking};
use serde_json::Value;

/// Short, so that a machine with no network soon carries on without a model.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// The longest wait for the headers or for more of the body, unless a request sets its own limit.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Client(Option<blocking::Client>);

impl Client {
    /// Trusts the platform's certificates, as bundled roots fail behind a company's proxy.
    pub fn new(url: &Url) -> Result<Client, String> {
        // Fails only when the program has chosen a provider already, which serves as well.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = || {
            let builder = blocking::Client::builder()
                .user_agent(concat!("dreamkeep/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(STALL_TIMEOUT);
            // What is meant for this machine must not leave it through a proxy.
            if is_loopback_host(url.host_str().unwrap_or_default()) { builder.no_proxy() } else { builder }
        };
        let client = match builder().build() {
            // A bare container has no certificates, and plain HTTP needs none.
            Err(_) if url.scheme() == "http" => builder().tls_certs_only([]).build(),
            outcome => outcome,
        };
        client.map(|client| Client(Some(client))).map_err(|cause| format!("cannot set up HTTP: {}", root_cause(&cause)))
    }
}

impl Deref for Client {
    type Target = blocking::Client;

    fn deref(&self) -> &blocking::Client {
        self.0.as_ref().expect("taken only on drop")
    }
}

impl Drop for Client {
    /// reqwest's drop waits for name look-ups, which with no network outlast every time-out here.
    fn drop(&mut self) {
        let client = self.0.take();
        // Where no thread can be had, the client is dropped here.
        let _ = std::thread::Builder::new().spawn(move || drop(client));
    }
}

pub fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// For messages: without the path, the query and the password, any of which may be secret.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The innermost cause; the layers above it only say that a request failed.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

pub fn is_loopback_host(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Why a request got no reply. Each holds the cause, without the address.
pub enum NoReply {
    /// The request itself is malformed.
    Unsendable(String),
    /// No connection was made, so nothing was sent.
    Unreachable(String),
    TimedOut(String),
    BrokenOff(String),
}

impl NoReply {
    pub fn cause(&self) -> &str {
        let (Self::Unsendable(cause) | Self::Unreachable(cause) | Self::TimedOut(cause) | Self::BrokenOff(cause)) =
            self;
        cause
    }
}

/// Sends `request`, and reads at most `most_bytes` of the reply's body.
pub fn send(request: blocking::RequestBuilder, most_bytes: u64) -> Result<Reply, NoReply> {
    let mut response = request.send().map_err(|cause| {
        let kind = match &cause {
            cause if cause.is_builder() => NoReply::Unsendable,
            cause if cause.is_connect() => NoReply::Unreachable,
            cause if cause.is_timeout() => NoReply::TimedOut,
            _ => NoReply::BrokenOff,
        };
        kind(root_cause(&cause.without_url()))
    })?;
    let mut body = Vec::new();
    response
        .by_ref()
        .take(most_bytes)
        .read_to_end(&mut body)
        .map_err(|cause| NoReply::BrokenOff(root_cause(&cause)))?;
    Ok(Reply { status: response.status(), headers: response.headers().clone(), body })
}

pub struct Reply {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The header holds seconds or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => {
                Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
            }
        }
    }

    /// From `{"error": {"message"}}`, as OpenAI and Anthropic send it, or Ollama's `{"error": "…"}`. Else the whole body.
    pub fn error_message(&self) -> String {
        let error = self.error();
        let message = error["message"].as_str().or(error.as_str());
        message.map_or_else(|| String::from_utf8_lossy(&self.body).into_owned(), str::to_owned)
    }

    /// Whether sending the request again may work. Vendors answer an empty account with 429 too, and no wait helps that.
    pub fn is_temporary_failure(&self) -> bool {
        const OUT_OF_CREDIT: [&str; 3] =
            ["insufficient_quota", "credit_balance_exhausted", "enforced_spend_limit_reached"];
        let error = self.error().to_string();
        matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=599)
            && !OUT_OF_CREDIT.iter().any(|code| error.contains(code))
    }

    fn error(&self) -> Value {
        serde_json::from_slice::<Value>(&self.body).map(|json| json["error"].clone()).unwrap_or_default()
    }
}
