//! What `muse validate` says about the keys of these schemes.

use crate::support::TestEnvironment;

#[test]
fn each_mistake_is_reported_with_its_remedy() {
    const HTTP: &str = "kind = 'http'\nbase_url = 'https://api.example.com'";
    const AWS: &str = "kind = 'aws'\nservices = ['s3', 'logs']";
    const GITHUB: &str = "kind = 'github'";
    let env = TestEnvironment::new();
    for (table, settings, expected) in [
        (HTTP, "query_parameter = 'key='", "only the parameter's name"),
        (HTTP, "query_parameter = 'key'\nheader = 'key'", "travels one way"),
        (HTTP, "query_parameter = 'key'\ndeny = ['GET /a key=1']", "removes the credential field"),
        (HTTP, "path_template = '/bot{token}'", "`{credential}` once"),
        (HTTP, "path_template = '/bot{credential}'\ndeny = ['* /bot*/logOut']", "only what follows it"),
        (HTTP, "app = { id = 1, installation_id = 2 }", "for kind `github`"),
        (HTTP, "subject = 'reports@example.com'", "also needs `scopes`"),
        (HTTP, "services = ['s3']", "for kind `aws`"),
        (GITHUB, "query_parameter = 'key'", "several base URLs"),
        (GITHUB, "subject = 'reports@example.com'", "for a Google service account"),
        (GITHUB, "app = { id = 1 }", "installation_id"),
        (GITHUB, "app = { id = 1, installation_id = 2, repositories = [] }", "1 to 500"),
        (GITHUB, "app = { id = 1, installation_id = 2, repositories = ['acme/app'] }", "without its owner"),
        (GITHUB, "app = { id = 1, installation_id = 2, permissions = {} }", "at least one permission"),
        (GITHUB, "app = { id = 1, installation_id = 2, permissions = { contents = 'wirte' } }", "write"),
        ("kind = 'aws'", "", "needs the services"),
        ("kind = 'aws'", "services = ['s3api']", "did you mean `s3`"),
        (AWS, "region = 'Ireland'", "region's code"),
        (AWS, "header = 'key'", "signs its requests"),
        (AWS, "deny = ['s3:DeleteObjet']", "did you mean `s3:DeleteObject`"),
        (AWS, "deny = ['logs:deleteloggroup']", "did you mean `logs:DeleteLogGroup`"),
        (AWS, "deny = ['ec2:RunInstances']", "`services` are s3, logs, sts"),
        (AWS, "allow = ['PutObject']", "`SERVICE:Action`"),
        (AWS, "allow = ['s3:PutObject Bucket=reports']", "no field `Bucket`"),
    ] {
        env.write_file("muse.toml", format!("[connectors.api]\n{table}\n{settings}\n"));
        let output = env.run_muse(["validate"]).assert_exit_code(2);
        let words: Vec<_> = output.stderr.split_whitespace().filter(|word| !matches!(*word, "│" | "|")).collect();
        assert!(words.join(" ").contains(expected), "expected {expected:?}\n{output}");
    }
    let rules = "allow = ['s3:ListBucket prefix=a/*', 'logs:CreateNewerResource']\ndeny = ['*:Delete*']";
    env.write_file("muse.toml", format!("[connectors.api]\n{AWS}\n{rules}\n"));
    env.run_muse(["validate"]).assert_success();
}
