//! Opens a page in the user's browser.

use std::env;
use std::process::{Command, Stdio};

use crate::vault::{AppliedState, Project};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

pub struct Browser(Command);

impl Browser {
    pub fn new(project: &Project, applied: &AppliedState) -> Self {
        let mut command = Command::new(env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(OPENER.into()));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).env_remove("MUSE_AGE_KEY");
        command.env("PATH", project.build_search_path(&applied.config));
        for variable in applied.list_source_variables() {
            command.env_remove(variable);
        }
        Self(command)
    }

    /// Says whether the program started. It isn't waited for, as it may be the browser itself.
    pub fn open(mut self, page: &str) -> bool {
        self.0.arg(page).spawn().is_ok()
    }
}
