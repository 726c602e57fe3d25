//! Uploads and responses that are in flight when their authorization is withdrawn.

use std::io::Write;
use std::sync::mpsc;

use hyper::body::Frame;

use crate::support::RunningProcess;
use crate::support::Transcript;
use crate::support::server::{BodySender, Transport};
use crate::support::{MockResponse, MockServer, TestEnvironment, build_http_connector, wait_until, wire};

const PROTOCOLS: [(Transport, &str); 2] = [(Transport::Http1, "--http1.1"), (Transport::Http2, "--http2")];
const BASE: &str = "https://api.example.com";
const CURL: &str = r#"curl -sSN -H "Authorization: Bearer $API_KEY""#;
const UPLOAD_SIZE: u64 = 64 << 20;

/// A server whose responses stay open, and a project with the connector `api`.
struct Fixture {
    env: TestEnvironment,
    server: MockServer,
    feeds: mpsc::Receiver<BodySender>,
}

impl Fixture {
    fn new(transport: Transport, rules: &str) -> Self {
        Self::with_tables(transport, &build_http_connector(BASE, rules))
    }

    fn with_tables(transport: Transport, tables: &str) -> Self {
        let (sender, feeds) = mpsc::channel();
        let server = MockServer::start("127.0.0.1:0", transport, move |request| {
            if request.target.ends_with("uploadType=resumable") {
                return MockResponse::from_body("")
                    .with_header("location", &format!("https://{}{}&upload_id=1", request.host, request.target));
            }
            let (reply, feed) = MockResponse::create_streamed();
            sender.send(feed).unwrap();
            reply
        });
        let env = TestEnvironment::with_config(&Self::build_config(&server, tables));
        Self { env, server, feeds }
    }

    fn build_config(server: &MockServer, tables: &str) -> String {
        format!(
            "{}{tables}",
            server.build_network_table(&["api.example.com", "docs.example.org", "www.googleapis.com"])
        )
    }

    fn apply_tables(&self, tables: &str) {
        self.env.apply_config(&Self::build_config(&self.server, tables));
    }

    /// Runs `script` and waits until its response is streaming.
    fn open_stream(&self, script: &str) -> EventStream {
        let mut agent = start_agent(&self.env, script);
        let transcript = Transcript::from_reader(agent.get_child().stdout.take().unwrap());
        let feed = wait_until("the request", || self.feeds.try_recv().ok());
        let mut stream = EventStream { agent, transcript, feed };
        stream.assert_open();
        stream
    }
}

struct EventStream {
    agent: RunningProcess,
    transcript: Transcript,
    feed: BodySender,
}

impl EventStream {
    fn assert_open(&mut self) {
        self.feed.send(Ok(Frame::data("data: event\n\n".into()))).unwrap();
        self.transcript.wait_for_text("data: event\n\n");
    }

    fn assert_aborted(self, env: &TestEnvironment, reason: &str) {
        wait_for_audit_text(env, reason);
        wait_until("the upstream stream to close", || self.feed.is_closed().then_some(()));
        assert_ne!(self.agent.wait_for_output().code, Some(0));
    }
}

fn start_agent(env: &TestEnvironment, script: &str) -> RunningProcess {
    RunningProcess::start(env.build_muse_command(["exec", "--", "sh", "-c", script]))
}

#[track_caller]
fn wait_for_audit_text(env: &TestEnvironment, text: &str) {
    wait_until(text, || env.run_muse(["audit", "--json"]).stdout.contains(text).then_some(()));
}

fn create_grant(env: &TestEnvironment, connector: &str, scope: &str) -> String {
    let grant = env.run_muse(["grant", connector, "write", "--scope", scope, "--json"]).assert_success().parse_json();
    grant["id"].as_str().unwrap().to_owned()
}

/// Lets several authorization checks run.
fn wait_for_checks() {
    std::thread::sleep(std::time::Duration::from_secs(1));
}

#[test]
fn an_apply_aborts_only_the_idle_responses_that_it_denies() {
    for (transport, flag) in PROTOCOLS {
        let egress = "[egress]\nread = ['docs.example.org']";
        let fixture = Fixture::new(transport, &format!("write = 'allow'\n{egress}"));
        let denied = fixture.open_stream(&format!("{CURL} {flag} {BASE}/denied"));
        let mut allowed = fixture.open_stream(&format!("{CURL} {flag} -d a=1 {BASE}/allowed"));
        let mut anonymous = fixture.open_stream(&format!("curl -sSN {flag} {BASE}/anonymous"));
        let mut download = fixture.open_stream(&format!("curl -sSN {flag} https://docs.example.org/"));

        fixture
            .apply_tables(&build_http_connector(BASE, &format!("write = 'allow'\ndeny = ['GET /denied']\n{egress}")));
        denied.assert_aborted(&fixture.env, "no longer allowed: deny rule");
        wait_for_checks();
        allowed.assert_open();
        fixture.env.run_muse(["secret", "remove", "api"]).assert_success();
        allowed.assert_aborted(&fixture.env, "its credential was removed");
        anonymous.assert_open();
        fixture.apply_tables(egress);
        anonymous.assert_aborted(&fixture.env, "its connector was removed");
        download.assert_open();
        fixture.apply_tables("");
        download.assert_aborted(&fixture.env, "its egress rule no longer applies");
    }
}

