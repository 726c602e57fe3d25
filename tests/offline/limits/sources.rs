//! Folders, metrics and lists that hold too much.

use super::*;
use crate::support::fixtures::limits::sources::*;

/// Limit: a file
#[test]
fn a_huge_document_is_rejected_unread() {
    let env = TestEnvironment::new();
    env.write_file("notes/small.txt", "a note");
    env.apply_config("[integrations.notes]\nkind = 'folder'\npath = 'notes'");
    let script =
        "yes | head -c 1M 1<>huge; mv huge notes; touch -d yesterday notes/*; muse poll && muse documents notes";
    run_with_huge_file(&env, script)
        .assert_success()
        .assert_stdout_contains("ingested")
        .assert_stdout_contains("64 MiB");
}

/// Limit: a service's response
#[test]
fn an_endless_or_bottomless_reply_fails_the_run() {
    let endless = create_source_environment(
        start_raw_server(|_, mut socket| write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\n\r\n[\"", "a")),
        "",
    );
    let (bottomless, _server) = start_counting_source("", |_| {
        MockResponse::from_body(r#"{"data":{"result":"#.to_owned() + &"[".repeat(16_000_000))
    });
    for command in ["metrics prod up", "poll prod", "poll list"] {
        endless.run_muse(command.split(' ')).assert_exit_code(1).assert_stderr_contains("longer than 16777216 bytes");
        bottomless
            .run_muse(command.split(' '))
            .assert_exit_code(1)
            .assert_stderr_contains("other than the JSON expected");
    }
}

fn result(kind: &str, series: String) -> MockResponse {
    MockResponse::from_body(format!(
        r#"{{"data":{{"resultType":"{kind}","result":[{}]}}}}"#,
        series.trim_end_matches(',')
    ))
}

fn series(pod: impl std::fmt::Display) -> String {
    format!(r#"{{"metric":{{"__name__":"up","job":"api","pod":"{pod}"}},"value":[1700000000,"1"]}},"#)
}

/// Limit: series of a query; their labels
/// Limit: `muse metrics`
#[test]
fn a_result_of_very_many_series_is_cut() {
    let (env, _server) = start_counting_source("", |_| result("vector", concat_numbered(200_000, series)));
    assert_eq!(
        env.run_muse(["metrics", "prod", "up"])
            .assert_success()
            .assert_stderr_contains("only the first 1000")
            .stdout
            .matches("up{")
            .count(),
        1000
    );
    assert_eq!(env.run_muse(["poll", "prod", "--json"]).assert_success().parse_json()["data"]["left_out"], 199_000);
    env.run_muse(["status", "--json"]).assert_stdout_contains(r#""health":"gap""#);
}

/// Limit: series of a query; their labels
/// Limit: `muse metrics`
#[test]
fn a_series_with_huge_labels_is_left_out() {
    let long = "a".repeat(8 << 20);
    let samples = vec![r#"[1,"1"]"#; 2000].join(",");
    let range = format!(r#"{{"metric":{{"pod":"{long}"}},"values":[{samples}]}},{{"metric":{{}},"values":[[1,"7"]]}}"#);
    let (env, _server) = start_counting_source("", move |before| match before {
        0 => result("matrix", range.clone()),
        _ => result("vector", series(&long) + &series(&long[..8000])),
    });
    assert!(
        env.run_muse(["metrics", "prod", "up[1h]"])
            .assert_success()
            .assert_stdout_contains("7")
            .assert_stderr_contains("labels of over 8 KiB")
            .stdout
            .len()
            < 500
    );
    assert_eq!(env.run_muse(["poll", "prod", "--json"]).assert_success().parse_json()["data"]["left_out"], 1);
}

/// Limit: series remembered for a query
#[test]
fn series_that_come_and_go_are_forgotten() {
    let (env, _server) = start_counting_source("", |poll| {
        result("vector", concat_numbered(1000, |pod| series(format!("{poll}-{pod}"))))
    });
    (0..7).for_each(|_| drop(env.run_muse(["poll", "prod", "--force"]).assert_success()));
    let remembered = env
        .run_muse(["metrics", "prod", "--json"])
        .assert_success()
        .assert_output_excludes("\"1-")
        .assert_stdout_contains("\"2-");
    assert_eq!(remembered.parse_json_lines().len(), 5000);
}

/// A page of a list that never ends.
fn page(number: usize, items: usize, text: &str) -> MockResponse {
    let items = concat_numbered(items, |item| format!(r#",{{"id":"{number}-{item}","text":"{text}"}}"#));
    MockResponse::from_body(format!("[{}]", &items[1..])).with_header("link", &format!("<?page={number}>; rel=next"))
}

/// Limit: one run
#[test]
fn a_list_that_never_ends_is_left_after_so_many_pages_or_bytes() {
    for (rest, bytes, pages) in [("", 1, 100), ("max_pages = 10000", 8 << 20, 32)] {
        let text = "a".repeat(bytes);
        let (env, server) =
            start_counting_source(&format!("text = '/id'\n{rest}"), move |number| page(number, 1, &text));
        env.run_muse(["poll", "list"]).assert_exit_code(1).assert_stderr_contains("longer than one run reads");
        assert_eq!(server.list_requests().len(), pages);
        env.write_file(
            "muse.toml",
            std::fs::read_to_string(env.project.join("muse.toml"))
                .unwrap()
                .replace(&format!("'/id'\n{rest}"), "'/id'\nmax_pages = 10001"),
        );
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("10000");
    }
}

/// Limit: one run
#[test]
fn a_list_that_never_ends_is_left_after_so_many_items() {
    let (env, server) = start_counting_source("newest_first = true", |number| page(number, 10_000, "a"));
    env.run_muse(["poll", "list", "--baseline"]).assert_success();
    assert_eq!(server.list_requests().len(), 10);
}

/// Limit: an item's id
/// Limit: an observation's title; text; reference in a list
#[test]
fn a_huge_item_is_listed_as_a_small_excerpt() {
    let long = "é".repeat(2 << 20);
    let items = json!([{ "id": "a".repeat(2048), "text": long }, { "id": long }]);
    let (env, _server) = start_counting_source("title = '/text'\ntext = '/text'\nreference = '/text'", move |_| {
        MockResponse::from_json(items.clone())
    });
    let found =
        env.run_muse(["poll", "list", "--json"]).assert_exit_code(1).assert_stderr_contains("2 KiB").parse_json();
    let lengths = ["title", "text", "reference"].map(|field| found[field].as_str().unwrap().chars().count());
    assert_eq!((lengths, &found["data"]["item"]), ([300, 8000, 4096], &Value::Null));
}
