//! The inspector of each protocol that the catalog can name.

use super::aws::AwsInspector;
use super::git::GitInspector;
use super::google_batch::GoogleBatchInspector;
use super::inspector::Inspector;
use super::kubernetes::KubernetesInspector;
use super::mcp::McpInspector;
use super::request::Request;
use super::rest::{ListedInspector, RestInspector};
use super::slack::SlackInspector;
use crate::catalog::Protocol;

pub fn get_inspector(request: &Request) -> &'static dyn Inspector {
    match request.route.api.protocol {
        Protocol::Rest => &RestInspector,
        Protocol::Listed => &ListedInspector,
        Protocol::Slack => &SlackInspector,
        Protocol::Git => &GitInspector,
        Protocol::Mcp => &McpInspector,
        Protocol::GoogleBatch => &GoogleBatchInspector,
        Protocol::Aws => &AwsInspector,
        Protocol::Kubernetes => &KubernetesInspector,
    }
}
