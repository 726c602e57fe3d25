//! Services, proxies and clients that misbehave.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::*;
use crate::support::RunningProcess;
use crate::support::build_http_connector;
use crate::support::wire::{read_head, start_raw_server};

fn create_plain_environment(address: SocketAddr) -> TestEnvironment {
    TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), "write = 'allow'"))
}

/// Writes the file `large`, which is more than the sockets' buffers take.
fn write_large(env: &TestEnvironment) {
    std::fs::File::create(env.project.join("large")).unwrap().set_len(64 << 20).unwrap();
}

#[test]
fn a_refused_connection_names_the_host_and_the_cause() {
    // Bound and not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let env = create_plain_environment(address);
    write_large(&env);
    for call in [&["run", "api", "x"][..], &["run", "api", "PUT", "x", "-d", "@large"]] {
        env.run_muse(call)
            .assert_exit_code(1)
            .assert_stderr_contains(&format!("can't reach {address}"))
            .assert_stderr_contains("refused");
    }
}

#[test]
fn a_bad_certificate_gets_no_request() {
    let server = MockServer::start_tls(require_token);
    let env = TestEnvironment::with_config(&build_config(&server, "").replace("ca_file = \"ca.pem\"", ""));
    env.run_muse(["run", "api", "x"])
        .assert_exit_code(1)
        .assert_stderr_contains("can't reach api.example.com")
        .assert_stderr_contains("certificate")
        .assert_stderr_contains("ca_file");
    assert_eq!((server.count_connections(), server.list_requests().len()), (1, 0));

    // The issuer is trusted, and the certificate is for other addresses.
    let network = format!("[network]\nca_file = 'ca.pem'\nresolve = {{ '127.0.0.9' = '{}' }}", server.address);
    let env = TestEnvironment::with_config(&build_http_connector("https://127.0.0.9", &network));
    env.run_muse(["run", "api", "x"]).assert_exit_code(1).assert_stderr_contains("not valid for name");
    assert!(server.list_requests().is_empty());
}

#[test]
fn the_systems_roots_are_trusted() {
    let server = MockServer::start_tls(require_token);
    let mut env = TestEnvironment::with_config(&build_config(&server, "").replace("ca_file = \"ca.pem\"", ""));
    let roots = env.project.join("ca.pem");
    env.set_env("SSL_CERT_FILE", roots).run_muse(["run", "api", "x"]).assert_success().assert_stdout_contains("served");
}

#[test]
fn an_answer_that_comes_before_the_upload_ends_is_shown() {
    let env = create_plain_environment(start_raw_server(|_, mut socket| {
        socket.write_all(b"HTTP/1.1 413 Too Large\r\nconnection: close\r\ncontent-length: 7\r\n\r\ntoo big")?;
        io::copy(&mut socket, &mut io::sink()).map(drop)
    }));
    write_large(&env);
    env.run_muse(["run", "api", "PUT", "x", "-d", "@large"])
        .assert_exit_code(1)
        .assert_stdout_contains("too big")
        .assert_stderr_contains("413");
}

#[test]
fn an_upload_that_the_service_breaks_off_still_gets_its_answer_in_a_session() {
    let env = create_plain_environment(start_raw_server(|head, mut socket| {
        if head.starts_with("PUT /refused") {
            socket.write_all(b"HTTP/1.1 413 Too Large\r\nconnection: close\r\ncontent-length: 7\r\n\r\ntoo big")?;
            // Closing with bytes unread is a reset, which must not overtake the answer.
            thread::sleep(Duration::from_secs(1));
        }
        Ok(())
    }));
    write_large(&env);
    env.run_agent_script("muse run api PUT refused -d @large")
        .assert_exit_code(1)
        .assert_stdout_contains("too big")
        .assert_stderr_contains("413");
    env.run_agent_script("muse run api PUT dropped -d @large")
        .assert_exit_code(1)
        .assert_stderr_contains("can't reach")
        .assert_output_excludes("the session");
}

#[test]
fn a_refusal_is_shown_though_the_service_then_neither_reads_nor_closes() {
    let held = Mutex::new(Vec::new());
    let address = start_raw_server(move |_, mut socket| {
        socket.read_exact(&mut [0])?;
        socket.write_all(b"HTTP/1.1 413 Too Large\r\ncontent-length: 7\r\n\r\ntoo big")?;
        held.lock().unwrap().push(socket);
        Ok(())
    });
    let env = create_plain_environment(address);
    write_large(&env);
    let call = "muse run api PUT x -d @large --timeout 1m";
    for output in [env.run_shell(call), env.run_agent_script(call)] {
        output.assert_exit_code(1).assert_stdout_contains("too big").assert_stderr_contains("413");
    }
    let after_continue = r#"
import http.client, os, sys, urllib.parse
session = urllib.parse.urlsplit(os.environ['MUSE_SESSION'])
client = http.client.HTTPConnection(session.hostname, session.port, timeout=60)
headers = {'Muse-Session': os.environ['MUSE_SESSION_TOKEN'], 'Muse-Url': sys.argv[1], 'Expect': '100-continue'}
client.request('PUT', '/call', bytes(64 << 20), headers)
print(client.getresponse().read())"#;
    env.run_muse(["exec", "--", "python3", "-c", after_continue, &format!("http://{address}/x")])
        .assert_success()
        .assert_stdout_contains("too big");
}

