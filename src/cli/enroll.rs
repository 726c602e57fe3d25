//! The flag and the output that `login`, `secret set` and `secret import` share.

use serde_json::json;

use super::Context;
use super::output::{note, print_status};
use crate::credential::Credential;
use crate::enrollment::{self, Enrolled, Verification};
use crate::error::Result;
use crate::vault::{AppliedState, Project, Slot};

#[derive(clap::Args)]
pub struct EnrollFlags {
    /// Store it without asking the service whether it works
    #[arg(long)]
    no_verify: bool,
}

impl EnrollFlags {
    /// Fails if any credential was not stored.
    pub fn enroll_and_print(
        &self,
        context: &Context,
        project: &Project,
        seen: &AppliedState,
        credentials: &[(Slot, Credential)],
    ) -> Result<()> {
        let mut errors = Vec::new();
        for result in enrollment::enroll_credentials(project, seen, credentials, !self.no_verify)? {
            match result {
                Ok(enrolled) => print_enrolled(context, enrolled)?,
                Err(error) => errors.push(error),
            }
        }
        let last = errors.pop();
        errors.iter().for_each(|error| note(format_args!("error: {error}")));
        last.map_or(Ok(()), Err)
    }
}

fn print_enrolled(context: &Context, Enrolled { slot, action, destination, verification }: Enrolled) -> Result<()> {
    let (summary, account) = match &verification {
        Verification::Accepted(Some(account)) => (format!("verified as {account}"), Some(account)),
        Verification::Accepted(None) => ("verified".to_owned(), None),
        Verification::Skipped(reason) => (format!("not checked: {reason}"), None),
    };
    print_status(format_args!("{}: {action}, sent to {destination}; {summary}", slot.name));
    if let Some(reference) = &slot.reference {
        note(format_args!("note: the next `muse apply` that can read {} replaces it", reference.get_label()));
    }
    if !context.out.json {
        return Ok(());
    }
    let verified = matches!(verification, Verification::Accepted(_));
    context.out.json_line(&json!({
        "name": slot.name, "action": action, "destination": destination, "verified": verified, "account": account,
    }))
}
