use super::*;
use crate::support::TOKEN;
use crate::support::fixtures::state::transfer::*;

#[test]
fn somebody_elses_export_is_shown_before_it_takes_effect() {
    let old = create_populated_environment();
    let new = clone_project(&old);
    let recipient = new.run_muse(["key", "show"]).assert_success().stdout;
    new.run_muse(["state", "import", &export_state(&old, &[])])
        .assert_exit_code(1)
        .assert_stderr_contains("doesn't open this export");
    let file = export_state(&old, &["--recipient", recipient.trim()]);
    new.run_muse(["state", "import", &file])
        .assert_exit_code(2)
        .assert_stderr_contains("another key")
        .assert_stderr_contains("! + [connectors.api]");
    new.run_muse(["state", "import", &file, "--no-secrets"]).assert_success();
    new.run_muse(["status"]).assert_exit_code(2).assert_stderr_contains("has not been applied");
    new.run_muse(["state", "import", &file, "--yes"]).assert_success();
    assert_eq!(get_token(&new, "api").unwrap(), TOKEN);
}

#[test]
fn a_damaged_doctored_or_newer_export_changes_nothing() {
    let env = create_populated_environment();
    let sealed = fs::read(export_state(&env, &[])).unwrap();
    let plain = fs::read(export_state(&env, &["--no-secrets", "--plain"])).unwrap();
    let (header, database) = plain.split_at(plain.iter().position(|byte| *byte == b'\n').unwrap() + 1);
    let doctored = |sql: &str| {
        let file = env.write_file("doctored.db", database);
        rusqlite::Connection::open(&file).unwrap().execute_batch(sql).unwrap();
        [header, &fs::read(file).unwrap()].concat()
    };
    let cases = [
        (sealed[..sealed.len() - 10].to_vec(), "can't unpack"),
        (plain[..plain.len() / 2].to_vec(), "damaged"),
        (header.to_vec(), "damaged"),
        (Vec::new(), "not an export"),
        (b"{\"muse_export\":2}\n".to_vec(), "newer muse"),
        (doctored("PRAGMA user_version = 99"), "newer muse"),
        (doctored("CREATE TRIGGER planted AFTER INSERT ON runs BEGIN SELECT 1; END"), "muse didn't make"),
    ];
    let before = read_file_tree(&env.home);
    for (bytes, cause) in cases {
        assert_ne!(
            env.run_muse_with_input(["state", "import", "--yes"], bytes).assert_stderr_contains(cause).code,
            Some(0)
        );
        assert!(read_file_tree(&env.home) == before, "{cause}");
    }
    env.run_muse(["state", "export", get_key_path(&env).to_str().unwrap()])
        .assert_exit_code(2)
        .assert_stderr_contains("own state or key");
}

#[test]
fn an_export_taken_during_polls_neither_loses_nor_repeats() {
    const NOTE_COUNT: usize = 40;
    let env = TestEnvironment::with_config(NOTES);
    let mut exports = Vec::new();
    std::thread::scope(|scope| {
        let polling = scope.spawn(|| {
            for note in 0..NOTE_COUNT {
                add_note(&env, &note.to_string());
                run_poll(&env);
            }
        });
        while exports.is_empty() || !polling.is_finished() {
            exports.push(fs::read(export_state(&env, &["--no-secrets"])).unwrap());
        }
    });
    for export in exports.iter().step_by(exports.len().div_ceil(5)) {
        env.run_muse_with_input(["state", "import", "--yes"], export.clone()).assert_success();
        run_poll(&env);
        assert_eq!(list_observations(&env).len(), NOTE_COUNT);
    }
}

#[test]
fn an_export_is_not_written_through_a_link() {
    let env = TestEnvironment::with_config(API);
    let precious = env.write_file(env.home.join(".profile"), "as it was");
    std::os::unix::fs::symlink(&precious, env.project.join("cache")).unwrap();
    std::os::unix::fs::symlink(&env.home, env.project.join("backups")).unwrap();
    for name in ["cache", "cache/", "backups/.profile"] {
        env.run_muse(["state", "export", "--no-secrets", "--plain", name])
            .assert_exit_code(2)
            .assert_stderr_contains("symbolic link");
    }
    assert_eq!(fs::read_to_string(precious).unwrap(), "as it was");
}

#[test]
fn a_killed_export_leaves_nothing_beside_the_earlier_one() {
    let env = TestEnvironment::with_config(API);
    let export = ["state", "export", "--no-secrets", "--plain", "cache"];
    env.run_muse(export).assert_success();
    let before = read_file_tree(&env.project);
    // The kernel kills it at the export's last byte.
    let limit = format!("--fsize={}", before[&env.project.join("cache")].len() - 1);
    let mut limited = env.build_command("prlimit");
    limited.args([&limit, "--core=0", "muse"]).args(export);
    assert_eq!(CommandOutput::from_command(limited, "").code, None);
    assert_eq!(read_file_tree(&env.project).keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    assert!(read_file_tree(&env.project) == before);
}
