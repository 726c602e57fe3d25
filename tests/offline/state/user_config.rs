//! The user config: shared accounts, personal settings, and directories without a `muse.toml`.

use super::*;
use crate::support::fixtures::approvals::fixture::{Fixture, build_curl_command};
use crate::support::fixtures::oauth;
use crate::support::server::get_ca_pem;
use crate::support::{MockResponse, MockServer, RunningProcess, TOKEN, read_files_recursively, wait_until};

const HOSTS: [&str; 2] = ["api.example.com", "docs.example.org"];
const ACCOUNT: &str = "[connectors.work]\nkind = 'http'\nbase_url = 'https://api.example.com/v1'\nenv = ['API_KEY']\ncredential = 'env:WORK'\n";
const USES_ACCOUNT: &str = "[connectors.api]\ncredential = 'user:work'\n";

#[track_caller]
fn apply_user_config(env: &TestEnvironment, config: &str) {
    env.write_file(env.home.join(".config/muse/ca.pem"), get_ca_pem());
    env.write_file(env.home.join(".config/muse/config.toml"), config);
    env.run_muse(["apply", "--user", "--yes"]).assert_success();
}

/// A user with the account `work`, followed by `extra_config`, and a project that has no `muse.toml` yet.
fn create_fixture(extra_config: &str) -> Fixture {
    let server = MockServer::start_tls(|request| match request.get_path() {
        "/leak" => MockResponse::from_body(format!("found {TOKEN}")),
        _ => MockResponse::from_body(request.get_header("authorization").to_owned()),
    });
    let mut env = TestEnvironment::new();
    apply_user_config(
        env.set_env("WORK", TOKEN),
        &format!("{}{ACCOUNT}{extra_config}", server.build_network_table(&HOSTS)),
    );
    env.unset_env("WORK");
    Fixture { env, server }
}

fn propose_project(fixture: &Fixture, tables: &str, flags: &[&str]) -> CommandOutput {
    propose_config(fixture, &format!("{}{tables}", fixture.server.build_network_table(&HOSTS)), flags)
}

fn get_last_authorization(fixture: &Fixture) -> String {
    fixture.server.list_requests().last().unwrap().get_header("authorization").to_owned()
}

#[test]
fn an_account_is_used_only_after_a_consented_apply_and_is_never_copied() {
    let fixture = create_fixture("");
    propose_project(&fixture, "", &["--yes"]).assert_success();
    let refused = propose_project(&fixture, USES_ACCOUNT, &[]).assert_exit_code(2);
    refused.assert_stderr_contains("! api: shared, from user:work, sent to https://api.example.com/v1");
    fixture.run_muse(["validate"]).assert_success();
    fixture.get("/items").assert_exit_code(2);
    fixture.run_muse(["run", "work", "/items"]).assert_exit_code(2);
    assert_eq!(fixture.count_requests(), 0);

    fixture.run_muse(["apply", "--yes"]).assert_success();
    let output = fixture.run_agent_script(&format!("{}; env", build_curl_command("/echo", "")));
    output.assert_success().assert_stdout_contains("Bearer ***").assert_output_excludes(TOKEN);
    assert_eq!(get_last_authorization(&fixture), format!("Bearer {TOKEN}"));
    fixture.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    assert_eq!(fixture.list_json(&["secret", "list"]).len(), 1);

    assert!(open_project(&fixture).load_own_state().unwrap().credentials.is_empty());
    fixture.run_muse(["state", "export", "../backup.age"]).assert_success();
    fixture.run_muse(["secret", "encrypt", "api", "--stored"]).assert_exit_code(2);
    for command in ["set", "remove"] {
        fixture
            .run_muse_with_input(["secret", command, "api"], "x")
            .assert_exit_code(2)
            .assert_stderr_contains("--user");
    }
    assert!(!read_files_recursively(&fixture.root).contains(TOKEN));
}

