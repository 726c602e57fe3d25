use serde_json::{Value, json};

use super::fixture::Fixture;
use super::serving::{build_webhook_table, create_environment};
use crate::support::TOKEN;

/// The `event`, `connector` and `detail` of each record that is no request.
fn events(audit: &[Value]) -> Vec<String> {
    let fields =
        |record: &Value| ["event", "connector", "detail"].map(|key| record[key].as_str().unwrap_or("").to_owned());
    audit.iter().filter(|record| record["event"] != "request").map(|record| fields(record).join("|")).collect()
}

#[test]
fn a_repository_is_read_from_inside_the_sandbox_and_audited() {
    let fixture = Fixture::new("");
    let env = &fixture.env;
    let hash = fixture.commit("Second", &[("README", format!("{TOKEN}\n").as_bytes()), ("logo", b"\x89\xff\0\r\n")]);
    assert_eq!(env.run_agent_script("muse repo read app HEAD~1 README").assert_success().stdout, "first\n");
    env.run_agent_script("muse repo read app main logo > logo").assert_success();
    assert_eq!(std::fs::read(env.project.join("logo")).unwrap(), b"\x89\xff\0\r\n");
    let file = env
        .run_agent_script("muse repo read app HEAD README --json")
        .assert_success()
        .assert_output_excludes(TOKEN)
        .parse_json();
    let provenance = json!([{ "name": "app", "kind": "git" }, "source", hash]);
    assert_eq!(json!([file["integration"], file["trust"], file["commit"]]), provenance);
    let pair = env.run_agent_script("muse repo cochange app logo --json").assert_success().parse_json();
    assert_eq!(pair, json!({ "path": "logo", "other": "README", "count": 1 }));
    env.run_agent_script("muse repo read app HEAD ../config").assert_exit_code(2);
    assert_eq!(env.run_muse(["repo", "read", "app", "HEAD~1", "README"]).assert_success().stdout, "first\n");
    let events = events(&fixture.list_audit_records());
    assert_eq!(events.iter().filter(|event| *event == "repository.read|app|HEAD~1:README").count(), 2, "{events:?}");
}

#[test]
fn metrics_are_read_with_a_credential_that_the_agent_cannot_use() {
    let fixture = Fixture::new("");
    let series = fixture.env.run_agent_script("muse metrics prod 'sum(up)' --json").assert_success().parse_json();
    assert_eq!(json!([series["labels"], series["value"]]), json!([{ "job": "api" }, "7.5"]));
    let sent = fixture.metrics.list_requests().pop().unwrap();
    assert_eq!(sent.get_header("authorization"), "Bearer metrics-5d1e8c02b7f4");
    assert!(events(&fixture.list_audit_records()).contains(&"read_metrics|prod|sum(up)".into()));
    fixture
        .env
        .run_agent_script("muse metrics prod up")
        .assert_success()
        .assert_stdout_contains("job=\"api\"")
        .assert_stdout_contains("7.5");

    let before = fixture.metrics.list_requests().len();
    fixture.env.run_agent_script("muse run integration:prod /api/v1/labels").assert_exit_code(2);
    assert_eq!(fixture.metrics.list_requests().len(), before);
}

#[test]
fn without_its_integration_there_is_no_capability() {
    let paused = "[integrations.app]\nkind = \"git\"\nurl = \"file:///nowhere\"\nenabled = false\n";
    let env = create_environment(&(build_webhook_table("deploys", "") + paused));
    env.run_agent_script("muse repo read deploys HEAD README")
        .assert_exit_code(2)
        .assert_stderr_contains("needs a git integration");
    env.run_agent_script("muse metrics prod up")
        .assert_exit_code(2)
        .assert_stderr_contains("no integration named prod");
    env.run_agent_script("muse repo read app HEAD README").assert_exit_code(3).assert_stderr_contains("disabled");
    let events = events(&env.run_muse(["audit", "--json"]).assert_success().parse_json_lines());
    assert!(events.contains(&"read_metrics|prod|refused: up".into()), "{events:?}");
}

#[test]
fn the_endpoint_serves_status_and_nothing_that_is_the_user_s() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    assert_eq!(
        env.run_agent_script("muse status --json").assert_success().parse_json(),
        env.run_muse(["status", "--json"]).assert_success().parse_json()
    );
    for command in ["serve --listen 0", "poll", "audit", "observations consumers"] {
        env.run_agent_script(&format!("muse {command}")).assert_exit_code(3);
    }
    let ask = |operation| {
        env.run_agent_script(&format!(
            "curl -s --noproxy '*' -H \"Muse-Session: $MUSE_SESSION_TOKEN\" -d null $MUSE_SESSION/{operation}"
        ))
    };
    ask("status").assert_success().assert_stdout_contains("deploys");
    ask("approve").assert_success().assert_stdout_contains("no operation");
}

#[test]
fn the_whole_story() {
    let fixture = Fixture::new("");
    let env = &fixture.env;
    let agent = || env.run_muse(["exec", "--on-new", "announcer", "--", "sh", "announce.sh"]);
    let script = r#"set -eu
        grep -q '"title":"Deployed"' "$MUSE_OBSERVATIONS"
        commit=$(grep '"kind":"git"' "$MUSE_OBSERVATIONS" | grep -oE '\b[0-9a-f]{40}\b' | head -n 1)
        notes=$(muse repo read app "$commit" notes)
        curl -fsS https://slack.com/api/chat.postMessage -H "Authorization: Bearer $SLACK_BOT_TOKEN" \
            -d channel=C1 --data-urlencode "text=$notes"
    "#;
    env.write_file("announce.sh", script);
    agent().assert_success();

    fixture.serving.deliver_webhook("deploys", r#"{"title":"Deployed"}"#);
    let hash = fixture.commit("Release", &[("notes", b"faster")]);
    fixture.commit("Go on", &[("notes", b"unreleased")]);
    assert_ne!(agent().code, Some(0));
    assert!(fixture.slack.list_requests().is_empty());
    let asked = env
        .run_muse(["approvals", "--json"])
        .assert_success()
        .assert_stdout_contains("post to C1: faster")
        .parse_json();
    env.run_muse(["approve", asked["id"].as_str().unwrap()]).assert_success();
    agent().assert_success().assert_stdout_contains("\"ok\":true").assert_output_excludes(TOKEN);
    agent().assert_success();

    let [sent] = &fixture.slack.list_requests()[..] else { panic!("{:?}", fixture.slack.list_requests()) };
    assert_eq!(
        (sent.get_header("authorization"), sent.get_text()),
        (&*format!("Bearer {TOKEN}"), "channel=C1&text=faster".into())
    );
    let step = |record: &Value| match record["event"].as_str()? {
        "request" if record["connector"] == "slack" => Some(record["verdict"].as_str()?.to_owned()),
        "repository.read" => Some(record["detail"].as_str()?.to_owned()),
        event @ ("observations" | "approve") => Some(event.into()),
        _ => None,
    };
    let read = format!("{hash}:notes");
    assert_eq!(
        fixture.list_audit_records().iter().filter_map(step).collect::<Vec<_>>(),
        ["observations", &read, "ask", "approve", "observations", &read, "allow"]
    );
    env.run_muse(["audit", "verify"]).assert_success();
}
