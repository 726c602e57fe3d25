//! Where an AWS connector's services are, and which of them a request is for.

use http::HeaderMap;

use crate::catalog::aws::{HostParts, Service, ServiceApi, find_service, list_service_names};
use crate::config::ConnectorConfig;
use crate::credential::CLIENT_SCOPE_HEADER;
use crate::text::closest;
use crate::url::{Host, Origin, Url};

/// The region of global hosts, and the one that S3-compatible stores accept unless they are given another.
pub const DEFAULT_REGION: &str = "us-east-1";
/// Every host of AWS's own services is below one of these.
pub const DOMAINS: [&str; 2] = ["amazonaws.com", "api.aws"];

/// One service on all of its hosts at AWS, or all of a connector's services at its `base_url`.
#[derive(Debug)]
pub struct AwsEndpoint {
    pub services: Vec<&'static Service>,
    pub is_cloud: bool,
    /// The connector's `region`.
    pub region: Option<String>,
}

/// The service and the region that one request is for.
pub struct AwsTarget<'a> {
    pub service: &'static Service,
    /// Those of its APIs that the host serves. There is at least one.
    pub apis: Vec<&'static ServiceApi>,
    pub region: &'a str,
    /// The S3 bucket, if the host names it.
    pub host_bucket: Option<&'a str>,
}

/// Each endpoint of `table` with its base URL. It is empty if `services` is missing or has an unknown name.
pub fn list_endpoints(table: &ConnectorConfig) -> Vec<(Url, AwsEndpoint)> {
    let services = table.services.iter().map(|name| find_service(name)).collect::<Option<Vec<_>>>();
    let Some(mut services) = services else { return Vec::new() };
    let create_endpoint =
        |services| AwsEndpoint { services, is_cloud: table.base_url.is_none(), region: table.region.clone() };
    if let Some(base_url) = &table.base_url {
        services.extend(find_service("s3").filter(|_| table.services.is_empty()));
        return vec![(base_url.clone(), create_endpoint(services))];
    }
    // Tools start with `sts:GetCallerIdentity`, and so does `muse verify`.
    let needs_sts = !services.is_empty() && !table.services.iter().any(|name| name == "sts");
    services.extend(find_service("sts").filter(|_| needs_sts));
    let region = table.region.as_deref().filter(|region| is_valid_region(region)).unwrap_or(DEFAULT_REGION);
    let resolve_service = |service: &'static Service| {
        Some((format!("https://{}", service.format_default_host(region)).parse().ok()?, create_endpoint(vec![service])))
    };
    services.into_iter().filter_map(resolve_service).collect()
}

/// Each problem with its key path.
pub fn find_endpoint_problems(table: &ConnectorConfig) -> Vec<(String, String)> {
    let mut problems = Vec::new();
    if table.services.is_empty() && table.base_url.is_none() {
        let message = "kind `aws` needs the services that the agent may call, as in `services = [\"s3\", \"logs\"]`";
        problems.push((String::new(), message.to_owned()));
    }
    for (index, name) in table.services.iter().enumerate().filter(|(_, name)| find_service(name).is_none()) {
        // The CLI has commands such as `s3api` and `bedrock-runtime`.
        let by_prefix = list_service_names().filter(|known| name.starts_with(known)).max_by_key(|known| known.len());
        let remedy = match by_prefix.or_else(|| closest(name, list_service_names())) {
            Some(known) => format!("did you mean `{known}`?"),
            None => "write the prefix of its IAM actions, as in `s3`".to_owned(),
        };
        problems.push((format!("services.{index}"), format!("unknown AWS service; {remedy}")));
    }
    let is_served = |(base, endpoint): &(Url, AwsEndpoint)| !endpoint.is_cloud || endpoint.covers_origin(base.origin());
    if table
        .region
        .as_ref()
        .is_some_and(|region| !is_valid_region(region) || !list_endpoints(table).iter().all(is_served))
    {
        problems.push(("region".to_owned(), "write a region's code, as in `eu-west-1`".to_owned()));
    }
    problems
}

/// Whether `region` can be part of a signature's scope. Other stores have names such as `auto`.
pub fn is_valid_region(region: &str) -> bool {
    (1..=63).contains(&region.len()) && region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl AwsEndpoint {
    /// Whether `origin` is one of the service's hosts at AWS, in any region.
    pub fn covers_origin(&self, origin: &Origin) -> bool {
        self.is_cloud && origin.tls && origin.has_default_port() && self.match_host(&origin.host).is_some()
    }

    pub fn match_host<'a>(&self, host: &'a Host) -> Option<HostParts<'a>> {
        let Host::Name(name) = host else { return None };
        self.services[0].apis.iter().filter(|_| self.is_cloud).find_map(|api| api.match_host(name))
    }

    /// `None` if the client signed for a service that the connector doesn't have.
    pub fn resolve_target<'a>(&'a self, url: &'a Url, headers: &'a HeaderMap) -> Option<AwsTarget<'a>> {
        let scope = headers.get(CLIENT_SCOPE_HEADER).and_then(|scope| scope.to_str().ok()?.split_once('/'));
        let (client_region, client_signing_name) = scope.unzip();
        let host = &url.origin().host;
        let is_addressed = |api: &&ServiceApi| match host {
            Host::Name(name) if self.is_cloud => api.match_host(name).is_some(),
            _ => client_signing_name.is_none_or(|name| name == api.signing_name),
        };
        let (service, apis) = self.services.iter().find_map(|service| {
            let apis: Vec<_> = service.apis.iter().filter(is_addressed).collect();
            (!apis.is_empty()).then_some((*service, apis))
        })?;
        let parts = self.match_host(host).unwrap_or_default();
        let configured_region = self.region.as_deref().filter(|_| !self.is_cloud);
        let region = parts.region.or(client_region).or(configured_region).unwrap_or(DEFAULT_REGION);
        Some(AwsTarget { service, apis, region, host_bucket: parts.bucket })
    }
}
