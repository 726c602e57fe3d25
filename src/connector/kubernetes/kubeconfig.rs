//! The kubeconfig through which kubectl and the client libraries find their surrogates.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::catalog::Protocol;
use crate::connector::{ClientFile, Connector};

/// Has one context for each Kubernetes connector in `surrogates`. `None` if there is no such connector.
///
/// It names `proxy_url` because Go ignores `HTTPS_PROXY` for a cluster on loopback.
pub fn build_kubeconfig<'a>(
    surrogates: impl IntoIterator<Item = (&'a Connector, &'a str)>,
    proxy_url: &str,
    ca_pem: &str,
) -> Option<ClientFile> {
    let is_cluster =
        |connector: &Connector| !connector.private && connector.routes[0].api.protocol == Protocol::Kubernetes;
    let clusters: Vec<_> = surrogates.into_iter().filter(|(connector, _)| is_cluster(connector)).collect();
    let current_context = match &clusters[..] {
        [] => return None,
        [(only, _)] => &only.name,
        // A guess could send a command to the wrong cluster.
        _ => clusters.iter().find(|(it, _)| it.name == it.kind.name).map_or("", |(it, _)| it.name.as_str()),
    };
    let list_entries = |key: &str, build_value: &dyn Fn(&Connector, &str) -> Value| -> Vec<Value> {
        clusters.iter().map(|(it, surrogate)| json!({ "name": it.name, key: build_value(it, surrogate) })).collect()
    };
    let contents = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": current_context,
        "clusters": list_entries("cluster", &|connector, _| json!({
            "server": format!("{}{}", connector.routes[0].base.origin(), connector.routes[0].base.prefix()),
            "proxy-url": proxy_url,
            "certificate-authority-data": BASE64_STANDARD.encode(ca_pem),
        })),
        "users": list_entries("user", &|_, surrogate| json!({ "token": surrogate })),
        "contexts": list_entries("context", &|connector, _| json!({ "cluster": connector.name, "user": connector.name })),
    });
    Some(ClientFile { name: "kubeconfig", variable: "KUBECONFIG", contents: contents.to_string() })
}
