//! The built-in kinds, with their vendors' own clients under `muse exec`.

mod apis;
mod edges;
mod enterprise_cloud;
mod git;
mod github;
mod google;
mod inference;
mod published;
mod scopes;
mod slack;
mod vendors;

use std::path::PathBuf;

use crate::support::CommandOutput;
use crate::support::fixtures::connectors::*;
use crate::tools;

fn install_sdks() -> PathBuf {
    tools::install_python_packages(&[
        "aiohttp==3.14.5",
        "anthropic==2.25.0",
        "firecrawl-py==4.55.0",
        "google-api-python-client==2.204.1",
        "google-auth==2.63.7",
        "notion-client==3.1.0",
        "openai==3.77.0",
        "slack_sdk==3.53.0",
        "websockets==17.4",
    ])
}

/// Starts every script. `refused` passes only if the call fails with muse's 403.
const PRELUDE: &str = r#"
import os

def refused(call):
    try:
        call()
    except Exception as error:
        response = getattr(error, "response", None)
        statuses = [getattr(it, name, None) for it in (error, response) for name in ("status_code", "status")]
        assert 403 in statuses, repr(error)
    else:
        raise AssertionError("it was let through")
"#;

impl Service {
    #[track_caller]
    fn run_python(&self, script: &str) -> CommandOutput {
        self.env.write_file("agent.py", format!("{PRELUDE}{script}"));
        self.run_shell(&format!("{:?} agent.py", install_sdks().join("python")))
    }
}
