//! The HTTP client that downloads, embedding endpoints, language models and GitHub share.

use std::net::IpAddr;
use std::ops::Deref;
use std::time::{Duration, SystemTime};

pub use reqwest::Url;
use reqwest::blocking;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;

/// Short, so that a machine with no network soon carries on without a model.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// The longest wait for the headers or for more of the body, unless a request sets its own limit.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Client(Option<blocking::Client>);

impl Client {
    /// Trusts the platform's certificates, as bundled roots fail behind a company's proxy.
    pub fn new(url: &Url) -> reqwest::Result<Client> {
        // Fails only when the program has chosen a provider already, which serves as well.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = || {
            let builder = blocking::Client::builder()
                .user_agent(concat!("dreamkeep/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(STALL_TIMEOUT);
            // What is meant for this machine must not leave it through a proxy.
            if is_loopback(url) { builder.no_proxy() } else { builder }
        };
        let client = match builder().build() {
            // A bare container has no certificates, and plain HTTP needs none.
            Err(_) if url.scheme() == "http" => builder().tls_certs_only([]).build(),
            outcome => outcome,
        };
        client.map(|client| Client(Some(client)))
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

fn is_loopback(url: &Url) -> bool {
    is_loopback_host(url.host_str().unwrap_or_default())
}

pub fn is_loopback_host(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// The header holds seconds or a date.
pub fn retry_after(response: &blocking::Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

/// An error reply: `{"error": {"message", "code"}}` from OpenAI and Anthropic, `{"error": "…"}` from Ollama.
pub struct Complaint {
    pub message: String,
    /// Vendors answer an empty account with 429 too, and waiting does not help that.
    pub out_of_credit: bool,
}

impl Complaint {
    pub fn parse(reply: &[u8]) -> Complaint {
        let json: Value = serde_json::from_slice(reply).unwrap_or_default();
        let error = &json["error"];
        let message = error["message"].as_str().or(error.as_str());
        Complaint {
            message: message.map_or_else(|| String::from_utf8_lossy(reply).into_owned(), str::to_owned),
            out_of_credit: ["insufficient_quota", "credit_balance_exhausted", "enforced_spend_limit_reached"]
                .iter()
                .any(|code| error.to_string().contains(code)),
        }
    }

    /// Whether the request that got this reply with `status` is worth sending again.
    pub fn is_passing(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500 | 502..=599) && !self.out_of_credit
    }
}
