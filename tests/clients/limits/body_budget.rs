//! The memory that all inspected bodies of a session share.

use super::*;
use crate::support::environment::MUSE;
use crate::tools;

const MAX_RESIDENT_MIB: u64 = 256;

fn read_peak_resident_mib(session: &mut RunningProcess) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", session.get_child().id())).unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    kibibytes.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024
}

#[track_caller]
fn assert_unfinished_bodies_fit(protocol: &str, connection_count: usize) {
    let server = MockServer::start_tls(|_| MockResponse::from_body("forwarded"));
    // The large bodies are evaluated and then exceed this limit, so that the server needn't store 800 MiB.
    let table = build_http_connector("https://api.example.com", "graphql = '/graphql'\nrate_limit = '12/h'");
    let env = TestEnvironment::with_config(&(table + &server.build_network_table(&["api.example.com"])));
    env.write_file("client.mjs", include_str!("unfinished_bodies.mjs"));
    let mut command = env.build_command(MUSE);
    command.args(["exec", "--isolation", "none", "--"]).arg(tools::install_node().join("node"));
    command.args(["client.mjs", protocol, &connection_count.to_string()]);
    let mut session = RunningProcess::start(command);
    let lines = BufReader::new(session.get_child().stdout.as_mut().unwrap()).lines().take(3);
    let lines: Vec<_> = lines.map(Result::unwrap).collect();
    assert_eq!(lines, ["200", "200", "10"], "{}", session.wait_for_output());
    let peak_mib = read_peak_resident_mib(&mut session);
    println!("peak resident memory over {connection_count} {protocol} connections: {peak_mib} MiB");
    assert!(peak_mib < MAX_RESIDENT_MIB);
    assert!(server.list_requests()[2..].iter().all(|request| request.body.len() == 4 << 20));
}

/// Limit: memory for inspected bodies
#[test]
fn unfinished_graphql_bodies_share_one_budget_over_http1() {
    assert_unfinished_bodies_fit("http/1.1", 200);
}

#[test]
fn unfinished_graphql_bodies_share_one_budget_over_one_http2_connection() {
    assert_unfinished_bodies_fit("h2", 1);
}

#[test]
fn unfinished_graphql_bodies_share_one_budget_over_many_http2_connections() {
    assert_unfinished_bodies_fit("h2", 200);
}
