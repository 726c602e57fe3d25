//! The environment variables and files that connect the agent's clients to the session.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use super::chromium::{install_nss_database, may_run_chromium};
use super::java::{JAVA_OPTIONS, build_java_options, is_java_installed};
use crate::boundary::Boundary;
use crate::config::Config;
use crate::connector::{ClientSetup, build_kubeconfig};
use crate::error::Result;
use crate::sandbox::{Environment, Layout, Network, SandboxInfo, TrustBundle, TrustScope, UserAuthorities};

pub struct SessionEnvironment<'a> {
    boundary: &'a Boundary,
    network: &'a Network,
    /// JSON lines for `MUSE_OBSERVATIONS`.
    observations: Option<&'a str>,
    trust_bundle: TrustBundle,
    may_run_chromium: bool,
}

impl<'a> SessionEnvironment<'a> {
    /// Reads the system's root certificates now, because the supervisor may not see the host's files.
    pub fn new(
        boundary: &'a Boundary,
        network: &'a Network,
        layout: &Layout,
        user_authorities: &UserAuthorities,
        observations: Option<&'a str>,
    ) -> Self {
        let configured_pem = boundary.get_cached_snapshot().applied.ca_pem.clone().unwrap_or_default();
        let trust_bundle = TrustBundle::new(&format!("{}\n{configured_pem}", boundary.get_ca_pem()), user_authorities);
        let may_run_chromium = may_run_chromium(&boundary.project.root, layout);
        Self { boundary, network, observations, trust_bundle, may_run_chromium }
    }

    pub fn populate_environment(&self, info: &SandboxInfo, environment: &mut Environment) -> Result<()> {
        let (applied, token) = (&self.boundary.get_cached_snapshot().applied, self.boundary.get_agent_token());
        let address = format!("127.0.0.1:{}", info.proxy_port);
        let inherited = environment.clone();
        let proxy_url = format!("http://muse:{token}@{address}");
        self.connect_clients(info, environment, &proxy_url, &applied.config)?;
        let mut login_environment = environment.clone();
        if info.level.is_confining() {
            create_runtime_directory(info, environment);
        }
        for (name, value) in &applied.config.exec.env {
            let session_options = environment.get(name).filter(|_| name == JAVA_OPTIONS);
            let value = session_options.map_or(value.into(), |options| [options, value.as_ref()].join(" ".as_ref()));
            if login_environment.get(name) != inherited.get(name) {
                login_environment.set(name, &value);
            }
            environment.set(name, value);
        }

        let mut surrogates = self.boundary.list_surrogates();
        // A coding agent picks its provider, and whether to log in, by which keys are set.
        surrogates.retain(|(connector, _)| {
            let is_optional = applied.config.connectors.get(&connector.name).is_some_and(|table| table.optional);
            let is_unused = connector.kind.inference.is_some() && is_optional && !connector.works_without_credential();
            applied.get_credential(connector).is_some() || !(is_unused || connector.policy.agent_login)
        });
        for (name, service) in &applied.extracted_variables {
            let owner = surrogates.iter().find(|(connector, _)| connector.service == *service);
            owner.into_iter().for_each(|(_, surrogate)| environment.set(name, surrogate));
        }
        let accounts = surrogates.iter().map(|(connector, surrogate)| (connector, &**surrogate));
        let mut clients = ClientSetup::new(accounts.clone());
        clients.files.extend(build_kubeconfig(accounts, &proxy_url, &self.boundary.get_ca_pem()));
        let removed = clients.removed_env.iter().filter(|name| !applied.config.exec.env.contains_key(**name));
        removed.for_each(|name| environment.remove(name));
        clients.env.iter().for_each(|(name, value)| environment.set(name, value));
        clients.git_config.iter().for_each(|(key, value)| environment.set_git_config(key, value));
        for file in &clients.files {
            environment.set(file.variable, info.write_file(file.name, &file.contents)?);
        }
        if let Some(observations) = self.observations {
            environment.set("MUSE_OBSERVATIONS", info.write_file("observations.jsonl", observations)?);
        }
        environment.set("MUSE_SESSION", format!("http://{address}"));
        environment.set("MUSE_SESSION_TOKEN", token);
        // An MCP host passes little but PATH to `muse mcp`, which looks along it for this file.
        info.write_file("muse-session", format!("http://{address} {token}"))?;
        let path = environment.get("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin".as_ref());
        let path = [path, info.files_directory.as_os_str()].join(":".as_ref());
        login_environment.set("PATH", &path);
        environment.set("PATH", path);
        if info.level.is_confining() {
            environment.set("MUSE_PROFILE", info.write_file("profile", login_environment.format_profile(&inherited))?);
        }
        environment.set("MUSE_ISOLATION", info.level.to_string());
        Ok(())
    }

    /// Gives each kind of client the proxy and the certificates, in the form that it reads.
    fn connect_clients(
        &self,
        info: &SandboxInfo,
        environment: &mut Environment,
        proxy_url: &str,
        config: &Config,
    ) -> Result<()> {
        let no_proxy = self.network.format_no_proxy(info.level);
        environment.use_proxy(proxy_url, &no_proxy);
        environment.set_yarn_proxy(proxy_url, info.level);
        self.trust_bundle.install_files(info, environment)?;

        // Otherwise every certificate is the session's, and converting the other roots would only slow the start.
        let has_uninspected_hosts =
            !info.level.is_confining() || !config.egress.tunnel.is_empty() || !config.exec.host_ports.is_empty();
        let list_certificates =
            |scope, is_needed| self.trust_bundle.list_certificates(if is_needed { scope } else { TrustScope::Session });
        let certificates = list_certificates(TrustScope::All, has_uninspected_hosts && is_java_installed(environment));
        let options = build_java_options(info, environment, &certificates, &no_proxy)?;
        // The last value of a property applies.
        let options = Vec::from_iter(environment.get(JAVA_OPTIONS).into_iter().chain([options.as_ref()]));
        environment.set(JAVA_OPTIONS, options.join(" ".as_ref()));
        if self.may_run_chromium && info.level.is_confining() {
            install_nss_database(info, &list_certificates(TrustScope::SessionAndUser, has_uninspected_hosts))?;
        }
        Ok(())
    }
}

/// The user's own holds the sockets of D-Bus and key agents. It stays unset if the temporary directory is read-only.
fn create_runtime_directory(info: &SandboxInfo, environment: &mut Environment) {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".run-").permissions(Permissions::from_mode(0o700));
    if let Ok(directory) = builder.tempdir_in(&info.temporary_directory) {
        environment.set("XDG_RUNTIME_DIR", directory.keep());
    }
}