#[test]
fn an_upload_goes_on_after_an_early_success() {
    let (arrived, arrival) = std::sync::mpsc::channel();
    let env = create_plain_environment(start_raw_server(move |_, mut socket| {
        socket.write_all(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n")?;
        let length = io::copy(&mut socket.take(64 << 20), &mut io::sink())?;
        arrived.send(length).map_err(io::Error::other)
    }));
    write_large(&env);
    let session = RunningProcess::start(env.build_muse_command([
        "exec",
        "--",
        "sh",
        "-c",
        "muse run api PUT x -d @large && cat",
    ]));
    assert_eq!(arrival.recv_timeout(Duration::from_secs(120)), Ok(64 << 20));
    session.wait_for_output().assert_success();
}

#[test]
fn a_hanging_service_is_left_at_the_timeout() {
    let env = create_plain_environment(start_raw_server(|_, mut socket| socket.read(&mut [0]).map(drop)));
    env.run_muse(["run", "api", "x", "--timeout", "1s"])
        .assert_exit_code(1)
        .assert_stderr_contains("did not answer in time");
}

#[test]
fn endless_headers_and_a_reply_that_is_not_http_are_errors() {
    let env = create_plain_environment(start_raw_server(|head, mut socket| {
        if head.starts_with("POST /noise") {
            return socket.write_all(format!("{TOKEN}\r\n\r\n").as_bytes());
        }
        socket.write_all(b"HTTP/1.1 200 OK\r\nX-Long: ")?;
        io::copy(&mut io::repeat(b'a').take(1 << 30), &mut socket).map(drop)
    }));
    env.run_muse(["run", "api", "POST", "endless"]).assert_exit_code(1).assert_stderr_contains("too large");
    env.run_muse(["run", "api", "POST", "noise"])
        .assert_exit_code(1)
        .assert_stderr_contains("can't reach")
        .assert_output_excludes(TOKEN);
}

#[test]
fn a_cut_body_fails_and_a_reason_phrase_is_not_passed_on() {
    let env = create_plain_environment(start_raw_server(|head, mut socket| {
        let framing = if head.contains("/sized") {
            "Content-Length: 99\r\n\r\n"
        } else {
            "Transfer-Encoding: chunked\r\n\r\n5\r\n"
        };
        socket.write_all(format!("HTTP/1.1 200 {TOKEN}\r\n{framing}begun").as_bytes())
    }));
    for path in ["sized", "chunked"] {
        env.run_muse(["run", "api", path])
            .assert_exit_code(1)
            .assert_stdout_contains("begu")
            .assert_stderr_contains("cut short");
    }
    let base = env.run_muse(["audit", "--json", "--verdict", "allow"]).parse_json_lines()[0]["host"]
        .as_str()
        .unwrap()
        .to_owned();
    run_curl(&env, &format!("-i http://{base}/sized"))
        .assert_exit_code(18)
        .assert_stdout_contains("200 OK")
        .assert_output_excludes(TOKEN);
}

#[test]
fn a_read_on_a_connection_that_the_service_has_dropped_goes_again_and_a_write_does_not() {
    let heads = Arc::new(Mutex::new(Vec::new()));
    let seen = heads.clone();
    let address = start_raw_server(move |head, mut socket| {
        seen.lock().unwrap().push(head[..6].to_owned());
        socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")?;
        let unanswered = read_head(&socket)?;
        seen.lock().unwrap().push(unanswered[..6].to_owned());
        Ok(())
    });
    let script = format!("curl -sS http://{address}/1 http://{address}/2; curl -sS -X PUT http://{address}/3");
    create_plain_environment(address)
        .run_agent_script(&script)
        .assert_success()
        .assert_stdout_contains("okok{\"error\":\"upstream\"");
    assert_eq!(*heads.lock().unwrap(), ["GET /1", "GET /2", "GET /2", "PUT /3"]);
}

#[test]
fn a_gzip_bomb_streams_under_a_memory_cap_and_a_closed_pipe_ends_it_quietly() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    member.write_all(&vec![0; 1 << 20]).unwrap();
    let bomb = member.finish().unwrap().repeat(4096);
    let (env, _server) =
        start_api("", move |_| MockResponse::from_body(bomb.clone()).with_header("content-encoding", "gzip"));
    let script = "ulimit -d 65536; set -o pipefail; muse run api bomb | head -c 100000000 | wc -c";
    let mut shell = env.build_command("bash");
    shell.args(["-c", script]);
    let output = crate::support::CommandOutput::from_command(shell, "").assert_success();
    assert_eq!((output.stdout.trim(), &*output.stderr), ("100000000", ""));
}

