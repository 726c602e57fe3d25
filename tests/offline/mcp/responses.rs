//! Denied tools in `tools/list`.

use std::sync::mpsc;

use bytes::Bytes;
use hyper::body::Frame;
use serde_json::{Value, json};

use super::fixture::{Agent, CURL, RULES, build_request, build_tools, create_fixture, create_tracker};
use crate::support::{MockResponse, TOKEN, wait_until};

fn build_list(tools: &[Value], cache_scope: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools, "ttlMs": 5, "cacheScope": cache_scope}})
}

#[test]
fn only_a_tool_that_no_arguments_allow_is_removed() {
    for (rules, expected) in [
        (RULES, &["get_issue", "create_issue"][..]),
        ("deny = ['tool:delete_issue arguments.id=1']", &["get_issue", "create_issue", "delete_issue"]),
        ("write = 'deny'\nreads = ['tool:get_*']", &["get_issue"]),
        ("write = 'deny'\nallow = ['tool:create_issue arguments.team=ENG']", &["create_issue"]),
    ] {
        let (fixture, _) = create_tracker(rules);
        assert_eq!(Agent::start(&fixture, &[]).list_tool_names(), expected, "{rules}");
    }
}

#[test]
fn an_open_event_stream_is_filtered_and_scrubbed_event_by_event() {
    let (stream_sender, streams) = mpsc::channel();
    let fixture = create_fixture(RULES, move |_| {
        let (response, sender) = MockResponse::create_streamed();
        stream_sender.send(sender).unwrap();
        response.with_header("content-type", "text/event-stream; charset=utf-8")
    });
    let tools = build_tools().as_array().unwrap().clone();
    let prefix = format!(": ping\r\n\r\nid: 1\r\ndata:\r\n\r\ndata: {{\"method\":\"log\",\"params\":\"{TOKEN}\"}}\n\n");
    let list_lines = format!("{:#}", build_list(&tools, "public")).replace('\n', "\r\ndata: ");
    let mut agent = Agent::start(&fixture, &[]);
    let post = format!("-H 'Content-Type: application/json' -d '{}'", build_request(1, "tools/list", json!({})));
    for (file, curl_arguments) in [("post.txt", &*post), ("get.txt", "")] {
        agent.session.start_script(&format!("{CURL} -N -o {file} {curl_arguments}"));
        let sender = wait_until("the request", || streams.try_recv().ok());
        for chunk in format!("{prefix}id: 2\r\ndata: {list_lines}\r\n\r\n").as_bytes().chunks(7) {
            sender.send(Ok(Frame::data(Bytes::copy_from_slice(chunk)))).unwrap();
        }
        let read_output = || std::fs::read_to_string(fixture.project.join(file)).ok();
        let output = wait_until("the list", || read_output().filter(|it| it.contains("ttlMs") && it.ends_with('\n')));
        let (actual_prefix, list) = output.split_once("id: 2\ndata: ").unwrap();
        assert_eq!(actual_prefix, prefix.replace(TOKEN, &"*".repeat(TOKEN.len())));
        assert_eq!(serde_json::from_str::<Value>(list).unwrap(), build_list(&tools[..2], "private"));
        drop(sender);
        assert_eq!(agent.session.read_result(), "");
    }
}

#[test]
fn a_compressed_list_is_filtered() {
    let fixture = create_fixture(RULES, |_| {
        let list = build_list(build_tools().as_array().unwrap(), "public").to_string();
        let mut encoder = flate2::read::GzEncoder::new(list.as_bytes(), flate2::Compression::fast());
        let mut body = Vec::new();
        std::io::copy(&mut encoder, &mut body).unwrap();
        MockResponse::from_body(body).with_header("content-encoding", "gzip")
    });
    assert_eq!(Agent::start(&fixture, &[]).list_tool_names(), ["get_issue", "create_issue"]);
}

/// Limit: an MCP response or event; tools of one server
#[test]
fn a_response_over_the_limits_fails() {
    let fixture = create_fixture("", |request| match request.get_header("x-case") {
        "json" => MockResponse::from_body(vec![b' '; (32 << 20) + 1]),
        "event" => MockResponse::from_body(vec![b'a'; (32 << 20) + 1]).with_header("content-type", "text/event-stream"),
        count => {
            let tools: Vec<_> = (0..count.parse().unwrap()).map(|index| json!({"name": format!("t{index}")})).collect();
            MockResponse::from_json(build_list(&tools, "public"))
        }
    });
    let mut agent = Agent::start(&fixture, &[]);
    for (case, expected) in
        [("json", "over 32 MiB"), ("event", "curl: ("), ("10000", "t9999"), ("10001", "10000 tools")]
    {
        let (_, body) = agent.post_text(&build_request(1, "tools/list", json!({})), &format!("-H 'X-Case: {case}'"));
        assert!(body.contains(expected), "{case}");
    }
}

#[test]
fn an_organisation_rule_removes_and_denies_a_tool() {
    let (mut fixture, _) = create_tracker("write = 'allow'");
    let policy = fixture.write_file(fixture.root.join("policy.toml"), "[kinds.mcp]\ndeny = ['tool:delete_*']");
    fixture.env.set_env("MUSE_ORG_POLICY", policy);
    let mut agent = Agent::start(&fixture, &[]);
    assert_eq!(agent.list_tool_names(), ["get_issue", "create_issue"]);
    agent.assert_call_fails("delete_issue", json!({}), "organisation policy");
}
