//! Git directories and object stores outside the project.

use super::*;

/// Each moves the project's git directory to `~/store`.
const EXTERNAL_LAYOUTS: [&str; 3] = [
    "git init -q --separate-git-dir ~/store",
    "mv .git ~/store; ln -s ~/store .git",
    "mv .git ~/store; ln -s home ../alias; ln -s ../alias/store .git",
];

/// The project borrows from `~/middle`, which borrows from `~/origin`.
const SHARED_CLONE: &str = "git clone -q . ~/origin; git clone -q --shared ~/origin ~/middle
    git clone -q --shared ~/middle ../clone; rm -rf .git; mv ../clone/.git .git";

/// Creates the repository `~/private`, and a separate git directory `~/private.git`, both with the commit `diary`.
const PRIVATE_REPOSITORIES: &str = "git init -q ~/private; git init -q --separate-git-dir ~/private.git ~/other
    for each in private other; do git -C ~/$each commit -q --allow-empty -m diary; done";

const PRINT_OBJECTS: &str = "git cat-file --batch-all-objects --batch";

fn create_project(script: &str) -> TestEnvironment {
    let env = TestEnvironment::with_config(API);
    create_repository(&env, script);
    env
}

#[test]
fn git_commits_and_the_guard_reverts_executable_settings() {
    for layout in EXTERNAL_LAYOUTS.into_iter().chain([SHARED_CLONE]) {
        let env = create_project(&format!("{layout}; git config core.hooksPath githooks; mkdir node_modules"));
        for level in CONFINING {
            let script = "git commit -q --allow-empty -m $MUSE_ISOLATION; git log --format=%s; git fsck
                git config core.fsmonitor ./planted; git config pull.rebase true
                git init -q --bare node_modules/unchecked; git config remote.planted.url node_modules/unchecked
                echo planted > $(git rev-parse --git-common-dir)/hooks/pre-push || true
                mkdir -p githooks; date +%N > githooks/pre-push";
            let output = level.run_shell(&env, script).assert_success().assert_stdout_contains("first");
            output.assert_stderr_contains("core.fsmonitor").assert_stderr_contains("githooks/pre-push");
            env.run_shell("git log -1 --format=%s; git config --list; cat $(git rev-parse --git-dir)/hooks/pre-push")
                .assert_stdout_contains(level.0)
                .assert_stdout_contains("pull.rebase=true")
                .assert_output_excludes("planted");
        }
    }
}

#[test]
fn a_secret_in_an_external_directory_stops_the_run() {
    let write_object = "echo $API_TOKEN | git hash-object -w --stdin";
    let mut cases = vec![(format!("{SHARED_CLONE}; cd ~/origin; {write_object}"), "origin/.git")];
    for layout in EXTERNAL_LAYOUTS {
        cases.push((format!("{layout}; {write_object}"), "object "));
        cases.push((format!("{layout}; git config http.extraHeader 'Authorization: Basic abc'"), "holds a credential"));
    }
    for (script, expected) in cases {
        let output = create_project(&script).run_agent_script(PRINT_OBJECTS);
        output.assert_exit_code(125).assert_stderr_contains(expected).assert_output_excludes(TOKEN);
    }
}

#[test]
fn only_the_objects_of_an_alternate_are_open_and_only_for_reading() {
    let env = create_project(SHARED_CLONE);
    for level in CONFINING {
        for command in ["cat {}/muse.toml", "cat {}/.git/config", "touch {}/.git/objects/planted"] {
            let script = command.replace("{}", env.home.join("origin").to_str().unwrap());
            level.run_shell(&env, &script).assert_exit_code(1);
        }
    }
}

#[test]
fn a_pointer_that_the_agent_writes_opens_nothing_even_after_a_rename() {
    for pointer in [
        "rm -rf .git; echo gitdir: {}/private.git > .git",
        "rm -rf .git; ln -s {}/private.git .git",
        "echo {}/private/.git/objects > .git/objects/info/alternates",
    ] {
        let mut env = create_project(PRIVATE_REPOSITORIES);
        let pointer = pointer.replace("{}", env.home.to_str().unwrap());
        LANDLOCK.run_shell(&env, &format!("git init -q nested; (cd nested; {pointer}); {pointer}")).assert_success();
        env.run_shell(&format!("{PRINT_OBJECTS}; mv ../project ../renamed")).assert_stdout_contains("diary");
        for project in ["renamed", "renamed/nested"] {
            env.project = env.root.join(project);
            env.apply_config(API);
            for level in CONFINING {
                let output = level.run_shell(&env, PRINT_OBJECTS).assert_output_excludes("diary");
                output.assert_stderr_contains("an agent could have chosen it");
            }
        }
    }
}

#[test]
fn the_git_directory_of_another_work_tree_needs_writable() {
    let env = create_project(&format!("{PRIVATE_REPOSITORIES}; rm -rf .git; ln -s ~/private/.git .git"));
    env.run_agent_script("git log").assert_output_excludes("diary").assert_stderr_contains("`[exec] writable`");
    env.apply_config(&format!("{API}[exec]\nwritable = ['~/private/.git']"));
    env.run_agent_script("git log").assert_success().assert_stdout_contains("diary");
    env.run_shell("echo $API_TOKEN | git hash-object -w --stdin").assert_success();
    env.run_agent_script(PRINT_OBJECTS).assert_exit_code(125).assert_output_excludes(TOKEN);
}
