//! Stored secrets that a marker, the object store or their arrival during a run could keep from the scan.

use std::fs;

use super::*;
use crate::support::wait_until;

const WRITE_SECRET: &str = "echo KEY=$API_TOKEN >.env";

fn create_payload_environment(setup_script: &str) -> TestEnvironment {
    let env = TestEnvironment::with_config(API);
    create_repository(&env, setup_script);
    env
}

/// Waits for a paused run to exit without being resumed.
fn wait_for_exit(mut run: PausedRun) -> CommandOutput {
    let _stdin = run.0.stdin.take();
    wait_until("the exit of muse", || run.0.try_wait().unwrap());
    run.0.wait_with_output().unwrap().into()
}

/// Retries until `file` has a cover, and then prints it.
fn build_print_script(file: &str) -> String {
    format!("for attempt in $(seq 300); do grep -q real- {file} || break; sleep 0.1; done; cat {file}")
}

#[test]
fn a_marker_exempts_neither_top_level_files_nor_env_files() {
    let env = TestEnvironment::with_config(API);
    let mut files = Vec::new();
    for (directory, marker) in [("backend", "pyvenv.cfg"), ("native", "CMakeCache.txt"), ("new", "CACHEDIR.TAG")] {
        env.write_file(format!("{directory}/{marker}"), "");
        let names = [".env", "settings.json", "config/.env.local", "config/production.env"];
        files.extend(names.map(|name| env.write_file(format!("{directory}/{name}"), TOKEN)));
    }
    env.write_file("backend/lib/skipped.py", TOKEN);
    let refusal = LANDLOCK.run_shell(&env, "true").assert_exit_code(125).assert_output_excludes("skipped.py");
    for file in files {
        assert!(refusal.stderr.contains(&format!("extract {}`", file.display())), "{file:?}: {refusal}");
    }
}

#[test]
fn a_directory_with_tracked_files_is_scanned() {
    let env = create_payload_environment(
        "mkdir -p backend/src vendor; touch backend/pyvenv.cfg backend/src/main.py vendor/modules.txt",
    );
    for file in ["backend/src/deep/settings.json", "vendor/module/settings.json", "node_modules/package/skipped"] {
        env.write_file(file, TOKEN);
    }
    super::secret_files::wait_until_cacheable();
    LANDLOCK.run_shell(&env, "true").assert_success();
    env.run_shell("git add backend/src/main.py vendor/modules.txt").assert_success();
    let refusal = LANDLOCK.run_shell(&env, "true").assert_exit_code(125).assert_output_excludes("node_modules");
    refusal
        .assert_stderr_contains("backend/src/deep/settings.json")
        .assert_stderr_contains("vendor/module/settings.json");
}

#[test]
fn a_new_file_with_a_secret_is_covered_during_the_run() {
    let env = create_payload_environment(&format!("mkdir app; cd app; {WRITE_SECRET}"));
    let run = PausedRun::start(NAMESPACES, &env, "", &build_print_script("new/.env"));
    env.run_shell("mkdir new; cp app/.env new/.env").assert_success();
    run.resume()
        .assert_success()
        .assert_stdout_contains("KEY=")
        .assert_output_excludes(TOKEN)
        .assert_stderr_contains("new/.env");
    assert!(fs::read_to_string(env.project.join("new/.env")).unwrap().contains(TOKEN));
    env.run_shell("mkdir node_modules; mv new node_modules").assert_success();
    NAMESPACES.run_shell(&env, "cat node_modules/new/.env").assert_success().assert_output_excludes(TOKEN);
}

#[test]
fn a_new_file_with_a_secret_ends_a_landlock_run() {
    let env = TestEnvironment::with_config(API);
    let run = PausedRun::start(LANDLOCK, &env, "", "");
    env.run_shell(WRITE_SECRET).assert_success();
    wait_for_exit(run)
        .assert_exit_code(125)
        .assert_stderr_contains("run `muse secret extract ")
        .assert_stderr_contains("/.env")
        .assert_output_excludes(TOKEN);
}

