//! The certificates that the agent's clients trust: the session's, the user's own, and the system's.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::environment::Environment;
use super::info::SandboxInfo;
use super::paths::Layout;
use super::untrusted_file::read_settings;
use crate::config::only_certificates;
use crate::error::Result;
use crate::tls::{find_system_bundle, load_system_roots_pem};

/// Each replaces its client's roots.
const CA_BUNDLE: [&str; 14] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "HTTPLIB2_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "PIP_CERT",
    "npm_config_cafile",
    "NPM_CONFIG_CAFILE",
    "AWS_CA_BUNDLE",
    "NIX_SSL_CERT_FILE",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "CONDA_SSL_VERIFY",
];

/// Each adds to its client's roots.
const EXTRA_CA: [&str; 2] = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];

/// The CA files that the user's environment variables and tool settings name, such as a company's. All is PEM.
#[derive(Default)]
pub struct UserAuthorities {
    all: Vec<u8>,
    /// Only these may authenticate a server that receives a credential.
    pub from_protected_files: Vec<u8>,
    /// Whether one of [`EXTRA_CA`] names the system's bundle, to give Node.js a CA that is installed there.
    adds_system_roots: bool,
}

impl UserAuthorities {
    pub fn load(layout: &Layout) -> Self {
        let mut is_extra_by_path = BTreeMap::from_iter(layout.ca_files.iter().map(|path| (path.clone(), false)));
        for name in CA_BUNDLE.iter().chain(&EXTRA_CA) {
            if let Some(path) = env::var_os(name).and_then(|value| std::path::absolute(value).ok()) {
                is_extra_by_path.insert(path, EXTRA_CA.contains(name));
            }
        }
        let system_bundle = is_extra_by_path.first_key_value().and_then(|_| find_system_bundle());
        let mut authorities = Self::default();
        for (path, is_extra) in is_extra_by_path {
            if system_bundle.as_deref().is_some_and(|bundle| is_same_file(bundle, &path)) {
                authorities.adds_system_roots |= is_extra;
            } else if let Ok(text) = read_settings(&path) {
                let certificates = only_certificates(text.as_bytes());
                if !layout.can_redirect_or_write(&path) {
                    authorities.from_protected_files.extend(&certificates);
                }
                authorities.all.extend(certificates);
            }
        }
        authorities
    }
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first == second || first.canonicalize().is_ok_and(|real| second.canonicalize().ok() == Some::<PathBuf>(real))
}

pub struct TrustBundle {
    /// The session's authorities, the user's, and the system's roots, which tunnels need. The rest are its prefixes.
    bundle: Vec<u8>,
    session_length: usize,
    /// For [`EXTRA_CA`].
    extra_length: usize,
}

impl TrustBundle {
    pub fn new(session_authorities: &str, user_authorities: &UserAuthorities) -> Self {
        let mut bundle = [session_authorities.as_bytes(), b"\n", &user_authorities.all].concat();
        let length_without_roots = bundle.len();
        bundle.extend(only_certificates(&load_system_roots_pem()));
        let extra_length = if user_authorities.adds_system_roots { bundle.len() } else { length_without_roots };
        Self { bundle, session_length: session_authorities.len(), extra_length }
    }

    /// Writes the PEM files, and sets the variables that name them.
    pub fn install_files(&self, info: &SandboxInfo, environment: &mut Environment) -> Result<()> {
        let bundle = info.write_file("ca-bundle.pem", &self.bundle)?;
        CA_BUNDLE.iter().for_each(|name| environment.set(name, &bundle));
        // wget has no variable for it.
        let wget_settings = format!("ca_certificate = {}\n", bundle.display());
        environment.set("SYSTEM_WGETRC", info.write_file("wgetrc", wget_settings)?);
        let extra = match self.extra_length < self.bundle.len() {
            true => info.write_file("ca.pem", &self.bundle[..self.extra_length])?,
            false => bundle,
        };
        EXTRA_CA.iter().for_each(|name| environment.set(name, &extra));
        Ok(())
    }

    pub fn list_certificates(&self, scope: TrustScope) -> Vec<CertificateDer<'static>> {
        let length = match scope {
            TrustScope::Session => self.session_length,
            TrustScope::SessionAndUser => self.extra_length,
            TrustScope::All => self.bundle.len(),
        };
        CertificateDer::pem_slice_iter(&self.bundle[..length]).flatten().collect()
    }
}

#[derive(Clone, Copy)]
pub enum TrustScope {
    Session,
    SessionAndUser,
    /// With the system's roots.
    All,
}
