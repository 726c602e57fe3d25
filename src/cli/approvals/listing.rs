//! Prints approvals as a table, as cards or as JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::card::{self, ApprovalDetails, Extent};
use crate::catalog::Catalog;
use crate::cli::Context;
use crate::error::Result;
use crate::protocol::git::RefSummary;
use crate::sentinel::consent::ConsentAdmin;
use crate::store::consent::Approval;
use crate::text::{clip, visible};
use crate::vault::{KnownState, Project};

#[derive(Serialize)]
struct ListedApproval<'a> {
    #[serde(flatten)]
    approval: &'a Approval,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
}

#[derive(Serialize)]
struct ApprovalWithBody<'a> {
    #[serde(flatten)]
    approval: ListedApproval<'a>,
    /// Null where it isn't UTF-8.
    body: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    push: Option<Vec<RefSummary>>,
}

/// The current project, or with `is_global` each one that exists and has been applied.
pub fn list_projects(context: &Context, is_global: bool) -> Result<Vec<Project>> {
    if !is_global {
        return Ok(vec![context.applied()?.0]);
    }
    let (home, catalog) = (context.home()?, Catalog::load_built_in());
    let current = context.project_if_any()?.and_then(|project| KnownState::at(&project.state_dir));
    let states = home.list_states_including(current).into_iter().filter(|state| !state.is_orphan());
    Ok(states.map(|state| Project::from_state(&state, &home, &catalog)).collect())
}

pub fn print_approvals(
    context: &Context,
    approvals: &[(&ConsentAdmin, &Approval)],
    extent: Extent,
    names_project: bool,
) -> Result<()> {
    if extent == Extent::Full {
        return approvals
            .iter()
            .try_for_each(|(admin, approval)| print_details(context, admin, &approval.id, names_project));
    }
    let items = approvals.iter().map(|(admin, approval)| ListedApproval {
        approval,
        project: names_project.then(|| admin.project.root.display().to_string()),
    });
    context.out.list(items, ["id", "asked", "connector", "body", "request"], |ListedApproval { approval, project }| {
        let body = indicatif::HumanBytes(approval.request.body_bytes).to_string();
        let summary = clip(&visible(&approval.request.summary), 300).into_owned();
        let connector = project.iter().fold(approval.connector.clone(), |name, root| format!("{name} in {root}"));
        [approval.id.clone(), card::format_age(approval), connector, body, summary]
    })
}

pub fn print_details(context: &Context, admin: &ConsentAdmin, id: &str, names_project: bool) -> Result<()> {
    let details = ApprovalDetails::load(admin, id, names_project)?;
    if !context.out.json {
        return context.out.print_styled_line(card::format_card(&details, Extent::Full), card::paint_card_line);
    }
    let ApprovalDetails { approval, body, push, project } = details;
    let text = str::from_utf8(&body).ok();
    let body_base64 = text.is_none().then(|| BASE64_STANDARD.encode(&body));
    context.out.json_line(&ApprovalWithBody {
        approval: ListedApproval { approval: &approval, project },
        body: text,
        body_base64,
        push,
    })
}
