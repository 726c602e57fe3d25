use super::*;
use crate::support::TOKEN;
use crate::support::fixtures::state::transfer::*;

fn copy_key(from: &TestEnvironment, to: &TestEnvironment) {
    to.write_file(get_key_path(to), fs::read(get_key_path(from)).unwrap());
}

#[test]
fn an_export_restores_everything_but_grants() {
    let old = create_populated_environment();
    let (new, file) = (clone_project(&old), export_state(&old, &[]));
    assert!(!contains_text(&fs::read(&file).unwrap(), "the note called"));
    let opened = run_age_program(&old, "age", &[&"-d", &"-i", &get_key_path(&old), &file]).stdout;
    assert!(
        contains_text(&opened, TOKEN)
            && contains_text(&opened, "the note called one")
            && !contains_text(&opened, "granted-path")
    );

    new.run_muse(["state", "import", &file]).assert_exit_code(1).assert_stderr_contains("is missing");
    copy_key(&old, &new);
    new.run_muse(["state", "import", &file]).assert_success();
    new.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    assert_eq!(get_token(&new, "api").unwrap(), TOKEN);
    assert_eq!((run_poll(&new).len(), list_observations(&new)), (0, list_observations(&old)));

    old.run_muse(["state", "import", &file]).assert_exit_code(2).assert_stderr_contains("replaces the applied config");
    old.run_muse(["state", "import", &file, "--yes"]).assert_success();
    for env in [&old, &new] {
        assert_eq!(env.run_muse(["grants", "--json"]).assert_success().stdout, "");
        env.run_muse(["audit", "verify"]).assert_success();
    }
}

#[test]
fn a_fresh_runner_sees_only_what_is_new() {
    let old = create_populated_environment();
    let file = export_state(&old, &["--no-secrets"]);
    let opened = run_age_program(&old, "age", &[&"-d", &"-i", &get_key_path(&old), &file]).stdout;
    assert!(
        contains_text(&opened, "the note called one")
            && !contains_text(&opened, TOKEN)
            && !contains_text(&opened, "api.example.com")
    );

    let mut runner = clone_project(&old);
    runner
        .set_env("API_TOKEN", TOKEN)
        .set_env("MUSE_AGE_KEY", old.run_muse(["key", "show", "--secret"]).assert_success().stdout);
    runner.run_muse(["apply", "--yes"]).assert_success();
    runner.run_muse_with_input(["state", "import"], fs::read(&file).unwrap()).assert_success();
    add_note(&runner, "two");
    assert_eq!((run_poll(&runner).len(), list_observations(&runner).len()), (1, 2));
    runner.run_muse(["state", "import", &file]).assert_exit_code(2).assert_stderr_contains("replaces the observations");

    let mut keyless = clone_project(&old);
    old.run_muse(["state", "export", "--plain", "x"]).assert_exit_code(2);
    keyless.run_muse(["state", "import", &export_state(&old, &["--no-secrets", "--plain"])]).assert_success();
    keyless.set_env("API_TOKEN", TOKEN).run_muse(["apply", "--yes"]).assert_success();
    assert_eq!((run_poll(&keyless).len(), list_observations(&keyless).len()), (0, 1));
}
