//! A customer's own domain in a vendor's cloud, such as `acme.ghe.com`, which has the cloud's hosts below it.

use crate::catalog::Kind;
use crate::url::{Host, HostPattern, Origin, Url};

pub(super) struct Tenant<'a> {
    pub host: Host,
    /// The cloud's domain, which `host` replaces.
    cloud_domain: &'a str,
}

impl<'a> Tenant<'a> {
    /// The tenant whose web or API host `base_url` is. With a path or a port it names a self-hosted server.
    pub fn from_base_url(kind: &'a Kind, base_url: &Url) -> Option<Self> {
        let (tenancy, origin) = (kind.tenancy.as_ref()?, base_url.origin());
        if !origin.tls || !origin.has_default_port() || !base_url.prefix().is_empty() {
            return None;
        }
        let (host, api_host) = (origin.host.to_string(), kind.routes[0].url.as_ref()?.origin().host.to_string());
        let labels = host.strip_suffix(&tenancy.domain)?.strip_suffix('.')?;
        let name = labels.strip_prefix(api_host.strip_suffix(&tenancy.replaces)?).unwrap_or(labels);
        let host = format!("{name}.{}", tenancy.domain).parse().ok().filter(|_| !name.contains('.'))?;
        Some(Self { host, cloud_domain: &tenancy.replaces })
    }

    /// The tenant's counterpart of `cloud_url`.
    pub fn map_url(&self, cloud_url: &Url) -> Option<Url> {
        let cloud_host = cloud_url.origin().host.to_string();
        let host = format!("{}{}", cloud_host.strip_suffix(self.cloud_domain)?, self.host).parse().ok()?;
        Url::new(Origin { host, ..cloud_url.origin().clone() }, cloud_url.target()).ok()
    }

    /// Matches the tenant's hosts for raw files, archives and assets.
    pub fn into_download_hosts(self) -> HostPattern {
        HostPattern { host: self.host, wildcard: true, port: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn only_a_web_or_api_host_names_a_tenant() {
        let github = Catalog::load_built_in().get_kind("github").unwrap();
        for (base_url, expected) in [
            ("https://acme.ghe.com", Some("acme.ghe.com")),
            ("https://api.acme.ghe.com/", Some("acme.ghe.com")),
            ("https://raw.acme.ghe.com", None),
            ("https://acme.ghe.com/api/v3", None),
            ("https://acmeghe.com", None),
            ("https://ghe.com", None),
            ("http://acme.ghe.com", None),
        ] {
            let tenant = Tenant::from_base_url(&github, &base_url.parse().unwrap());
            assert_eq!(tenant.map(|tenant| tenant.host.to_string()).as_deref(), expected, "{base_url}");
        }
    }
}
