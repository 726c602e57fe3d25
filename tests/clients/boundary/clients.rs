//! Real clients under `muse exec`, against a server that accepts only a token they never see.

use super::*;
use crate::tools;

#[test]
fn curl_and_requests_call_with_a_token_that_they_never_hold() {
    let (mut env, server) = start_api("", require_token);
    apply_with_python(&mut env, &server, "");
    run_curl(&env, &format!("{BASE}/from-curl")).assert_success().assert_stdout_contains("served /v1/from-curl");
    let script = format!(
        "import os, requests
print(requests.get('{BASE}/from-requests', headers={{'Authorization': 'Bearer ' + os.environ['API_KEY']}}).text)
print(os.environ)"
    );
    run_python(&env, &script)
        .assert_success()
        .assert_stdout_contains("served /v1/from-requests")
        .assert_output_excludes(TOKEN);
    assert!(server.list_requests().iter().all(|request| !format!("{request:?}").contains("muse")));
}

#[test]
fn certificates_pass_the_strict_checks_of_python_3_13_over_connect_http_1_0() {
    let (mut env, server) = start_api("", require_token);
    apply_with_python(&mut env, &server, "");
    let script = format!(
        "{PRELUDE}
assert sys.version_info >= (3, 13) and ssl.create_default_context().verify_flags & ssl.VERIFY_X509_STRICT
tls = tunnel('{HOST}', version='1.0')
tls.sendall(f'GET /v1/x HTTP/1.0\\r\\nAuthorization: Bearer {{KEY}}\\r\\n\\r\\n'.encode())
print(tls.makefile().read())"
    );
    run_python(&env, &script).assert_success().assert_stdout_contains("served /v1/x");
}

#[test]
fn a_client_that_sends_everything_first_still_reads_its_refusal() {
    let (mut env, server) = start_api("", require_token);
    apply_with_python(&mut env, &server, "write = 'deny'");
    let script = format!("import requests; print(requests.post('{BASE}/x', data=bytes(30_000_000)).json()['error'])");
    assert_eq!(run_python(&env, &script).assert_success().stdout, "denied\n");
}

#[test]
fn a_websocket_is_a_write_and_its_messages_are_scrubbed() {
    let packages = tools::install_python_packages(&PYTHON_PACKAGES);
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).add_to_path(&packages);
    let script = "from websockets.sync.server import serve
def answer(socket):
    login = socket.request.headers['Authorization']
    for message in socket:
        socket.send(['got ' + message[:5] + ' ' + login[:20], login[20:], '!'])
        socket.send(bytes(200_000) + login.encode())
with serve(answer, '127.0.0.1', 0) as server:
    print(server.socket.getsockname()[1], flush=True)
    server.serve_forever()";
    let (_server, port) = BackgroundProcess::start(env.build_command("python").args(["-c", script]));
    let config = |extra: &str| {
        format!(
            "[network]\nresolve = {{ '{HOST}' = '127.0.0.1:{port}' }}\n[connectors.api]\nkind = 'http'
base_url = 'http://{HOST}'\nallow_http = true\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']\n{extra}\n{}",
            build_readable_tools_table()
        )
    };
    let client = format!(
        "import os
from websockets.sync.client import connect
with connect('ws://{HOST}/live', additional_headers={{'Authorization': 'Bearer ' + os.environ['API_KEY']}}) as socket:
    socket.send('hello' * 100_000)
    print(socket.recv())
    print(socket.recv()[200_000:].decode())"
    );
    env.apply_config(&config(""));
    run_python(&env, &client).assert_exit_code(1).assert_stderr_contains("403");
    env.apply_config(&config("allow = ['GET /live']"));
    let mask = "*".repeat(TOKEN.len());
    assert_eq!(run_python(&env, &client).assert_success().stdout, format!("got hello Bearer {mask}!\nBearer {mask}\n"));
}
