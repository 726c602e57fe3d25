//! Where requests and credentials may go.

use super::*;

#[test]
fn a_surrogate_is_good_only_below_its_own_prefix() {
    let second = "[connectors.second]\nkind = 'http'\nbase_url = 'https://api.example.com/v2'\nenv = ['SECOND_KEY']";
    let (env, server) = start_api(&format!("{second}\n[egress]\nread = ['docs.example.org']"), require_token);
    let outside = ["/v2/x", "/v10", "/v1/../v2/x", "/v1/%2e%2e/v2/x", "/v1/..%2fv2/x", "/v1/..;/v2/x", "/v1/..%255cv2"];
    let outside = outside.map(|path| format!("https://{HOST}{path}"));
    for url in
        outside.iter().map(String::as_str).chain(["https://docs.example.org/v1/x", "http://api.example.com/v1/x"])
    {
        run_curl(&env, &format!("--path-as-is -w '%{{http_code}}' '{url}'"))
            .assert_success()
            .assert_stdout_contains("\"denied\"")
            .assert_stdout_contains("403");
    }
    assert_eq!(server.count_connections(), 0);
}

#[test]
fn connectors_that_share_a_url_are_told_apart_by_surrogate() {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let twin =
        format!("[connectors.twin]\nkind = 'http'\nbase_url = '{BASE}'\ncredential = 'env:TWIN'\nenv = ['TWIN_KEY']");
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN)
        .set_env("TWIN", "the-twins-own-token-0123")
        .apply_config(&build_config(&server, &twin));
    env.run_agent_script(&format!(
        "for key in $TWIN_KEY $API_KEY; do curl -fsS -H \"Authorization: token $key\" {BASE}/x; done"
    ))
    .assert_success();
    let logins: Vec<_> =
        server.list_requests().iter().map(|request| request.get_header("authorization").to_owned()).collect();
    assert_eq!(logins, ["Bearer the-twins-own-token-0123".to_owned(), format!("Bearer {TOKEN}")]);
}

#[test]
fn what_is_sent_is_what_was_judged() {
    let (env, server) = start_api("", require_token);
    let flags = "--path-as-is -H 'X-Original-URL: /admin' -H 'Connection: x-private' -H 'X-Private: 1' --http1.1";
    run_curl(&env, &format!("{flags} 'https://API.Example.com.:443//v1/./a/../%62//feature%2fx?q=%2e'"))
        .assert_success();
    assert_eq!(list_targets(&server), ["GET api.example.com/v1/b//feature%2Fx?q=%2e"]);
    let request = &server.list_requests()[0];
    assert_eq!((request.get_header("x-original-url"), request.get_header("x-private")), ("", ""));
}

#[test]
fn a_host_header_for_another_host_is_refused() {
    let (env, server) = start_api("[egress]\nread = ['docs.example.org']", require_token);
    for flag in ["--http1.1", "--http2"] {
        run_curl(&env, &format!("{flag} -H 'Host: docs.example.org' {BASE}/x"))
            .assert_success()
            .assert_stdout_contains("Host header");
    }
    assert_eq!(server.count_connections(), 0);
}

#[test]
fn the_token_is_never_substituted_into_a_body_or_url() {
    let (env, server) = start_api("write = 'allow'", require_token);
    run_curl(&env, &format!("-f -d note=$API_KEY -H \"X-Note: $API_KEY\" {BASE}/x?note=$API_KEY")).assert_success();
    let mut request = server.list_requests().remove(0);
    request.headers.remove("authorization");
    assert!(!format!("{request:?}").contains(&TOKEN[..20]));
}

#[test]
fn somebody_elses_credential_is_refused_and_none_at_all_is_sent_as_it_is() {
    let (env, server) = start_api("[egress]\nread = ['docs.example.org']", require_token);
    for flags in ["-H 'Authorization: Bearer a-strangers'", "-u stranger:password", "-H 'X-Api-Key: a-strangers'"] {
        for url in [BASE, "https://docs.example.org"] {
            env.run_agent_script(&format!("curl -sS {flags} {url}/x"))
                .assert_success()
                .assert_stdout_contains("not this session's surrogate");
        }
    }
    assert_eq!(server.count_connections(), 0);
    env.run_agent_script(&format!("curl -sS -b login=a-strangers {BASE}/x; curl -sS -d a {BASE}/x"))
        .assert_stdout_contains("wrong token")
        .assert_stdout_contains("approval");
    assert_eq!(server.list_requests().len(), 1);
    assert!(!format!("{:?}", server.list_requests()).contains("strangers"));
}

#[test]
fn a_surrogate_dies_with_its_session() {
    let (env, server) = start_api("", require_token);
    let old = env.run_agent_script("printf %s $API_KEY").assert_success().stdout;
    env.run_agent_script(&format!("curl -sS -H 'Authorization: Bearer {old}' {BASE}/x"))
        .assert_stdout_contains("not this session's surrogate");
    assert_eq!(server.count_connections(), 0);
}

