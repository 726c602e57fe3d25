//! Commits, through whatever happens to a branch or its mirror.

use serde_json::json;

use super::*;

const REWRITTEN: &str = "The history of main was rewritten by a force-push";

#[test]
fn a_commit_is_reported_with_its_author_date_subject_and_files() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    let id = repo.commit("Add a parser\n\nIt was missing.", &["a.rs", "src/b.rs"]);
    let [found] = &run_poll(&env)[..] else { panic!("expected one observation") };
    assert_eq!([&found["title"], &found["reference"], &found["trust"]], ["Add a parser", &id, "source"]);
    assert!(found["text"].as_str().unwrap().contains("It was missing."));
    assert_eq!(found["data"]["author"], "Author");
    assert_eq!(found["data"]["date"], repo.run_git(&["log", "--format=%aI"]));
    assert_eq!(found["data"]["files"], json!(["a.rs", "src/b.rs"]));
    assert_nothing_new(&env);
}

/// Limit: the first poll, or an unrelated history
#[test]
fn the_first_poll_gives_the_latest_fifty_and_later_ones_lose_nothing() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    let earlier = repo.commit_many(0..120);
    assert_eq!(poll_titles(&env), earlier[70..]);
    let later = repo.commit_many(120..500);
    assert_eq!(poll_titles(&env), later);
    assert!(get_mirror_path(&env).join("shallow").exists());
}

#[test]
fn merging_a_branch_that_forked_before_the_mirrors_edge_brings_only_its_own_commits() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit_many(0..20);
    repo.run_git(&["switch", "--create", "side"]);
    repo.commit("on the side", &["side.txt"]);
    repo.run_git(&["switch", "main"]);
    repo.commit_many(20..400);
    run_poll(&env);
    repo.run_git(&["merge", "side", "--message", "merge"]);
    let found = run_poll(&env);
    assert_eq!(collect_field(&found, "title"), ["on the side", "merge"]);
    assert_eq!(found[1]["data"]["files"], json!(["side.txt"]));
}

#[test]
fn a_force_push_is_reported_once_and_repeats_nothing() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit_many(0..100);
    run_poll(&env);
    let original = repo.run_git(&["rev-parse", "HEAD"]);
    repo.run_git(&["reset", "--hard", "HEAD~3"]);
    repo.commit("instead", &["a"]);
    assert_eq!(poll_titles(&env), [REWRITTEN, "instead"]);
    assert_nothing_new(&env);
    for target in [original.as_str(), "HEAD~1", "HEAD~80"] {
        repo.run_git(&["reset", "--hard", target]);
        assert_eq!(poll_titles(&env), [REWRITTEN], "after a reset to {target}");
    }
    repo.commit("onward", &["a"]);
    assert_eq!(poll_titles(&env), ["onward"]);
}

#[test]
fn a_wholly_new_history_says_how_much_is_left_out() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit_many(0..5);
    run_poll(&env);
    repo.run_git(&["update-ref", "-d", "refs/heads/main"]);
    let replacement = repo.commit_many(100..160);
    let found = run_poll(&env);
    assert_eq!(found[0]["data"]["left_out"], 10);
    assert_eq!(collect_field(&found[1..], "title"), replacement[10..]);
}

#[test]
fn a_stale_lock_or_a_broken_or_missing_mirror_heals() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit_many(0..60);
    run_poll(&env);
    let damages: [fn(&Path) -> std::io::Result<()>; 6] = [
        |mirror| fs::write(mirror.join("shallow.lock"), "").and(fs::write(mirror.join("refs/heads/main.lock"), "")),
        |mirror| fs::remove_file(mirror.join("shallow")),
        |mirror| fs::write(mirror.join("HEAD"), "garbage"),
        |mirror| fs::write(mirror.join("config"), "[garbage"),
        |mirror| fs::remove_dir_all(mirror.join("objects")).and(fs::create_dir(mirror.join("objects"))),
        |mirror| fs::remove_dir_all(mirror),
    ];
    for (round, damage) in (1..).zip(damages) {
        damage(&get_mirror_path(&env)).unwrap();
        let added = repo.commit_many(round * 100..round * 100 + 70);
        assert_eq!(poll_titles(&env), added, "damage {round}");
    }
    fs::remove_dir_all(get_mirror_path(&env)).unwrap();
    assert_nothing_new(&env);
    env.run_muse(["repo", "read", "app", "main", "log.txt"]).assert_success().assert_stdout_contains("change 669");
}

#[test]
fn an_empty_repository_is_healthy_and_all_its_later_commits_count() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    assert_nothing_new(&env);
    assert_eq!(get_status(&env, "app")["health"], "ok");
    let added = repo.commit_many(0..70);
    assert_eq!(poll_titles(&env), added);
}