/// A company proxy that leads every CONNECT to `server`, answers plain requests itself, and keeps their heads.
fn company_proxy(server: SocketAddr) -> (SocketAddr, Arc<Mutex<Vec<String>>>) {
    let heads = Arc::new(Mutex::new(Vec::new()));
    let seen = heads.clone();
    let address = start_raw_server(move |head, mut client| {
        seen.lock().unwrap().push(head.to_owned());
        if !head.contains(&encode_base64("worker:p@ss")) {
            return client.write_all(b"HTTP/1.1 407 Login\r\n\r\n");
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        if head.starts_with("CONNECT") {
            let mut service = TcpStream::connect(server)?;
            let (mut from_client, mut to_service) = (client.try_clone()?, service.try_clone()?);
            thread::spawn(move || io::copy(&mut from_client, &mut to_service));
            io::copy(&mut service, &mut client)?;
        }
        Ok(())
    });
    (address, heads)
}

#[test]
fn a_company_proxy_carries_requests_unless_no_proxy_names_the_host() {
    let server = MockServer::start_tls(require_token);
    let (proxy, heads) = company_proxy(server.address);
    // Without a proxy this name leads to loopback, so a fault here can't send anything further.
    let authority = format!("api.localhost:{}", server.address.port());
    let mut env = TestEnvironment::with_config(&build_http_connector(
        &format!("https://{authority}"),
        "[network]\nca_file = 'ca.pem'",
    ));
    env.set_env("HTTPS_PROXY", format!("http://worker:p%40ss@{proxy}"));
    env.run_muse(["run", "api", "a"]).assert_success().assert_stdout_contains("served /a");
    run_curl(&env, &format!("--noproxy '' https://{authority}/b")).assert_success().assert_stdout_contains("served /b");
    env.run_agent_script("env").assert_success().assert_output_excludes("p%40ss");
    assert!(heads.lock().unwrap().iter().all(|head| head.starts_with(&format!("CONNECT {authority} "))));
    assert_eq!(heads.lock().unwrap().len(), 2);

    env.set_env("HTTPS_PROXY", format!("http://worker:wrong@{proxy}"));
    env.run_muse(["run", "api", "c"])
        .assert_exit_code(1)
        .assert_stderr_contains("status 407")
        .assert_output_excludes("wrong");
    env.set_env("NO_PROXY", "api.localhost")
        .run_muse(["run", "api", "d"])
        .assert_success()
        .assert_stdout_contains("served /d");
}

#[test]
fn plain_http_carries_a_credential_beyond_loopback_only_when_allowed() {
    let server = MockServer::start_plain(require_token);
    let (proxy, heads) = company_proxy(server.address);
    let base = format!("http://api.localhost:{}", server.address.port());
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).set_env("HTTP_PROXY", format!("http://worker:p%40ss@{proxy}"));
    env.write_file("muse.toml", build_http_connector(&base, ""));
    // Either the config or the request is refused.
    let applied = env.run_muse(["apply", "--yes"]);
    if applied.code == Some(0) { env.run_muse(["run", "api", "x"]).assert_exit_code(3) } else { applied }
        .assert_stderr_contains("allow_http");
    assert!(heads.lock().unwrap().is_empty());

    env.write_file("muse.toml", build_http_connector(&base, "allow_http = true"));
    env.run_muse(["apply", "--yes", "--rebind", "api"]).assert_success();
    env.run_muse(["run", "api", "x"]).assert_success();
    let head = heads.lock().unwrap().remove(0);
    assert!(head.starts_with(&format!("GET {base}/x ")) && head.contains(TOKEN), "{head}");
}

#[test]
fn a_client_that_leaves_frees_the_services_connection_and_is_audited() {
    let (closed, was_closed) = std::sync::mpsc::channel();
    let address = start_raw_server(move |_, mut socket| {
        socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nfirst\n")?;
        closed.send(socket.read(&mut [0])?).map_err(io::Error::other)
    });
    let env = create_plain_environment(address);
    let script = format!("curl -sN http://{address}/x & read _; kill $!; read _");
    let mut command = env.build_muse_command(["exec", "--", "sh", "-c", &script]);
    let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(agent.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    agent.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    assert_eq!(was_closed.recv().unwrap(), 0);
    agent.wait().unwrap();
    env.run_muse(["audit", "--json"]).assert_success().assert_stdout_contains("the client left");
}
