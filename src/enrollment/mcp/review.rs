//! The tools of a server as `muse verify` shows them. Their hints are the server's claims, and decide nothing.

use http::{HeaderMap, Method};
use serde::Serialize;
use serde_json::Value;

use crate::boundary::Running;
use crate::config::Verdict;
use crate::connector::Connector;
use crate::error::Result;
use crate::protocol::{Head, mcp};
use crate::sentinel;

#[derive(Serialize)]
pub struct ToolReview {
    pub tools: Vec<ToolRow>,
    /// A pattern for each tool that claims to be read-only.
    pub suggested_reads: Vec<String>,
}

#[derive(Serialize)]
pub struct ToolRow {
    pub name: String,
    /// `read-only`, `additive`, `destructive` or `none`.
    pub hint: &'static str,
    /// Of a call without arguments, under the applied rules.
    pub verdict: Verdict,
    pub description: String,
    /// The whole definition, if it has changed and no call has been approved since.
    pub changed_definition: Option<Value>,
}

pub fn review_tools(running: &Running, connector: &Connector, tools: Vec<Value>) -> Result<ToolReview> {
    let route = &connector.routes[0];
    let head = Head { method: Method::POST, url: route.base.clone(), headers: HeaderMap::new() };
    let mut review = ToolReview { tools: Vec::new(), suggested_reads: Vec::new() };
    for tool in tools {
        let Some(name) = tool["name"].as_str().map(str::to_owned) else { continue };
        let operation = mcp::build_tool_operation(&head.to_request(connector, route), &name);
        let (operation_name, hint) = (operation.label().into_owned(), summarize_hints(&tool["annotations"]));
        review.suggested_reads.extend((hint == "read-only").then(|| operation_name.clone()));
        let lookup = sentinel::find_changed_tool(&running.get_boundary().sentinel, connector, operation_name);
        let is_changed = running.get_runtime().block_on(lookup)?.is_some();
        let verdict = sentinel::evaluate_rules(connector, vec![operation], None).verdict;
        review.tools.push(ToolRow {
            name,
            hint,
            verdict: if is_changed { verdict.max(Verdict::Ask) } else { verdict },
            description: tool["description"].as_str().unwrap_or_default().to_owned(),
            changed_definition: is_changed.then_some(tool),
        });
    }
    Ok(review)
}

fn summarize_hints(annotations: &Value) -> &'static str {
    match (annotations["readOnlyHint"].as_bool(), annotations["destructiveHint"].as_bool()) {
        (Some(true), _) => "read-only",
        (None, None) => "none",
        (_, Some(false)) => "additive",
        _ => "destructive",
    }
}

impl ToolReview {
    /// The `reads` key as TOML.
    pub fn format_reads_line(&self) -> String {
        format!("reads = {}", toml::Value::from(self.suggested_reads.clone()))
    }
}
