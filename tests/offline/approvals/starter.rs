//! `muse add`, and the registries that `muse init` proposes.

use super::allow::{ENCODERS, read_config};
use crate::support::TestEnvironment;

fn list_hosts(env: &TestEnvironment) -> Vec<String> {
    let config: toml::Table = read_config(env).parse().unwrap();
    assert_eq!(config["egress"]["unknown"].as_str(), Some("ask"));
    config["egress"].get("read").cloned().map_or(Vec::new(), |hosts| hosts.try_into().unwrap())
}

#[test]
fn add_combines_recipes_connectors_and_integrations_and_keeps_comments() {
    let kinds: Vec<_> = muse::catalog::list_recipe_names().into_iter().chain(["github", "folder", "openai"]).collect();
    let (initialized, extended) = (TestEnvironment::new(), TestEnvironment::new());
    initialized.run_muse(["init"].iter().chain(&kinds)).assert_success();
    extended.run_muse(["init"]).assert_success();
    let own_tables = "\n# My note.\n[connectors.slack]\n# deny = []\n";
    extended.write_file("muse.toml", read_config(&extended) + own_tables);
    for kind in &kinds {
        extended.run_muse(["add", kind]).assert_success();
    }
    let text = read_config(&extended);
    extended.run_muse(["add", "slack"].iter().chain(&kinds)).assert_stderr_contains("already");
    assert!(
        read_config(&extended) == text && text.contains(own_tables) && text.contains("# deny = [\"DELETE"),
        "{text}"
    );

    let mut config: toml::Table = text.parse().unwrap();
    config["connectors"].as_table_mut().unwrap().remove("slack");
    assert_eq!(config, read_config(&initialized).parse().unwrap());
    initialized.run_muse(["validate"]).assert_success();
}

#[test]
fn add_writes_nothing_if_the_result_is_invalid() {
    let env = TestEnvironment::new();
    env.run_muse(["add", "github"]).assert_exit_code(2).assert_stderr_contains("muse init");
    let config = "[connectors.work]\nkind = 'github'\nenv = ['GITHUB_TOKEN']\n";
    env.write_file("muse.toml", config);
    env.run_muse(["add", "github"]).assert_exit_code(2).assert_stderr_contains("nothing was changed");
    env.run_muse(["add", "githb"]).assert_exit_code(2).assert_stderr_contains("did you mean `github`?");
    assert_eq!(read_config(&env), config);
}

#[test]
fn init_proposes_the_hosts_of_lockfiles_and_settings_without_their_credentials() {
    let files = [
        (
            "package-lock.json",
            "{\"packages\": {\"a\": {\n<<<<<<< HEAD\n\"resolved\": \"https://ci:hunter2@a.test/a.tgz\",\n\"funding\": {\"url\": \"https://no.test\"}}}}",
        ),
        ("web/yarn.lock", "# https://no.test\nleft-pad@^1:\n  resolved \"https://b.test/hunter2/left-pad.tgz#1\""),
        (
            "packages/ui/pnpm-lock.yaml",
            "  a@1:\n    resolution: {integrity: sha512-x, tarball: https://c.test/a.tgz}\n    deprecated: see https://no.test",
        ),
        (
            "../home/.npmrc",
            "@acme:registry=https://d.test:8443/npm/\n//d.test/:_authToken=hunter2\nhttps-proxy=http://no.test",
        ),
        (
            "uv.lock",
            "source = { registry = \"https://e.test/simple\" }\nwheels = [\n  { url = \"https://f.test/a.whl\" },\n]",
        ),
        ("requirements-dev.txt", "-i https://hunter2@g.test/simple\nrequests"),
        (
            "pyproject.toml",
            "[project.urls]\nHomepage = 'https://no.test'\n[[tool.poetry.source]]\nurl = 'https://h.test/?key=hunter2'",
        ),
        (
            "Cargo.lock",
            "[[package]]\nsource = \"registry+https://no.test/index\"\n[[package]]\nsource = \"sparse+https://i.test/\"",
        ),
        ("Gemfile.lock", "GEM\n  remote: https://j.test/"),
        ("gradle/wrapper/gradle-wrapper.properties", "distributionUrl=https\\://k.test/gradle.zip"),
        ("node_modules/a/yarn.lock", "resolved \"https://no.test/\""),
        // The project has no Go module.
        ("../home/.config/go/env", "GOPROXY=https://no.test"),
    ];
    for encode_text in ENCODERS {
        let mut env = TestEnvironment::new();
        files.iter().for_each(|(path, text)| _ = env.write_file(path, encode_text(text)));
        env.write_executable("../bin/npm", "#!/bin/sh\n[ $PWD = / ] && echo https://m.test/");
        // The agent may write the project, so this one must not run.
        env.write_executable("node_modules/.bin/npm", "#!/bin/sh\necho https://no.test/");
        let directories = [env.root.join("bin"), env.project.join("node_modules/.bin")];
        env.add_to_path(&directories[0])
            .add_to_path(&directories[1])
            .set_env("PIP_INDEX_URL", "https://me:hunter2@l.test");
        env.run_muse(["init"]).assert_success().assert_stderr_contains("a.test").assert_output_excludes("hunter2");
        let expected =
            "a.test b.test c.test d.test:8443 e.test f.test g.test h.test i.test j.test k.test l.test m.test";
        assert_eq!(list_hosts(&env).join(" "), expected);
        assert!(!read_config(&env).contains("hunter2"));
        env.run_muse(["validate"]).assert_success();
    }
}

/// Limit: a lockfile that `init` reads
#[test]
fn init_proposes_nothing_without_a_readable_lockfile() {
    let env = TestEnvironment::new();
    env.write_file("Gemfile.lock", format!("remote: https://a.test/\n{}", " ".repeat(64 << 20)));
    env.run_muse(["init"]).assert_success();
    assert!(list_hosts(&env).is_empty());
}
