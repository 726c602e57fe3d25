//! Services, proxies and clients that misbehave.

use super::*;

#[test]
fn five_thousand_idle_stalled_or_vanished_clients_hold_up_nobody() {
    let (mut env, server) = start_api("", require_token);
    apply_with_python(&mut env, &server, "");
    let script = format!(
        "{PRELUDE}
import resource, requests
resource.setrlimit(resource.RLIMIT_NOFILE, (6000, 6000))
held = [socket.create_connection((PROXY.hostname, PROXY.port)) for _ in range(4900)]
for stalled in held[:100]:
    stalled.sendall(b'CONNECT {HOST}:443 HT')
held += [tunnel('{HOST}') for _ in range(100)]
for stalled in held[-50:]:
    stalled.sendall(b'POST /v1/x HTTP/1.1\\r\\nContent-Length: 99\\r\\n\\r\\nbegun')
for vanished in held[::7]:
    vanished.close()
print(requests.get('{BASE}/x', headers={{'Authorization': 'Bearer ' + KEY}}).text)"
    );
    let mut shell = env.build_command("sh");
    shell.args(["-c", "ulimit -Sn 1024; exec muse exec --isolation none -- python -c \"$0\"", &script]);
    crate::support::CommandOutput::from_command(shell, "").assert_success().assert_stdout_contains("served /v1/x");
    assert_eq!(server.list_requests().len(), 1);
}
