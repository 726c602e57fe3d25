//! Token endpoints and identity checks that never finish, and logins that nobody completes.

use std::io::{self};

use super::*;

fn create_environment_at(url: &str) -> TestEnvironment {
    let oauth = format!("oauth = {{ token_url = '{url}/token', client_id = 'a', grant = 'client_credentials' }}");
    TestEnvironment::with_config(&format!(
        "[connectors.github]\nbase_url = '{url}'\ncredential = 'env:API_TOKEN'\n{}",
        build_http_connector(&format!("{url}/other"), &oauth)
    ))
}

/// Limit: a token endpoint's response
/// Limit: an identity check
#[test]
fn a_reply_that_never_ends_or_never_comes_is_given_up() {
    let endless =
        start_raw_server(|_, mut socket| write_until_closed(&mut socket, "HTTP/1.1 200 OK\r\n\r\n{\"a\":\"", "a"));
    let env = create_environment_at(&format!("http://{endless}"));
    env.run_muse(["run", "api", "x"]).assert_exit_code(1).assert_stderr_contains("over 64 KiB");
    env.run_muse(["verify", "github"]).assert_exit_code(1).assert_stderr_contains("longer than 1048576 bytes");

    let silent = start_raw_server(|_, mut socket| io::copy(&mut socket, &mut io::sink()).map(drop));
    let mut env = create_environment_at(&format!("http://{silent}"));
    env.set_clock_speed(50);
    env.run_muse(["run", "api", "x"]).assert_exit_code(1).assert_stderr_contains("did not answer in 30s");
}

/// Limit: a pause that a token endpoint names
#[test]
fn a_token_endpoint_that_asks_for_a_year_s_pause_is_asked_again() {
    let server = MockServer::start_plain(|_| {
        MockResponse::from_body("{}").with_status(429).with_header("retry-after", "31536000")
    });
    let url = format!("http://{}", server.address);
    let mut env = create_environment_at(&url);
    let move_clock = env.create_movable_clock();
    let agent = Agent::start(&env);
    for (offset, requests) in [("+0", 1), ("+13m", 1), ("+17m", 2)] {
        move_clock(offset);
        agent.get(&format!("{url}/other"));
        assert_eq!(server.list_requests().len(), requests, "at {offset}");
    }
}

/// Limit: waiting for the browser; for a device code
#[test]
fn a_device_code_that_nobody_types_is_given_up() {
    let server = MockServer::start_tls(|request| {
        let code = json!({ "verification_uri": "https://github.com/", "user_code": "A", "device_code": "device-code-1",
            "expires_in": u64::MAX, "interval": 1 });
        MockResponse::from_json(if request.get_path().ends_with("/code") {
            code
        } else {
            json!({ "error": "authorization_pending" })
        })
    });
    let mut env =
        TestEnvironment::with_config(&format!("[connectors.github]\n{}", server.build_network_table(&["github.com"])));
    let move_clock = env.create_movable_clock();
    let login = RunningProcess::start(env.build_muse_command(["login", "github", "--client-id", "a", "--no-browser"]));
    wait_until("it to ask for the token", || (server.list_requests().len() > 1).then_some(()));
    move_clock("+31m");
    login.wait_for_output().assert_exit_code(1).assert_stderr_contains("until the code expired");
}
