use std::os::unix::fs::PermissionsExt;

use muse::secret::Secret;
use muse::vault::Recipient;

use super::*;
use crate::support::environment::MUSE;
use crate::support::{MockResponse, MockServer, TOKEN};

const WRITERS: [&str; 5] = ["apply --yes", "secret set api", "secret remove api", "key rotate", "state export out"];

/// An environment with a rotation waiting to be applied.
fn pending() -> TestEnvironment {
    let mut env = TestEnvironment::with_config(API);
    env.set_env("API_TOKEN", "the-second-token");
    env
}

fn all_refuse(env: &TestEnvironment, commands: &[&str], cause: &str) {
    let before = read_file_tree(&env.get_state_directory());
    for command in commands {
        env.run_muse_with_input(command.split(' '), "a-new-token")
            .assert_exit_code(1)
            .assert_stderr_contains(cause)
            .assert_stderr_contains("help: ");
        assert!(read_file_tree(&env.get_state_directory()) == before, "{command}");
    }
}

#[test]
fn a_damaged_vault_is_reported_and_left_alone() {
    let env = pending();
    let file = env.get_state_directory().join("vault.age");
    let whole = fs::read(&file).unwrap();
    let flipped = |at: usize| whole.iter().enumerate().map(|(n, byte)| byte ^ u8::from(n == at)).collect::<Vec<_>>();
    for damaged in [Vec::new(), whole[..whole.len() / 2].to_vec(), flipped(3), flipped(200), flipped(whole.len() - 40)]
    {
        fs::write(&file, damaged).unwrap();
        all_refuse(&env, &["status", "apply --yes", "secret set api", "state export out", "run api /x"], "damaged");
    }
}

#[test]
fn a_wrong_key_is_reported_and_overwrites_nothing() {
    let mut env = pending();
    env.set_env("MUSE_AGE_KEY", TestEnvironment::new().run_muse(["key", "show", "--secret"]).assert_success().stdout);
    all_refuse(&env, &["status", "apply --yes", "secret remove api"], "the key in MUSE_AGE_KEY doesn't open the vault");
}

#[test]
fn a_newer_vault_is_refused_untouched() {
    let env = pending();
    let text = Secret::new(r#"{"format": 99, "something": "new"}"#);
    let sealed = Recipient::seal(&[open_project(&env).get_key().unwrap().recipient()], &text).unwrap();
    fs::write(env.get_state_directory().join("vault.age"), sealed).unwrap();
    all_refuse(
        &env,
        &["status", "apply --yes", "secret remove api", "state export out"],
        "newer muse: it has format 99",
    );
}

#[test]
fn a_newer_database_is_refused_untouched() {
    let env = pending();
    let database = rusqlite::Connection::open(env.get_state_directory().join("state.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = delete; PRAGMA user_version = 99").unwrap();
    drop(database);
    all_refuse(&env, &["status", "apply --yes", "grants", "observations", "state export out"], "it has format 99");
}

#[test]
fn a_damaged_database_allows_nothing_and_costs_no_credential() {
    let server = MockServer::start_plain(|_| MockResponse::from_body(""));
    let env =
        TestEnvironment::with_config(&API.replace("https://api.example.com", &format!("http://{}", server.address)));
    env.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
    let file = env.get_state_directory().join("state.db");
    fs::write(&file, "not a database".repeat(1000)).unwrap();
    all_refuse(&env, &["status", "apply --yes", "grants", "state export out"], "the state database is damaged");
    assert_ne!(env.run_muse(["run", "api", "POST", "/things"]).code, Some(0));
    assert!(server.list_requests().is_empty());

    fs::remove_file(file).unwrap();
    env.run_muse(["state", "reset"]).assert_success();
    env.run_muse(["status"]).assert_success().assert_stdout_contains("stored");
    env.run_muse(["run", "api", "POST", "/things"]).assert_exit_code(4);
}

#[test]
fn a_lost_database_is_never_replaced_unasked() {
    let env = TestEnvironment::new();
    add_note(&env, "one");
    env.apply_config(NOTES);
    assert_eq!(run_poll(&env).len(), 1);
    env.run_muse(["state", "export", "backup"]).assert_success();
    env.run_muse(["state", "reset"]).assert_exit_code(2).assert_stderr_contains("nothing was changed");
    let (file, commands) =
        (env.get_state_directory().join("state.db"), ["poll --force", "apply --yes", "state export out"]);

    fs::remove_file(&file).unwrap();
    all_refuse(&env, &commands, "is missing or empty");
    env.run_muse(["state", "import", "--no-secrets", "backup"]).assert_success();
    assert_eq!((run_poll(&env).len(), list_observations(&env).len()), (0, 1));

    fs::write(&file, "").unwrap();
    all_refuse(&env, &commands, "run `muse state reset`, then `muse poll --baseline`");
    env.run_muse(["state", "reset"]).assert_success();
    env.run_muse(["poll", "--baseline"]).assert_success();
    add_note(&env, "two");
    assert_eq!((run_poll(&env).len(), list_observations(&env).len()), (1, 1));
}

/// Runs each command that writes under `wrapper`, which makes writing fail.
fn writes_fail_cleanly(env: &TestEnvironment, wrapper: &[&str]) {
    let precious =
        || [get_key_path(env), env.get_state_directory().join("vault.age")].map(|file| fs::read(file).unwrap());
    let before = precious();
    for args in WRITERS {
        let mut command = env.build_command(wrapper[0]);
        command.args(&wrapper[1..]).arg(MUSE).args(args.split(' '));
        CommandOutput::from_command(command, "a-new-token")
            .assert_exit_code(1)
            .assert_stderr_contains("can't")
            .assert_stderr_contains("help: ")
            .assert_output_excludes("panicked");
        assert!(precious() == before, "{args}");
    }
    assert!(read_file_tree(&env.home).keys().all(|file| file.extension().is_none_or(|extension| extension != "new")));
    assert!(!env.project.join("out").exists());
    assert_eq!(get_token(env, "api").unwrap(), TOKEN);
}

#[test]
fn a_disk_that_takes_no_more_bytes_loses_nothing() {
    let env = pending();
    writes_fail_cleanly(&env, &["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]);
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("api: rotated");
}

#[test]
fn a_change_that_could_not_be_stored_is_never_started() {
    let env = pending();
    fs::create_dir(env.get_state_directory().join("vault.age.new")).unwrap();
    let refused =
        open_project(&env).update(|_| -> muse::error::Result<()> { panic!("a refresh token would be spent here") });
    assert!(refused.unwrap_err().message.contains("can't write"));
}

#[test]
fn a_read_only_folder_loses_nothing() {
    let env = pending();
    let set_mode = |mode| {
        for folder in [env.get_state_directory(), get_key_path(&env).with_file_name("")] {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o500);
    // Modes bind root only once it has given up the right to override them.
    let as_a_user: &[&str] = match rustix::process::geteuid().is_root() {
        true => &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"],
        false => &["env"],
    };
    writes_fail_cleanly(&env, as_a_user);
    set_mode(0o700);
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("api: rotated");
}
