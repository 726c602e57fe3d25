//! Requests and replies, on their way through.

use super::*;
use crate::support::server::Transport;

const BASE: &str = "https://api.example.com";

fn served(
    transport: Transport,
    handler: fn(&crate::support::RecordedRequest) -> MockResponse,
) -> (TestEnvironment, MockServer) {
    let server = MockServer::start("127.0.0.1:0", transport, handler);
    (
        TestEnvironment::with_config(
            &(build_http_connector(BASE, "") + &server.build_network_table(&["api.example.com"])),
        ),
        server,
    )
}

/// Limit: a URL's path and query
/// Limit: layers of percent-encoding in a path
#[test]
fn a_url_that_is_too_long_or_too_often_encoded_is_refused_unsent() {
    let (env, server) = served(Transport::Http1, |_| MockResponse::from_body("served"));
    let agent = Agent::start(&env);
    let encoded = |layers: usize| format!("{BASE}/%{}41", "25".repeat(layers - 1));
    agent.get(&format!("{BASE}/?{}", "a".repeat(32_000))).assert_matches(200, "served");
    agent.get(&encoded(4)).assert_matches(200, "served");
    agent.get(&format!("{BASE}/?{}", "a".repeat(33_000))).assert_matches(403, "URL");
    // An approval could not be bound to a URL that is too long once it is escaped.
    agent.send_request(&format!("PUT {BASE}/?{}", "é".repeat(5600)), "", "").assert_matches(403, "longer than 32 KiB");
    agent.get(&encoded(6)).assert_matches(403, "encod");
    agent.get(&encoded(16_000)).assert_matches(403, "encod");
    agent.connect().send_unbounded_request(&format!("GET {BASE}/"), "a").assert_matches(431, "");
    env.run_muse(["run", "api", &"a".repeat(100_000)]).assert_exit_code(2).assert_stderr_contains("URL");
    assert_eq!(server.list_requests().len(), 2);
}

/// Limit: a request's or a response's head
#[test]
fn a_request_s_head_is_bounded() {
    let (env, server) = served(Transport::Http1, |_| MockResponse::from_body("served"));
    let (agent, line) = (Agent::start(&env), format!("GET {BASE}/"));
    agent
        .send_request(&line, &concat_numbered(90, |number| format!("X-{number}: {}\r\n", "a".repeat(60))), "")
        .assert_matches(200, "served");
    agent.connect().send_unbounded_request(&agent.build_head(&line, "X-Long: "), "a").assert_matches(431, "");
    agent.connect().send_unbounded_request(&agent.build_head(&line, ""), "X-Many: a\r\n").assert_matches(431, "");
    // HTTP/2 sends a repeated header as one byte.
    let over_http2 = |count| {
        env.write_file("headers", "x-many: a\n".repeat(count));
        env.run_agent_script(&format!("curl -sS --http2 -H @headers -w '%{{http_code}} %{{http_version}}' {BASE}"))
    };
    over_http2(90).assert_stdout_contains("200 2");
    over_http2(3500).assert_output_excludes("200");
    assert_eq!(server.list_requests().len(), 2);
}

/// Limit: a request's or a response's head
#[test]
fn a_reply_s_head_is_bounded() {
    let address = start_raw_server(|head, mut socket| match head.starts_with("GET /long") {
        true => write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\nX-Long: ", "a"),
        false => write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\n", "X-Many: a\r\n"),
    });
    let env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let agent = Agent::start(&env);
    for path in ["long", "many"] {
        agent.get(&format!("http://{address}/{path}")).assert_matches(502, "too large");
    }

    let (env, _server) = served(Transport::Http2, |request| {
        let count = request.get_path()[1..].parse().unwrap();
        (0..count).fold(MockResponse::from_body("served"), |reply, _| reply.with_header("x-many", &"a".repeat(2000)))
    });
    let agent = Agent::start(&env);
    agent.get(&format!("{BASE}/60")).assert_matches(200, "served");
    agent.get(&format!("{BASE}/2000")).assert_matches(502, "can't reach");
}

