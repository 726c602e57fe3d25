use crate::protocol::classify_request;
use crate::protocol::operation::Operation;
use crate::protocol::tests::{FORM, with_request};

const CLOUD: &str = "[connectors.aws]\nservices = ['s3', 'ssm', 'lambda', 'cloudwatch', 'sqs']";
const STORE: &str = "[connectors.aws]\nbase_url = 'https://store.example.com'\nservices = ['s3', 'sts']";
const JSON: &str = "content-type: application/x-amz-json-1.1";

fn summarize_request(table: &str, head: &str, body: &str) -> String {
    let summarize = |operation: &Operation| {
        let location = ["bucket", "key"].map(|field| operation.fields.sure(field)).into_iter().flatten();
        let class = if operation.mints { "secret" } else { operation.class.as_str() };
        let words: Vec<_> =
            [class, operation.name.as_deref().unwrap_or("unnamed")].into_iter().chain(location).collect();
        if operation.forbidden.is_some() { "forbidden".to_owned() } else { words.join(" ") }
    };
    with_request(table, head, body.as_bytes(), classify_request).iter().map(summarize).collect::<Vec<_>>().join(", ")
}

#[test]
fn s3_is_classified_by_method_path_query_and_headers() {
    for (request, expected) in [
        ("GET /b/a%20b%2Bc", "read s3:GetObject b a b+c"),
        ("GET /b/?list-type=2&prefix=a", "read s3:ListObjectsV2 b"),
        ("GET /b?session", "secret s3:CreateSession b"),
        ("PUT /b/k?x-id=GetObject", "write s3:PutObject b k"),
        ("PUT /b/k?%61cl", "write s3:PutObjectAcl b k"),
        ("PUT /b/k?partNumber=1&uploadId=2", "write s3:UploadPart b k"),
        ("PUT /b/k?acl&tagging", "write s3:Unknown"),
        ("PUT /b/k?bucket=other", "write s3:Unknown"),
        ("GET /b/k?newer-subresource", "write s3:Unknown"),
        ("POST /b?delete", "write s3:DeleteObjects b"),
        ("PUT /b/k\nx-amz-copy-source: /c/d%20e?versionId=1", "write s3:CopyObject b k, read s3:GetObject c d e"),
        ("PUT /b/k\nx-amz-copy-source: c/../d/e", "write s3:CopyObject b k, read s3:GetObject"),
        ("PUT /b/k\nx-amz-acl: public-read", "write s3:PutObject b k, write s3:PutObjectAcl b k"),
        ("PUT /b/k\nx-amz-content-sha256: STREAMING-AWS4-HMAC-SHA256-PAYLOAD", "forbidden"),
        ("GET /b/k\nx-amz-target: a.GetSecretValue", "forbidden"),
    ] {
        assert_eq!(
            summarize_request(CLOUD, &request.replacen(' ', " https://s3.amazonaws.com", 1), ""),
            expected,
            "{request}"
        );
    }
    assert_eq!(summarize_request(CLOUD, "GET https://a.b.s3.amazonaws.com/c/d", ""), "read s3:GetObject a.b c/d");
}

#[test]
fn a_stores_other_apis_are_not_taken_for_s3() {
    for (request, expected) in [
        ("GET /", "read s3:ListBuckets"),
        ("GET /minio/admin/v3/export-iam", "secret unnamed"),
        ("GET /?Action=AssumeRole", "secret unnamed"),
        ("GET /b/%2Fk", "read s3:GetObject b /k, read s3:GetObject b k"),
        ("GET /?Action=GetCallerIdentity\nmuse-aws-scope: auto/sts", "read sts:GetCallerIdentity"),
        ("GET /b/k?Action=GetCallerIdentity\nmuse-aws-scope: auto/sts", "forbidden"),
        ("GET /?Action=ListUsers\nmuse-aws-scope: auto/iam", "forbidden"),
    ] {
        assert_eq!(
            summarize_request(STORE, &request.replacen(' ', " https://store.example.com", 1), ""),
            expected,
            "{request}"
        );
    }
}

#[test]
fn a_parameter_is_a_secret_unless_decryption_is_surely_off() {
    let head = format!("POST https://ssm.us-east-1.amazonaws.com/\nx-amz-target: AmazonSSM.GetParameter\n{JSON}");
    for body in [r#"{"Name":"a"}"#, r#"{"WithDecryption":false}"#] {
        assert_eq!(summarize_request(CLOUD, &head, body), "read ssm:GetParameter");
    }
    for body in [
        r#"{"WithDecryption":true}"#,
        r#"{"withdecryption":true}"#,
        r#"{"With\u0044ecryption":1}"#,
        r#"{"WithDecryption":false,"WithDecryption":true}"#,
        "{",
    ] {
        assert_eq!(summarize_request(CLOUD, &head, body), "secret ssm:GetParameter", "{body}");
    }
}

#[test]
fn a_request_with_two_operation_names_is_forbidden() {
    const TARGET: &str = "x-amz-target: Granite.ListMetrics";
    const CBOR: &str = "content-type: application/cbor";
    for (service, target, headers, body, expected) in [
        ("monitoring", "/", format!("{TARGET}\n{JSON}"), "{}", "read cloudwatch:ListMetrics"),
        ("monitoring", "/service/G/operation/ListMetrics", CBOR.into(), "", "read cloudwatch:ListMetrics"),
        ("monitoring", "/", FORM.into(), "Action=ListMetrics", "read cloudwatch:ListMetrics"),
        ("monitoring", "/", FORM.into(), "Action=GetNewerThing", "write cloudwatch:GetNewerThing"),
        ("monitoring", "/", format!("{TARGET}\n{FORM}"), "Action=DeleteAlarms", "forbidden"),
        ("monitoring", "/?Action=DeleteAlarms", format!("{TARGET}\n{JSON}"), "{}", "forbidden"),
        ("monitoring", "/service/G/operation/DeleteAlarms", format!("{TARGET}\n{JSON}"), "{}", "forbidden"),
        ("monitoring", "/service/G/operation/DeleteAlarms", FORM.into(), "Action=ListMetrics", "forbidden"),
        ("monitoring", "/?Action=ListMetrics", FORM.into(), "Action=DeleteAlarms", "forbidden"),
        ("monitoring", "/", FORM.into(), "Action=ListMetrics&a=1;action=DeleteAlarms", "forbidden"),
        ("sts", "/", FORM.into(), "Action=assumerole", "secret sts:AssumeRole"),
        ("sts", "/?Action=GetCallerIdentity", format!("{FORM}\ncontent-encoding: gzip"), "x", "secret sts:Unknown"),
        ("sqs", "/123/queue", FORM.into(), "Action=ReceiveMessage", "write sqs:ReceiveMessage"),
        ("lambda", "/2015-03-31/functions/a/invocations", JSON.into(), "{}", "write lambda:Invoke"),
        ("lambda", "/2015-03-31/functions/a/invocations?Action=GetFunction", JSON.into(), "{}", "forbidden"),
        ("lambda", "/2099-01-01/newer", JSON.into(), "{}", "write lambda:Unknown"),
    ] {
        let head = format!("POST https://{service}.us-east-1.amazonaws.com{target}\n{headers}");
        assert_eq!(summarize_request(CLOUD, &head, body), expected, "{head}\n{body}");
    }
}
