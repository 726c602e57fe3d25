//! What the agent's environment loses and gains, and the summary at the end.

use super::*;

#[test]
fn secrets_are_removed_and_the_summary_says_how_to_keep_one() {
    let mut env = TestEnvironment::with_config(&format!(
        "{API}[exec]\npass_env = ['KEPT_TOKEN', 'COPY']\nenv = {{ MODE = 'agent' }}"
    ));
    let key = std::fs::read_to_string(env.home.join(".config/muse/key.txt")).unwrap();
    env.set_env("MUSE_AGE_KEY", key).set_env("COPY", format!("a {TOKEN} b")).set_env("EDITOR", "ed");
    env.set_env("STRIPE_KEY", "unstored").set_env("DATABASE_URL", "postgres://app:unstored@db.test/app");
    env.set_env("KEPT_TOKEN", "kept");
    for level in ALL {
        let output = level
            .run(&env, &["env"])
            .assert_success()
            .assert_output_excludes(TOKEN)
            .assert_output_excludes("AGE-SECRET")
            .assert_output_excludes("unstored");
        let output = output
            .assert_stdout_contains("KEPT_TOKEN=kept")
            .assert_stdout_contains("EDITOR=ed")
            .assert_stdout_contains("MODE=agent")
            .assert_stdout_contains("API_TOKEN=");
        output
            .assert_stderr_contains("look like secrets: DATABASE_URL, STRIPE_KEY")
            .assert_stderr_contains("`[exec] pass_env`");
    }
}

#[test]
fn a_source_is_removed_even_when_its_value_has_changed() {
    let mut env = TestEnvironment::new();
    env.set_env("SOURCE", TOKEN).apply_config(&API.replace("env:API_TOKEN", "env:SOURCE"));
    env.set_env("SOURCE", "not-applied-yet")
        .run_agent_script("env")
        .assert_success()
        .assert_output_excludes("not-applied-yet");
}

#[test]
fn the_ca_bundle_keeps_the_systems_roots_and_no_key() {
    let mut env = TestEnvironment::with_config(API);
    let (root, key) = crate::support::server::issue_certificate("root.test");
    let roots = env.write_file("../roots.pem", key.serialize_pem() + &root.pem());
    env.set_env("SSL_CERT_FILE", roots);
    for level in ALL {
        let bundle = level
            .run_shell(&env, "cat $SSL_CERT_FILE")
            .assert_success()
            .assert_stdout_contains(root.pem().trim())
            .assert_output_excludes("PRIVATE");
        assert_eq!(bundle.stdout.matches("BEGIN CERTIFICATE").count(), 2);
    }
}

#[test]
fn the_summarys_command_allows_what_was_refused() {
    let server = MockServer::start_tls(|_| MockResponse::from_body("page"));
    let network = server.build_network_table(&["a.test", "b.test"]);
    let mut env = TestEnvironment::with_config(&network);
    env.unset_env("API_TOKEN");
    let script = "curl -s https://a.test/ https://b.test/ https://b.test/";
    let output = env.run_agent_script(script).assert_stderr_contains("refused").assert_stderr_contains("2 times");
    assert_eq!(server.count_connections(), 0);
    env.run_shell(output.stderr.lines().last().unwrap()).assert_success();
    let output = env.run_agent_script(script).assert_success();
    assert_eq!((&*output.stdout, &*output.stderr), ("pagepagepage", ""));
}

#[test]
fn a_grant_lasts_for_its_run() {
    let (env, server) = start_service("");
    let post = ["--", "muse", "run", "api", "POST", "/notes"];
    env.run_muse(["exec", "--grant", "api:POST /notes"].iter().chain(&post))
        .assert_success()
        .assert_stdout_contains("welcome");
    env.run_muse(["exec"].iter().chain(&post)).assert_exit_code(4).assert_stderr_contains("muse approve");
    env.run_muse(["exec", "--grant", "apy:POST /notes"].iter().chain(&post))
        .assert_exit_code(125)
        .assert_stderr_contains("apy");
    assert_eq!(server.list_requests().len(), 1);
}

