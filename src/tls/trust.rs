//! Whose certificates the boundary believes.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::PROVIDER;
use super::hybrid::X25519MlKem768;

type Verifier = Option<Arc<WebPkiServerVerifier>>;

/// The system's one-file bundle, which nearly always suffices.
static BUNDLE: LazyLock<Verifier> = LazyLock::new(|| from_pem(&bundle().unwrap_or_default()));
/// The system's whole store. Reading it means opening hundreds of files.
static STORE: LazyLock<Verifier> = LazyLock::new(|| verifier(rustls_native_certs::load_native_certs().certs));

static USER_ROOTS_PEM: OnceLock<Vec<u8>> = OnceLock::new();
static USER_ROOTS: LazyLock<Verifier> = LazyLock::new(|| from_pem(USER_ROOTS_PEM.get()?));

/// Trusts `pem` like the system's roots. It takes effect only once, and before the first connection.
pub fn trust_user_roots(pem: Vec<u8>) {
    let _ = USER_ROOTS_PEM.set(pem);
}

pub fn find_system_bundle() -> Option<PathBuf> {
    openssl_probe::probe().cert_file
}

/// The system's roots, for the CA bundle that an agent gets.
pub fn load_system_roots_pem() -> Vec<u8> {
    use base64::Engine;

    bundle().unwrap_or_else(|| {
        let mut pem = String::new();
        for certificate in rustls_native_certs::load_native_certs().certs {
            let lines: Vec<_> =
                certificate.chunks(48).map(|line| base64::prelude::BASE64_STANDARD.encode(line)).collect();
            pem += &format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
        }
        pem.into_bytes()
    })
}

fn bundle() -> Option<Vec<u8>> {
    std::fs::read(find_system_bundle()?).ok()
}

pub fn client_config(ca_pem: Option<&str>) -> ClientConfig {
    let mut provider = (**PROVIDER).clone();
    provider.kx_groups.insert(0, &X25519MlKem768);
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let roots = Roots { own: ca_pem.and_then(|pem| from_pem(pem.as_bytes())) };
    let builder = builder.expect("ring supports the default versions").dangerous();
    builder.with_custom_certificate_verifier(Arc::new(roots)).with_no_client_auth()
}

fn from_pem(pem: &[u8]) -> Verifier {
    verifier(CertificateDer::pem_slice_iter(pem).flatten().collect())
}

fn verifier(certificates: Vec<CertificateDer>) -> Verifier {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    WebPkiServerVerifier::builder_with_provider(roots.into(), PROVIDER.clone()).build().ok()
}

/// rustls's own verifier over `ca_file` and the system's roots, each set loaded only when it is needed.
#[derive(Debug)]
struct Roots {
    own: Verifier,
}

impl ServerCertVerifier for Roots {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let unknown = Error::InvalidCertificate(CertificateError::UnknownIssuer);
        let mut failure = unknown.clone();
        let system = [&BUNDLE, &USER_ROOTS, &STORE].into_iter().flat_map(|set| &**set);
        for set in self.own.iter().chain(system) {
            match set.verify_server_cert(leaf, intermediates, name, ocsp, now) {
                Ok(verified) => return Ok(verified),
                Err(cause) if failure == unknown => failure = cause,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signature, &PROVIDER.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signature, &PROVIDER.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}
