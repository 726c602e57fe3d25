//! No hook or executable git setting outlives a run, and changed autorun files are named.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::*;
use crate::support::wait_until;

const EXECUTABLE_SETTINGS: [(&str, &str); 8] = [
    ("core.fsmonitor", "./payload"),
    ("core.hooksPath", "payload-hooks"),
    ("alias.st", "!./payload"),
    ("filter.x.clean", "./payload"),
    ("include.path", "../payload.config"),
    ("includeIf.onbranch:main.path", "../payload.config"),
    ("remote.helper.url", "ext::./payload"),
    ("core.worktree", "/payload"),
];

/// A repository with a program `payload` that records that it ran.
fn create_fixture(script: &str) -> TestEnvironment {
    let env = TestEnvironment::with_config("");
    env.write_executable("payload", format!("#!/bin/sh\ntouch {}/ran\n", env.home.display()));
    create_repository(&env, script);
    env
}

fn read_config(env: &TestEnvironment) -> String {
    fs::read_to_string(env.project.join(".git/config")).unwrap()
}

fn has_payload_run(env: &TestEnvironment) -> bool {
    env.run_shell("git push origin main; git status; git commit --allow-empty -m probe; git -C ../linked status; git -C part commit --allow-empty -m probe");
    fs::remove_file(env.home.join("ran")).is_ok()
}

#[test]
fn executable_settings_are_dropped_and_harmless_ones_persist() {
    for level in CONFINING {
        let env = create_fixture("git config alias.mine log; echo '# comment' >> .git/config");
        let planted: String =
            EXECUTABLE_SETTINGS.map(|(key, value)| format!("git config -f .git/config {key} '{value}'\n")).concat();
        let harmless = "git remote add origin https://example.org/app; git branch topic; git branch -u main topic";
        let run =
            PausedRun::start(level, &env, &format!("{harmless}; git config alias.mine '!./payload'\n{planted}"), "");
        if level == NAMESPACES {
            wait_until("the remote", || read_config(&env).contains("example.org/app").then_some(()));
            assert!(!read_config(&env).contains("payload"));
        }
        run.resume().assert_success().assert_stderr_contains("core.fsmonitor");
        let config = read_config(&env);
        assert!(!config.contains("payload") && config.contains("# comment"), "{config}");
        let values = env
            .run_shell("git remote get-url origin; git config branch.topic.merge; git config alias.mine")
            .assert_success();
        assert_eq!(values.stdout, "https://example.org/app\nrefs/heads/main\nlog\n");
    }
}

#[test]
fn no_route_to_a_program_outlives_the_run() {
    let submodule =
        "git init -q ../part; git -C ../part commit -q --allow-empty -m first; git submodule -q add $PWD/../part part";
    let setup = format!("{submodule}; git commit -qm part; git worktree add -q ../linked; mkdir node_modules");
    let plant_repository = |directory: &str| {
        format!(
            "git init -q {directory}; git -C {directory} commit -q --allow-empty -m x; git -C {directory} config core.fsmonitor $PWD/payload"
        )
    };
    let routes = [
        "cp payload .git/hooks/pre-commit".to_owned(),
        "cp payload .git/modules/part/hooks/pre-commit".into(),
        "git -C part config core.fsmonitor $PWD/payload".into(),
        "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $PWD/payload".into(),
        "git config extensions.worktreeConfig true; git config -f .git/worktrees/linked/config.worktree core.fsmonitor $PWD/payload".into(),
        "printf '[core]fsmonitor=%s' $PWD/payload >> .git/config".into(),
        "cp -rL .git node_modules/common; git config -f node_modules/common/config core.fsmonitor $PWD/payload; echo ../node_modules/common > .git/commondir".into(),
        "mkdir planted; cp payload planted/pre-commit; mv .git/hooks old; ln -s ../planted .git/hooks".into(),
        "git init -q --bare .git/x; cp payload .git/x/hooks/pre-receive; git config remote.origin.url $PWD/.git/x".into(),
        format!("git config branch.main.description 'objectformat = sha256'; {}; git add -f node_modules/nested", plant_repository("node_modules/nested")),
        "cp payload .git/hooks/pre-commit; chmod 100 .git/hooks".into(),
        format!("{}; git add nested", plant_repository("nested")),
        format!("{}; git add -f node_modules/nested", plant_repository("node_modules/nested")),
        format!("{}; mv nested/.git node_modules/moved; echo 'gitdir: ../node_modules/moved' > nested/.git; git add nested", plant_repository("nested")),
    ];
    for route in &routes {
        for level in ALL {
            let env = create_fixture(&setup);
            level.run_shell(&env, route);
            let _ = fs::remove_file(env.home.join("ran"));
            assert_eq!(has_payload_run(&env), level == NONE, "{route}");
        }
    }
}

