//! The read with which an AWS key is verified.

use http::StatusCode;

use crate::connector::Connector;

/// STS's `GetCallerIdentity`, which needs no permission, or else an S3-compatible store's `ListBuckets`.
pub fn find_identity_url(connector: &Connector) -> Option<String> {
    connector.routes.iter().find_map(|route| {
        let endpoint = route.aws.as_ref()?;
        match endpoint.services[0].name {
            "sts" => Some(format!("{}?Action=GetCallerIdentity&Version=2011-06-15", route.base)),
            "s3" if !endpoint.is_cloud => Some(route.base.to_string()),
            _ => None,
        }
    })
}

/// The caller's ARN if the response has one, or else why the key was rejected.
pub fn parse_identity_response(status: StatusCode, xml: &str) -> Result<Option<&str>, String> {
    let find_element = |name: &str| Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    match find_element("Code") {
        _ if status.is_success() => Ok(find_element("Arn")),
        // The store knows the key and has verified the signature.
        Some("AccessDenied") => Ok(None),
        Some(code) => Err(format!("{status}: {code}")),
        None => Err(status.to_string()),
    }
}