/// Limit: a company proxy's answer to CONNECT
#[test]
fn a_company_proxy_s_endless_answer_is_given_up() {
    let proxy = start_raw_server(|_, mut socket| write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\nX-Long: ", "a"));
    // Without a proxy this name leads to loopback, and the port is this test's.
    let mut env = TestEnvironment::with_config(&build_http_connector(
        &format!("https://api.localhost:{}", proxy.port()),
        "write = 'allow'",
    ));
    env.set_env("HTTPS_PROXY", format!("http://{proxy}"));
    env.run_muse(["run", "api", "POST", "x"]).assert_exit_code(1).assert_stderr_contains("over 16 KiB");
}

/// Limit: a request to the session endpoint; to `explain`
#[test]
fn the_endpoint_s_input_is_bounded_however_it_is_framed() {
    let env = TestEnvironment::with_config(&build_http_connector(BASE, ""));
    let agent = Agent::start(&env);
    for (operation, limit) in [("explain", "32 MiB"), ("observations", "1 MiB")] {
        agent.send_unbounded_request(&format!("POST /{operation}"), "", "[", "0,").assert_matches(400, limit);
    }
    agent
        .send_request("POST /observations", "", format!("[{}0]", "0,".repeat(10_000_000)))
        .assert_matches(400, "1 MiB");
    agent.send_request("POST /observations", "", "[".repeat(1_000_000)).assert_matches(400, "recursion");
    let start = format!("{}{CHUNKED}\r\n", agent.build_head("POST /observations", ""));
    agent.connect().send_unbounded_request(&start, &encode_chunk(" ")).assert_matches(400, "1 MiB");

    let headers = concat_numbered(50_000, |number| format!(r#",["x-{number}","a"]"#));
    let asked = format!(r#"{{"method":"GET","url":"{BASE}","body":[],"headers":[{}]}}"#, &headers[1..]);
    agent.send_request("POST /explain", "", asked).assert_matches(400, "headers");
    agent.send_request("POST /observations", "", "{}").assert_matches(200, "[]");
}

/// Limit: rotated-out secrets that a session still scrubs
#[test]
fn a_session_forgets_the_oldest_of_many_rotated_out_secrets() {
    let secret = |round: usize, number: usize| format!("rotated-{round}-{number:03}-7c1e9f27c1d4");
    let server = MockServer::start_plain(move |_| {
        MockResponse::from_body(concat_numbered(80, |index| secret(index / 40, index % 40) + "\n"))
    });
    let url = format!("http://{}", server.address);
    let config = concat_numbered(40, |number| {
        format!("[connectors.c{number}]\nkind = 'http'\nbase_url = '{url}/{number}'\ncredential = 'env:T{number}'\n")
    });
    let mut env = TestEnvironment::new();
    let rotate = |env: &mut TestEnvironment, round| {
        (0..40).for_each(|number| _ = env.set_env(&format!("T{number}"), secret(round, number)));
        env.apply_config(&config);
    };
    rotate(&mut env, 0);
    let agent = Agent::start(&env);
    for (round, forgotten) in [(1, 0), (2, 16)] {
        rotate(&mut env, round);
        let shown = agent.get(&format!("{url}/0")).body;
        assert_eq!((shown.matches("rotated-0").count(), shown.matches("rotated-1").count()), (forgotten, 0));
    }
}

/// Limit: kinds of refusal in the exit summary
#[test]
fn a_flood_of_refusals_makes_a_short_summary() {
    let env = TestEnvironment::with_config(&build_http_connector(BASE, "deny = ['GET /**']"));
    let agent = Agent::start(&env);
    let mut connection = agent.connect();
    for number in 0..2000 {
        connection
            .send_request(&agent.build_request(&format!("GET {BASE}/{number}"), "", ""))
            .unwrap()
            .assert_matches(403, "denied");
    }
    assert!(agent.end_session().assert_stderr_contains("refused at least 92 more").stderr.len() < 4000);
    let records = env.run_muse(["audit", "--json", "--verdict", "deny"]).assert_success().parse_json_lines();
    assert_eq!(records.iter().map(|record| record["count"].as_u64().unwrap()).sum::<u64>(), 2000);
}
