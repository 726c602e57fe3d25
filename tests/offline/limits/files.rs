//! The config, and the other files that a person gives to muse.

use super::*;
use crate::support::fixtures::limits::files::*;

/// Limit: `muse.toml`, a key file, a recipients file
/// Limit: a secret, a token file, an OAuth client file
/// Limit: `ca_file`
/// Limit: an export's age header; its own header
#[test]
fn a_huge_file_or_an_endless_pipe_is_refused_unread() {
    let env = TestEnvironment::with_config(&build_http_connector(BASE, "[connectors.gmail]"));
    let before = env.run_muse(["secret", "list", "--json"]).assert_success().stdout;
    env.write_file("source.toml", build_http_connector(BASE, "").replace("env:API_TOKEN", "file:huge"));
    env.write_file("ca.toml", "[network]\nca_file = 'huge'");
    for (script, limit) in [
        ("muse validate --config huge", "1024 KiB"),
        ("MUSE_AGE_KEY_FILE=huge muse status", "1024 KiB"),
        ("echo a-long-enough-secret | muse secret encrypt api -R huge", "1024 KiB"),
        ("muse apply --yes --config source.toml", "64 KiB"),
        ("muse apply --yes --config ca.toml", "4096 KiB"),
        ("yes | muse secret set api --no-verify", "64 KiB"),
        ("muse secret import api huge", "64 KiB"),
        ("muse login gmail --client-file huge --no-browser", "64 KiB"),
        ("muse state import --yes huge", "not an export"),
        (r"{ printf 'age-encryption.org/v1\n--- '; cat huge; } | muse state import --yes", "not an export"),
        ("{ printf '{'; cat huge; } | muse state import --yes", "not an export"),
    ] {
        let output = run_with_huge_file(&env, script);
        assert!(matches!(output.code, Some(1 | 2)) && output.stderr.contains(limit), "{script}\n{output}");
    }
    assert_eq!(env.run_muse(["secret", "list", "--json"]).assert_success().stdout, before);
}

/// Limit: a table's or a consumer's name
/// Limit: a pattern
/// Limit: mistakes shown at once
#[test]
fn a_config_that_is_all_mistakes_gets_a_short_answer() {
    let env = TestEnvironment::new();
    let long = "a".repeat(1_000_000);
    for (config, message) in [
        (format!("[connectors.{long}]\nkind = 'github'"), "64"),
        (build_http_connector(BASE, &format!("allow = ['GET /{long}']")), "2048"),
        (concat_numbered(90_000, |number| format!("k{number}=1\n")), "90000 mistakes"),
        (build_http_connector(BASE, &format!("allow = [{}]", "'(',".repeat(100_000))), "100000 mistakes"),
        (concat_numbered(40_000, |number| format!("[connectors.c{number}]\n")), "40000 mistakes"),
        (format!("a = {}", "[".repeat(1_000_000)), "recurs"),
        (format!("{}a = 1", "a.".repeat(500_000)), "recurs"),
    ] {
        env.write_file("muse.toml", config);
        assert!(
            env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(message).stderr.len() < 50_000,
            "{message}"
        );
    }
    let env = TestEnvironment::with_config(&build_http_connector(BASE, ""));
    env.run_muse(["observations", "--consumer", &long[..64]]).assert_success();
    env.run_muse(["observations", "--consumer", &long[..65]]).assert_exit_code(2).assert_stderr_contains("64");
}

/// Limit: a pattern
#[test]
fn the_longest_pattern_is_matched_against_the_longest_url() {
    let rules = format!("deny = ['GET {}/b', 'GET /{}b']", "/**/a".repeat(400), "*a".repeat(1000));
    let env = TestEnvironment::with_config(&build_http_connector(BASE, &rules));
    for path in ["/a".repeat(16_000), format!("/{}", "a".repeat(32_000))] {
        assert_eq!(
            env.run_muse(["explain", "--json", "GET", &format!("{BASE}{path}")]).assert_success().parse_json()["verdict"],
            "allow"
        );
    }
}
