//! AWS Signature Version 4, in the Authorization header.

use std::error::Error;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use crate::credential::stored::AwsKey;
use crate::secret::Secret;
use crate::url::Url;

/// Stored, so it never changes.
pub const BINDING_ID: &str = "signed with AWS SigV4";
/// The SHA-256 of the body, or how the body is framed. Its value is signed in place of the body.
pub const PAYLOAD_HASH_HEADER: HeaderName = HeaderName::from_static("x-amz-content-sha256");
/// The `REGION/SIGNING_NAME` of the client's own signature. A client can't set it, and it is never sent.
pub const CLIENT_SCOPE_HEADER: HeaderName = HeaderName::from_static("muse-aws-scope");

pub struct AwsSigner {
    pub key: AwsKey,
    pub secret_access_key: Secret,
    pub region: String,
    pub signing_name: &'static str,
}

impl AwsSigner {
    pub(super) fn sign_request(
        &self,
        method: &Method,
        url: &Url,
        headers: &mut HeaderMap,
        time: SystemTime,
    ) -> Result<(), Box<dyn Error>> {
        headers.remove(CLIENT_SCOPE_HEADER);
        headers.remove("x-amz-date");
        let mut settings = SigningSettings::default();
        if self.signing_name == "s3" {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        let (key_id, secret) = (self.key.access_key_id.expose(), self.secret_access_key.expose());
        let session_token = self.key.session_token.as_ref().map(|token| token.expose().to_owned());
        let identity = Credentials::new(key_id, secret, session_token, None, "muse").into();
        let parameters = SigningParams::builder().identity(&identity).region(&self.region).name(self.signing_name);
        let parameters = parameters.time(time).settings(settings).build()?.into();

        let payload_hash = headers.get(PAYLOAD_HASH_HEADER).ok_or("it has no payload hash")?.to_str()?.to_owned();
        // The connection decides the framing headers later, so they stay unsigned.
        let signed_headers = headers
            .iter()
            .filter(|(name, _)| name.as_str().starts_with("x-amz-") || *name == CONTENT_TYPE || *name == "content-md5")
            .map(|(name, value)| str::from_utf8(value.as_bytes()).map(|value| (name.as_str(), value)))
            .collect::<Result<Vec<_>, _>>()?;
        let body = SignableBody::Precomputed(payload_hash);
        let request = SignableRequest::new(method.as_str(), url.to_string(), signed_headers.into_iter(), body)?;
        let (instructions, _) = sign(request, &parameters)?.into_parts();
        for header in instructions.into_parts().0 {
            let mut value = HeaderValue::try_from(header.value())?;
            value.set_sensitive(true);
            headers.insert(header.name(), value);
        }
        Ok(())
    }
}
