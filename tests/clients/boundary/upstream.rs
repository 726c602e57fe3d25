//! Connections to services, against Node's HTTP/2 server and its OpenSSL.

use std::io::Read;
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::fixtures::limits::Agent;
use crate::support::server::issue_certificate;
use crate::support::wire::Connection;
use crate::support::{BackgroundProcess, TOKEN, TestEnvironment, build_http_connector, wait_until};

const MIB: u64 = 1 << 20;

struct Fixture {
    agent: Agent,
    url: String,
    control_address: String,
    _origin: BackgroundProcess,
    env: TestEnvironment,
}

impl Fixture {
    /// `options` are those of `createSecureServer`, and `delayMs` for each direction.
    fn start(options: Value) -> Self {
        let mut env = TestEnvironment::new();
        env.allow_node_memory().set_env("API_TOKEN", TOKEN);
        let (certificate, key) = issue_certificate("localhost");
        env.write_file("origin.pem", certificate.pem());
        env.write_file("origin.key", key.serialize_pem());
        env.write_file("origin.mjs", include_str!("origin.mjs"));
        let (origin, ports) =
            BackgroundProcess::start(env.build_command("node").args(["origin.mjs", &options.to_string()]));
        let (port, control_port) = ports.trim().split_once(' ').unwrap();
        let url = format!("https://127.0.0.1:{port}");
        env.apply_config(&format!("[network]\nca_file = 'ca.pem'\n{}", build_http_connector(&url, "write = 'allow'")));
        let control_address = format!("127.0.0.1:{control_port}");
        Self { agent: Agent::start(&env), url, control_address, _origin: origin, env }
    }

    /// Returns the origin's counters, and what it saw of this request.
    #[track_caller]
    fn send_request(&self, method: &str, path: &str, body: &str) -> Value {
        let response = self.agent.send_request(&format!("{method} {}{path}", self.url), "", body);
        response.assert_matches(200, "");
        serde_json::from_str(&response.body).unwrap()
    }

    #[track_caller]
    fn get_status(&self) -> Value {
        self.send_request("GET", "/", "")
    }

    /// Reads only the head of the response.
    #[track_caller]
    fn open_stream(&self, path: &str) -> Connection {
        let mut connection = self.agent.connect();
        let request = self.agent.build_request(&format!("GET {}{path}", self.url), "", "");
        connection.send_request(&request).unwrap().assert_matches(200, "");
        connection
    }

    fn silence_connections(&self) {
        TcpStream::connect(&self.control_address).unwrap().read_to_end(&mut Vec::new()).unwrap();
    }
}

/// Limit: silence on an HTTP/2 connection after a request
#[test]
fn a_read_on_a_silent_connection_is_sent_again() {
    let fixture = Fixture::start(json!({}));
    assert_eq!(fixture.get_status()["version"], "2.0");
    fixture.silence_connections();
    assert_eq!(fixture.get_status()["connections"], 2);
    assert_eq!(fixture.get_status()["connections"], 2);
}

#[test]
fn a_write_on_a_silent_connection_fails_and_is_not_sent_again() {
    let fixture = Fixture::start(json!({}));
    fixture.get_status();
    fixture.silence_connections();
    fixture.agent.send_request(&format!("DELETE {}/", fixture.url), "", "").assert_matches(502, "nor a ping");
    assert_eq!(fixture.send_request("DELETE", "/", "")["connections"], 2);
}

#[test]
fn a_silent_connection_is_replaced_although_every_client_times_out_first() {
    let fixture = Fixture::start(json!({}));
    fixture.get_status();
    fixture.silence_connections();
    let request = fixture.agent.build_request(&format!("GET {}/", fixture.url), "", "");
    let address = fixture.agent.variables["MUSE_SESSION"].trim_start_matches("http://");
    wait_until("a response within the client's timeout", || {
        let socket = TcpStream::connect(address).unwrap();
        let mut connection = Connection::new(socket.try_clone().unwrap());
        socket.set_read_timeout(Some(std::time::Duration::from_secs(2))).unwrap();
        connection.send_request(&request).ok()
    })
    .assert_matches(200, "");
}

