//! The pages about getting credentials into the vault.

use std::fs;

use serde_json::json;

use super::*;
use crate::support::fixtures::manual::machine::derive_secret;
use crate::support::fixtures::manual::read_text;
use crate::support::fixtures::oauth::service::{CLIENT_ID, CLIENT_SECRET, CODE, KEY, parse_form};
use crate::support::{CommandOutput, MockResponse, wait_until};

pub fn config(machine: &mut Machine, reader: &mut Reader) {
    reader.sit_at(&machine.env);
    reader.run("muse init github folder").assert_output_contains(&["Wrote"]);
    reader.run("muse validate").assert_output_contains(&["is valid"]);
    reader.run("muse plan").assert_output_contains(&["! + [connectors.github]", "! + [integrations.documents]"]);
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["github: stored", "Applied."]);

    let billing = reader.toml("[connectors.billing]");
    machine.write_config(&billing);
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["billing: not enrolled"]);
    reader.run("muse secret set").type_after(": ", &format!("{KEY}\n")).assert_output_contains(&["billing: stored"]);
    reader.run("muse secret list").assert_output_contains(&["billing stored"]);
    machine.env.run_muse(["run", "billing", "/invoices"]).assert_success();
    reader.run("muse secret remove").assert_output_contains(&["billing: removed"]);
    machine.env.run_muse(["run", "billing", "/invoices"]).assert_exit_code(1).assert_stderr_contains("401");

    machine.env.run_muse_with_input(["secret", "set", "billing"], KEY).assert_success();
    let env_file = machine.env.write_file(".env", format!("PORT=8080\nBILLING_KEY={KEY}\n"));
    reader.run("muse secret extract").confirm_prompt().assert_output_contains(&["remove BILLING_KEY", "Extracted."]);
    assert_eq!(read_text(&env_file), "PORT=8080\n");

    let teammate = Machine::new();
    reader.sit_at(&teammate.env);
    let public_key = last_line(&reader.run("muse key show").assert_output_contains(&["age1"]));
    machine.env.write_file("team-keys.txt", public_key);
    reader.sit_at(&machine.env);
    let sealed = last_line(&reader.run("muse secret encrypt").assert_output_contains(&["enc:"]));
    let shared = read_text(&machine.env.project.join("muse.toml"))
        .replace("kind = \"http\"", &format!("kind = \"http\"\ncredential = {sealed:?}"));
    teammate.env.apply_config(&shared).assert_stdout_contains("billing: stored");
    teammate.env.run_muse(["run", "billing", "/invoices"]).assert_success();

    machine.write_config(&billing.replace("/api", "/v2"));
    reader.run("muse apply --rebind").confirm_prompt().assert_output_contains(&["billing: rebound"]);
    machine.env.run_muse(["run", "billing", "/invoices"]).assert_success();
    assert_eq!(machine.find_requests("GET billing.example.com/v2/invoices").len(), 1);

    reader.run("muse apply --prune").assert_output_contains(&["github: pruned"]);
}

fn last_line(output: &str) -> String {
    output.lines().last().unwrap().to_owned()
}

pub fn login(machine: &mut Machine, reader: &mut Reader) {
    machine.add_host("github.com", |request| match request.get_path() {
        "/login/device/code" => MockResponse::from_json(json!({
            "device_code": "d", "user_code": "WDJB-MJHT", "verification_uri": "https://github.com/login/device",
            "interval": 1, "expires_in": 900,
        })),
        _ => MockResponse::from_json(json!({ "access_token": KEY })),
    });
    machine.apply_config(&format!(
        "{}{SLACK}[connectors.github]\n[connectors.firecrawl]",
        reader.toml("[connectors.drive]")
    ));
    let client = json!({ "installed": { "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET } });
    machine.env.write_file("client_secret.json", client.to_string());
    machine.install_stub("xdg-open", r#"echo "$1" >~/opening; mv ~/opening ~/opened"#);
    reader.sit_at(&machine.env);
    let google = reader.run("muse login gmail calendar drive");
    consent_in_the_browser(machine);
    google.assert_output_contains(&["gmail.readonly", "me@example.com", "calendar: stored", "drive: stored"]);
    reader.run("muse login github").assert_output_contains(&["enter the code WDJB-MJHT", "octo"]);
    assert!(machine.find_requests("POST github.com/login/device/code")[0].get_text().contains("client_id=Iv1."));

    machine.env.run_muse_with_input(["secret", "set", "firecrawl"], KEY).assert_success();
    reader.run("muse verify").assert_output_contains(&["gmail ok", "calendar ok", "drive ok", "github ok", "slack ok"]);
    reader.run("muse verify slack --json").assert_output_contains(&[r#""result":"ok""#, "robot"]);

    let token = machine.env.write_file("token.json", machine.build_authorized_user());
    reader.run("muse secret import gmail").assert_output_contains(&["me@example.com", "deleted"]);
    assert!(!token.exists());
    let settings = json!({ "api_key": derive_secret("FIRECRAWL_API_KEY"), "timeout": 30 });
    let settings = machine.env.write_file("config.json", settings.to_string());
    reader.run("muse secret import firecrawl").assert_output_contains(&["took the secret out of"]);
    assert_eq!(read_text(&settings), r#"{"timeout":30}"#);
}

fn consent_in_the_browser(machine: &Machine) {
    let page = wait_until("the browser", || fs::read_to_string(machine.env.home.join("opened")).ok());
    let query = parse_form(page.trim_end().split_once('?').unwrap().1.as_bytes());
    machine.service.lock_state().consent = query.clone();
    let mut curl = machine.env.build_command("curl");
    curl.arg("-fsS").arg(format!("{}?state={}&code={CODE}", query["redirect_uri"], query["state"]));
    CommandOutput::from_command(curl, "").assert_success();
}
