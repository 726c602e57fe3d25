//! Real clients under `muse exec`, against a server that accepts only a token they never see.

use http::Version;

use super::*;
use crate::support::server::Transport;

#[test]
fn the_agents_ca_bundle_keeps_the_systems_roots() {
    let (mut env, _server) = start_api("", require_token);
    let root = crate::support::server::issue_certificate("root").0.pem();
    let roots = env.write_file("system-roots.pem", &root);
    let output = env.set_env("SSL_CERT_FILE", roots).run_agent_script("cat $SSL_CERT_FILE").assert_success();
    assert!(output.stdout.contains(&root));
    assert!(output.stdout.matches("BEGIN CERTIFICATE").count() > 1);
}

#[test]
fn each_side_speaks_either_version_and_keeps_its_connection() {
    for (transport, upstream) in [(Transport::Http1, Version::HTTP_11), (Transport::Http2, Version::HTTP_2)] {
        for (flag, version) in [("--http1.1", "1.1"), ("--http2", "2")] {
            let server = MockServer::start("127.0.0.1:0", transport, require_token);
            let env = TestEnvironment::with_config(&build_config(&server, "write = 'allow'"));
            let format = "-w ' %{http_version} %{num_connects}\\n'";
            let output = run_curl(&env, &format!("{flag} {format} -d body {BASE}/a {BASE}/b")).assert_success();
            assert_eq!(output.stdout, format!("served /v1/a {version} 1\nserved /v1/b {version} 0\n"));
            assert_eq!(server.count_connections(), 1);
            assert!(
                server
                    .list_requests()
                    .iter()
                    .all(|it| (it.version, &*it.host, &*it.get_text()) == (upstream, HOST, "body"))
            );
        }
    }
}

#[test]
fn a_chunked_upload_arrives_whole_and_expect_continue_is_answered() {
    let (env, server) = start_api("write = 'allow'", require_token);
    let upload: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    env.write_file("upload", &upload);
    // curl would send the body anyway after its timeout, so the 100 is looked for.
    let flags = "-v --http1.1 -H 'Expect: 100-continue' --expect100-timeout 200";
    run_curl(&env, &format!("{flags} -T - {BASE}/chunked < upload"))
        .assert_success()
        .assert_stderr_contains("100 Continue");
    run_curl(&env, &format!("{flags} -T upload {BASE}/sized")).assert_success().assert_stderr_contains("100 Continue");
    let got = server.list_requests();
    assert!(got.iter().all(|request| request.body == upload && request.get_header("expect").is_empty()));
    assert_eq!((got[0].get_header("transfer-encoding"), got[1].get_header("content-length")), ("chunked", "3000000"));
}

#[test]
fn credentials_travel_as_basic_or_in_a_header_and_only_there() {
    let (env, server) = start_api("username = 'deploy'", |_| MockResponse::from_body(""));
    env.run_agent_script(&format!("curl -fsS -u anyone:$API_KEY {BASE}/x")).assert_success();
    assert_eq!(
        server.list_requests()[0].get_header("authorization"),
        format!("Basic {}", encode_base64(format!("deploy:{TOKEN}")))
    );

    let (env, server) = start_api("header = 'X-Service-Key'", |_| MockResponse::from_body(""));
    run_curl(&env, &format!("-H 'X-Service-Key: mine' -H 'X-Service-Key: too' {BASE}/x")).assert_success();
    env.run_agent_script(&format!("curl -fsS -H \"x-service-key: $API_KEY\" {BASE}/x")).assert_success();
    for request in server.list_requests() {
        assert_eq!(request.headers.get_all("x-service-key").iter().collect::<Vec<_>>(), [TOKEN]);
        assert_eq!(request.get_header("authorization"), "");
    }
    assert_eq!(server.list_requests().len(), 2);
}

#[test]
fn an_ipv6_literal_works_over_tls() {
    let server = MockServer::start("[::1]:0", Transport::Http1, require_token);
    let base = format!("https://{}/v1", server.address);
    let env = TestEnvironment::with_config(&build_config(&server, "").replace(BASE, &base));
    env.run_muse(["run", "api", "a"]).assert_success().assert_stdout_contains("served /v1/a");
    run_curl(&env, &format!("{base}/b")).assert_success().assert_stdout_contains("served /v1/b");
    assert_eq!(server.list_requests()[1].host, server.address.to_string());
}
