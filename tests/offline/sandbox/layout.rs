//! What is writable, readable and hidden.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn exec_opens_folders_under_their_usual_names() {
    let env = TestEnvironment::new();
    for file in ["scratch/a", "notes é/open", "notes é/diary/page"] {
        env.write_file(env.home.join(file), format!("in {file}"));
    }
    env.apply_config("[exec]\nwritable = ['~/scratch']\nreadable = ['~/notes é']\nhide = ['~/notes é/diary']");
    for level in CONFINING {
        level
            .run_shell(&env, &format!("echo {} > ~/scratch/a; cat ~/notes*/open", level.0))
            .assert_success()
            .assert_stdout_contains("in notes é/open");
        assert_eq!(fs::read_to_string(env.home.join("scratch/a")).unwrap().trim(), level.0);
        level.run_shell(&env, "cat ~/notes*/diary/page").assert_exit_code(1);
        level.run_shell(&env, "echo changed | tee ~/notes*/open").assert_exit_code(1);
    }
}

#[test]
fn a_path_that_is_missing_is_mentioned() {
    let env = TestEnvironment::with_config("[exec]\nhide = ['secrest']\nreadable = ['~/nodes']");
    env.run_agent_script("true")
        .assert_success()
        .assert_stderr_contains("secrest is in `hide` but doesn't exist")
        .assert_stderr_contains("nodes is in `[exec]`");
}

#[test]
fn state_and_keys_stay_hidden_in_a_readable_home() {
    let env = TestEnvironment::with_config(&format!("{API}[exec]\nreadable = ['~']"));
    env.write_file(env.home.join("open"), "open");
    env.write_file(env.home.join(".netrc"), "password hunter2");
    for level in CONFINING {
        level.run_shell(&env, &format!("cat {}/open", env.home.display())).assert_success();
        for file in [
            env.home.join(".config/muse/key.txt"),
            env.get_state_directory().join("vault.age"),
            env.home.join(".netrc"),
        ] {
            assert!(file.exists());
            assert_eq!(level.run_shell(&env, &format!("cat {}", file.display())).stdout, "");
        }
    }
}

#[test]
fn the_home_lasts_and_the_temporary_folder_does_not() {
    let env = TestEnvironment::with_config("");
    for level in CONFINING {
        level.run_shell(&env, "echo cached > ~/cache; touch $TMPDIR/left").assert_success();
        level
            .run_shell(&env, "cat ~/cache; rm ~/cache; test ! -e $TMPDIR/left")
            .assert_success()
            .assert_stdout_contains("cached");
    }
}

#[test]
fn a_secret_in_the_project_is_hidden_or_stops_the_run() {
    let env = TestEnvironment::new();
    env.write_file("deep/keys/token", TOKEN);
    env.write_file(".env", format!("API_TOKEN={TOKEN}\n"));
    env.write_file("apps/web/.env.local", format!("\u{feff}API_TOKEN={TOKEN}\r\n"));
    env.write_file(".env.example", "API_TOKEN=fill-me-in");
    env.apply_config(&API.replace("env:API_TOKEN", "file:deep/keys/token"));
    let look = "grep -r '' .env* apps deep";
    NONE.run_shell(&env, look).assert_success().assert_stdout_contains(TOKEN);
    NAMESPACES
        .run_shell(&env, look)
        .assert_success()
        .assert_output_excludes(TOKEN)
        .assert_stdout_contains("fill-me-in")
        .assert_stderr_contains("hid ");
    LANDLOCK
        .run_shell(&env, look)
        .assert_exit_code(125)
        .assert_output_excludes(TOKEN)
        .assert_stderr_contains("must be hidden")
        .assert_stderr_contains("move it out");

    // Neither by unmounting, nor by moving it to where the next session wouldn't look.
    NAMESPACES
        .run_shell(&env, "umount .env || true; unshare -rm umount .env || true; cat .env")
        .assert_output_excludes(TOKEN);
    NAMESPACES
        .run_shell(&env, "for each in .env deep deep/keys apps; do mv $each $each-moved || true; done")
        .assert_success();
    NAMESPACES.run_shell(&env, "grep -r '' .").assert_output_excludes(TOKEN);
}

#[test]
fn the_hooks_are_read_only_in_namespaces() {
    let env = TestEnvironment::with_config("");
    NONE.run_shell(&env, "git init -q; rm -rf .git/hooks").assert_success();
    for change in ["mkdir -p .git/hooks; touch .git/hooks/pre-commit", "mv .git elsewhere"] {
        assert_ne!(NAMESPACES.run_shell(&env, change).code, Some(0), "{change}");
    }
}

#[test]
fn a_link_that_the_agent_plants_opens_nothing() {
    let mut env = TestEnvironment::with_config("[exec]\nreadable = ['shared']");
    let private = env.write_file(env.home.join("private/page"), "diary");
    symlink(private.parent().unwrap(), env.project.join("bin")).unwrap();
    symlink(env.project.join("bin"), env.home.join("bin")).unwrap();
    env.add_to_path(&env.project.join("bin"));
    env.add_to_path(&env.home.join("bin"));
    // Nor does a `.git` file that names a repository which doesn't name it.
    NONE.run_shell(&env, "git init -q --bare ~/private; mkdir -p ~/private/worktrees/x").assert_success();
    env.write_file(".git", format!("gitdir: {}/private/worktrees/x", env.home.display()));
    for level in CONFINING {
        level.run_shell(&env, &format!("cat {}", private.display())).assert_exit_code(1);
    }
    symlink(private.parent().unwrap(), env.project.join("shared")).unwrap();
    env.run_agent_script("cat shared/page").assert_exit_code(125).assert_stderr_contains("symbolic link");
}

