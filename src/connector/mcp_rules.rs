//! Finds rules of an MCP connector that can never match.

use crate::pattern::Pattern;

const NAME_SYNTAX: &str =
    "write `tool:NAME` for a tool, or `mcp:METHOD` for another method, as in `mcp:resources/read`";
/// The members of the `params` of a `tools/call`.
const CALL_PARAMETERS: [&str; 6] = ["arguments", "name", "_meta", "task", "inputResponses", "requestState"];

pub(super) fn find_rule_problem(rule: &Pattern) -> Option<String> {
    let name = rule.as_str().split(' ').next().unwrap_or_default();
    let target_problem = match (rule.get_request_target(), name.split_once(':')) {
        (Some((_, "/" | "/*" | "/**")), _) => None,
        (None, Some(("tool", tool_name))) if tool_name.contains('/') => {
            Some("write a slash in a tool's name as %2F".into())
        }
        (None, Some(("tool", tool_name))) if !tool_name.is_empty() => {
            let field = rule.list_condition_roots().find(|field| !CALL_PARAMETERS.contains(field));
            field.map(|field| format!("conditions see the call's `params`; write `arguments.{field}`"))
        }
        (None, Some(("mcp", method))) if !method.is_empty() && method != "tools/call" => None,
        _ => Some(NAME_SYNTAX.into()),
    };
    target_problem.or_else(|| rule.find_condition_problem())
}