#[test]
fn a_renamed_default_branch_is_followed_and_a_named_one_is_kept() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit("first", &["a"]);
    run_poll(&env);
    for name in ["trunk", "trunk/next"] {
        repo.run_git(&["branch", "--move", name]);
        assert_nothing_new(&env);
        repo.commit(name, &["a"]);
        assert_eq!(poll_titles(&env), [name]);
    }
    env.apply_config(&format!("{}branch = 'release'", repo.build_config()));
    env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("has no branch release; it has trunk/next");
    repo.run_git(&["branch", "release"]);
    repo.commit("not released", &["a"]);
    assert_nothing_new(&env);
}

#[test]
fn odd_file_names_and_messages_stay_text() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    let names = ["\nfirst", " spaced ", "\"quoted\"", "--option", "100%", "tab\there", "ünï/çödé"];
    repo.commit("%x00 $(touch ran) \x1b[2J", &names);
    repo.run_git(&["commit", "--allow-empty", "--allow-empty-message", "--message", ""]);
    repo.commit("last", &["z"]);
    let found = run_poll(&env);
    assert_eq!(collect_field(&found, "title"), ["%x00 $(touch ran) \x1b[2J", "", "last"]);
    assert_eq!(found[0]["data"]["files"], json!(names));
    assert_eq!(found[1]["data"]["files"], json!([]));
    for name in names {
        env.run_muse(["repo", "read", "--", "app", "HEAD", name]).assert_success().assert_stdout_contains("touch ran");
    }
}

#[test]
fn another_url_continues_the_same_history_and_starts_afresh_on_another() {
    let env = TestEnvironment::new();
    let mut repo = Repo::create_polled(&env);
    repo.commit("first", &["a", "b"]);
    run_poll(&env);
    let pending = repo.commit_many(0..80);
    let moved = env.root.join("moved 100% café");
    fs::rename(&repo.path, &moved).unwrap();
    repo.path = moved;
    env.apply_config(&repo.build_config());
    assert_eq!(poll_titles(&env), pending);
    let other = Repo::new(&env, "other");
    let commits = other.commit_many(200..260);
    env.apply_config(&other.build_config());
    assert_eq!(poll_titles(&env), commits[10..]);
    assert_eq!(env.run_muse(["repo", "cochange", "app", "--json"]).assert_success().stdout, "");
}

#[test]
fn urls_that_name_a_program_or_an_option_are_refused() {
    let env = TestEnvironment::new();
    for url in [
        "ext::sh -c true",
        "fd::3",
        "--upload-pack=true",
        "-oProxyCommand=true:x",
        "ssh://-oX=y/x",
        "git://localhost/x",
    ] {
        env.write_file("muse.toml", format!("[integrations.app]\nkind = 'git'\nurl = '{url}'"));
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("url");
    }
    for url in ["file:///srv/app", "git@example.com:acme/app.git", "ssh://git@example.com:2222/app"] {
        let table = format!("[integrations.app]\nkind = 'git'\nurl = '{url}'\n");
        env.write_file("muse.toml", &table);
        env.run_muse(["validate"]).assert_success();
        env.write_file("muse.toml", table + "credential = 'env:API_TOKEN'");
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("take no credential");
    }
}

#[test]
fn the_users_git_settings_and_the_mirrors_hooks_have_no_effect() {
    let mut env = TestEnvironment::new();
    let output = env.root.join("ran");
    install_script(&mut env, "hook", &format!("touch {}", output.display()));
    let repo = Repo::create_polled(&env);
    repo.commit("first", &["a"]);
    run_poll(&env);
    repo.commit("second", &["a"]);
    env.write_file(env.home.join(".gitconfig"), "[url \"file:///nowhere/\"]\ninsteadOf = file:///");
    fs::create_dir(get_mirror_path(&env).join("hooks")).unwrap();
    std::os::unix::fs::symlink(env.root.join("bin/hook"), get_mirror_path(&env).join("hooks/reference-transaction"))
        .unwrap();
    env.set_env("GIT_CONFIG_GLOBAL", env.home.join(".gitconfig")).set_env("GIT_OBJECT_DIRECTORY", "/nowhere");
    assert_eq!(poll_titles(&env), ["second"]);
    assert!(!output.exists());
}

#[test]
fn ssh_is_run_without_prompts_or_the_environments_secrets() {
    let mut env = TestEnvironment::new();
    let log = env.root.join("ssh.log");
    install_script(
        &mut env,
        "ssh",
        &format!("{{ echo \"$@\"; env; }} >{}\nfor last; do :; done\nexec sh -c \"$last\"", log.display()),
    );
    env.set_env("API_TOKEN", crate::support::TOKEN);
    let repo = Repo::new(&env, "app");
    repo.commit("first", &["a"]);
    env.apply_config(&repo.build_config().replace("file://", "git@localhost:"));
    assert_eq!(poll_titles(&env), ["first"]);
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("BatchMode=yes") && !log.contains(crate::support::TOKEN), "{log}");
}
