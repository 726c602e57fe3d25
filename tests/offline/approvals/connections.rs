//! WebSockets and tunnels that are open while a person takes back what allowed them.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};

use crate::support::RunningProcess;
use crate::support::Transcript;
use crate::support::{TestEnvironment, wait_until};

/// Opens a connection for each line that it is given, and tells when each ends. `ping` uses an open one.
const AGENT: &str = r#"
import base64, os, socket, sys, threading, urllib.parse
proxy = urllib.parse.urlsplit(os.environ['HTTPS_PROXY'])
login = base64.b64encode(f'{proxy.username}:{proxy.password}'.encode()).decode()
connections = {}
def say(text):
    os.write(1, f'{text}\n'.encode())
def listen(name):
    while connections[name].recv(99):
        say(f'{name} answers')
    del connections[name]
    say(f'{name} closed')
for line in sys.stdin:
    verb, name = line.split()
    if verb == 'ping':
        connections[name].sendall(b'\x81\x01\n')
        continue
    start = f'CONNECT {name}.example.com:5432' if verb == 'tunnel' else f'GET http://api.example.com/{name}'
    upgrade = f"Connection: Upgrade\r\nUpgrade: websocket\r\nAuthorization: Bearer {os.environ['API_KEY']}\r\n"
    connection = socket.create_connection((proxy.hostname, proxy.port))
    connection.sendall(f'{start} HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n{upgrade}\r\n'.encode())
    status = connection.recv(9999).split()[1].decode()
    if status != '403':
        connections[name] = connection
        threading.Thread(target=listen, args=[name], daemon=True).start()
    say(f'{name} got {status}')
"#;

/// Accepts any WebSocket, and echoes what isn't HTTP.
fn echo_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let serve = |mut stream: &std::net::TcpStream| {
        for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
            let _ = stream.write_all(match &line[..] {
                b"\r" => b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
                b"\x81\x01" => b"\x81\x01\n",
                _ => b"",
            });
        }
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || serve(&stream));
        }
    });
    address
}

struct Agent {
    env: TestEnvironment,
    network: String,
    process: RunningProcess,
    transcript: Transcript,
}

const API: &str = "[connectors.api]\nkind = 'http'\nbase_url = 'http://api.example.com'\nallow_http = true
credential = 'env:API_TOKEN'\nenv = ['API_KEY']\n";

impl Agent {
    fn start(config: &str, flags: &[&str]) -> Self {
        let address = echo_server();
        let resolve = ["api", "one", "two"].map(|name| format!("'{name}.example.com' = '{address}'")).join(", ");
        let network = format!("[network]\nresolve = {{ {resolve} }}\n");
        let env = TestEnvironment::with_config(&format!("{network}{config}"));
        let mut process =
            RunningProcess::start(env.build_muse_command([&["exec"], flags, &["--", "python3", "-c", AGENT]].concat()));
        let transcript = Transcript::from_reader(process.get_child().stdout.take().unwrap());
        Self { env, network, process, transcript }
    }

    fn apply_config(&self, config: &str) {
        self.env.apply_config(&format!("{}{config}", self.network));
    }

    #[track_caller]
    fn does(&mut self, verb: &str, name: &str, outcome: &str) {
        writeln!(self.process.get_child().stdin.as_mut().unwrap(), "{verb} {name}").unwrap();
        self.transcript.wait_for_text(&format!("{name} {outcome}"));
    }

    #[track_caller]
    fn loses(&mut self, name: &str, reason: &str) {
        self.transcript.wait_for_text(&format!("{name} closed"));
        wait_until(reason, || self.env.run_muse(["audit", "--json"]).stdout.contains(reason).then_some(()));
    }
}

/// Limit: a request, a WebSocket or a tunnel that is no longer allowed
#[test]
fn a_tunnel_closes_when_its_rule_goes() {
    let mut agent =
        Agent::start(&format!("{API}[egress]\ntunnel = ['one.example.com:5432', 'two.example.com:5432']"), &[]);
    agent.does("tunnel", "one", "got 200");
    agent.does("tunnel", "two", "got 200");
    agent.does("ping", "one", "answers");
    agent.apply_config("[egress]\ntunnel = ['two.example.com:5432']");
    agent.loses("one", "its egress rule no longer applies");
    let records = agent.env.run_muse(["audit", "--json"]).parse_json_lines();
    let closed = records.iter().find(|record| record["error"].is_string()).unwrap();
    assert!(closed["bytes"].as_u64() > Some(0), "{closed}");
    agent.does("ping", "two", "answers");
}

#[test]
fn a_websocket_closes_when_its_rule_its_credential_or_its_connector_goes() {
    let allowing = format!("{API}allow = ['GET /b', 'GET /c']\n");
    let mut agent = Agent::start(&format!("{API}write = 'allow'"), &["--grant", "api:GET /granted room=1"]);
    for name in ["a", "b", "c", "granted?room=1"] {
        agent.does("socket", name, "got 101");
    }
    agent.apply_config(&allowing);
    agent.loses("a", "no longer allowed: the default for writes");
    agent.apply_config(&format!("{allowing}deny = ['GET /b']"));
    agent.loses("b", "no longer allowed: deny rule");
    agent.does("ping", "c", "answers");
    agent.does("ping", "granted?room=1", "answers");
    agent.env.run_muse(["secret", "remove", "api"]).assert_success();
    agent.loses("c", "its credential was removed");

    agent.apply_config(&allowing);
    agent.does("socket", "b", "got 101");
    agent.apply_config("");
    agent.loses("b", "its connector was removed");
}

#[test]
fn a_websocket_closes_when_its_grant_or_its_approval_is_revoked() {
    let mut agent = Agent::start(API, &[]);
    agent.does("socket", "approved", "got 403");
    let asked = agent.env.run_muse(["approvals", "--json"]).assert_success().parse_json();
    agent.env.run_muse(["approve", asked["id"].as_str().unwrap()]).assert_success();
    agent.does("socket", "approved", "got 101");
    agent.does("socket", "approved", "got 403");

    let grant =
        agent.env.run_muse(["grant", "api", "write", "--scope", "perpetual", "--json"]).assert_success().parse_json();
    agent.does("socket", "granted", "got 101");
    agent.env.run_muse(["revoke", grant["id"].as_str().unwrap()]).assert_success();
    agent.loses("granted", "was revoked");

    agent.does("ping", "approved", "answers");
    agent.env.run_muse(["grants"]).assert_success().assert_stdout_contains("write on the open WebSocket /approved");
    agent.env.run_muse(["revoke", "api"]).assert_success();
    agent.transcript.wait_for_text("approved closed");
}

#[test]
fn a_websocket_that_has_closed_leaves_no_grant() {
    let mut agent = Agent::start(API, &[]);
    agent.env.run_muse(["grant", "api", "write"]).assert_success();
    agent.does("socket", "once", "got 101");
    agent.env.run_muse(["grants"]).assert_success().assert_stdout_contains("/once");
    agent.apply_config(&format!("{API}write = 'deny'"));
    agent.loses("once", "no longer allowed");
    wait_until("the grant to go", || {
        agent.env.run_muse(["grants", "--json"]).assert_success().stdout.is_empty().then_some(())
    });
}
