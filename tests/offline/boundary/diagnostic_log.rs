//! `MUSE_LOG` explains connections and verdicts, and prints no credential, header value, query or body.

use std::io::Write;
use std::net::{SocketAddr, TcpListener};

use super::*;
use crate::support::build_http_connector;
use crate::support::wire::start_raw_server;

/// Runs `muse` with `filter`, and returns the lines of the diagnostic log.
fn capture_log(env: &mut TestEnvironment, filter: &str, arguments: &[&str]) -> Vec<String> {
    let output = env.set_env("MUSE_LOG", filter).run_muse(arguments);
    output.stderr.lines().filter(|line| line.contains(" muse::")).map(String::from).collect()
}

#[track_caller]
fn assert_line_contains(log: &[String], expected: &[&str]) {
    assert!(log.iter().any(|line| expected.iter().all(|text| line.contains(text))), "no {expected:?} in {log:#?}");
}

/// Bound and not listening, so that no other test can take the port.
fn reserve_closed_port() -> (tokio::net::TcpSocket, SocketAddr) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

#[test]
fn no_level_prints_a_credential_a_header_value_a_query_or_a_body() {
    let (mut env, server) = start_api("write = 'allow'\ndeny = ['* /denied']\nask = ['* /asked']", |request| {
        let body = format!("marker-response {}", request.get_header("authorization"));
        MockResponse::from_body(body).with_header("x-note", "marker-response-header")
    });
    let script = format!(
        "for path in allowed denied asked {TOKEN}; do curl -s -o /dev/null -H \"Authorization: Bearer $API_KEY\" \
         -H 'X-Note: marker-header' -d text=marker-body \"{BASE}/$path?marker-name=marker-query\"; done"
    );
    // `h2` and `hyper_util` have events of their own.
    for filter in ["error", "warn", "info", "debug", "trace", "muse=trace,h2=trace,hyper_util=trace"] {
        let output = env
            .set_env("MUSE_LOG", filter)
            .run_agent_script(&script)
            .assert_success()
            .assert_output_excludes(TOKEN)
            .assert_output_excludes("marker-");
        assert_eq!(output.stderr.contains("POST api.example.com/v1/allowed"), !["error", "warn"].contains(&filter));
        assert!(!output.stderr.contains("h2::") && !output.stderr.contains("Bearer"), "{output}");
    }
    let request = &server.list_requests()[0];
    assert_eq!(request.get_header("authorization"), format!("Bearer {TOKEN}"));
    assert_eq!(
        (request.target.as_str(), request.get_text()),
        ("/v1/allowed?marker-name=marker-query", "text=marker-body".into())
    );
}

#[test]
fn no_level_prints_the_secrets_of_a_token_exchange() {
    let server = MockServer::start_tls(|request| match request.get_path() {
        "/token" => {
            MockResponse::from_json(serde_json::json!({ "access_token": "marker-access-token", "expires_in": 3600 }))
        }
        _ => MockResponse::from_body("served"),
    });
    let oauth =
        format!("oauth = {{ grant = 'client_credentials', token_url = 'https://{HOST}/token', client_id = 'app' }}");
    let mut env = TestEnvironment::with_config(&build_config(&server, &oauth));
    let output = env
        .set_env("MUSE_LOG", "trace")
        .run_muse(["run", "api", "x"])
        .assert_success()
        .assert_stderr_contains("POST api.example.com/token");
    output
        .assert_output_excludes(TOKEN)
        .assert_output_excludes("marker-")
        .assert_output_excludes(&encode_base64(format!("app:{TOKEN}")));
    assert_eq!(server.list_requests()[1].get_header("authorization"), "Bearer marker-access-token");
}

#[test]
fn each_verdict_is_logged_with_its_reason() {
    let (mut env, _server) = start_api("deny = ['GET /admin']", require_token);
    let log = capture_log(&mut env, "info", &["run", "api", "admin"]);
    assert_line_contains(&log, &["GET api.example.com/v1/admin", "verdict=deny", "deny rule `GET /admin`"]);
    let log = capture_log(&mut env, "info", &["run", "api", "POST", "items"]);
    assert_line_contains(&log, &["verdict=ask", "connector=api", "the default for writes"]);
    let log = capture_log(&mut env, "muse::sentinel=info", &["run", "api", "items"]);
    assert_line_contains(&log, &["verdict=allow", "class=read", "the default for reads"]);
    assert_eq!(capture_log(&mut env, "muse::boundary=info", &["run", "api", "items"]), [""; 0]);
    assert_eq!(capture_log(&mut env, "", &["run", "api", "items"]), [""; 0]);
}

#[test]
fn a_refused_connection_is_logged_with_its_phase_and_address() {
    let (_socket, address) = reserve_closed_port();
    let mut env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let log = capture_log(&mut env, "debug", &["run", "api", "x"]);
    assert_line_contains(&log, &["opening a TCP connection", &address.to_string()]);
    assert_line_contains(&log, &[&format!("connection to {address} failed"), "phase=tcp", "refused"]);
}

#[test]
fn an_untrusted_certificate_is_logged_as_a_tls_failure() {
    let server = MockServer::start_tls(require_token);
    let mut env = TestEnvironment::with_config(&build_config(&server, "").replace("ca_file = \"ca.pem\"", ""));
    let log = capture_log(&mut env, "warn", &["run", "api", "x"]);
    assert_line_contains(&log, &["connection to api.example.com failed", "phase=tls", "certificate"]);
}

#[test]
fn a_proxy_that_rejects_connect_is_logged_without_its_password() {
    let proxy =
        start_raw_server(|_, mut socket| socket.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"));
    let mut env = TestEnvironment::with_config(&build_http_connector(BASE, ""));
    env.set_env("HTTPS_PROXY", format!("http://user:marker-password@{proxy}"));
    let log = capture_log(&mut env, "trace", &["run", "api", "x"]);
    assert_line_contains(&log, &["connection to api.example.com failed", "phase=proxy", "status 407"]);
    assert!(!log.concat().contains("marker-"), "{log:#?}");
}

#[test]
fn a_private_address_is_logged_as_an_address_policy_failure() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let mut env = TestEnvironment::with_config(&format!("[egress]\nread = ['*.app.localhost:{port}']"));
    let script = format!("curl -s --noproxy '' -x \"$HTTPS_PROXY\" http://www.app.localhost:{port}/");
    env.set_env("MUSE_LOG", "warn")
        .run_agent_script(&script)
        .assert_stderr_contains("phase=address-policy")
        .assert_stderr_contains("private address 127.0.0.1");
}

#[test]
fn an_invalid_filter_is_a_usage_error() {
    TestEnvironment::new()
        .set_env("MUSE_LOG", "verbose")
        .run_muse(["schema"])
        .assert_exit_code(2)
        .assert_stderr_contains("MUSE_LOG")
        .assert_stderr_contains("trace");
}
