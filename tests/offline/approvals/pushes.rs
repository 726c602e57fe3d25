//! What the approval of a push shows.

use serde_json::{Value, json};

use crate::support::fixtures::connectors::git::{CLONE, Forge};

/// `main` gets a history whose trees are large enough for git to send deltas against them.
const SEED: &str =
    "mkdir src; for index in $(seq 50); do echo $index > src/$index; done; git add .; git commit -qm seed
git push -q origin HEAD:main";

/// Runs `script` in a fresh clone in `directory`, whose push to `main` is granted. Returns the card and the JSON.
fn show_push(directory: &str, script: &str) -> (String, Value) {
    let forge = Forge::new("");
    let env = &forge.service.env;
    env.run_muse(["grant", "github", "write"]).assert_success();
    let output = env.run_agent_script(&format!("set -e\ncd {directory}\n{CLONE}{SEED}\n{script}"));
    output.assert_stderr_contains("muse approve");
    let card = env.run_muse(["approvals", "--body"]).assert_success().stdout;
    assert!(!card.contains("PACK") && !card.contains('\u{1b}'), "{card}");
    (card, env.run_muse(["approvals", "--body", "--json"]).parse_json()["push"].take())
}

#[test]
fn a_push_shows_the_commits_and_files_of_each_ref() {
    let script = "echo changed > src/1; git rm -q src/2; git commit -qam 'Edit two files'
        echo new > README; git add .; git commit -qm \"$(printf 'Add \\033[2J')\"; git tag -am release v1
        git push origin HEAD:main HEAD:refs/heads/topic v1";
    let (card, push) = show_push(".", script);
    assert!(card.contains("refs/heads/main: fast-forward") && card.contains("Edit two files (a)"), "{card}");
    assert!(card.contains("  | D src/2") && !card.contains("FORCED"), "{card}");
    for (update, expected) in push.as_array().unwrap().iter().zip(["fast_forward", "create", "create"]) {
        assert_eq!((&update["change"], &update["commits_incomplete"]), (&json!(expected), &json!(false)));
        assert_eq!(update["files"], json!(["A README", "M src/1", "D src/2"]));
        assert_eq!(update["commits"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn an_amended_commit_and_a_rollback_are_forced() {
    for (script, commit_count, file_count) in [
        ("echo changed > src/1; git commit -qa --amend -m amended; git push -f origin HEAD:main", 1, 1),
        ("git push -f origin HEAD~:main", 0, 50),
    ] {
        let (card, push) = show_push(".", script);
        assert!(card.contains("FORCED  refs/heads/main"), "{card}");
        assert_eq!(["commits", "files"].map(|key| push[0][key].as_array().unwrap().len()), [commit_count, file_count]);
    }
}

#[test]
fn without_the_repository_the_card_says_what_is_unknown() {
    for (flag, expected) in [("", "fast_forward"), ("--amend", "possibly_forced")] {
        let script = format!("echo changed > src/1; git commit -qa {flag} -m edit; git push -f origin HEAD:main");
        let (card, push) = show_push("$(mktemp -d)", &script);
        assert_eq!((&push[0]["change"], &push[0]["commits"][0]["subject"]), (&json!(expected), &json!("edit")));
        assert!(card.contains("UNKNOWN which files change"), "{card}");
    }
}

/// Limit: refs of a push that are examined
#[test]
fn a_push_larger_than_the_stored_prefix_is_summarized_and_extra_refs_are_flagged() {
    let script = "head -c 3000000 /dev/urandom > large; git add .; git commit -qm large
        git push origin $(seq -f HEAD:refs/heads/b%g 21)";
    let (card, push) = show_push(".", script);
    assert_eq!((&push[0]["files"], &push[0]["commits_incomplete"]), (&json!(["A large"]), &json!(false)));
    assert!(card.contains("only the first 20 refs were examined"), "{card}");
}