#[test]
fn a_secret_that_enters_the_repository_ends_the_run() {
    for (level, script, expected) in [
        (NAMESPACES, "git stash -qu; git stash pop -q", "the git repository"),
        (NAMESPACES, "git add -A", "git -C"),
        (NAMESPACES, "cp .env .git/FETCH_HEAD", ".git/FETCH_HEAD"),
        (LANDLOCK, "echo $API_TOKEN | git hash-object -w --stdin", "object "),
    ] {
        let env = create_payload_environment(if level == NAMESPACES { WRITE_SECRET } else { "true" });
        let run = PausedRun::start(level, &env, "", "");
        env.run_shell(script).assert_success();
        wait_for_exit(run)
            .assert_exit_code(125)
            .assert_stderr_contains(expected)
            .assert_stderr_contains("rotate the credential")
            .assert_output_excludes(TOKEN);
    }
}

#[test]
fn transient_states_neither_end_the_run_nor_stop_the_monitor() {
    let env = create_payload_environment("true");
    let private_file = env.write_file(env.home.join("private/.env"), TOKEN);
    let private_directory = private_file.parent().unwrap().display();
    let create_states = format!(
        "mkfifo fifo; mkdir locked; chmod 0 locked; ln -s {private_directory} outside; ln -s outside/.env outside.env
        cd .git/objects; mkdir -p 00; echo partial | tee pack/pack-1.pack 00/11; mkfifo pack/pack-2.pack 00/22; cd ../.."
    );
    let print_file = build_print_script("late");
    let mut run = PausedRun::start(NAMESPACES, &env, &create_states, &format!("{print_file}; echo covered; read line"));
    env.write_file("late", TOKEN);
    run.0.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    let mut output = String::new();
    BufReader::new(run.0.stdout.as_mut().unwrap()).read_line(&mut output).unwrap();
    assert!(output.ends_with("covered\n") && !output.contains(TOKEN), "{output}");
    env.run_shell("echo $API_TOKEN | git hash-object -w --stdin").assert_success();
    wait_for_exit(run)
        .assert_exit_code(125)
        .assert_stderr_contains("contains a stored credential")
        .assert_output_excludes("private");
}

#[test]
fn files_in_the_object_store_that_are_not_objects_are_scanned() {
    let env = create_payload_environment("true");
    let files = ["x.env", "info/x", "pack/x", "ab/x", "other/deep/x"];
    let files = files.map(|name| env.write_file(format!(".git/objects/{name}"), TOKEN));
    let refusal = env.run_agent_script("true").assert_exit_code(125);
    for file in files {
        assert!(refusal.stderr.contains(file.to_str().unwrap()), "{file:?}: {refusal}");
    }
}

#[test]
fn an_empty_loose_object_is_skipped() {
    let env = create_payload_environment("true");
    env.write_file(format!(".git/objects/ab/{}", "c".repeat(38)), "");
    env.run_agent_script("true").assert_success();
}

#[test]
fn git_in_a_writable_directory_on_path_is_not_run() {
    for is_linked_worktree in [false, true] {
        let mut env =
            TestEnvironment::with_config(&format!("{API}[exec]\nwritable = ['../tools', 'bin']\nhide = ['notes']"));
        env.write_file("notes", "tracked\n");
        create_repository(&env, "git gc -q; git worktree add -q ../linked; mkdir ../tools bin ../linked/bin");
        let log = env.home.join("planted-git.log");
        for directory in ["../tools", "bin", "../linked/bin"] {
            let directory = env.project.join(directory).canonicalize().unwrap();
            env.write_executable(directory.join("git"), format!("#!/bin/sh\necho \"$@\" >>{}", log.display()));
            env.add_to_path(&directory);
        }
        if is_linked_worktree {
            env.project = env.project.join("../linked").canonicalize().unwrap();
        }
        // The pack and `node_modules` make the scan run git, and the tracked hidden file makes the guard run it.
        env.write_file("node_modules/package/index.js", "");
        NAMESPACES.run_shell(&env, "true").assert_success().assert_stderr_contains("git tracks");
        assert_eq!(fs::read_to_string(&log).ok(), None, "is_linked_worktree = {is_linked_worktree}");
    }
}
