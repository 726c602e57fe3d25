//! What a released binary stored must work in this one. `releases/make.sh` wrote each directory there.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;
use crate::support::wire::start_raw_server;
use crate::support::{MockResponse, MockServer};

pub const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/state/releases");
const ACCESS_TOKEN: &str = "throwaway-access-token";

fn copy_directory(env: &TestEnvironment, source: &Path, destination: &Path) {
    for (file, contents) in read_file_tree(source) {
        env.write_file(destination.join(file.strip_prefix(source).unwrap()), contents);
    }
}

/// Copies the project and the key from `directory`, an output of `make.sh`.
fn restore_project(env: &TestEnvironment, directory: &Path) {
    copy_directory(env, &directory.join("project"), &env.project);
    env.write_file(get_key_path(env), fs::read(directory.join("key.txt")).unwrap());
}

/// Like [`restore_project`], with the state directory too.
pub fn restore_state(env: &TestEnvironment, directory: &Path) {
    restore_project(env, directory);
    let state_directory = env.get_state_directory();
    copy_directory(env, &directory.join("state"), &state_directory);
    // Without this row the consent clock restarts at zero, so that grants and approvals have not expired yet.
    let database = rusqlite::Connection::open(state_directory.join("state.db")).unwrap();
    assert_eq!(database.execute("DELETE FROM consent_clock", []), Ok(1));
    drop(database);
    env.run_muse(["state", "adopt"]).assert_success();
}

/// Starts a proxy that connects every CONNECT tunnel to `upstream`, whatever host it names.
fn start_tunnel_proxy(upstream: SocketAddr) -> SocketAddr {
    start_raw_server(move |_, mut client| {
        let server = TcpStream::connect(upstream)?;
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        std::thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            let _ = io::copy(&mut &client, &mut &server);
            server.shutdown(Shutdown::Both)
        })
    })
}

struct Fixture {
    env: TestEnvironment,
    server: MockServer,
    release_directory: PathBuf,
}

impl Fixture {
    /// `[network]` is part of a credential's binding, so the mock is reached through environment variables instead.
    fn new() -> Self {
        let server = MockServer::start_tls(|_| MockResponse::from_json(json!({ "access_token": ACCESS_TOKEN })));
        let mut env = TestEnvironment::new();
        let ca_path = env.project.join("ca.pem");
        env.set_env("SSL_CERT_FILE", ca_path);
        env.set_env("HTTPS_PROXY", format!("http://{}", start_tunnel_proxy(server.address)));
        Self { env, server, release_directory: Path::new(RELEASES).join("9a253b7") }
    }

    #[track_caller]
    fn assert_credential_is_sent(&self, connector: &str, header: &str, expected: &str) {
        self.env.run_muse(["run", connector, "/items"]).assert_success();
        let request = self.server.list_requests().pop().unwrap();
        assert_eq!((request.get_header(header), &request.host), (expected, &format!("{connector}.example.com")));
    }

    fn assert_static_credentials_are_sent(&self) {
        self.assert_credential_is_sent("bearer", "authorization", "Bearer throwaway-bearer-token");
        self.assert_credential_is_sent("header", "x-api-key", "throwaway-header-token");
        let login = BASE64_STANDARD.encode("deploy:throwaway-basic-token");
        self.assert_credential_is_sent("basic", "authorization", &format!("Basic {login}"));
    }

    /// Checks everything that both a state directory and an export contain.
    fn assert_vault_and_observations_are_intact(&self) {
        let env = &self.env;
        let output = env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
        output.assert_output_excludes("--rebind").assert_output_excludes("not encrypted for your key");
        self.assert_static_credentials_are_sent();
        self.assert_credential_is_sent("oauth", "authorization", &format!("Bearer {ACCESS_TOKEN}"));
        let refresh = self.server.list_requests().into_iter().find(|request| request.target == "/token").unwrap();
        assert!(refresh.get_text().contains("refresh_token=throwaway-refresh-token"), "{refresh:?}");
        assert_eq!(read_vault(env).get_integration_secret("hook").unwrap().expose(), "throwaway-hook-key");
        env.run_muse(["run", "bearer", "DELETE", "/items"]).assert_exit_code(3);

        let unread = env.run_muse(["observations", "--consumer", "reader", "--json"]).assert_success().parse_json();
        assert_eq!((unread["reference"].as_str(), list_observations(env).len()), (Some("two.txt"), 2));
        assert_eq!(env.run_muse(["history", "notes", "--json"]).assert_success().parse_json_lines().len(), 1);
        add_note(env, "three");
        assert_eq!(run_poll(env).len(), 1);
        env.run_muse(["audit", "verify"]).assert_success();
    }

    fn post_text(&self, connector: &str, text: &str) -> CommandOutput {
        let (path, body) = (format!("/{text}"), json!({ "text": text }).to_string());
        self.env.run_muse(["run", connector, "POST", &path, "-H", "User-Agent: fixture", "-d", &body])
    }
}

#[test]
fn a_released_state_keeps_its_credentials_observations_and_audit_log() {
    let fixture = Fixture::new();
    restore_state(&fixture.env, &fixture.release_directory);
    fixture.env.run_muse(["audit"]).assert_success().assert_stdout_contains("bearer.example.com/v1/denied");
    fixture.assert_vault_and_observations_are_intact();
}

#[test]
fn a_released_state_keeps_its_grants_and_approvals() {
    let fixture = Fixture::new();
    restore_state(&fixture.env, &fixture.release_directory);
    let pending = fixture.env.run_muse(["approvals", "--json"]).assert_success().parse_json();
    fixture.env.run_muse(["approve", pending["id"].as_str().unwrap()]).assert_success();
    for (connector, text) in [("bearer", "approved"), ("bearer", "pending"), ("header", "notes"), ("basic", "any")] {
        fixture.post_text(connector, text).assert_success();
    }
    fixture.post_text("bearer", "approved").assert_exit_code(4);
    fixture.post_text("header", "other").assert_exit_code(4);
    assert_eq!(fixture.server.list_requests().len(), 4);
}

#[test]
fn a_released_export_keeps_its_credentials_and_observations() {
    let fixture = Fixture::new();
    restore_project(&fixture.env, &fixture.release_directory);
    let export_path = fixture.release_directory.join("export.age");
    fixture.env.run_muse(["state", "import", export_path.to_str().unwrap()]).assert_success();
    fixture.assert_vault_and_observations_are_intact();
}

#[test]
fn released_enc_values_apply_without_a_rebind() {
    let mut fixture = Fixture::new();
    restore_project(&fixture.env, &fixture.release_directory);
    let output = fixture.env.set_env("HOOK_KEY", "another-hook-key").run_muse(["apply", "--yes"]);
    output.assert_success().assert_output_excludes("--rebind");
    fixture.assert_static_credentials_are_sent();
}
