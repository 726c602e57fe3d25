//! The validation of a `kubernetes` connector's table.

use crate::support::TestEnvironment;

#[test]
fn a_kubernetes_rule_that_cannot_match_is_refused() {
    let env = TestEnvironment::new();
    let validate_rule = |rule: &str| {
        let table = format!("[connectors.kubernetes]\nbase_url = 'https://cluster.example.com'\ndeny = ['{rule}']");
        env.write_file("muse.toml", table);
        env.run_muse(["validate"])
    };
    for (rule, remedy) in [
        ("pods", "write `VERB:RESOURCE`"),
        ("exec:pods", "`exec` is not a verb"),
        ("delete:pod", "plural name"),
        ("delete:deployments.apps", "without its group"),
        ("get:pods/exec", "write `create:pods/exec`"),
        ("delete:pods ns=production", "no field `ns`"),
        ("DELETE /api/** dryRun=All", "no field `dryRun`"),
        ("delete:pods group=", "`group=core`"),
    ] {
        validate_rule(rule).assert_exit_code(2).assert_stderr_contains(remedy);
    }
    for rule in ["*:** namespace=production", "delete*:*", "*:pods/exec name=web-*", "GET /metrics"] {
        validate_rule(rule).assert_success();
    }
    env.write_file("muse.toml", "[connectors.kubernetes]");
    env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("needs a `base_url`");
}
