//! `kind = "folder"`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Polling;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    /// The folder to watch, with everything below it.
    pub path: PathBuf,
    #[serde(flatten)]
    pub polling: Polling,
}
