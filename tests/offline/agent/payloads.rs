//! An accepted delivery is kept whole, and every reader can get all of it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::mcp::call_tool;
use super::serving::*;
use crate::support::{TOKEN, TestEnvironment, build_http_connector, read_files_recursively};

const SHOW_FIRST: &str = "muse observations show 1 --json";

fn create_payload_environment() -> TestEnvironment {
    create_environment(
        &(build_webhook_table("gh", "scheme = 'github'") + &build_http_connector("https://api.example.com", "")),
    )
}

fn deliver_push(serving: &ServeProcess, body: &[u8]) {
    let headers = format!("X-Hub-Signature-256: sha256={}\r\nX-GitHub-Event: push\r\n", compute_hmac_hex(KEY, &[body]));
    assert_eq!(serving.request_status(&build_post_request("gh", &headers, body)), 202, "{}", serving.read_log());
}

fn create_push(commit_count: usize) -> Value {
    let commits = (0..commit_count).map(|index| json!({ "id": index, "message": "é \"quoted\"\n".repeat(20) }));
    json!({ "commits": Vec::from_iter(commits), "repository": { "full_name": "acme/app" } })
}

#[test]
fn every_reader_gets_a_whole_delivery_and_lists_get_an_excerpt() {
    let (env, push) = (create_payload_environment(), create_push(1000));
    deliver_push(&ServeProcess::start(&env), push.to_string().as_bytes());
    let listed = env.run_muse(["observations", "--json"]).assert_success();
    assert!(listed.stdout.len() < 12_000 && listed.parse_json()["truncated"] == true);

    let (mut parts, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut part = call_tool(&env, "observations", json!({ "id": 1, "offset": offset }));
        parts += part["json"].as_str().unwrap();
        offset = part["next_offset"].take();
    }
    let batch = env.run_muse(["exec", "--on-new", "triage", "--", "sh", "-c", "cat \"$MUSE_OBSERVATIONS\""]);
    let outputs = [env.run_shell(SHOW_FIRST), env.run_agent_script(SHOW_FIRST), batch]
        .map(|output| output.assert_success().stdout);
    for output in outputs.into_iter().chain([parts]) {
        let whole: Value = serde_json::from_str(&output).unwrap();
        assert_eq!(json!([whole["title"], whole["truncated"]]), json!(["push acme/app", false]));
        assert!(whole["data"]["fields"] == push && whole["text"].as_str() == Some(&push.to_string()));
    }
    env.run_muse(["observations", "show", "1"]).assert_success().assert_stdout_contains(r#"{"id":999,"#);
    let selected = call_tool(&env, "observations", json!({ "id": 1, "pointer": "/data/fields/commits/999/id" }));
    assert_eq!(selected["json"], "999");
}

#[test]
fn big_numbers_deep_members_and_duplicate_keys_are_exact() {
    let env = create_payload_environment();
    let nested = format!("{}7{}", "[".repeat(5000), "]".repeat(5000));
    let fields =
        format!(r#"{{"n":18446744073709551617,"n":0.10000000000000000001,"e":1e999,"s":"\ud800","d":{nested}}}"#);
    deliver_push(&ServeProcess::start(&env), fields.replace(',', " ,\r\n").as_bytes());
    let expected = format!(r#""fields":{fields}"#);
    env.run_shell(SHOW_FIRST).assert_success().assert_stdout_contains(&expected);
    env.run_agent_script(SHOW_FIRST).assert_success().assert_stdout_contains(&expected);
    assert_eq!(call_tool(&env, "observations", json!({ "id": 1, "pointer": "/data/fields" }))["json"], fields);
    assert_eq!(list_observations(&env)[0]["truncated"], true);
}

#[test]
fn a_secret_beyond_the_excerpt_is_scrubbed_in_any_spelling() {
    let env = create_payload_environment();
    let escaped = format!("\\u{:04x}{}", TOKEN.as_bytes()[0], &TOKEN[1..]);
    let body = format!(r#"{{"padding":"{}","{TOKEN}":["{escaped}"]}}"#, "a".repeat((256 << 10) - 20));
    deliver_push(&ServeProcess::start(&env), body.as_bytes());
    let mask = "*".repeat(TOKEN.len());
    assert_eq!(
        env.run_shell(SHOW_FIRST).assert_success().assert_output_excludes(&TOKEN[1..]).parse_json()["data"]["fields"]
            [&mask][0],
        mask
    );
    assert!(!read_files_recursively(&env.get_state_directory()).contains(&TOKEN[1..]));
}

#[test]
fn undecodable_bytes_are_kept_and_a_compressed_body_is_refused() {
    let env = create_environment(&build_webhook_table("own", ""));
    let serving = ServeProcess::start(&env);
    serving.deliver_webhook("own", [b"D\xe9j\xe0 ", KEY.as_bytes()].concat());
    let expected = BASE64_STANDARD.encode([b"D\xe9j\xe0 ", "*".repeat(KEY.len()).as_bytes()].concat());
    assert_eq!(list_observations(&env)[0]["data"]["base64"], expected);
    let headers = build_signature_headers(KEY, get_unix_time(), b"\x1f\x8b") + "Content-Encoding: gzip\r\n";
    assert_eq!(serving.request_status(&build_post_request("own", &headers, b"\x1f\x8b")), 415);
}

#[test]
fn a_secret_in_undeclared_utf16_is_scrubbed() {
    let env = create_environment(&build_webhook_table("own", ""));
    let encode = |text: &str| -> Vec<u8> { format!("é{text}").encode_utf16().flat_map(u16::to_le_bytes).collect() };
    ServeProcess::start(&env).deliver_webhook("own", encode(KEY));
    let (found, expected) = (list_observations(&env).remove(0), encode(&"*".repeat(KEY.len())));
    assert_eq!(found["data"]["base64"], BASE64_STANDARD.encode(&expected));
    assert_eq!(found["text"], *String::from_utf8_lossy(&expected));
}

#[test]
fn only_refused_requests_count_against_the_rate_limit_of_a_github_webhook() {
    let env = create_environment(&build_webhook_table("gh", "scheme = 'github'\nrate_limit = '2/d'"));
    let serving = ServeProcess::start(&env);
    (0..10).for_each(|index| deliver_push(&serving, &[index]));
    assert_eq!([(); 2].map(|()| serving.request_status(&build_post_request("gh", "", b""))), [401, 429]);
}

/// Limit: bodies that are converted at once
/// Limit: an `--on-new` batch
#[test]
fn concurrent_large_deliveries_fit_the_memory_cap() {
    let env = create_payload_environment();
    let serving = ServeProcess::start(&env);
    std::thread::scope(|scope| {
        for index in 0..8 {
            let serving = &serving;
            scope.spawn(move || {
                deliver_push(serving, format!(r#"{{"{index}":"{}"}}"#, "a".repeat(24 << 20)).as_bytes())
            });
        }
    });
    assert_eq!(list_observations(&env).len(), 8);
    let batch = env
        .run_muse(["exec", "--on-new", "triage", "--", "sh", "-c", "wc -lc <\"$MUSE_OBSERVATIONS\""])
        .assert_success();
    let counts: Vec<usize> = batch.stdout.split_whitespace().map(|count| count.parse().unwrap()).collect();
    assert!(counts[0] == 1 && counts[1] > 48 << 20, "{counts:?}");
}
