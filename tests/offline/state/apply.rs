use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use super::*;
use crate::support::TOKEN;

#[test]
fn the_first_apply_asks_and_the_second_changes_nothing() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN);
    propose_config(&env, API, &[])
        .assert_exit_code(2)
        .assert_stderr_contains("--yes")
        .assert_stderr_contains("from env:API_TOKEN, sent to https://api.example.com/v1");
    env.run_muse(["plan"]).assert_success().assert_stdout_contains("api: stored").assert_output_excludes(TOKEN);
    assert!(read_file_tree(&env.home).is_empty());

    env.run_muse(["apply", "--yes"])
        .assert_success()
        .assert_stdout_contains("api: stored")
        .assert_stderr_contains("Back it up")
        .assert_output_excludes(TOKEN);
    let before = read_file_tree(&env.home);
    env.run_muse(["apply"])
        .assert_success()
        .assert_stdout_contains("api: kept")
        .assert_stderr_contains("Nothing to change");
    assert!(read_file_tree(&env.home) == before);
    for (path, bytes) in before {
        assert!(!contains_text(&bytes, TOKEN), "{path:?}");
        for private in [&path, path.parent().unwrap()] {
            assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0, "{private:?}");
        }
    }
    env.run_muse(["audit", "--json"]).assert_success().assert_stdout_contains("api stored");
}

#[test]
fn at_a_terminal_only_a_yes_applies() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).write_file("muse.toml", API);
    let answer = |typed: &str| {
        let (mut keyboard, terminal) = crate::support::open_terminal();
        keyboard.write_all(typed.as_bytes()).unwrap();
        CommandOutput::from(env.build_muse_command(["apply"]).stdin(terminal).output().unwrap())
    };
    answer("\n")
        .assert_exit_code(1)
        .assert_stderr_contains("Apply? [y/N]")
        .assert_stderr_contains("nothing was changed");
    env.run_muse(["status"]).assert_exit_code(2).assert_stderr_contains("muse apply");
    answer("y\n").assert_success();
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn widening_takes_a_yes_and_narrowing_does_not() {
    let env = TestEnvironment::with_config(API);
    let pairs = [
        ("", "allow = [\"POST /x\"]"),
        ("", "reads = [\"POST /x\"]"),
        ("", "write = \"allow\""),
        ("read = \"ask\"", ""),
        ("deny = [\"DELETE /**\"]", ""),
        ("ask = [\"GET /x\"]", ""),
        ("rate_limit = \"5/h\"", "rate_limit = \"50/h\""),
        ("", "[policy]\nwrite = \"allow\""),
        ("", "[policy]\nnotify = [\"true\"]"),
        ("", "[policy]\nafter_low_trust = \"keep\""),
        ("", "[egress]\nread = [\"example.org\"]"),
        ("", "[egress]\ntunnel = [\"example.org:22\"]"),
        ("", "[exec]\nwritable = [\"~\"]"),
        ("", "[exec]\nreadable = [\"~/.ssh\"]"),
        ("", "[exec]\npass_env = [\"AWS_SECRET\"]"),
        ("", "[exec]\nhost_ports = [2375]"),
        ("[exec]\nhide = [\".env\"]", ""),
        ("", "[retention]\naudit = \"1d\""),
        ("", NOTES),
    ];
    for (narrow, wide) in pairs {
        let (narrow, wide) = (format!("{API}{narrow}"), format!("{API}{wide}"));
        env.apply_config(&narrow);
        assert!(propose_config(&env, &wide, &[]).assert_exit_code(2).stderr.starts_with("! "), "{wide}");
        env.apply_config(&wide);
        propose_config(&env, &narrow, &[])
            .assert_success()
            .assert_stderr_contains("Applied")
            .assert_output_excludes("!");
    }
    env.apply_config(&format!("{API}write = \"deny\""));
    propose_config(&env, &format!("{API}write = \"deny\"\nask = [\"POST /x\"]"), &[])
        .assert_exit_code(2)
        .assert_stderr_contains("! + connectors.api.ask");
}

