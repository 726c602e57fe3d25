use super::{Service, build_connector_table};
use crate::support::TOKEN;
use crate::support::fixtures::connectors::github::*;
use crate::tools;

const ALLOW: &str = "allow = ['POST /repos/acme/app/issues', 'graphql:addComment']";

fn start_github_with_gh(tables: &str, hosts: &[&str]) -> Service {
    let mut github = Service::new(tables, hosts, handle_request);
    github.env.add_to_path(&tools::install_conda_packages(&["gh=2.102.0"]));
    github
}

const SCRIPT: &str = r#"
refused() { if "$@" 2>error; then exit 1; fi; grep -q 'HTTP 403\|needs your approval' error; }
gh api user
refused gh api -X DELETE repos/acme/app
gh api repos/acme/app/issues -f title=hello
gh api graphql -f query='{ viewer { login } }'
refused gh api graphql -f query='mutation { addComment: deleteIssue(input: {}) { id } }'
gh api graphql -f query='mutation { addComment(input: {}) { id } }'
"#;

#[test]
fn gh_reads_and_writes_over_rest_and_graphql() {
    let github = start_github_with_gh(&build_connector_table("github", ALLOW), &["api.github.com"]);
    github.run_shell(SCRIPT);
    assert_eq!(
        github.list_request_lines(),
        ["GET /user", "POST /repos/acme/app/issues", "POST /graphql", "POST /graphql"]
    );
    github.assert_all_bearer();
}

#[test]
fn the_queries_that_gh_composes_itself_are_reads() {
    let github = start_github_with_gh(&build_connector_table("github", "write = 'deny'"), &["api.github.com"]);
    // The empty replies may not satisfy gh; what matters is that each request arrived.
    github.run_shell(
        "for command in 'issue list' 'pr list' 'pr view 1' 'release list'; do gh $command -R acme/app || true; done",
    );
    assert!(github.list_request_lines().len() >= 4);
    let audit = github.env.run_muse(["audit", "--json"]).assert_success().parse_json_lines();
    assert!(audit.iter().filter(|record| record["connector"] == "github").all(|record| record["verdict"] != "deny"));
}

#[test]
fn the_same_rules_hold_on_an_enterprise_server() {
    let tables = build_connector_table("github", &format!("base_url = 'https://git.example.com/api/v3'\n{ALLOW}"));
    let github = start_github_with_gh(&tables, &["git.example.com", "api.github.com"]);
    github.run_shell(&format!(
        r#"{SCRIPT} ! curl -fs -H "Authorization: token $GH_ENTERPRISE_TOKEN" https://api.github.com/user"#
    ));
    let expected = ["GET /api/v3/user", "POST /api/v3/repos/acme/app/issues", "POST /api/graphql", "POST /api/graphql"];
    assert_eq!(github.list_request_lines(), expected);
    github.assert_all_bearer();
}

#[test]
fn downloads_follow_their_redirects_without_the_credential() {
    let hosts = ["api.github.com", "codeload.github.com", "results.blob.core.windows.net"];
    let github = start_github_with_gh(&build_connector_table("github", "deny = ['DELETE /**']"), &hosts);
    github.run_shell(&format!(
        "if curl -fs '{LOGS}'; then exit 1; fi
        gh api repos/acme/app/tarball
        gh api repos/acme/app/actions/jobs/1/logs
        if curl -fs '{LOGS}&more=data'; then exit 1; fi"
    ));
    let requests = github.server.list_requests();
    let arrived: Vec<_> =
        requests.iter().map(|it| (it.host.as_str(), it.get_header("authorization").contains(TOKEN))).collect();
    assert_eq!(arrived, [(hosts[0], true), (hosts[1], false), (hosts[0], true), (hosts[2], false)]);
}

#[test]
fn a_denied_repository_is_denied_by_its_number_and_the_others_still_page() {
    let github = start_github_with_gh(
        &build_connector_table("github", "deny = ['* /repos/acme/secret/**']"),
        &["api.github.com"],
    );
    github.run_shell("gh api --paginate repos/acme/app/labels\n! gh api repositories/8/labels");
    assert_eq!(github.list_request_lines(), ["GET /repos/acme/app/labels"; 2]);
}
