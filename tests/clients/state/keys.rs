use super::*;
use crate::support::TOKEN;

fn can_decrypt(env: &TestEnvironment, key: &Path, state_dir: &Path) -> bool {
    let opened = run_age_program(env, "age", &[&"--decrypt", &"--identity", &key, &state_dir.join("vault.age")]);
    contains_text(&opened.stdout, TOKEN)
}

#[test]
fn the_stock_age_opens_the_vault_with_the_post_quantum_key() {
    let env = TestEnvironment::with_config(API);
    assert!(can_decrypt(&env, &get_key_path(&env), &env.get_state_directory()));
    let shown = env.run_muse(["key", "show"]).assert_success().assert_output_excludes("AGE-SECRET-KEY").stdout;
    assert!(shown.starts_with("age1pq1"));
    assert_eq!(run_age_program(&env, "age-keygen", &[&"-y", &get_key_path(&env)]).stdout, shown.as_bytes());
}

#[test]
fn a_key_that_people_already_have_works_from_a_file_or_a_variable() {
    let mut env = TestEnvironment::new();
    let text = String::from_utf8(run_age_program(&env, "age-keygen", &[]).stdout).unwrap();
    let file = env.write_file(env.home.join("my key.txt"), encode_utf16(&text.replace('\n', "\r\n")));
    env.set_env("API_TOKEN", TOKEN).set_env("MUSE_AGE_KEY_FILE", file).apply_config(API);
    env.unset_env("MUSE_AGE_KEY_FILE").set_env("MUSE_AGE_KEY", &text).run_muse(["status"]).assert_success();
    assert!(!get_key_path(&env).exists());
    env.set_env("MUSE_AGE_KEY", &text[..text.len() - 5])
        .run_muse(["status"])
        .assert_exit_code(1)
        .assert_stderr_contains("line 3")
        .assert_output_excludes("AGE-SECRET");
    env.unset_env("MUSE_AGE_KEY")
        .set_env("MUSE_AGE_KEY_FILE", &text)
        .run_muse(["status"])
        .assert_exit_code(2)
        .assert_output_excludes("AGE-SECRET");
}

#[test]
fn rotation_moves_every_vault_to_the_new_key() {
    let env = TestEnvironment::with_config(API);
    env.write_file("other.toml", API);
    env.run_muse(["apply", "--yes", "--config", "other.toml"]).assert_success();
    let sealed = API.replace(
        "env:API_TOKEN",
        env.run_muse(["secret", "encrypt", "api", "--stored"]).assert_success().stdout.trim(),
    );
    let old = env.write_file("old.txt", fs::read(get_key_path(&env)).unwrap());
    let running = open_project(&env);
    running.load_state().unwrap();

    env.run_muse(["key", "rotate"]).assert_success().assert_stderr_contains("newest key: 2");
    let new = env.write_file("new.txt", env.run_muse(["key", "show", "--secret"]).assert_success().stdout);
    running.update(|applied| Ok(applied.ca_pem.replace(String::new()))).unwrap();
    for state in env.run_muse(["state", "list", "--json"]).assert_success().parse_json_lines() {
        let state_dir = Path::new(state["path"].as_str().unwrap());
        assert!(can_decrypt(&env, &new, state_dir) && !can_decrypt(&env, &old, state_dir));
    }
    env.apply_config(&sealed).assert_output_excludes("not encrypted for your key");

    env.run_muse(["key", "prune"]).assert_exit_code(2).assert_stderr_contains("--yes");
    env.run_muse(["key", "prune", "--yes"]).assert_success();
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("not encrypted for your key");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn a_key_in_a_variable_is_rotated_into_a_file() {
    let mut env = TestEnvironment::with_config(API);
    let old = env.run_muse(["key", "show", "--secret"]).assert_success().stdout;
    env.set_env("MUSE_AGE_KEY", old)
        .run_muse(["key", "rotate"])
        .assert_exit_code(2)
        .assert_stderr_contains("--to FILE");
    let stranger = env.write_file("stranger.txt", run_age_program(&env, "age-keygen", &[]).stdout);
    env.run_muse(["key", "rotate", "--to", stranger.to_str().unwrap()])
        .assert_exit_code(2)
        .assert_stderr_contains("holds another key");
    env.run_muse(["key", "rotate", "--to", "~/new.txt"]).assert_success();
    env.run_muse(["status"]).assert_exit_code(1).assert_stderr_contains("doesn't open the vault");
    env.unset_env("MUSE_AGE_KEY")
        .set_env("MUSE_AGE_KEY_FILE", "~/new.txt")
        .run_muse(["status"])
        .assert_success()
        .assert_stdout_contains("stored");
}