#[test]
fn the_plan_shows_where_a_link_leads_and_cannot_be_forged() {
    let env = TestEnvironment::with_config(API);
    fs::create_dir(env.home.join(".ssh")).unwrap();
    symlink(env.home.join(".ssh"), env.project.join("cache")).unwrap();
    env.write_file("muse.toml", format!("{API}[exec]\nreadable = [\"cache\", \"x\\n  api: kept\\u001b[2K\"]"));
    let plan =
        env.run_muse(["plan"]).assert_success().assert_stdout_contains("home/.ssh").assert_output_excludes("\u{1b}");
    assert_eq!(plan.stdout.lines().count(), 3, "{plan}");
    let first = &env.run_muse(["plan", "--json"]).assert_success().parse_json_lines()[0];
    assert_eq!((first["key"].as_str(), first["widens"].as_bool()), (Some("exec.readable"), Some(true)));
}

#[test]
fn an_edit_has_no_effect_until_it_is_applied() {
    let env = TestEnvironment::with_config(API);
    env.write_file("muse.toml", format!("# a comment\n{API}"));
    assert_eq!(env.run_muse(["status"]).assert_success().stderr, "");
    for edit in [format!("{API}write = \"allow\""), "not toml".into()] {
        env.write_file("muse.toml", edit);
        let status = env
            .run_muse(["status", "--json"])
            .assert_success()
            .assert_stderr_contains("differs from the applied config");
        assert_eq!(
            (status.stderr.lines().count(), status.parse_json()["connectors"][0]["write"].as_str()),
            (1, Some("ask"))
        );
    }
}

