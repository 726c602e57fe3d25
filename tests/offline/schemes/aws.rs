//! Kind `aws`, with curl's signer against a mock that verifies signatures.

use super::{assert_needs_rebind, edit_config, list_audited_operations};
use crate::support::fixtures::schemes::assert_not_on_disk;
use crate::support::fixtures::schemes::aws::*;

const BUCKET_HOST: &str = "reports.s3.eu-west-1.amazonaws.com";
/// `send SERVICE ARGUMENTS…` prints the response body and its status.
const SEND: &str = r#"send() { service=$1; shift
  curl -sS -w ' %{http_code}\n' --aws-sigv4 "aws:amz:eu-west-1:$service" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$@" || true; }
"#;

fn run_script(aws: &MockAws, script: &str) -> String {
    aws.service.run_shell(&format!("{SEND}{script}")).stdout
}

#[test]
fn the_real_key_signs_and_reaches_neither_the_agent_nor_the_disk() {
    let hosts = [BUCKET_HOST, "lambda.eu-west-1.amazonaws.com", "logs.eu-west-1.amazonaws.com", "iam.amazonaws.com"];
    let aws = MockAws::start("services = ['s3', 'lambda', 'logs', 'iam']", &hosts);
    let output = run_script(
        &aws,
        &format!(
            r#"env; cat "$AWS_CONFIG_FILE"
            send s3 -H 'x-amz-security-token: other' 'https://{BUCKET_HOST}/a+b%20(%C3%A9)/echo?versionId=1'
            send lambda https://lambda.eu-west-1.amazonaws.com/2017-03-31/tags/arn%3Aaws%3Alambda
            send logs -H 'X-Amz-Target: Logs_20140328.DescribeLogGroups' -H 'Content-Type: application/x-amz-json-1.1' \
                -d '{{}}' https://logs.eu-west-1.amazonaws.com/
            curl -fsS -H "Authorization: Bearer $AWS_TOKEN" -d Action=ListRoles https://iam.amazonaws.com/"#
        ),
    );
    assert_eq!(aws.list_scopes(), ["eu-west-1/s3", "eu-west-1/lambda", "eu-west-1/logs", "us-east-1/iam"]);
    assert_eq!(aws.service.server.list_requests()[0].target, "/a%2Bb%20%28%C3%A9%29/echo?versionId=1");
    let expected = ["s3:GetObject", "lambda:ListTags", "logs:DescribeLogGroups", "iam:ListRoles"];
    assert_eq!(list_audited_operations(&aws.service.env), expected.map(|name| format!("{name} read allow")));
    assert!(output.contains("**** ****"), "{output}");
    for secret in [ACCESS_KEY_ID, SECRET_ACCESS_KEY, SESSION_TOKEN, &format_hex_dump(SESSION_TOKEN)] {
        assert!(!output.contains(secret), "{output}");
        assert_not_on_disk(&aws.service.env, secret);
    }
}

#[test]
fn only_the_hosts_of_the_listed_services_are_reached_and_only_with_the_surrogate() {
    let others =
        ["ec2.eu-west-1.amazonaws.com", "logs.execute-api.eu-west-1.amazonaws.com", "s3.compute-1.amazonaws.com"];
    let aws = MockAws::start("services = ['s3', 'logs']", &[&others[..], &[BUCKET_HOST]].concat());
    let mut script = others.map(|host| format!("send s3 https://{host}/a\n")).concat();
    script += &format!(
        "curl -sS https://{BUCKET_HOST}/a
        curl -sS 'https://{BUCKET_HOST}/a?X-Amz-Credential=AKIAOTHER%2F20270101%2Feu-west-1%2Fs3%2Faws4_request'
        AWS_ACCESS_KEY_ID=AKIAOTHER send s3 https://{BUCKET_HOST}/a"
    );
    run_script(&aws, &script);
    assert_eq!(aws.list_scopes(), [""; 0]);
    assert_eq!(list_audited_operations(&aws.service.env).iter().filter(|it| it.ends_with("deny")).count(), 6);
}

