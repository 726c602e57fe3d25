//! `include`.

use super::*;
use crate::support::TOKEN;

const INCLUDE: &str = "include = ['../policy/base.toml']\n";

fn get_verdict(env: &TestEnvironment, method: &str) -> String {
    let output = env.run_muse(["explain", "--json", method, "https://api.example.com/v1/items"]).assert_success();
    output.parse_json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn included_rules_are_joined_and_stored_and_an_edit_needs_another_apply() {
    let mut env = TestEnvironment::new();
    let base = "include = ['more.toml']\r\n[policy]\r\nwrite = 'deny'\r\n[connectors.api]\r\ndeny = ['DELETE /**']";
    env.set_env("API_TOKEN", TOKEN).write_file("../policy/base.toml", encode_utf16(base));
    let more = "[network]\nca_file = 'corp.pem'\n[exec]\nhide = ['.env']\n[policy]\nwrite = 'ask'";
    env.write_file("../policy/more.toml", more);
    env.write_file("../policy/corp.pem", crate::support::server::get_ca_pem());
    env.apply_config(&format!("{INCLUDE}{API}allow = ['DELETE /**', 'POST /**']\ndeny = ['PATCH /**']"));
    assert_eq!(["DELETE", "PATCH", "POST", "PUT"].map(|it| get_verdict(&env, it)), ["deny", "deny", "allow", "deny"]);
    assert_eq!(read_vault(&env).config.exec.hide, [env.project.join(".env")]);
    assert_eq!(env.run_muse(["status"]).assert_success().stderr, "");

    env.write_file("../policy/base.toml", base.replace("'DELETE /**'", ""));
    assert_eq!(get_verdict(&env, "DELETE"), "deny");
    env.run_muse(["status"]).assert_stderr_contains("differs from the applied config");
    env.run_muse(["apply"]).assert_exit_code(2).assert_stderr_contains("! - connectors.api.deny = \"DELETE /**\"");
    fs::remove_dir_all(env.root.join("policy")).unwrap();
    assert_eq!(get_verdict(&env, "DELETE"), "deny");
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("base.toml doesn't exist");
}

#[test]
fn a_mistake_is_reported_at_its_own_file_and_line() {
    let env = TestEnvironment::new();
    for (base, own_rule, file, line) in [
        ("[connectors.api]\n\ndenny = []", "GET /a", "base.toml", 3),
        ("[connectors.api]\ndeny = [\n'GET /b',\n'GET /https://x/y']", "GET /a", "base.toml", 4),
        ("[connectors.api]\ndeny = ['GET /b', 'GET /c']", "GET /https://x/y", "muse.toml", 9),
    ] {
        env.write_file("../policy/base.toml", base);
        env.write_file("muse.toml", format!("{INCLUDE}{API}deny = [\n'GET /first',\n'{own_rule}']"));
        let output = env.run_muse(["validate", "--json"]).assert_exit_code(2);
        assert_eq!(output.parse_json()["mistakes"][0]["line"], line, "{output}");
        output.assert_stderr_contains(&format!("{file} has a mistake"));
    }
}

/// Limit: files that a config includes
#[test]
fn a_cycle_and_too_many_files_are_refused() {
    let env = TestEnvironment::new();
    let write_chain = |length: usize, last: &str| {
        (1..length)
            .for_each(|index| _ = env.write_file(format!("{index}.toml"), format!("include = ['{}.toml']", index + 1)));
        env.write_file(format!("{length}.toml"), last);
        env.write_file("muse.toml", "include = ['1.toml', '2.toml']");
        env.run_muse(["validate"])
    };
    write_chain(32, "").assert_success();
    write_chain(33, "").assert_exit_code(2).assert_stderr_contains("more than 32 files");
    write_chain(3, "include = ['muse.toml']").assert_exit_code(2).assert_stderr_contains("cycle");
}
