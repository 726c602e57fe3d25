//! Requests and replies, on their way through.

use std::io::Write;

use super::*;

/// Limit: the start of a 403 or 429 that is searched for its reason
#[test]
fn only_the_start_of_an_endless_refusal_is_searched() {
    let address = start_raw_server(|head, mut socket| {
        socket.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n")?;
        let padding = " ".repeat(if head.starts_with("GET /early") { 16_000 } else { 17_000 });
        write_until_closed(&mut socket, &format!("{padding}\"rateLimitExceeded\""), " ")
    });
    let mut env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    env.set_clock_speed(5);
    for (path, tries) in [("early", 3), ("late", 1)] {
        env.run_shell(&format!("muse run api {path} | head -c 1000000 | wc -c"))
            .assert_success()
            .assert_stdout_contains("1000000");
        assert_eq!(
            env.run_muse(["audit", "--json"]).assert_success().stdout.matches(&format!("\"/{path}\"")).count(),
            tries
        );
    }
}
