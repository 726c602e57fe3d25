//! How many connections the boundary keeps, and for how long.

use std::io::{self};

use super::*;
use crate::support::fixtures::limits::connections::*;

/// Limit: idle connections to services
#[test]
fn an_idle_connection_is_closed_though_its_service_is_never_called_again() {
    let (address, open) = start_counting_server(1);
    let mut env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let move_clock = env.create_movable_clock();
    let agent = Agent::start(&env);
    agent.get(&format!("http://{address}/")).assert_matches(200, "ok");
    assert_eq!(open(), 1);
    move_clock("+2m");
    agent.get("/hello").assert_matches(200, "protocol");
    wait_until("it to be closed", || (open() == 0).then_some(()));
}

/// Limit: looking up, connecting and shaking hands
/// Limit: a client's TLS handshake
/// Limit: silence while a refused body is drained
#[test]
fn silence_is_not_waited_out() {
    let silent = start_raw_server(|_, mut socket| io::copy(&mut socket, &mut io::sink()).map(drop));
    let base = format!("https://{silent}");
    let mut env = TestEnvironment::with_config(&build_http_connector(&base, "write = 'deny'"));
    env.set_clock_speed(50);
    let agent = Agent::start(&env);
    agent.get(&base).assert_matches(502, "30 seconds");

    let mut shaking = agent.connect();
    shaking
        .send_request(format!("{}\r\n", agent.build_head(&format!("CONNECT {silent}"), "")).as_bytes())
        .unwrap()
        .assert_matches(200, "");
    shaking.send_bytes(&[0x16]).unwrap();
    assert!(shaking.is_closed());

    let mut refused = agent.connect();
    let head = agent.build_head(&format!("PUT {base}"), "Content-Length: 99\r\n\r\nbegun");
    refused.send_request(head.as_bytes()).unwrap().assert_matches(403, "denied");
    assert!(refused.is_closed());
}
