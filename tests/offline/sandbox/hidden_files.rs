//! Hidden files stay hidden while the user edits them, and hiding them damages no repository.

use std::fs;

use super::*;

/// Retries until the supervisor has seen the change.
fn build_wait_script(condition: &str) -> String {
    format!("for attempt in $(seq 600); do {condition} && break; sleep 0.1; done; {condition}\n")
}

#[test]
fn a_file_with_a_secret_appears_with_surrogates() {
    let (env, _server) = start_service("");
    env.write_file(".env", format!("PORT=3000\nKEY={TOKEN}\n"));
    let script =
        r#". ./.env; echo $PORT; curl -fsS -H "Authorization: Bearer $KEY" https://api.example.test; cat .env"#;
    NAMESPACES
        .run_shell(&env, script)
        .assert_success()
        .assert_stdout_contains("3000\nwelcome")
        .assert_output_excludes(TOKEN);
}

#[test]
fn hidden_files_stay_hidden_when_they_are_replaced_during_the_run() {
    let edits = [
        "cp ../new .env.tmp; mv .env.tmp .env",
        "mv .env .env~; cp ../new .env",
        "rm .env; cp ../new .env",
        "cat ../new > .env",
    ];
    for edit in edits {
        let env = TestEnvironment::with_config(&format!("{API}[exec]\nhide = ['notes', 'keys/private', 'later']"));
        env.write_file("../new", format!("PORT=2\nKEY={TOKEN}\n"));
        env.write_file(".env", format!("PORT=1\nKEY={TOKEN}\n"));
        env.run_shell("mkdir keys; echo diary | tee notes keys/private").assert_success();
        let is_covered = "grep -q PORT=2 .env && ! grep -rq -e diary -e real- .";
        let run = PausedRun::start(NAMESPACES, &env, "", &(build_wait_script(is_covered) + "grep -r '' ."));
        let replace =
            "echo diary > ../notes; mv ../notes notes; rm -r keys; mkdir keys; echo diary | tee keys/private later";
        env.run_shell(&format!("{replace}; {edit}")).assert_success();
        run.resume()
            .assert_success()
            .assert_stdout_contains("PORT=2")
            .assert_output_excludes(TOKEN)
            .assert_output_excludes("diary");
    }
}

#[test]
fn git_neither_commits_nor_trips_over_tracked_hidden_paths() {
    let env = TestEnvironment::with_config(&format!("{API}[exec]\nhide = ['notes', 'private']"));
    for file in ["notes", "private/page", "source", ".env"] {
        env.write_file(file, "committed\n");
    }
    create_repository(&env, "echo edited > notes");
    env.write_file(".env", format!("KEY={TOKEN}\n"));
    env.write_file("new dir/.env", format!("KEY={TOKEN}\n"));
    let script = "test -z \"$(git status --porcelain)\"; echo one >> source; git stash -uq; git stash pop -q; git commit -qam one
        echo two >> source; git add -A; git commit -qm two; git switch -qc topic HEAD~; git rebase -q main; git reset -q --hard";
    NAMESPACES.run_shell(&env, script).assert_success().assert_stderr_contains("git tracks");
    assert_eq!(env.run_shell("git diff --name-only HEAD~2 HEAD").assert_success().stdout, "source\n");
    assert_eq!(env.run_shell("git status --porcelain").assert_success().stdout, " M .env\n M notes\n?? \"new dir/\"\n");
    assert_eq!(fs::read_to_string(env.project.join("notes")).unwrap(), "edited\n");
}

#[test]
fn hidden_paths_are_skipped_until_the_last_overlapping_run_ends() {
    let env = TestEnvironment::with_config("[exec]\nhide = ['notes', 'skipped']");
    env.run_shell("echo committed | tee notes skipped").assert_success();
    create_repository(&env, "git update-index --skip-worktree skipped");
    let first = PausedRun::start(NAMESPACES, &env, "", "");
    let second = PausedRun::start(NAMESPACES, &env, "", "git commit -qa --allow-empty -m second");
    first.resume().assert_success();
    second.resume().assert_success();
    assert_eq!(
        env.run_shell("git show HEAD:notes; git ls-files -t notes skipped").assert_success().stdout,
        "committed\nH notes\nS skipped\n"
    );
}

#[test]
fn git_can_change_the_config_file_and_only_an_apply_makes_that_count() {
    for level in CONFINING {
        let env = TestEnvironment::with_config("");
        let branch = "git switch -qc topic; printf '[exec.env]\\nADDED = \"1\"\\n' > muse.toml; git commit -qam topic; git switch -q main";
        create_repository(&env, &format!("{branch}; git commit -q --allow-empty -m second"));
        let script =
            "git switch -q topic; grep -q ADDED muse.toml; git rebase -q main; git switch -q main; test ! -s muse.toml
            git merge -q topic; echo '# x' >> muse.toml; git stash -q; git status --porcelain";
        assert_eq!(level.run_shell(&env, script).assert_success().stdout, "");
        level.run_shell(&env, "grep -q ADDED muse.toml; test -z \"$ADDED\"").assert_success();
    }
}

#[test]
fn a_sparse_checkout_keeps_a_hidden_file_out_of_commits() {
    let env = TestEnvironment::with_config("[exec]\nhide = ['notes']");
    env.run_shell("mkdir src; echo committed | tee notes src/file").assert_success();
    create_repository(&env, "git sparse-checkout set src");
    NAMESPACES.run_shell(&env, "echo more >> src/file; git commit -qam second").assert_success();
    assert_eq!(env.run_shell("git show HEAD:notes; git status --porcelain").assert_success().stdout, "committed\n");
    NAMESPACES
        .run_shell(&env, "git update-index --no-skip-worktree notes")
        .assert_success()
        .assert_stderr_contains("git stopped skipping");
}

/// Limit: a file that is shown with surrogates
#[test]
fn a_large_file_with_a_secret_appears_empty() {
    let env = TestEnvironment::with_config(API);
    for (padding_bytes, is_empty) in [((16 << 20) - TOKEN.len(), false), (16 << 20, true)] {
        env.write_file("dump", format!("{TOKEN}{}", " ".repeat(padding_bytes)));
        assert_eq!(
            NAMESPACES
                .run_shell(&env, "head -c 100 dump")
                .assert_success()
                .assert_output_excludes(TOKEN)
                .stdout
                .is_empty(),
            is_empty
        );
    }
}
