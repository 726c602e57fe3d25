//! The services other than S3, at AWS's own host names.

use super::{add_cli, install_boto3};
use crate::support::fixtures::schemes::aws::{CALLER_ARN, MockAws};

const SERVICES: &str =
    "services = ['s3', 'sts', 'cloudwatch', 'logs', 'dynamodb', 'lambda', 'ec2', 'sqs', 'iam', 'bedrock']
region = 'eu-west-1'";

#[test]
fn each_operation_that_boto3_sends_is_named_and_its_denial_is_displayed() {
    let mut aws = MockAws::start(&format!("{SERVICES}\nread = 'deny'\nwrite = 'deny'"), &[]);
    aws.service.env.add_to_path(&install_boto3()).memory_mib += 256;
    aws.service.env.write_file("every_operation.py", include_str!("every_operation.py"));
    let clients = "s3 sts cloudwatch logs dynamodb lambda ec2 sqs iam bedrock bedrock-runtime";
    let output = aws.service.run_shell(&format!("python every_operation.py {clients}"));
    assert_eq!(output.stdout, "[('read', 634), ('secret', 47), ('write', 1026)]\n");
}

#[test]
fn the_cli_is_signed_for_in_each_protocol_despite_an_inherited_profile() {
    let regional = ["sts", "monitoring", "logs", "dynamodb", "lambda", "sqs", "bedrock-runtime"];
    let hosts = regional.map(|name| format!("{name}.eu-west-1.amazonaws.com"));
    let mut aws = MockAws::start(SERVICES, &hosts.each_ref().map(String::as_str));
    add_cli(aws.service.env.set_env("AWS_PROFILE", "production"));
    let output = aws.service.run_shell(
        "aws sts get-caller-identity
        aws cloudwatch list-metrics
        aws logs describe-log-groups
        aws dynamodb list-tables
        aws lambda list-tags --resource arn:aws:lambda:eu-west-1:123456789012:function:a
        aws sqs list-queues
        aws bedrock-runtime invoke-model --model-id example.model-v1:0 --body e30= /dev/null
        aws sts assume-role --role-arn arn:aws:iam::123456789012:role/admin --role-session-name agent || true",
    );
    output.assert_stdout_contains(CALLER_ARN).assert_stderr_contains("muse refused sts:AssumeRole: it mints");
    assert_eq!(aws.list_scopes(), regional.map(|name| format!("eu-west-1/{}", name.trim_end_matches("-runtime"))));
}

#[test]
fn each_connector_is_a_profile() {
    let store = "[connectors.store]\nkind = 'aws'\ncredential = 'env:AWS_KEY'\nbase_url = 'https://store.example.com'";
    let hosts = ["reports.s3.eu-west-1.amazonaws.com", "store.example.com"];
    let mut aws = MockAws::start(&format!("{SERVICES}\n{store}"), &hosts);
    aws.service.env.add_to_path(&install_boto3());
    let request = r#"python -c 'import boto3; boto3.client("s3").head_bucket(Bucket="reports")'"#;
    aws.service.run_shell(&format!("{request}\nAWS_PROFILE=store {request}"));
    assert_eq!(aws.service.server.list_requests().iter().map(|request| &request.host).collect::<Vec<_>>(), hosts);
    assert_eq!(aws.list_scopes(), ["eu-west-1/s3", "us-east-1/s3"]);
}