#[test]
fn deleting_its_repository_does_not_open_the_one_around_it() {
    let mut env = TestEnvironment::new();
    env.project.push("inner");
    env.apply_config("");
    NONE.run_shell(&env, "git init -q ..; git init -q").assert_success();
    LANDLOCK.run_shell(&env, "! cat ../ca.pem; rm -rf .git").assert_success();
    LANDLOCK.run_shell(&env, "cat ../ca.pem").assert_exit_code(1);
}

#[test]
fn a_home_is_no_project_and_the_working_folder_must_be_inside() {
    let env = TestEnvironment::with_config("");
    let mut elsewhere = NAMESPACES.build_command(&env, &["true"]);
    elsewhere.current_dir(&env.home).env("MUSE_CONFIG", env.project.join("muse.toml"));
    CommandOutput::from_command(elsewhere, "").assert_exit_code(125).assert_stderr_contains("outside the sandbox");

    let config = env.write_file(env.home.join("muse.toml"), "");
    env.run_muse(["--config", config.to_str().unwrap(), "apply", "--yes"]).assert_success();
    env.run_muse(["--config", config.to_str().unwrap(), "exec", "true"])
        .assert_exit_code(125)
        .assert_stderr_contains("your whole home");
}

#[test]
fn mistakes_in_the_table_are_named() {
    let env = TestEnvironment::new();
    env.write_file("muse.toml", "[exec]\nhide = ['*.pem']\nhost_ports = [0]\npass_env = ['MUSE_AGE_KEY']");
    env.run_muse(["apply", "--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("not a pattern")
        .assert_stderr_contains("1 to 65535")
        .assert_stderr_contains("muse's own");
}

#[test]
fn a_secret_that_the_agent_locked_away_is_not_taken_for_absent() {
    let env = TestEnvironment::new();
    env.write_file("keys/token", TOKEN);
    for file in ["apps/web/.env", "private/note", "../home/.cargo/credentials.toml", "../home/.cargo/config.toml"] {
        env.write_file(file, format!("token = '{TOKEN}'"));
    }
    env.write_file(".git/config", "");
    let exec = format!("[exec]\nhide = ['private/note']\nwritable = [{:?}]", env.home.join(".cargo"));
    env.apply_config(&format!("{}{exec}", API.replace("env:API_TOKEN", "file:keys/token")));
    // Modes stop nobody who has root's capabilities, and this owner has none.
    let as_owner = "unshare --user --map-user=1000 --map-group=1000 muse exec --";
    env.run_shell(&format!("{as_owner} true")).assert_success();
    let cargo = ["../home/.cargo", "../home/.cargo/config.toml"];
    let locks =
        ["keys", "private", "apps", "apps/web", "apps/web/.env", ".git", ".git/config"].into_iter().chain(cargo);
    for (mode, path) in locks.map(|path| ("0", path)).chain([("400", "apps/web"), ("100", "apps/web"), ("100", ".")]) {
        let look = "grep -r real- . ../home/.cargo";
        let script = format!("chmod {mode} {path}; {as_owner} sh -c 'chmod 700 {path}; {look}'; chmod 700 {path}");
        env.run_shell(&script).assert_output_excludes(TOKEN).assert_stderr_contains("chmod u+rX");
    }
}

#[test]
fn an_env_file_stays_hidden_when_the_way_by_which_it_was_found_is_gone() {
    let env = TestEnvironment::with_config(API);
    env.write_file("config/dev.vars", format!("API_TOKEN={TOKEN}"));
    std::os::unix::fs::symlink("config/dev.vars", env.project.join(".env")).unwrap();
    NAMESPACES.run_shell(&env, "rm .env").assert_success().assert_stderr_contains("hid ");
    NAMESPACES.run_shell(&env, "cat config/dev.vars").assert_success().assert_output_excludes(TOKEN);
    env.write_file("config/dev.vars", "API_TOKEN=fill-me-in");
    NAMESPACES.run_shell(&env, "cat config/dev.vars").assert_success().assert_stdout_contains("fill-me-in");
}

#[test]
fn a_repository_of_its_own_opens_nothing_in_the_one_around_it() {
    let env = TestEnvironment::with_config("");
    env.write_file("shared/.env", format!("API_TOKEN={TOKEN}"));
    env.write_file("app/muse.toml", format!("{API}[exec]\nwritable = ['..']"));
    env.run_shell("git init --quiet; cd app; muse apply --yes").assert_success();
    for session in ["git init --quiet", "true"] {
        let look = format!("cat ../shared/.env; touch ../.git/hooks/planted; {session}");
        let output = env.run_shell(&format!("cd app; muse exec --isolation namespaces -- sh -c '{look}'"));
        output.assert_success().assert_output_excludes(TOKEN).assert_stderr_contains("Read-only");
    }
}

#[test]
fn a_path_to_hide_that_has_become_a_link_stops_the_run() {
    let env = TestEnvironment::with_config("[exec]\nhide = ['private']");
    NAMESPACES.run_shell(&env, "mkdir public; ln -s public private").assert_success();
    NAMESPACES.run_shell(&env, "true").assert_exit_code(125).assert_stderr_contains("has become a symbolic link");
}
