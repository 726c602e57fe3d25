//! A project with a failing test, a user with an agent installed, and the servers that stand in for its provider.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::support::fixtures::sandbox::Level;
use crate::support::fixtures::sandbox::toolchains::run_outside;
use crate::support::{MockResponse, MockServer, RecordedRequest, TestEnvironment, get_tools_directory};
use crate::tools;

/// Every host of the recipes. The boundary denies any other, so nothing leaves loopback.
const HOSTS: [&str; 11] = [
    "api.anthropic.com",
    "platform.claude.com",
    "api.openai.com",
    "auth.openai.com",
    "chatgpt.com",
    "generativelanguage.googleapis.com",
    "cloudcode-pa.googleapis.com",
    "oauth2.googleapis.com",
    "www.googleapis.com",
    "raw.githubusercontent.com",
    "docs.example.com",
];

pub struct Fixture {
    pub env: TestEnvironment,
    agent: &'static str,
}

/// Installs the vendor's own package, and returns the directory of its command.
fn install_agent(agent: &str) -> PathBuf {
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let (package, directory) = match agent {
        "aider" => return tools::install_python_packages_for("3.12", &["aider-chat==0.86.2"]),
        // An install script would link these two native binaries into `.bin`.
        "claude" => ("@anthropic-ai/claude-code@2.1.361", format!("@anthropic-ai/claude-code-linux-{architecture}")),
        "opencode" => ("opencode-ai@1.19.6", format!("opencode-linux-{architecture}/bin")),
        "codex" => ("@openai/codex@0.182.0", ".bin".into()),
        _ => ("@google/gemini-cli@0.72.0", ".bin".into()),
    };
    tools::install_npm_packages(&[package]).join(directory)
}

impl Fixture {
    pub fn new(agent: &'static str) -> Self {
        let mut env = TestEnvironment::new();
        env.add_to_path(&tools::install_node()).add_to_path(&install_agent(agent)).set_env("SHELL", "/bin/bash");
        env.write_file("greeting.txt", "helo\n");
        env.write_file("test.sh", "grep -qx hello greeting.txt && echo passed > test.log\n");
        env.write_file(env.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        run_outside(&env, "git init -q && git add greeting.txt test.sh && git commit -qm 'Add a greeting'");
        Self { env, agent }
    }

    pub fn write_home_file(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.env.write_file(self.env.home.join(path), contents);
    }

    /// Applies what `muse init` writes, plus `extra_config` and the address of the returned server.
    pub fn apply_recipe(
        &self,
        extra_config: &str,
        handler: impl Fn(&RecordedRequest) -> MockResponse + Send + Sync + 'static,
    ) -> MockServer {
        let server = MockServer::start_tls(handler);
        let recipe = self.env.run_muse(["init", "--print", self.agent]).assert_success().stdout;
        let (tools, network) = (get_tools_directory(), server.build_network_table(&HOSTS));
        self.env.apply_config(&format!("{recipe}\n{extra_config}\n[exec]\nreadable = [{tools:?}]\n{network}"));
        server
    }

    /// `arguments` follow the agent's command, in shell syntax.
    pub fn start_agent(&self, level: Level, arguments: &str) -> Terminal<'_> {
        let abi = level.1.map(|version| format!("MUSE_LANDLOCK_ABI={version}")).unwrap_or_default();
        Terminal::start(&self.env, &format!("{abi} muse exec --isolation {} -- {} {arguments}", level.0, self.agent))
    }

    /// The operations that the boundary did not allow.
    pub fn list_denials(&self) -> Vec<String> {
        let records = self.env.run_muse(["audit", "--json", "--event", "request"]).assert_success().parse_json_lines();
        let denials = records.iter().filter(|record| record["verdict"] != "allow");
        denials.map(|record| format!("{} {}: {}", record["host"], record["operation"], record["reason"])).collect()
    }
}
