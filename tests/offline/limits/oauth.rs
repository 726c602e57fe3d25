//! Token endpoints and identity checks that never finish, and logins that nobody completes.

use std::io::Write;

use super::*;

/// Limit: what is pasted into a login
#[test]
fn an_endless_paste_leaves_a_login_waiting_for_its_browser() {
    let env = TestEnvironment::with_config("[connectors.gmail]");
    env.write_file("client.json", r#"{"installed":{"client_id":"a","client_secret":"client-secret-1"}}"#);
    let mut login = RunningProcess::start(env.build_muse_command([
        "login",
        "gmail",
        "--client-file",
        "client.json",
        "--no-browser",
    ]));
    let mut said = crate::support::Transcript::from_reader(login.get_child().stderr.take().unwrap());
    login.get_child().stdin.as_mut().unwrap().write_all(&[b'a'; (1 << 20) + 1]).unwrap();
    said.wait_for_text("no more of it is read");
    assert!(login.get_child().try_wait().unwrap().is_none());
}
