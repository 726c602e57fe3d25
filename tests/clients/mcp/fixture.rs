//! A project with the SDKs installed, and a tracker server that one of them runs.

use crate::support::{BackgroundProcess, TOKEN, TestEnvironment};
use crate::tools;

pub const RULES: &str =
    "reads = ['tool:list_*']\nallow = ['tool:create_issue arguments.team=ENG']\ndeny = ['tool:delete_*']\n";
const NPM_PACKAGES: [&str; 4] = [
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/server@2.6.0",
    "@modelcontextprotocol/node@2.1.3",
    "zod@4.7.3",
];

/// An interpreter and the file extension of its scripts.
#[derive(Clone, Copy)]
pub struct Sdk(pub &'static str, pub &'static str);

pub const PYTHON: Sdk = Sdk("python", "py");
pub const TYPESCRIPT: Sdk = Sdk("node", "mjs");

pub struct Tracker {
    pub url: String,
    _process: BackgroundProcess,
}

impl Tracker {
    /// `response_mode` is `json` or `sse`. The server accepts [`TOKEN`], which is put in `API_TOKEN`.
    pub fn start(env: &mut TestEnvironment, sdk: Sdk, response_mode: &str) -> Self {
        env.allow_node_memory().set_env("API_TOKEN", TOKEN);
        env.add_to_path(&tools::install_node()).add_to_path(&tools::install_python_packages(&["mcp==2.4.1"]));
        std::os::unix::fs::symlink(tools::install_npm_packages(&NPM_PACKAGES), env.project.join("node_modules"))
            .unwrap();
        env.write_file("server.py", include_str!("server.py"));
        env.write_file("client.py", include_str!("client.py"));
        env.write_file("server.mjs", include_str!("server.mjs"));
        env.write_file("client.mjs", include_str!("client.mjs"));
        let script = format!("server.{}", sdk.1);
        let (process, port) = BackgroundProcess::start(env.build_command(sdk.0).args([&script, response_mode, TOKEN]));
        Self { url: format!("http://127.0.0.1:{port}/mcp"), _process: process }
    }

    pub fn build_table(&self, extra_keys: &str) -> String {
        format!("[connectors.tracker]\nkind = 'mcp'\nbase_url = '{}'\n{RULES}{extra_keys}\n", self.url)
    }
}

/// Approves the only pending request, whose summary must be `expected_summary`.
#[track_caller]
pub fn approve_call(env: &TestEnvironment, expected_summary: &str) {
    let approval = env.run_muse(["approvals", "--json"]).assert_success().parse_json();
    assert_eq!(approval["summary"], expected_summary);
    env.run_muse(["approve", approval["id"].as_str().unwrap()]).assert_success();
}
