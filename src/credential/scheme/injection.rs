//! A real credential, encoded for one request.

use std::time::SystemTime;

use http::{HeaderMap, HeaderName, HeaderValue, Method};

use super::path::PathTemplate;
use super::query;
use super::sigv4::AwsSigner;
use crate::error::{Cause, Error, Result};
use crate::secret::Secret;
use crate::url::Url;

/// It is built before the audit record, and injected after it, so that no record or approval has it.
pub struct Injection(Placement);

enum Placement {
    Header(HeaderName, HeaderValue),
    Query(String, Secret),
    Path(Box<PathTemplate>, Secret),
    Signature(Box<AwsSigner>),
}

impl Injection {
    pub(super) fn from_header(name: HeaderName, value: String) -> Result<Self> {
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            Error::failed("the stored credential holds a line break or control character; store it again")
        })?;
        value.set_sensitive(true);
        Ok(Self(Placement::Header(name, value)))
    }

    pub(super) fn from_query_parameter(name: &str, token: &Secret) -> Self {
        Self(Placement::Query(name.to_owned(), token.clone()))
    }

    pub(super) fn from_path_template(template: &PathTemplate, token: &Secret) -> Self {
        Self(Placement::Path(Box::new(template.clone()), token.clone()))
    }

    pub fn from_aws_signer(signer: AwsSigner) -> Self {
        Self(Placement::Signature(Box::new(signer)))
    }

    /// A signature covers `url` and `headers`, so this is the last change to them. An error quotes no credential.
    pub fn inject_credential(self, method: &Method, url: &mut Url, headers: &mut HeaderMap) -> Result<()> {
        let target = match self.0 {
            Placement::Header(name, value) => {
                headers.insert(name, value);
                return Ok(());
            }
            Placement::Signature(signer) => {
                return signer.sign_request(method, url, headers, SystemTime::now()).cause(|| "can't sign the request");
            }
            Placement::Query(name, token) => query::format_target(&name, url, token.expose()),
            Placement::Path(template, token) => template
                .format_target(url, token.expose())
                .ok_or_else(|| Error::failed("the URL is not below the connector's `base_url`"))?,
        };
        *url = Url::new(url.origin().clone(), &target).cause(|| "can't put the credential in the URL")?;
        Ok(())
    }
}
