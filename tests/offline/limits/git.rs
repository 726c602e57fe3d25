//! Repositories with huge commits, and a git that never stops talking.

use super::*;
use crate::support::fixtures::integrations::{Repo, install_script};

/// A commit for `git fast-import`, in which each file holds `contents`.
fn commit(message: &str, paths: impl IntoIterator<Item = String>, contents: &str) -> String {
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let files: String = paths.into_iter().map(|path| format!("M 644 inline {path}\n{}", data(contents))).collect();
    format!("commit refs/heads/main\ncommitter Author <author@example.com> 1700000000 +0000\n{}{files}", data(message))
}

fn polled(env: &TestEnvironment, commits: &str) -> Vec<Value> {
    Repo::create_polled(env).run_git_with_input(&["fast-import", "--quiet"], commits);
    env.run_muse(["poll", "--json"]).assert_success().parse_json_lines()
}

/// Limit: a member of `data` in a list
#[test]
fn a_huge_commit_is_kept_whole_and_listed_as_an_excerpt() {
    let paths = (0..20_000).map(|number| format!("f{number}")).chain(["a/".repeat(1500) + "a"]);
    let message = format!("{0}\n\n{0}", "a".repeat(10 << 20));
    let env = TestEnvironment::new();
    let [found] = &polled(&env, &commit(&message, paths, ""))[..] else { panic!("expected one observation") };
    let length = |text: &Value| text.as_str().unwrap().chars().count();
    assert_eq!([length(&found["title"]), length(&found["text"])], [300, 8000]);
    assert!(found["data"].to_string().len() < 17 << 10 && found["data"]["files"][1] == "f0");
    let whole = env.run_muse(["observations", "show", "1", "--json"]).assert_success().parse_json();
    let files = whole["data"]["files"].as_array().unwrap();
    assert_eq!((files.len(), length(&files[0]), &found["data"]["file_count"]), (20_001, 3001, &json!(20_001)));
    assert!(whole["text"].as_str().unwrap().starts_with(&message));
}

/// Limit: `repo read`
#[test]
fn only_a_file_and_a_path_within_the_limits_are_read() {
    let env = TestEnvironment::new();
    let file = |name: &str, bytes| commit(name, [name.into()], &"a".repeat(bytes));
    polled(&env, &(file("fits", 4 << 20) + &file("large", 20 << 20)));
    assert_eq!(env.run_muse(["repo", "read", "app", "HEAD", "fits"]).assert_success().stdout.len(), 4 << 20);
    env.run_muse(["repo", "read", "app", "HEAD", "large"])
        .assert_exit_code(1)
        .assert_stderr_contains("the limit is 4 MiB");
    assert!(
        env.run_muse(["repo", "read", "app", "HEAD", &"a".repeat(100_000)])
            .assert_exit_code(2)
            .assert_stderr_contains("4096")
            .stderr
            .len()
            < 500
    );
}

/// Limit: files in a commit that counts for co-change
#[test]
fn the_commonest_of_very_many_pairs_are_found() {
    let env = TestEnvironment::new();
    let path = |number: usize| format!("services/billing/src/{:02}/handlers/module_{number}.rs", number / 100);
    let commits = concat_numbered(2000, |at| {
        commit("change", (0..30).map(|step| path((at + step * step * 7) % 9000)), &at.to_string())
    });
    let repo = Repo::create_polled(&env);
    repo.run_git_with_input(&["fast-import", "--quiet"], &commits);
    env.apply_config(&(std::fs::read_to_string(env.project.join("muse.toml")).unwrap() + "depth = 2000"));
    env.run_muse(["poll"]).assert_success();
    assert_eq!(env.run_muse(["repo", "cochange", "app"]).assert_success().stdout.matches("handlers").count(), 2 * 20);
}

/// Limit: git's output in one run; its complaints
/// Limit: the error of a run
#[test]
fn git_s_endless_output_is_given_up() {
    let mut env = TestEnvironment::with_config("[integrations.app]\nkind = 'git'\nurl = 'file:///srv/app'");
    install_script(&mut env, "git", "head -c 1G /dev/zero | tr '\\0' a >&2; exit 1");
    assert!(
        env.run_muse(["poll", "--force"])
            .assert_exit_code(1)
            .assert_stderr_contains("git ls-remote failed: aaa")
            .stderr
            .len()
            < 1500
    );
    env.memory_mib += 1024;
    install_script(&mut env, "git", "exec yes");
    env.run_muse(["poll", "--force"]).assert_exit_code(1).assert_stderr_contains("over 512 MiB");
}
