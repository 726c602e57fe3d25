//! Merges the user's applied state into a project's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::contents::{AppliedState, Binding};
use super::layers::{SharedAccount, USER_SERVICE_PREFIX};
use crate::config::{Config, list_conflicting_keys};
use crate::credential::provider::Reference;
use crate::error::Result;

/// Records the `credential_ttl` of this state's own connectors.
pub(super) fn index_credential_ttls(state: &mut AppliedState) -> Result<()> {
    for (name, table) in &state.config.connectors {
        if let Some(ttl) = table.credential_ttl {
            let service = state.resolve_connector(name)?.service;
            state.layers.credential_ttls.insert(service, ttl.0);
        }
    }
    Ok(())
}

/// The project gets the accounts that it names. The user's other credentials are added only to be scrubbed.
///
/// Without `user`, a connector that names an account still loses any credential of its own.
pub(super) fn merge_user_state(state: &mut AppliedState, user: Option<&AppliedState>) -> Result<()> {
    let mut shared_services = BTreeSet::new();
    let names = state.config.connectors.iter();
    let names = names.filter_map(|(name, table)| Some((name.clone(), table.get_account_name()?.to_owned())));
    for (name, account_name) in names.collect::<Vec<_>>() {
        state.layers.has_user_state = true;
        let service = state.resolve_connector(&name)?.service;
        state.bindings.remove(&service);
        if let Some(own) = state.credentials.remove(&service) {
            state.credentials.insert(format!("{USER_SERVICE_PREFIX}replaced:{service}"), own);
        }
        let Some((user, table)) = user.and_then(|user| Some((user, user.config.connectors.get(&account_name)?))) else {
            continue;
        };
        // The user config may have changed since the project was applied.
        if list_conflicting_keys(&state.config.connectors[&name], &account_name, table).is_empty() {
            shared_services.insert(share_account(state, service, account_name, user)?);
        }
    }
    let Some(user) = user else { return Ok(()) };
    add_user_secrets(state, user, |service| !shared_services.contains(service));
    state.sources.extend_from_slice(&user.sources);
    state.layers.user_commands = list_commands(&user.config, true);
    merge_personal_settings(state, user);
    Ok(())
}

/// Adds those credentials of `user` that `is_selected`, under names that no connector has.
pub fn add_user_secrets(state: &mut AppliedState, user: &AppliedState, is_selected: impl Fn(&String) -> bool) {
    state.layers.has_user_state = true;
    for (service, credential) in user.credentials.iter().filter(|(service, _)| is_selected(service)) {
        let name = format!("{USER_SERVICE_PREFIX}{service}");
        state.bindings.extend(user.bindings.get(service).map(|binding| (name.clone(), binding.clone())));
        state.credentials.insert(name, credential.clone());
    }
}

/// Returns the name of the account's credential in the user's vault.
fn share_account(
    state: &mut AppliedState,
    service: String,
    account_name: String,
    user: &AppliedState,
) -> Result<String> {
    let account = user.resolve_connector(&account_name)?;
    // With the user's binding, `get_credential` refuses any destination that the user config didn't apply.
    if let Some((credential, binding)) = user.get_credential(&account).zip(user.bindings.get(&account.service)) {
        state.credentials.insert(service.clone(), credential.clone());
        state.bindings.insert(service.clone(), Binding { source: None, ..binding.clone() });
    } else if let Some(unbound) = user.credentials.get(&account.service) {
        state.credentials.insert(format!("{USER_SERVICE_PREFIX}{}", account.service), unbound.clone());
    }
    let ttl = user.config.connectors[&account_name].credential_ttl;
    state.layers.credential_ttls.extend(ttl.map(|ttl| (service.clone(), ttl.0)));
    let shared = SharedAccount { name: account_name, service: account.service.clone(), policy: account.policy };
    state.layers.accounts.insert(service, shared);
    Ok(account.service)
}

/// Joins the lists of `[exec]` and `[egress]`. The project's value of a variable wins.
fn merge_personal_settings(state: &mut AppliedState, user: &AppliedState) {
    fn extend_list<T: PartialEq>(list: &mut Vec<T>, mut more: Vec<T>) {
        more.retain(|item| !list.contains(item));
        list.append(&mut more);
    }
    let (Config { egress, exec, .. }, mut personal) = (&mut state.config, user.config.exec.clone());
    // A relative path, such as `.env`, means that path in each project.
    let relocate_path = |path: &PathBuf| {
        let relative = path.strip_prefix(&user.root).ok()?;
        Some(state.root.components().chain(relative.components()).collect())
    };
    for path in personal.list_paths_mut() {
        *path = relocate_path(path).unwrap_or_else(|| path.clone());
    }
    // Each port has one direction, and the project's wins.
    personal.host_ports.retain(|port| !exec.publish_ports.contains(port));
    personal.publish_ports.retain(|port| !exec.host_ports.contains(port));
    extend_list(&mut exec.writable, personal.writable);
    extend_list(&mut exec.readable, personal.readable);
    extend_list(&mut exec.hide, personal.hide);
    extend_list(&mut exec.pass_env, personal.pass_env);
    extend_list(&mut exec.host_ports, personal.host_ports);
    extend_list(&mut exec.publish_ports, personal.publish_ports);
    exec.agents = personal.agents.into_iter().chain(std::mem::take(&mut exec.agents)).collect();
    exec.env = personal.env.into_iter().chain(std::mem::take(&mut exec.env)).collect();
    extend_list(&mut egress.read, user.config.egress.read.clone());
    extend_list(&mut egress.tunnel, user.config.egress.tunnel.clone());
}

/// The words of each command that `config` runs outside the sandbox.
pub(super) fn list_commands(config: &Config, includes_notifier: bool) -> Vec<Vec<String>> {
    let connectors = config.connectors.values().filter_map(|table| table.credential.as_ref());
    let references = connectors.chain(config.integrations.values().filter_map(|table| table.get_reference()));
    // The notifier's program is an absolute path, and muse doesn't look inside its other arguments.
    let is_path = |word: &&String| includes_notifier && (word.starts_with('/') || word.starts_with("~/"));
    let notifier: Vec<_> = config.policy.notify.iter().filter(is_path).cloned().collect();
    let notifier = Some(notifier).filter(|words| !words.is_empty());
    references.filter_map(Reference::list_command_words).chain(notifier).collect()
}
