//! Snapshots of what users see and store. To accept a change, run the tests with `INSTA_UPDATE=always`.

mod diagnostics;
mod help;
mod json_output;
mod stored_formats;

use std::path::PathBuf;

use regex_lite::Regex;

use crate::state::releases::RELEASES;
use crate::support::TestEnvironment;

/// Patterns of the values that differ between runs, and their replacements.
const REDACTIONS: [(&str, &str); 8] = [
    (r"/tmp/muse-fixture\.\w+", "[ROOT]"),
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", "[TIME]"),
    (r#""(pid|duration_ms)": ?\d+"#, r#""$1":"[NUMBER]""#),
    (r#""(chain|mac|session|signature)":( ?)"[^"]+""#, r#""$1":$2"[RANDOM]""#),
    (r#"(_digest|audit_key) = "\w{64}""#, r#"$1 = "[RANDOM]""#),
    (r"project-[0-9a-f]{16}", "project-[DIGEST]"),
    (r"\b[0-9a-f]{8}\b", "[ID]"),
    (r"enc:[\w+/=]{100,}", "enc:[CIPHERTEXT]"),
];

fn redact_text(env: &TestEnvironment, text: &str) -> String {
    let text = text.replace(env.root.to_str().unwrap(), "[ROOT]");
    REDACTIONS.iter().fold(text, |text, (pattern, replacement)| {
        Regex::new(pattern).unwrap().replace_all(&text, *replacement).into_owned()
    })
}

/// Compares `text` with `expected/{name}.snap`.
#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "expected", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Runs `command` in a shell, and formats it with its stdout, stderr and nonzero exit code.
fn record_command(env: &TestEnvironment, command: &str) -> String {
    let output = env.run_shell(command);
    let stderr: String = output.stderr.lines().map(|line| format!("{}\n", format!("2> {line}").trim_end())).collect();
    let status = output.code.filter(|code| *code != 0).map(|code| format!("[exit {code}]\n")).unwrap_or_default();
    assert!(output.code.is_some(), "`{command}` was killed by a signal");
    redact_text(env, &format!("$ {command}\n{}{stderr}{status}\n", output.stdout))
}

/// Records each line of `script`.
fn record_commands(env: &TestEnvironment, script: &str) -> String {
    script.trim().lines().map(|command| record_command(env, command.trim())).collect()
}

/// Runs `make.sh` of the release fixtures with the binary under test, and returns its output directory.
fn create_sample_state(env: &TestEnvironment) -> PathBuf {
    let output_directory = env.root.join("sample");
    env.run_shell(&format!("sh {:?} {output_directory:?}", format!("{RELEASES}/make.sh"))).assert_success();
    output_directory
}
