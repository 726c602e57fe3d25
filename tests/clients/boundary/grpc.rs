//! grpcio on both sides of the boundary.

use super::*;
use crate::support::build_http_connector;
use crate::support::server::issue_certificate;

#[test]
fn unary_and_streaming_calls_work_and_are_scrubbed() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).add_to_path(&tools::install_python_packages(&["grpcio==1.85.1"]));
    // grpcio starts many threads, and each stack counts against the limit.
    env.memory_mib += 1024;
    let (certificate, key) = issue_certificate(HOST);
    env.write_file("server.pem", certificate.pem());
    env.write_file("server.key", key.serialize_pem());
    env.write_file("peer.py", include_str!("grpc_peer.py"));
    let (_server, port) = BackgroundProcess::start(env.build_command("python").args(["peer.py", "server"]));
    let connector = build_http_connector(&format!("https://{HOST}"), "deny = ['POST /test.Echo/Denied']");
    let network = format!("[network]\nca_file = 'ca.pem'\nresolve = {{ '{HOST}' = '127.0.0.1:{port}' }}");
    env.apply_config(&format!("{network}\n{connector}{}", build_readable_tools_table()));
    env.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();

    let output = env.run_muse(["exec", "--", "python", "peer.py", "client"]).assert_success();
    let masked = format!("Bearer {}", "*".repeat(TOKEN.len()));
    let (unary, errors) = (format!("{masked} {masked}\n"), format!("NOT_FOUND {masked}\nPERMISSION_DENIED \n"));
    assert_eq!(output.stdout, format!("{unary}{unary}{errors}[0, 2, 1000000]\n6291456\n[] OK\n"));
}
