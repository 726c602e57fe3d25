//! Credentials in a URL, minted tokens and AWS signatures.

mod aws;
mod config;
mod github_app;
mod placement;
mod service_account;

use crate::support::TestEnvironment;

/// Replaces `old` with `new` in the applied `muse.toml`.
#[track_caller]
fn edit_config(env: &TestEnvironment, old: &str, new: &str) {
    let config = std::fs::read_to_string(env.project.join("muse.toml")).unwrap();
    assert!(config.contains(old), "{config}");
    env.write_file("muse.toml", config.replace(old, new));
}

/// Asserts that the edited `muse.toml` applies only with `--rebind NAME`, and applies it.
#[track_caller]
fn assert_needs_rebind(env: &TestEnvironment, name: &str) {
    let blocked = env.run_muse(["apply", "--yes"]);
    assert!(blocked.code != Some(0) && blocked.to_string().contains(&format!("--rebind {name}")), "{blocked}");
    env.run_muse(["apply", "--yes", "--rebind", name]).assert_success();
}

/// The `operation`, `class` and `verdict` of each audited request.
fn list_audited_operations(env: &TestEnvironment) -> Vec<String> {
    let records = env.run_muse(["audit", "--json"]).assert_success().parse_json_lines();
    let format_record = |record: &serde_json::Value| {
        Some(format!("{} {} {}", record["operation"].as_str()?, record["class"].as_str()?, record["verdict"].as_str()?))
    };
    records.iter().filter_map(format_record).collect()
}
