//! `muse login` on an MCP server, with an authorization server on another host.

use std::collections::HashMap;
use std::io::Write;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::fixture::{build_tools, parse_message, respond_with_tools};
use crate::support::fixtures::approvals::fixture::Fixture;
use crate::support::{CommandOutput, MockResponse, MockServer, RecordedRequest, TestEnvironment, Transcript};

const RESOURCE: &str = "https://mcp.example.com/mcp";
const ISSUER: &str = "https://login.example.com/tenant";

fn parse_form(text: &str) -> HashMap<String, String> {
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

/// `overrides` replaces members of both metadata documents. Only a refreshed token is accepted.
fn create_fixture(overrides: Value) -> Fixture {
    let mut metadata = json!({
        "resource": RESOURCE, "authorization_servers": [ISSUER], "issuer": ISSUER,
        "authorization_endpoint": format!("{ISSUER}/authorize?realm=a"), "token_endpoint": format!("{ISSUER}/token"),
        "registration_endpoint": format!("{ISSUER}/register"), "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"], "authorization_response_iss_parameter_supported": true,
    });
    metadata.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    let server = MockServer::start_tls(move |request| match request.get_path() {
        "/mcp" if request.get_header("authorization") == "Bearer access-refresh_token-0123" => {
            respond_with_tools(request, &build_tools())
        }
        "/mcp" => MockResponse::from_body("").with_status(401).with_header("www-authenticate", "Bearer scope=\"a b\""),
        "/.well-known/oauth-protected-resource" | "/tenant/.well-known/openid-configuration" => {
            MockResponse::from_json(metadata.clone())
        }
        "/tenant/register" => MockResponse::from_json(json!({"client_id": "registered"})).with_status(201),
        "/tenant/token" => {
            let grant = &parse_form(&request.get_text())["grant_type"];
            let [access, refresh] = ["access", "refresh"].map(|prefix| format!("{prefix}-{grant}-0123"));
            MockResponse::from_json(json!({"access_token": access, "refresh_token": refresh, "expires_in": 3600}))
        }
        _ => MockResponse::from_body("").with_status(404),
    });
    let network = server.build_network_table(&["mcp.example.com", "login.example.com"]);
    let env =
        TestEnvironment::with_config(&format!("{network}[connectors.tracker]\nkind = 'mcp'\nbase_url = '{RESOURCE}'"));
    Fixture { env, server }
}

/// Pastes a redirect with `redirect_fields`. Also returns the query of the authorization request.
fn run_login(fixture: &Fixture, flags: &[&str], redirect_fields: &str) -> (CommandOutput, HashMap<String, String>) {
    let mut login = fixture.start(&[&["login", "tracker", "--no-browser"], flags].concat());
    let mut transcript = Transcript::from_reader(login.get_child().stderr.take().unwrap());
    transcript.wait_for_text("/authorize?");
    let query = parse_form(transcript.wait_for_text("\n").trim());
    let redirect = format!("{}?code=code-1&state={}&{redirect_fields}", query["redirect_uri"], query["state"]);
    writeln!(login.get_child().stdin.as_mut().unwrap(), "{redirect}").unwrap();
    (login.wait_for_output(), query)
}

fn find_requests(fixture: &Fixture, path: &str) -> Vec<RecordedRequest> {
    fixture.server.list_requests().into_iter().filter(|request| request.get_path() == path).collect()
}

