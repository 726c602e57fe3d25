//! Adds entries to the allowlists of a config file and of its applied state, and applies nothing else from the file.

use crate::audit;
use crate::config::{AllowEntry, AllowList, Config, ConfigEditor, ConfigFile};
use crate::connector::{Route, validate_config};
use crate::error::{Error, Result};
use crate::secret::Scrubber;
use crate::sentinel::consent::{self, ConsentAdmin, Lifetime, list_allow_entries};
use crate::url::HostPattern;
use crate::vault::{AppliedState, Project};

pub struct AllowOutcome {
    /// The entries that were not applied before.
    pub added: Vec<AllowEntry>,
    /// The file has other edits, which stay unapplied.
    pub has_pending_edits: bool,
}

/// `project` names the config file and the state.
pub fn allow_entries(project: &Project, entries: &[AllowEntry]) -> Result<AllowOutcome> {
    let (outcome, applied) = project.update(|applied| {
        let mut editor = ConfigEditor::open(&project.config_file)?;
        let has_pending_edits = !applied.matches_file(&project.config_file);
        let (mut added, mut is_file_changed) = (Vec::new(), false);
        for entry in entries {
            validate_entry(applied, &editor.original, entry)?;
            if entry.insert_into(&mut applied.config)? {
                added.push(entry.clone());
            }
            is_file_changed |= editor.add_tables(&entry.format_toml())?;
        }
        if !added.is_empty() {
            // Before the vault is written, so that access can't widen unrecorded.
            let details: Vec<_> = added.iter().map(|entry| format!("+ {entry}")).collect();
            audit::record_command_event(project, applied, "apply", "", &details.join(", "))?;
        }
        if is_file_changed {
            editor.save_file()?;
        }
        if !has_pending_edits {
            let file = editor.build_file();
            (applied.file_digest, applied.meaning_digest) = (file.digest(), file.meaning().unwrap_or_default());
        }
        Ok((AllowOutcome { added, has_pending_edits }, applied.clone()))
    })?;
    consent::reconcile_consent(project, &applied)?;
    Ok(outcome)
}

/// Adds the narrowest entries that cover the request of approval `id`, and lets that request through.
pub fn approve_always(admin: &ConsentAdmin, id: &str) -> Result<Vec<AllowEntry>> {
    let (approval, _) = admin.get_approval(id)?;
    let id = &approval.id;
    let entries = list_allow_entries(&approval).ok_or_else(|| {
        Error::failed(format!(
            "no allow rule would cover {id}: an ask rule or low-trust input applies, or it has no exact name"
        ))
        .help(format!("`muse approve {id}` approves this one request"))
    })?;
    allow_entries(&admin.project, &entries)?;
    // A request to an unlisted host sees the new entry by itself, and has left the queue.
    if admin.is_pending(id)? {
        admin.approve_request(id, Lifetime::ONCE)?;
    }
    Ok(entries)
}

fn validate_entry(applied: &AppliedState, file: &ConfigFile, entry: &AllowEntry) -> Result<()> {
    if Scrubber::new(applied.list_secrets()).finds(entry.text.as_bytes()) {
        return Err(Error::usage("that entry contains a stored credential").help("leave the credential out"));
    }
    if let AllowList::Connector(name) = &entry.list {
        let pattern = entry.text.parse().map_err(Error::usage)?;
        applied.resolve_connector(name)?.validate_grant(&pattern, None)?;
        let tables = file.text.parse::<toml::Table>().unwrap_or_default();
        return tables.get("connectors").and_then(|connectors| connectors.get(name)).map(drop).ok_or_else(|| {
            Error::usage(format!("{} has no table for the connector {name}", file.path.display()))
                .help("add the rule to the file that declares the connector, and run `muse apply`")
        });
    }
    entry.insert_into(&mut Config::default())?;
    validate_config(&applied.catalog, &ConfigFile { path: "the new entry".into(), text: entry.format_toml() })?;
    let Some(tunnel) = entry.text.parse::<HostPattern>().ok().filter(|_| entry.list == AllowList::Tunnel) else {
        return Ok(());
    };
    let is_tunnelled =
        |route: &Route| !tunnel.wildcard && tunnel.matches(&route.base.origin().host, route.base.origin().port);
    match applied.resolve_connectors()?.iter().find(|it| !it.private && it.routes.iter().any(is_tunnelled)) {
        Some(connector) => {
            Err(Error::usage(format!("requests to {tunnel} go through the connector {}", connector.name))
                .help(format!("allow them with `muse allow --connector {} PATTERN`", connector.name)))
        }
        None => Ok(()),
    }
}
