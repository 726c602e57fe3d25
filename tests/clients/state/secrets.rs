use super::*;
use crate::support::TOKEN;

#[test]
fn a_teammate_is_told_what_to_run_and_then_opens_the_value() {
    let (owner, teammate, veteran) =
        (TestEnvironment::with_config(API), TestEnvironment::new(), TestEnvironment::new());
    let encrypt = |more: &[&str]| {
        let sealed =
            owner.run_muse(["secret", "encrypt", "api", "--stored"].iter().chain(more)).assert_success().stdout;
        API.replace("env:API_TOKEN", sealed.trim())
    };
    propose_config(&teammate, &encrypt(&[]), &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("muse key show")
        .assert_stderr_contains("muse secret encrypt api --stored");

    let recipient = teammate.run_muse(["key", "show"]).assert_success().stdout;
    veteran.write_file(get_key_path(&veteran), run_age_program(&veteran, "age-keygen", &[]).stdout);
    owner.write_file("team.txt", format!("# X25519\r\n{}", veteran.run_muse(["key", "show"]).assert_success().stdout));
    let shared = encrypt(&["--recipient", recipient.trim(), "--recipients-file", "team.txt"]);
    for env in [&owner, &teammate, &veteran] {
        env.apply_config(&shared);
        assert_eq!(get_token(env, "api").unwrap(), TOKEN);
    }
}
