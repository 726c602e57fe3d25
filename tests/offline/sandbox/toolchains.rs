//! Real work inside: git, cargo, npm, pip and uv.

use std::path::{Path, PathBuf};

use super::*;
use crate::support::fixtures::sandbox::toolchains::*;

#[test]
fn git_commits_as_the_user_though_signing_is_set_up_outside() {
    let mut env = TestEnvironment::with_config("");
    let settings = "[user]\nname = Default\nemail = me@example.org\n[commit]\ngpgsign = true\n[gpg]\nprogram = false\n\
        [url \"https://me:hunter2@example.org/\"]\ninsteadOf = work:\n[includeIf \"gitdir:project/\"]\npath = ~/.gitconfig-work\n";
    env.write_file(env.home.join(".gitconfig"), settings);
    env.write_file(env.home.join(".gitconfig-work"), "[user]\r\nname = Zoë\r\n");
    run_outside(&env, "git init -q; git add .; git commit -q --no-gpg-sign -m first; git worktree add -q ../linked");
    for folder in ["project", "linked"] {
        env.project = env.root.join(folder);
        for level in CONFINING {
            let script = "date +%N >> file; git add file; git commit -qm $MUSE_ISOLATION; git config --list";
            level
                .run_shell(&env, script)
                .assert_success()
                .assert_output_excludes("hunter2")
                .assert_output_excludes("work:");
            run_outside(&env, "git log -1 --format='%an %s'").assert_stdout_contains(&format!("Zoë {}", level.0));
        }
    }
}

#[test]
fn a_project_below_the_top_of_its_repository_commits_only_its_changes() {
    let mut env = TestEnvironment::new();
    env.write_file("app/muse.toml", "");
    run_outside(
        &env,
        "git init -q; git config user.name A; git config user.email a@example.org; git add .; git commit -qm first",
    );
    env.project.push("app");
    env.apply_config("");
    for level in CONFINING {
        let script =
            "date +%N >> file; git add file; git commit -qam change; ! touch ../beside; git show --name-only --format=";
        assert_eq!(level.run_shell(&env, script).assert_success().stdout, "app/file\n");
    }
}

#[test]
fn git_commits_in_a_submodule() {
    let mut env = TestEnvironment::new();
    env.write_file(env.home.join(".gitconfig"), "[user]\nname = A\nemail = a@example.org");
    let make = "git init -q ../part; git -C ../part commit -q --allow-empty -m first; git init -q";
    run_outside(&env, &format!("{make}; git -c protocol.file.allow=always submodule add -q $PWD/../part part"));
    env.project.push("part");
    env.apply_config("");
    for level in CONFINING {
        level.run_shell(&env, "git commit -q --allow-empty -m $MUSE_ISOLATION; ! cat ../ca.pem").assert_success();
        run_outside(&env, "git log -1 --format=%s").assert_stdout_contains(level.0);
    }
}

#[test]
fn a_token_in_the_repositorys_settings_stops_the_run() {
    let env = TestEnvironment::with_config(API);
    for setting in [
        "http.https://example.org/.extraheader 'AUTHORIZATION: basic aHVudGVyMg=='",
        "remote.origin.url https://x-access-token:aHVudGVyMg@example.org/app",
        "anything.at-all $API_TOKEN",
    ] {
        run_outside(&env, &format!("rm -rf .git; git init -q; git config {setting}"));
        let output = env
            .run_agent_script("cat .git/config")
            .assert_exit_code(125)
            .assert_stderr_contains("persist-credentials: false");
        output.assert_output_excludes("aHVudGVyMg").assert_output_excludes(TOKEN);
    }
}

#[test]
fn cargo_builds_and_its_credentials_and_programs_are_safe() {
    let mut env = TestEnvironment::with_config("");
    let cargo = Path::new(env!("CARGO"));
    env.write_file(env.home.join(".cargo/credentials.toml"), "[registry]\ntoken = 'hunter2'");
    env.write_file(env.home.join(".cargo/config.toml"), "[alias]\ngreet = 'run --quiet'");
    let tool = env.write_file(env.home.join(".cargo/bin/tool"), "tool");
    // rustup's proxies where there are any, and the toolchain itself otherwise.
    let real =
        |variable, usual| std::env::var_os(variable).map_or(std::env::home_dir().unwrap().join(usual), PathBuf::from);
    env.add_to_path(cargo.parent().unwrap()).add_to_path(&real("CARGO_HOME", ".cargo").join("bin"));
    env.set_env("RUSTUP_HOME", real("RUSTUP_HOME", ".rustup"));
    for level in CONFINING {
        level
            .run_shell(&env, "cargo new -q --vcs none $MUSE_ISOLATION; cd $MUSE_ISOLATION; cargo greet")
            .assert_success()
            .assert_stdout_contains("Hello");
        let credentials = format!("cat ~/.cargo/credentials.toml {}/.cargo/credentials.toml", env.home.display());
        level.run_shell(&env, &credentials).assert_output_excludes("hunter2");
        level
            .run_shell(&env, &format!("cat {0}; echo changed | tee {0}", tool.display()))
            .assert_exit_code(1)
            .assert_stdout_contains("tool");
    }
}