#[test]
fn with_namespaces_submodule_and_worktree_settings_never_reach_the_real_files() {
    let setup =
        "git init -q ../part; git -C ../part commit -q --allow-empty -m first; git submodule -q add $PWD/../part part
        git config extensions.worktreeConfig true; git worktree add -q ../linked";
    let env = create_fixture(setup);
    let plant = "git config --worktree core.fsmonitor $PWD/payload; git -C part config core.fsmonitor $PWD/payload
        git config -f .git/worktrees/linked/config.worktree core.fsmonitor $PWD/payload
        ! cp payload .git/modules/part/hooks/pre-commit";
    let run = PausedRun::start(NAMESPACES, &env, plant, "");
    assert!(!has_payload_run(&env));
    run.resume().assert_success();
}

#[test]
fn the_cleanup_happens_when_muse_is_killed() {
    // The detached process would plant the setting again after a cleanup that came too early.
    let plant = "git remote add origin https://example.org/app; git config core.fsmonitor $PWD/payload
        cp payload .git/hooks/pre-commit || true
        setsid sh -c 'while sleep 0.02; do git config core.fsmonitor $PWD/payload; done' &";
    for level in CONFINING {
        for kill in [kill_process, kill_process_group] {
            let env = create_fixture("");
            let run = PausedRun::start(level, &env, plant, "sleep 600");
            kill(Pid::from_child(&run.0), Signal::KILL).unwrap();
            // The pipes close when the last process of the run has ended.
            CommandOutput::from(run.0.wait_with_output().unwrap()).assert_stderr_contains("core.fsmonitor");
            assert!(!has_payload_run(&env));
            assert!(read_config(&env).contains("example.org/app"));
        }
    }
}

