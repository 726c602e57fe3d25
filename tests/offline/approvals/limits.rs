//! What stops a runaway loop.

use super::fixture::{Fixture, HELLO, build_curl_command};
use crate::support::wait_until;

#[test]
fn a_rate_limit_holds_across_processes() {
    let fixture = Fixture::new("rate_limit = '5/h'");
    let racers: Vec<_> = (0..12).map(|_| fixture.start(&["run", "api", "GET", "/items"])).collect();
    let passed =
        racers.into_iter().map(|racer| racer.wait_for_output()).filter(|output| output.code == Some(0)).count();
    assert_eq!((passed, fixture.count_requests()), (5, 5));

    let reply = fixture.start_session().run(&build_curl_command("/items", "-i")).to_lowercase();
    assert!(reply.contains(" 429") && reply.contains("retry-after: 3"), "{reply}");
    assert_eq!(fixture.list_json(&["audit", "--verdict", "deny"]).len(), 8);
    fixture.run_muse(["run", "slack", "GET", "auth.test"]).assert_success();
}

#[test]
fn a_rate_limit_refills() {
    let fixture = Fixture::new("rate_limit = '1/s'");
    fixture.get("/items").assert_success();
    wait_until("room for another request", || (fixture.get("/items").code == Some(0)).then_some(()));
}

#[test]
fn a_request_over_the_rate_does_not_use_up_a_grant() {
    let fixture = Fixture::new("rate_limit = '1/h'");
    fixture.get("/items").assert_success();
    fixture.run_muse(["grant", "api", "write"]).assert_success();
    fixture.post("/items", "1").assert_exit_code(3);
    assert_eq!(fixture.list_json(&["grants"]).len(), 1);
}

#[test]
fn a_request_that_is_only_asked_does_not_count_against_the_rate() {
    let fixture = Fixture::new("rate_limit = '1/h'");
    fixture.post("/items", "1").assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.post("/items", "1").assert_success();
    fixture.get("/items").assert_exit_code(3);
}

/// Limit: pending requests
#[test]
fn the_queue_is_capped_and_one_connector_cannot_fill_it() {
    let fixture = Fixture::new("");
    fixture.start_session().run(&build_curl_command("/items/[1-60]", "-d 1 --no-globoff"));
    assert_eq!(fixture.list_pending().len(), 50);
    fixture.post("/more", "1").assert_stderr_contains("muse approvals");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    assert_eq!((fixture.list_pending().len(), fixture.count_requests()), (51, 0));
}

/// Limit: pending requests
#[test]
fn many_connectors_share_one_cap_on_the_queue() {
    let table = |name| format!("[connectors.c{name}]\nkind = 'http'\nbase_url = 'https://other.example.com/{name}'\n");
    let fixture = Fixture::new(&(1..=6).map(table).collect::<String>());
    fixture.start_session().run("curl -s -d 1 'https://other.example.com/[1-6]/[1-60]'");
    assert_eq!((fixture.list_pending().len(), fixture.count_requests()), (200, 0));
}

/// Begins two uploads of 8 GiB each, and prints the first answer. It hangs up when `done` appears.
const TWO_UPLOADS: &str = r#"
import base64, http.client, os, select, time, urllib.parse
proxy = urllib.parse.urlsplit(os.environ['HTTPS_PROXY'])
login = base64.b64encode(f'{proxy.username}:{proxy.password}'.encode()).decode()
uploads = {}
for _ in range(2):
    upload = http.client.HTTPConnection(proxy.hostname, proxy.port)
    headers = {'Proxy-Authorization': f'Basic {login}', 'Content-Length': str(8 << 30)}
    upload.request('PUT', 'https://api.example.com/v1/big', bytes(6 << 20), headers)
    uploads[upload.sock] = upload
answered, _, _ = select.select(uploads, [], [], 60)
print(uploads[answered[0]].getresponse().read(), flush=True)
os.close(1)
while not os.path.exists('done'):
    time.sleep(0.01)
"#;

/// Limit: bodies that wait for an approval
#[test]
fn the_bodies_that_wait_share_one_cap_on_disk() {
    let fixture = Fixture::new("");
    fixture.write_file("uploads.py", TWO_UPLOADS);
    let mut session = fixture.start_session();
    let answer = session.run("echo $(python3 uploads.py &)");
    assert!(answer.contains("would take over 8 GiB"), "{answer}");
    let mut chunked = || session.run(&format!("head -c 20000000 /dev/zero | {}", build_curl_command("/small", "-T -")));
    assert!(chunked().contains("would take over 8 GiB"));
    fixture.write_file("done", "");
    wait_until("the room to be given back", || chunked().contains("approval_needed").then_some(()));
    assert_eq!(fixture.count_requests(), 0);
}
