//! What earlier versions stored must open in this one. `formats/make.sh` made each folder, and none may change.

use super::*;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/state/formats/1");

fn copy(from: &str, to: &Path, env: &TestEnvironment) {
    let from = Path::new(FORMAT_1).join(from);
    for (file, bytes) in read_file_tree(&from) {
        env.write_file(to.join(file.strip_prefix(&from).unwrap()), bytes);
    }
}

fn checkout() -> TestEnvironment {
    let env = TestEnvironment::new();
    copy("project", &env.project, &env);
    env.write_file(get_key_path(&env), fs::read(Path::new(FORMAT_1).join("key.txt")).unwrap());
    env
}

fn assert_whole(env: &TestEnvironment) {
    assert_eq!(get_token(env, "api").unwrap(), "throwaway-api-token");
    assert_eq!(get_token(env, "github").unwrap(), "throwaway-github-token");
    let applied = read_vault(env);
    assert_eq!(applied.get_integration_secret("hook").unwrap().expose(), "throwaway-hook-key");
    let crm = applied.get_credential(&applied.find_slot("crm").unwrap().connector.unwrap()).unwrap();
    assert_eq!(crm.oauth.as_ref().unwrap().refresh_token.as_ref().unwrap().expose(), "throwaway-refresh-token");

    assert_eq!(env.run_muse(["status"]).assert_success().assert_stdout_contains("notes").stderr, "");
    env.run_muse(["apply"])
        .assert_success()
        .assert_stderr_contains("Nothing to change")
        .assert_output_excludes("not encrypted for your key");
    env.run_muse(["explain", "DELETE", "https://api.example.com/v1/x"]).assert_stdout_contains("deny");
    assert_eq!(list_observations(env).len(), 2);
    env.run_muse(["observations", "--consumer", "reader", "--json"])
        .assert_success()
        .assert_stdout_contains("second note")
        .assert_output_excludes("first note");
    assert_eq!(env.run_muse(["documents", "notes", "--json"]).assert_success().parse_json_lines().len(), 2);
    assert_eq!(env.run_muse(["history", "notes", "--json"]).assert_success().parse_json_lines().len(), 1);
    add_note(env, "three");
    assert_eq!(run_poll(env).len(), 1);
    env.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn a_state_folder_of_format_1_opens_whole() {
    let env = checkout();
    let state_dir = env.get_state_directory();
    copy("state", &state_dir, &env);
    env.run_muse(["state", "adopt"]).assert_success();
    assert_whole(&env);
    env.run_muse(["grants"]).assert_success().assert_stdout_contains("POST /notes");
    env.run_muse(["audit", "--json"]).assert_success().assert_stdout_contains("github stored");
}

#[test]
fn an_export_of_format_1_opens_whole() {
    let env = checkout();
    env.run_muse(["state", "import", &format!("{FORMAT_1}/export.age")]).assert_success();
    assert_whole(&env);
}