#[test]
fn egress_is_open_to_plain_reads_and_to_what_a_rule_names() {
    let (env, server) = start_api("[egress]\nread = ['docs.example.org', 'POST other.example.com/audit']", |_| {
        MockResponse::from_body("page")
    });
    env.run_agent_script("curl -fsS https://docs.example.org/a && curl -fsS -d x https://other.example.com/audit")
        .assert_success();
    for refused in [
        "-d x https://docs.example.org/a",
        "-X GET -d x https://docs.example.org/a",
        "-H 'X-HTTP-Method-Override: DELETE' https://docs.example.org/a",
        "--http1.1 -H 'Connection: upgrade' -H 'Upgrade: websocket' https://docs.example.org/a",
        "https://other.example.com/audit",
        "-d x https://other.example.com/publish",
    ] {
        env.run_agent_script(&format!("curl -sS {refused}")).assert_success().assert_stdout_contains("\"denied\"");
    }
    env.run_agent_script("curl -sS https://unlisted.example.net/")
        .assert_stderr_contains("403")
        .assert_stderr_contains("muse allow unlisted.example.net");
    assert_eq!(list_targets(&server), ["GET docs.example.org/a", "POST other.example.com/audit"]);
}

#[test]
fn a_tunnel_is_audited_and_not_inspected() {
    let (env, server) = start_api("[egress]\ntunnel = ['other.example.com:443', '*.example.com:443']", require_token);
    // Only the server's own issuer is trusted, so the boundary can't have been in between.
    env.run_agent_script("curl -sS --cacert ca.pem -d x https://other.example.com/x")
        .assert_success()
        .assert_stdout_contains("wrong token");
    let record = env.run_muse(["audit", "--json", "--verdict", "allow"]).assert_success().parse_json();
    assert_eq!((&record["method"], &record["host"]), (&"CONNECT".into(), &"other.example.com".into()));
    // A tunnel is no way round a connector's rules.
    env.run_agent_script(&format!("curl -sS -d x {BASE}/x")).assert_success().assert_stdout_contains("approval_needed");
    assert_eq!(server.list_requests().len(), 1);
}

#[test]
fn a_wildcard_name_may_not_lead_to_a_private_address() {
    let server = MockServer::start_plain(|_| MockResponse::from_body("internal"));
    let port = server.address.port();
    let fetch = format!("curl -sS --noproxy '' http://app.localhost:{port}/");
    let env = TestEnvironment::with_config(&format!("[egress]\nread = ['*.localhost:{port}']"));
    env.run_agent_script(&fetch).assert_success().assert_stdout_contains("private address 127.0.0.1");
    assert_eq!(server.count_connections(), 0);
    env.apply_config(&format!("[egress]\nread = ['app.localhost:{port}']"));
    env.run_agent_script(&fetch).assert_success().assert_stdout_contains("internal");
}

#[test]
fn the_proxy_and_the_endpoint_need_the_sessions_token() {
    let (env, server) = start_api("", require_token);
    let proxy = "--noproxy '' -x $MUSE_SESSION";
    env.run_agent_script(&format!("curl -sS {proxy} -U muse:wrong {BASE}/x")).assert_stderr_contains("407");
    let direct = format!("curl -sS --noproxy '*' -H 'Muse-Url: {BASE}/x' $MUSE_SESSION/call");
    env.run_agent_script(&direct).assert_stdout_contains("unauthorized");
    assert_eq!(server.count_connections(), 0);
    env.run_agent_script(&format!("{direct} -H \"Muse-Session: $MUSE_SESSION_TOKEN\""))
        .assert_stdout_contains("wrong token");
}

#[test]
fn a_request_is_in_the_audit_log_before_it_arrives() {
    let folder = std::sync::Arc::new(std::sync::OnceLock::<std::path::PathBuf>::new());
    let audit = folder.clone();
    let (env, _server) =
        start_api("write = 'allow'", move |_| MockResponse::from_body(read_files_recursively(audit.get().unwrap())));
    folder.set(env.get_state_directory().join("audit")).unwrap();
    env.run_muse(["run", "api", "a-read?private=query"])
        .assert_success()
        .assert_stdout_contains("/v1/a-read")
        .assert_output_excludes("private");
    env.run_muse(["run", "api", "a-write", "-d", "private body"])
        .assert_success()
        .assert_stdout_contains("/v1/a-write")
        .assert_output_excludes("private");
}

#[test]
fn an_edit_to_the_file_changes_nothing_until_a_person_applies_it() {
    let (env, server) = start_api("", require_token);
    env.write_file("muse.toml", build_config(&server, "write = 'allow'"));
    env.run_agent_script("muse apply --yes").assert_stderr_contains("outside");
    env.run_muse(["run", "api", "POST", "x"])
        .assert_exit_code(4)
        .assert_stderr_contains("differs from the applied config");
    assert_eq!(server.count_connections(), 0);
    env.run_muse(["apply", "--yes"]).assert_success();
    env.run_muse(["run", "api", "POST", "x"]).assert_success();
}

#[test]
fn a_surrogate_shares_a_well_known_start_with_its_token_and_nothing_else() {
    let (mut env, server) = start_api("", require_token);
    assert!(env.run_agent_script("echo $API_KEY").assert_success().stdout.starts_with("muse"));
    env.set_env("API_TOKEN", "sk_live_0a1b2c3d4e5f6a7b8c9d").apply_config(&build_config(&server, ""));
    assert!(env.run_agent_script("echo $API_KEY").assert_success().stdout.starts_with("sk_live_muse"));
}
