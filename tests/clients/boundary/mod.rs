//! The pipeline, with pinned Python clients.

mod clients;
mod faults;
mod grpc;
mod upstream;

use crate::support::fixtures::boundary::*;
use crate::support::{BackgroundProcess, CommandOutput, MockServer, TOKEN, TestEnvironment};
use crate::tools;

const PYTHON_PACKAGES: [&str; 2] = ["requests==2.34.0", "websockets==15.0.1"];

/// Python for speaking to the proxy by hand.
const PRELUDE: &str = r#"
import base64, os, socket, ssl, sys, urllib.parse
KEY, PROXY = os.environ['API_KEY'], urllib.parse.urlsplit(os.environ['HTTPS_PROXY'])
CONTEXT = ssl.create_default_context()
def tunnel(host, version='1.1'):
    plain = socket.create_connection((PROXY.hostname, PROXY.port))
    login = base64.b64encode(f'{PROXY.username}:{PROXY.password}'.encode()).decode()
    plain.sendall(f'CONNECT {host}:443 HTTP/{version}\r\nProxy-Authorization: Basic {login}\r\n\r\n'.encode())
    assert b' 200 ' in plain.recv(999)
    return CONTEXT.wrap_socket(plain, server_hostname=host)
"#;

fn build_readable_tools_table() -> String {
    format!("[exec]\nreadable = [{:?}]", crate::support::get_tools_directory())
}

fn apply_with_python(env: &mut TestEnvironment, server: &MockServer, extra: &str) {
    env.add_to_path(&tools::install_python_packages(&PYTHON_PACKAGES))
        .apply_config(&build_config(server, &format!("{extra}\n{}", build_readable_tools_table())));
}

fn run_python(env: &TestEnvironment, script: &str) -> CommandOutput {
    env.run_muse(["exec", "--", "python", "-c", script])
}
