//! S3, whose query parameters select the operation. Its conditions see `bucket`, `key` and the query, never the body.

use http::header::RANGE;
use http::{HeaderValue, Method};
use percent_encoding::{AsciiSet, percent_decode_str, percent_encode};

use super::operation::{build_operation, build_unknown_operation};
use super::rest::{count_required_inputs, decode_text, has_required_inputs};
use crate::catalog::aws::ServiceOperation;
use crate::connector::aws::AwsTarget;
use crate::credential::{ESCAPED_IN_COMPONENT, PAYLOAD_HASH_HEADER};
use crate::pattern::Fields;
use crate::protocol::content::form;
use crate::protocol::operation::Operation;
use crate::protocol::request::{Head, Request};
use crate::url::{Invalid, Url};

const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_COMPONENT.remove(b'/');
/// The administration APIs of MinIO and Ceph, which take S3's signatures and return keys.
const ADMIN_PATHS: [&str; 5] = ["minio/", "admin/user/", "admin/metadata/", "admin/config/", "admin/realm/"];
/// Canned ACLs that give no other account access to an object.
const PRIVATE_ACLS: [&str; 3] = ["private", "bucket-owner-read", "bucket-owner-full-control"];

/// Gives the path the one encoding that S3 signs, in which a `+` is never a space, and completes the headers.
pub fn normalize_s3_request(head: &mut Head) -> Result<(), Invalid> {
    let path_bytes: Vec<u8> = percent_decode_str(head.url.path()).collect();
    let query = head.url.query().map(|query| format!("?{query}")).unwrap_or_default();
    head.url =
        Url::new(head.url.origin().clone(), &format!("{}{query}", percent_encode(&path_bytes, ESCAPED_IN_PATH)))?;
    head.headers.entry(PAYLOAD_HASH_HEADER).or_insert(HeaderValue::from_static("UNSIGNED-PAYLOAD"));
    // The boundary widens a range and trims the response, so a checksum of it would be of other bytes.
    if head.headers.contains_key(RANGE) {
        head.headers.remove("x-amz-checksum-mode");
    }
    Ok(())
}

pub fn list_s3_operations(request: &Request, target: &AwsTarget) -> Vec<Operation> {
    let unknown = build_unknown_operation(request, target.service);
    let Some(path) = decode_text(request.path.strip_prefix('/').unwrap_or_default()) else { return vec![unknown] };
    let (bucket, key) = target.host_bucket.map_or_else(|| split_bucket(&path), |bucket| (bucket, &path));
    let collapsed_path = collapse_slashes(&path);
    let is_self_hosted = request.connector.self_hosted;
    // At the root, these stores serve STS.
    let is_admin_request = ADMIN_PATHS.iter().any(|prefix| format!("{collapsed_path}/").starts_with(prefix))
        || (collapsed_path.is_empty() && (request.method != Method::GET || find_row(request, target, "/").is_none()));
    if is_self_hosted && is_admin_request {
        return vec![Operation { mints: true, opaque: false, name: None, ..unknown }];
    }
    let template = match (bucket, key) {
        ("", "") => "/",
        ("", _) => return vec![unknown],
        (_, "") => "/{Bucket}",
        _ => "/{Bucket}/{Key+}",
    };
    let Some(row) = find_row(request, target, template) else { return vec![unknown] };

    let mut operations = Vec::new();
    let mut add_operation = |name: &str, bucket: Option<&str>, key: Option<&str>| {
        let row = target.service.list_operations().find(|row| row.name == name).expect("the catalog has it");
        // Some stores treat `a//b` as `a/b`, so rules have to hold for both.
        let collapsed_key = key.map(collapse_slashes).filter(|it| is_self_hosted && Some(it.as_str()) != key);
        for key in [key.map(String::from)].into_iter().chain(collapsed_key.map(Some)) {
            let mut fields = Fields::default();
            let location = [("bucket".to_owned(), bucket.map(String::from)), ("key".to_owned(), key)];
            fields.add_place(location.into_iter().filter(|(_, value)| value.as_deref() != Some("")));
            fields.add_place(form(request.url.query().unwrap_or_default().as_bytes()));
            operations.push(build_operation(request, target.service, row, fields));
        }
    };
    // The keys of a bulk deletion are in its body, so they are unknown.
    add_operation(row.name, Some(bucket), (row.name != "DeleteObjects").then_some(key));
    for source in request.headers.get_all("x-amz-copy-source") {
        let source = parse_copy_source(source);
        let (bucket, key) = source.as_deref().map(split_bucket).unzip();
        add_operation("GetObject", bucket, key);
    }
    if request.headers.contains_key("x-amz-rename-source") {
        add_operation("DeleteObject", Some(bucket), None);
    }
    let grants_access = request.headers.iter().any(|(name, value)| {
        name.as_str().starts_with("x-amz-grant-")
            || (name == "x-amz-acl" && !PRIVATE_ACLS.iter().any(|acl| value == acl))
    });
    if grants_access && !row.name.ends_with("Acl") {
        add_operation(if key.is_empty() { "PutBucketAcl" } else { "PutObjectAcl" }, Some(bucket), Some(key));
    }
    operations
}

/// A query parameter that an operation doesn't have may select a newer one, so it rules that operation out.
fn find_row(request: &Request, target: &AwsTarget, template: &str) -> Option<&'static ServiceOperation> {
    let keys: Vec<_> = form(request.url.query().unwrap_or_default().as_bytes()).map(|(key, _)| key).collect();
    let has_every_key =
        |row: &&ServiceOperation| keys.iter().all(|key| key == "x-id" || row.list_query_keys().any(|own| own == key));
    let rows = target.service.list_operations().filter(|row| row.path_template == template);
    rows.filter(|row| has_required_inputs(request, row))
        .filter(has_every_key)
        .max_by_key(|row| count_required_inputs(row))
}

fn split_bucket(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

fn collapse_slashes(path: &str) -> String {
    let mut collapsed: Vec<char> = path.trim_start_matches('/').chars().collect();
    collapsed.dedup_by(|next, previous| *next == '/' && *previous == '/');
    String::from_iter(collapsed)
}

/// `BUCKET/KEY`, decoded. `None` for an access point's ARN, and for a spelling that servers may read differently.
fn parse_copy_source(value: &HeaderValue) -> Option<String> {
    let encoded = value.to_str().ok()?.split('?').next().filter(|path| !path.contains(['+', '#']))?;
    let decoded = decode_text(encoded)?;
    let source = decoded.strip_prefix('/').unwrap_or(&decoded);
    let is_plain = !source.starts_with('/')
        && !split_bucket(source).0.contains(':')
        && !source.split('/').any(|segment| matches!(segment, "." | ".."));
    is_plain.then(|| source.to_owned())
}
