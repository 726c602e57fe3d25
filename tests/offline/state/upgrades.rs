//! A credential that was stored by a muse whose catalogue lacked one of the vendor's hosts.

use muse::credential::Destination;
use muse::secret::Secret;
use muse::vault::source;

use super::*;
use crate::support::{MockResponse, MockServer, TOKEN};

const OLD_HOST: &str = "api.github.com";
const NEW_HOST: &str = "uploads.github.com";

fn github(server: &MockServer, credential: &str) -> String {
    format!(
        "{}[connectors.github]\ncredential = '{credential}'",
        server.build_network_table(&[OLD_HOST, NEW_HOST, "github.com"])
    )
}

/// Its `resolve` entry stays, so that nothing but the missing place holds the credential back.
fn without_the_new_host(destination: &Destination) -> Destination {
    let mut stored = serde_json::to_value(destination).unwrap();
    stored["places"].as_array_mut().unwrap().retain(|place| !place.to_string().contains(NEW_HOST));
    serde_json::from_value(stored).unwrap()
}

/// The hosts that get the credential when the agent tries both.
fn reached(env: &TestEnvironment, server: &MockServer) -> Vec<String> {
    let earlier = server.list_requests().len();
    let urls = format!("https://{OLD_HOST}/user https://{NEW_HOST}/user");
    let output =
        env.run_agent_script(&format!("curl -sS -H \"Authorization: Bearer $GITHUB_TOKEN\" {urls}")).assert_success();
    let requests = server.list_requests().split_off(earlier);
    assert!(requests.iter().all(|request| request.get_header("authorization").contains(TOKEN)));
    assert_eq!(output.stdout.contains("muse apply --rebind github"), requests.len() == 1, "{output}");
    let explained =
        env.run_muse(["explain", "--json", "GET", &format!("https://{NEW_HOST}/user")]).assert_success().parse_json();
    assert_eq!(explained["verdict"], if requests.len() == 1 { "deny" } else { "allow" });
    requests.into_iter().map(|request| request.host).collect()
}

fn only_a_rebind_adds_the_host(env: &TestEnvironment, server: &MockServer) {
    assert_eq!(reached(env, server), [OLD_HOST]);
    env.run_muse(["apply", "--yes"])
        .assert_success()
        .assert_stdout_contains(NEW_HOST)
        .assert_stdout_contains("--rebind github")
        .assert_stderr_contains("Nothing to change");
    env.run_muse(["secret", "encrypt", "github", "--stored"]).assert_success().assert_output_excludes(NEW_HOST);
    assert_eq!(reached(env, server), [OLD_HOST]);
    env.run_muse(["apply", "--rebind", "github"]).assert_exit_code(2).assert_stderr_contains(NEW_HOST);
    env.run_muse(["apply", "--rebind", "github", "--yes"]).assert_success().assert_stdout_contains("github: rebound");
    env.run_muse(["apply"]).assert_success().assert_output_excludes("--rebind");
    assert_eq!(reached(env, server), [OLD_HOST, NEW_HOST]);
}

#[test]
fn a_stored_credential_keeps_its_hosts_and_gains_none() {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let env = TestEnvironment::with_config(&github(&server, "env:API_TOKEN"));
    let stored_earlier = open_project(&env).update(|applied| {
        let binding = applied.bindings.get_mut("github").unwrap();
        binding.destination = without_the_new_host(&binding.destination);
        Ok(())
    });
    stored_earlier.unwrap();
    only_a_rebind_adds_the_host(&env, &server);
}

#[test]
fn an_encrypted_value_keeps_its_hosts_and_gains_none() {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let env = TestEnvironment::with_config(&github(&server, "env:API_TOKEN"));
    let destination = without_the_new_host(&read_vault(&env).bindings["github"].destination);
    let recipient = open_project(&env).get_key().unwrap().recipient();
    let sealed = source::encrypt_reference(Secret::new(TOKEN), destination, vec![recipient]).unwrap();
    fs::remove_dir_all(env.get_state_directory()).unwrap();
    env.apply_config(&github(&server, &sealed.to_string())).assert_stdout_contains("github: stored");
    only_a_rebind_adds_the_host(&env, &server);
}
