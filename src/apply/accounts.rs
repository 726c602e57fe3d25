//! What an apply does about a connector that names an account of the user config.

use super::{Action, Step};
use crate::config::list_conflicting_keys;
use crate::error::Error;
use crate::vault::{AppliedState, Slot};

/// Nothing is stored in the project: the account is looked up whenever the state is loaded.
pub fn plan_account_use(
    before: &AppliedState,
    after: &AppliedState,
    user: Option<&AppliedState>,
    slot: &Slot,
    account_name: &str,
) -> Step {
    let was_named = before.config.connectors.get(&slot.name).is_some_and(|old| old.credential == slot.reference);
    let step = Step { action: if was_named { Action::Kept } else { Action::Shared }, ..Step::new(after, slot) };
    let step = Step { widens: !was_named, ..step };
    let Some((user, table)) = user.and_then(|user| Some((user, user.config.connectors.get(account_name)?))) else {
        let error = Error::usage(format!("the user config has no account named {account_name}"))
            .help(format!("add [connectors.{account_name}] to it, and run `muse apply --user`"));
        return step.with_error(if slot.optional { Action::NotEnrolled } else { Action::Blocked }, &error);
    };
    let conflicts = list_conflicting_keys(&after.config.connectors[&slot.name], account_name, table);
    if !conflicts.is_empty() {
        let error = Error::usage(format!("its `{}` differs from that of user:{account_name}", conflicts.join("`, `")))
            .help("remove that key, since only the user config decides where an account goes");
        return step.with_error(Action::Blocked, &error);
    }
    let Ok(account) = user.find_slot(account_name) else { return step };
    let bound = user.build_slot_destination(&account);
    let additions = bound.list_additions(&after.build_slot_destination(slot));
    if !additions.is_empty() {
        let additions = additions.join(", ");
        let error = Error::usage(format!("user:{account_name} is bound to {bound}, and would now reach {additions}"))
            .help("give the user config the same `[network]`, and run `muse apply --user --rebind NAME`");
        return step.with_error(Action::Blocked, &error);
    }
    if !user.credentials.contains_key(&account.service) && !account.works_without_credential() {
        let error = Error::usage(format!("user:{account_name} has no credential yet"))
            .help(format!("run `muse secret set --user {account_name}` or `muse login --user {account_name}`"));
        return step.with_error(Action::NotEnrolled, &error);
    }
    step
}
