//! The vault's text: JSON that starts with the number of its format.

use std::fmt::Display;
use std::path::Path;

use super::{AppliedState, FORMAT};
use crate::catalog::Catalog;
use crate::error::{Cause, Error, Result};
use crate::secret::Secret;

pub fn encode(applied: &AppliedState) -> Result<Secret> {
    if applied.layers.has_user_state {
        return Err(Error::failed("a state that includes the user config can't be stored"));
    }
    serde_json::to_string(applied).map(Secret::new).cause(|| "can't store the config")
}

/// serde's messages quote values, so none of them is passed on.
pub fn decode(json: &Secret, file: &Path, catalog: &Catalog) -> Result<AppliedState> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Versioned { format } = serde_json::from_str(json.expose()).map_err(|_| damaged(file))?;
    if format > FORMAT {
        return Err(create_newer_format_error(file.display(), format, FORMAT));
    }
    Ok(AppliedState {
        format: FORMAT,
        catalog: catalog.clone(),
        ..serde_json::from_str(json.expose()).map_err(|_| damaged(file))?
    })
}

/// Refuses something stored that only a later version can read.
pub fn create_newer_format_error(what: impl Display, found: u32, known: u32) -> Error {
    Error::failed(format!(
        "{what} was written by a newer muse: it has format {found}, and this one reads up to {known}"
    ))
    .help("upgrade muse, and restart any session that is running; nothing was changed")
}

pub fn damaged(file: &Path) -> Error {
    Error::failed(format!("{} is damaged", file.display()))
        .help("move it away, then run `muse state import` with a backup, or `muse apply` to start again")
}
