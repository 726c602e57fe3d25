//! Real git and git-lfs against a real `git http-backend`.

use crate::support::fixtures::connectors::git::*;

impl Forge {
    fn list_refs(&self) -> String {
        run_git(&self.root.path().join("acme/app.git"), &["for-each-ref", "--format=%(refname)"])
    }
}

#[test]
fn a_push_is_judged_ref_by_ref_and_git_shows_why() {
    let forge = Forge::new("allow = ['push:acme/app:refs/heads/agent/**']\ndeny = ['push:acme/app:refs/heads/main']");
    let output = forge.service.run_shell(&format!(
        "{CLONE}
        git push -q origin HEAD:refs/heads/agent/fix
        for refs in 'HEAD:refs/heads/agent/two HEAD:refs/heads/main' HEAD:refs/heads/other :refs/heads/agent/fix; do
            if git push origin $refs; then exit 1; fi
        done
        git clone -q --branch agent/fix https://github.com/acme/app.git ../again
        git -C ../again log --format=%s"
    ));
    output
        .assert_stdout_contains("one")
        .assert_stderr_contains("[remote rejected]")
        .assert_stderr_contains("push:acme/app:refs/heads/main")
        .assert_stderr_contains("muse approve");
    assert_eq!(forge.list_refs(), "refs/heads/agent/fix\n");
}

#[test]
fn a_large_push_is_refused_in_words_and_passes_once_approved() {
    let forge = Forge::new("");
    let commit = "head -c 6000000 /dev/urandom >large; git add large; git commit -qm large";
    forge
        .service
        .run_shell(&format!("{CLONE}{commit}\n! git push origin HEAD:refs/heads/main"))
        .assert_stderr_contains("muse approve");
    assert_eq!(forge.list_refs(), "");
    let approval = forge
        .service
        .env
        .run_muse(["approvals", "--json"])
        .assert_success()
        .assert_stdout_contains("push refs/heads/main to acme/app");
    forge.service.env.run_muse(["approve", approval.parse_json()["id"].to_string().trim_matches('"')]).assert_success();
    forge.service.run_shell("git -C app push -q origin HEAD:refs/heads/main");
    assert_eq!(forge.list_refs(), "refs/heads/main\n");
}

#[test]
fn git_reaches_an_enterprise_server_under_the_same_rules() {
    let forge =
        Forge::new(&format!("base_url = 'https://{ENTERPRISE}/api/v3'\nallow = ['push:acme/app:refs/heads/agent/**']"));
    let clone = CLONE.replace("github.com", ENTERPRISE);
    let pushes = "git push -q origin HEAD:refs/heads/agent/fix\n! git push origin HEAD:refs/heads/main";
    forge.service.run_shell(&format!("{clone}{pushes}")).assert_stderr_contains("push:acme/app:refs/heads/main");
    assert_eq!(forge.list_refs(), "refs/heads/agent/fix\n");
    assert!(forge.service.server.list_requests().iter().all(|request| request.host == ENTERPRISE));
}
