//! What the mirror answers: files, and which of them change together.

use serde_json::json;

use super::*;
use crate::support::TOKEN;

/// Limit: files in a commit that counts for co-change
#[test]
fn cochange_counts_accumulate_without_bulk_commits_or_merges() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit("one", &["a", "b"]);
    run_poll(&env);
    repo.run_git(&["switch", "--create", "side"]);
    repo.commit("two", &["a", "b", "c"]);
    repo.run_git(&["switch", "main"]);
    repo.run_git(&["merge", "--no-ff", "side", "--message", "merge"]);
    let everything: Vec<_> = (0..200).map(|number| number.to_string()).chain(["a".into(), "b".into()]).collect();
    repo.commit("reformat", &everything);
    let bulk = run_poll(&env).pop().unwrap();
    assert_eq!((bulk["data"]["files"].as_array().unwrap().len(), &bulk["data"]["file_count"]), (202, &json!(202)));
    fs::remove_dir_all(get_mirror_path(&env)).unwrap();
    run_poll(&env);
    let pairs = env.run_muse(["repo", "cochange", "app", "b", "--json"]).assert_success().parse_json_lines();
    let pairs: Vec<_> = pairs.iter().map(|pair| json!([pair["other"], pair["count"]])).collect();
    assert_eq!(pairs, [json!(["a", 2]), json!(["c", 1])]);
    assert_eq!(env.run_muse(["repo", "cochange", "app", "--json"]).assert_success().parse_json_lines().len(), 3);
}

#[test]
fn a_file_is_read_at_any_ref_and_nothing_else_is() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN);
    let repo = Repo::new(&env, "app");
    env.apply_config(&format!(
        "{}[integrations.hook]\nkind = 'webhook'\ncredential = 'env:API_TOKEN'",
        repo.build_config()
    ));
    let read = |revision: &str, path: &str| env.run_muse(["repo", "read", "--", "app", revision, path]);
    read("HEAD", "src/a").assert_exit_code(1).assert_stderr_contains("muse poll app");
    let first = repo.commit("old", &["src/a"]);
    repo.run_git(&["tag", "v1"]);
    std::os::unix::fs::symlink(env.write_file("private", "outside"), repo.path.join("link")).unwrap();
    env.write_file(repo.path.join("big"), "x".repeat((4 << 20) + 1));
    repo.commit(&format!("new {TOKEN}"), &["src/a"]);
    env.run_muse(["poll", "--json"]).assert_success().assert_stdout_contains("new ").assert_output_excludes(TOKEN);
    for revision in [&first, &first[..8], "v1", "main~1", "HEAD^"] {
        assert_eq!(read(revision, "src/a").assert_success().stdout, "old");
    }
    read("main", "./src/a").assert_success().assert_stdout_contains("new ").assert_output_excludes(TOKEN);
    for path in ["../config", "src/../../config", "/etc/hostname", ""] {
        read("main", path).assert_exit_code(2).assert_stderr_contains("inside the repository");
    }
    for revision in ["--output=x", "main:src/a", "main@{1}", ":/old", "main^{tree}"] {
        read(revision, "src/a").assert_exit_code(2).assert_stderr_contains("isn't a ref");
    }
    for (path, why) in [("link", "symbolic link"), ("big", "too large"), ("src", "folder"), ("src/*", "doesn't exist")]
    {
        read("main", path).assert_exit_code(1).assert_stderr_contains(why);
    }
    read("other", "src/a").assert_exit_code(1).assert_stderr_contains("has no other");
}

#[test]
fn a_forced_poll_fetches_a_tag_that_came_after_its_commit() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit("first", &["a"]);
    run_poll(&env);
    repo.run_git(&["tag", "--annotate", "--message", "release", "v1"]);
    env.run_muse(["repo", "read", "app", "v1", "a"]).assert_exit_code(1).assert_stderr_contains("--force");
    assert_nothing_new(&env);
    env.run_muse(["repo", "read", "app", "v1", "a"]).assert_success().assert_stdout_contains("first");
}

