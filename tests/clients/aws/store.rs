//! S3 against MinIO, which verifies signatures, session tokens and checksums.

use std::net::TcpListener;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{add_cli, install_boto3};
use crate::support::fixtures::schemes::assert_not_on_disk;
use crate::support::server::issue_certificate;
use crate::support::{BackgroundProcess, CommandOutput, TestEnvironment, get_tools_directory, wait_until};
use crate::tools;

const ROOT_USER: &str = "administrator";
const ROOT_PASSWORD: &str = "root-password-7c1e9f27c1d4";
/// Creates the buckets, and prints temporary credentials with a session token.
const SET_UP: &str = r#"
import boto3, json
for bucket in ["reports", "other"]:
    boto3.client("s3").create_bucket(Bucket=bucket)
credentials = boto3.client("sts").assume_role(RoleArn="arn:minio:iam:::role/agent", RoleSessionName="agent")
print(json.dumps(credentials, default=lambda time: time.isoformat()))
"#;

struct Store {
    env: TestEnvironment,
    port: u16,
    /// The access key ID, the secret access key and the session token.
    secrets: [String; 3],
    _minio: BackgroundProcess,
    /// Has MinIO's files, and its root user's variables.
    server_env: TestEnvironment,
}

impl Store {
    fn start() -> Self {
        let (mut server_env, (certificate, key)) = (TestEnvironment::new(), issue_certificate("store.example.com"));
        let key = format!(
            "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
            BASE64_STANDARD.encode(key.serialize_der())
        );
        server_env.write_file("certs/public.crt", certificate.pem());
        server_env.write_file("certs/private.key", key);
        let program = tools::install_conda_packages(&["minio-server=2025.01.20.14.49.07"]).join("minio");
        server_env.add_to_path(&install_boto3());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut minio = server_env.build_command(program);
        minio.args(["server", "--quiet", "--certs-dir", "certs", "--address", &format!("127.0.0.1:{port}"), "data"]);
        minio.envs([("MINIO_ROOT_USER", ROOT_USER), ("MINIO_ROOT_PASSWORD", ROOT_PASSWORD)]);
        minio.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]).stdout(Stdio::null());
        let minio = BackgroundProcess(minio.spawn().unwrap());
        let url = format!("https://127.0.0.1:{port}");
        let is_ready =
            || server_env.run_shell(&format!("curl -fs --cacert ca.pem {url}/minio/health/cluster")).code == Some(0);
        wait_until("MinIO", || is_ready().then_some(()));

        server_env.set_env("AWS_ACCESS_KEY_ID", ROOT_USER).set_env("AWS_SECRET_ACCESS_KEY", ROOT_PASSWORD);
        server_env.set_env("AWS_ENDPOINT_URL", url).set_env("AWS_CA_BUNDLE", "ca.pem");
        server_env.set_env("AWS_DEFAULT_REGION", "us-east-1").set_env("AWS_EC2_METADATA_DISABLED", "true");
        server_env.write_file("set_up.py", SET_UP);
        let role: Value = server_env.run_shell("python set_up.py").assert_success().parse_json();
        let secrets = ["AccessKeyId", "SecretAccessKey", "SessionToken"];
        let secrets = secrets.map(|field| role["Credentials"][field].as_str().unwrap().to_owned());

        let mut env = TestEnvironment::new();
        env.set_env("STORE_KEY", role.to_string()).set_env("AWS_EC2_METADATA_DISABLED", "true").memory_mib += 512;
        env.apply_config(&format!(
            "[connectors.aws]\ncredential = 'env:STORE_KEY'\nbase_url = 'https://store.example.com'\n\
             allow = ['s3:PutObject bucket=reports']\n[exec]\nreadable = [{:?}]\n\
             [network]\nca_file = 'ca.pem'\nresolve = {{ 'store.example.com' = '127.0.0.1:{port}' }}",
            get_tools_directory()
        ));
        Self { env, port, secrets, _minio: minio, server_env }
    }

    /// Also asserts that no real credential reached the agent or the disk.
    #[track_caller]
    fn run_script(&self, script: &str) -> CommandOutput {
        let output = self.env.run_agent_script(&format!("set -e\nenv >&2\n{script}")).assert_success();
        self.secrets.iter().fold(output, |output, secret| {
            assert_not_on_disk(&self.env, secret);
            output.assert_output_excludes(secret)
        })
    }
}