#[test]
fn a_login_shell_keeps_the_path_and_the_proxy() {
    let mut env = TestEnvironment::with_config("");
    let tool = env.write_executable(env.home.join("user's bin/tool"), "#!/bin/sh\necho found\n");
    env.add_to_path(tool.parent().unwrap());
    for level in CONFINING {
        let script = r#"rm -f ~/.bash_profile; test -n "$https_proxy"; export EXPECTED=$https_proxy
            for shell in bash sh; do https_proxy=reset $shell -lc 'tool && test $https_proxy = $EXPECTED'; done
            echo 'echo own profile' > ~/.bash_profile"#;
        assert_eq!(level.run_shell(&env, script).assert_success().stdout, "found\nfound\n");
        assert_eq!(level.run(&env, &["bash", "-lc", "tool"]).assert_success().stdout, "own profile\nfound\n");
    }
}

#[test]
fn the_users_own_profile_is_never_edited() {
    let env = TestEnvironment::new();
    let profile = env.write_file(env.home.join(".profile"), "# mine\n");
    env.apply_config("[exec]\nwritable = ['~/.profile']");
    for level in CONFINING {
        level.run_shell(&env, "rm -f ~/.zprofile; mkfifo ~/.zprofile").assert_success();
        assert_eq!(std::fs::read_to_string(&profile).unwrap(), "# mine\n");
    }
}

#[test]
fn the_runtime_directory_and_var_tmp_are_private() {
    let mut env = TestEnvironment::with_config("");
    let socket_directory = env.write_file("../runtime/bus", "").with_file_name("");
    env.set_env("XDG_RUNTIME_DIR", socket_directory);
    for level in [CONFINING, CONFINING].concat() {
        let script = "import os, socket\ndirectory = os.environ['XDG_RUNTIME_DIR']\n\
            assert os.stat(directory).st_mode & 0o777 == 0o700 and not os.listdir(directory)\n\
            socket.socket(socket.AF_UNIX).bind(directory + '/socket')";
        level.run_python(&env, script).assert_success();
    }
    for _ in 0..2 {
        NAMESPACES.run_shell(&env, "test -z \"$(ls -A /var/tmp)\"; touch /var/tmp/file").assert_success();
    }
}

#[test]
fn a_company_ca_is_trusted_by_clients_and_unless_the_agent_can_write_it_by_the_boundary() {
    let server = MockServer::start_tls(require_token);
    let network = server.build_network_table(&["api.example.test", "tunnel.test"]).replace("ca_file = \"ca.pem\"", "");
    let config = format!("{API}[egress]\ntunnel = ['tunnel.test']{network}");
    let fetch_api = r#"curl -sS -H "Authorization: Bearer $API_TOKEN" https://api.example.test"#;
    for (variable, path, is_protected) in [
        ("NODE_EXTRA_CA_CERTS", "../company.pem", true),
        ("REQUESTS_CA_BUNDLE", "../company.pem", true),
        ("UNUSED_FOR_NPMRC", "../company.pem", true),
        ("NODE_EXTRA_CA_CERTS", "ca.pem", false),
        ("NODE_EXTRA_CA_CERTS", "symlink.pem", false),
    ] {
        let mut env = TestEnvironment::with_config(&config);
        env.run_shell("cp ca.pem ../company.pem; ln -s ../company.pem symlink.pem").assert_success();
        env.set_env(variable, env.project.join(path));
        if variable.ends_with("NPMRC") {
            env.write_file(env.home.join(".npmrc"), "cafile=~/../company.pem\r\n");
        }
        for level in CONFINING {
            let script = format!("curl -sS --cacert $NODE_EXTRA_CA_CERTS https://tunnel.test; {fetch_api}");
            let output = level.run_shell(&env, &script).assert_stdout_contains("who are you?");
            assert_eq!(output.stdout.contains("welcome"), is_protected, "{variable}={path}\n{output}");
        }
    }
}

#[test]
fn only_the_sandboxs_processes_use_the_proxy_without_its_password() {
    let (env, _server) = start_service("");
    let fetch = r#"curl -sS -x "$(cat address)" --cacert bundle.pem https://api.example.test"#;
    for level in ALL {
        let before = format!("echo $MUSE_SESSION > address; cp $SSL_CERT_FILE bundle.pem; {fetch} -o /dev/null");
        let run = PausedRun::start(level, &env, &before, &format!("(setsid {fetch} -o /dev/null -w inside &) | cat"));
        // With namespaces the address means nothing outside.
        if level != NAMESPACES {
            env.run_shell(fetch).assert_stderr_contains("407");
        }
        let output = run.resume().assert_success().assert_stdout_contains("inside");
        output.assert_output_excludes("407");
    }
}
