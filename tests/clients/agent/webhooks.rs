use serde_json::json;

use super::serving::*;
use crate::support::{CommandOutput, TestEnvironment};
use crate::tools;

#[test]
fn old_signatures_are_forgotten_and_stay_refused_when_the_clock_is_set_back() {
    let mut env =
        create_environment(&(build_webhook_table("deploys", UNLIMITED) + "[retention]\nobservations = '1d'\n"));
    let (serving, old) = (
        ServeProcess::start(&env),
        build_post_request("deploys", &build_signature_headers(KEY, get_unix_time() - 1, b"old"), b"old"),
    );
    assert_eq!(serving.request_status(&old), 202);
    (0..1000).for_each(|number| serving.deliver_webhook("deploys", number.to_string()));
    drop(serving);
    let database = rusqlite::Connection::open(env.get_state_directory().join("state.db")).unwrap();
    let remembered = || database.query_row("SELECT count(*) FROM seen", [], |row| row.get::<_, i64>(0)).unwrap();
    for (offset, count) in [("+12h", 1001), ("+3d", 1000)] {
        env.set_clock(offset);
        env.run_muse(["poll"]).assert_success();
        assert_eq!(remembered(), count, "at {offset}");
    }
    env.set_clock("+0");
    let serving = ServeProcess::start(&env);
    assert_eq!(serving.request_status(&old), 401);
    serving.deliver_webhook("deploys", "new");
}

#[test]
fn a_short_retention_gets_no_delivery_refused_that_is_still_fresh() {
    let polled = "[integrations.notes]\nkind = 'folder'\npath = '.'\n";
    let mut env = create_environment(
        &(build_webhook_table("deploys", UNLIMITED) + polled + "[retention]\nobservations = '1m'\n"),
    );
    let (serving, start) = (ServeProcess::start(&env), get_unix_time());
    assert_eq!(
        serving.request_status(&build_post_request(
            "deploys",
            &build_signature_headers(KEY, start - 1, b"first"),
            b"first"
        )),
        202
    );
    (0..1000).for_each(|number| serving.deliver_webhook("deploys", number.to_string()));
    env.set_clock("+2m");
    env.run_muse(["poll", "--force"]).assert_success();
    assert_eq!(
        serving.request_status(&build_post_request(
            "deploys",
            &build_signature_headers(KEY, start - 2, b"late"),
            b"late"
        )),
        202
    );
}

#[test]
fn the_standard_webhooks_library_s_signer_is_accepted() {
    let mut env = TestEnvironment::new();
    env.set_env("HOOK_KEY", "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3")
        .apply_config(&build_webhook_table("billing", "scheme = \"standard\""));
    let serving = ServeProcess::start(&env);
    let script = r#"
import os, sys, urllib.error, urllib.request
from datetime import datetime, timedelta, timezone
from standardwebhooks import Webhook

START = datetime.now(timezone.utc)

def send(id, seconds, key=os.environ["HOOK_KEY"], body='{"type": "invoice.paid", "data": {"to": "Zoë"}}'):
    time = START + timedelta(seconds=seconds)
    headers = {"webhook-id": id, "webhook-timestamp": str(int(time.timestamp())),
               "webhook-signature": Webhook(key).sign(id, time, body)}
    try:
        return urllib.request.urlopen(urllib.request.Request(sys.argv[1], body.encode(), headers)).status
    except urllib.error.HTTPError as error:
        return error.code

print(send("msg_1", 0), send("msg_1", 5), send("msg_1", 5), send("msg_1", 0), end=" ")
print(send("msg_2", 0), send("msg_3", -400), send("msg_4", 0, "whsec_b3RoZXI="))
"#;
    let mut python = env.build_command(tools::install_python_packages(&["standardwebhooks==1.4.2"]).join("python"));
    python.args(["-c", script, &format!("http://{}/hooks/billing", serving.address)]);
    CommandOutput::from_command(python, "").assert_success().assert_stdout_contains("202 200 409 409 202 401 401");
    let stored = list_observations(&env);
    assert_eq!(
        json!([stored.len(), stored[1]["title"], stored[1]["data"]["delivery"]]),
        json!([2, "invoice.paid", "msg_2"])
    );
}
