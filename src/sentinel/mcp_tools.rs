//! The verdicts on MCP tools: which are hidden from lists, and which are asked because their definition changed.

use super::classify::Classified;
use super::consent::identify_tool_server;
use super::context::Denied;
use super::denial::Denial;
use super::grants::query_consent;
use super::rules::evaluate_rules;
use super::session::Sentinel;
use crate::config::Verdict;
use crate::connector::Connector;
use crate::pattern::Pattern;
use crate::protocol::mcp::{self, ToolDefinition};
use crate::protocol::{self, Body, Request};

/// Whether every call of the tool is denied, whatever its arguments.
pub fn is_tool_denied(request: &Request, tool_name: &str) -> bool {
    let (policy, operation) = (&request.connector.policy, mcp::build_tool_operation(request, tool_name));
    let subject = operation.subject();
    let has_deny_rule = policy.deny.iter().any(|rule| !rule.has_conditions() && rule.matches_any_form(&subject));
    let is_conditional = |rule: &Pattern| rule.has_conditions() && rule.concerns(&subject);
    let depends_on_arguments = policy.allow.iter().chain(&policy.ask).chain(&policy.reads).any(is_conditional);
    has_deny_rule
        || (!depends_on_arguments
            && evaluate_rules(request.connector, vec![operation.clone()], None).verdict == Verdict::Deny)
}

/// Call it before the client receives the list, so that no call can precede the record.
pub async fn record_tool_definitions(
    sentinel: &Sentinel,
    connector: &Connector,
    tools: Vec<ToolDefinition>,
) -> Result<(), Denial> {
    let server = identify_tool_server(connector);
    let tools: Vec<_> = tools.into_iter().map(|tool| (mcp::format_tool_operation(&tool.name), tool.digest)).collect();
    query_consent(&sentinel.consent, move |consent| consent.get_store()?.record_tool_definitions(&server, &tools)).await
}

/// The digest of the definition of the tool with this operation name, if it has changed and wasn't approved since.
pub async fn find_changed_tool(
    sentinel: &Sentinel,
    connector: &Connector,
    operation_name: String,
) -> Result<Option<String>, Denial> {
    let server = identify_tool_server(connector);
    query_consent(&sentinel.consent, move |consent| consent.get_store()?.find_changed_tool(&server, &operation_name))
        .await
}

/// Turns the call of a changed tool into a question that only an approval answers. A denial stays a denial.
pub async fn check_tool_definition<'a>(
    sentinel: &Sentinel,
    mut request: Classified<'a>,
    body: Body<'_>,
) -> Result<Classified<'a>, Denied<'a>> {
    let Some((context, evaluation)) = request.get_evaluation_mut() else { return Ok(request) };
    let Some(call) = context.to_request().filter(|call| mcp::is_mcp_route(call.route)) else { return Ok(request) };
    if evaluation.verdict == Verdict::Deny || !evaluation.operation.starts_with("tool:") {
        return Ok(request);
    }
    // Any later operation is from a method override.
    let mut operation = protocol::classify_request(&call, body).swap_remove(0);
    match Box::pin(find_changed_tool(sentinel, call.connector, operation.label().into_owned())).await {
        Ok(None) => {}
        Ok(digest) => {
            operation.changed_definition = digest;
            evaluation.asked.retain(|asked| asked.name != operation.name);
            evaluation.asked.insert(0, operation);
            (evaluation.verdict, evaluation.missing_allow) = (Verdict::Ask, None);
            let name = &call.connector.name;
            evaluation.reason =
                format!("the tool's description or schema has changed; `muse verify {name}` shows the new one").into();
        }
        Err(denial) => return Err(request.into_parts().0.deny(denial)),
    }
    Ok(request)
}