#[test]
fn login_discovers_registers_uses_pkce_and_refreshes_for_the_resource() {
    let fixture = create_fixture(json!({}));
    let (output, query) = run_login(&fixture, &[], &format!("iss={ISSUER}"));
    output.assert_success();
    let fields = ["realm", "client_id", "scope", "resource", "code_challenge_method"].map(|name| &*query[name]);
    assert_eq!(fields, ["a", "registered", "a b", RESOURCE, "S256"]);
    let registration = parse_message(&find_requests(&fixture, "/tenant/register")[0]);
    assert_eq!(registration["redirect_uris"], json!([query["redirect_uri"]]));
    assert_eq!(registration["application_type"], "native");

    let forms: Vec<_> = find_requests(&fixture, "/tenant/token").iter().map(|it| parse_form(&it.get_text())).collect();
    let digest = ring::digest::digest(&ring::digest::SHA256, forms[0]["code_verifier"].as_bytes());
    assert_eq!(BASE64_URL_SAFE_NO_PAD.encode(digest), query["code_challenge"]);
    assert_eq!(forms[1]["refresh_token"], "refresh-authorization_code-0123");
    assert!(forms.iter().all(|form| form["resource"] == RESOURCE && form["client_id"] == "registered"));
    fixture.run_muse(["apply", "--yes"]).assert_success();
    fixture.run_muse(["verify"]).assert_success().assert_stdout_contains("get_issue");
    assert!(fixture.read_log_text().contains("oauth:register") && !fixture.read_log_text().contains("-0123"));
}

#[test]
fn a_client_id_replaces_registration() {
    let fixture = create_fixture(json!({"registration_endpoint": null}));
    fixture.run_muse(["login", "tracker", "--no-browser"]).assert_exit_code(1).assert_stderr_contains("--client-id");
    let (output, query) = run_login(&fixture, &["--client-id", "mine", "--scope", "c"], &format!("iss={ISSUER}"));
    output.assert_success();
    assert_eq!([&query["client_id"], &query["scope"]], ["mine", "c"]);
}

#[test]
fn a_code_from_another_issuer_is_not_redeemed() {
    let fixture = create_fixture(json!({}));
    for redirect_fields in ["iss=https://other.example.com", ""] {
        run_login(&fixture, &[], redirect_fields).0.assert_exit_code(1);
    }
    assert!(find_requests(&fixture, "/tenant/token").is_empty());
}

#[test]
fn a_code_from_another_sites_login_page_needs_its_issuer() {
    let fixture = create_fixture(json!({
        "authorization_endpoint": "https://login.example.org/authorize?realm=a",
        "authorization_response_iss_parameter_supported": false,
    }));
    run_login(&fixture, &[], "").0.assert_exit_code(1);
    assert!(find_requests(&fixture, "/tenant/token").is_empty());
}

#[test]
fn inconsistent_metadata_stops_the_login() {
    for (overrides, expected) in [
        (json!({"resource": "https://mcp.example.com/other"}), "another resource"),
        (json!({"issuer": "https://login.example.com/other"}), "another issuer"),
        (json!({"code_challenge_methods_supported": null}), "PKCE"),
        (json!({"authorization_endpoint": "http://login.example.com/authorize"}), "not encrypted"),
    ] {
        let fixture = create_fixture(overrides);
        fixture.run_muse(["login", "tracker", "--no-browser"]).assert_exit_code(1).assert_stderr_contains(expected);
        assert!(find_requests(&fixture, "/tenant/register").is_empty());
    }
}

#[test]
fn metadata_cannot_direct_a_request_to_a_private_address() {
    let private_server = MockServer::start_plain(|_| MockResponse::from_json(json!({})));
    let fixture = create_fixture(json!({"authorization_servers": [format!("http://{}", private_server.address)]}));
    let output = fixture.run_muse(["login", "tracker", "--no-browser"]).assert_stderr_contains("private address");
    assert_ne!(output.code, Some(0));
    assert_eq!(private_server.count_connections(), 0);
}

#[test]
fn a_header_connector_has_no_login() {
    let fixture = super::fixture::create_tracker("header = 'X-Api-Key'").0;
    fixture.run_muse(["login", "tracker"]).assert_exit_code(2).assert_stderr_contains("muse secret set tracker");
    fixture.run_muse(["verify"]).assert_success();
    assert_eq!(fixture.server.list_requests()[0].get_header("x-api-key"), crate::support::TOKEN);
}
