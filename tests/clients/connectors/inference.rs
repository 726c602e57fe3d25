//! Inference that makes the provider act outside its own service, through the vendors' SDKs.

use serde_json::json;

use super::{Service, build_connector_table, install_sdks};
use crate::support::server::issue_certificate;
use crate::support::{BackgroundProcess, MockResponse, TOKEN, TestEnvironment};

#[test]
fn anthropics_sdk_needs_approval_for_web_fetch_and_a_rule_allows_mcp() {
    let tables = build_connector_table("anthropic", "allow = ['inference:mcp']");
    let anthropic = Service::new(&tables, &["api.anthropic.com"], |_| MockResponse::from_json(json!({})));
    anthropic.run_python(
        "import anthropic
def create_message(**options):
    anthropic.Anthropic().beta.messages.create(model='m', max_tokens=1, messages=[], **options)
create_message(tools=[{'type': 'web_search_20250305', 'name': 'web_search'}])
refused(lambda: create_message(tools=[{'type': 'web_fetch_20250910', 'name': 'web_fetch'}]))
create_message(mcp_servers=[{'type': 'url', 'name': 'a', 'url': 'https://mcp.example.com'}])",
    );
    assert_eq!(anthropic.list_request_lines().len(), 2);
    anthropic.env.run_muse(["approvals"]).assert_success().assert_stdout_contains("inference:fetch");
}

const SOCKET_SERVER: &str = "import json, ssl
from websockets.sync.server import serve
def handle_socket(socket):
    for message in socket:
        event = json.loads(message)
        with open('received', 'a') as log:
            print(event['model'], len(event['input']), file=log)
        socket.send(json.dumps({'type': 'response.completed'}))
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('server.pem')
with serve(handle_socket, '127.0.0.1', 0, ssl=tls, max_size=None) as server:
    print(server.socket.getsockname()[1], flush=True)
    server.serve_forever()";

const SOCKET_CLIENT: &str = "import json, os
from websockets.sync.client import connect
headers = {'Authorization': 'Bearer ' + os.environ['OPENAI_API_KEY']}
with connect('wss://api.openai.com/v1/responses', additional_headers=headers) as socket:
    def send_event(model, size, tool):
        event = json.dumps({'type': 'response.create', 'model': model, 'input': 'a' * size, 'tools': [tool]})
        socket.send([event[:-21], event[-21:]])
        print(socket.recv())
    send_event('plain', 6_000_000, {'type': 'function', 'name': 'mcp'})
    assert socket.ping().wait(60)
    send_event('code', 1, {'type': 'code_interpreter', 'container': 'cntr_1'})
    send_event('mcp', 200, {'type': 'mcp'})";

#[test]
fn each_client_message_on_the_responses_socket_is_evaluated() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).add_to_path(&install_sdks());
    let (certificate, key) = issue_certificate("api.openai.com");
    env.write_file("server.pem", certificate.pem() + &key.serialize_pem());
    let (_server, port) = BackgroundProcess::start(env.build_command("python").args(["-c", SOCKET_SERVER]));
    let network = format!("[network]\nca_file = 'ca.pem'\nresolve = {{ 'api.openai.com' = '127.0.0.1:{port}' }}");
    let readable = crate::support::get_tools_directory();
    env.apply_config(&build_connector_table(
        "openai",
        &format!("allow = ['inference:code']\n[exec]\nreadable = [{readable:?}]\n{network}"),
    ));
    let run_client = || env.run_muse(["exec", "--", "python", "-c", SOCKET_CLIENT]).assert_success();
    let read_received = || std::fs::read_to_string(env.project.join("received")).unwrap();

    run_client().assert_stdout_contains("approval_needed").assert_stdout_contains("muse approve");
    assert_eq!(read_received(), "plain 6000000\ncode 1\n");
    env.run_muse(["audit", "--json"]).assert_success().assert_stdout_contains("allow rule `inference:code`");
    let approval =
        env.run_muse(["approvals", "--json"]).assert_success().assert_stdout_contains("inference:mcp").parse_json();
    env.run_muse(["approve", approval["id"].as_str().unwrap()]).assert_success();
    run_client().assert_output_excludes("approval_needed");
    assert_eq!(read_received(), "plain 6000000\ncode 1\nplain 6000000\ncode 1\nmcp 200\n");
}
