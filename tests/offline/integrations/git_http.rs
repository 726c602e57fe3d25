//! git over HTTPS: the real client and the real `git http-backend`, with the boundary between them.

use base64::prelude::*;

use super::*;
use crate::support::fixtures::integrations::git_http::*;
use crate::support::{MockServer, TOKEN};

fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")))
}

fn config(server: &MockServer, host: &str, more: &str) -> String {
    format!(
        "[integrations.app]\nkind = 'git'\nurl = 'https://{host}/acme/app.git'\n{more}{}",
        server.build_network_table(&[host])
    )
}

#[test]
fn git_holds_only_a_surrogate_with_its_own_credential_or_a_connectors() {
    let lent = "connector = 'github'\n[connectors.github]\ncredential = 'env:API_TOKEN'";
    for (host, credential) in [("git.example.com", "credential = 'env:API_TOKEN'"), ("github.com", lent)] {
        let mut env = TestEnvironment::new();
        let log = env.root.join("git.log");
        install_script(
            &mut env,
            "git",
            &format!("{{ echo \"$@\"; env; }} >>{}\nPATH=${{PATH#*:}} exec git \"$@\"", log.display()),
        );
        let server = start_git_server(&env.root, basic());
        env.set_env("API_TOKEN", TOKEN).apply_config(&config(&server, host, credential));
        let repo = Repo::new(&env, "app.git");
        let first = repo.commit_many(0..60);
        fs::remove_file(&log).unwrap();
        assert_eq!(poll_titles(&env), first[10..]);
        let seen_by_git = fs::read_to_string(&log).unwrap();
        assert!(
            seen_by_git.contains("Authorization") && !seen_by_git.contains(TOKEN) && !seen_by_git.contains(&basic())
        );
        let later = repo.commit_many(60..200);
        assert_eq!(poll_titles(&env), later);
        env.run_muse(["audit", "--json"])
            .assert_success()
            .assert_stdout_contains("integration:app")
            .assert_stdout_contains("git-upload-pack");
    }
}

#[test]
fn a_public_repository_gets_no_credential_and_a_private_one_says_what_is_wrong() {
    let env = TestEnvironment::new();
    Repo::new(&env, "app.git").commit("first", &["a"]);
    env.write_file(env.home.join(".netrc"), format!("default login x-access-token password {TOKEN}"));
    let private = start_git_server(&env.root, basic());
    env.apply_config(&config(&private, "private.example.com", ""));
    env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("credential");
    let public = start_git_server(&env.root, String::new());
    env.apply_config(&config(&public, "public.example.com", ""));
    assert_eq!(poll_titles(&env), ["first"]);
}

#[test]
fn a_connector_lends_its_credential_only_within_its_routes_and_rules() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN);
    let server = start_git_server(&env.root, basic());
    let lent = "connector = 'github'\n[connectors.github]\ncredential = 'env:API_TOKEN'\n";
    env.write_file("muse.toml", config(&server, "git.example.com", lent));
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("can't go to https://git.example.com");
    env.apply_config(&config(&server, "github.com", &format!("{lent}deny = ['GET /acme/**']")));
    env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("GET /acme/**");
    assert!(server.list_requests().is_empty());
}
