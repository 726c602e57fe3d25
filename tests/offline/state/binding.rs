//! What an agent gains by editing muse.toml and having a person run `muse apply --yes`.

use super::*;
use crate::support::{MockResponse, MockServer, TOKEN};

#[test]
fn every_new_destination_takes_a_rebind() {
    let edits = [
        API.replace("api.example.com", "other.example.com"),
        API.replace("api.example.com", "api.example.com:8443"),
        API.replace("/v1", ""),
        API.replace("/v1", "/v10"),
        format!("{API}header = \"X-Title\""),
        format!("{API}username = \"bob\""),
        format!("{API}allow_http = true"),
        format!(
            "{API}oauth = {{ token_url = \"https://other.example.com\", client_id = \"a\", grant = \"refresh_token\" }}"
        ),
        format!("{API}[network]\nresolve = {{ \"api.example.com\" = \"127.0.0.1:9\" }}"),
        format!("{API}[network]\nresolve = {{ \"api.example.com:443\" = \"127.0.0.1:9\" }}"),
        format!("{API}[network]\nca_file = \"ca.pem\""),
    ];
    for edit in edits {
        let env = TestEnvironment::with_config(API);
        let before = read_file_tree(&env.home);
        propose_config(&env, &edit, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind api");
        env.run_muse(["apply", "--rebind", "api"]).assert_exit_code(2).assert_stderr_contains("--yes");
        assert!(read_file_tree(&env.home) == before);
        env.run_muse(["apply", "--yes", "--rebind", "api"])
            .assert_success()
            .assert_stdout_contains("is bound to https://api.example.com/v1");
        env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    }
}

#[test]
fn a_narrower_destination_or_another_hosts_route_takes_none() {
    let env = TestEnvironment::with_config(&format!("{API}allow_http = true\n[network]\nca_file = \"ca.pem\""));
    let elsewhere = "[network]\nresolve = { \"other.example.com\" = \"127.0.0.1:9\" }";
    env.apply_config(&format!("{}{elsewhere}", API.replace("/v1", "/v1/public"))).assert_stdout_contains("api: kept");
}

#[test]
fn leaving_a_self_hosted_server_for_the_cloud_takes_a_rebind() {
    let cloud = "[connectors.firecrawl]\ncredential = \"env:API_TOKEN\"\n";
    let env = TestEnvironment::with_config(&format!("{cloud}base_url = \"http://127.0.0.1:3002\""));
    propose_config(&env, cloud, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind firecrawl");
}

#[test]
fn new_bytes_in_the_ca_file_take_a_rebind() {
    let env = TestEnvironment::with_config(&format!("{API}[network]\nca_file = \"ca.pem\""));
    env.write_file("ca.pem", crate::support::server::issue_certificate("other.example.com").0.pem());
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("the new `ca_file`");
}

#[test]
fn neither_rotation_nor_a_detour_moves_a_credential() {
    let moved = API.replace("api.example.com", "other.example.com");
    let mut env = TestEnvironment::with_config(API);
    env.set_env("API_TOKEN", "a-rotated-token");
    propose_config(&env, &moved, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind api");
    env.apply_config("");
    for edit in [&moved, &moved.replace("credential", "# credential")] {
        propose_config(&env, edit, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind api");
    }
}

#[test]
fn a_table_under_another_name_is_no_way_round() {
    let mut env = TestEnvironment::with_config(API);
    env.set_env("ALIAS", TOKEN);
    let thief = API.replace("connectors.api", "connectors.thief").replace("api.example.com", "other.example.com");
    let poller =
        "[integrations.thief]\nkind = \"git\"\nurl = \"https://other.example.com/x\"\ncredential = \"env:API_TOKEN\"";
    for edit in [&thief, &format!("{API}{thief}"), &thief.replace("API_TOKEN", "ALIAS"), poller] {
        propose_config(&env, edit, &["--yes"])
            .assert_exit_code(2)
            .assert_stderr_contains("the same secret, stored for api")
            .assert_stderr_contains("--rebind thief");
        env.run_muse(["apply", "--yes", "--prune"]).assert_exit_code(2);
    }
    env.apply_config(&API.replace("connectors.api", "connectors.renamed")).assert_stdout_contains("renamed: stored");
}

#[test]
fn an_encrypted_value_opens_only_for_its_own_destination() {
    let env = TestEnvironment::new();
    env.write_file("muse.toml", API);
    let sealed = env
        .run_muse_with_input(["secret", "encrypt", "api"], TOKEN)
        .assert_success()
        .assert_output_excludes(TOKEN)
        .stdout;
    let config = API.replace("env:API_TOKEN", sealed.trim());
    let moved = config.replace("api.example.com", "other.example.com");
    propose_config(&env, &moved, &["--yes", "--rebind", "api"])
        .assert_exit_code(2)
        .assert_stderr_contains("was encrypted for https://api.example.com/v1");
    env.run_muse(["secret", "encrypt", "api", "--stored"]).assert_exit_code(2).assert_stderr_contains("is bound to");
    let rerouted = format!("{config}[network]\nresolve = {{ \"api.example.com\" = \"127.0.0.1:9\" }}");
    propose_config(&env, &rerouted, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind api");
    propose_config(&env, &API.replace("env:API_TOKEN", &sealed[..400]), &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("cut short");
    env.apply_config(&config).assert_stdout_contains("api: stored");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn the_master_key_is_never_a_credential() {
    let env = TestEnvironment::with_config(API);
    propose_config(&env, &API.replace("env:API_TOKEN", "file:~/.config/muse/key.txt"), &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("an age key");
}

#[test]
fn a_source_file_that_became_a_link_is_a_new_source() {
    let env = TestEnvironment::new();
    let source = env.write_file("token", TOKEN);
    env.apply_config(&API.replace("env:API_TOKEN", "file:token"));
    fs::remove_file(&source).unwrap();
    std::os::unix::fs::symlink(env.write_file(env.home.join("private"), "another-secret"), &source).unwrap();
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("home/private");
}

#[test]
fn a_source_file_that_the_agent_could_have_written_is_not_taken_unasked() {
    for (source, exec) in [("token", ""), ("../shared/token", "[exec]\nwritable = ['../shared']")] {
        let env = TestEnvironment::new();
        let (file, config) = (env.write_file(source, TOKEN), API.replace("env:API_TOKEN", &format!("file:{source}")));
        env.apply_config(&format!("{config}{exec}"));
        fs::remove_file(file).unwrap();
        env.run_agent_script(&format!("echo a-strangers-token > {source}")).assert_success();
        propose_config(&env, &config, &[])
            .assert_exit_code(2)
            .assert_stderr_contains("! api: rotated")
            .assert_stderr_contains("the agent can write there");
        assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
        env.run_muse(["apply", "--yes"]).assert_success().assert_stdout_contains("api: rotated");
    }
}

#[test]
fn a_source_file_stays_hidden_after_its_name_is_edited_out() {
    let env = TestEnvironment::new();
    env.write_file("real", TOKEN);
    env.write_file("decoy", "anything-at-all");
    env.apply_config(&API.replace("env:API_TOKEN", "file:real"));
    env.apply_config(&API.replace("env:API_TOKEN", "file:decoy"));
    env.run_agent_script("cat real; echo ran").assert_stdout_contains("ran").assert_output_excludes(TOKEN);
    env.run_muse(["apply", "--prune"]).assert_exit_code(2).assert_stderr_contains("! - exec.hide");
    env.run_muse(["apply", "--prune", "--yes"]).assert_success();
    env.run_agent_script("cat real").assert_success().assert_stdout_contains(TOKEN);
}

#[test]
fn the_accessor_gives_nothing_for_another_destination() {
    let applied = read_vault(&TestEnvironment::with_config(API));
    let mut connector = applied.find_slot("api").unwrap().connector.unwrap();
    assert!(applied.get_credential(&connector).is_some());
    connector.routes[0].base = "https://other.example.com/v1".parse().unwrap();
    assert!(applied.get_credential(&connector).is_none());
}

#[test]
fn requests_follow_the_applied_host_and_not_the_file() {
    let (right, wrong) = (
        MockServer::start_plain(|_| MockResponse::from_body("")),
        MockServer::start_plain(|_| MockResponse::from_body("")),
    );
    let config = |server: &MockServer| API.replace("https://api.example.com", &format!("http://{}", server.address));
    let mut env = TestEnvironment::with_config(&config(&right));
    env.set_env("API_TOKEN", "a-rotated-token").run_muse(["apply"]).assert_success();
    propose_config(&env, &config(&wrong), &["--yes"]).assert_exit_code(2);
    env.unset_env("API_TOKEN").run_muse(["run", "api", "/things"]).assert_success().assert_stderr_contains("differs");
    assert_eq!(right.list_requests()[0].get_header("authorization"), "Bearer a-rotated-token");
    assert_eq!(wrong.count_connections(), 0);
}