#[test]
fn an_operation_that_returns_a_secret_needs_a_rule_that_names_it() {
    let host = "secretsmanager.eu-west-1.amazonaws.com";
    let rules = "write = 'allow'\nallow = ['secretsmanager:*', 'secretsmanager:GetSecretValue SecretId=staging/*']";
    let aws = MockAws::start(&format!("services = ['secretsmanager']\n{rules}"), &[host]);
    let request_secret = |id: &str| {
        let headers = "-H 'X-Amz-Target: secretsmanager.GetSecretValue' -H 'Content-Type: application/x-amz-json-1.1'";
        run_script(&aws, &format!(r#"send secretsmanager {headers} -d '{{"SecretId":"{id}"}}' https://{host}/"#))
    };
    assert!(
        request_secret("production/db").contains("secretsmanager:GetSecretValue: it mints or reveals a credential")
    );
    assert_eq!(request_secret("staging/db"), " 200\n");
    assert_eq!(aws.list_scopes(), ["eu-west-1/secretsmanager"]);
}

#[test]
fn a_grants_bucket_is_not_taken_from_the_uploaded_body() {
    let aws = MockAws::start("services = ['s3']", &[BUCKET_HOST, "other.s3.eu-west-1.amazonaws.com"]);
    aws.service
        .env
        .run_muse(["grant", "aws", "write", "--only", "s3:PutObject bucket=reports", "--ttl", "1h"])
        .assert_success();
    for (host, expected_status) in [("other.s3.eu-west-1.amazonaws.com", " 403\n"), (BUCKET_HOST, " 200\n")] {
        let output = run_script(&aws, &format!("send s3 -X PUT -d bucket=reports https://{host}/a"));
        assert!(output.ends_with(expected_status), "{output}");
    }
}

#[test]
fn an_approved_write_passes_when_it_is_signed_again() {
    let aws = MockAws::start("services = ['s3']", &[BUCKET_HOST]);
    let upload = format!("send s3 -X PUT -d text https://{BUCKET_HOST}/a");
    assert!(run_script(&aws, &upload).contains("<Code>AccessDenied</Code>"));
    let pending = aws.service.env.run_muse(["approvals", "--json"]).assert_stdout_contains("s3:PutObject").stdout;
    let id = pending.split("\"id\"").nth(1).unwrap().split('"').nth(1).unwrap();
    aws.service.env.run_muse(["approve", id]).assert_success();
    assert_eq!(run_script(&aws, &upload), " 200\n");
}

#[test]
fn a_new_service_or_address_needs_a_rebind_and_a_new_region_does_not() {
    let aws = MockAws::start("services = ['s3']\nregion = 'eu-west-1'", &[BUCKET_HOST]);
    let env = &aws.service.env;
    edit_config(env, "region = 'eu-west-1'", "region = 'us-west-2'");
    env.run_muse(["apply", "--yes"]).assert_success();
    for (old, new) in [
        ("['s3']", "['s3', 'iam']"),
        ("reports.s3", "other.s3"),
        ("region =", "base_url = 'https://store.example.com'\nregion ="),
    ] {
        edit_config(env, old, new);
        assert_needs_rebind(env, "aws");
    }
}

#[test]
fn verify_names_the_caller_and_reports_a_wrong_or_expired_key() {
    let mut aws = MockAws::start("services = ['s3']", &["sts.us-east-1.amazonaws.com"]);
    let env = &mut aws.service.env;
    env.run_muse(["verify"]).assert_success().assert_stdout_contains(CALLER_ARN);
    for (old, new, expected) in [
        (SECRET_ACCESS_KEY, "a-wrong-secret-access-key", "SignatureDoesNotMatch"),
        ("\"Version\":1", "\"Expiration\":\"2020-01-01T00:00:00+00:00\"", "expired at 2020-01-01"),
    ] {
        env.set_env("AWS_KEY", build_process_json().replace(old, new)).run_muse(["apply", "--yes"]).assert_success();
        env.run_muse(["verify", "--json"]).assert_exit_code(1).assert_stdout_contains(expected);
    }
    for (text, expected) in [("secret-alone", "not JSON"), (r#"{"AccessKeyId":"a"}"#, "no `SecretAccessKey`")] {
        env.run_muse_with_input(["secret", "set", "aws"], text).assert_exit_code(2).assert_stderr_contains(expected);
    }
}
