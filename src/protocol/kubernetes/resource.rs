//! The resource that a path names, parsed as kube-apiserver parses it for authorization.

use percent_encoding::percent_decode_str;

/// The name of the API group below `/api`, which Kubernetes writes as an empty string.
const CORE_GROUP: &str = "core";

/// The built-in resources without namespaces, by group. Any other may have objects in every namespace.
const CLUSTER_SCOPED_RESOURCES: [(&str, &str); 13] = [
    (CORE_GROUP, "componentstatuses namespaces nodes persistentvolumes"),
    (
        "admissionregistration.k8s.io",
        "mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations \
         validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations",
    ),
    ("apiextensions.k8s.io", "customresourcedefinitions"),
    ("apiregistration.k8s.io", "apiservices"),
    ("certificates.k8s.io", "certificatesigningrequests clustertrustbundles"),
    ("flowcontrol.apiserver.k8s.io", "flowschemas prioritylevelconfigurations"),
    ("metrics.k8s.io", "nodes"),
    ("networking.k8s.io", "ingressclasses ipaddresses servicecidrs"),
    ("node.k8s.io", "runtimeclasses"),
    ("rbac.authorization.k8s.io", "clusterrolebindings clusterroles"),
    ("resource.k8s.io", "deviceclasses resourceslices"),
    ("scheduling.k8s.io", "priorityclasses"),
    ("storage.k8s.io", "csidrivers csinodes storageclasses volumeattachments volumeattributesclasses"),
];

const AMBIGUOUS_PATH: &str = "its path does not name one Kubernetes resource";

pub(super) struct ResourcePath {
    pub group: String,
    /// The path has the deprecated `/watch/` segment.
    pub is_watch: bool,
    pub namespace: Option<String>,
    pub resource: String,
    pub name: Option<String>,
    pub subresource: Option<String>,
    /// More segments follow the subresource.
    pub has_suffix: bool,
}

impl ResourcePath {
    /// `Ok(None)` for a path that is not a resource, such as `/version` or `/apis/apps/v1`.
    pub fn parse_path(path: &str) -> Result<Option<Self>, &'static str> {
        // The server decodes before it splits.
        let decoded_path = percent_decode_str(path).decode_utf8_lossy();
        let segments: Vec<_> = decoded_path.trim_matches('/').split('/').collect();
        let (group, rest) = match &segments[..] {
            ["api", _version, rest @ ..] => (CORE_GROUP, rest),
            ["apis", group, _version, rest @ ..] => (*group, rest),
            _ => return Ok(None),
        };
        let (is_watch, rest) = match rest {
            [] => return Ok(None),
            ["watch", rest @ ..] => (true, rest),
            ["proxy", ..] => return Err(AMBIGUOUS_PATH),
            _ => (false, rest),
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace] | ["namespaces", namespace, "status" | "finalize", ..] => (Some(namespace), rest),
            ["namespaces", namespace, rest @ ..] => (Some(namespace), rest),
            _ => (None, rest),
        };
        let (resource, name, subresource) = (rest.first().ok_or(AMBIGUOUS_PATH)?, rest.get(1), rest.get(2));
        let suffix_length = rest.len().saturating_sub(3);
        // A gateway in front of the server might decode or normalize these segments again.
        let is_ambiguous = |segment: &&str| matches!(*segment, "" | "." | "..") || segment.contains(['%', ';', '\\']);
        if segments[..segments.len() - suffix_length].iter().any(is_ambiguous) || !is_resource_name(resource) {
            return Err(AMBIGUOUS_PATH);
        }
        Ok(Some(Self {
            group: group.to_owned(),
            is_watch,
            namespace: namespace.map(ToString::to_string),
            resource: resource.to_string(),
            name: name.map(ToString::to_string),
            subresource: subresource.map(ToString::to_string),
            has_suffix: suffix_length > 0,
        }))
    }

    pub fn is_cluster_scoped(&self) -> bool {
        CLUSTER_SCOPED_RESOURCES
            .iter()
            .any(|(group, resources)| *group == self.group && resources.split(' ').any(|name| name == self.resource))
    }

    /// The operation's name, as in `create:pods/exec`.
    pub fn format_operation_name(&self, verb: &str) -> String {
        match &self.subresource {
            Some(subresource) => format!("{verb}:{}/{subresource}", self.resource),
            None => format!("{verb}:{}", self.resource),
        }
    }
}

/// Excludes the colon, with which a resource could imitate another operation's name.
fn is_resource_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}
