//! The session's certificate authority. Its key never leaves memory.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::error::{Cause, Result};
use crate::secret::random_hex;
use crate::sync::lock;
use crate::tls::PROVIDER;
use crate::url::Host;

/// A wildcard lets an agent name any number of hosts.
const MAX_CACHED: usize = 1024;
const DAY: SignedDuration = SignedDuration::from_hours(24);

pub struct CertificateAuthority {
    issuer: LazyLock<CertifiedIssuer<'static, KeyPair>>,
    servers: Mutex<HashMap<Host, Arc<ServerConfig>>>,
}

impl Default for CertificateAuthority {
    fn default() -> Self {
        Self { issuer: LazyLock::new(create_issuer), servers: Mutex::default() }
    }
}

impl CertificateAuthority {
    pub fn get_pem(&self) -> String {
        self.issuer.pem()
    }

    /// The TLS settings with which the boundary answers as `host`.
    pub fn get_server_config(&self, host: &Host) -> Result<Arc<ServerConfig>> {
        let mut servers = lock(&self.servers);
        if let Some(server) = servers.get(host) {
            return Ok(server.clone());
        }
        if servers.len() >= MAX_CACHED {
            servers.clear();
        }
        let server =
            Arc::new(self.create_server_config(host).cause(|| format!("can't make a certificate for {host}"))?);
        servers.insert(host.clone(), server.clone());
        Ok(server)
    }

    fn create_server_config(&self, host: &Host) -> Result<ServerConfig, Box<dyn std::error::Error>> {
        let mut params = build_params(vec![host.bare()], "muse boundary".into())?;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = generate_key()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.into()];
        // As a server rustls picks P-384 whenever it can, in whatever order. This hop never leaves the machine.
        let provider =
            CryptoProvider { kx_groups: vec![kx_group::X25519, kx_group::SECP256R1], ..(**PROVIDER).clone() };
        let mut server = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        server.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        server.ignore_client_order = true;
        server.send_tls13_tickets = 1;
        Ok(server)
    }
}

/// Python 3.13 insists on the key usage, and on a name that differs from the leaf's.
fn create_issuer() -> CertifiedIssuer<'static, KeyPair> {
    let issue = || {
        let mut params = build_params(Vec::new(), format!("muse session {}", random_hex(4)))?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        CertifiedIssuer::self_signed(params, generate_key()?)
    };
    issue().expect("these parameters are valid, and the system has a random source")
}

/// Named, because every handshake signs with it and a larger curve costs several times as much.
fn generate_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn build_params(hosts: Vec<String>, name: String) -> Result<CertificateParams, rcgen::Error> {
    let day = |offset: SignedDuration| {
        let date = (Timestamp::now() + offset).to_zoned_datetime(TimeZone::UTC).date();
        rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    };
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    // Apple's verifier refuses a certificate that lasts more than 825 days.
    (params.not_before, params.not_after) = (day(DAY * -2), day(DAY * 800));
    Ok(params)
}