#[test]
fn a_slow_response_causes_one_ping_and_no_reconnect() {
    // The origin's SETTINGS arrive after the request, and must not cancel the ping.
    let status = Fixture::start(json!({})).send_request("GET", "/slow", "");
    assert_eq!([&status["pings"], &status["connections"]], [1, 1]);
}

#[test]
fn past_the_stream_limit_another_connection_is_opened_and_resumes_tls() {
    let fixture = Fixture::start(json!({ "settings": { "maxConcurrentStreams": 2 } }));
    let _streams: Vec<_> = (0..5).map(|_| fixture.open_stream("/open")).collect();
    for _ in 0..3 {
        let status = fixture.get_status();
        assert_eq!((&status["connections"], &status["isResumed"]), (&json!(3), &json!(true)));
    }
}

#[test]
fn a_write_is_sent_again_only_if_its_stream_was_refused() {
    let fixture = Fixture::start(json!({}));
    fixture.get_status();
    assert_eq!(fixture.send_request("DELETE", "/refuse-once", "")["refusals"], 2);
    fixture.agent.send_request(&format!("DELETE {}/reset", fixture.url), "", "").assert_matches(502, "");
    assert_eq!(fixture.get_status()["refusals"], 3);
}

/// Limit: HTTP/2 response data that clients have not read
#[test]
fn windows_grow_on_a_delayed_link_and_stalled_readers_stay_within_the_budget() {
    const READER_COUNT: u64 = 16;
    let fixture = Fixture::start(json!({ "delayMs": 50 }));
    assert_eq!(fixture.get_status()["window"], MIB);
    let address = fixture.agent.variables["MUSE_SESSION"].trim_start_matches("http://");
    let request = fixture.agent.build_request(&format!("GET {}/huge", fixture.url), "", "");
    let start_reader = |length: u64| {
        let mut socket = TcpStream::connect(address).unwrap();
        std::io::Write::write_all(&mut socket, &request).unwrap();
        assert_eq!(std::io::copy(&mut (&socket).take(length), &mut std::io::sink()).unwrap(), length);
        socket
    };
    let mut readers = vec![start_reader(8 * MIB)];
    assert_eq!(fixture.get_status()["window"], 32 * MIB);
    readers.extend((1..READER_COUNT).map(|_| start_reader(MIB)));
    let mut previous = 0;
    let sent_bytes = wait_until("the origin to be blocked", || {
        let sent_bytes = fixture.get_status()["sentBytes"].as_u64().unwrap();
        (std::mem::replace(&mut previous, sent_bytes) == sent_bytes).then_some(sent_bytes)
    });
    // Each reader has also consumed data, and filled the kernel's socket buffers.
    assert!(sent_bytes < (96 + READER_COUNT * 12) * MIB, "{} MiB", sent_bytes / MIB);
}

#[test]
fn a_large_upload_keeps_its_clients_http_version() {
    let fixture = Fixture::start(json!({}));
    let body = "a".repeat(MIB as usize);
    for (body, expected) in [(&body[..100], "2.0"), (&body, "1.1"), ("", "2.0")] {
        let status = fixture.send_request("PUT", "/", body);
        assert_eq!((&status["version"], &status["bodyLength"]), (&json!(expected), &json!(body.len())));
    }
    fixture.env.write_file("body", &body);
    let status = fixture.env.run_agent_script(&format!("curl -sS --http2 -T body {}/", fixture.url)).parse_json();
    assert_eq!((&status["version"], &status["bodyLength"]), (&json!("2.0"), &json!(MIB)));

    let status = Fixture::start(json!({ "allowHTTP1": false })).send_request("PUT", "/", &body);
    assert_eq!((&status["version"], &status["bodyLength"]), (&json!("2.0"), &json!(MIB)));
}

#[test]
fn each_key_exchange_group_works_alone() {
    for (group, version) in [("X25519MLKEM768", "1.3"), ("X25519", "1.3"), ("P-256", "1.3"), ("X25519:P-256", "1.2")] {
        let fixture = Fixture::start(json!({ "ecdhCurve": group, "maxVersion": format!("TLSv{version}") }));
        assert_eq!(fixture.get_status()["connections"], 1, "{group}");
    }
}
