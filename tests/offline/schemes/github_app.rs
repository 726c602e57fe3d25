//! A GitHub App's installation tokens.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{assert_needs_rebind, edit_config, list_audited_operations};
use crate::support::fixtures::connectors::Service;
use crate::support::fixtures::schemes::assert_not_on_disk;
use crate::support::fixtures::schemes::rsa::{build_app_key, get_private_line, verify_jwt};
use crate::support::{MockResponse, RecordedRequest, wait_until};

const APP: &str =
    "app = { id = 12, installation_id = 34, repositories = ['app'], permissions = { contents = 'write' } }";
const TOKEN_PREFIX: &str = "ghs_12_real-installation-token-";
const READ: &str = r#"curl -sS -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/repos/acme/app"#;

fn start_github(settings: &str, token_lifetime: SignedDuration) -> Service {
    let token_count = AtomicUsize::new(0);
    let handle_request = move |request: &RecordedRequest| {
        let authorization = request.get_header("authorization");
        let Some((_, installation)) = request.get_path().split_once("/app/installations/") else {
            let status = match request.get_path() {
                _ if authorization.is_empty() => 401,
                "/user" => 403,
                _ => 200,
            };
            let body = if request.host == "github.com" { "" } else { authorization };
            let response = MockResponse::from_body(body.to_owned()).with_status(status);
            return response.with_header("www-authenticate", "Basic realm=\"GitHub\"");
        };
        let claims = verify_jwt(authorization.trim_start_matches("Bearer ")).unwrap_or_default();
        let (now, get_time) = (Timestamp::now(), |name: &str| claims[name].as_i64().unwrap_or_default());
        let is_current = get_time("iat") <= now.as_second() && (1..=600).contains(&(get_time("exp") - now.as_second()));
        let token = format!("{TOKEN_PREFIX}{}", token_count.fetch_add(1, Ordering::SeqCst));
        // As large as the description of 100 repositories.
        let body = json!({ "token": token, "expires_at": now + token_lifetime, "repositories": "x".repeat(600_000) });
        match installation {
            _ if claims["iss"] != 12 || !is_current => MockResponse::from_json(json!({})).with_status(401),
            "34/access_tokens" => MockResponse::from_json(body).with_status(201),
            _ => MockResponse::from_json(json!({ "message": "Not Found" })).with_status(404),
        }
    };
    let table = format!("[connectors.github]\ncredential = 'env:APP_KEY'\n{APP}\n{settings}");
    let hosts = ["api.github.com", "github.com", "git.example.com"];
    Service::with_secrets(&table, &hosts, &[("APP_KEY", &build_app_key())], handle_request)
}

fn list_token_requests(service: &Service) -> Vec<Value> {
    let requests = service.server.list_requests().into_iter().filter(|it| it.get_path().ends_with("/access_tokens"));
    requests.map(|request| serde_json::from_slice(&request.body).unwrap()).collect()
}

fn get_last_authorization(service: &Service) -> String {
    service.server.list_requests().last().unwrap().get_header("authorization").to_owned()
}

#[test]
fn one_narrowed_token_serves_rest_graphql_and_git_across_sessions() {
    let github = start_github("", SignedDuration::from_hours(1));
    let private_line = get_private_line(&build_app_key());
    let graphql = r#"curl -fsS -H "Authorization: Bearer $GH_TOKEN" -d '{"query":"{viewer{id}}"}' https://api.github.com/graphql"#;
    let output = github.run_shell(&format!("env\n{READ} & {READ} & wait\n{graphql}"));
    output
        .assert_stdout_contains("Bearer ****")
        .assert_output_excludes(TOKEN_PREFIX)
        .assert_output_excludes(&private_line);
    assert_eq!(get_last_authorization(&github), format!("Bearer {TOKEN_PREFIX}0"));
    github.run_shell("git ls-remote git@github.com:acme/app.git");
    let login = BASE64_STANDARD.encode(format!("x-access-token:{TOKEN_PREFIX}0"));
    assert_eq!(get_last_authorization(&github), format!("Basic {login}"));

    assert_eq!(
        list_token_requests(&github),
        [json!({ "repositories": ["app"], "permissions": { "contents": "write" } })]
    );
    assert_eq!(list_audited_operations(&github.env)[0], "github:installation-token write allow");
    assert!(!format!("{:?}", github.server.list_requests()).contains(&private_line));
    assert_not_on_disk(&github.env, TOKEN_PREFIX);
    assert_not_on_disk(&github.env, &private_line);
    github.env.run_muse(["verify"]).assert_success().assert_stdout_contains("GitHub App 12, installation 34");
}

