//! The credentials whose format a connector's kind or config decides.

use super::Connector;
use super::aws::parse_aws_key;
use super::minting::parse_key_file;
use crate::credential::{Credential, Scheme};
use crate::error::Result;
use crate::secret::Secret;

/// `None` if `text` is not an AWS key or a private key, and `connector` requires neither.
pub fn parse_key_material(connector: &Connector, text: &Secret) -> Result<Option<Credential>> {
    match connector.scheme {
        Scheme::SigV4 => parse_aws_key(text.expose()).map(Some),
        _ => parse_key_file(connector, text.expose()),
    }
}