#[test]
fn boto3_transfers_and_its_presigned_url_is_worthless_outside_the_session() {
    let mut store = Store::start();
    store.env.add_to_path(&install_boto3()).write_file("s3.py", include_str!("s3.py"));
    let url = store.run_script("python s3.py").stdout.trim_end().to_owned();

    let direct = format!("curl -sS --cacert ca.pem --connect-to ::127.0.0.1:{} '{url}'", store.port);
    store.server_env.run_shell(&direct).assert_stdout_contains("<Code>InvalidAccessKeyId</Code>");
    store.run_script(&format!("curl -sS '{url}'")).assert_stdout_contains("\"error\":\"denied\"");
}

#[test]
fn a_key_with_an_empty_segment_is_sent_and_signed_as_written() {
    let mut store = Store::start();
    store.env.add_to_path(&install_boto3());
    // MinIO has no such keys, but it verifies the signature of a download before it says so.
    let script =
        r#"python -c 'import boto3; boto3.client("s3").get_object(Bucket="reports", Key="a//b")' 2>&1 | tail -1"#;
    let expected = store.server_env.run_shell(script).assert_stdout_contains("XMinioInvalidObjectName").stdout;
    assert_eq!(store.run_script(script).stdout, expected);
    store.server_env.set_env("AWS_SECRET_ACCESS_KEY", "wrong");
    store.server_env.run_shell(script).assert_stdout_contains("SignatureDoesNotMatch");
}

#[test]
fn the_cli_transfers() {
    let mut store = Store::start();
    add_cli(&mut store.env);
    let output = store.run_script(
        "mkdir -p up/é; head -c 20000000 /dev/urandom > up/large; echo text > 'up/é/a b+c'
        aws s3 sync --quiet up s3://reports/run
        aws s3 sync --quiet s3://reports/run down
        diff -r up down
        cat up/large | aws s3 cp - s3://reports/piped
        aws s3 cp s3://reports/piped - | cmp - up/large
        curl -fsS \"$(aws s3 presign 's3://reports/run/é/a b+c')\"
        aws s3 rm s3://reports/piped || true",
    );
    assert_eq!(output.assert_stderr_contains("muse refused s3:DeleteObject").stdout, "text\n");
}

#[test]
fn the_javascript_sdk_transfers() {
    let mut store = Store::start();
    let packages =
        ["@aws-sdk/client-s3@3.1203.0", "@aws-sdk/lib-storage@3.1200.0", "@aws-sdk/s3-request-presigner@3.1202.0"];
    store
        .env
        .allow_node_memory()
        .add_to_path(&tools::install_node())
        .set_env("NODE_PATH", tools::install_npm_packages(&packages));
    store.env.write_file("s3.cjs", include_str!("s3.cjs"));
    store.run_script("node s3.cjs");
}

#[test]
fn verify_accepts_the_key_and_the_store_rejects_a_wrong_one() {
    let store = Store::start();
    store.env.run_muse(["verify", "--json"]).assert_success().assert_stdout_contains("\"ok\"");
    let wrong_key = format!(r#"{{"AccessKeyId":"{ROOT_USER}","SecretAccessKey":"a-wrong-password"}}"#);
    let output = store.env.run_muse_with_input(["secret", "set", "aws"], wrong_key);
    output.assert_exit_code(1).assert_stderr_contains("SignatureDoesNotMatch");
}

#[test]
fn doctor_tries_the_cli_and_boto3() {
    let mut env = TestEnvironment::new();
    add_cli(&mut env);
    env.add_to_path(&install_boto3()).set_env("AWS_EC2_METADATA_DISABLED", "true");
    let output = env.run_muse(["doctor"]);
    for client in ["aws", "python boto3"] {
        assert!(
            output.stdout.lines().any(|line| line.contains(client) && line.contains("reached the service")),
            "{output}"
        );
    }
}
