//! Real clients, unchanged, reach a server that accepts only a credential which they never hold.

use super::*;
use crate::support::fixtures::sandbox::clients::*;

#[test]
fn curl() {
    assert_client_authenticates(
        None,
        &ALL,
        &["sh", "-c", r#"curl -fsS -H "Authorization: Bearer $API_TOKEN" https://api.example.test"#],
    );
}

#[test]
fn git() {
    let commit = "1234567890123456789012345678901234567890";
    let server = MockServer::start_tls(move |request| match request.get_header("authorization").ends_with(TOKEN) {
        true if request.get_path().ends_with("refs") => MockResponse::from_body(format!("{commit}\trefs/heads/main\n")),
        _ => MockResponse::from_body("").with_status(404),
    });
    let env = TestEnvironment::with_config(&format!("{API}{}", server.build_network_table(&["api.example.test"])));
    for level in ALL {
        let script =
            r#"git -c "http.extraHeader=Authorization: Bearer $API_TOKEN" ls-remote https://api.example.test/app"#;
        level.run_shell(&env, script).assert_success().assert_stdout_contains(commit);
    }
}
