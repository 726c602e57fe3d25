//! A Google service account's access tokens.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{assert_needs_rebind, edit_config};
use crate::support::fixtures::connectors::Service;
use crate::support::fixtures::schemes::assert_not_on_disk;
use crate::support::fixtures::schemes::rsa::{
    SERVICE_ACCOUNT_EMAIL, build_service_account_file, get_private_line, verify_jwt,
};
use crate::support::{MockResponse, RecordedRequest, compute_sha256_hex};

const TOKEN_PREFIX: &str = "ya29.c.real-service-account-token-";
const DRIVE: &str =
    "[connectors.drive]\ncredential = 'env:KEY_FILE'\nwrite = 'deny'\nsubject = 'reports@example.com'\n";
const DRIVE_SCOPE: &str = "https://www.googleapis.com/auth/drive.readonly";
const READ: &str =
    r#"curl -sS -H "Authorization: Bearer $GOOGLE_DRIVE_TOKEN" https://www.googleapis.com/drive/v3/files"#;

fn parse_assertion(request: &RecordedRequest) -> Option<Value> {
    let form: HashMap<_, _> = form_urlencoded::parse(&request.body).collect();
    let is_jwt_grant = form.len() == 2 && form.get("grant_type")? == "urn:ietf:params:oauth:grant-type:jwt-bearer";
    verify_jwt(form.get("assertion")?).filter(|_| is_jwt_grant)
}

fn derive_token(scope: &str) -> String {
    format!("{TOKEN_PREFIX}{}", compute_sha256_hex(scope.as_bytes()))
}

fn start_google(tables: &str) -> Service {
    let handle_request = |request: &RecordedRequest| match parse_assertion(request) {
        _ if request.host != "oauth2.googleapis.com" => {
            MockResponse::from_body(request.get_header("authorization").to_owned())
        }
        Some(claims) if claims["sub"] != "undelegated@example.com" => MockResponse::from_json(
            json!({ "access_token": derive_token(claims["scope"].as_str().unwrap()), "expires_in": 3599 }),
        ),
        _ => MockResponse::from_json(json!({ "error": "unauthorized_client" })).with_status(401),
    };
    let hosts = ["oauth2.googleapis.com", "www.googleapis.com", "bigquery.example.com", "ignored.example.com"];
    Service::with_secrets(tables, &hosts, &[("KEY_FILE", &build_service_account_file())], handle_request)
}

fn list_claims(google: &Service) -> Vec<Value> {
    google.server.list_requests().iter().filter_map(parse_assertion).collect()
}

#[test]
fn a_cached_token_has_the_subject_and_the_scopes_that_the_policy_can_use() {
    let (google, private_line) = (start_google(DRIVE), get_private_line(&build_service_account_file()));
    for _ in 0..2 {
        let output = google.run_shell(&format!("env; cat $GOOGLE_APPLICATION_CREDENTIALS; {READ}"));
        output
            .assert_stdout_contains("Bearer ****")
            .assert_output_excludes(TOKEN_PREFIX)
            .assert_output_excludes(&private_line);
    }
    let [claims] = &list_claims(&google)[..] else { panic!("expected one token request") };
    let issued_at = claims["iat"].as_i64().unwrap();
    let expected = json!({
        "iss": SERVICE_ACCOUNT_EMAIL, "sub": "reports@example.com", "scope": DRIVE_SCOPE,
        "aud": "https://oauth2.googleapis.com/token", "iat": issued_at, "exp": issued_at + 3600,
    });
    assert_eq!(*claims, expected);
    let requests = google.server.list_requests();
    assert_eq!(requests[2].get_header("authorization"), format!("Bearer {}", derive_token(DRIVE_SCOPE)));
    assert!(!format!("{requests:?}").contains(&private_line));
    assert_not_on_disk(&google.env, TOKEN_PREFIX);
    assert_not_on_disk(&google.env, &private_line);
}

#[test]
fn connectors_that_share_a_key_keep_their_own_tokens() {
    let api = "[connectors.api]\nkind = 'http'\nbase_url = 'https://bigquery.example.com'\ncredential = 'env:KEY_FILE'";
    let google = start_google(&format!("{DRIVE}{api}\nscopes = ['first', 'second']"));
    for (name, scope) in [("drive", DRIVE_SCOPE), ("api", "first second")].repeat(2) {
        google.env.run_muse(["run", name, "GET", "/files"]).assert_success();
        let request = google.server.list_requests().pop().unwrap();
        assert_eq!(request.get_header("authorization"), format!("Bearer {}", derive_token(scope)));
    }
    assert_eq!(list_claims(&google).iter().map(|claims| claims["sub"].is_null()).collect::<Vec<_>>(), [false, true]);
    google.env.run_muse(["verify", "api"]).assert_success().assert_stdout_contains(SERVICE_ACCOUNT_EMAIL);
}

#[test]
fn another_subject_or_a_users_token_needs_a_rebind() {
    let mut google = start_google(DRIVE);
    google.run_shell(READ);
    edit_config(&google.env, "reports@", "undelegated@");
    assert_needs_rebind(&google.env, "drive");
    google
        .run_shell(READ)
        .assert_stdout_contains("delegates the connector's scopes")
        .assert_output_excludes("Bearer *");
    edit_config(&google.env, "subject = 'undelegated@example.com'", "");
    assert_needs_rebind(&google.env, "drive");
    assert_needs_rebind(google.env.set_env("KEY_FILE", "ya29.a-users-own-token"), "drive");
}

#[test]
fn importing_a_key_file_removes_the_key_and_login_does_not_take_it_for_a_client() {
    let (google, file) = (start_google("[connectors.drive]"), build_service_account_file());
    google.env.write_file("key.json", &file);
    google.env.run_muse(["secret", "import", "drive", "key.json"]).assert_success();
    assert_not_on_disk(&google.env, &get_private_line(&file));
    google.env.run_muse(["login", "drive", "--no-browser"]).assert_exit_code(2).assert_stderr_contains("--client-file");
}
