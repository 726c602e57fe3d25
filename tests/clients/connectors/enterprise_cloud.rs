//! GitHub Enterprise Cloud with data residency, with gh and git.

use super::{Service, build_connector_table};
use crate::support::{MockResponse, TOKEN};
use crate::tools;

const SCRIPT: &str = r#"
gh api user
gh api graphql -f query='{ viewer { login } }'
if gh api -X DELETE repos/acme/app; then exit 1; fi
gh api repos/acme/app/tarball
gh api https://uploads.acme.ghe.com/repos/acme/app/releases/1/assets -f name=app
git ls-remote git@acme.ghe.com:acme/app.git || true
for host in api.other.ghe.com api.github.com; do
  if curl -fs -H "Authorization: Bearer $GH_TOKEN" "https://$host/user"; then exit 1; fi
done
"#;

#[test]
fn gh_and_git_reach_only_their_own_tenant() {
    let hosts = ["", "api.", "uploads.", "codeload."].map(|prefix| format!("{prefix}acme.ghe.com"));
    let hosts: Vec<_> = hosts.iter().map(String::as_str).chain(["api.other.ghe.com", "api.github.com"]).collect();
    for base_url in ["https://api.acme.ghe.com", "https://acme.ghe.com"] {
        let policy = format!("base_url = '{base_url}'\nwrite = 'deny'\nallow = ['POST /repos/*/*/releases/*/assets']");
        let mut github =
            Service::new(&build_connector_table("github", &policy), &hosts, |request| match request.get_path() {
                "/repos/acme/app/tarball" => MockResponse::from_body("")
                    .with_status(302)
                    .with_header("location", "https://codeload.acme.ghe.com/acme/app/tar.gz/main"),
                _ if request.host == "acme.ghe.com" && request.get_header("authorization").is_empty() => {
                    MockResponse::from_body("")
                        .with_status(401)
                        .with_header("www-authenticate", "Basic realm=\"GitHub\"")
                }
                _ => MockResponse::from_body("{}"),
            });
        github.env.add_to_path(&tools::install_conda_packages(&["gh=2.102.0"]));
        github.run_shell(SCRIPT);
        let requests = github.server.list_requests().into_iter().map(|request| {
            let scheme = request.get_header("authorization").split(' ').next().unwrap();
            assert!(scheme != "Bearer" || request.get_header("authorization").ends_with(TOKEN));
            format!("{}{} {scheme}", request.host, request.get_path())
        });
        let expected = [
            "api.acme.ghe.com/user Bearer",
            "api.acme.ghe.com/graphql Bearer",
            "api.acme.ghe.com/repos/acme/app/tarball Bearer",
            "codeload.acme.ghe.com/acme/app/tar.gz/main ",
            "uploads.acme.ghe.com/repos/acme/app/releases/1/assets Bearer",
            "acme.ghe.com/acme/app.git/info/refs ",
            "acme.ghe.com/acme/app.git/info/refs Basic",
        ];
        assert_eq!(requests.take(expected.len()).collect::<Vec<_>>(), expected);
        assert!(github.server.list_requests().iter().all(|request| request.host.ends_with("acme.ghe.com")));
    }
}
