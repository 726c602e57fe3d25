//! Verifies the credentials that are in the vault.

use serde::Serialize;

use super::check::{Verification, Verifier};
use super::mcp::ToolReview;
use crate::boundary::Boundary;
use crate::credential::provider::Reference;
use crate::error::{Error, Result};
use crate::vault::{AppliedState, Project, Slot, get_renewal_error, is_renewal_due, renew_credential};

#[derive(Serialize)]
pub struct VerifyRow {
    pub name: String,
    /// `ok`, `failed`, `not checked` or `not enrolled`.
    pub result: &'static str,
    pub account: Option<String>,
    pub reason: Option<String>,
    /// What to do about `reason`.
    pub next: Option<String>,
    /// Of an MCP server.
    #[serde(flatten)]
    pub review: Option<ToolReview>,
    #[serde(skip)]
    pub is_failure: bool,
}

/// With no `names`, verifies every slot, and an optional one may be unenrolled.
pub fn verify_stored_credentials(project: Project, applied: &AppliedState, names: &[String]) -> Result<Vec<VerifyRow>> {
    let slots = match names {
        [] => applied.list_slots()?,
        names => names.iter().map(|name| applied.find_slot(name)).collect::<Result<_>>()?,
    };
    for slot in slots.iter().filter(|slot| is_renewal_due(applied, &slot.service)) {
        renew_credential(&project, applied, &slot.service)?;
    }
    let applied = &project.load_state()?;
    let verifier = Verifier::start(Boundary::new(project, applied.clone(), Verifier::build_boundary_options(&slots))?)?;
    let verify_slot = |slot: &Slot| {
        let row = VerifyRow {
            name: slot.name.clone(),
            result: "ok",
            account: None,
            reason: None,
            next: None,
            review: None,
            is_failure: false,
        };
        if !applied.credentials.contains_key(&slot.service) && !slot.works_without_credential() {
            let (next, is_failure) = (Some(suggest_command(slot)), !slot.optional || !names.is_empty());
            return VerifyRow { result: "not enrolled", next, is_failure, ..row };
        }
        if let Some(error) = get_renewal_error(applied, &slot.service) {
            let (reason, next) = (Some(error.to_owned()), Some(suggest_command(slot)));
            return VerifyRow { result: "failed", reason, next, is_failure: true, ..row };
        }
        let result = match slot.connector.as_ref().filter(|connector| connector.is_mcp()) {
            Some(connector) => verifier.verify_mcp_server(connector),
            None => verifier.verify_credential(slot).map(|verification| (verification, None)),
        };
        match result {
            Ok((Verification::Accepted(account), review)) => VerifyRow { account, review, ..row },
            Ok((Verification::Skipped(reason), _)) => {
                VerifyRow { result: "not checked", reason: Some(reason.into()), ..row }
            }
            Err(Error { message, help, .. }) => {
                let next = help.or_else(|| Some(suggest_command(slot)));
                VerifyRow { result: "failed", reason: Some(message), next, is_failure: true, ..row }
            }
        }
    };
    Ok(slots.iter().map(verify_slot).collect())
}

/// Says how to give `slot` a credential.
fn suggest_command(slot: &Slot) -> String {
    match &slot.reference {
        Some(Reference::User(account)) => format!("run `muse verify --user {account}`, and then `muse apply`"),
        Some(reference) if reference.has_side_effects() => {
            format!("make {} print a working credential, and run `muse apply`", reference.get_label())
        }
        Some(reference) => format!("put a working credential in {}, and run `muse apply`", reference.get_label()),
        None if slot.connector.as_ref().is_some_and(|it| it.has_login()) => format!("run `muse login {}`", slot.name),
        None => format!("run `muse secret set {}`", slot.name),
    }
}
