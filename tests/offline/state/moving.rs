use super::*;
use crate::support::TOKEN;

fn git(env: &TestEnvironment, args: &str) {
    let mut git = env.build_command("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args.split(' '));
    CommandOutput::from_command(git, "").assert_success();
}

fn moved() -> (TestEnvironment, PathBuf) {
    let mut env = TestEnvironment::new();
    env.write_file("token", TOKEN);
    add_note(&env, "one");
    env.apply_config(&format!("{}{NOTES}", API.replace("env:API_TOKEN", "file:token")));
    assert_eq!(run_poll(&env).len(), 1);
    let new = env.root.join("projet déplacé");
    let old = std::mem::replace(&mut env.project, new);
    fs::rename(&old, &env.project).unwrap();
    (env, old)
}

#[test]
fn a_moved_project_adopts_its_state_and_replays_nothing() {
    let (env, old) = moved();
    env.run_muse(["status"])
        .assert_exit_code(2)
        .assert_stderr_contains(&format!("muse state adopt '{}'", old.display()));
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("muse state adopt");
    assert_eq!(env.run_muse(["state", "list", "--json"]).assert_success().parse_json()["project"], "missing");
    env.run_muse(["state", "adopt"]).assert_success();
    assert_eq!(env.run_muse(["state", "list", "--json"]).assert_success().parse_json()["project"], "present");
    env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    add_note(&env, "two");
    assert_eq!((run_poll(&env).len(), list_observations(&env).len()), (1, 2));
    env.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn adopting_never_guesses_and_never_overwrites() {
    let (env, old) = moved();
    env.apply_config("");
    env.run_muse(["state", "adopt"]).assert_exit_code(2).assert_stderr_contains("muse state list");
    env.run_muse(["state", "adopt", old.to_str().unwrap()])
        .assert_exit_code(2)
        .assert_stderr_contains("state of its own");
    env.run_muse(["state", "adopt", old.to_str().unwrap(), "--yes"])
        .assert_success()
        .assert_stderr_contains("is now in");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
    assert_eq!(env.run_muse(["state", "list", "--json"]).assert_success().parse_json_lines().len(), 2);

    let copy = env.write_file("../copy/muse.toml", "").with_file_name("");
    run_muse_in(&env, &copy, &["state", "adopt", env.project.to_str().unwrap()])
        .assert_exit_code(2)
        .assert_stderr_contains("still exists");
}

#[test]
fn only_the_worktrees_that_a_repository_lists_share_its_state() {
    let env = TestEnvironment::with_config(API);
    for command in ["init -q", "add muse.toml", "commit -qm start", "worktree add -q ../tree"] {
        git(&env, command);
    }
    let tree = env.root.join("tree");
    assert_eq!(run_muse_in(&env, &tree, &["status"]).assert_success().assert_stdout_contains("stored").stderr, "");
    run_muse_in(&env, &tree, &["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    env.write_file("ignored", TOKEN);
    env.apply_config(&API.replace("env:API_TOKEN", "file:ignored"));
    fs::copy(env.project.join("muse.toml"), tree.join("muse.toml")).unwrap();
    run_muse_in(&env, &tree, &["apply", "--yes"]).assert_success().assert_stdout_contains("api: kept");
    run_muse_in(&env, &tree, &["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    propose_config(&env, "[policy]\nnotify = [\"sh\", \"../tree/tell\"]", &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("the agent may write");

    let impostor = env.write_file("../impostor/muse.toml", API).with_file_name("");
    fs::copy(tree.join(".git"), impostor.join(".git")).unwrap();
    run_muse_in(&env, &impostor, &["status"]).assert_exit_code(2).assert_stderr_contains("has not been applied");
    fs::remove_file(impostor.join("muse.toml")).unwrap();
    std::os::unix::fs::symlink(env.project.join("muse.toml"), impostor.join("muse.toml")).unwrap();
    run_muse_in(&env, &impostor, &["status"]).assert_exit_code(2).assert_stderr_contains("has not been applied");
}

#[test]
fn a_project_in_a_subfolder_cannot_pass_for_a_worktree_of_the_one_at_the_top() {
    let env = TestEnvironment::with_config(API);
    env.write_file("inner/muse.toml", "");
    env.write_file("unapplied/muse.toml", "");
    for command in ["init -q", "add .", "commit -qm start", "worktree add -q ../tree"] {
        git(&env, command);
    }
    run_muse_in(&env, &env.project.join("inner"), &["apply", "--yes"]).assert_success();
    let passes_for_the_top = |folder: &str| {
        let (folder, entry) = (env.root.join(folder), env.project.join(".git/worktrees/forged"));
        env.write_file(folder.join(".git"), format!("gitdir: {}\n", entry.display()));
        env.write_file(entry.join("gitdir"), folder.join(".git").to_str().unwrap());
        Path::new(run_muse_in(&env, &folder, &["state", "path"]).assert_success().stdout.trim_end())
            == env.get_state_directory()
    };
    assert!(passes_for_the_top("project/unapplied"), "where no agent has run, this is a worktree like any other");
    assert!(!passes_for_the_top("project/inner"));
    fs::remove_dir_all(env.project.join(".git/worktrees/tree")).unwrap();
    assert!(!passes_for_the_top("tree/inner"));
}
