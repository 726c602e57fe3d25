//! The manual's line for each secret manager, against the real program.

use std::process::Stdio;

use super::*;
use crate::support::{
    BackgroundProcess, MockResponse, MockServer, TOKEN, Transcript, build_http_connector, read_files_recursively,
    wait_until,
};
use crate::tools::{install_conda_packages, install_debian_packages};

/// The reference in the row `store` of the manual's table.
fn find_reference(store: &str) -> String {
    let mut rows = include_str!("../../../docs/sources.md").lines();
    let row = rows.find(|row| row.starts_with(&format!("| {store}"))).unwrap();
    row.strip_suffix("` |").unwrap().rsplit('`').next().unwrap().replace("\\|", "|")
}

/// Applies a connector with the manual's line for `store`, and asserts that only the returned server gets [`TOKEN`].
fn assert_credential_is_injected(env: &TestEnvironment, store: &str, extra_config: &str) -> MockServer {
    let server =
        MockServer::start_plain(|request| MockResponse::from_body(request.get_header("authorization").to_owned()));
    let table = build_http_connector(&format!("http://{}", server.address), extra_config);
    env.write_file(
        "muse.toml",
        table.replace("'env:API_TOKEN'", &toml::Value::from(find_reference(store)).to_string()),
    );
    env.run_muse(["apply", "--yes", "--rebind", "api"]).assert_success().assert_output_excludes(TOKEN);
    let script = format!("curl -sS -H \"Authorization: Bearer $API_KEY\" http://{}/; env", server.address);
    env.run_agent_script(&script).assert_success().assert_stdout_contains("Bearer ***").assert_output_excludes(TOKEN);
    assert_eq!(server.list_requests()[0].get_header("authorization"), format!("Bearer {TOKEN}"));
    assert!(!read_files_recursively(&env.root).contains(TOKEN));
    server
}

/// Stops the test's gpg-agent on drop.
struct GpgAgent<'a>(&'a TestEnvironment);

impl Drop for GpgAgent<'_> {
    fn drop(&mut self) {
        self.0.run_shell("gpgconf --kill gpg-agent");
    }
}

#[test]
fn pass_gives_an_entry_or_its_first_line() {
    let mut env = TestEnvironment::new();
    env.add_to_path(&install_debian_packages(&["pass"]).join("usr/bin"));
    let _agent = GpgAgent(&env);
    let create_key = "gpg --batch --passphrase '' --quick-generate-key test@example.com future-default";
    env.run_shell(&format!("{create_key} && pass init test@example.com && echo '{TOKEN}' | pass insert -m NAME"))
        .assert_success();
    assert_credential_is_injected(&env, "pass |", "");

    env.run_shell(&format!("printf '%s\\nuser: test\\n' '{TOKEN}' | pass insert -f -m NAME")).assert_success();
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("several lines");
    assert_credential_is_injected(&env, "pass, an entry with notes", "");

    env.run_shell("pass rm -f NAME").assert_success();
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("NAME is not in the password store");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn sops_decrypts_one_key() {
    let mut env = TestEnvironment::new();
    env.add_to_path(&install_conda_packages(&["go-sops=3.13"])).add_to_path(&install_conda_packages(&["age=1.3"]));
    env.memory_mib += 1024;
    let create_key = "mkdir -p ~/.config/sops/age && cd ~/.config/sops/age && age-keygen -o keys.txt";
    let encrypt = "sops encrypt --age $(age-keygen -y keys.txt) --filename-override secrets.yaml >~/secrets.yaml";
    env.run_shell(&format!("{create_key} && echo 'KEY: {TOKEN}' | {encrypt}")).assert_success();
    assert_credential_is_injected(&env, "sops", "");

    fs::remove_dir_all(env.home.join(".config/sops")).unwrap();
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("Failed to get the data key");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn a_secret_that_is_rotated_in_vault_is_renewed_and_outlives_the_server() {
    let mut env = TestEnvironment::new();
    env.add_to_path(&install_conda_packages(&["vault=2.0"]));
    env.memory_mib += 1024;
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = env.build_command("vault");
    command
        .args(["server", "-dev", &format!("-dev-listen-address={address}")])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut vault = BackgroundProcess(command.spawn().unwrap());
    Transcript::from_reader(vault.0.stdout.take().unwrap()).wait_for_text("Development mode should NOT be used");
    env.set_env("VAULT_ADDR", format!("http://{address}")).set_env("VAULT_MAX_RETRIES", "0");
    let store_secret = |value: &str| {
        let script = format!("vault kv put -mount=secret NAME 'KEY={value}'");
        wait_until("Vault to store the secret", || (env.run_shell(&script).code == Some(0)).then_some(()));
    };
    store_secret(TOKEN);
    let server = assert_credential_is_injected(&env, "Vault", "credential_ttl = '1s'");

    let rotated = "rotated-5be1d07c4a9e3f28";
    store_secret(rotated);
    let is_rotated = || server.list_requests().last().unwrap().get_header("authorization").ends_with(rotated);
    let send_request = || env.run_muse(["run", "api", "/"]).assert_success().assert_output_excludes(rotated);
    wait_until("the rotated secret", || {
        send_request();
        is_rotated().then_some(())
    });

    drop(vault);
    wait_until("a failed renewal", || send_request().stderr.contains("connection refused").then_some(()));
    assert!(is_rotated());
}
