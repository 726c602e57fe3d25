//! Connectors as sources, with the shipped examples against servers that page as those services do.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::fixtures::integrations::feed::*;
use crate::support::{MockResponse, MockServer, RecordedRequest, TOKEN};

const GITHUB: &str = include_str!("../../../examples/integrations/github-issues.toml");
const SLACK: &str = include_str!("../../../examples/integrations/slack-channel.toml");
const GMAIL: &str = include_str!("../../../examples/integrations/gmail-search.toml");

/// A service with the items 1 to `count`, which it lists newest first and two to a page.
struct Service {
    env: TestEnvironment,
    server: MockServer,
    count: Arc<Mutex<u64>>,
}

impl Service {
    /// `answer` is given a page's items and the cursor of the next. Cursors come back in the field `param`.
    fn start(
        config: &str,
        param: &'static str,
        answer: fn(&RecordedRequest, Vec<u64>, Option<String>) -> MockResponse,
    ) -> Self {
        let count = Arc::new(Mutex::new(0));
        let newest = count.clone();
        let server = MockServer::start_tls(move |request| {
            let body = serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
            let cursor = field(request, param).or(body[param].as_str().map(String::from));
            let from = cursor.map_or(*newest.lock().unwrap(), |cursor| cursor.trim_end_matches("+=").parse().unwrap());
            answer(request, (1..=from).rev().take(2).collect(), (from > 2).then(|| format!("{}+=", from - 2)))
        });
        let mut env = TestEnvironment::new();
        env.set_env("GITHUB_TOKEN", TOKEN).set_env("SLACK_BOT_TOKEN", TOKEN).set_env("API_TOKEN", TOKEN);
        let service = Self { env, server, count };
        service.apply_config(config);
        service
    }

    fn github(config: &str) -> Self {
        Self::start(config, "after", |request, numbers, next| {
            let issue = |n: &u64| json!({ "id": n, "title": format!("{} {n}", request.get_path()), "body": null, "html_url": format!("https://github.com/{n}") });
            let link = |cursor: String| {
                format!(
                    "<https://api.github.com{}?labels=a,b&after={}>; rel=\"next\", ",
                    request.get_path(),
                    cursor.replace('+', "%2B")
                )
            };
            let links = next.map(link).unwrap_or_default() + "<https://api.github.com/first>; rel=\"first\"";
            MockResponse::from_json(numbers.iter().map(issue).collect()).with_header("link", &links)
        })
    }

    fn apply_config(&self, config: &str) {
        let hosts = ["api.github.com", "slack.com", "gmail.googleapis.com", "api.notion.com"];
        self.env.apply_config(&format!("{config}{}", self.server.build_network_table(&hosts)));
    }

    fn grow_to(&self, count: u64) -> &TestEnvironment {
        *self.count.lock().unwrap() = count;
        &self.env
    }
}

