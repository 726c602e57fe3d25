//! Names, loopback services, tunnels, and the agent's own servers.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use super::*;
use crate::support::{RunningProcess, Transcript, wait_until};

#[test]
fn only_allowed_names_resolve() {
    let env = TestEnvironment::with_config(&format!("{API}[egress]\nread = ['*.docs.test']"));
    for level in CONFINING {
        let output = level.run_shell(&env, "getent hosts api.example.test a.docs.test; ! getent hosts data.other.test");
        output
            .assert_success()
            .assert_stdout_contains("127.77.0.1")
            .assert_stderr_contains("refused to look up data.other.test")
            .assert_stderr_contains("\n    muse allow data.other.test");
    }
}

#[test]
fn a_loopback_connector_and_the_agents_own_server_both_work() {
    let server = MockServer::start_plain(require_token);
    let env =
        TestEnvironment::with_config(&API.replace("https://api.example.test", &format!("http://{}", server.address)));
    let call = format!(r#"curl -fsS -H "Authorization: Bearer $API_TOKEN" http://{}/"#, server.address);
    let own = r#"
import http.server as h, socket, threading, urllib.request
with socket.socket() as seeker:
    seeker.bind(("", 0))
    port = seeker.getsockname()[1]
server = h.HTTPServer(("", port), h.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://localhost:{port}/").read())"#;
    for level in ALL {
        level.run_shell(&env, &call).assert_success().assert_stdout_contains("welcome");
        level.run_python(&env, own).assert_success().assert_stdout_contains("muse.toml");
    }
    for level in CONFINING {
        level.run_shell(&env, &format!("{call} -X POST")).assert_exit_code(22).assert_stderr_contains("403");
    }
}

#[test]
fn the_agent_reaches_its_own_unix_sockets() {
    let env = TestEnvironment::with_config(API);
    let script = r#"
import os, socket
for name in ("own.sock", "\0" + os.getcwd()):
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind(name)
    server.listen()
    client.connect(name)
    client.send(b"hi")
    assert server.accept()[0].recv(2) == b"hi"
os.remove("own.sock")"#;
    for level in [NAMESPACES, LANDLOCK, LANDLOCK_OF_LINUX_6_8] {
        level.run_python(&env, script).assert_success();
    }
}

#[test]
fn host_ports_open_just_those_ports() {
    let [open, closed] = [(); 2].map(|()| MockServer::start_plain(|_| MockResponse::from_body("rows")));
    let env = TestEnvironment::with_config(&format!("[exec]\nhost_ports = [{}]", open.address.port()));
    for level in CONFINING {
        level
            .run_shell(&env, &format!("curl -sS localhost:{}", open.address.port()))
            .assert_success()
            .assert_stdout_contains("rows");
        level.run_shell(&env, &format!("curl -sS localhost:{}", closed.address.port())).assert_exit_code(7);
    }
    assert_eq!(closed.count_connections(), 0);
}

#[test]
fn publish_ports_show_the_agents_server() {
    for level in CONFINING {
        // Held on another address, the port is given to nobody who asks for a free one on all.
        let reserved = TcpListener::bind("127.0.0.9:0").unwrap();
        let port = reserved.local_addr().unwrap().port();
        let env = TestEnvironment::with_config(&format!("[exec]\npublish_ports = [{port}]"));
        let script = format!(
            "import socket\nserver = socket.create_server(('', {port}))\nopen('ready', 'w')\n\
             client = server.accept()[0]\nclient.sendall(client.makefile('rb').read().upper())\nclient.close()\ninput()"
        );
        let mut agent = level
            .build_command(&env, &["python3", "-c", &script])
            .stdin(Stdio::piped())
            .env_remove("API_TOKEN")
            .spawn()
            .unwrap();
        wait_until("the server", || env.project.join("ready").exists().then_some(()));
        let mut browser = TcpStream::connect(("127.0.0.1", port)).unwrap();
        browser.write_all(b"page").and_then(|()| browser.shutdown(std::net::Shutdown::Write)).unwrap();
        let mut page = String::new();
        browser.read_to_string(&mut page).unwrap();
        assert_eq!(page, "PAGE");
        agent.stdin.take().unwrap().write_all(b"\n").unwrap();
        assert!(agent.wait().unwrap().success());
    }
}

#[test]
fn runs_share_a_published_port() {
    let reserved = TcpListener::bind("127.0.0.9:0").unwrap();
    let port = reserved.local_addr().unwrap().port();
    let env = TestEnvironment::with_config(&format!("{API}[exec]\npublish_ports = [{port}]"));
    let start_server = |name: &str| {
        let script = format!(
            "import socket, sys, threading\nserver = socket.create_server(('', {port}))\n\
             def serve():\n    while True: server.accept()[0].sendall(b'{name}')\n\
             threading.Thread(target=serve, daemon=True).start()\nprint('ready', file=sys.stderr)\n\
             input()\nserver.shutdown(socket.SHUT_RD)\ninput()"
        );
        let mut run = RunningProcess::start(NAMESPACES.build_command(&env, &["python3", "-c", &script]));
        let mut stderr = Transcript::from_reader(run.get_child().stderr.take().unwrap());
        stderr.wait_for_text("ready");
        (run, stderr)
    };
    let fetch_name = || io::read_to_string(TcpStream::connect(("127.0.0.1", port)).ok()?).ok();

    let idle_run = PausedRun::start(NAMESPACES, &env, "", "");
    let (mut first, _first_stderr) = start_server("first");
    assert_eq!(fetch_name().unwrap(), "first");
    assert_eq!(NAMESPACES.run(&env, &["true"]).assert_success().stderr, "");
    let (_second, second_stderr) = start_server("second");
    wait_until("the note", || second_stderr.get_text().find(&format!("can't publish port {port}")));
    first.get_child().stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    wait_until("the second server", || fetch_name().filter(|name| name == "second"));
    idle_run.resume().assert_success();
}

#[test]
fn landlock_reports_a_connection_that_bypasses_the_proxy() {
    let (env, server) = start_service("");
    let output = LANDLOCK.run_shell(&env, "curl -sS --noproxy '*' https://api.example.test").assert_exit_code(7);
    output.assert_stderr_contains("port 443 of an allowed host: at `landlock` a program must use HTTPS_PROXY");
    assert_eq!(server.count_connections(), 0);
}

#[test]
fn each_tunnel_leads_to_its_own_target_without_a_proxy() {
    let [one, two] = ["one", "two"].map(|name| MockServer::start_plain(move |_| MockResponse::from_body(name)));
    let env = TestEnvironment::with_config(&format!(
        "[egress]\ntunnel = ['one.test:5432', 'two.test:5432', '{1}']\n\
         [network]\nresolve = {{ 'one.test:5432' = '{0}', 'two.test:5432' = '{1}' }}",
        one.address, two.address
    ));
    for level in CONFINING {
        let direct = level.run_shell(&env, "curl -sS --noproxy '*' one.test:5432 two.test:5432");
        assert_eq!(direct.assert_success().stdout, "onetwo");
        assert_eq!(
            level.run_shell(&env, &format!("curl -sSp one.test:5432 {}", two.address)).assert_success().stdout,
            "onetwo"
        );
    }
}

#[test]
fn a_service_named_by_its_address_is_stood_in_for() {
    let server = MockServer::start_plain(|_| MockResponse::from_body("rows"));
    let config = "[egress]\ntunnel = ['192.0.2.7:5432']\n[network]\nresolve = { '192.0.2.7:5432' = 'SERVER' }";
    let env = TestEnvironment::with_config(&config.replace("SERVER", &server.address.to_string()));
    // The address is the sandbox's own, and the check makes sure of that before anything is sent.
    let script = "import socket, urllib.request as r\nsocket.socket().bind(('192.0.2.7', 0))\n\
        print(r.build_opener(r.ProxyHandler({})).open('http://192.0.2.7:5432').read())";
    NAMESPACES.run_python(&env, script).assert_success().assert_stdout_contains("rows");
}