#[test]
fn a_credential_is_rotated_or_kept_as_its_source_says() {
    let mut env = TestEnvironment::with_config(API);
    env.set_env("API_TOKEN", "the-second-token");
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("api: rotated");
    env.unset_env("API_TOKEN");
    env.run_muse(["apply"])
        .assert_success()
        .assert_stdout_contains("api: kept")
        .assert_stdout_contains("API_TOKEN is not set");
    env.set_env("API_TOKEN", "");
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("it is empty");
    propose_config(&env, &API.replace("API_TOKEN", "OTHER"), &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("export OTHER=");
    assert_eq!(get_token(&env, "api").unwrap(), "the-second-token");
}

#[test]
fn an_unchanged_source_leaves_a_refreshed_credential_alone() {
    let env = TestEnvironment::with_config(API);
    let refreshed = open_project(&env).update(|applied| {
        applied.credentials.get_mut("api").unwrap().token = Some(muse::secret::Secret::new("refreshed"));
        Ok(())
    });
    refreshed.unwrap();
    env.apply_config(&format!("{API}write = \"deny\"")).assert_stdout_contains("api: kept");
    assert_eq!(get_token(&env, "api").unwrap(), "refreshed");
}

#[test]
fn apply_is_all_or_nothing_unless_a_credential_is_optional() {
    let mut env = TestEnvironment::with_config(API);
    env.set_env("API_TOKEN", "the-second-token");
    let config = format!(
        "{API}[connectors.notion]\ncredential = \"file:nowhere\"\n[connectors.github]\ncredential = \"env:GH\"\n"
    );
    let before = read_file_tree(&env.home);
    propose_config(&env, &config, &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("export GH=")
        .assert_stderr_contains("save the secret in that file");
    assert!(read_file_tree(&env.home) == before);
    env.write_file("nowhere", "a-token-for-notion");
    env.apply_config(&format!("{config}optional = true"))
        .assert_stdout_contains("github: not enrolled")
        .assert_stdout_contains("notion: stored");
    assert_eq!(
        env.run_muse(["status", "--json"]).assert_success().parse_json()["connectors"][1]["credential"],
        "not enrolled"
    );
}

#[test]
fn what_left_the_file_stays_until_it_is_pruned() {
    let mut env = TestEnvironment::with_config(&format!("{API}{NOTES}"));
    add_note(&env, "one");
    assert_eq!(run_poll(&env).len(), 1);
    env.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
    propose_config(&env, "", &[]).assert_success().assert_stdout_contains("api: unused");
    assert_eq!(get_token(&env, "api"), None);
    env.unset_env("API_TOKEN").apply_config(&format!("{API}{NOTES}")).assert_stdout_contains("api: kept");
    assert_eq!(
        (list_observations(&env).len(), env.run_muse(["grants", "--json"]).assert_success().parse_json_lines().len()),
        (1, 0)
    );

    env.write_file("muse.toml", "");
    env.run_muse(["plan", "--prune"])
        .assert_success()
        .assert_stdout_contains("api: pruned")
        .assert_stdout_contains("observations (1)");
    assert_eq!(read_vault(&env).credentials.len(), 1);
    env.run_muse(["apply", "--prune"])
        .assert_success()
        .assert_stdout_contains("api: pruned")
        .assert_stdout_contains("observations (1)");
    assert!(read_vault(&env).credentials.is_empty() && list_observations(&env).is_empty());
    env.run_muse(["apply", "--prune"]).assert_success().assert_stderr_contains("Nothing to change");
}

#[test]
fn notify_cannot_run_what_the_agent_may_write() {
    let mut env = TestEnvironment::new();
    let script = |path: &Path| {
        fs::set_permissions(env.write_file(path, "#!/bin/sh\n"), fs::Permissions::from_mode(0o755)).unwrap()
    };
    script(Path::new("bin/tell"));
    script(&env.home.join("bin/safe"));
    symlink(env.project.join("bin/tell"), env.home.join("bin/link")).unwrap();
    symlink("/bin/true", env.project.join("bin/replaceable")).unwrap();
    let bin = env.project.join("bin");
    env.add_to_path(&bin);
    let commands = [
        r#"["tell"]"#,
        r#"["bin/tell"]"#,
        r#"["~/bin/link"]"#,
        r#"["bin/replaceable"]"#,
        r#"["sh", "bin/tell"]"#,
        r#"["sh", "./later.sh"]"#,
        "[\"~/bin/safe\"]\n[exec]\nwritable = [\"~/bin\"]",
    ];
    for command in commands {
        propose_config(&env, &format!("[policy]\nnotify = {command}"), &["--yes"])
            .assert_exit_code(2)
            .assert_stderr_contains("the agent may write");
    }
    env.apply_config("[policy]\nnotify = [\"~/bin/safe\", \"muse asks\"]");
    assert_eq!(Path::new(&read_vault(&env).config.policy.notify[0]), env.home.join("bin/safe"));
}

#[test]
fn only_the_certificates_of_the_ca_file_are_stored() {
    let env = TestEnvironment::new();
    let pem = crate::support::server::get_ca_pem();
    env.write_file(
        "ca.pem",
        encode_utf16(
            &format!("-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n{pem}").replace('\n', "\r\n"),
        ),
    );
    env.apply_config("[network]\nca_file = \"ca.pem\"");
    env.write_file("ca.pem", "no certificate");
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("holds no certificate");
    assert_eq!(read_vault(&env).ca_pem.unwrap(), pem);
}

#[test]
fn overlapping_commands_lose_nothing() {
    let names: Vec<_> = (0..8).map(|n| format!("api{n}")).collect();
    let table = |name| format!("[connectors.{name}]\nkind = \"http\"\nbase_url = \"https://{name}.example.com\"\n");
    let env = TestEnvironment::new();
    env.write_file("muse.toml", names.iter().map(table).collect::<String>());
    let start =
        || env.build_muse_command(["apply", "--yes"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for first in [start(), start(), start(), start()] {
        CommandOutput::from(first.wait_with_output().unwrap()).assert_success();
    }
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| {
                env.run_muse_with_input(["secret", "set", name], format!("token-of-{}", name.as_str())).assert_success()
            });
        }
        scope.spawn(|| env.run_muse(["key", "rotate"]).assert_success());
        scope.spawn(|| env.run_muse(["apply"]).assert_success());
    });
    for name in &names {
        assert_eq!(get_token(&env, name).unwrap(), format!("token-of-{name}"));
    }
}