#[test]
fn an_open_response_is_scrubbed_of_a_secret_from_a_later_apply() {
    const ADDED_SECRET: &str = "added-4be0c2a97d135f68";
    let mut fixture = Fixture::new(Transport::Http1, "");
    let mut stream = fixture.open_stream(&format!("{CURL} {BASE}/events"));
    fixture.env.set_env("ADDED_TOKEN", ADDED_SECRET);
    fixture.apply_tables(&build_http_connector(BASE, "[connectors.slack]\ncredential = 'env:ADDED_TOKEN'"));
    let mask = "*".repeat(ADDED_SECRET.len());
    wait_until("the added secret to be masked", || {
        stream.feed.send(Ok(Frame::data(format!("data: {ADDED_SECRET}\n\n").into()))).unwrap();
        stream.transcript.wait_for_text("\n\n").contains(&mask).then_some(())
    });
}

#[test]
fn a_revocation_aborts_only_the_responses_of_its_grant() {
    let fixture = Fixture::new(Transport::Http2, "");
    let script = format!("{CURL} -d a=1 {BASE}/events");
    let once_id = create_grant(&fixture.env, "api", "once");
    let mut once = fixture.open_stream(&script);
    assert_eq!(fixture.env.run_muse(["grants", "--json"]).assert_success().stdout, "");
    fixture.env.run_agent_script(&script).assert_stdout_contains("approval_needed");
    let perpetual_id = create_grant(&fixture.env, "api", "perpetual");
    let perpetual = fixture.open_stream(&script);
    let mut read = fixture.open_stream(&format!("{CURL} {BASE}/events"));

    fixture.env.run_muse(["revoke", &perpetual_id]).assert_success();
    perpetual.assert_aborted(&fixture.env, &format!("{perpetual_id} was revoked"));
    wait_for_checks();
    once.assert_open();
    fixture.env.run_muse(["revoke", &once_id]).assert_success();
    once.assert_aborted(&fixture.env, &format!("{once_id} was revoked"));
    read.assert_open();
}

#[test]
fn a_response_that_the_client_does_not_read_is_aborted() {
    for (transport, flag) in PROTOCOLS {
        let fixture = Fixture::new(transport, "");
        let agent =
            start_agent(&fixture.env, &format!("exec 3<&0; {CURL} {flag} {BASE}/large | {{ read _ <&3; wc -c; }}"));
        let feed = fixture.feeds.recv().unwrap();
        let chunk = bytes::Bytes::from(vec![b'.'; 1 << 20]);
        (0..256).for_each(|_| feed.send(Ok(Frame::data(chunk.clone()))).unwrap());
        wait_for_checks();
        fixture.apply_tables(&build_http_connector(BASE, "read = 'deny'"));
        wait_for_audit_text(&fixture.env, "no longer allowed");
        wait_until("the upstream stream to close", || feed.is_closed().then_some(()));
        let output = agent.wait_for_output().assert_stderr_contains("curl: (");
        assert!(output.stdout.trim().parse::<u64>().unwrap() < 64 << 20, "{output}");
    }
}

#[test]
fn an_aborted_chunked_upload_never_looks_complete() {
    for (transport, flag) in PROTOCOLS {
        let fixture = Fixture::new(transport, "write = 'allow'");
        let mut agent = start_agent(&fixture.env, &format!("{CURL} {flag} -T - {BASE}/upload"));
        agent.get_child().stdin.as_mut().unwrap().write_all(&[b'.'; 200_000]).unwrap();
        wait_until("the connection", || (fixture.server.count_connections() == 1).then_some(()));
        fixture.apply_tables(&build_http_connector(BASE, "write = 'deny'"));
        wait_for_audit_text(&fixture.env, "no longer allowed: the default for writes");
        agent.wait_for_output();
        assert!(fixture.server.list_requests().is_empty());
    }
}

#[test]
fn a_stalled_upload_is_reset_when_its_grant_or_approval_is_revoked() {
    let (sender, sockets) = mpsc::channel();
    let address = wire::start_raw_server(move |_, socket| sender.send(socket).map_err(std::io::Error::other));
    let network = format!("[network]\nresolve = {{ 'api.example.com' = '{address}' }}\n[policy]\nwait = '60s'\n");
    let env = TestEnvironment::with_config(&format!(
        "{network}{}",
        build_http_connector("http://api.example.com", "allow_http = true")
    ));
    std::fs::File::create(env.project.join("upload")).unwrap().set_len(UPLOAD_SIZE).unwrap();
    for is_spooled in [false, true] {
        let grant_id = (!is_spooled).then(|| create_grant(&env, "api", "once"));
        let agent = start_agent(&env, &format!("{CURL} -T upload http://api.example.com/upload"));
        let id = grant_id.unwrap_or_else(|| {
            let pending = wait_until("the approval", || env.run_muse(["approvals", "--json"]).parse_json_lines().pop());
            env.run_muse(["approve", pending["id"].as_str().unwrap()]).assert_success();
            pending["id"].as_str().unwrap().to_owned()
        });
        let mut socket = sockets.recv().unwrap();
        wait_for_checks();
        env.run_muse(["revoke", "api"]).assert_success();
        wait_for_audit_text(&env, &format!("{id} was revoked"));
        let error = std::io::copy(&mut socket, &mut std::io::sink()).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        agent.wait_for_output().assert_stdout_contains("was revoked");
    }
}

#[test]
fn a_resumable_upload_ends_with_the_grant_of_its_first_request() {
    let fixture = Fixture::with_tables(Transport::Http1, "[connectors.drive]\ncredential = 'env:API_TOKEN'");
    create_grant(&fixture.env, "drive", "once");
    let url = "https://www.googleapis.com/upload/drive/v3/files?uploadType=resumable";
    let upload = format!("curl -sSN -X PUT -d data '{url}&upload_id=1'");
    let stream = fixture.open_stream(&format!("curl -sS -X POST '{url}'; {upload}; {upload}; exit 1"));
    fixture.env.run_muse(["revoke", "drive"]).assert_success();
    stream.assert_aborted(&fixture.env, "was revoked");
    assert_eq!(fixture.server.list_requests().len(), 2);
}
