//! Parses the JSON that a `credential_process` prints.

use crate::credential::provider::Saved;
use crate::credential::{AwsKey, Credential};
use crate::error::{Error, Result};

const REMEDY: &str = "give what `aws configure export-credentials` prints: \
    {\"Version\": 1, \"AccessKeyId\": \"…\", \"SecretAccessKey\": \"…\"}";

pub fn parse_aws_key(text: &str) -> Result<Credential> {
    let create_error = |problem: &str| Error::usage(problem).help(REMEDY);
    if !Saved::resembles_json(text) {
        return Err(create_error("it is not JSON"));
    }
    let saved = Saved::parse(text)?;
    // `aws sts assume-role` and `aws iam create-access-key` nest the same fields.
    let saved = saved.get_section("Credentials").or_else(|| saved.get_section("AccessKey")).unwrap_or(saved);
    if saved.get_number("Version").is_some_and(|version| version != 1.0) {
        return Err(create_error("its `Version` is not 1"));
    }
    let require_field = |field| saved.get_secret(field)?.ok_or_else(|| create_error(&format!("it has no `{field}`")));
    let (access_key_id, secret_access_key) = (require_field("AccessKeyId")?, require_field("SecretAccessKey")?);
    if access_key_id.expose().contains(|c: char| !c.is_ascii_graphic() || matches!(c, '/' | ',')) {
        return Err(create_error("its `AccessKeyId` has a space, a slash, a comma or a non-ASCII character"));
    }
    let expires_at = saved.get_text("Expiration").map(str::parse).transpose();
    let expires_at = expires_at.map_err(|_| create_error("its `Expiration` is not an RFC 3339 timestamp"))?;
    let key = AwsKey::new(access_key_id, saved.get_secret("SessionToken")?, expires_at);
    Ok(Credential { token: Some(secret_access_key), oauth: None, aws: Some(key) })
}
