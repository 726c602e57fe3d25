//! The pages about observations, and about what acts on them.

use super::*;
use crate::support::fixtures::manual::shell::CTRL_Z;

const APP: &str = "[integrations.app]\nkind = 'git'\nurl = 'https://github.com/acme/app.git'\nconnector = 'github'\n";

const PROD: &str =
    "[integrations.prod]\nkind = 'prometheus'\nurl = 'https://metrics.example.com'\nqueries.up.expr = 'up'\n";

/// Each becomes the observation of that number.
fn take_in(machine: &Machine, folder: &str, numbers: std::ops::RangeInclusive<u32>) {
    for number in numbers {
        let news = if number == 7 { "Disk full on db2" } else { "All is well" };
        machine.save_document(&format!("{number:02}.txt"), &format!("Report {number}: {news}"));
    }
    machine.env.run_muse(["poll", "--force", folder]).assert_success();
}

/// The query of the last request for metrics.
fn last_query(machine: &Machine, prefix: &str) -> String {
    let request = machine.find_requests(&format!("GET metrics.example.com{prefix}/api/v1/query")).pop().unwrap();
    crate::support::fixtures::oauth::service::parse_form(request.target.split_once('?').unwrap().1.as_bytes())["query"]
        .clone()
}

pub fn integrations(machine: &mut Machine, reader: &mut Reader) {
    machine.host_repository();
    machine.host_metrics();
    machine.save_document("old.txt", "Last year's results");
    machine.write_config(&reader.toml("[integrations.papers]"));
    reader.sit_at(&machine.env);
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["+ [integrations.papers]", "Applied."]);
    reader.run("muse poll --baseline").assert_output_contains(&["papers: 1 noted as already there"]);
    reader.aside("muse poll").assert_output_contains(&["nothing is due; add --force"]);
    machine.save_document("new.txt", "Today's results");
    machine.save_document(".draft", "Unfinished");
    // The next poll is due an interval after the baseline.
    machine.env.set_clock("+6m");
    reader.sit_at(&machine.env);
    reader.run("muse poll").assert_output_contains(&["papers: 1 new"]);
    assert!(!reader.run("muse observations").assert_output_contains(&["papers low"]).contains("old.txt"));
    reader.run("muse observations show 1").assert_output_contains(&["reference new.txt", "| Today's results"]);
    reader.run("muse status").assert_output_contains(&["papers folder ok"]);
    assert_eq!(reader.run("muse history papers").assert_output_contains(&[]).matches(" ok ").count(), 2);
    reader.run("muse documents papers").assert_output_contains(&["new.txt", "ingested", "rejected"]);
    assert!(!reader.run("--status rejected").assert_output_contains(&[".draft"]).contains("new.txt"));

    machine.apply_config(&(reader.toml("[integrations.app]") + &reader.toml("[integrations.prod]")));
    machine.env.run_muse(["poll"]).assert_success();
    reader.run("muse repo read").assert_output_contains(&["Second draft"]);
    reader.run("muse repo cochange").assert_output_contains(&["2 src/main.rs Cargo.toml"]);
    reader.run("muse metrics prod '").assert_output_contains(&[r#"job="api""#, "7.5"]);
    assert_eq!(last_query(machine, "/select/0/prometheus"), "sum by (job) (up)");
    reader.run("muse metrics prod").assert_output_contains(&["errors", "7.5 above", "signups"]);
}

pub fn agents(machine: &mut Machine, reader: &mut Reader) {
    machine.host_repository();
    machine.host_metrics();
    machine.apply_config(&[GITHUB, APP, PROD, &PAPERS.replace("papers", "deploys")].concat());
    take_in(machine, "deploys", 1..=13);
    machine.env.run_muse(["poll"]).assert_success();
    reader.sit_at(&machine.env);
    reader.run("muse observations").assert_output_contains(&["13.txt", "app source Second draft"]);
    reader.run("show 12").assert_output_contains(&["| Report 12: All is well"]);
    assert_eq!(reader.run("--after 12").assert_output_contains(&[r#"{"id":13,"#]).lines().count(), 1);
    assert_eq!(reader.run("--search").assert_output_contains(&["07.txt"]).lines().count(), 2);
    reader.run("--consumer triage").assert_output_contains(&["01.txt", "13.txt"]);
    reader.run("muse ack triage 12").assert_no_output();
    reader.aside("muse observations consumers").assert_output_contains(&["triage 12 3"]);
    reader.run("muse repo read").assert_output_contains(&["First draft"]);
    reader.run("muse repo cochange").assert_output_contains(&["2 src/main.rs Cargo.toml"]);
    reader.run("muse metrics").assert_output_contains(&["7.5"]);
    assert_eq!(last_query(machine, ""), "sum(rate(errors_total[5m]))");
}

pub fn automation(machine: &mut Machine, reader: &mut Reader) {
    machine.apply_config(&format!("{PAPERS}{SLACK}allow = ['chat.postMessage channel=C0123']"));
    machine.install_stub("./triage.sh", &format!("echo $(wc -l <\"$MUSE_OBSERVATIONS\") to triage\n{POST_TO}C0123"));
    machine.save_document("01.txt", "The first report");
    machine.env.unset_env("SLACK_BOT_TOKEN");
    reader.sit_at(&machine.env);
    reader.run("muse poll").assert_output_contains(&["papers: 1 new"]);
    reader.run("muse exec --on-new triage").assert_output_contains(&["1 to triage", "approval_needed"]);
    take_in(machine, "papers", 2..=13);
    assert_eq!(reader.run("--consumer triage").assert_output_contains(&[r#"{"id":2,"#]).lines().count(), 12);
    reader.run("muse ack triage 12").assert_no_output();
    reader.run("muse observations consumers").assert_output_contains(&["triage 12 1"]);
    reader.run("--forget").assert_output_contains(&["Forgot triage"]);
    reader.run("--grant").assert_output_contains(&["13 to triage", r#""ok":true"#]);
    assert_eq!(machine.find_requests(POSTED).len(), 1);
}

pub fn webhooks(machine: &mut Machine, reader: &mut Reader) {
    machine.write_config(&reader.toml("[integrations.deploys]"));
    machine.env.unset_env("DEPLOY_HOOK_KEY").add_to_path(&crate::tools::install_conda_packages(&["openssl=3"]));
    reader.sit_at(&machine.env);
    reader.run("export DEPLOY_HOOK_KEY").assert_no_output();
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["deploys: stored"]);
    // The default port may be another program's. So muse takes a free one, and curl connects only there.
    let mut serve = reader.run_with("muse serve", " --listen 0");
    serve.wait_for_text("listening on http://");
    let address = serve.wait_for_text("\r\n");
    machine.env.write_file(machine.env.home.join(".curlrc"), format!("connect-to = \"::{address}\""));
    serve.type_after("POST /hooks/deploys", CTRL_Z).assert_exit_code(148, &[]);
    reader.aside("bg").assert_output_contains(&["muse serve"]);
    reader.run("body=").assert_no_output();
    reader.run("mac=").assert_no_output();
    reader.run("http://127.0.0.1:8787/hooks/deploys").assert_output_contains(&[r#"{"id":1}"#]);
    reader.aside("muse observations").assert_output_contains(&["deploys source Deployed v1.2"]);
    reader.aside("kill %1 && wait %1").assert_output_contains(&["stopped"]);
}
