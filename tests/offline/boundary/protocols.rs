//! Doubled slashes, interim responses and WebSocket subprotocols.

use std::io::Write;
use std::sync::mpsc;

use super::*;
use crate::support::build_http_connector;
use crate::support::fixtures::limits::Agent;
use crate::support::wire::start_raw_server;

#[test]
fn doubled_slashes_are_sent_as_written_and_rules_hold_under_every_reading() {
    let rules = "deny = ['GET /admin/keys']\nallow = ['PUT /bucket/**', 'PUT /files/*/meta']";
    let (env, server) = start_api(&format!("{rules}\n[egress]\nread = ['docs.example.org']"), require_token);
    let send_request = |method: &str, path: &str| run_curl(&env, &format!("--path-as-is -X {method} {BASE}{path}"));
    for path in ["/admin//keys", "//admin/keys//", "//host/admin/keys", "///host//admin/keys", "/admin//x/../keys"] {
        send_request("GET", path).assert_stdout_contains("deny rule");
    }
    send_request("PUT", "/files//meta").assert_stdout_contains("approval_needed");
    send_request("PUT", "/bucket/a//b.txt").assert_stdout_contains("served");
    env.run_agent_script("curl -sS --path-as-is https://docs.example.org/fetch/https://example.org//a")
        .assert_success();
    let expected = ["PUT api.example.com/v1/bucket/a//b.txt", "GET docs.example.org/fetch/https://example.org//a"];
    assert_eq!(list_targets(&server), expected);
}

#[test]
fn a_doubled_slash_is_no_second_name_for_a_repository() {
    let server = MockServer::start_tls(require_token);
    let connector =
        "[connectors.github]\ncredential = 'env:API_TOKEN'\nwrite = 'allow'\ndeny = ['lfs-upload:acme/app']";
    let env = TestEnvironment::with_config(&format!("{}{connector}", server.build_network_table(&["github.com"])));
    for repository in ["acme/app.git", "acme//app.git", "acme/app.git/", "/host/acme/app.git"] {
        let url = format!("https://github.com/{repository}/info/lfs/objects/batch");
        env.run_agent_script(&format!(
            r#"curl -sS --path-as-is -u "x:$GH_TOKEN" --json '{{"operation":"upload"}}' {url}"#
        ))
        .assert_success();
    }
    assert_eq!(list_targets(&server), [""; 0]);
    assert_eq!(env.run_muse(["audit", "--json", "--verdict", "deny"]).parse_json_lines().len(), 4);
}

#[test]
fn interim_responses_are_dropped_and_http1_trailers_are_scrubbed() {
    let address = start_raw_server(|_, mut socket| {
        write!(socket, "HTTP/1.1 102 {TOKEN}\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </{TOKEN}>\r\n\r\n")?;
        write!(socket, "HTTP/1.1 200 OK\r\nTrailer: x-echo\r\nTransfer-Encoding: chunked\r\n\r\n")?;
        write!(socket, "4\r\nbody\r\n0\r\nx-echo: {TOKEN}\r\n\r\n")
    });
    let env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    run_curl(&env, &format!("-i --noproxy '' -H 'TE: trailers' http://{address}/x"))
        .assert_success()
        .assert_stdout_contains(&format!("bodyx-echo: {}", "*".repeat(TOKEN.len())))
        .assert_output_excludes(TOKEN);
}

#[test]
fn a_surrogate_among_the_subprotocols_is_the_credential() {
    let (heads, received_heads) = mpsc::channel();
    let address = start_raw_server(move |head, mut socket| {
        heads.send(head.to_owned()).unwrap();
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: realtime";
        write!(socket, "HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\n\r\n")
    });
    let connector = format!("[connectors.openai]\ncredential = 'env:API_TOKEN'\nbase_url = 'http://{address}/v1'");
    let env = TestEnvironment::with_config(&connector);
    let agent = Agent::start(&env);
    let open_socket = |key: &str| {
        let protocols = format!("realtime, openai-insecure-api-key.{key}, openai-beta.realtime-v1");
        let headers = format!("Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: {protocols}\r\n");
        agent.send_request(&format!("GET http://{address}/v1/realtime"), &headers, "")
    };
    open_socket("sk-foreign").assert_matches(403, "denied");
    let response = open_socket(&agent.variables["OPENAI_API_KEY"]);
    assert!(response.status == 101 && response.head.contains("sec-websocket-protocol: realtime\r\n"), "{response:?}");
    let head = received_heads.recv().unwrap();
    assert!(head.contains("sec-websocket-protocol: realtime, openai-beta.realtime-v1\r\n"), "{head}");
    assert!(head.contains(&format!("authorization: Bearer {TOKEN}\r\n")), "{head}");
}
