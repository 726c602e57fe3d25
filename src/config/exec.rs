//! `[exec]`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use crate::catalog::list_recipe_names;

/// What the sandbox of `muse exec` opens to the agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exec {
    /// Paths that the agent may write, besides the project.
    pub writable: Vec<PathBuf>,
    /// Paths that the agent may read, besides the system's and the toolchains'.
    pub readable: Vec<PathBuf>,
    /// Paths that the agent may not see, though they lie in an open folder.
    pub hide: Vec<PathBuf>,
    /// Variables set for the agent.
    pub env: BTreeMap<String, String>,
    /// Variables kept although they are named like secrets.
    pub pass_env: Vec<String>,
    /// Ports on this machine's loopback that the agent may connect to.
    pub host_ports: Vec<u16>,
    /// Ports of the agent's own servers that are shown on this machine's loopback.
    pub publish_ports: Vec<u16>,
    /// The coding agents whose recipes apply: `aider`, `claude`, `codex`, `gemini` or `opencode`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub agents: BTreeMap<String, CodingAgent>,
}

/// A coding agent that is set up to run in the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CodingAgent {
    /// Copies your settings, instructions, skills and deny rules to the agent's home, without credentials.
    pub settings: bool,
}

impl Default for CodingAgent {
    fn default() -> Self {
        Self { settings: true }
    }
}

impl Exec {
    /// What is wrong with the table: the keys that lead to each mistake, and what to write instead.
    pub fn find_problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut report = |keys: &[&str], message: String| {
            problems.push((keys.iter().map(|key| (*key).to_owned()).collect(), message));
        };
        for (name, value) in &self.env {
            if let Some(problem) = find_variable_problem(name) {
                report(&["env", name], problem);
            } else if value.contains('\0') {
                report(&["env", name], "a variable can't hold a NUL character: remove it".into());
            }
        }
        for problem in self.pass_env.iter().filter_map(|name| find_variable_problem(name)) {
            report(&["pass_env"], problem);
        }
        for (key, ports) in [("host_ports", &self.host_ports), ("publish_ports", &self.publish_ports)] {
            if ports.contains(&0) {
                report(&[key], "a port is a number from 1 to 65535".into());
            }
        }
        for port in self.publish_ports.iter().filter(|port| self.host_ports.contains(port)) {
            report(&["publish_ports"], format!("port {port} is in `host_ports` too: keep it in one of the two"));
        }
        for (key, paths) in [("writable", &self.writable), ("readable", &self.readable), ("hide", &self.hide)] {
            if paths.iter().any(|path| path.as_os_str().is_empty()) {
                report(&[key], "a path can't be empty: write `.` for the project".into());
            }
            if paths.iter().any(|path| path.to_string_lossy().contains('*')) {
                report(&[key], "a path is not a pattern: name each file, or the folder that holds them".into());
            }
        }
        for name in self.agents.keys().filter(|name| !list_recipe_names().contains(&name.as_str())) {
            report(&["agents", name], format!("no such recipe: write one of {}", list_recipe_names().join(", ")));
        }
        problems
    }

    pub fn list_paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.writable.iter_mut().chain(&mut self.readable).chain(&mut self.hide).collect()
    }
}

fn find_variable_problem(name: &str) -> Option<String> {
    if name.is_empty() || name.contains(['=', '\0', '*']) {
        return Some("write the whole name of one variable, such as `RUST_LOG`".into());
    }
    let reserved = name.starts_with("MUSE_AGE_KEY") || name.starts_with("MUSE_SESSION");
    reserved.then(|| format!("{name} is muse's own and can't be handed to the agent: remove it"))
}
