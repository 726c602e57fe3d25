use std::fs;

use serde_json::json;

use super::{API, encode_utf16, run_muse_in};
use crate::support::fixtures::manual::list_kind_names;
use crate::support::fixtures::state::config::*;
use crate::support::{CommandOutput, TestEnvironment};

fn validate(config: impl AsRef<[u8]>) -> CommandOutput {
    let env = TestEnvironment::new();
    env.write_file("muse.toml", config);
    env.run_muse(["validate", "--json"])
}

#[test]
fn the_checked_in_schema_is_current() {
    let checked_in = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/schema/muse.schema.json")).unwrap();
    assert!(
        TestEnvironment::new().run_muse(["schema"]).assert_success().stdout == checked_in,
        "run `muse schema > schema/muse.schema.json`"
    );
}

#[test]
fn names_that_only_look_like_secrets_are_fine() {
    assert_eq!(validate(FULL).assert_success().parse_json()["valid"], true);
}

#[test]
fn no_diagnostic_shows_a_secret() {
    let shaped = format!("[connectors.slack]\nworkspace = \"{}-1234567890-hunter2\"", "xoxb");
    let others = [
        &shaped,
        "[connectors.github]\ncredential = hunter2",
        "[connectors.github]\ncredential = \"hunter2",
        "[connectors.github]\ncredential = “hunter2”",
        "[connectors.github]\ncredential = \"env:A\" \"hunter2\"",
        "[connectors.github]\ncredential = \"env:A\"\ncredential = \"hunter2\"",
        "[connectors.github]\ncredential = \"\"\"\nhunter2",
        "[connectors.github]\ncredential = [\"hunter2\"]",
        "[connectors.github]\ncredential: hunter2",
        "[connectors.github]\nhunter2",
        "[connectors.github]\nhunter2==",
        "[connectors.github]\nheader = \"X-Key: hunter2\"",
        "[connectors.github]\nusername = \"bob:hunter2\"",
        "[connectors.github]\nbase_url = \"https://bob:a/hunter2@git.example.com\"",
        "[connectors.github]\nbase_url = \"https://git.example.com/?key=hunter2\"",
        "[connectors.github]\ntoken = \"hunter2\"\nwirte = \"deny\"\n# was hunter2",
        "[connectors.github]\nwrite = \"dny\" # hunter2",
        "[integrations]\nhook = { kind = \"webhok\", secret = \"hunter2\" }",
        "connectors = { github = { wirte = \"deny\", password = \"hunter2\" } }",
    ];
    for config in INLINE_SECRETS.into_iter().chain(others) {
        validate(config).assert_exit_code(2).assert_stderr_contains("muse.toml:").assert_output_excludes("hunter2");
    }
}

#[test]
fn every_mistake_is_reported_at_once_with_its_place_and_remedy() {
    let output = validate(
        r#"[policy]
raed = "allow"
write = "alow"
wait = soon
[connectors.githb]
[connectors.api]
kind = "http"
base_url = "https://api.example.com"
header = "Host"
allow = "POST /x"
[integrations."café"]
kind = "folder"
[integrations.app]
kind = "folder"
path = "é"
interval = "1s"
"#,
    )
    .assert_exit_code(2);
    let expected = [
        (2, 1, "did you mean `read`?"),
        (3, 9, "did you mean \\\"allow\\\"?"),
        (4, 8, "double quotes"),
        (5, 1, "did you mean `github`?"),
        (9, 10, "belongs to HTTP"),
        (10, 9, "a list in square brackets"),
        (11, 1, "has no `path`"),
        (11, 15, "ASCII letters"),
        (16, 12, "30s"),
    ];
    let mistakes = output.parse_json()["mistakes"].as_array().unwrap().clone();
    assert_eq!(mistakes.len(), expected.len(), "{output}");
    for (mistake, (line, column, remedy)) in mistakes.iter().zip(expected) {
        assert_eq!((&mistake["line"], &mistake["column"]), (&json!(line), &json!(column)), "{output}");
        assert!(mistake.to_string().contains(remedy), "{mistake}");
        assert!(output.stderr.contains(&format!("muse.toml:{line}:{column}")), "{output}");
    }
}

#[test]
fn a_file_saved_another_way_means_the_same() {
    let env = TestEnvironment::with_config(API);
    let crlf = API.replace('\n', "\r\n");
    let retyped = API.replace("https://api.example.com/v1", "HTTPS://API.Example.com:443/v1/");
    for saved in [format!("\u{feff}{API}").into_bytes(), encode_utf16(&crlf), crlf.into_bytes(), retyped.into_bytes()] {
        env.write_file("muse.toml", saved);
        env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    }
    env.write_file("muse.toml", b"# caf\xe9\n");
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("save it as UTF-8");
}

