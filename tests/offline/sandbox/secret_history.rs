//! `exec` stops where a git repository contains a stored secret.

use super::secret_files::wait_until_cacheable;
use super::*;

const WRITE_SECRET: &str = "echo KEY=$API_TOKEN >.env";
const COMMIT_SECRET: &str = "echo KEY=$API_TOKEN >.env; git add .env; git commit -qm add";

fn create_repository(setup_script: &str) -> TestEnvironment {
    let env = TestEnvironment::with_config(API);
    env.write_file(env.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    env.run_shell(&format!("set -e; git init -q; git add .; git commit -qm start; {setup_script}")).assert_success();
    env
}

#[track_caller]
fn assert_refused(env: &TestEnvironment) -> CommandOutput {
    env.run_agent_script("echo started")
        .assert_exit_code(125)
        .assert_output_excludes(TOKEN)
        .assert_output_excludes("started\n")
}

/// Runs the commands that the refusal suggests for removing the secret.
fn run_suggested_commands(env: &TestEnvironment, refusal: &CommandOutput) {
    let (_, steps) = refusal.stderr.split_once("remove it:").unwrap();
    for command in steps.split('`').skip(1).step_by(2) {
        env.run_shell(command).assert_success();
    }
}

#[test]
fn a_staged_secret_stops_exec_until_it_is_purged() {
    let stashes = "for n in 1 2; do echo $n >>ca.pem; git stash -q; done";
    let env = create_repository(&format!("{stashes}; echo $API_TOKEN >\"it's *\"; git add ."));
    run_suggested_commands(&env, &assert_refused(&env).assert_stderr_contains("s *' in the index"));
    env.run_agent_script("git stash list").assert_success().assert_stdout_contains("stash@{1}");
}

#[test]
fn a_committed_secret_stops_exec_until_it_is_purged() {
    for setup_script in ["true", "git gc -q", "rm -rf .git; git init -q --object-format=sha256"] {
        let env = create_repository(&format!("{COMMIT_SECRET}; {setup_script}"));
        if setup_script.contains("sha256") {
            env.run_shell(&format!("{COMMIT_SECRET}; git gc -q")).assert_success();
        }
        let commit_id = env.run_shell("git rev-parse HEAD").assert_success().stdout;
        run_suggested_commands(
            &env,
            &assert_refused(&env).assert_stderr_contains(&format!(".env in commit {commit_id}")),
        );
        env.run_agent_script("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")
            .assert_success()
            .assert_output_excludes(TOKEN);
    }
}

#[test]
fn the_suggested_commands_work_in_a_submodule_and_in_a_linked_worktree() {
    for setup_script in [
        "git clone -q . ~/other; git -c protocol.file.allow=always submodule -q add ~/other lib; cd lib",
        "git worktree add -q ../linked; cd ../linked",
    ] {
        let env = create_repository(&format!("{setup_script}; mkdir sub; cd sub; {WRITE_SECRET}; git add .env"));
        run_suggested_commands(&env, &assert_refused(&env).assert_stderr_contains("sub/.env in the index"));
        env.run_agent_script("true").assert_success();
    }
}

#[test]
fn rotating_the_credential_lets_exec_start() {
    let mut env = create_repository(&format!("{COMMIT_SECRET}; git rm -q .env; git commit -qm remove"));
    assert_refused(&env).assert_stderr_contains(".env in commit").assert_stderr_contains("rotate the credential");
    env.set_env("API_TOKEN", "rotated-5b0e71c3a9d24f68").apply_config(API);
    env.run_agent_script("true").assert_success();
}

#[test]
fn every_object_that_git_can_print_is_scanned() {
    let other = format!("git init -q ~/other; (cd ~/other; {COMMIT_SECRET}; git rm -q .env; git commit -qm remove)");
    for (setup_script, expected) in [
        (format!("{WRITE_SECRET}; git stash -qu"), ".env in commit"),
        (format!("{COMMIT_SECRET}; git reset -q --hard HEAD~; git gc -q"), ".env in commit"),
        ("echo $API_TOKEN | git hash-object -w --stdin".into(), "object "),
        ("echo $API_TOKEN | git commit-tree HEAD^{tree}".into(), "object "),
        (format!("{other}; git -c protocol.file.allow=always submodule -q add ~/other lib"), ".git/modules/lib"),
        (format!("{other}; mv ~/other nested"), "nested/.git"),
        (
            format!(
                "{other}; mkdir node_modules; mv ~/other/.git/objects node_modules/store
                     echo ../../node_modules/store >.git/objects/info/alternates"
            ),
            ".env in commit",
        ),
        (format!("git worktree add -q ../linked; cd ../linked; {WRITE_SECRET}; git add .env"), "linked reset"),
        ("echo $API_TOKEN >.git/FETCH_HEAD".into(), ".git/FETCH_HEAD"),
        ("mkdir -p .git/modules/lib; echo $API_TOKEN >.git/modules/lib/config".into(), "lib/config"),
    ] {
        println!("{setup_script}");
        assert_refused(&create_repository(&setup_script)).assert_stderr_contains(expected);
    }
}

#[test]
fn a_corrupt_object_store_stops_exec() {
    for corruption in [
        "truncate -s 20 $(find .git/objects/?? -type f)",
        "git gc -q; truncate -s 100 .git/objects/pack/*.pack",
        "git gc -q; truncate -s 100 .git/objects/pack/*.idx",
        "git gc -q; rm .git/objects/pack/*.idx",
    ] {
        let writable_truncate = corruption.replace("truncate", "chmod -R u+w .git; truncate");
        assert_refused(&create_repository(&writable_truncate))
            .assert_stderr_contains("can't scan the git repository")
            .assert_stderr_contains("fsck");
    }
}

#[test]
fn the_scan_runs_nothing_from_the_repository_config() {
    let env = create_repository(&format!("{COMMIT_SECRET}; git gc -q; echo '* diff=any' >.git/info/attributes"));
    let program = env.write_executable("program", format!("#!/bin/sh\ntouch {}/ran", env.home.display()));
    for key in ["core.fsmonitor", "core.pager", "diff.external", "diff.any.textconv"] {
        env.run_shell(&format!("git config {key} {}", program.display())).assert_success();
    }
    assert_refused(&env).assert_stderr_contains(".env in the index");
    assert!(!env.home.join("ran").exists());
}

#[test]
fn git_runs_only_for_new_packs() {
    let mut env = create_repository("git gc -q");
    let log = env.home.join("git.log");
    let wrapper = format!("#!/bin/sh\necho \"$@\" >>{}\nexec /usr/bin/git \"$@\"", log.display());
    let wrapper = env.write_executable(env.home.join("wrapper/git"), wrapper);
    env.add_to_path(wrapper.parent().unwrap());
    wait_until_cacheable();
    env.run_agent_script("true").assert_success();
    std::fs::remove_file(&log).expect("the first scan runs git");
    env.run_agent_script("true").assert_success();
    assert!(!log.exists());
    env.run_shell(&format!("{COMMIT_SECRET}; git gc -q")).assert_success();
    assert_refused(&env).assert_stderr_contains(".env in commit");
}
