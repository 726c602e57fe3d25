//! The pages about an agent's requests.

use super::*;
use crate::support::fixtures::manual::machine::derive_secret;
use crate::support::fixtures::manual::shell::CTRL_C;

const NEW_ISSUE: &str = "POST api.github.com/repos/acme/app/issues";

pub fn boundary(machine: &mut Machine, reader: &mut Reader) {
    machine.apply_config(&format!("{GITHUB}{}", reader.toml("[connectors.billing]")));
    machine.env.write_file("invoice.json", r#"{"total": 12}"#);
    reader.sit_at(&machine.env);
    reader.run("muse run github /user").assert_output_contains(&[r#""login":"octo""#, r#""echo":"****"#]);
    reader.run("muse run github POST").type_after("? ", "y\n").assert_output_contains(&["approved", r#""ok":true"#]);
    assert_eq!(machine.find_requests(NEW_ISSUE)[0].get_text(), r#"{"title": "A flaky test"}"#);
    reader.run("muse run billing PUT").type_after("? ", "y\n").assert_output_contains(&["approved", r#""ok":true"#]);
    let put = &machine.find_requests("PUT billing.example.com/api/invoices/7")[0];
    assert_eq!((put.get_header("if-match"), put.get_text().as_str()), ("\"3\"", r#"{"total": 12}"#));
    reader.run("muse explain DELETE").assert_output_contains(&["github write", "ask the default for writes"]);
}

pub fn connectors(machine: &mut Machine, reader: &mut Reader) {
    machine.apply_config(&reader.toml("[connectors.slack]"));
    reader.sit_at(&machine.env);
    reader.run("muse explain GET").assert_output_contains(&["slack write dnd.setSnooze ask"]);
    assert!(machine.service.server.list_requests().is_empty());
}

pub fn approvals(machine: &mut Machine, reader: &mut Reader) {
    machine.apply_config(&format!("{GITHUB}{SLACK}"));
    let body = r#"{"channel":"C0123","text":"The build is green"}"#;
    let post = || machine.env.run_muse(["run", "slack", "chat.postMessage", "-d", body]);
    post().assert_exit_code(4);
    reader.sit_at(&machine.env);
    let watch = reader.run("muse approvals --watch").type_after("? ", "y\n").type_after("waiting for requests", "q\n");
    watch.assert_output_contains(&["slack: post to C0123: The build is green", "body 47 bytes", body, "approved"]);
    post().assert_success();

    reader.run("muse grant slack write").assert_output_contains(&["once: slack: any write"]);
    reader.run("--ttl 1h --only").assert_output_contains(&["for 1h: slack: write chat.postMessage channel=C0123"]);
    reader.run("--scope session").assert_output_contains(&["for one session: github"]);
    reader.run("muse grants").assert_output_contains(&["slack once", "slack until", "github the first session"]);
    post().assert_success();
    reader.run("muse revoke slack").assert_output_contains(&["revoked"]);
    post().assert_exit_code(4);

    // Or the grant for a session would let the issue through.
    machine.env.run_muse(["revoke", "github"]).assert_success();
    machine.install_stub("./triage.sh", "muse run github /repos/acme/app/issues -d '{}'");
    reader.run("muse exec --grant").assert_output_contains(&[r#""ok":true"#]);
    assert_eq!(machine.find_requests(NEW_ISSUE).len(), 1);
}

pub fn audit(machine: &mut Machine, reader: &mut Reader) {
    machine.env.set_clock("@2026-03-15 12:00:00");
    machine.apply_config(&format!("{GITHUB}deny = ['DELETE /**']\n{}", reader.toml("[retention]")));
    machine.env.run_muse(["run", "github", "/in-march"]).assert_success();
    machine.env.set_clock("@2026-04-15 12:00:00");
    machine.env.run_muse(["run", "github", "/user"]).assert_success();
    machine.env.run_muse(["run", "github", "DELETE", "/repos/acme/app"]).assert_exit_code(3);
    reader.sit_at(&machine.env);
    reader.run("muse audit").assert_output_contains(&["apply", "/in-march", "/user", "DELETE"]);
    assert!(!reader.run("--verdict deny").assert_output_contains(&["/repos/acme/app"]).contains("/user"));
    let follow = reader.run("--follow").type_after("/repos/acme/app", "");
    machine.env.run_muse(["run", "github", "/later"]).assert_success();
    follow.type_after("/later", CTRL_C).assert_exit_code(130, &[]);
    assert!(!reader.run("--json --since").assert_output_contains(&[r#""path":"/in-march""#]).contains("/user"));
    reader.run("muse audit verify").assert_output_contains(&["intact"]);
}

pub fn sandbox(machine: &mut Machine, reader: &mut Reader) {
    for file in ["scratch/notes", "datasets/public", "datasets/customers/list", "../shared/notes"] {
        machine.env.write_file(machine.env.home.join(file), "open\n");
    }
    machine.apply_config(&format!("{SLACK}{}", reader.toml("writable")));
    machine.install_stub(
        "./agent.py",
        "cp ~/datasets/public ~/scratch/copy; cat ~/datasets/customers/list || echo hidden",
    );
    machine.install_stub("./report.sh", &format!("{POST_TO}C0123"));
    reader.sit_at(&machine.env);
    reader.run("muse exec -- ./agent.py").assert_output_contains(&["hidden"]);
    assert!(machine.env.home.join("scratch/copy").exists());
    reader.run("muse exec --grant").assert_output_contains(&[r#""ok":true"#]);
    assert_eq!(machine.find_requests(POSTED).len(), 1);
    reader.run("muse doctor").assert_output_contains(&["`muse exec` uses this level", "curl ok"]);
}

pub fn coding_agents(machine: &mut Machine, reader: &mut Reader) {
    machine.add_host("api.anthropic.com", |_| crate::support::MockResponse::from_body("an answer"));
    let ask = r#"curl -fsS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/messages -d {}"#;
    machine.install_stub("claude", ask);
    reader.sit_at(&machine.env);
    reader.run("muse init claude").assert_output_contains(&["Wrote"]);
    machine.edit_config();
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["anthropic: stored"]);
    reader.run("muse exec -- claude").assert_output_contains(&["an answer"]);
    let asked = &machine.find_requests("POST api.anthropic.com/v1/messages")[0];
    assert_eq!(asked.get_header("x-api-key"), derive_secret("ANTHROPIC_API_KEY"));
}

pub fn kinds(machine: &mut Machine, reader: &mut Reader) {
    let server = "servers: [{url: 'https://api.example.com'}]";
    machine
        .env
        .write_file("openapi.yaml", format!("openapi: 3.1.0\n{server}\npaths: {{/a: {{put: {{operationId: setA}}}}}}"));
    reader.sit_at(&machine.env);
    reader.run("muse connectors import").assert_output_contains(&[]);
    machine.env.apply_config("[connectors.acme]\nkind = 'file:acme.toml'\ndeny = ['setA']");
}
