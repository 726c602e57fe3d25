//! What an agent may ask of its session, and what it is handed.

use super::*;
use crate::agent::mcp::{START, call_tool};
use crate::support::fixtures::agent::serving::{ServeProcess, UNLIMITED, build_webhook_table, create_environment};

/// Limit: an MCP message
#[test]
fn an_endless_mcp_message_is_dropped_and_the_next_is_answered() {
    let env = TestEnvironment::with_config("");
    let length_mib = (env.memory_mib + 32).min(512);
    run_with_huge_file(&env, &format!("{{ head -c {length_mib}M huge; echo; echo '{START}'; }} | muse mcp"))
        .assert_stdout_contains("serverInfo");
}

/// Limit: a file or a response from MCP
#[test]
fn mcp_hands_over_only_the_start_of_an_endless_reply() {
    let address = start_raw_server(|_, mut socket| write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\n\r\n", "a"));
    let env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let result = call_tool(&env, "request", json!({ "connector": "api", "path": "x" }));
    assert_eq!((result["text"].as_str().unwrap().len(), &result["truncated"]), (64 << 10, &json!(true)));
}

/// Limit: observations from MCP
/// Limit: a search
#[test]
fn observations_come_in_bounded_results_and_a_search_is_short() {
    let env = create_environment(&build_webhook_table("notes", UNLIMITED));
    let serving = ServeProcess::start(&env);
    (0..120).for_each(|number| serving.deliver_webhook("notes", format!("a {number}")));
    (0..20).for_each(|number| serving.deliver_webhook("notes", format!("{number} {}", "a ".repeat(4000))));
    let all = u32::MAX;
    for (arguments, count) in
        [(json!({ "after": 0 }), 10), (json!({ "after": 0, "limit": all }), 100), (json!({ "limit": all }), 7)]
    {
        let result = call_tool(&env, "observations", arguments);
        assert_eq!((result["observations"].as_array().unwrap().len(), &result["may_be_more"]), (count, &json!(true)));
    }
    assert_eq!(
        env.run_muse(["observations", "--json", "--search", &"a* ".repeat(341)])
            .assert_success()
            .parse_json_lines()
            .len(),
        140
    );
    env.run_muse(["observations", "--search", &"a* ".repeat(40_000)])
        .assert_exit_code(2)
        .assert_stderr_contains("at most 1024 bytes");
}
