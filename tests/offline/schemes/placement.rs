//! `query_parameter` and `path_template`.

use super::{assert_needs_rebind, edit_config, list_audited_operations};
use crate::support::fixtures::connectors::Service;
use crate::support::fixtures::schemes::assert_not_on_disk;
use crate::support::{MockResponse, RecordedRequest, build_http_connector};

/// The part of each credential that no encoding changes.
const SECRET_PART: &str = "9f27c1d4e8b35a60";
const ENCODED_TOKEN: &str = "real-9f27c1d4e8b35a60-7c1e%2Fcredential%2Bvalue";
const BOT_TOKEN: &str = "110201543:AAHdqTcv-9f27c1d4e8b35a60";
const HOSTS: [&str; 2] = ["api.example.com", "other.example.com"];

/// Repeats the request target, as error pages and redirects do.
fn handle_request(request: &RecordedRequest) -> MockResponse {
    let response = MockResponse::from_body(format!("requested {}\n", request.target));
    match request.get_path().rsplit('/').next().unwrap() {
        "moved" => response.with_status(302).with_header("location", &request.target.replace("moved", "final")),
        "away" => response.with_status(302).with_header("location", &format!("https://{}{}", HOSTS[1], request.target)),
        "broken" => response.with_status(500),
        _ => response,
    }
}

fn start_query_service() -> Service {
    Service::new(&build_http_connector("https://api.example.com/v1", "query_parameter = 'key'"), &HOSTS, handle_request)
}

fn start_path_service() -> Service {
    let table =
        build_http_connector("https://api.example.com", "path_template = '/bot{credential}'\ndeny = ['* /logOut']");
    let secrets = [("BOT_TOKEN", BOT_TOKEN)];
    Service::with_secrets(&table.replace("API_TOKEN", "BOT_TOKEN"), &HOSTS, &secrets, handle_request)
}

fn list_targets(service: &Service) -> Vec<String> {
    let requests = service.server.list_requests();
    assert!(requests.iter().all(|request| !request.headers.contains_key("authorization")), "{requests:?}");
    requests.into_iter().map(|request| request.target).collect()
}

#[test]
fn a_query_credential_reaches_the_server_only_in_its_parameter() {
    let service = start_query_service();
    let output = service.run_shell(
        r#"echo "$API_KEY"
        curl -fsS "https://api.example.com/v1/geocode?KEY=other&key=$API_KEY&q=a%20b&key=other"
        curl -fsS "https://api.example.com/v1/$API_KEY?q=$API_KEY&key=$API_KEY""#,
    );
    let surrogate = output.stdout.lines().next().unwrap().to_owned();
    output.assert_stdout_contains("&key=****").assert_output_excludes(SECRET_PART);
    service.env.run_muse(["run", "api", "GET", "/items"]).assert_success().assert_output_excludes(SECRET_PART);
    let expected = ["/v1/geocode?q=a%20b&".into(), format!("/v1/{surrogate}?q={surrogate}&"), "/v1/items?".into()];
    assert_eq!(list_targets(&service), expected.map(|start| format!("{start}key={ENCODED_TOKEN}")));
    assert_not_on_disk(&service.env, SECRET_PART);
}

#[test]
fn a_path_credential_reaches_the_server_only_in_its_segment_and_rules_see_the_rest() {
    let service = start_path_service();
    let output = service.run_shell(
        r#"echo "$API_KEY"
        curl -fsS "https://api.example.com/bot$API_KEY/getMe?a=1"
        curl -fsS "https://api.example.com/bot$API_KEY/bot$API_KEY/getMe"
        curl -sS "https://api.example.com/bot$API_KEY/logOut""#,
    );
    let surrogate = output.stdout.lines().next().unwrap().to_owned();
    assert!(surrogate.starts_with("1:muse"), "{surrogate}");
    output.assert_stdout_contains("deny rule `* /logOut`").assert_output_excludes(SECRET_PART);
    service.env.run_muse(["run", "api", "GET", "/getMe"]).assert_success().assert_output_excludes(SECRET_PART);
    let expected = ["getMe?a=1".into(), format!("bot{surrogate}/getMe"), "getMe".into()];
    assert_eq!(list_targets(&service), expected.map(|rest| format!("/bot{BOT_TOKEN}/{rest}")));
    assert_eq!(list_audited_operations(&service.env)[0], "GET /getMe read allow");
    assert_not_on_disk(&service.env, SECRET_PART);
}

#[test]
fn another_credential_or_a_misplaced_surrogate_is_not_sent() {
    for (service, targets) in [
        (
            start_query_service(),
            ["v1/a?key=other", "v1/a?Key%5B%5D=other", "v1/a?key=$API_KEY&b=1;key=other", "v2/a?key=$API_KEY"],
        ),
        (start_path_service(), ["bot1:other/getMe", "BOT1:other/getMe", "x/bot$API_KEY/getMe", "getMe?bot=$API_KEY"]),
    ] {
        let requests = targets
            .map(|target| format!("curl -so /dev/null -w '%{{http_code}} ' \"https://api.example.com/{target}\"\n"));
        assert_eq!(service.run_shell(&requests.concat()).stdout, "403 403 403 403 ");
        assert!(list_targets(&service).is_empty());
    }
}

#[test]
fn no_redirect_approval_or_error_has_the_credential() {
    for (service, url) in [
        (start_query_service(), "https://api.example.com/v1/NAME?key=$API_KEY"),
        (start_path_service(), "https://api.example.com/bot$API_KEY/NAME"),
    ] {
        let [moved, away, broken, send] = ["moved", "away", "broken", "send"].map(|name| url.replace("NAME", name));
        let script =
            format!("curl -ifsSL \"{moved}\"\ncurl -isS \"{away}\"\ncurl -sS \"{broken}\"\ncurl -sS -d a=1 \"{send}\"");
        service.run_shell(&script).assert_stdout_contains("approval").assert_output_excludes(SECRET_PART);
        let targets = list_targets(&service);
        assert!(targets[1].contains("/final") && targets[1].contains(SECRET_PART), "{targets:?}");

        let mut env = service.env;
        env.set_env("MUSE_LOG", "trace");
        env.run_muse(["approvals", "--json"]).assert_stdout_contains("/send").assert_output_excludes(SECRET_PART);
        for path in ["/moved", "/away", "/broken"] {
            env.run_muse(["run", "api", "GET", path]).assert_output_excludes(SECRET_PART);
        }
        assert!(service.server.list_requests().iter().all(|request| request.host == HOSTS[0]));
        drop(service.server);
        env.run_muse(["run", "api", "GET", "/items"]).assert_exit_code(1).assert_output_excludes(SECRET_PART);
        assert_not_on_disk(&env, SECRET_PART);
    }
}

#[test]
fn each_change_of_position_needs_a_rebind() {
    let service = start_query_service();
    let placements = [
        "query_parameter = 'key'",
        "query_parameter = 'q'",
        "path_template = '/a/{credential}'",
        "path_template = '/b/{credential}'",
        "header = 'key'",
    ];
    for [old, new] in placements.array_windows() {
        edit_config(&service.env, old, new);
        assert_needs_rebind(&service.env, "api");
    }
}