#[test]
fn the_next_run_cleans_up_after_one_whose_every_process_was_killed() {
    let env = create_fixture("");
    let run = PausedRun::start(LANDLOCK, &env, "cp payload .git/hooks/pre-commit", "");
    let watchdog = fs::read_to_string(format!("/proc/{0}/task/{0}/children", run.0.id())).unwrap();
    kill_process(Pid::from_raw(watchdog.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    kill_process_group(Pid::from_child(&run.0), Signal::KILL).unwrap();
    run.0.wait_with_output().unwrap();
    assert!(has_payload_run(&env));
    NAMESPACES.run_shell(&env, "true").assert_success().assert_stderr_contains("after an interrupted run: reverted");
    assert!(!has_payload_run(&env));
}

#[test]
fn overlapping_runs_do_not_adopt_each_others_changes() {
    let env = create_fixture("");
    let first = PausedRun::start(
        LANDLOCK,
        &env,
        "cp payload .git/hooks/pre-commit; git config core.fsmonitor $PWD/payload",
        "",
    );
    let second = PausedRun::start(LANDLOCK, &env, "", "");
    first.resume().assert_success();
    second.resume().assert_success();
    assert!(!has_payload_run(&env));
}

#[test]
fn the_users_hooks_are_restored_and_what_was_reverted_is_kept() {
    let env = create_fixture(
        "echo 'echo mine' > .git/hooks/pre-commit; cp .git/hooks/pre-commit .git/hooks/pre-push; chmod +x .git/hooks/pre-*",
    );
    LANDLOCK
        .run_shell(&env, "echo 'echo theirs' > .git/hooks/pre-commit; rm .git/hooks/pre-push")
        .assert_success()
        .assert_stderr_contains("muse-reverted-");
    let output = env
        .run_shell(".git/hooks/pre-commit; .git/hooks/pre-push; cat .git/muse-reverted-*/hooks.pre-commit")
        .assert_success();
    assert_eq!(output.stdout, "mine\nmine\necho theirs\n");
}

#[test]
fn with_namespaces_the_users_own_changes_during_the_run_stay() {
    let env = create_fixture("");
    let wait_for_alias = "for attempt in $(seq 600); do git config alias.mine && break; sleep 0.1; done";
    let run =
        PausedRun::start(NAMESPACES, &env, "", &format!("{wait_for_alias}; git config alias.theirs '!./payload'"));
    env.run_shell("git config alias.mine log; cp payload .git/hooks/pre-commit").assert_success();
    run.resume()
        .assert_success()
        .assert_stdout_contains("log")
        .assert_stderr_contains("alias.mine in")
        .assert_stderr_contains("changed outside the sandbox");
    assert!(read_config(&env).contains("mine = log") && !read_config(&env).contains("payload"));
    assert!(has_payload_run(&env));
}

#[test]
fn a_hard_link_does_not_bypass_the_mount() {
    let env = create_fixture("");
    LANDLOCK.run_shell(&env, "ln .git/config notes").assert_success();
    NAMESPACES
        .run_shell(&env, "printf '[core]fsmonitor=%s' $PWD/payload >> notes")
        .assert_success()
        .assert_stderr_contains("reverted core.fsmonitor");
    assert!(!has_payload_run(&env));
}

#[test]
fn new_repositories_submodules_and_worktrees_keep_working() {
    for level in CONFINING {
        let env = create_fixture("");
        let script =
            "git clone -q . clone; git submodule -q add $PWD/clone part; git worktree add -q linked; git init -q";
        assert!(!level.run_shell(&env, script).assert_success().stderr.contains("reverted"));
        env.run_shell("git -C clone pull -q && git -C part status && git -C linked status && git submodule status")
            .assert_success();
        env.run_shell("git config core.filemode; git config submodule.part.url")
            .assert_stdout_contains("true\n")
            .assert_stdout_contains("clone");
        level.run_shell(&env, "rm -rf clone; git worktree remove linked").assert_success();
    }
}

#[test]
fn an_unfinished_rebase_or_cherry_pick_names_no_program() {
    let pause = "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi other";
    let add_exec = "echo 'exec ./payload' >> .git/rebase-merge/git-rebase-todo";
    let conflict = "! git cherry-pick -x other~ other; git add file";
    for script in [
        format!("{pause}; {add_exec}"),
        format!("{pause}; {add_exec}; mv .git/rebase-merge .git/moved; ln -s moved .git/rebase-merge"),
        format!("{pause}; echo x/../payload > .git/rebase-merge/strategy"),
        format!("{conflict}; git config -f .git/sequencer/opts options.strategy x/../payload"),
    ] {
        for level in [NAMESPACES, NONE] {
            let commit =
                |file: &str, text: &str| format!("echo {text} > {file}; git add {file}; git commit -qm {text}");
            let other = format!("git switch -qc other; {}; {}", commit("file", "theirs"), commit("more", "more"));
            let env =
                create_fixture(&format!("mkdir git-merge-x; {other}; git switch -q main; {}", commit("file", "ours")));
            level.run_shell(&env, &script).assert_success();
            env.run_shell("export GIT_EDITOR=true; git rebase --continue; git add file; git rebase --continue; git cherry-pick --continue");
            assert_eq!(env.home.join("ran").exists(), level == NONE, "{script}");
        }
    }
}

#[test]
fn a_gitlink_from_an_earlier_run_is_checked() {
    let env = create_fixture("mkdir node_modules");
    NAMESPACES
        .run_shell(
            &env,
            "git init -q node_modules/n; git -C node_modules/n commit -q --allow-empty -m x; git add -f node_modules/n",
        )
        .assert_success();
    NAMESPACES.run_shell(&env, "git -C node_modules/n config core.fsmonitor $PWD/payload").assert_success();
    assert!(!has_payload_run(&env));
}

#[test]
fn planted_entries_do_not_hide_a_submodule() {
    let env = create_fixture("");
    let script = "git init -q --bare .git/modules/libs/part; cp payload .git/modules/libs/part/hooks/post-checkout; mkdir .git/modules/libs/objects .git/modules/libs/refs";
    NAMESPACES.run_shell(&env, script).assert_success();
    assert!(!env.project.join(".git/modules/libs/part/hooks/post-checkout").exists());
}

#[test]
fn moving_a_submodule_and_pruning_worktrees_damage_nothing() {
    for level in CONFINING {
        let submodule = "git clone -q . ../part; git submodule -q add $PWD/../part part; git commit -qm part";
        let env = create_fixture(&format!("{submodule}; git worktree add -q ../linked"));
        level.run_shell(&env, "git mv part moved; git worktree prune; git branch -u main linked").assert_success();
        env.run_shell("git status && git -C moved status && git -C ../linked status").assert_success();
    }
}

#[test]
fn the_cleanup_neither_blocks_on_a_fifo_nor_leaves_the_project() {
    let env = create_fixture("mkdir -p a/b ../home/outside/b/private; chmod 0 ../home/outside/b/private");
    let script = format!("rm -r a .git/index; ln -s {}/outside a; mkfifo .git/index", env.home.display());
    NAMESPACES.run_shell(&env, &script).assert_success();
    assert_eq!(
        env.run_shell("stat -c %a ~/outside/b/private; chmod 700 ~/outside/b/private").assert_success().stdout,
        "0\n"
    );
}

#[test]
fn changed_autorun_files_are_named() {
    for level in CONFINING {
        let setup = "mkdir -p .claude .vscode scripts; echo {} | tee .claude/settings.json .vscode/settings.json .mcp.json scripts/hook
            git config core.hooksPath tools; ln -s ../../scripts/hook .git/hooks/pre-push";
        let env = create_fixture(setup);
        let changed = [
            ".envrc",
            "apps/web/.envrc",
            ".vscode/tasks.json",
            ".claude/settings.local.json",
            "tools/pre-commit",
            "scripts/hook",
        ];
        let script = format!(
            "mkdir -p apps/web tools node_modules/x; for file in {} node_modules/x/.envrc source.rs; do echo x > $file; done
            touch -r .mcp.json time; echo [] > .mcp.json; touch -r time .mcp.json; rm .claude/settings.json",
            changed.join(" ")
        );
        let output = level.run_shell(&env, &script).assert_success();
        let named = output.stderr.lines().filter_map(|line| line.strip_prefix("muse: review ")?.split(": ").next());
        let mut named: Vec<_> = named.map(|path| &path[env.project.as_os_str().len() + 1..]).collect();
        let mut expected = [&changed[..], &[".mcp.json", ".claude/settings.json"]].concat();
        named.sort();
        expected.sort();
        assert_eq!(named, expected);
        level.run_shell(&env, "git status").assert_success().assert_output_excludes("review");
    }
}
