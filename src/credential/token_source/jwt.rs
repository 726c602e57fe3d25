//! RSA private keys, and the RS256 JSON Web Tokens that they sign (RFC 7519).

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::secret::Secret;

const PEM_LINE_BYTES: usize = 64;

/// The base64 lines of the RSA key in `pem`, as a PEM file wraps them, so that the scrubber finds copies of the file.
pub fn parse_private_key(pem: &str) -> Result<Secret> {
    if pem.contains("ENCRYPTED") {
        return Err(Error::usage("its private key has a passphrase").help("give the key as it was downloaded"));
    }
    let body = pem.split_once("PRIVATE KEY-----").and_then(|(_, rest)| rest.split_once("-----END"));
    let body =
        body.ok_or_else(|| Error::usage("it has no complete PEM private key").help("give the whole key file"))?;
    // An environment variable often has `\n` in place of each line break.
    let base64: Vec<char> = body.0.replace("\\n", "").chars().filter(|c| !c.is_whitespace()).collect();
    let key = Secret::new(base64.chunks(PEM_LINE_BYTES).map(String::from_iter).collect::<Vec<_>>().join("\n"));
    load_key_pair(&key).map(|_| key)
}

fn load_key_pair(key: &Secret) -> Result<RsaKeyPair> {
    let der = BASE64_STANDARD.decode(key.expose().replace('\n', "")).unwrap_or_default();
    RsaKeyPair::from_pkcs8(&der).or_else(|_| RsaKeyPair::from_der(&der)).map_err(|_| {
        Error::usage("its private key is not a valid RSA key of 2048 to 4096 bits").help("download a new key")
    })
}

pub(super) fn sign_claims(key: &Secret, claims: &Value) -> Result<Secret> {
    let key_pair = load_key_pair(key)?;
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let message = format!("{}.{}", encode(br#"{"alg":"RS256","typ":"JWT"}"#), encode(claims.to_string().as_bytes()));
    let mut signature = vec![0; key_pair.public().modulus_len()];
    key_pair
        .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
        .map_err(|_| Error::failed("can't sign with the stored private key"))?;
    Ok(Secret::new(format!("{message}.{}", encode(&signature))))
}