#[test]
fn a_project_cannot_send_an_account_elsewhere() {
    let mut fixture = create_fixture("");
    let flags = ["--yes", "--rebind", "api"];
    for line in
        ["base_url = 'https://docs.example.org'", "base_url = 'https://api.example.com/v1/a'", "header = 'X-Key'"]
    {
        let output = propose_project(&fixture, &format!("{USES_ACCOUNT}{line}"), &flags);
        output.assert_exit_code(2).assert_stderr_contains("differs from that of user:work");
    }
    let rerouted = format!("[network]\nresolve = {{ 'api.example.com' = '127.0.0.1:9' }}\n{USES_ACCOUNT}");
    propose_config(&fixture, &rerouted, &flags).assert_exit_code(2).assert_stderr_contains("would now reach");
    let integration =
        "[integrations.m]\nkind = 'prometheus'\nurl = 'https://docs.example.org'\ncredential = 'user:work'";
    propose_project(&fixture, integration, &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("only a project's connector");

    fixture.env.set_env("WORK", TOKEN);
    let same_source = ACCOUNT.replace("api.example.com", "docs.example.org");
    propose_project(&fixture, &same_source, &["--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("stored for user:work");
}

#[test]
fn a_missing_account_stops_the_apply_unless_it_is_optional() {
    let env = TestEnvironment::new();
    for config in [USES_ACCOUNT, "[connectors.github]\ncredential = 'user:github'\n"] {
        propose_config(&env, config, &["--yes"]).assert_exit_code(2).assert_stderr_contains("muse apply --user");
        propose_config(&env, &format!("{config}optional = true"), &["--yes"]).assert_success();
    }
    env.run_muse(["run", "github", "/user"]).assert_exit_code(1).assert_stderr_contains("user:github is not enrolled");
}

#[test]
fn a_running_session_follows_the_rotation_and_the_removal_of_an_account() {
    let fixture = create_fixture("");
    propose_project(&fixture, USES_ACCOUNT, &["--yes"]).assert_success();
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", ""), "200");
    fixture.run_muse_with_input(["secret", "set", "--user", "work"], "rotated-5be1d07c4a9e3f28").assert_success();
    assert_eq!(session.request_with_curl("/items", ""), "200");
    assert_eq!(get_last_authorization(&fixture), "Bearer rotated-5be1d07c4a9e3f28");
    apply_user_config(&fixture, "");
    assert!(session.run(&build_curl_command("/items", "")).contains("user:work is not enrolled"));
    assert_eq!(fixture.count_requests(), 2);
}

#[test]
fn one_oauth_refresh_serves_every_project() {
    let fixture = oauth::Fixture::create_unapplied();
    let (env, network) = (&fixture.env, fixture.service.server.build_network_table(&oauth::HOSTS));
    apply_user_config(env, &format!("{network}[connectors.gmail]"));
    fixture.set_secret("gmail --user --no-verify", &oauth::build_grant().to_string()).assert_success();
    let projects = ["first", "second"].map(|name| env.root.join(name));
    for project in &projects {
        env.write_file(project.join("ca.pem"), get_ca_pem());
        env.write_file(project.join("muse.toml"), format!("{network}[connectors.mail]\ncredential = 'user:gmail'"));
        run_muse_in(env, project, &["apply", "--yes"]).assert_success();
    }
    let processes = projects.each_ref().map(|project| {
        let mut command = env.build_muse_command(["run", "mail", "users/me/profile"]);
        command.current_dir(project);
        RunningProcess::start(command)
    });
    for process in processes {
        oauth::assert_no_secret(process.wait_for_output().assert_success());
    }
    fixture.run_muse("run --user gmail users/me/profile").assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), vec![oauth::service::format_access_token(1); 3]);
}

#[test]
fn the_ttl_of_an_account_is_renewed_from_a_project() {
    let fixture = create_fixture("");
    let store = fixture.write_file(fixture.root.join("store"), TOKEN);
    let account = ACCOUNT.replace("'env:WORK'", &format!("'cmd:cat {}'\ncredential_ttl = '1s'", store.display()));
    apply_user_config(&fixture, &format!("{}{account}", fixture.server.build_network_table(&HOSTS)));
    propose_project(&fixture, USES_ACCOUNT, &["--yes"]).assert_success();
    fs::write(&store, "renewed-5be1d07c4a9e3f28").unwrap();
    wait_until("the renewed value", || {
        fixture.get("/items").assert_success();
        (get_last_authorization(&fixture) == "Bearer renewed-5be1d07c4a9e3f28").then_some(())
    });
    assert!(open_project(&fixture).load_own_state().unwrap().credentials.is_empty());

    propose_project(&fixture, &format!("[exec]\nwritable = ['{}']", store.display()), &["--yes"]).assert_success();
    fixture.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("an agent may write");
}

#[test]
fn the_rules_of_an_account_narrow_each_project_and_are_named() {
    let rules = "write = 'deny'\nallow = ['POST /notes kind=draft']\nask = ['GET /billing']\ndeny = ['GET /admin/**']";
    let fixture = create_fixture(rules);
    let applied =
        propose_project(&fixture, &format!("{USES_ACCOUNT}write = 'allow'\nreads = ['POST /items']"), &["--yes"]);
    applied.assert_success().assert_stdout_contains("the user config (account work) denies `GET /admin/**`");
    let explained = fixture.run_muse(["explain", "GET", "https://api.example.com/v1/admin/keys"]);
    explained.assert_stdout_contains("deny rule `GET /admin/**` of the user config (account work)");
    fixture.get("/billing").assert_exit_code(4);
    for (path, body) in [("/items", "{}"), ("/notes", r#"{"kind":"final"}"#)] {
        fixture
            .post(path, body)
            .assert_exit_code(3)
            .assert_stderr_contains("the default for writes of the user config");
    }
    assert_eq!(fixture.count_requests(), 0);
    fixture.post("/notes", r#"{"kind":"draft"}"#).assert_success();
}

#[test]
fn a_project_that_names_no_account_gets_the_personal_settings_and_none_of_the_secrets() {
    let mut fixture = create_fixture(
        "[egress]\nread = ['docs.example.org']\n[exec]\nhide = ['notes.txt']\nenv = { A = 'user', B = 'user' }",
    );
    propose_project(&fixture, "[exec]\nenv = { B = 'project' }", &["--yes"]).assert_success();
    fixture.env.set_env("COPY", TOKEN).write_file("notes.txt", "personal");
    fixture.write_file("settings.ini", format!("key = {TOKEN}\n"));
    let script = "curl -sS https://docs.example.org/leak; echo \" $A $B\"; cat notes.txt settings.ini; env";
    let output = fixture.run_agent_script(script).assert_output_excludes(TOKEN).assert_output_excludes("personal");
    let output = output.assert_stdout_contains("found ***").assert_stdout_contains("* user project");
    output.assert_stderr_contains("settings.ini").assert_output_excludes("API_KEY");

    fixture.write_file(".env", format!("PORT=80\nKEY={TOKEN}\n"));
    fixture.run_muse(["secret", "extract", ".env", "--yes"]).assert_success();
    assert_eq!(fs::read_to_string(fixture.project.join(".env")).unwrap(), "PORT=80\n");
}

#[test]
fn the_agent_can_neither_write_the_user_config_nor_read_its_vault() {
    let fixture = create_fixture("");
    let (config, target) = (fixture.home.join(".config/muse/config.toml"), fixture.home.join("dotfiles/muse-config"));
    let original = fs::read(&config).unwrap();
    fixture.write_file(&target, &original);
    fs::remove_file(&config).unwrap();
    std::os::unix::fs::symlink(&target, &config).unwrap();
    let vault = fixture.home.join(".local/state/muse/user/vault.age");
    assert!(vault.exists());
    propose_project(&fixture, "[exec]\nwritable = ['~/.config', '~/.local', '~/dotfiles']", &["--yes"])
        .assert_success();
    let (config, target_name, vault) = (config.display(), target.display(), vault.display());
    let script = format!(
        "echo '# x' >>{config}; echo '# x' >>{target_name}; cat {vault}; muse apply --user --yes; echo \"exit $?\""
    );
    fixture.run_agent_script(&script).assert_stdout_contains("exit 3").assert_output_excludes("age-encryption.org");
    assert_eq!(fs::read(target).unwrap(), original);
}

#[test]
fn exec_works_in_any_directory_without_a_config_file() {
    let fixture = create_fixture("");
    fixture.write_file("settings.ini", format!("key = {TOKEN}\n"));
    let script = format!("{}; cat settings.ini; touch made ~/marker", build_curl_command("/echo", ""));
    fixture.run_agent_script(&script).assert_success().assert_output_excludes(TOKEN);
    assert_eq!(get_last_authorization(&fixture), format!("Bearer {TOKEN}"));
    assert!(fixture.project.join("made").exists());
    fixture.run_agent_script("test -e ~/marker").assert_success();
    fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/v1/echo");
    fixture.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("there is no muse.toml");

    let other = fixture.write_file("../other/file", "").with_file_name("");
    run_muse_in(&fixture, &other, &["exec", "--", "sh", "-c", "test ! -e ~/marker -a ! -e ../project/made"])
        .assert_success();
    run_muse_in(&fixture, &fixture.home, &["exec", "--", "true"])
        .assert_exit_code(125)
        .assert_stderr_contains("whole home");

    let program = fixture.write_executable("tool.sh", "#!/bin/sh\necho token");
    let config = ACCOUNT.replace("env:WORK", &format!("cmd:{}", program.display()));
    fixture.write_file(fixture.home.join(".config/muse/config.toml"), config);
    run_muse_in(&fixture, &other, &["apply", "--user", "--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("an agent may write");
}

#[test]
fn deleting_the_config_file_does_not_select_the_user_config() {
    let fixture = create_fixture("");
    propose_project(&fixture, "", &["--yes"]).assert_success();
    fs::remove_file(fixture.project.join("muse.toml")).unwrap();
    let subdirectory = fixture.write_file("src/file", "").with_file_name("");
    for directory in [&fixture.project, &subdirectory] {
        run_muse_in(&fixture, directory, &["exec", "--", "true"])
            .assert_exit_code(125)
            .assert_stderr_contains("--user");
    }
    fixture.run_muse(["exec", "--user", "--", "true"]).assert_success();
}

#[test]
fn init_starts_a_user_config_and_a_key_rotation_includes_its_vault() {
    let mut env = TestEnvironment::new();
    env.run_muse(["init", "--user", "github"]).assert_success().assert_stderr_contains("muse apply --user");
    env.run_muse(["validate", "--user"]).assert_success();
    env.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("muse apply --user");
    env.set_env("GITHUB_TOKEN", TOKEN).run_muse(["apply", "--user", "--yes"]).assert_success();
    env.apply_config("[connectors.github]\ncredential = 'user:github'");
    env.run_muse(["key", "rotate"]).assert_success();
    env.run_muse(["key", "prune", "--yes"]).assert_success();
    assert_eq!(env.run_muse(["secret", "list", "--json"]).assert_success().parse_json()["credential"], "stored");
}

#[test]
fn a_project_with_another_key_runs_without_the_user_config_unless_it_names_an_account() {
    let mut fixture = create_fixture("");
    fixture.env.set_env("MUSE_AGE_KEY", muse::vault::Key::generate().current_text().expose()).apply_config("");
    fixture.run_muse(["status"]).assert_success();
    propose_project(&fixture, USES_ACCOUNT, &["--yes"]).assert_exit_code(1).assert_stderr_contains("doesn't open");
}

#[test]
fn the_examples_of_the_manual_apply_together() {
    let page = include_str!("../../../docs/layers.md");
    let find_block =
        |text: &str| page.split("```text\n").find(|block| block.starts_with(text)).unwrap().split("```").next();
    let mut env = TestEnvironment::new();
    let program = env.write_executable("../bin/gh", format!("#!/bin/sh\necho '{TOKEN}'"));
    let policy = env.write_file("../policy.toml", find_block("# /etc/muse").unwrap());
    env.add_to_path(program.parent().unwrap()).set_env("MUSE_ORG_POLICY", policy);
    apply_user_config(&env, find_block("# ~/.config").unwrap());
    let applied = env.apply_config(find_block("# muse.toml\n[conn").unwrap()).assert_stdout_contains("github: shared");
    applied.assert_stdout_contains("requires isolation namespaces").assert_output_excludes("outside its ceiling");
    let checks = env.run_muse(["doctor", "--json"]).parse_json_lines();
    for name in ["organisation policy", "user config", "command of user:github", "curl"] {
        assert!(checks.iter().any(|it| it["check"] == name && it["status"] == "ok"), "{name}: {checks:#?}");
    }
}
