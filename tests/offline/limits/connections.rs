//! How many connections the boundary keeps, and for how long.

use super::*;
use crate::support::fixtures::limits::connections::*;

/// Limit: idle connections to services
#[test]
fn only_so_many_connections_to_one_origin_stay_open() {
    let (address, open) = start_counting_server(280);
    let env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let agent = Agent::start(&env);
    let request = agent.build_request(&format!("GET http://{address}/"), "", "");
    let mut clients: Vec<_> = (0..280).map(|_| agent.connect()).collect();
    clients.iter_mut().for_each(|client| client.send_bytes(&request).unwrap());
    clients.into_iter().for_each(|mut client| client.read_response().unwrap().assert_matches(200, "ok"));
    wait_until("the others to be closed", || (open() == 256).then_some(()));
}

/// Limit: idle connections to services
#[test]
fn connections_to_only_so_many_origins_stay_open() {
    let (address, open) = start_counting_server(1);
    let pins = concat_numbered(520, |number| format!("'h{number}.example.com' = '{address}'\n"));
    let env = TestEnvironment::with_config(&format!("[egress]\nread = ['*.example.com']\n[network.resolve]\n{pins}"));
    let agent = Agent::start(&env);
    (0..520).for_each(|number| agent.get(&format!("http://h{number}.example.com/")).assert_matches(200, "ok"));
    wait_until("some to be closed", || (open() <= 512).then_some(()));
}

/// Limit: open connections of agents
#[test]
fn past_the_limit_on_open_files_a_connection_waits() {
    let env = TestEnvironment::with_config("");
    let mut shell = env.build_limited_command("sh");
    shell.args(["-c", "ulimit -n 100; exec muse \"$@\"", "sh"]).args(Agent::EXEC);
    let agent = Agent::from_command(shell);
    let mut crowd: Vec<_> = (0..200).map(|_| agent.connect()).collect();
    let (mut last, hello) = (crowd.pop().unwrap(), agent.build_request("GET /hello", "", ""));
    last.send_bytes(&hello).unwrap();
    crowd[0].send_request(&hello).unwrap().assert_matches(200, "protocol");
    drop(crowd);
    last.read_response().unwrap().assert_matches(200, "protocol");
}

/// The pauses exceed two idle checks. If the boundary is late, the connection only stays unsuspended.
#[test]
fn a_keep_alive_connection_survives_a_pause_at_any_point() {
    let body = "a".repeat(24 << 20);
    let response_body = body.clone();
    let server = MockServer::start_plain(move |request| match request.get_path() {
        "/large" => MockResponse::from_body(response_body.clone()),
        _ => MockResponse::from_body(format!("got {}.", request.get_text())),
    });
    let connector = build_http_connector(&format!("http://{}", server.address), "write = 'allow'");
    let env = TestEnvironment::with_config(&connector);
    let agent = Agent::start(&env);
    let mut connection = agent.connect();
    let connect = format!("{}\r\n", agent.build_head(&format!("CONNECT {}", server.address), ""));
    connection.send_request(connect.as_bytes()).unwrap().assert_matches(200, "");
    let get = "GET / HTTP/1.1\r\n\r\n";
    for (before_pause, after_pause, expected) in [
        (get, "", vec!["got ."]),
        ("", get, vec!["got ."]),
        ("GET / HT", "TP/1.1\r\n\r\n", vec!["got ."]),
        ("PUT / HTTP/1.1\r\nContent-Length: 4\r\n\r\nab", "cd", vec!["got abcd."]),
        ("GET / HTTP/1.1\r\n\r\nGET / HT", "TP/1.1\r\n\r\n", vec!["got .", "got ."]),
        ("GET /large HTTP/1.1\r\n\r\n", "", vec![&body]),
        ("", get, vec!["got ."]),
    ] {
        connection.send_bytes(before_pause.as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(1200));
        connection.send_bytes(after_pause.as_bytes()).unwrap();
        for expected_body in expected {
            let response = connection.read_response().unwrap();
            assert!(response.body == expected_body && !response.head.contains("close"), "{}", response.head);
        }
    }
}