#[test]
fn another_user_s_repository_is_refused_with_advice_that_works() {
    let mut env = TestEnvironment::new();
    let refusal = "fatal: detected dubious ownership in repository at /srv/app\nTo add an exception, call:";
    install_script(&mut env, "git", &format!("echo '{refusal}' >&2; exit 128"));
    env.apply_config(&format!("[integrations.app]\nkind = 'git'\nurl = 'file://{}/app'", env.root.display()));
    env.run_muse(["poll"])
        .assert_exit_code(1)
        .assert_stderr_contains("another user")
        .assert_stderr_contains("ssh://")
        .assert_output_excludes("add an exception");
}

#[test]
fn damage_that_a_read_finds_is_healed_by_the_next_poll() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    repo.commit("first", &["a"]);
    run_poll(&env);
    let blob = repo.run_git(&["rev-parse", "HEAD:a"]);
    fs::remove_file(get_mirror_path(&env).join("objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    env.run_muse(["repo", "read", "app", "main", "a"]).assert_exit_code(1).assert_stderr_contains("damaged");
    assert_nothing_new(&env);
    env.run_muse(["repo", "read", "app", "main", "a"]).assert_success().assert_stdout_contains("first");
}

#[test]
fn a_git_that_the_agent_leaves_on_the_path_is_not_run() {
    let mut env = TestEnvironment::new();
    env.add_to_path(&env.project.join(".venv/bin"));
    Repo::create_polled(&env).commit("first", &["a"]);
    let mark = env.root.join("ran-outside");
    let plant = format!("printf '#!/bin/sh\\ntouch {}\\n' > .venv/bin/git; chmod +x .venv/bin/git", mark.display());
    env.run_agent_script(&format!("mkdir -p .venv/bin; {plant}")).assert_success();
    assert_eq!(poll_titles(&env), ["first"]);
    env.run_agent_script("muse repo read app HEAD a").assert_success().assert_stdout_contains("first");
    assert!(!mark.exists());
}

#[test]
fn a_repository_that_the_agent_may_write_leads_to_no_other() {
    let env = TestEnvironment::new();
    let (own, other) = (Repo::new(&env, "project/app"), Repo::new(&env, "other"));
    own.commit_many(0..150);
    let private = other.commit("private", &["a"]);
    env.apply_config(&own.build_config());
    assert_eq!(run_poll(&env).len(), 50);
    let (inside, outside) = (own.path.join(".git"), other.path.join(".git"));
    let is_refused = || {
        assert!(own.run_git(&["ls-remote", "."]).contains(&private), "git by itself would follow it");
        env.run_muse(["poll", "--force", "--json"])
            .assert_exit_code(1)
            .assert_stderr_contains("leads outside")
            .assert_output_excludes("private");
        env.run_muse(["repo", "read", "app", &private, "a"]).assert_exit_code(1);
    };
    let planted = env.write_file(inside.join("commondir"), outside.to_str().unwrap());
    is_refused();
    fs::remove_file(planted).unwrap();

    let tip = own.run_git(&["rev-parse", "HEAD"]);
    env.write_file(inside.join("objects/info/alternates"), outside.join("objects").to_str().unwrap());
    own.run_git(&["update-ref", "refs/heads/main", &private]);
    is_refused();
    own.run_git(&["update-ref", "refs/heads/main", &tip]);
    own.commit("next", &["b"]);
    assert_eq!(poll_titles(&env), ["next"]);
}

#[test]
fn a_linked_worktree_in_the_project_is_followed() {
    let env = TestEnvironment::new();
    let main = Repo::new(&env, "main");
    main.commit("first", &["a"]);
    main.run_git(&["worktree", "add", "../project/tree"]);
    env.apply_config(&main.build_config().replace("/main'", "/project/tree'"));
    assert_eq!(poll_titles(&env), ["first"]);
}
