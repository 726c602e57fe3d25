use super::{assert_snapshot, record_command, record_commands};
use crate::support::{MockResponse, MockServer, TestEnvironment, build_http_connector};

#[test]
fn config_errors_match_their_snapshot() {
    let env = TestEnvironment::new();
    let mut transcript = String::new();
    for config in [
        "[connectors.github",
        "[connectors.githb]\nalow = []",
        "[connectors.github]\ncredential = 'an-inline-secret'",
        "[connectors.github]\nwrite = 'sometimes'\nrate_limit = 'fast'",
        "[connectors.github]\ndeny = ['push:acme/app:main']",
        "[connectors.api]\nkind = 'http'",
        "[connectors.api]\nkind = 'http'\nbase_url = 'http://api.example.com'",
        "[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\nheader = 'X-Key'\nusername = 'me'",
        "[connectors.slack]\n[connectors.work]\nkind = 'slack'",
        "[integrations.notes]\nkind = 'folder'",
        "[integrations.app]\nkind = 'git'\nurl = 'https://github.com/acme/app.git'\nconnector = 'absent'",
    ] {
        env.write_file("muse.toml", config);
        transcript += &record_command(&env, "muse validate");
    }
    assert_snapshot("config_errors", &transcript);
}

#[test]
fn usage_errors_match_their_snapshot() {
    let script = "
        muse aply
        muse run
        muse status
        muse init absent
        muse init github >/dev/null 2>&1; muse status
        muse apply --yes
        GITHUB_TOKEN=throwaway-github-token muse apply >/dev/null
        GITHUB_TOKEN=throwaway-github-token muse apply --yes >/dev/null 2>&1; muse run absent /items
        muse grant github write --ttl soon
        muse approve absent
        muse history absent
        muse observations show 1
        muse secret set absent
        muse login github
        muse state import muse.toml
        muse exec --isolation none -- absent-program
    ";
    assert_snapshot("usage_errors", &record_commands(&TestEnvironment::new(), script));
}

#[test]
fn denials_match_their_snapshot() {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let config = build_http_connector("https://api.example.com/v1", "deny = ['DELETE /**']\nrate_limit = '100/h'")
        + "[connectors.slack]\ncredential = 'env:API_TOKEN'\nwrite = 'deny'"
        + &server.build_network_table(&["api.example.com", "other.example.com", "slack.com"]);
    let script = r#"
        muse run api DELETE /items/1
        muse run api POST /items -d name=first
        muse deny --all && muse run api POST /items -d name=first
        muse run slack chat.postMessage -d channel=C0123
        muse explain DELETE https://api.example.com/v1/items/1
        muse explain GET https://other.example.com/
        muse exec --isolation none -- sh -c 'curl -sS -X DELETE -H "Authorization: Bearer $API_KEY" https://api.example.com/v1/items/1'
        muse exec --isolation none -- sh -c 'curl -sS -d name=second -H "Authorization: Bearer $API_KEY" https://api.example.com/v1/items'
        muse exec --isolation none -- sh -c 'curl -sS -d channel=C0123 -H "Authorization: Bearer $SLACK_BOT_TOKEN" https://slack.com/api/chat.postMessage'
        muse exec --isolation none -- curl -sS https://api.example.com/outside
        muse exec --isolation none -- muse grant api write
    "#;
    assert_snapshot("denials", &record_commands(&TestEnvironment::with_config(&config), script));
    assert!(server.list_requests().is_empty());
}
