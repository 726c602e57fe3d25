//! Which level a machine gets, and what `doctor` says of it.

use super::*;
use crate::tools;

#[test]
fn doctor_reports_a_client_that_ignores_the_proxy() {
    let mut env = TestEnvironment::new();
    // Without this environment variable, Node's fetch ignores the proxy.
    let script = format!("#!/bin/sh\nunset NODE_USE_ENV_PROXY\nexec {}/node \"$@\"\n", tools::install_node().display());
    let wrapper = env.write_executable(env.home.join("bin/node"), script);
    env.allow_node_memory().add_to_path(&tools::install_node()).add_to_path(wrapper.parent().unwrap());
    let output = env.run_muse(["doctor", "--isolation", "landlock"]).assert_exit_code(1);
    assert!(
        output.stdout.lines().any(|line| line.starts_with("node fetch") && line.contains("HTTPS_PROXY")),
        "{output}"
    );
}
