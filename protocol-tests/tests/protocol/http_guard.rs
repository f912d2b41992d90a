//! One guard of token, Host, Origin and size stands before every route.

use dreamkeep_protocol_tests::{HttpServer, TOKEN, http};

use crate::prelude::*;

const ROUTES: [(&str, &str); 7] = [
    ("POST", "/mcp"),
    ("GET", "/mcp"),
    ("DELETE", "/mcp"),
    ("OPTIONS", "/mcp"),
    ("GET", "/sse"),
    ("POST", "/message?sessionId=1"),
    ("GET", "/unknown"),
];

#[track_caller]
fn check_every_route(server: &HttpServer, headers: &[(&str, &str)], status: u16) {
    for (method, path) in ROUTES {
        let response = http::send(server.address, method, path, headers, "");
        assert_eq!(response.status, status, "{method} {path} with {headers:?}");
        assert_eq!(response.header("access-control-allow-origin"), None);
        assert_eq!(response.header("www-authenticate").is_some(), status == 401);
    }
}

fn opens_a_stream(server: &HttpServer, header: (&str, &str)) -> bool {
    let bearer = format!("Bearer {TOKEN}");
    http::send(server.address, "GET", "/sse", &[("Authorization", &bearer), header], "").status == 200
}

#[test]
fn a_missing_or_wrong_token_is_refused() {
    let world = World::new();
    let server = world.serve_http(&[]);
    check_every_route(&server, &[], 401);
    let near_misses = [format!("Bearer {TOKEN}x"), format!("Bearer {}", &TOKEN[..8]), format!("Basic {TOKEN}")];
    for wrong in near_misses.iter().map(String::as_str).chain(["Bearer ", TOKEN]) {
        check_every_route(&server, &[("Authorization", wrong)], 401);
    }
    assert_lacks(&server.process.stderr(), TOKEN);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let world = World::new();
    let server = world.serve_http(&[]);
    let bearer = format!("Bearer {TOKEN}");
    for foreign in [
        ("Host", "other.example"),
        ("Host", "localhost.other.example"),
        ("Origin", "https://other.example"),
        ("Origin", "http://localhost:1"),
        ("Origin", "null"),
    ] {
        check_every_route(&server, &[("Authorization", &bearer), foreign], 403);
    }
    assert!(opens_a_stream(&server, ("Host", &format!("localhost:{}", server.address.port()))));
    assert!(opens_a_stream(&server, ("Origin", &format!("http://{}", server.address))));
}

#[test]
fn settings_admit_further_hosts_and_origins() {
    let world = World::new();
    world.succeeds(&["config", "set", "http.allowed_hosts", r#"["memory.example"]"#]);
    world.succeeds(&["config", "set", "http.allowed_origins", r#"["https://app.example"]"#]);
    let server = world.serve_http(&[]);
    assert!(opens_a_stream(&server, ("Host", "memory.example:8443")));
    assert!(opens_a_stream(&server, ("Origin", "https://app.example")));
    assert!(!opens_a_stream(&server, ("Origin", "http://app.example")));
}

#[test]
fn an_oversized_request_is_refused_before_it_is_read() {
    let world = World::new();
    let server = world.serve_http(&[]);
    let bearer = format!("Bearer {TOKEN}");
    check_every_route(&server, &[("Authorization", &bearer), ("Content-Length", "4194305")], 413);
}

#[test]
fn without_a_given_token_a_private_one_is_made_and_kept() {
    let world = World::new();
    let first = HttpServer::start(&world, &[]);
    let said = first.process.stderr();
    let place = said.lines().find_map(|line| line.split_once("token is in ")).expect(&said).1;
    let token = files::read(place).trim().to_owned();
    assert!(token.len() >= 32);
    assert_lacks(&said, &token);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(place).unwrap()) & 0o077, 0);
    check_every_route(&first, &[], 401);

    let second = HttpServer { token, ..HttpServer::start(&world, &[]) };
    assert!(second.streamable(Handshake::USUAL).tools().each("name").contains(&"memory_write"));
}

#[test]
fn a_port_in_use_is_a_clear_failure() {
    let world = World::new();
    let server = world.serve_http(&[]);
    let address = server.address.to_string();
    assert_has(&world.fails(&["serve", "--http", &address]), &address);
}
