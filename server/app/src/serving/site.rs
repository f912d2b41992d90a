//! Which hosts and origins a server answers. The MCP routes and the web page both stand behind this.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use dreamkeep_core::config::HttpSettings;

pub struct Site {
    pub bound: IpAddr,
    pub settings: HttpSettings,
}

impl Site {
    pub fn refusal(&self, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
        let host = value(headers, header::HOST).unwrap_or_default();
        if !self.allows_host(host) {
            return Some((
                StatusCode::FORBIDDEN,
                "This Host is not allowed. The setting http.allowed_hosts adds names.\n",
            ));
        }
        if value(headers, header::ORIGIN).is_some_and(|origin| !self.allows_origin(origin, host)) {
            return Some((
                StatusCode::FORBIDDEN,
                "This Origin is not allowed. The setting http.allowed_origins adds origins.\n",
            ));
        }
        None
    }

    /// A web page can point a name of its own at this machine, so only known names and our own address pass.
    fn allows_host(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        let name = authority.host().trim_matches(['[', ']']);
        let is_ours = |address: IpAddr| address.is_loopback() || address == self.bound || self.bound.is_unspecified();
        name.parse().is_ok_and(is_ours)
            || name.eq_ignore_ascii_case("localhost")
            || self
                .settings
                .allowed_hosts
                .iter()
                .any(|allowed| allowed.eq_ignore_ascii_case(name) || allowed.eq_ignore_ascii_case(host))
    }

    fn allows_origin(&self, origin: &str, host: &str) -> bool {
        let is_same = ["http://", "https://"]
            .iter()
            .any(|scheme| origin.strip_prefix(scheme).is_some_and(|rest| rest.eq_ignore_ascii_case(host)));
        is_same
            || self
                .settings
                .allowed_origins
                .iter()
                .any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

/// A header that is no text reads as an empty one.
pub fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
