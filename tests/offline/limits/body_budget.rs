//! The memory that all inspected bodies of a session share.

use std::io::{Read, Write};

use super::*;

/// A server that discards each body, so that the test's own memory stays small.
fn start_discarding_server() -> std::net::SocketAddr {
    start_raw_server(|head, mut socket| {
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        assert_eq!(std::io::copy(&mut (&socket).take(length), &mut std::io::sink())?, length);
        socket.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 9\r\n\r\nforwarded")
    })
}

#[test]
fn unfinished_uploads_that_need_approval_share_the_budget() {
    let url = format!("http://{}", start_discarding_server());
    let env = TestEnvironment::with_config(&build_http_connector(&url, "allow = ['POST /notes kind=draft']"));
    let agent = Agent::start(&env);
    let request = agent.build_request(&format!("PUT {url}/file"), "", vec![b'a'; 5 << 20]);
    let start_upload = |_| {
        let mut connection = agent.connect();
        connection.send_bytes(&request[..request.len() - 1]).unwrap();
        connection
    };
    let mut uploads: Vec<_> = (0..100).map(start_upload).collect();
    agent
        .send_request(&format!("POST {url}/notes"), "", format!("kind=draft&a={}", "a".repeat(1 << 20)))
        .assert_matches(200, "forwarded");
    uploads[99].send_request(b"a").unwrap().assert_matches(403, "approval_needed");
}

#[test]
fn a_scanned_body_larger_than_the_memory_cap_is_forwarded() {
    let url = format!("http://{}", start_discarding_server());
    let openai = format!("[connectors.openai]\nbase_url = '{url}/v1'");
    let env = TestEnvironment::with_config(&(build_http_connector(&url, "allow = ['POST /items/*']") + &openai));
    let length = (env.memory_mib + 32) << 20;
    env.run_shell(&format!(r#"printf '{{"input":"' > body; truncate -s {length} body; printf '"}}' >> body"#))
        .assert_success();
    for (connector, path) in [("api", "/items/1"), ("openai", "/responses")] {
        env.run_muse(["run", connector, "POST", path, "-d", "@body"])
            .assert_success()
            .assert_stdout_contains("forwarded");
    }
}
