//! The signature that a client made with its surrogate key, in a header or in a presigned URL.
//!
//! It isn't verified: the access key ID is the surrogate, and is as unguessable as any other.

use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};

use crate::connector::aws::is_valid_region;
use crate::credential::CLIENT_SCOPE_HEADER;
use crate::protocol::request::Head;

/// Query parameters of a presigned URL that describe its signature, and are not among the kind's `credential_fields`.
const SIGNATURE_PARAMETERS: [&str; 4] = ["x-amz-date", "x-amz-expires", "x-amz-signedheaders", "expires"];

pub struct ClientSignature {
    pub access_key_id: String,
    /// `REGION/SIGNING_NAME`. Signature Version 2 has none.
    scope: Option<HeaderValue>,
    is_presigned: bool,
}

pub fn parse_client_signature(head: &Head) -> Option<ClientSignature> {
    let (credential, is_presigned) = match head.headers.get(AUTHORIZATION) {
        Some(value) => {
            let parameters = value.to_str().ok()?.strip_prefix("AWS4-HMAC-SHA256 ")?;
            (parameters.split(',').find_map(|part| part.trim().strip_prefix("Credential="))?.to_owned(), false)
        }
        None => {
            let mut fields = head.url.fields();
            (fields.find(|(name, _)| name == "X-Amz-Credential" || name == "AWSAccessKeyId")?.1.into_owned(), true)
        }
    };
    let (access_key_id, scope) = match credential.split('/').collect::<Vec<_>>()[..] {
        [key_id] => (key_id, None),
        [key_id, _date, region, signing_name, "aws4_request"] if is_valid_region(region) => {
            (key_id, Some(HeaderValue::try_from(format!("{region}/{signing_name}")).ok()?))
        }
        _ => return None,
    };
    Some(ClientSignature { access_key_id: access_key_id.to_owned(), scope, is_presigned })
}

impl ClientSignature {
    /// Rewrites `head` to present the access key ID as a bearer token, where routing looks for a surrogate.
    pub fn convert_to_bearer(self, head: &mut Head) {
        if self.is_presigned {
            move_parameters_to_headers(head);
        }
        let bearer = HeaderValue::try_from(format!("Bearer {}", self.access_key_id)).ok();
        head.headers.extend(bearer.map(|value| (AUTHORIZATION, value)));
        head.headers.extend(self.scope.map(|scope| (CLIENT_SCOPE_HEADER, scope)));
    }
}

/// Presigners move `x-amz-*` headers into the query. With a signed header, they have to be headers again.
fn move_parameters_to_headers(head: &mut Head) {
    let is_moved = |name: &str| {
        let name = name.to_ascii_lowercase();
        name.starts_with("x-amz-") || SIGNATURE_PARAMETERS.contains(&name.as_str())
    };
    for (name, value) in head.url.fields().filter(|(name, _)| is_moved(name)) {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(&*name), HeaderValue::try_from(&*value)) else { continue };
        let is_dropped = SIGNATURE_PARAMETERS.contains(&name.as_str())
            || matches!(name.as_str(), "x-amz-algorithm" | "x-amz-credential" | "x-amz-signature")
            // The JavaScript presigner adds the checksum of an empty body to every upload.
            || name == "x-amz-sdk-checksum-algorithm"
            || (name == "x-amz-checksum-crc32" && value == "AAAAAA==");
        if !is_dropped {
            head.headers.insert(name, value);
        }
    }
    head.url.remove_fields(is_moved);
}
