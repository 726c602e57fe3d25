use super::*;
use crate::support::TOKEN;

#[test]
fn a_missing_key_is_never_replaced_by_a_new_one() {
    let env = TestEnvironment::with_config(API);
    env.write_file("other.toml", "");
    fs::remove_file(get_key_path(&env)).unwrap();
    for command in
        ["apply --yes", "status", "key show", "key rotate", "secret encrypt api", "apply --yes --config other.toml"]
    {
        env.run_muse(command.split(' ')).assert_exit_code(1).assert_stderr_contains("is missing");
        assert!(!get_key_path(&env).exists());
    }
}

#[test]
fn old_keys_stay_while_a_vault_may_need_them() {
    let env = TestEnvironment::with_config(API);
    let vault = env.get_state_directory().join("vault.age");
    let whole = fs::read(&vault).unwrap();
    fs::write(&vault, &whole[..whole.len() - 1]).unwrap();
    env.run_muse(["key", "rotate"]).assert_exit_code(1).assert_stderr_contains("is damaged");
    env.run_muse(["key", "prune", "--yes"]).assert_exit_code(1).assert_stderr_contains("the old keys stay");
    fs::write(&vault, whole).unwrap();
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}