#[test]
fn a_token_is_renewed_when_it_nears_its_expiry() {
    let github = start_github("base_url = 'https://git.example.com/api/v3'", SignedDuration::from_secs(2));
    wait_until("a second token", || {
        github.env.run_muse(["run", "github", "GET", "/repos/acme/app"]).assert_success();
        (get_last_authorization(&github) != format!("Bearer {TOKEN_PREFIX}0")).then_some(())
    });
    assert!(get_last_authorization(&github).starts_with(&format!("Bearer {TOKEN_PREFIX}")));
    assert_eq!(github.list_request_lines()[0], "POST /api/v3/app/installations/34/access_tokens");
}

#[test]
fn narrowing_the_config_discards_the_cached_token_even_without_the_key_source() {
    let mut github = start_github("", SignedDuration::from_hours(1));
    github.run_shell(READ);
    edit_config(&github.env, "'write'", "'read'");
    github.env.unset_env("APP_KEY").run_muse(["apply", "--yes"]).assert_success();
    github.run_shell(READ);
    assert_eq!(list_token_requests(&github)[1]["permissions"], json!({ "contents": "read" }));
    assert_eq!(get_last_authorization(&github), format!("Bearer {TOKEN_PREFIX}1"));
}

#[test]
fn another_installation_needs_a_rebind_and_its_rejection_says_what_to_check() {
    let github = start_github("", SignedDuration::from_hours(1));
    github.run_shell(READ);
    edit_config(&github.env, "installation_id = 34", "installation_id = 35");
    assert_needs_rebind(&github.env, "github");
    github.run_shell(READ).assert_stdout_contains("`app.installation_id`");
    assert_eq!(github.list_request_lines().last().unwrap(), "POST /app/installations/35/access_tokens");
}

#[test]
fn a_stored_personal_token_is_not_used_in_place_of_the_key() {
    let table = "[connectors.github]\ncredential = 'env:API_TOKEN'";
    let mut github = Service::new(table, &["api.github.com"], |_| MockResponse::from_body(""));
    edit_config(&github.env, table, &format!("{table}\n{APP}"));
    assert!(github.env.run_muse(["apply", "--yes"]).to_string().contains("no complete PEM private key"));
    assert_needs_rebind(github.env.unset_env("API_TOKEN"), "github");
    github.run_shell(READ).assert_stdout_contains("doesn't fit its `app`");
    assert!(github.list_request_lines().is_empty());
}

#[test]
fn a_key_is_enrolled_however_it_was_saved() {
    let (github, key) = (start_github("", SignedDuration::from_hours(1)), build_app_key());
    for saved in [format!("\u{feff}{}", key.replace('\n', "\r\n")), key.replace('\n', "\\n"), key.replace('\n', " ")] {
        github.env.run_muse_with_input(["secret", "set", "github"], saved).assert_success();
    }
    let damaged = key.replace(&get_private_line(&key), "");
    let output = github.env.run_muse_with_input(["secret", "set", "github"], damaged);
    output.assert_exit_code(2).assert_stderr_contains("not a valid RSA key");
    github.run_shell(READ).assert_stdout_contains("Bearer ****");
}
