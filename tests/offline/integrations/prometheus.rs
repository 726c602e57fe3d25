//! Metrics, from a real Prometheus and a real VictoriaMetrics.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::fixtures::integrations::prometheus::*;
use crate::support::{MockResponse, MockServer, TOKEN};

/// For answers that a single healthy server never gives.
struct Scripted {
    env: TestEnvironment,
    server: MockServer,
    answer: Arc<Mutex<Value>>,
}

impl Scripted {
    fn start(query: &str) -> Self {
        let answer = Arc::new(Mutex::new(Value::Null));
        let current = answer.clone();
        let server = MockServer::start_plain(move |_| MockResponse::from_json(current.lock().unwrap().clone()));
        Self { env: TestEnvironment::with_config(&Self::config(&server, query)), server, answer }
    }

    fn config(server: &MockServer, query: &str) -> String {
        let url = format!("http://{}/select/0/", server.address);
        format!(
            "[integrations.prod]\nkind = 'prometheus'\nurl = '{url}'\ncredential = 'env:API_TOKEN'\nqueries.q = {{ {query} }}"
        )
    }

    fn answers(&self, values: &[&str]) -> &TestEnvironment {
        let series = values
            .iter()
            .enumerate()
            .map(|(n, value)| json!({ "metric": { "n": n.to_string() }, "value": [1.5, value] }));
        let data = json!({ "resultType": "vector", "result": series.collect::<Vec<_>>() });
        *self.answer.lock().unwrap() = json!({ "status": "success", "data": data });
        &self.env
    }
}

#[test]
fn the_token_and_the_path_prefix_are_used() {
    let scripted = Scripted::start("expr = 'a + b'");
    run_poll(scripted.answers(&["1"]));
    let request = &scripted.server.list_requests()[0];
    assert_eq!(request.target, "/select/0/api/v1/query?query=a+%2B+b");
    assert_eq!(request.get_header("authorization"), format!("Bearer {TOKEN}"));
}

#[test]
fn nan_infinity_empty_and_partial_results_neither_cross_nor_recover() {
    let scripted = Scripted::start("expr = 'x', above = 5, change = 0.1");
    assert_eq!(poll_events(scripted.answers(&["9"])), ["q above"]);
    for values in [&["NaN"][..], &["-Inf"], &["+Inf"], &[], &["9"]] {
        assert_nothing_new(scripted.answers(values));
    }
    for (key, value) in [("isPartial", json!(true)), ("warnings", json!(["a store didn't answer"]))] {
        scripted.answers(&["1"]);
        scripted.answer.lock().unwrap()[key] = value;
        assert_eq!(
            scripted
                .env
                .run_muse(["poll", "--force", "--json"])
                .assert_exit_code(1)
                .assert_stderr_contains("partial")
                .stdout,
            ""
        );
    }
    scripted.answer.lock().unwrap()["warnings"] = json!(["PromQL info: metric might not be a counter"]);
    assert_eq!(poll_events(&scripted.env), ["q recovered"]);
}

#[test]
fn more_remarks_than_prometheus_lists_do_not_make_a_result_partial() {
    let scripted = Scripted::start("expr = 'x', above = 5");
    scripted.answers(&["9"]);
    let warnings = json!(["PromQL warning: bucket label \"le\" is missing", "3 more warning annotations omitted"]);
    scripted.answer.lock().unwrap()["warnings"] = warnings;
    assert_eq!(poll_events(&scripted.env), ["q above"]);
}

#[test]
fn a_native_histogram_is_not_taken_for_no_data() {
    let scripted = Scripted::start("expr = 'x', above = 5");
    scripted.answers(&[]);
    let histogram = json!({ "metric": {}, "histogram": [1.5, { "count": "9", "sum": "12" }] });
    scripted.answer.lock().unwrap()["data"]["result"] = json!([histogram]);
    scripted.env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("histogram_count");
    scripted.env.run_muse(["metrics", "prod", "x"]).assert_stderr_contains("histogram_count");
}

#[test]
fn names_with_dots_are_quoted_as_promql_needs() {
    let scripted = Scripted::start("expr = 'x', above = 5");
    scripted.answers(&["9"]);
    let labels = json!({ "__name__": "http.errors", "job": "api", "service.name": "shop" });
    scripted.answer.lock().unwrap()["data"]["result"][0]["metric"] = labels;
    assert_eq!(
        collect_field(&run_poll(&scripted.env), "reference"),
        [r#"q {"http.errors",job="api","service.name"="shop"}"#]
    );
}

#[test]
fn salience_grows_with_the_change() {
    let scripted = Scripted::start("expr = 'x', change = 0.2");
    assert_nothing_new(scripted.answers(&["1", "1", "1", "1", "0", "0"]));
    let found = run_poll(scripted.answers(&["1.1", "1.2", "2", "10", "0.1", "0"]));
    assert_eq!(collect_field(&found, "reference"), ["q {n=\"1\"}", "q {n=\"2\"}", "q {n=\"3\"}", "q {n=\"4\"}"]);
    let salience: Vec<_> = found.iter().map(|found| found["salience"].as_f64().unwrap()).collect();
    assert!(salience.is_sorted_by(|a, b| a < b) && salience[3] == 1.0, "{salience:?}");
}

#[test]
fn another_expression_is_not_compared_with_the_last() {
    let scripted = Scripted::start("expr = 'bytes'");
    run_poll(scripted.answers(&["1000"]));
    scripted.env.apply_config(&Scripted::config(&scripted.server, "expr = 'bytes / 1000'"));
    assert_nothing_new(scripted.answers(&["1"]));
    assert_eq!(poll_events(scripted.answers(&["2"])), ["q changed"]);
}

/// Limit: series of a query; their labels
#[test]
fn series_are_capped_and_that_is_said_once() {
    let scripted = Scripted::start("expr = 'x', above = 5");
    assert_nothing_new(scripted.answers(&["1"; 1000]));
    let mut values = vec!["1"; 3000];
    values[999] = "9";
    assert_eq!(poll_events(scripted.answers(&values)), ["q gap", "q above"]);
    assert_nothing_new(&scripted.env);
    assert_eq!(get_status(&scripted.env, "prod")["items"], 1000);
    scripted.env.run_muse(["metrics", "prod", "x"]).assert_stderr_contains("only the first 1000");
}

#[test]
fn a_server_that_hangs_or_is_something_else_fails_the_run() {
    let feeds = Mutex::new(Vec::new());
    let server = MockServer::start_plain(move |request| {
        let (endless, feed) = MockResponse::create_streamed();
        feeds.lock().unwrap().push(feed);
        if request.target.contains("hang") { endless } else { MockResponse::from_body("<html>Sign in</html>") }
    });
    TestEnvironment::with_config(&(Scripted::config(&server, "expr = 'hang'") + "\ntimeout = '1s'"))
        .run_muse(["poll"])
        .assert_exit_code(1)
        .assert_stderr_contains("time");
    TestEnvironment::with_config(&Scripted::config(&server, "expr = 'x'"))
        .run_muse(["poll"])
        .assert_exit_code(1)
        .assert_stderr_contains("Sign in");
}