fn field(request: &RecordedRequest, name: &str) -> Option<String> {
    let mut fields = form_urlencoded::parse(request.target.split_once('?')?.1.as_bytes());
    fields.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn ids(found: &[Value]) -> Vec<&str> {
    found.iter().map(|found| found["data"]["id"].as_str().unwrap_or("gap")).collect()
}

#[test]
fn github_issues_arrive_oldest_first_and_paging_stops_at_known_ones() {
    let github = Service::github(GITHUB);
    let found = run_poll(github.grow_to(7));
    assert_eq!(ids(&found), ["1", "2", "3", "4", "5", "6", "7"]);
    assert_eq!([&found[0]["trust"], &found[0]["reference"], &found[0]["text"]], ["low", "https://github.com/1", ""]);
    assert!(github.server.list_requests().iter().all(|request| request.get_header("authorization").ends_with(TOKEN)));
    assert_eq!(ids(&run_poll(github.grow_to(8))), ["8"]);
    assert_eq!(github.server.list_requests().len(), 4 + 2);
    github.env.run_muse(["audit", "--json"]).assert_success().assert_stdout_contains("integration:issues");
}

#[test]
fn slack_messages_are_paged_by_cursor_and_a_failure_with_status_200_is_one() {
    let slack = Service::start(&format!("{SLACK}trust = 'source'"), "cursor", |request, numbers, next| {
        assert_eq!(field(request, "channel").unwrap(), "C0123456789");
        let messages: Vec<_> =
            numbers.iter().map(|n| json!({ "ts": format!("17.{n}"), "text": format!("hi {n}\nbye") })).collect();
        MockResponse::from_json(match messages.is_empty() {
            true => json!({ "ok": false, "error": "not_in_channel" }),
            false => {
                json!({ "ok": true, "messages": messages, "response_metadata": { "next_cursor": next.unwrap_or_default() } })
            }
        })
    });
    slack.env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("not_in_channel");
    let found = run_poll(slack.grow_to(5));
    assert_eq!(collect_field(&found, "title"), ["hi 1", "hi 2", "hi 3", "hi 4", "hi 5"]);
    assert_eq!([&found[0]["text"], &found[0]["trust"]], ["hi 1\nbye", "source"]);
}

#[test]
fn gmail_messages_are_read_one_by_one_and_only_once() {
    let config = GMAIL.replace("[connectors.gmail]", "[connectors.gmail]\ncredential = 'env:API_TOKEN'");
    let gmail = Service::start(&config, "pageToken", |request, numbers, next| {
        let messages: Vec<_> = numbers.iter().map(|n| json!({ "id": n.to_string() })).collect();
        match request.get_path().strip_prefix("/gmail/v1/users/me/messages").unwrap() {
            "" if messages.is_empty() => MockResponse::from_json(json!({ "resultSizeEstimate": 0 })),
            "" => MockResponse::from_json(json!({ "messages": messages, "nextPageToken": next })),
            "/2" => MockResponse::from_body("deleted meanwhile").with_status(404),
            id => MockResponse::from_json(
                json!({ "snippet": "Please pay", "payload": { "headers": [{ "value": format!("Invoice {id}") }] } }),
            ),
        }
    });
    assert_nothing_new(&gmail.env);
    assert_eq!(poll_titles(gmail.grow_to(3)), ["Invoice /3", "2", "Invoice /1"]);
    assert_eq!(collect_field(&run_poll(gmail.grow_to(4)), "text"), ["Please pay"]);
    assert_eq!(
        gmail.server.list_requests().iter().filter(|request| request.target.contains("format=metadata")).count(),
        4
    );
}

#[test]
fn a_read_by_post_takes_its_cursor_in_the_body() {
    let config = "[connectors.notion]\ncredential = 'env:API_TOKEN'\n[integrations.pages]\nkind = 'connector'
        connector = 'notion'\npath = 'search'\nbody = '{\"query\": \"plan\"}'\nitems = '/results'
        next = '/next_cursor'\nnext_param = 'start_cursor'";
    let notion = Service::start(config, "start_cursor", |request, numbers, next| {
        assert!(request.method == "POST" && request.get_text().contains("plan"));
        MockResponse::from_json(
            json!({ "results": numbers.iter().map(|n| json!({ "id": n })).collect::<Vec<_>>(), "next_cursor": next }),
        )
    });
    assert_eq!(ids(&run_poll(notion.grow_to(3))), ["3", "2", "1"]);
}

#[test]
fn a_refusal_fails_the_run_with_its_reason_and_a_source_never_writes() {
    let with_rule = |rule: &str| {
        format!("[policy]\nwait = '10m'\n{}", GITHUB.replace("credential =", &format!("{rule}\ncredential =")))
    };
    for config in [
        with_rule("deny = ['GET /repos/**']"),
        with_rule("read = 'ask'"),
        with_rule("allow = ['POST /**']") + "body = '{}'",
    ] {
        let github = Service::github(&config);
        github.grow_to(1).run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("/repos/");
        assert_eq!(get_status(&github.env, "issues")["health"], "error");
        assert!(github.server.list_requests().is_empty());
    }
}

#[test]
fn a_link_to_another_host_is_not_followed() {
    let elsewhere = MockServer::start_plain(|_| MockResponse::from_json(json!([])));
    let link = format!("<http://{}/>; rel=next", elsewhere.address);
    let api =
        MockServer::start_plain(move |_| MockResponse::from_json(json!([{ "id": 1 }])).with_header("link", &link));
    let env = TestEnvironment::with_config(&format!(
        "[connectors.api]\nkind = 'http'\nbase_url = 'http://{}'\ncredential = 'env:API_TOKEN'\n[egress]\nread = ['{}']
         [integrations.list]\nkind = 'connector'\nconnector = 'api'\npath = '/items'",
        api.address, elsewhere.address
    ));
    env.run_muse(["poll"]).assert_exit_code(1);
    assert_eq!((api.list_requests().len(), elsewhere.list_requests().len()), (1, 0));
}

#[test]
fn a_page_that_fails_loses_nothing() {
    let flaky = Service::start(GITHUB, "after", |_, numbers, next| match (&numbers[..], next) {
        ([3, 2], _) => MockResponse::from_body("try later").with_status(400),
        (_, next) => MockResponse::from_json(numbers.iter().map(|n| json!({ "id": n })).collect()).with_header(
            "link",
            &next.map(|cursor| format!("<?after={}>; rel=\"next\"", cursor.replace('+', "%2B"))).unwrap_or_default(),
        ),
    });
    flaky.grow_to(5).run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("400 Bad Request: try later");
    assert_eq!(ids(&run_poll(flaky.grow_to(6))), ["1", "2", "3", "4", "5", "6"]);
}

/// Limit: one run
#[test]
fn what_is_beyond_the_last_page_is_never_dropped_in_silence() {
    let github = Service::github(&format!("{GITHUB}max_pages = 2"));
    assert_eq!(ids(&run_poll(github.grow_to(9))), ["gap", "6", "7", "8", "9"]);
    assert_eq!(ids(&run_poll(github.grow_to(12))), ["10", "11", "12"]);
    github.apply_config(&format!("{GITHUB}max_pages = 2").replace("newest_first = true", ""));
    github.env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("raise `max_pages`");
}

#[test]
fn another_query_repeats_nothing_and_another_list_with_the_same_ids_is_new() {
    let github = Service::github(GITHUB);
    run_poll(github.grow_to(2));
    github.apply_config(&GITHUB.replace("per_page=100", "per_page=50"));
    assert_nothing_new(&github.env);
    github.apply_config(&GITHUB.replace("acme/app", "acme/site"));
    assert_eq!(ids(&run_poll(&github.env)), ["1", "2"]);
}

#[test]
fn a_wrong_pointer_is_an_error_and_not_an_empty_list() {
    let github = Service::github(&format!("{GITHUB}items = '/issues'"));
    github
        .grow_to(1)
        .run_muse(["poll"])
        .assert_exit_code(1)
        .assert_stderr_contains("no array at \"/issues\"")
        .assert_stderr_contains("there is one at \"\"");
    github.apply_config(&format!("{GITHUB}id = '/uuid'"));
    github.env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("no id at \"/uuid\"");
}

#[test]
fn a_list_that_the_service_says_is_incomplete_is_not_taken_for_whole() {
    let marks = [
        json!({ "has_more": false, "request_status": { "type": "incomplete" } }),
        json!({ "incomplete_results": true }),
        json!({ "incomplete_results": false, "total_count": 1001 }),
        json!({ "incompleteSearch": true }),
    ];
    for mut reply in marks {
        reply["data"] = json!([{ "id": 1 }]);
        let answer = move || MockResponse::from_json(reply.clone());
        let (env, _server) = start_json_server(answer.clone(), "");
        assert_eq!(
            ids(&env
                .run_muse(["poll", "--json"])
                .assert_exit_code(1)
                .assert_stderr_contains("only part")
                .parse_json_lines()),
            ["1"]
        );
        let (env, _server) = start_json_server(answer, "newest_first = true");
        assert_eq!(ids(&run_poll(&env)), ["gap", "1"]);
        assert_nothing_new(&env);
    }
}

#[test]
fn a_cursor_on_the_last_page_is_not_followed() {
    let last = || MockResponse::from_json(json!({ "data": [{ "id": "a" }], "last_id": "a", "has_more": false }));
    let (env, server) = start_json_server(last, "next = '/last_id'\nnext_param = 'after'");
    assert_eq!((ids(&run_poll(&env)), server.list_requests().len()), (vec!["a"], 1));
}

#[test]
fn an_error_with_status_200_is_neither_an_empty_list_nor_a_whole_one() {
    let errors = json!([{ "message": "out of points" }]);
    let replies = [
        json!({ "data": null, "errors": errors }),
        json!({ "data": [{ "id": 1 }], "errors": errors }),
        json!({ "success": false, "error": "out of points" }),
    ];
    for reply in replies {
        let (env, _server) = start_json_server(move || MockResponse::from_json(reply.clone()), "");
        assert_eq!(
            env.run_muse(["poll", "--json"]).assert_exit_code(1).assert_stderr_contains("out of points").stdout,
            ""
        );
    }
}
