//! `muse run` and `muse explain`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::json;

use super::*;

#[test]
fn a_read_gets_the_real_token_and_the_caller_never_sees_it() {
    let (env, server) = start_api("", require_token);
    let output = env.run_muse(["run", "api", "/items?page=2"]).assert_success().assert_output_excludes(TOKEN);
    assert_eq!(output.stdout, "served /v1/items");
    assert_eq!(list_targets(&server), ["GET api.example.com/v1/items?page=2"]);
    assert!(!server.list_requests()[0].headers.keys().any(|name| name.as_str().starts_with("muse")));
}

#[test]
fn a_write_asks_and_a_denied_one_is_refused() {
    let (env, server) = start_api("deny = ['DELETE /**']", require_token);
    env.run_muse(["run", "api", "POST", "items", "-d", "{}"])
        .assert_exit_code(4)
        .assert_stderr_contains("muse approve ");
    env.run_muse(["run", "api", "DELETE", "items/1"])
        .assert_exit_code(3)
        .assert_stderr_contains("deny rule `DELETE /**`");
    assert_eq!(server.count_connections(), 0);
}

#[test]
fn a_body_comes_from_an_argument_a_file_or_a_pipe() {
    let (env, server) = start_api("write = 'allow'", require_token);
    env.write_file("né w.json", r#"{"a":1}"#);
    env.run_muse(["run", "api", "a", "-d", "x=1"]).assert_success();
    env.run_muse(["run", "api", "put", "b", "-d", "@né w.json", "-H", "X-Extra: 1"]).assert_success();
    env.run_muse_with_input(["run", "api", "c", "-d", "@-"], [0, 159, 146]).assert_success();
    let got = server.list_requests();
    let seen: Vec<_> = got.iter().map(|it| (it.method.as_str(), it.get_header("content-type"), &it.body[..])).collect();
    assert_eq!(seen[0], ("POST", "application/x-www-form-urlencoded", &b"x=1"[..]));
    assert_eq!(seen[1], ("PUT", "application/json", &br#"{"a":1}"#[..]));
    assert_eq!(seen[2], ("POST", "application/octet-stream", &[0, 159, 146][..]));
    assert_eq!(got[1].get_header("x-extra"), "1");
}

#[test]
fn an_http_error_prints_its_body_and_fails() {
    let (env, _server) = start_api("", |_| MockResponse::from_body("no such item").with_status(404));
    env.run_muse(["run", "api", "x"])
        .assert_exit_code(1)
        .assert_stdout_contains("no such item")
        .assert_stderr_contains("api.example.com answered 404");
}

#[test]
fn a_slip_in_the_name_or_a_url_outside_the_connector_sends_nothing() {
    let (env, server) = start_api("[egress]\nread = ['other.example.com']", require_token);
    env.run_muse(["run", "apj", "x"]).assert_exit_code(2).assert_stderr_contains("did you mean `api`?");
    env.run_muse(["run", "api", "https://other.example.com/x"]).assert_exit_code(3);
    env.run_muse(["run", "api", "../admin"]).assert_exit_code(3);
    assert_eq!(server.count_connections(), 0);
}

/// `/v1/go?STATUS=LOCATION` redirects.
fn redirecting(request: &RecordedRequest) -> MockResponse {
    match request.target.strip_prefix("/v1/go?").and_then(|query| query.split_once('=')) {
        Some((status, location)) => {
            MockResponse::from_body("").with_status(status.parse().unwrap()).with_header("location", location)
        }
        None => MockResponse::from_body(format!("served {}", request.get_path())),
    }
}

#[test]
fn each_hop_of_a_redirect_is_judged_and_only_the_connector_gets_the_token() {
    let (env, server) = start_api("deny = ['GET /private']\n[egress]\nread = ['docs.example.org']", redirecting);
    env.run_muse(["run", "api", "go?302=moved"]).assert_success().assert_stdout_contains("served /v1/moved");
    env.run_muse(["run", "api", "go?301=https://docs.example.org/page"])
        .assert_success()
        .assert_stdout_contains("served /page");
    env.run_muse(["run", "api", "go?302=/v1/private"]).assert_exit_code(3).assert_stderr_contains("deny rule");
    env.run_muse(["run", "api", "go?302=https://other.example.com/"])
        .assert_exit_code(3)
        .assert_stderr_contains("no connector or egress rule");
    let got = server.list_requests();
    assert_eq!(got.len(), 6);
    assert!(got.iter().all(|request| request.get_header("authorization").is_empty() == (request.host != HOST)));
}

#[test]
fn a_307_carries_its_body_within_the_connector_and_nowhere_else() {
    let (env, server) = start_api("write = 'allow'\n[egress]\nread = ['docs.example.org']", redirecting);
    env.run_muse(["run", "api", "go?307=/v1/here", "-d", "private"]).assert_success();
    assert_eq!(server.list_requests()[1].get_text(), "private");
    for target in ["go?307=https://docs.example.org/", "go?308=https://other.example.com/", "go?307=/outside"] {
        env.run_muse(["run", "api", target, "-d", "private"]).assert_exit_code(3);
    }
    env.run_muse(["run", "api", "go?303=https://docs.example.org/done", "-d", "private"]).assert_success();
    let elsewhere: Vec<_> = server.list_requests().into_iter().filter(|it| !it.target.starts_with("/v1/")).collect();
    assert_eq!(elsewhere.len(), 1);
    assert_eq!((elsewhere[0].method.as_str(), elsewhere[0].body.len()), ("GET", 0));
}

/// Limit: redirects
#[test]
fn five_redirects_are_followed_and_no_more() {
    let (env, server) =
        start_api("", |request| match request.get_path().rsplit('/').next().unwrap().parse::<u8>().unwrap() {
            0 => MockResponse::from_body("arrived"),
            left => MockResponse::from_body("").with_status(302).with_header("location", &(left - 1).to_string()),
        });
    env.run_muse(["run", "api", "5"]).assert_success().assert_stdout_contains("arrived");
    env.run_muse(["run", "api", "6"]).assert_exit_code(1).assert_stderr_contains("more than 5 times");
    assert_eq!(server.list_requests().len(), 12);
}

#[test]
fn a_read_is_retried_after_the_pause_that_the_service_names() {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = arrivals.clone();
    let (env, _server) = start_api("reads = ['POST /search']", move |_| {
        let mut noted = noted.lock().unwrap();
        noted.push(Instant::now());
        if noted.len() == 1 {
            MockResponse::from_body("slow down").with_status(429).with_header("retry-after", "1")
        } else {
            MockResponse::from_body("found")
        }
    });
    assert_eq!(env.run_muse(["run", "api", "search", "-d", "{}"]).assert_success().stdout, "found");
    let arrivals = arrivals.lock().unwrap();
    assert!((arrivals[1] - arrivals[0]).as_secs() >= 1);
}

/// Limit: retries of a read
#[test]
fn a_write_a_refusal_and_a_long_pause_are_never_retried() {
    let (env, server) = start_api("write = 'allow'\ndeny = ['GET /private']", |request| match request.get_path() {
        "/v1/later" => {
            MockResponse::from_body("").with_status(503).with_header("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT")
        }
        _ => MockResponse::from_body("").with_status(503),
    });
    env.run_muse(["run", "api", "POST", "items"]).assert_exit_code(1);
    env.run_muse(["run", "api", "later"]).assert_exit_code(1);
    assert_eq!(server.list_requests().len(), 2);
    env.run_muse(["run", "api", "private"]).assert_exit_code(3);
    assert_eq!(env.run_muse(["audit", "--json", "--verdict", "deny"]).assert_success().parse_json_lines().len(), 1);
    env.run_muse(["run", "api", "items"]).assert_exit_code(1);
    assert_eq!(server.list_requests().len(), 5);
}

/// How a service turns a read down, and how many seconds must pass before the next try, if there is to be one.
fn setback(name: &str) -> (MockResponse, Option<u64>) {
    let limited = || MockResponse::from_body("slow down").with_status(429);
    let google =
        |reason| MockResponse::from_json(json!({ "error": { "errors": [{ "reason": reason }] } })).with_status(403);
    let window = |reply: MockResponse, limit, left, reset: &str| {
        reply
            .with_header("x-ratelimit-limit", limit)
            .with_header("x-ratelimit-remaining", left)
            .with_header("x-ratelimit-reset", reset)
    };
    // GitHub's clock needn't agree with this machine's.
    let github = |status, left, seconds: u64| {
        let reply = limited().with_status(status).with_header("date", "Tue, 14 Nov 2023 22:13:20 GMT");
        window(reply, "5000", left, &(1_700_000_000 + seconds).to_string())
    };
    match name {
        "github-search" => (github(403, "0", 2), Some(2)),
        "github-hourly" => (github(429, "0", 1800), None),
        "github-forbidden" => (github(403, "4999", 2), None),
        "github-secondary" => {
            (MockResponse::from_body("You have exceeded a secondary rate limit.").with_status(429), None)
        }
        "google-user" => (google("userRateLimitExceeded"), Some(1)),
        "google-daily" => (google("dailyLimitExceeded"), None),
        "brave-second" => (window(limited(), "1, 2000", "0, 1500", "2, 1419704"), Some(2)),
        "brave-unmetered" => (window(limited(), "50, 0", "0, 0", "2, 1419704"), Some(2)),
        "brave-month" => (window(limited(), "1, 2000", "1, 0", "1, 1419704"), None),
        "overloaded" => (limited().with_status(529), Some(1)),
        "milliseconds" => (limited().with_header("retry-after-ms", "2000.5"), Some(2)),
        "fraction" => (limited().with_header("retry-after", "2.5"), Some(2)),
        "told-to" => (limited().with_status(409).with_header("x-should-retry", "true"), Some(1)),
        "told-not-to" => (limited().with_status(500).with_header("x-should-retry", "false"), None),
        "no-credit" => {
            (MockResponse::from_json(json!({ "error": { "type": "insufficient_quota" } })).with_status(429), None)
        }
        other => panic!("{other}"),
    }
}

#[test]
fn each_service_s_way_of_naming_a_pause_is_obeyed() {
    let names = "github-search github-hourly github-forbidden github-secondary google-user google-daily brave-second \
                 brave-unmetered brave-month overloaded milliseconds fraction told-to told-not-to no-credit";
    let arrivals = Arc::new(Mutex::new(HashMap::<String, Vec<Instant>>::new()));
    let noted = arrivals.clone();
    let (env, _server) = start_api("", move |request| {
        let (name, mut noted) = (request.get_path().trim_start_matches("/v1/"), noted.lock().unwrap());
        let times = noted.entry(name.into()).or_default();
        times.push(Instant::now());
        if times.len() == 1 { setback(name).0 } else { MockResponse::from_body("found") }
    });
    // Less than the minute that GitHub's secondary limit takes.
    let run = |name| env.run_muse(["run", "api", name, "--timeout", "55s"]);
    let runs: Vec<_> = std::thread::scope(|scope| {
        let started: Vec<_> = names.split(' ').map(|name| scope.spawn(move || (name, run(name)))).collect();
        started.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (name, output) in runs {
        let times = arrivals.lock().unwrap()[name].clone();
        let (waited, least) = (times.get(1).map(|second| (*second - times[0]).as_secs()), setback(name).1);
        assert!(waited.is_some() == least.is_some() && waited >= least, "{name}: {waited:?}\n{output}");
        assert!(output.code == Some(least.is_none().into()) && !output.stdout.is_empty(), "{name}: {output}");
    }
}

#[test]
fn a_long_refusal_is_printed_whole() {
    let (env, _server) = start_api("", |_| MockResponse::from_body("no ".repeat(100_000)).with_status(403));
    assert_eq!(env.run_muse(["run", "api", "x"]).assert_exit_code(1).stdout, "no ".repeat(100_000));
}

#[test]
fn a_service_cannot_pose_as_the_boundary() {
    let (env, server) = start_api("write = 'allow'", move |_| {
        MockResponse::from_body("")
            .with_status(503)
            .with_header("muse-error", "approval_needed")
            .with_header("muse-class", "read")
    });
    env.run_muse(["run", "api", "POST", "items"]).assert_exit_code(1).assert_stderr_contains("answered 503");
    assert_eq!(server.list_requests().len(), 1);
}

#[test]
fn explain_gives_the_decision_and_sends_nothing() {
    let (env, server) = start_api("allow = ['POST /notes kind=draft']", require_token);
    let explain = |args: &[&str]| env.run_muse([&["explain", "--json"], args].concat()).assert_success().parse_json();
    let notes = format!("{BASE}/notes");
    assert_eq!(
        explain(&["POST", &notes, "-d", r#"{"kind":"draft"}"#]),
        json!({"connector": "api", "class": "write", "operation": "POST /notes", "verdict": "allow",
               "reason": "allow rule `POST /notes kind=draft`"})
    );
    assert_eq!(explain(&["POST", &notes, "-d", r#"{"kind":"final"}"#])["verdict"], "ask");
    assert_eq!(explain(&["get", &notes])["class"], "read");
    assert_eq!(explain(&["GET", "https://other.example.com/"])["verdict"], "deny");
    assert_eq!(server.count_connections(), 0);
    assert_eq!(env.run_muse(["approvals", "--json"]).assert_success().stdout, "");
}
