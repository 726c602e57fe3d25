//! muse's own commands, run by the agent.

use serde_json::json;

use super::*;

#[test]
fn calls_go_through_the_session() {
    let (env, _server) = start_service("");
    for level in ALL {
        level
            .run_shell(&env, "muse run api /; muse explain GET https://api.example.test/; muse status")
            .assert_success()
            .assert_stdout_contains("welcome");
        let stranger =
            level.run_shell(&env, "MUSE_SESSION_TOKEN=0000 muse run api /").assert_output_excludes("welcome");
        assert_ne!(stranger.code, Some(0));
    }
}

#[test]
fn what_a_person_decides_is_refused_inside() {
    let env = TestEnvironment::with_config(API);
    for level in CONFINING {
        for command in ["apply --yes", "grant api write", "approve 1", "secret list", "key show"] {
            level
                .run_shell(&env, &format!("muse {command}"))
                .assert_exit_code(3)
                .assert_stderr_contains("a person runs it outside");
        }
        // Forgetting the session leads only to an empty home.
        level
            .run_shell(
                &env,
                "unset MUSE_SESSION; muse apply --yes || true; muse grant api write --scope perpetual || true",
            )
            .assert_success();
        assert_eq!(env.run_muse(["grants", "--json"]).assert_success().stdout, "");
    }
}

#[test]
fn an_endpoint_of_another_version_is_refused_before_use() {
    let endpoint = MockServer::start_plain(|_| MockResponse::from_json(json!({ "protocol": 99 })));
    let env = TestEnvironment::with_config(&format!("{API}[exec]\nhost_ports = [{}]", endpoint.address.port()));
    let script = format!("MUSE_SESSION=http://{} muse run api POST /notes", endpoint.address);
    env.run_agent_script(&script).assert_exit_code(1).assert_stderr_contains("protocol 99");
    assert!(endpoint.list_requests().iter().all(|request| request.method == "GET"));
}