#[test]
fn hostile_files_are_refused_in_plain_text() {
    validate("[policy]\n\"\\u001b[2J\" = 1\nread = \"\u{1b}]0;x\u{7}\"")
        .assert_exit_code(2)
        .assert_output_excludes("\u{1b}");
    validate("#".repeat(1024 * 1024 + 1)).assert_exit_code(2).assert_stderr_contains("larger than 1024 KiB");
    validate(format!("a = {}", "[".repeat(100_000))).assert_exit_code(2).assert_stderr_contains("muse.toml:1:");
    validate(format!("{}a = 1", "a.".repeat(100_000))).assert_exit_code(2).assert_stderr_contains("muse.toml:1:");
    validate((0..20_000).map(|n| format!("key{n} = 1\n")).collect::<String>())
        .assert_exit_code(2)
        .assert_stderr_contains("first 50 are shown");
}

#[test]
fn init_writes_a_valid_file_for_every_kind_and_never_overwrites() {
    let built_in = list_kind_names();
    let kinds: Vec<_> = built_in
        .iter()
        .map(String::as_str)
        .chain(["folder", "git", "prometheus", "webhook", "claude", "codex"])
        .collect();
    for chosen in kinds.chunks(1).chain([&kinds[..], &[]]) {
        let env = TestEnvironment::new();
        env.run_muse(["init"].iter().chain(chosen)).assert_success();
        env.run_muse(["validate"]).assert_success();
    }
    let env = TestEnvironment::with_config(API);
    env.run_muse(["init", "githb"]).assert_exit_code(2).assert_stderr_contains("did you mean `github`?");
    env.run_muse(["init", "github"]).assert_exit_code(2).assert_stderr_contains("already exists");
    env.run_muse(["init", "--print", "github"]).assert_success().assert_stdout_contains("[connectors.github]");
    assert_eq!(fs::read_to_string(env.project.join("muse.toml")).unwrap(), API);
}

#[test]
fn the_file_is_found_upward_and_flags_beat_variables() {
    let mut env = TestEnvironment::with_config(API);
    let state = env.get_state_directory().display().to_string();
    let below = env.write_file("a/b/file", "").with_file_name("");
    run_muse_in(&env, &below, &["state", "path"]).assert_success().assert_stdout_contains(&state);
    run_muse_in(&env, &env.home, &["status"]).assert_exit_code(2).assert_stderr_contains("muse init");
    run_muse_in(&env, &env.home, &["state", "path", "--config", "../project/muse.toml"])
        .assert_success()
        .assert_stdout_contains(&state);
    run_muse_in(&env, &env.home, &["status", "--state-dir", &state]).assert_success().assert_stdout_contains("api");
    env.run_muse(["state", "path", "--config", "other.toml"]).assert_success().assert_output_excludes(&state);
    env.set_env("MUSE_STATE_DIR", "2027");
    env.run_muse(["state", "path"]).assert_success().assert_stdout_contains("project/2027");
    env.run_muse(["state", "path", "--state-dir", "flag"]).assert_success().assert_stdout_contains("project/flag");
}

#[test]
fn inside_a_session_only_commands_without_state_work() {
    let mut env = TestEnvironment::with_config(API);
    env.set_env("MUSE_SESSION", "http://127.0.0.1:9");
    for command in ["apply --yes", "plan", "secret set api", "secret list", "key show", "key rotate", "state export"] {
        env.run_muse(command.split(' ')).assert_exit_code(3).assert_stderr_contains("a person runs it outside");
    }
    for command in ["validate", "schema", "completions bash", "init --print github"] {
        env.run_muse(command.split(' ')).assert_success();
    }
}

#[test]
fn no_slip_of_the_keyboard_panics_or_shows_a_token() {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let secret = "Zq8hT4mK2pW7xR5vB9nC3dF6";
    let original = format!("{FULL}[connectors.notion]\ncredential = \"ntn_{secret}\"\n");
    let slips = [
        "", "\"", "'", "[", "]", "{", "}", "=", "#", ".", ",", "\\", "\n", "\r", "é", "\u{202e}", "\"\"\"", "://", "@",
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..4usize, select(slips.to_vec())), 1..6);
    let config = Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&edits, |edits| {
        let mut text = original.clone();
        for (at, removed, typed) in edits {
            let at = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(at..text.ceil_char_boundary(at + removed), typed);
        }
        let reports = muse::connector::validate_config(
            &muse::catalog::Catalog::load_built_in(),
            &muse::config::ConfigFile { path: "muse.toml".into(), text },
        )
        .err()
        .map(|error| error.reports);
        let shown = format!("{reports:?}");
        prop_assert!(!shown.contains(secret) && !shown.contains('\u{202e}'), "{shown}");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_misspelt_kind_is_reported_beside_the_other_mistakes_of_its_table() {
    validate("[connectors.githb]\nalow = []")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `github`?")
        .assert_stderr_contains("did you mean `allow`?");
}
