//! The agent's environment: what it loses, and what it gains.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use memchr::memmem;

use super::level::IsolationLevel;
use super::secret_detector::{SecretDetector, is_authorization, is_named_like_secret};
use crate::config::{Exec, secret_held_by};

/// They lead to the state and the key, or past the boundary.
const ALWAYS_REMOVED: [&str; 8] = [
    "MUSE_AGE_KEY",
    "MUSE_AGE_KEY_COMMAND",
    "MUSE_AGE_KEY_FILE",
    "MUSE_STATE_DIR",
    "MUSE_OBSERVATIONS",
    "ALL_PROXY",
    "all_proxy",
    "FTP_PROXY",
];

const PROXY: [&str; 7] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "npm_config_proxy",
    "npm_config_https_proxy",
    "CARGO_HTTP_PROXY",
];

/// Yarn 2 and later ignore [`PROXY`], and also `NO_PROXY`.
const YARN_PROXY: [&str; 2] = ["YARN_HTTPS_PROXY", "YARN_HTTP_PROXY"];

#[derive(Clone)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    /// Removed for looking like secrets. `pass_env` would keep them.
    pub withheld: BTreeSet<String>,
}

impl Environment {
    /// This process's environment without its secrets. `removed` go whatever they hold.
    pub fn inherit(exec: &Exec, removed: &BTreeSet<&str>, detector: &SecretDetector) -> Self {
        let mut environment = Self { variables: BTreeMap::new(), withheld: BTreeSet::new() };
        for (name, value) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let is_key = memmem::find(value.as_bytes(), b"AGE-SECRET-KEY-").is_some();
            let is_proxy = PROXY.contains(&&*text) || YARN_PROXY.contains(&&*text);
            let is_ours = ALWAYS_REMOVED.contains(&&*text) || is_proxy || removed.contains(&*text);
            if is_ours || is_key || detector.contains_stored_secret(value.as_bytes()) {
                continue;
            }
            let content = value.to_string_lossy();
            let is_url_with_secret = content.contains("://") && secret_held_by(&content).is_some();
            let looks_secret = is_named_like_secret(&text) || is_url_with_secret || is_authorization(&content);
            if looks_secret && text.starts_with("GIT_CONFIG_VALUE_") {
                // git refuses a numbered setting that has no value.
                environment.set(&name, "");
            } else if looks_secret && !value.is_empty() && !exec.pass_env.iter().any(|kept| *kept == text) {
                environment.withheld.insert(text.into_owned());
            } else {
                environment.set(&name, value);
            }
        }
        environment
    }

    pub fn get_variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.variables
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().into(), value.as_ref().into());
    }

    pub fn remove(&mut self, name: &str) {
        self.variables.remove(OsStr::new(name));
    }

    /// Adds a git setting that beats every file's.
    pub fn set_git_config(&mut self, key: &str, value: &str) {
        let count = self.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse::<u16>().ok()).unwrap_or(0);
        self.set(format!("GIT_CONFIG_KEY_{count}"), key);
        self.set(format!("GIT_CONFIG_VALUE_{count}"), value);
        self.set("GIT_CONFIG_COUNT", (u32::from(count) + 1).to_string());
    }

    /// Points every client that listens at the boundary.
    pub fn use_proxy(&mut self, url: &str, no_proxy: &str) {
        PROXY.iter().for_each(|name| self.set(name, url));
        ["NO_PROXY", "no_proxy", "npm_config_noproxy"].iter().for_each(|name| self.set(name, no_proxy));
        self.set("NODE_USE_ENV_PROXY", "1");
        // Without it git first tries the proxy with no password.
        self.set_git_config("http.proxyAuthMethod", "basic");
    }

    /// With namespaces Yarn connects directly, which also reaches a registry on localhost.
    pub fn set_yarn_proxy(&mut self, url: &str, level: IsolationLevel) {
        YARN_PROXY.iter().filter(|_| level != IsolationLevel::Namespaces).for_each(|name| self.set(name, url));
    }

    /// A shell script that restores `PATH` and the variables that are not as in `earlier`.
    ///
    /// A login shell runs it after `/etc/profile`, which resets `PATH`, and on some machines the proxy and CA variables.
    pub fn format_profile(&self, earlier: &Self) -> Vec<u8> {
        let quote_value = |value: &OsStr| {
            let parts: Vec<_> = value.as_bytes().split(|byte| *byte == b'\'').collect();
            [b"'", &*parts.join(&b"'\\''"[..]), b"'"].concat()
        };
        let mut script =
            [b"export PATH=", &*quote_value(self.get("PATH").unwrap_or_default()), b":\"$PATH\"\n"].concat();
        for (name, value) in &self.variables {
            // A command may have added git settings of its own.
            let is_restored = name != "PATH" && !name.as_bytes().starts_with(b"GIT_CONFIG_");
            if is_restored && earlier.variables.get(name) != Some(value) {
                script.extend([b"export ", name.as_bytes(), b"=", &quote_value(value), b"\n"].concat());
            }
        }
        script
    }
}
