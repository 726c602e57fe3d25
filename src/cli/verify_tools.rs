//! The tools of an MCP server, as `muse verify` prints them.

use super::output::Output;
use crate::enrollment::{ToolReview, ToolRow};
use crate::error::Result;
use crate::text::clip;

const MAX_DESCRIPTION_CHARS: usize = 80;

/// With `--json` they are part of the connector's row instead.
pub fn print_tools(output: &Output, connector_name: &str, review: &ToolReview) -> Result<()> {
    if output.json || review.tools.is_empty() {
        return Ok(());
    }
    output.line("")?;
    output.list(&review.tools, ["tool", "hint", "verdict", "description"], |tool| {
        let first_line = tool.description.trim().lines().next().unwrap_or_default();
        let description = clip(first_line, MAX_DESCRIPTION_CHARS).into_owned();
        [tool.name.clone(), tool.hint.into(), tool.verdict.as_str().into(), description]
    })?;
    for ToolRow { name, changed_definition, .. } in &review.tools {
        if let Some(definition) = changed_definition {
            output.line(format_args!("\n{name} has changed, so its next call is asked. It is now:\n{definition:#}"))?;
        }
    }
    let reads_line = review.format_reads_line();
    let comment =
        format!("# The server's own claims. Review them before you add this to [connectors.{connector_name}].");
    output.line(format_args!("\n{comment}\n{reads_line}"))
}
